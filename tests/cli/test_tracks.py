"""Sound, subtitles, times and tags come through."""

import array
import re
from pathlib import Path

import pytest
from media import (
    MPEG2,
    TOP_FIRST,
    deinterlace_fast,
    ffmpeg,
    pattern,
    picture_subtitle_stream,
    pictures,
    probe,
    samples,
    sound,
    streams,
    tags,
    times,
    tone,
    video,
)

SUBTITLES = "1\n00:00:00,100 --> 00:00:00,300\nGrüße\n\n2\n00:00:00,500 --> 00:00:00,900\nBye\n"
CHAPTERS = ";FFMETADATA1\ntitle=Holiday\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={start + 500}\ntitle={title}\n"
    for start, title in ((0, "Out"), (500, "Home"))
)


@pytest.fixture
def programme():
    Path("in.srt").write_text(SUBTITLES, encoding="utf-8")
    Path("chapters.txt").write_text(CHAPTERS)
    ffmpeg(
        pattern("352x288", seconds=1), tone(1), tone(1, 880), "-i in.srt -i chapters.txt",
        "-map 0 -map 1 -map 2 -map 3 -map_metadata 4 -vf", TOP_FIRST,
        "-c:v ffv1 -c:a:0 flac -c:a:1 pcm_s16le -c:s srt",
        "-metadata:s:a:0 language=deu -metadata:s:a:1 language=fra -disposition:a:0 0",
        "-disposition:a:1 default in.mkv",
    )  # fmt: skip
    return Path("in.mkv")


def cues(path):
    text = ffmpeg("-i", path, "-map 0:s:0 -f srt -").decode()
    return re.sub(r"<.*?>|\r", "", text).split()


def test_matroska_copies_every_track(programme):
    result = deinterlace_fast(programme, "out.mkv")
    assert "converted" not in result.messages
    assert [s["codec_name"] for s in streams("out.mkv")] == ["ffv1", "flac", "pcm_s16le", "subrip"]
    assert [s["disposition"]["default"] for s in streams("out.mkv", "audio")] == [0, 1]
    assert [sound("out.mkv", n) for n in (0, 1)] == [sound(programme, n) for n in (0, 1)]


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.mov"])
def test_languages_subtitles_chapters_and_title(programme, output):
    deinterlace_fast(programme, output)
    languages = [s["tags"]["language"] for s in streams(output, "audio")]
    assert languages in (["deu", "fra"], ["ger", "fra"])
    assert cues(output) == SUBTITLES.split()
    chapters = probe(output, "-show_chapters")["chapters"]
    assert [(float(c["start_time"]), c["tags"]["title"]) for c in chapters] == [
        (0, "Out"),
        (0.5, "Home"),
    ]
    assert tags(output)["title"] == "Holiday"


def test_sound_that_a_container_cannot_hold_is_converted_with_a_notice(programme):
    result = deinterlace_fast(programme, "out.mov")
    assert "audio stream 1 (flac)" in result.messages
    assert sound("out.mov") == sound(programme)


@pytest.mark.parametrize("output", ["out.ts", "out.avi", "out.mxf"])
def test_subtitles_with_no_place_go_to_a_file_beside_the_output(programme, output):
    assert "out.mks" in deinterlace_fast(programme, output).messages
    assert cues("out.mks") == SUBTITLES.split()
    assert len(streams(output, "audio")) == 2


def test_y4m_says_what_it_cannot_hold(programme):
    assert "pictures only" in deinterlace_fast(programme, "out.y4m --quiet").messages


@pytest.mark.parametrize(
    ("output", "codec"),
    [("out.mkv", "dvd_subtitle"), ("out.mp4", "dvd_subtitle"), ("out.ts", "dvb_subtitle")],
)
def test_a_dvd_subtitle_that_starts_late_is_kept(output, codec):
    Path("in.sup").write_bytes(picture_subtitle_stream(start=12))
    ffmpeg(
        "-copyts",
        pattern(seconds=14),
        "-i in.sup -map 0 -map 1 -vf",
        TOP_FIRST,
        MPEG2,
        "-c:s dvdsub in.vob",
    )
    deinterlace_fast("in.vob", output, "" if output == "out.mkv" else "-x preset=ultrafast")
    assert [s["codec_name"] for s in streams(output, "subtitle")] == [codec]
    shown = [time - times(output)[0] for time in times(output, "s:0")]
    assert pytest.approx(12, abs=0.05) in shown


