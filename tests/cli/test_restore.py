"""restore on one input."""

import functools
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from media import (
    MPEG2,
    TOP_FIRST,
    ffmpeg,
    headrace,
    pattern,
    picture_subtitle_stream,
    pictures,
    probe,
    samples,
    streams,
    tone,
    turned,
    video,
)
from tapes import BARE, blanked, scenery, switched, write_capture

restore = functools.partial(headrace, "restore")


def run_line(result):
    return shlex.split(re.search(r"^headrace run .*", result.messages, re.MULTILINE)[0])


def filters_of(result):
    words = run_line(result)
    return [words[n + 1] for n, word in enumerate(words) if word == "-f"]


def shape_of(path):
    stream = video(path)
    return stream["width"], stream["height"], stream.get("sample_aspect_ratio")


def assert_the_line_gives_the_same(result, output, **options):
    made = Path(output).read_bytes()
    Path(output).unlink()
    headrace(run_line(result)[1:], **options)
    assert Path(output).read_bytes() == made


@pytest.fixture
def tape():
    write_capture("tape.y4m", switched(blanked(scenery(4)), "shifted"), aspect="12:11")
    return "tape.y4m"


def test_it_says_what_it_found_and_what_it_runs(tape):
    name = "Mum's tape $1.avi"
    ffmpeg("-i", tape, tone(0.16), "-c:v ffv1 -c:a pcm_s16le -metadata title=Wedding", [name])
    result = restore([name], "out.mp4 -x preset=ultrafast --field-order tff")
    found = dict(re.findall(r"^  (\w+) +(.+)", result.messages, re.MULTILINE))
    assert list(found) == ["input", "dropouts", "jitter", "content", "noise", "borders", "output"]
    assert found["borders"] == "6 left, 0 top, 6 right, 8 bottom, with head-switching noise"
    assert filters_of(result) == ["dropouts", "dejitter", "deinterlace", "denoise", "crop", "scale"]
    assert shape_of("out.mp4") == (178, 136, "1:1")
    assert len(streams("out.mp4", "audio")) == 1
    assert probe("out.mp4", "-show_format")["format"]["tags"]["title"] == "Wedding"
    assert_the_line_gives_the_same(result, "out.mp4")


def test_a_pipe_and_a_chain_give_the_same_and_quiet_says_nothing(tape):
    flags = "--method bwdif --content video --field-order tff --denoise 2"
    piped = restore("- piped.y4m", flags, input=Path(tape).read_bytes())
    assert_the_line_gives_the_same(piped, "piped.y4m", input=Path(tape).read_bytes())
    assert headrace("run", tape, "chain.y4m -q -f restore", flags).messages == ""
    assert pictures("chain.y4m") == pictures("piped.y4m")
    assert shape_of("chain.y4m") == (164, 136, "12:11")


def test_ranges_join_to_the_whole():
    write_capture("in.y4m", switched(blanked(scenery(40, 48, 64)), "noise", 4))
    flags = "-q --method bwdif --content video --field-order tff"
    restore("in.y4m whole.y4m", flags)
    restore("in.y4m a.y4m --end 35f", flags)
    restore("in.y4m b.y4m --start 35f", flags)
    assert pictures("a.y4m") + pictures("b.y4m") == pictures("whole.y4m")


def test_options_choose_the_filters(tape):
    kept = restore(tape, "kept.mp4 --keep-size", BARE)
    assert filters_of(kept) == ["deinterlace"]
    assert shape_of("kept.mp4") == (176, 144, "12:11")
    restore(tape, "given.mkv --crop 2,4,6,8 --size 96x0", BARE)
    assert shape_of("given.mkv") == (96, 70, "1:1")
    restore(tape, "lossless.mp4 --codec h264-lossless --crop none", BARE)
    assert shape_of("lossless.mp4") == (176, 144, "12:11")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--denoise 5", "--denoise: '5' is not auto, none, or a strength"),
        ("--crop 1,2", "--crop: '1,2' is not"),
        ("--keep-size --crop auto", "excludes --keep-size"),
        ("--keep-size --size 64x48", "excludes --keep-size"),
        ("--method best", "--method: 'best' is not"),
        ("--compare other.avi", "is not the name of a .png"),
        ("--list", "is for a batch"),
    ],
)
def test_mistakes_are_named(clip, flags, cause):
    assert cause in restore(clip, "out.mp4", flags, status=2).messages
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("size", "stated", "flags", "pixel", "square"),
    [
        ("720x576", "0", "", "12:11", (786, 576)),
        ("720x576", "64/45", "", "16:11", (1048, 576)),
        ("704x576", "1", "--aspect 16:9", "16:11", (1024, 576)),
        ("720x480", "8/9", "", "10:11", (720, 528)),
        ("720x480", "32/27", "", "40:33", (872, 480)),
        ("720x480", "1", "", "10:11", (720, 528)),
        ("720x480", "1", "--aspect keep", "1:1", (720, 480)),
        ("320x240", "0", "", "1:1", (320, 240)),
        ("480x576", "0", "", "18:11", (786, 576)),
        ("360x576", "0", "", "24:11", (786, 576)),
        ("544x480", "0", "", "40:33", (660, 480)),
        ("640x480", "0", "", "1:1", (640, 480)),
        ("360x480", "0", "", "1:1", (360, 480)),
    ],
)
def test_aspects_follow_bt601(size, stated, flags, pixel, square):
    ffmpeg(f"-f lavfi -i color=gray:s={size} -vf setsar={stated} -frames:v 1 in.y4m")
    restore("in.y4m out.y4m -q", BARE, flags)
    assert shape_of("out.y4m") == (*map(int, size.split("x")), pixel)
    restore("in.y4m out.mp4 -q -x preset=ultrafast", BARE, flags)
    assert shape_of("out.mp4") == (*square, "1:1")


