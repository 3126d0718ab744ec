"""restore on several files, or a folder, into a folder."""

import functools
import os
import pty
import re
import shutil
import signal
from pathlib import Path

import pytest
from jobs import started
from media import TOP_FIRST, ffmpeg, headrace, pattern, pictures, tone, video
from tapes import BARE

restore = functools.partial(headrace, "restore", BARE)


def tape(name, width=64, seconds=0.16):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    ffmpeg(pattern(f"{width}x48", seconds=seconds), "-vf", TOP_FIRST, "-c:v ffv1 -f avi", [name])


def files_in(folder):
    return {
        str(path.relative_to(folder)): (path.stat().st_mtime_ns, path.read_bytes())
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def widths_in(folder):
    return {name: video(Path(folder, name))["width"] for name in files_in(folder)}


def needs_attributes():
    try:
        os.setxattr(".", "user.test", b"1")
    except OSError:
        pytest.skip("needs a file system with extended attributes")


def test_a_folder_is_mirrored_once():
    tape("tapes/a.avi", 64)
    tape("tapes/a.mkv", 80)
    tape("tapes/1994/B.AVI", 96)
    tape("tapes/1994/no extension", 112)
    tape("tapes/.hidden.avi")
    Path("tapes/notes.txt").write_text("Side A: the wedding\n" * 50)
    Path("tapes/1994/loop").symlink_to("..")
    ffmpeg(pattern(), "-frames:v 1 tapes/a.jpg", tone(), "-map 1 tapes/a.wav")
    assert "passed over 3 files" in restore("tapes tapes/out").messages
    assert widths_in("tapes/out") == {
        "a.avi.mp4": 64,
        "a.mkv.mp4": 80,
        "1994/B.mp4": 96,
        "1994/no extension.mp4": 112,
    }
    made = files_in("tapes/out")
    assert "0 of 4 files done, 4 skipped" in restore("tapes/ tapes/out/").messages
    assert files_in("tapes/out") == made
    restore("tapes/a.mkv alone.mp4")
    assert Path("alone.mp4").read_bytes() == made["a.mkv.mp4"][1]


def test_a_bad_file_does_not_stop_the_rest():
    tape("a.avi")
    tape("c.avi")
    Path("b.avi").write_text("not video")
    result = restore("a.avi b.avi missing.avi c.avi out -q --format mkv --compare c.png", status=3)
    assert re.findall(r"^error: ([\w.]+):", result.messages, re.MULTILINE) == [
        "b.avi",
        "missing.avi",
    ]
    assert sorted(files_in("out")) == ["a.mkv", "c.mkv"]
    assert sorted(map(str, Path().glob("*.png"))) == ["c.a.png", "c.c.png"]
    assert "2 inputs failed" in restore("b.avi missing.avi out", status=1).messages
    assert restore("a.avi c.avi more --codec none", status=2).messages.count("\n") == 1


@pytest.mark.parametrize("extension", ["mp4", "mkv", "avi", "y4m"])
def test_an_output_that_is_cut_off_is_made_again(extension):
    for name in "abc":
        tape(f"in/{name}.avi")
    restore("in out --format", extension)
    whole = pictures(f"out/a.{extension}")
    os.truncate(f"out/a.{extension}", Path(f"out/a.{extension}").stat().st_size * 4 // 5)
    os.truncate(f"out/b.{extension}", 0)
    listed = restore("in out --list --format", extension).stdout.decode()
    assert re.findall(r"^(.+?) +in/", listed, re.MULTILINE) == ["cut off", "cut off", "finished"]
    assert "2 of 3 files done, 1 skipped" in restore("in out --format", extension).messages
    assert pictures(f"out/a.{extension}") == pictures(f"out/b.{extension}") == whole
    assert Path(f"out/a.partial.{extension}").exists()


def test_a_chapter_may_outlast_the_pictures():
    Path("chapters.txt").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=9\n")
    ffmpeg(pattern("64x48"), "-i chapters.txt -c:v ffv1 a.mkv")
    restore("a.mkv out/")
    assert "1 skipped" in restore("a.mkv out/").messages


def test_an_interrupted_batch_goes_on_later_and_shows_the_progress_of_all():
    tape("in/a.avi", seconds=1)
    tape("in/b.avi", seconds=3)
    screen, terminal = pty.openpty()
    with started("restore in out --realtime", BARE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb"\[2/2\].*\] +\d+%", shown, re.DOTALL):
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    os.close(screen)
    first, second = shown.split(b"[2/2]")
    assert max(map(int, re.findall(rb"\] +(\d+)%", first)), default=0) <= 25
    assert b"(25% done" in second
    assert min(map(int, re.findall(rb"\] +(\d+)%", second))) >= 25
    assert not Path("out/b.mp4").exists()
    assert "1 of 2 files done, 1 skipped" in restore("in out").messages
    assert len(pictures("out/b.mp4")) == 150


def test_an_output_stays_with_its_own_input():
    needs_attributes()
    tape("monday/a.avi", 64)
    tape("tuesday/a.avi", 80)
    restore("monday out")
    restore("tuesday out")
    tape("monday/a.mkv", 96)
    shutil.move("monday", "moved")
    assert "1 of 2 files done, 1 skipped" in restore("moved out").messages
    assert widths_in("out") == {"a.mp4": 64, "a.avi.mp4": 80, "a.mkv.mp4": 96}


def test_a_video_of_another_length_is_neither_finished_nor_overwritten():
    tape("in/a.avi")
    Path("out").mkdir()
    ffmpeg(pattern("80x48", seconds=1), "out/a.mp4")
    for flags in ("", "--overwrite"):
        assert "1 of 1 file done" in restore("in out", flags).messages
        assert widths_in("out") == {"a.mp4": 80, "a.avi.mp4": 64}
    # These copies have no extended attributes.
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    for folder in ("out", "copy"):
        assert f"as {folder}/a.avi.mp4 is finished" in restore("in", folder).messages


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("a.avi b.avi new.mp4", "several inputs go into a folder"),
        ("a.avi b.avi c.mkv", "is a file"),
        ("a.avi b.avi", "looks like one of the inputs"),
        (". .", "a folder of their own"),
        ("- out/", "files and folders only"),
        ("a.avi b.avi disc", "is a DVD"),
    ],
)
def test_a_forgotten_output_destroys_nothing(clip, names, cause):
    for name in ("a.avi", "b.avi", "c.mkv"):
        shutil.copy(clip, name)
    Path("disc/VIDEO_TS").mkdir(parents=True)
    before = files_in(".")
    assert cause in restore(names, "--overwrite", status=2).messages
    assert files_in(".") == before


