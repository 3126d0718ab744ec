"""The picture has its true size, aspect ratio and rate, however it is stored."""

import struct
from pathlib import Path

import numpy as np
import pytest
from media import (
    BOTTOM_FIRST,
    MPEG2,
    TOP_FIRST,
    apply,
    deinterlace_fast,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    samples,
    smoke,
    times,
    video,
)

AS_VIDEO = "--content video --field-order tff"


def bwdif(path, filters="null"):
    return pictures(path, f"{filters},bwdif=1:0")


class TestHevcFields:
    @staticmethod
    def encode(name, order="tff", seconds=0.4):
        fields = TOP_FIRST if order == "tff" else BOTTOM_FIRST
        # NVDEC takes nothing under 144 rows.
        ffmpeg(pattern("160x288", seconds=seconds), "-vf", fields, "woven.y4m")
        parameters = f"interlace={order}:lossless=1:keyint=15:log-level=none"
        ffmpeg(
            "-i woven.y4m -vf separatefields -c:v libx265 -preset ultrafast -x265-params",
            parameters,
            name,
        )

    @pytest.mark.parametrize(
        ("name", "order"), [("in.ts", "tff"), ("in.mp4", "bff"), ("in.hevc", "tff")]
    )
    def test_they_are_woven(self, backend, name, order):
        self.encode(name, order)
        deinterlace_fast(name, "out.y4m --decoder gpu", backend)
        assert pictures("out.y4m") == pictures("woven.y4m", "bwdif")
        assert video("out.y4m")["r_frame_rate"] == "50/1"

    def test_they_pair_up_alike_in_a_range(self):
        self.encode("in.mkv", seconds=5)
        deinterlace_fast("in.mkv out.y4m --start 4.6", AS_VIDEO)
        assert pictures("out.y4m") == bwdif("woven.y4m")[230:]


def stored_crop(name, rows, top):
    """A 64x96 picture, of which the container shows so many rows."""
    ffmpeg(pattern("64x96"), "-vf", TOP_FIRST, "-c:v libx264 -qp 5 -flags +ildct whole.mkv")
    if name == "in.mkv":
        # In the place of two elements of the same size.
        ffmpeg(
            "-i whole.mkv -c copy -write_crc32 0 -aspect 1:1 -metadata:s:v stereo_mode=mono", name
        )
        stored = Path(name).read_bytes()
        mono = stored.index(b"\x53\xb8\x81\x00")
        crop = b"\x54\xbb\x81" + bytes([top]) + b"\x54\xaa\x81" + bytes([96 - rows - top])
        unit = stored.index(b"\x54\xb2\x81")
        stored = stored[:mono] + crop[:4] + stored[mono + 4 : unit] + crop[4:] + stored[unit + 4 :]
    else:
        ffmpeg("-i whole.mkv -c:v v210 -movflags +faststart", name)
        stored = Path(name).read_bytes()
        at = stored.index(b"clap") + 4
        aperture = struct.pack(">8i", 64, 1, rows, 1, 0, 1, 2 * top + rows - 96, 2)
        stored = stored[:at] + aperture + stored[at + 32 :]
    Path(name).write_bytes(stored)


