"""DVDs as an input, on discs that dvdauthor makes."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from discs import (
    SECTOR,
    add_subtitle,
    author,
    change_cells,
    image_of,
    interleave_as_angles,
    record,
    scramble,
    title,
)
from media import (
    deinterlace_fast,
    ffmpeg,
    headrace,
    pictures,
    probe,
    streams,
    times,
    tone_times,
    video,
)

pytestmark = pytest.mark.skipif(
    not (shutil.which("dvdauthor") and shutil.which("genisoimage")),
    reason="needs dvdauthor and genisoimage",
)

TRACKS = '<audio lang="de"/><audio lang="en"/><subpicture lang="fr"/><subpicture lang="nl"/>'
# A corner of each picture, as it is: enough to tell them apart, and quick to write.
CORNER = "--edges 0,0,288,240"
THAT_CORNER = "crop=64:48:0:0"


def copy(disc, output, *options, **more):
    return headrace("crop", disc, output, CORNER, *options, **more)


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Title 2 is a, b and c, of 1.2, 6 and 1.2 s. Title 1 is d, and title 3 a wide one."""
    folder = tmp_path_factory.mktemp("dvd")
    a, b, c, d, wide = (folder / f"{name}.mpg" for name in ("a", "b", "c", "d", "wide"))
    for hue, (path, seconds) in enumerate({a: 1.2, b: 6, c: 1.2, d: 0.8}.items()):
        record(path, seconds, 70 * hue, sounds=("ac3", "mp2"), overhang=0.04)
    add_subtitle(a, 0, 0.2, "red")
    add_subtitle(c, 1, 0.4, "blue")
    record(wide, 0.8, 0, aspect="16:9", sounds=("pcm_dvd",))
    author(folder / "disc", TRACKS + title(d) + title(a, b, c), title(wide))
    return folder


@pytest.fixture(scope="session")
def whole(made):
    copy(made / "disc", made / "whole.mkv")
    return made / "whole.mkv"


@pytest.fixture
def own(made):
    """A copy to spoil."""
    return shutil.copytree(made / "disc" / "VIDEO_TS", Path("VIDEO_TS"))


def pictures_of(made, names):
    return [one for name in names for one in pictures(made / f"{name}.mpg", THAT_CORNER)]


def chapters(path):
    return [float(chapter["start_time"]) for chapter in probe(path, "-show_chapters")["chapters"]]


def languages(path):
    return [stream["tags"]["language"] for stream in streams(path)[1:]]


def subtitle_colour(path, track):
    graph = f"color=black:s=720x576:r=10:d=9,format=rgb24[a];[a][0:s:{track}]overlay=format=rgb,"
    raw = ffmpeg("-i", path, f"-lavfi {graph}crop=2:2:130:214 -an -pix_fmt rgb24 -f rawvideo -")
    return np.frombuffer(raw, "u1").reshape(-1, 3).max(0)


def test_the_longest_title_is_read_on_one_clock(made, whole):
    assert pictures(whole) == pictures_of(made, "abc")
    assert np.diff(times(whole)) == pytest.approx(0.04, abs=0.0011)
    for track in (0, 1):
        heard = tone_times(whole, track)
        starts = heard[np.diff(heard, prepend=-1) > 0.1]
        assert starts == pytest.approx(np.array([0.2, 1.4, 7.4]) + track / 5, abs=0.051)
        assert np.diff(times(whole, f"a:{track}")).min() > 0.01


def test_what_the_disc_says_reaches_mkv_and_mp4(made):
    for path in (Path("out.mkv"), Path("out.mp4")):
        deinterlace_fast(made / "disc", path, "--rate frame --codec h264 -x preset=ultrafast")
        assert video(path)["display_aspect_ratio"] == "4:3"
        assert chapters(path) == pytest.approx([0, 1.2, 7.2], abs=0.02)
        assert languages(path)[:4] == ["ger", "eng", "fre", "dut"]
        assert [(s["width"], s["height"]) for s in streams(path, "subtitle")] == [(720, 576)] * 2
        assert subtitle_colour(path, 0) == pytest.approx([255, 0, 0], abs=6)
        assert subtitle_colour(path, 1) == pytest.approx([0, 0, 255], abs=6)
    assert times("out.mkv", "s:1") == pytest.approx([7.6], abs=0.05)