def test_format_colour_and_aspect():
    filters = f"format=yuv422p10le,{TOP_FIRST},setparams=color_primaries=bt470bg:colorspace=bt470bg"
    ffmpeg(pattern(), "-vf", filters, "-c:v ffv1 -aspect 4:3 in.mkv")
    deinterlace_fast("in.mkv out.mkv")
    wanted = {
        "pix_fmt": "yuv422p10le",
        "color_primaries": "bt470bg",
        "color_space": "bt470bg",
        "display_aspect_ratio": "4:3",
        "field_order": "progressive",
        "r_frame_rate": "50/1",
    }
    assert {key: video("out.mkv")[key] for key in wanted} == wanted


@pytest.mark.parametrize("output", ["out.mov", "out.mp4", "out.mkv"])
def test_timecode_and_date(output):
    details = "-timecode 01:00:00;20 -metadata creation_time=2001-02-03T04:05:06Z"
    ffmpeg(
        pattern(rate="60000/1001"),
        "-vf",
        TOP_FIRST,
        "-c:v prores_ks -flags +ildct",
        details,
        "in.mov",
    )
    deinterlace_fast("in.mov", output)
    assert tags(output)["timecode"] == "01:00:00;40"
    assert tags(output)["creation_time"].startswith("2001-02-03T04:05:06")


class TestGap:
    @pytest.fixture(autouse=True)
    def make_input(self):
        filters = f"{TOP_FIRST},select='not(between(n,20,29))'"
        ffmpeg(
            pattern(seconds=2),
            tone(2),
            "-vf",
            filters,
            "-fps_mode passthrough -c:v ffv1 -c:a pcm_s16le in.mkv",
        )

    @pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.mov"])
    def test_it_stays_where_there_are_timestamps(self, output):
        deinterlace_fast("in.mkv", output)
        assert times(output) == pytest.approx(
            [n / 50 for n in [*range(40), *range(60, 100)]], abs=1e-4
        )
        assert len(sound(output)) == pytest.approx(len(sound("in.mkv")), abs=4096)

    @pytest.mark.parametrize("output", ["out.y4m", "out.avi"])
    def test_it_is_filled_where_the_rate_is_constant(self, output):
        assert "20 repeated frames" in deinterlace_fast("in.mkv", output).messages
        fields = pictures("in.mkv", "bwdif")
        assert pictures(output) == fields[:40] + [fields[39]] * 20 + fields[40:]


@pytest.mark.parametrize("output", ["out.mkv", "out.avi", "out.mov"])
@pytest.mark.parametrize("codec", ["pcm_s16le", "mp2"])
def test_sound_that_starts_late_stays_in_step(output, codec):
    ffmpeg(
        pattern(seconds=1),
        "-itsoffset 0.5",
        tone(),
        "-vf",
        TOP_FIRST,
        "-c:v ffv1 -c:a",
        codec,
        "in.mkv",
    )
    deinterlace_fast("in.mkv", output)
    assert onset(output) == pytest.approx(0.5, abs=0.02)


def test_joined_recordings_run_on_in_step():
    part = ffmpeg(pattern(seconds=2), tone(2), "-vf", TOP_FIRST, MPEG2, "-c:a mp2 -f mpegts -")
    Path("in.ts").write_bytes(part * 2)
    result = deinterlace_fast("in.ts out.mkv", status=(0, 3))
    assert "the parts are joined" in result.messages
    shown = times("out.mkv")
    assert [time - shown[0] for time in shown] == pytest.approx(
        [n / 50 for n in range(200)], abs=0.03
    )
    assert times("out.mkv", "a:0")[-1] == pytest.approx(shown[-1], abs=0.05)