@pytest.mark.parametrize("name", ["in.mkv", "in.mov"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_rows_that_the_container_crops_are_dropped(backend, name, is_piped):
    stored_crop(name, rows=64, top=24)
    source = "-" if is_piped else name
    options = f"out.nut {AS_VIDEO} {backend} --decoder gpu --bwdif-edges ffmpeg5"
    deinterlace_fast(source, options, input=Path(name).read_bytes())
    assert (video("out.nut")["height"], video("out.nut")["display_aspect_ratio"]) == (64, "1:1")
    whole = ffmpeg("-flags2 +ignorecrop -i", name, "-c:v ffv1 -f nut -")
    Path("whole.nut").write_bytes(whole)
    inner = "crop=iw:48:0:8"
    assert pictures("out.nut", inner) == pictures("whole.nut", f"crop=64:64:0:24,bwdif=1:0,{inner}")


@pytest.mark.parametrize(
    ("name", "stored", "shown", "rate"),
    [("in.mxf", 608, 576, 50), ("in.mxf", 512, 486, "60000/1001"), ("in.mov", 608, 576, 50)],
)
def test_imx_loses_its_blanking_lines(name, stored, shown, rate):
    filters = f"format=yuv422p,{TOP_FIRST},pad=720:{stored}:0:{stored - shown}"
    bits = "-b:v 30M -minrate 30M -maxrate 30M -bufsize 1200000 -rc_init_occupancy 1200000 -g 1"
    container = "-f mxf_d10" if name == "in.mxf" else ""
    ffmpeg(
        pattern(f"720x{shown}", rate, 0.12),
        "-vf",
        filters,
        "-c:v mpeg2video -aspect 4:3 -flags +ildct+low_delay -qmax 28",
        bits,
        container,
        name,
    )
    deinterlace_fast(name, "out.mkv", AS_VIDEO)
    assert pictures("out.mkv") == bwdif(name, f"crop=720:{shown}:0:{stored - shown}")
    assert video("out.mkv")["display_aspect_ratio"] == "4:3"


def test_the_display_rectangle_of_mxf():
    filters = f"format=yuv422p,{TOP_FIRST},pad=720:608:0:32"
    ffmpeg(
        pattern("720x576", seconds=0.12),
        "-vf",
        filters,
        "-c:v libx264 -g 1 -flags +ildct -aspect 16:9 in.mxf",
    )
    deinterlace_fast("in.mxf out.mkv", AS_VIDEO)
    assert pictures("out.mkv") == bwdif("in.mxf", "crop=720:576:0:32")
    assert video("out.mkv")["display_aspect_ratio"] == "16:9"


class TestAspectChange:
    @staticmethod
    def join(name, *aspects, size="192x144"):
        flat = f"-f lavfi -i color=gray:s={size}:r=25:d=0.4 -vf setfield=tff"
        options = f"{MPEG2} -f mpeg2video" if name == "in.m2v" else "-f dv"
        Path(name).write_bytes(b"".join(ffmpeg(flat, "-aspect", a, options, "-") for a in aspects))

    @staticmethod
    def lit(path, picture):
        """The rows and the columns that are not black."""
        luma = samples(path, "gray").reshape(-1, 144, 192)[picture] > 10
        return [tuple(np.flatnonzero(luma.any(axis))[[0, -1]]) for axis in (1, 0)]

    @pytest.mark.parametrize("output", ["out.mkv", "out.y4m", "out.mp4"])
    @pytest.mark.parametrize(
        ("aspects", "lit"),
        [(("4:3", "16:9"), [(18, 125), (0, 191)]), (("16:9", "4:3"), [(0, 143), (24, 167)])],
    )
    def test_it_is_fitted_with_bars(self, output, aspects, lit):
        self.join("in.m2v", *aspects, aspects[0])
        messages = deinterlace_fast("in.m2v --quiet", output, AS_VIDEO).messages
        assert f"at {aspects[1]}, and are rescaled" in messages
        assert video(output)["display_aspect_ratio"] == aspects[0]
        assert self.lit(output, 30) == lit
        assert self.lit(output, 10) == self.lit(output, 50) == [(0, 143), (0, 191)]

    @pytest.mark.parametrize(("name", "size"), [("in.m2v", "192x144"), ("in.dv", "720x576")])
    def test_splitting_gives_each_file_its_own(self, name, size):
        self.join(name, "4:3", "16:9", size=size)
        deinterlace_fast(name, "out.mkv --size-change split", AS_VIDEO)
        files = ("out.mkv", "out.2.mkv")
        assert [video(file)["display_aspect_ratio"] for file in files] == ["4:3", "16:9"]
        assert [len(pictures(file)) for file in files] == pytest.approx([20, 20], abs=2)

    def test_a_range_after_it_needs_no_bars(self):
        self.join("in.m2v", "4:3", "16:9")
        assert "bars" not in deinterlace_fast("in.m2v out.mkv --start 0.5", AS_VIDEO).messages
        assert video("out.mkv")["display_aspect_ratio"] == "16:9"

    def test_other_jobs_go_through_it(self):
        self.join("in.m2v", "4:3", "16:9")
        headrace("motion in.m2v --overlay seen.mkv --mask mask.mkv")
        # It stays interlaced, so each bar has whole chroma rows of both fields.
        assert self.lit("seen.mkv", 15) == [(20, 123), (0, 191)]
        assert len(pictures("mask.mkv")) == len(pictures("in.m2v"))
        apply("in.m2v out.npy --expr in(x,y)")
        assert len(np.load("out.npy")) == len(pictures("in.m2v"))

    def test_a_container_that_overrules_the_stream_is_believed(self):
        self.join("in.m2v", "4:3", "16:9")
        ffmpeg("-fflags +genpts -i in.m2v -c copy -aspect 2:1 in.mkv")
        assert "bars" not in deinterlace_fast("in.mkv out.mkv", AS_VIDEO).messages
        assert video("out.mkv")["display_aspect_ratio"] == "2:1"


@pytest.mark.parametrize(
    ("stated", "name", "wanted"),
    [
        ("2997/100", "in.avi", "60000/1001"),
        ("1000000/33367", "in.avi", "60000/1001"),
        ("2997/100", "in.y4m", "60000/1001"),
        ("2500010/100000", "in.avi", "50/1"),
        ("2990/100", "in.avi", "299/5"),
    ],
)
def test_a_rounded_rate_is_the_standard_one(stated, name, wanted):
    ffmpeg(pattern(rate=stated), "-c:v huffyuv" if name == "in.avi" else "", name)
    deinterlace_fast(name, "out.y4m", AS_VIDEO)
    assert video("out.y4m")["r_frame_rate"] == wanted
    assert len(pictures("out.y4m")) == 2 * len(pictures(name))


def test_a_typed_rate_is_the_standard_one():
    smoke("out.y4m --size 8x8 --picture 16x16 --steps 2 --fps 29.97")
    assert video("out.y4m")["r_frame_rate"] == "30000/1001"


def test_a_varying_rate_is_not_that_of_the_clock():
    uneven = "settb=1/1000,setpts=N*40+floor(N/3)*23+random(0)*9"
    ffmpeg(
        pattern(rate=25, seconds=2),
        "-vf",
        uneven,
        "-fps_mode vfr -enc_time_base 1:1000 -c:v wmv2 in.wmv",
    )
    assert video("in.wmv")["r_frame_rate"] == "1000/1"
    for output in ("out.mkv", "out.avi"):
        deinterlace_fast("in.wmv", output, AS_VIDEO, "--rate frame")
        assert 20 <= np.divide(*map(int, video(output)["avg_frame_rate"].split("/"))) <= 30
    given = np.array(times("in.wmv"))
    assert times("out.mkv") == pytest.approx(given - given[0], abs=0.002)
    assert len(set(pictures("out.avi"))) == 50


@pytest.mark.parametrize(
    ("pixel_format", "plain"),
    [
        ("pal8", "rgb24"),
        ("rgb565le", "rgb24"),
        ("rgb555be", "rgb24"),
        ("ya8", "rgba"),
        ("ya16be", "rgba"),
        ("monow", "gray"),
    ],
)
def test_old_pixel_formats_are_read(pixel_format, plain):
    fading = "format=rgba,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a=255-X," if plain == "rgba" else ""
    ffmpeg(pattern(seconds=0.02), f"-vf {fading}format={pixel_format} -c:v rawvideo in.nut")
    deinterlace_fast("in.nut out.mkv --content film")
    assert abs(samples("out.mkv", plain) - samples("in.nut", plain)).max() <= 1


@pytest.mark.parametrize(("tag", "pixel_format"), [("422", "yuv422p"), ("420P10", "yuv420p10le")])
def test_y4m_that_has_only_the_old_tag_for_its_layout(tag, pixel_format):
    whole = ffmpeg(pattern(), "-pix_fmt", pixel_format, "-strict -1 -f yuv4mpegpipe -")
    header = f"YUV4MPEG2 W176 H144 F50:1 It XYSCSS={tag}".encode()
    old = deinterlace_fast("- -", AS_VIDEO, input=header + whole[whole.index(b"\n") :]).stdout
    new = deinterlace_fast("- -", AS_VIDEO, input=whole).stdout
    assert old.split(b"\n", 1)[1] == new.split(b"\n", 1)[1]


class TestConstantRateAdvice:
    @pytest.mark.parametrize(("output", "needs_mov"), [("out.mkv", True), ("out.mp4", False)])
    def test_following_it_gives_even_times(self, output, needs_mov):
        film, fields = pattern(rate="24000/1001", seconds=1), pattern(rate="60000/1001", seconds=1)
        graph = f"[0]telecine[a];[1]{TOP_FIRST}[b];[a][b]concat,setfield=tff"
        ffmpeg(film, fields, "-filter_complex", graph, "-r 30000/1001 in.y4m")
        messages = deinterlace_fast("in.y4m", output).messages
        assert "add --constant-rate" in messages
        assert ("and write .mov or .mp4" in messages) == needs_mov
        deinterlace_fast("in.y4m even.mp4 --constant-rate")
        assert np.diff(times("even.mp4")) == pytest.approx(1.001 / 60, abs=2e-6)

    def test_it_does_not_send_the_user_of_mkv_to_mkv(self):
        ffmpeg(
            pattern(), "-vf setpts=PTS+gte(N\\,10)*4000/TB -fps_mode passthrough -c:v ffv1 in.mkv"
        )
        messages = deinterlace_fast("in.mkv out.mkv --constant-rate", status=1).messages
        assert "leaving out --constant-rate keeps it" in messages