def test_other_titles_are_named_even_by_a_quiet_job(made):
    said = copy(made / "disc", "null --end 0.1 --quiet").messages
    assert re.fullmatch(
        r"[^\n]*only title 2 \(0:00:09\).*--title.*1 \(0:00:01\), 3 \(0:00:01\)\n", said
    )


def test_a_title_is_chosen_by_number(made):
    assert not copy(made / "disc", "1.mkv --title 1 --quiet").messages
    assert pictures("1.mkv") == pictures_of(made, "d")
    deinterlace_fast(made / "disc", "3.mkv --title 3")
    assert video("3.mkv")["display_aspect_ratio"] == "16:9"
    assert tone_times("3.mkv")[0] == pytest.approx(0.2, abs=0.051)
    said = copy(made / "disc", "4.mkv --title 4", status=2).messages
    assert "no title 4; its titles are 1 (0:00:01), 2 (0:00:09), 3 (0:00:01)" in said
    assert "is no DVD" in copy(made / "a.mpg", "4.mkv --title 1", status=1).messages


def test_each_way_to_name_a_disc(made, own):
    lower = Path("lower", "Video_ts")
    lower.mkdir(parents=True)
    for file in own.iterdir():
        shutil.copy(file, lower / file.name.lower())
    home = Path("home")
    home.mkdir()
    image = image_of(made / "disc", Path("disc.ISO"))
    results = {
        copy(
            name, "- --format y4m --title 1", env=os.environ | {"HOME": str(home.absolute())}
        ).stdout
        for name in ("VIDEO_TS", "VIDEO_TS/", ".", "lower/", lower / "video_ts.ifo", image)
    }
    assert len(results) == 1
    assert results.pop().count(b"FRAME") == 20
    assert not list(home.iterdir())


def test_jobs_that_look_twice_or_take_arrays(made):
    assert (
        "video               tff" in headrace("inspect", made / "disc", "--title 1").stdout.decode()
    )
    headrace("crop", made / "disc", "null --edges auto --title 1")
    headrace("apply", made / "disc", "out.npy --expr in(x,y) --title 1")
    assert len(np.load("out.npy")) == 20


def test_ranges_join_to_the_whole_across_vob_files(whole, own):
    data = (own / "VTS_01_1.VOB").read_bytes()
    third = len(data) // SECTOR // 3 * SECTOR
    for number, part in enumerate((data[:third], data[third : 2 * third], data[2 * third :])):
        (own / f"VTS_01_{number + 1}.VOB").write_bytes(part)
    parts = [Path(f"{n}.mkv") for n in range(3)]
    for part, bounds in zip(parts, ("--end 1.5", "--start 1.5 --end 7", "--start 7"), strict=True):
        copy(own, part, bounds)
    assert [one for part in parts for one in pictures(part)] == pictures(whole)
    for stream in ("a:0", "a:1", "s:0", "s:1"):
        assert sum(len(times(part, stream)) for part in parts) == len(times(whole, stream))
    assert chapters(parts[2]) == pytest.approx([0, 0.2], abs=0.02)
    assert languages(parts[2]) == languages(whole)


def test_a_range_is_sought_and_not_read_up_to(made):
    """What lies before it would end the job."""
    parts = [shutil.copy(made / "b.mpg", Path(f"{n}.mpg").absolute()) for n in range(12)]
    disc = author(Path("long").absolute(), title(*parts))
    vob = disc / "VIDEO_TS" / "VTS_01_1.VOB"
    middle = vob.stat().st_size // SECTOR * 7 // 16
    scramble(vob, slice(middle, middle + 20))
    copy(disc, "end.mkv --start 71")
    assert pictures("end.mkv") == pictures_of(made, "b")[-25:]
    assert "encrypted" in copy(disc, "all.mkv", status=1).messages
    assert not Path("all.mkv").exists()


