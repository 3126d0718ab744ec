"""`motion` on recordings: folders, their clock times, their rotation, and the log of events."""

import csv
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from jobs import wait_until
from media import ffmpeg, headrace, headrace_command, pictures, probe, turned, video
from numpy.testing import assert_allclose
from scenes import film, masks, motion_times, scan

BERLIN = {"env": os.environ | {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}}
FIRST_HEADING = (
    "file,kind,event,start_s,end_s,motion_start_s,motion_end_s,peak_s,first_frame,last_frame,"
    "left,top,width,height,clip,thumbnail,cause"
)


@pytest.fixture(scope="module")
def recording(two_things, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "yard.mp4"
    date = "-metadata creation_time=2027-07-01T08:00:00Z"
    ffmpeg("-i", two_things, "-preset veryfast -crf 18", date, path)
    return path


def rows_of(name):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_folder_is_its_videos_without_the_clips_made_of_them(recording):
    for name in ("nvr/door/a.mp4", "nvr/yard/a.mp4", "nvr/yard/b.dav", "nvr/.trash/a.mp4"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(recording, name)
    Path("nvr/notes.txt").write_text("No video.\n")
    for _ in range(2):
        found = scan("nvr --clips nvr/clips")
        files = [file["file"] for file in found["files"]]
        assert files == ["nvr/door/a.mp4", "nvr/yard/a.mp4", "nvr/yard/b.dav"]
    assert found["events"][2]["clip"] == "nvr/clips/yard_a-00h00m00s_2.mp4"
    assert "a folder of their own" in headrace("motion nvr --clips nvr", status=2).messages
    Path("empty").mkdir()
    assert "no video in empty" in headrace("motion empty", status=1).messages


@pytest.mark.parametrize(
    ("name", "given", "start"),
    [
        ("a.mp4", "2027-01-02 10:30", "2027-01-02T10:30:00.500+01:00"),
        ("a.mp4", " 2027/07/02T10:30:15,25z ", "2027-07-02T12:30:15.750+02:00"),
        ("a.mp4", "2027-01-02T10:30:00-03:30", "2027-01-02T15:00:00.500+01:00"),
        ("a.mp4", "metadata", "2027-07-01T10:00:00.500+02:00"),
        ("ch01_20270102103000_20270102110000.mp4", "name", "2027-01-02T10:30:00.500+01:00"),
        ("2027-01-02/10.30.00-10.35.00[M].mp4", None, "2027-01-02T10:30:00.500+01:00"),
        ("20270102_103000/a.mp4", None, None),
        ("20270102_103000.mp4", "none", None),
        ("20271302_103000.mp4", None, None),
    ],
)
def test_clock_times_of_a_file(recording, name, given, start):
    Path(name).parent.mkdir(exist_ok=True)
    shutil.copy(recording, name)
    found = scan([name], ["--recorded-at", given] if given else [], "--end 4", **BERLIN)
    assert found["events"][0].get("start_time") == start
    assert start is None or start[:19].replace("T", " ") in found["table"]


@pytest.mark.parametrize("name", ["e.csv", "e.jsonl"])
def test_another_run_adds_to_the_events(recording, name):
    def events():
        lines = Path(name).read_text().splitlines()
        records = rows_of(name) if name == "e.csv" else list(map(json.loads, lines))
        assert {int(record["version"]) for record in records} == {2}
        return [int(record["event"]) for record in records if record["kind"] == "motion"]

    headrace("motion", recording, "--events", name)
    Path(name).write_text(Path(name).read_text().rstrip())
    headrace("motion", recording, "--events", name)
    assert events() == [1, 2, 1, 2]
    headrace("motion gone.mp4 --overwrite --events", name, status=1)
    assert events() == [1, 2, 1, 2]
    headrace("motion", recording, "--overwrite --events", name)
    assert events() == [1, 2]
    Path(name).write_text("name;price\n")
    assert "already exists" in headrace("motion", recording, "--events", name, status=1).messages
    assert Path(name).read_text() == "name;price\n"


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_events_of_version_1_are_kept_and_added_to(recording, mark, ending):
    earlier = "old.mp4,motion,1,0.5,3.5,1.0,3.0,2.0,25,74,10,30,230,48,,,"
    Path("e.csv").write_bytes(f"{mark}{FIRST_HEADING}{ending}{earlier}{ending}".encode())
    [before] = rows_of("e.csv")
    headrace("motion", recording, "--events e.csv --recorded-at metadata")
    old, new, _ = rows_of("e.csv")
    assert old.items() >= before.items()
    assert new["start_time"].startswith("2027-0")


def test_an_event_is_on_disk_while_the_input_goes_on(two_things):
    footage = two_things.read_bytes()
    with subprocess.Popen(
        headrace_command("motion - --events e.csv"), stdin=subprocess.PIPE
    ) as job:
        job.stdin.write(footage[: len(footage) * 5 // 7])
        job.stdin.flush()
        wait_until(lambda: Path("e.csv").exists() and rows_of("e.csv"))
        # As logrotate does.
        Path("e.csv").rename("old.csv")
        job.stdin.write(footage[len(footage) * 5 // 7 :])
    assert [row["event"] for name in ("old.csv", "e.csv") for row in rows_of(name)] == ["1", "2"]


def test_commands_get_each_event_and_no_name_reaches_a_shell(recording):
    name = "$(touch hit); `touch hit` '\" & touch hit.mp4"
    shutil.copy(recording, name)
    commands = [
        "--on-event",
        "cat >>ended; ls clips >>seen; echo said",
        "--on-start",
        "cat >>began",
    ]
    result = headrace("motion", [name], commands, "--clips clips --json")
    printed = list(map(json.loads, result.stdout.splitlines()))
    for log, kind in (("began", "motion_began"), ("ended", "motion")):
        given = list(map(json.loads, Path(log).read_text().splitlines()))
        assert given == [line for line in printed if line["kind"] == kind]
        assert len(given) == 2
    assert Path(given[0]["clip"]).name in Path("seen").read_text().splitlines()[:4]
    assert not list(Path().glob("hit*"))
    assert "said" in result.messages
    assert "ended with status 7" in headrace("motion", recording, ["--on-event", "exit 7"]).messages


def test_named_pipes_are_watched_at_once(two_things):
    for name in ("silent", "busy"):
        os.mkfifo(name)
    with subprocess.Popen(headrace_command("motion silent busy --events e.csv")) as job:
        Path("busy").write_bytes(two_things.read_bytes())
        wait_until(lambda: len(rows_of("e.csv")) == 2)
        Path("silent").write_bytes(two_things.read_bytes())
    assert job.returncode == 0
    assert [row["file"] for row in rows_of("e.csv")] == ["busy"] * 2 + ["silent"] * 2


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_file_is_examined_as_it_is_shown(recording, degrees, backend):
    turned(recording, degrees, "in.mp4")
    ffmpeg("-i in.mp4 -t 3.6 shown.y4m")
    flags = f"{backend} --end 3.6 --ignore 0,0,100,100 --boxes {{0}}.txt --mask {{0}}.mask.y4m"
    scan("shown.y4m", flags.format("shown"))
    [event] = scan("in.mp4 --clips . --overlay overlay.y4m", flags.format("in"))["events"]
    assert Path("in.txt").read_text() == Path("shown.txt").read_text() != ""
    width, height = (video("shown.y4m")[side] for side in ("width", "height"))
    frames = np.empty((90, height, width))
    assert np.array_equal(masks("in.mask.y4m", frames), masks("shown.mask.y4m", frames))
    assert np.array_equal(*(masks(name, frames)[0, :99] for name in ("overlay.y4m", "shown.y4m")))
    assert video(event["thumbnail"])["width"] == width
    assert pictures(event["clip"])[20] in pictures("in.mp4")


def test_a_turned_clip_that_is_encoded_anew_is_upright(recording):
    turned(recording, 90, "in.mp4")
    clip = video(scan("in.mp4 --clips . --end 4 -x preset=ultrafast")["events"][0]["clip"])
    assert (clip["width"], clip.get("side_data_list")) == (192, None)


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("head", [{}, {"version": 1, "size": [320, 192]}])
def test_regions_of_version_1_stay_where_they_were_stored(recording, degrees, head):
    turned(recording, degrees, "in.mp4")
    Path("r.json").write_text(json.dumps(head | {"watch": [[[90, 125], [200, 192]]]}))
    assert_allclose(motion_times(scan("in.mp4 --regions r.json")), [(4.6, 5.4)], atol=0.05)


def test_regions_of_version_2_are_as_shown_and_may_be_for_one_camera(recording):
    turned(recording, 180, "in.mp4")
    for camera, rows in (("a", (0, 70)), ("b", (100, 192))):
        region = {"version": 2, "camera": camera, "watch": [[[0, rows[0]], [320, rows[1]]]]}
        Path(f"{camera}.json").write_text(json.dumps(region))
    found = scan("in.mp4 in.mp4 --name a --name b --regions a.json --regions b.json")
    assert_allclose(motion_times(found), [(4.6, 5.4), (1, 3)], atol=0.05)
    assert [event["camera"] for event in found["events"]] == ["a", "b"]


@pytest.fixture(scope="module")
def still_hevc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hevc")
    film(folder / "in.y4m", seconds=2, size=(640, 384), noise=4)
    coding = "-c:v libx265 -preset ultrafast -x265-params keyint=20:bframes=0:log-level=none"
    ffmpeg("-i", folder / "in.y4m", coding, folder / "in.mp4")
    return folder / "in.mp4"


@pytest.mark.parametrize("harm", ["zeros", "noise", "a lost picture"])
def test_damaged_hevc_is_listed_and_makes_no_event(still_hevc, harm):
    packets = probe(still_hevc, "-show_entries packet=pos,size")["packets"]
    names = []
    for frame in (20, 25):
        start, size = int(packets[frame]["pos"]), int(packets[frame]["size"])
        data, count = bytearray(still_hevc.read_bytes()), size // 4
        filling = random.Random(frame).randbytes(count) if harm == "noise" else bytes(count)
        data[start + count : start + 2 * count] = filling
        names.append(Path(f"{frame}.mp4"))
        names[-1].write_bytes(data)
        if harm == "a lost picture":
            ffmpeg("-i", still_hevc, f"-c copy -bsf:v noise=drop=eq(n\\,{frame})", names[-1])
    found = scan(*names, status=3)
    assert found["events"] == found["scene_changes"] == []
    assert [unread["end_s"] for unread in found["unread"]] == [1.6, 1.6]


def test_no_wrong_byte_in_a_small_key_frame_of_hevc_makes_a_finding():
    film("in.y4m", seconds=1.6, size=(192, 128))
    ffmpeg("-i in.y4m -c:v libx265 -preset veryfast -x265-params keyint=20:log-level=none in.mp4")
    packets = probe("in.mp4", "-show_entries packet=pos,size,flags")["packets"]
    key = [packet for packet in packets if "K" in packet["flags"]][1]
    Path("damaged").mkdir()
    for twelfth in range(1, 9):
        data = bytearray(Path("in.mp4").read_bytes())
        data[int(key["pos"]) + int(key["size"]) * twelfth // 12] ^= 0x55
        Path(f"damaged/{twelfth}.mp4").write_bytes(data)
    found = scan("damaged", status=3)
    assert found["events"] == found["scene_changes"] == []
    assert scan("in.mp4")["unread"] == []


def test_one_input_without_the_named_sound_costs_no_other(recording):
    ffmpeg("-i", recording, "-f lavfi -i sine=d=6 -c:v copy heard.mp4")
    found = scan(recording, "heard.mp4 --clips . --audio 1", status=3)
    assert [file["status"] for file in found["files"]] == ["failed", "whole"]