def test_a_disc_is_one_input():
    for name in ("in/Film/VIDEO_TS/VTS_01_1.VOB", "in/Film/VIDEO_TS/VIDEO_TS.IFO", "in/Show.iso"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    listed = restore("in out --list").stdout.decode()
    assert re.findall(r"in/.*", listed) == [
        "in/Film -> out/Film.mp4",
        "in/Show.iso -> out/Show.mp4",
    ]
    assert b"-> out/Film.mp4" in restore("in/Film/VIDEO_TS out/ --list").stdout
    assert b"-> out/Show.title2.mp4" in restore("in/Show.iso out/ --title 2 --list").stdout


def test_overwrite_spares_the_result_of_an_earlier_capture_of_that_name():
    needs_attributes()
    tape("cap/a.avi", 64)
    restore("cap out --keep-size")
    tape("cap/a.avi", 80)
    restore("cap out --keep-size --overwrite")
    assert widths_in("out") == {"a.mp4": 64, "a.avi.mp4": 80}


def test_no_output_has_the_name_of_another_or_of_its_parts():
    tape("in/c.avi")
    tape("in/c.2.avi")
    listing = restore("in out --list --size-change split").stdout.decode()
    assert sorted(re.findall(r"-> (\S+)", listing)) == ["out/c.mp4", "out/c_2.mp4"]
    assert "two outputs" in restore("in out --stats out/c.mp4 --overwrite", status=2).messages


def test_videos_beside_a_disc_are_inputs_too():
    Path("shelf/VIDEO_TS").mkdir(parents=True)
    tape("shelf/b.avi")
    listing = restore("shelf out/ --list").stdout.decode()
    assert re.findall(r"-> (\S+)", listing) == ["out/shelf.mp4", "out/shelf/b.mp4"]


def test_a_lone_comparison_is_not_replaced():
    tape("a.avi")
    restore("a.avi null --compare c.png")
    assert "--overwrite" in restore("a.avi null --compare c.png", status=(1, 2)).messages