@pytest.mark.parametrize(("output", "size"), [("out.mp4", (66, 48)), ("out.y4m", (65, 47))])
def test_the_size_that_is_announced_is_written(output, size):
    write_capture("in.y4m", scenery(1, 48, 66))
    messages = restore("in.y4m", output, "--crop 0,0,1,1", BARE).messages
    assert shape_of(output)[:2] == size
    assert "output    {}x{},".format(*size) in messages


def test_sd_colours_are_tagged_at_an_hd_size():
    ffmpeg("-f lavfi -i color=red:s=720x576 -frames:v 1 in.y4m")
    restore("in.y4m out.mp4 --size 0x720 -x preset=ultrafast", BARE)
    assert video("out.mp4")["color_space"] == "bt470bg"


def test_turned_video_and_a_change_of_size():
    ffmpeg(pattern(seconds=0.08), "-vf pad=176:176:0:16 -qp 0 flat.mp4")
    turned("flat.mp4", 90, "phone.mp4")
    result = restore("phone.mp4 out.mp4", BARE)
    assert "16 left, 0 top, 16 right, 0 bottom" in result.messages
    assert "output    144x176" in result.messages
    assert_the_line_gives_the_same(result, "out.mp4")

    parts = [
        ffmpeg(pattern(size), f"-vf pad=iw:ih+32:0:16,{TOP_FIRST}", MPEG2, "-f mpeg2video -")
        for size in ("128x96", "96x64")
    ]
    Path("in.m2v").write_bytes(b"".join(parts))
    result = restore("in.m2v out.y4m --size-change split", BARE)
    assert [shape_of(name)[:2] for name in ("out.y4m", "out.2.y4m")] == [(128, 96), (96, 64)]
    Path("out.2.y4m").unlink()
    assert_the_line_gives_the_same(result, "out.y4m")


@pytest.mark.parametrize(
    ("codec", "output", "flags", "box"),
    [
        ("dvdsub", "out.mkv", "--crop 8,8,0,0", (8, 8, 24, 12)),
        ("dvdsub", "out.mp4", "--crop 8,8,0,0 --size 336x272", (16, 16, 48, 24)),
        ("copy", "out.mkv", "--crop 8,8,0,0", (8, 8, 24, 12)),
        ("dvdsub", "out.mkv", "--crop 0,24,0,0", (16, 3, 32, 7)),
    ],
)
def test_picture_subtitles_move_with_the_picture(codec, output, flags, box):
    Path("in.sup").write_bytes(picture_subtitle_stream(start=0))
    source = "-f lavfi -i color=black:s=176x144:r=5:d=1.2 -fix_sub_duration -i in.sup"
    ffmpeg(source, f"-map 0 -map 1 -c:v ffv1 -c:s {codec} in.mkv")
    restore("in.mkv", output, flags, BARE)
    ffmpeg("-i", output, "-filter_complex [0:v][0:s]overlay shown.y4m")
    width, height, _ = shape_of(output)
    y, x = np.nonzero(samples("shown.y4m", "gray").reshape(-1, height, width)[3] > 128)
    assert (x.min(), y.min(), x.max() + 1, y.max() + 1) == box


@pytest.mark.parametrize("piped", [False, True])
def test_compare_shows_the_same_moments_before_and_after(piped):
    luma = blanked(scenery(30, 50, 96) * 0 + np.linspace(60, 220, 30)[:, None, None], 8, 8)
    write_capture("in.y4m", luma, noise=0)
    source = {"input": Path("in.y4m").read_bytes()} if piped else {}
    flags = f"--crop 12,0,12,0 {BARE}"
    restore("-" if piped else "in.y4m", "out.y4m --compare c.png", flags, **source)
    restore("in.y4m plain.y4m", flags)
    assert pictures("out.y4m") == pictures("plain.y4m")

    width, height, _ = shape_of("c.png")
    sheet = samples("c.png", "gray").reshape(height, width)
    rows = sheet[height // 6 :: height // 3]
    before, after = rows[:, width // 4], rows[:, width * 3 // 4]
    assert width > 1500
    assert abs(before - after).max() <= 1
    assert np.diff(before).min() > 10
    assert (rows[:, 20] < 5).all() and (rows[:, width // 2 + 20] > 40).all()
