"""By default a file has the pixels, the tags and the sound that its players take."""

from pathlib import Path

import numpy as np
import pytest
from media import (
    MPEG2,
    TOP_FIRST,
    apply,
    deinterlace_fast,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    probe,
    samples,
    smoke,
    streams,
    tone,
    video,
)

AS_IS = "--content film --rate frame"
HDR = "-vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
DISPLAY = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"


def capture(pixel_format, size="176x144", options="", name="in.mkv", rate=50):
    filters = f"{TOP_FIRST},scale=s={size}:interl=1,format={pixel_format}"
    ffmpeg(
        pattern(rate=rate, seconds=0.16),
        tone(0.16),
        "-vf",
        filters,
        "-c:v ffv1 -c:a mp2",
        options,
        name,
    )


def colour_error(path, reference):
    small = [
        samples(name, "rgb24", "scale=11:9:flags=area+full_chroma_int+accurate_rnd")
        for name in (path, reference)
    ]
    return abs(small[0] - small[1]).mean()


def assert_plays_everywhere(path):
    wanted = {"profile": "High", "pix_fmt": "yuv420p", "color_range": "tv"}
    assert {key: video(path)[key] for key in wanted} == wanted
    assert video(path)["color_space"] in ("bt709", "bt470bg", "smpte170m")
    stored = Path(path).read_bytes()
    assert stored.index(b"moov") < stored.index(b"mdat")
    assert {track["codec_name"] for track in streams(path, "audio")} <= {"aac"}


@pytest.mark.parametrize(
    ("pixel_format", "options"),
    [
        ("yuv422p10le", ""),
        ("yuv411p", ""),
        ("yuv444p16le", ""),
        ("yuva420p", ""),
        ("bgr0", ""),
        ("gray", ""),
        ("yuvj422p", "-c:v mjpeg -q:v 1"),
        ("yuvj420p", "-c:v mjpeg -q:v 1"),
    ],
)
def test_mp4_plays_everywhere_and_looks_the_same(pixel_format, options):
    capture(pixel_format, options=options)
    deinterlace_fast("in.mkv exact.mkv")
    deinterlace_fast("in.mkv out.mp4")
    assert_plays_everywhere("out.mp4")
    assert len(streams("out.mp4", "audio")) == 1
    # FFmpeg's own scaler, which measures this, takes all chroma as centred.
    assert colour_error("out.mp4", "exact.mkv") < (5 if pixel_format == "yuv411p" else 2.5)


def test_every_job_writes_such_an_mp4(two_things):
    ffmpeg(
        "-i", two_things, tone(4), "-t 4 -s 160x96 -pix_fmt yuv422p10le -c:v ffv1 -c:a ac3 in.mkv"
    )
    headrace("motion in.mkv --overlay overlay.mp4 --clips clips")
    apply("in.mkv applied.mp4 --expr in(x,y) --out-shape 95x159 --frames 5")
    smoke("smoke.mp4 --size 8x8 --picture 32x32 --steps 3")
    for name in ("overlay.mp4", "clips/in-00h00m00s.mp4", "applied.mp4", "smoke.mp4"):
        assert_plays_everywhere(name)
    assert len(streams("clips/in-00h00m00s.mp4", "audio")) == 1


@pytest.mark.parametrize("output", ["out.webm", "out.ts", "out.vob", "out.mov --codec h264"])
def test_other_files_for_players_are_420(output):
    capture("yuv422p10le")
    deinterlace_fast("in.mkv", output)
    assert video(output.split()[0])["pix_fmt"] == "yuv420p"


def test_an_odd_size_gets_its_edge_repeated():
    capture("yuv444p", "175x143")
    assert "176x144" in deinterlace_fast("in.mkv out.mp4").messages
    assert_plays_everywhere("out.mp4")
    deinterlace_fast("in.mkv exact.mkv")
    deinterlace_fast("in.mkv even.mp4 --codec h264-lossless --pixel-format yuv420p")
    exact = samples("exact.mkv", "gray", "extractplanes=y").reshape(-1, 143, 175)
    even = samples("even.mp4", "gray", "extractplanes=y").reshape(-1, 144, 176)
    np.testing.assert_array_equal(even, np.pad(exact, ((0, 0), (0, 1), (0, 1)), "edge"))


def write_y4m(layout, *planes):
    rows, columns = planes[0].shape
    header = f"YUV4MPEG2 W{columns} H{rows} F25:1 Ip A1:1 C{layout}\nFRAME\n".encode()
    Path("in.y4m").write_bytes(header + b"".join(plane.tobytes() for plane in planes))


