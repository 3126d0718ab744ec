"""Bad input and bad luck get a clear message and the right exit status, and lose nothing."""

import contextlib
import os
import random
import signal
import subprocess
from pathlib import Path

import pytest
from media import (
    MPEG2,
    TOP_FIRST,
    deinterlace,
    ffmpeg,
    headrace_command,
    pattern,
    pictures,
    tone,
)


def files_here():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mkv", b"", "is empty"),
        ("words.txt", b"Not a video.\n" * 500, "video"),
        ("noise.mp4", random.Random(1).randbytes(5000), "not a video"),
        ("header.y4m", b"YUV4MPEG2 W16 H1", "cut off"),
        ("bare.y4m", b"YUV4MPEG2 W16 H16 F25:1\n", "no whole frame"),
        ("short.y4m", b"YUV4MPEG2 W16000 H16000 F25:1\nFRAME\n123", "no whole frame"),
        ("huge.y4m", b"YUV4MPEG2 W2000000000 H2000000000 F25:1\nFRAME\n", "16384"),
        ("zero.y4m", b"YUV4MPEG2 W0 H16 F25:1\nFRAME\n", "0x16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_that_is_no_video(name, content, cause):
    Path(name).write_bytes(content)
    result = deinterlace(name, "out.mkv", status=1)
    assert result.messages.startswith(f"headrace: {name}: ")
    assert cause in result.messages
    assert files_here() == [name]


def test_input_that_is_missing_a_folder_or_only_sound():
    ffmpeg(tone(), "sound.wav")
    for name, cause in (("gone.ts", "No such file"), (".", "folder"), ("sound.wav", "no video")):
        assert cause in deinterlace(name, "null", status=1).messages


@pytest.mark.parametrize("piped", [False, True])
def test_truncated_y4m_keeps_its_whole_frames(clip, piped):
    Path("cut.y4m").write_bytes(clip.read_bytes()[:-100])
    source = {"input": Path("cut.y4m").read_bytes()} if piped else {}
    result = deinterlace("-" if piped else "cut.y4m", "out.y4m", status=3, **source)
    assert "cut off after frame 9" in result.messages
    assert len(pictures("out.y4m")) == 18


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("in.mkv", "-c:v ffv1"),
        ("in.avi", "-c:v ffv1"),
        ("in.mov", "-c:v prores -movflags +faststart"),
        ("in.mp4", "-c:v libx264 -movflags +faststart"),
        ("in.ts", MPEG2),
        ("in.ts", "-c:v libx264"),
        ("in.mxf", MPEG2),
        ("in.dv", "-s 720x576"),
    ],
)
def test_a_truncated_container_keeps_what_it_has(name, encoding):
    ffmpeg(pattern("352x288", seconds=1), "-vf", TOP_FIRST, encoding, name)
    os.truncate(name, Path(name).stat().st_size * 5 // 7 + 11)
    assert "warning" in deinterlace(name, "out.y4m", status=3).messages
    assert 10 < len(pictures("out.y4m")) < 50


@pytest.mark.parametrize("encoding", [MPEG2, "-c:v libx264 -g 10"])
def test_damage_in_the_middle_is_reported_and_passed(encoding):
    data = bytearray(
        ffmpeg(pattern("352x288", seconds=2), "-vf", TOP_FIRST, encoding, "-f mpegts -")
    )
    # Not sixteen packets' worth, which the transport stream's counter could not show.
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    Path("in.ts").write_bytes(data)
    assert "damaged" in deinterlace("in.ts out.y4m --method bwdif", status=3).messages
    assert len(pictures("out.y4m")) == 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "OUT is required"),
        ("out.mkv --method best", "bwdif"),
        ("out.mkv --device -1", "--device"),
        ("out.xyz", "xyz"),
        ("out.wav", "wav"),
        ("out", "no extension"),
        ("out.mkv --codec aac", "aac"),
        ("out.ts --codec ffv1", "cannot hold ffv1"),
        ("out.y4m --codec ffv1", "no codec"),
        ("out.mp4 -x crf", "KEY=VALUE"),
        ("out.mp4 -x colour=red", "colour"),
        ("out.mp4 -x crf=low", "crf=low"),
        ("out.mkv --stats out.mkv", "two outputs"),
    ],
)
def test_wrong_usage(clip, arguments, cause):
    assert cause in deinterlace(clip, arguments, status=2).messages
    assert files_here() == []


def test_a_device_asked_for_by_name_never_falls_back(clip, backend):
    assert "no device 99" in deinterlace(clip, "null --device 99", backend, status=1).messages


def test_an_existing_file_is_replaced_only_when_asked_and_only_by_a_whole_one(clip):
    Path("out.mkv").write_text("precious")
    Path("bad.y4m").write_text("YUV4MPEG2 W16")
    assert "--overwrite" in deinterlace(clip, "out.mkv", status=1).messages
    deinterlace("bad.y4m out.mkv --overwrite", status=1)
    assert Path("out.mkv").read_text() == "precious"
    deinterlace(clip, "out.mkv --overwrite")
    assert len(pictures("out.mkv")) == 20


@pytest.mark.parametrize("arguments", ["in.y4m", "link.y4m", "null --stats in.y4m"])
def test_the_input_is_never_replaced(clip, arguments):
    Path("in.y4m").write_bytes(clip.read_bytes())
    Path("link.y4m").symlink_to("in.y4m")
    assert "also the input" in deinterlace("in.y4m", arguments, "--overwrite", status=1).messages
    assert Path("in.y4m").read_bytes() == clip.read_bytes()


def test_an_output_in_a_missing_folder(clip):
    assert "folder does not exist" in deinterlace(clip, "gone/out.mkv", status=1).messages


@pytest.mark.parametrize("container", ["y4m", "matroska"])
def test_a_full_disk(clip, container):
    assert "No space left" in deinterlace(clip, "/dev/full --format", container, status=1).messages


def start(*arguments):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        headrace_command("deinterlace", *arguments), stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0
    )


def test_a_closed_pipe_ends_the_run_though_the_input_stays_open(clip):
    with start("- -") as process:
        process.stdin.write(clip.read_bytes()[:50_000])
        assert process.stdout.read(9) == b"YUV4MPEG2"
        process.stdout.close()
        # More frames than are held back.
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(clip.read_bytes()[50_000:] + clip.read_bytes().partition(b"\n")[2])
        assert process.wait(timeout=60) == 1
        assert b"Broken pipe" in process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_a_file_that_plays(number):
    # Far more than a pipe holds, so most of it has been read once the write returns.
    footage = ffmpeg(pattern("720x576", seconds=1), "-vf", TOP_FIRST, "-f yuv4mpegpipe -")
    with start("- out.mp4 --method bwdif -x preset=ultrafast") as process:
        process.stdin.write(footage)
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
        assert b"interrupted" in process.stderr.read()
    assert len(pictures("out.mp4")) >= 40
    assert files_here() == ["out.mp4"]


def test_a_failed_checksum_in_ffv1_is_damage(clip):
    deinterlace(clip, "in.mkv")
    data = bytearray(Path("in.mkv").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 8] = b"\x55" * 8
    Path("in.mkv").write_bytes(data)
    assert "damaged" in deinterlace("in.mkv null", status=3).messages


def test_an_mp4_that_needs_seeking_is_not_called_damaged():
    ffmpeg(pattern("720x576"), "-c:v libx264 -qp 0 in.mp4")
    assert (
        "from a pipe" in deinterlace("- null", input=Path("in.mp4").read_bytes(), status=1).messages
    )