def onset(path):
    values = array.array(
        "h", ffmpeg("-i", path, "-af aresample=async=1:first_pts=0 -ac 1 -f s16le -")
    )
    return next(n for n, value in enumerate(values) if abs(value) > 1000) / 48000


@pytest.mark.parametrize("codec", ["ac3", "mp2", "libmp3lame"])
def test_sound_after_a_dropout_stays_in_step_in_avi(codec):
    late_tone = "-af volume=0:enable='lt(t,1.5)'"
    ffmpeg(
        pattern(seconds=2),
        tone(2),
        "-vf",
        TOP_FIRST,
        late_tone,
        "-c:v ffv1 -c:a",
        codec,
        "whole.mkv",
    )
    ffmpeg("-i whole.mkv -c copy -bsf:a noise=drop='between(n\\,15\\,30)' in.mkv")
    deinterlace_fast("in.mkv out.avi")
    assert onset("out.avi") == pytest.approx(onset("in.mkv"), abs=0.03)


def test_mxf_keeps_the_pictures_after_the_sound_ends():
    ffmpeg(pattern(seconds=1), tone(0.2), "-vf", TOP_FIRST, "-c:v ffv1 -c:a pcm_s16le in.mkv")
    deinterlace_fast("in.mkv out.mxf")
    assert len(pictures("out.mxf")) == 50


def test_dv_takes_one_track():
    tracks = f"{tone(0.2)} {tone(0.2, 880)} -map 0 -map 1 -map 2 -ac 2 -c:a pcm_s16le"
    ffmpeg(pattern("720x576", seconds=0.2), tracks, "-vf", TOP_FIRST, "-c:v ffvhuff in.mkv")
    job = "in.mkv out.dv --rate frame --content video"
    assert "have 2 audio tracks" in deinterlace_fast(job, status=2).messages
    deinterlace_fast(job, "--audio 2")
    assert len(streams("out.dv", "audio")) == 1


def test_surround_sound_goes_into_webm():
    ffmpeg(pattern(), tone(), "-vf", TOP_FIRST, "-c:v ffv1 -ac 6 -c:a ac3 in.mkv")
    deinterlace_fast("in.mkv out.webm")
    assert streams("out.webm", "audio")[0]["channels"] == 6


def test_lost_chapters_get_a_warning(programme):
    assert "no place for the input's chapters" in deinterlace_fast(programme, "out.avi -q").messages


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.mov", "out.vob"])
def test_full_range_looks_the_same(output):
    ffmpeg("-f lavfi -i color=0x202020:s=176x144:d=0.2 -pix_fmt yuvj422p -c:v mjpeg in.avi")
    deinterlace_fast("in.avi", output)
    before, after = (samples(name, "rgb24")[0] for name in ("in.avi", output))
    assert after == pytest.approx(before, abs=3)


@pytest.mark.parametrize("matrix", ["bt470bg", "bt709", "bt2020nc"])
def test_dnxhr_pictures_claim_no_other_matrix_than_their_own(matrix):
    ffmpeg(pattern("352x288", seconds=0.1), f"-vf setparams=colorspace={matrix} -c:v ffv1 in.mkv")
    deinterlace_fast("in.mkv out.mov --codec dnxhr")
    assert video("out.mov")["color_space"] == matrix
    (label,) = {frame.get("color_space") for frame in probe("out.mov", "-show_frames")["frames"]}
    # A picture has no label for BT.601. Later releases of libav give it the container's.
    assert label == matrix or (label is None and matrix == "bt470bg")


def test_vc2_keeps_the_matrix_and_an_odd_size():
    filters = f"{TOP_FIRST},scale=353:287:interl=1,setparams=colorspace=smpte170m"
    ffmpeg(pattern(), "-vf", filters, "-c:v ffv1 in.mkv")
    deinterlace_fast("in.mkv out.mkv --codec vc2")
    assert video("out.mkv")["color_space"] == "bt470bg"
    assert len(pictures("out.mkv")) == 20