@pytest.mark.parametrize(("layout", "step"), [("444", 1), ("422", 2), ("411", 4)])
def test_chroma_is_sited_left_and_between_the_rows(layout, step):
    y, x = np.mgrid[:32, :32].astype("u1")
    write_y4m(layout, x * 0 + 128, (6 * x + 30)[:, ::step], (6 * y + 30)[:, ::step])
    deinterlace_fast("in.y4m out.mp4 -x qp=1", AS_IS)
    assert video("out.mp4")["chroma_location"] == "left"
    u, v = samples("out.mp4", "yuv420p")[32 * 32 :].reshape(2, 16, 16)[:, 4:12, 4:12]
    y, x = np.mgrid[4:12, 4:12]
    # Half a sample off would be three levels.
    assert abs(u - (6 * 2 * x + 30)).mean() < 0.7
    assert abs(v - (6 * (2 * y + 0.5) + 30)).mean() < 0.7


@pytest.mark.parametrize(("layout", "chroma_rows"), [("420p10", 16), ("422p10", 32)])
def test_dropped_bits_are_dithered(layout, chroma_rows):
    levels = np.arange(400, 408, dtype="<u2")
    grey = np.full((chroma_rows, 64), 512, "<u2")
    write_y4m(layout, np.tile(levels.repeat(16), (32, 1)), grey, grey)
    deinterlace_fast("in.y4m out.mp4 --codec h264-lossless --pixel-format yuv420p", AS_IS)
    found = samples("out.mp4", "yuv420p")
    means = found[: 32 * 128].reshape(32, 8, 16).mean((0, 2))
    np.testing.assert_allclose(means, levels / 4, atol=0.05)
    assert (found[32 * 128 :] == 128).all()


@pytest.mark.parametrize(
    ("size", "rate", "tags", "wanted"),
    [
        ("720x576", 50, "", ("bt470bg", "bt470bg")),
        ("720x480", "60000/1001", "", ("smpte170m", "smpte170m")),
        ("640x480", 50, "", ("bt470bg", "bt470bg")),
        ("320x200", 60, "", ("smpte170m", "smpte170m")),
        ("1280x720", 50, "", ("bt709", "bt709")),
        ("720x576", 50, "-colorspace bt709", ("bt709", "bt709")),
        ("1280x720", 50, "-colorspace bt470bg", ("bt470bg", "bt709")),
    ],
)
@pytest.mark.parametrize("output", ["out.mkv", "out.mp4 -x preset=ultrafast"])
def test_colours_are_stated(size, rate, tags, wanted, output):
    capture("yuv420p", size, f"{tags} -frames:v 1", rate=rate)
    deinterlace_fast("in.mkv", output)
    found = video(output.split()[0])
    assert (found["color_space"], found["color_primaries"]) == wanted


def test_rgb_is_converted_with_the_matrix_that_is_stated():
    ffmpeg("-f lavfi -i color=0x30c050:s=1280x720,format=bgr0 -frames:v 1 -c:v ffv1 in.mkv")
    deinterlace_fast("in.mkv out.mp4 -x preset=ultrafast", AS_IS)
    assert video("out.mp4")["color_space"] == "bt709"
    assert samples("out.mp4", "rgb24")[:3] == pytest.approx([0x30, 0xC0, 0x50], abs=3)


def hdr_metadata(path):
    first = probe(path, "-select_streams v -show_frames -read_intervals %+#1")["frames"][0]
    found = {}
    for side_data in first.get("side_data_list", []) + video(path).get("side_data_list", []):
        found |= side_data
    green, luminance = (
        np.divide(*map(int, found[key].split("/"))) for key in ("green_y", "max_luminance")
    )
    return round(green, 3), luminance, found["max_content"], found["max_average"]


@pytest.mark.parametrize(
    ("output", "codec"),
    [
        ("out.mp4", "hevc"),
        ("out.ts", "hevc"),
        ("out.mp4 --codec h264", "h264"),
        ("out.ts --codec hevc -x x265-params=bframes=0", "hevc"),
        ("out.mkv", "ffv1"),
        ("out.webm", "vp9"),
    ],
)
def test_hdr_keeps_its_bits_and_its_metadata(output, codec):
    parameters = f"master-display={DISPLAY}:max-cll=1000,400:log-level=none"
    ffmpeg(
        pattern(seconds=0.1),
        "-pix_fmt yuv420p10le",
        HDR,
        "-c:v libx265 -x265-params",
        parameters,
        "in.ts",
    )
    deinterlace_fast("in.ts", output)
    name = output.split()[0]
    found = video(name)
    assert [found[key] for key in ("codec_name", "pix_fmt", "color_transfer")] == [
        codec,
        "yuv420p10le",
        "smpte2084",
    ]
    assert hdr_metadata(name) == (0.69, 1000, 1000, 400)