def test_ntsc_cells_play_in_their_order_and_at_the_first_angle():
    names = [Path(f"{name}.mpg").absolute() for name in "abc"]
    for hue, path in enumerate(names):
        record(path, 1, 100 * hue, "NTSC")
    a, b, c = (pictures(path) for path in names)
    disc = author(Path("disc").absolute(), title(*names), system="NTSC")
    change_cells(disc, lambda cells: cells[::-1])
    headrace("crop", disc, "back.mkv --edges 0,0,0,0")
    assert pictures("back.mkv") == c + b + a
    assert np.diff(times("back.mkv")) == pytest.approx(1001 / 30000, abs=0.0011)
    change_cells(disc, lambda cells: cells[::-1])
    interleave_as_angles(disc)
    headrace("crop", disc, "angle.mkv --edges 0,0,0,0")
    assert pictures("angle.mkv") == a + c


def test_sound_that_goes_on_without_pictures_is_kept(made):
    record(Path("long.mpg"), 0.8, 0, overhang=1)
    disc = author(Path("disc").absolute(), title(Path("long.mpg").absolute(), made / "d.mpg"))
    assert "has no pictures for" in copy(disc, "out.mkv").messages
    second = times("out.mkv")[20]
    assert second == pytest.approx(1.8, abs=0.1)
    assert tone_times("out.mkv")[-1] == pytest.approx(second + 0.35, abs=0.051)
    assert np.diff(times("out.mkv", "a:0")).max() < 0.07


def test_an_encrypted_disc_is_refused(own):
    scramble(own / "VTS_01_1.VOB", slice(None))
    for disc in (own, image_of(".", Path("..", f"{Path.cwd().name}.iso"))):
        assert "is encrypted (CSS)" in copy(disc, "out.mkv", status=1).messages
    assert not Path("out.mkv").exists()


@pytest.mark.parametrize(
    ("files", "keeps", "cause"),
    [
        ("VIDEO_TS.*", None, "VIDEO_TS.IFO, the list of titles, is missing or damaged"),
        ("VIDEO_TS.*", 100, "VIDEO_TS.IFO, the list of titles, is missing or damaged"),
        ("VTS_02_0.*", 3000, "VTS_02_0.IFO, which describes title 3, is missing or damaged"),
        ("VTS_01_1.VOB", None, "VTS_01_1.VOB is missing"),
        ("VTS_01_1.VOB", 300_000, "VTS_01_2.VOB is missing, or a VOB file before it is cut off"),
    ],
)
def test_missing_and_cut_files_are_named(own, files, keeps, cause):
    for file in own.glob(files):
        file.unlink() if keeps is None else os.truncate(file, keeps)
    result = copy(own, "out.mkv", status=1)
    assert cause in result.messages
    assert result.messages.count("\n") == 1
    assert not result.stdout


def test_a_cut_image_and_one_of_something_else(made):
    image = image_of(made / "disc", Path("disc.iso"))
    os.truncate(image, image.stat().st_size // 2)
    assert "is cut off" in copy(image, "out.mkv", status=1).messages
    image.write_bytes(bytes(1 << 20))
    assert "is no image of a DVD" in copy(image, "out.mkv", status=1).messages


def test_backups_stand_in_and_bad_sectors_are_reported(whole, own):
    for file in own.glob("*.IFO"):
        file.write_bytes(bytes(file.stat().st_size))
    with (own / "VTS_01_1.VOB").open("r+b") as vob:
        vob.seek((own / "VTS_01_1.VOB").stat().st_size // SECTOR // 2 * SECTOR)
        vob.write(bytes(20 * SECTOR))
    assert "is damaged" in copy(own, "out.mkv", status=3).messages
    assert pictures("out.mkv")[-30:] == pictures(whole)[-30:]
    assert times("out.mkv")[-1] == times(whole)[-1]


def test_a_file_of_the_disc_is_never_replaced(own):
    assert "is also the input" in copy(own, own / "VTS_01_1.VOB", "--overwrite", status=1).messages