@pytest.mark.parametrize("output", ["out.mp4", "out.mov"])
def test_hevc_is_tagged_for_apple_players(clip, output):
    deinterlace_fast(clip, output, "--codec hevc -x preset=ultrafast")
    assert video(output)["codec_tag_string"] == "hvc1"


@pytest.mark.parametrize(
    ("source", "output", "wanted"),
    [
        ("yuv422p10le", "out.mp4 --pixel-format keep", "yuv422p10le"),
        ("yuv422p10le", "out.mp4 --pixel-format YUV422P", "yuv422p"),
        ("yuv422p10le", "out.mp4 -x qp=0", "yuv422p10le"),
        ("yuv422p10le", "out.mp4 -x profile=high422", "yuv422p10le"),
        ("yuv422p10le", "out.mp4 -x profile=high10", "yuv420p10le"),
        ("yuv422p10le", "out.mp4 --codec hevc -x profile=main", "yuv420p"),
        ("yuv422p10le", "out.mkv --pixel-format yuv420p", "yuv420p"),
        ("yuv422p10le", "out.y4m --pixel-format yuv420p", "yuv420p"),
        ("yuv420p", "out.mp4 -x pixel_format=yuv422p", "yuv422p"),
        ("yuv422p", "out.mkv -x pixel_format=yuv420p", "yuv420p"),
        ("yuv422p", "out.mp4 -x color_range=pc", "yuvj420p"),
        ("yuv444p", "out.mov -x profile=hq", "yuv422p10le"),
        ("yuv420p", "out.mov -x profile=4444", "yuv444p12le"),
    ],
)
def test_a_layout_that_is_asked_for_is_given(source, output, wanted):
    capture(source)
    deinterlace_fast("in.mkv exact.nut")
    deinterlace_fast("in.mkv", output)
    assert video(output.split()[0])["pix_fmt"] == wanted
    assert colour_error(output.split()[0], "exact.nut") < 2.5


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("out.mp4 -x video_size=352x288", "cannot change the size"),
        ("out.mp4 -x x264-params=input-csp=i444", "would change the layout"),
        ("out.mp4 --codec hevc -x x265-params=input-res=64x64", "would change the layout"),
        ("out.mp4 -x pixel_format=rgb24", "cannot write rgb24; it has yuv420p"),
        ("out.mp4 --pixel-format yuv42", "is no pixel format"),
        ("out.mp4 --pixel-format keep -x pixel_format=yuv420p", "not both"),
    ],
)
def test_a_layout_that_cannot_be_given_is_refused(clip, output, cause):
    assert cause in deinterlace_fast(clip, output, status=2).messages
    assert not list(Path().iterdir())


def captioned(path, from_picture):
    """MPEG-2 with ATSC's captions, which say HI."""
    stream = ffmpeg(pattern("64x48", seconds=2), "-vf", TOP_FIRST, MPEG2, "-f mpeg2video -")
    pairs = [b"\x94\x20", b"\x94\x70", b"\xc8\x49", b"\x94\x2f", *[b"\x80\x80"] * 9, b"\x94\x2c"]
    parts = stream.split(b"\0\0\1\1")
    for number, pair in enumerate(pairs, from_picture):
        parts[number] += b"\0\0\1\xb2GA94\3\x41\xff\xfc" + pair + b"\xff"
    Path("in.m2v").write_bytes(b"\0\0\1\1".join(parts))
    ffmpeg("-fflags +genpts -i in.m2v -c copy", path)


@pytest.mark.parametrize(
    ("output", "codec", "captions"),
    [
        ("out.mkv", "ffv1", "out.mkv"),
        ("out.mov", "prores", "out.mov"),
        ("out.mxf", "prores", "out.mks"),
    ],
)
@pytest.mark.parametrize(("from_picture", "source"), [(0, "in.ts"), (25, "in.ts"), (25, "-")])
def test_captions_become_a_track_and_do_not_choose_the_codec(
    output, codec, captions, from_picture, source
):
    captioned("in.ts", from_picture)
    deinterlace_fast(source, output, "--content video", input=Path("in.ts").read_bytes())
    assert video(output)["codec_name"] == codec
    assert len(pictures(output)) == 100
    assert b"HI" in ffmpeg("-i", captions, "-map 0:s -f srt -")


def test_captions_can_be_left_out():
    captioned("in.ts", 0)
    deinterlace_fast("in.ts none.mkv --subtitles none")
    deinterlace_fast("in.ts named.mkv --subtitles captions")
    assert [len(streams(name, "subtitle")) for name in ("none.mkv", "named.mkv")] == [0, 1]
