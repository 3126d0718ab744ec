"""What `motion` writes, and how it takes many inputs, live ones and damaged ones."""

import csv
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from media import (
    ffmpeg,
    headrace,
    headrace_command,
    probe,
)
from numpy.testing import assert_allclose
from scenes import TWO_THINGS, masks, motion_times, scan

FRAMES = np.empty((150, 192, 320))
BOTH = [(1, 3), (4.6, 5.4)]


def test_table_and_json(two_things):
    shutil.copy(two_things, "in.y4m")
    found = scan("in.y4m")
    assert found["table"].splitlines() == [
        "in.y4m",
        "  event         start           end   seconds  where",
        "      1   0:00:00.500   0:00:03.500      3.00  10,30 to 240,78",
        "      2   0:00:04.100   0:00:05.900      1.80  100,150 to 177,170",
        "in.y4m: 2 events from 0:00:00.000 to 0:00:06.000",
    ]
    assert found["version"] == 2
    assert (found["events"][0]["first_frame"], found["events"][0]["last_frame"]) == (25, 74)
    assert found["files"] == [
        {"file": "in.y4m", "start_s": 0, "end_s": 6, "status": "whole", "frames": 150}
    ]


def test_csv_keeps_a_name_as_text(two_things):
    name = '=1+2,"x".y4m'
    shutil.copy(two_things, name)
    headrace("motion", [name], "--events found.csv")
    rows = list(csv.DictReader(Path("found.csv").read_text().splitlines()))
    assert [(row["file"], row["start_s"]) for row in rows] == [
        (f"./{name}", "0.5"),
        (f"./{name}", "4.1"),
    ]


def test_csv_keeps_the_names_of_failed_files_as_text_in_every_column(two_things):
    names = ["+1", "@a", "\t=1", "1.264", "12-27", '"=1"', "a\n=1", "a;=1"]
    headrace("motion", names, two_things, "--events found.csv", status=3)
    with open("found.csv", newline="") as file:
        rows = list(csv.DictReader(file))[: len(names)]
    assert [Path(row["file"]) for row in rows] == [Path(name) for name in names]
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in rows for cell in row.values())


def test_boxes_in_mot_columns(two_things):
    headrace("motion", two_things, "--boxes boxes.txt")
    expected = [
        (frame + 1, number, *thing.box(frame / 25), 1, -1, -1, -1)
        for frame in range(150)
        for number, thing in enumerate(TWO_THINGS, 1)
        if thing.box(frame / 25)
    ]
    assert_allclose(np.loadtxt("boxes.txt", delimiter=","), expected, atol=1)


@pytest.mark.parametrize("name", ["mask.mkv", "mask.avi", "mask.mp4", "mask.m4v", "mask.mov"])
def test_masks_are_lossless(two_things, name):
    headrace("motion", two_things, "--mask exact.y4m")
    headrace("motion", two_things, "--mask", name)
    assert set(np.unique(masks("exact.y4m", FRAMES))) == {0, 255}
    assert np.array_equal(masks(name, FRAMES), masks("exact.y4m", FRAMES))


def test_overlay_differs_only_at_the_boxes_and_the_time(two_things):
    headrace("motion", two_things, "--overlay overlay.y4m")
    drawn = masks("overlay.y4m", FRAMES) != masks(two_things, FRAMES)
    left, top, width, height = TWO_THINGS[0].box(2)
    assert drawn[50, top + 20, left - 3 : left + 3].any()
    assert drawn[50, top + height - 3 : top + height + 3, left + width // 2].any()
    assert drawn[10, -20:, :100].any()
    assert not drawn[10, :-30].any()


def test_many_files_go_on_past_a_bad_one(two_things):
    ffmpeg("-i", two_things, "-vf scale=640:384 -preset veryfast large.mp4")
    Path("bad.mp4").write_text("Not a video.\n" * 99)
    found = scan("large.mp4 bad.mp4 gone.ts", two_things, "--boxes boxes.txt", status=3)
    assert [file["status"] for file in found["files"]] == ["whole", "failed", "failed", "whole"]
    assert_allclose(motion_times(found), BOTH * 2, atol=0.05)
    assert "bad.mp4: " in found["messages"]
    assert "bad.mp4: not scanned" in found["table"]
    headrace("motion", two_things, "--boxes alone.txt")
    assert Path(f"boxes.{two_things.stem}.txt").read_text() == Path("alone.txt").read_text()
    assert not Path("boxes.bad.txt").exists()


def test_a_pipe_reports_events_as_they_happen_and_keeps_them_when_stopped(two_things):
    footage = two_things.read_bytes()
    command = headrace_command("motion - --json --events found.json")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(footage[: len(footage) * 5 // 7])
        process.stdin.flush()
        lines = [json.loads(process.stdout.readline()) for _ in range(2)]
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
    assert [(line["kind"], line["start_s"]) for line in lines] == [
        ("motion_began", 0.5),
        ("motion", 0.5),
    ]
    found = json.loads(Path("found.json").read_text())
    assert (len(found["events"]), found["files"][0]["status"]) == (1, "interrupted")


@pytest.mark.parametrize("name", ["in.y4m", "in.ts", "in.mkv", "in.mp4", "in.avi"])
def test_a_damaged_stretch_is_named_and_the_rest_is_scanned(two_things, name):
    codec = "" if name == "in.y4m" else "-c:v libx264 -preset veryfast -g 10 -bf 0"
    ffmpeg("-i", two_things, codec, name)
    packets = probe(name, "-show_entries packet=pos")["packets"]
    start, end = (int(packets[frame]["pos"]) for frame in (23, 77))
    with Path(name).open("r+b") as file:
        file.seek(start + 50)
        file.write(bytes(end - start))
    found = scan(name, status=3)
    [unread] = found["unread"]
    assert 0.8 <= unread["start_s"] <= 1
    assert 3.08 <= unread["end_s"] <= 4.1
    assert_allclose(motion_times(found), BOTH[1:], atol=0.05)
    assert "from 0:00:00." in found["messages"]
    assert found["files"][0]["end_s"] == pytest.approx(6, abs=0.05)


@pytest.mark.parametrize("is_zeroed", [False, True])
@pytest.mark.parametrize(
    ("name", "codec", "end"),
    [
        ("in.y4m", "", None),
        ("in.mkv", "-crf 10 -preset veryfast", 6),
        ("in.mp4", "-crf 10 -preset veryfast -movflags faststart", 6),
        ("in.avi", "-c:v mjpeg", 6),
    ],
)
def test_a_cut_off_file_is_never_said_to_have_no_motion(two_things, name, codec, end, is_zeroed):
    ffmpeg("-i", two_things, codec, name)
    cut = int(probe(name, "-show_entries packet=pos")["packets"][20]["pos"]) + 900
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[:cut].ljust(len(whole) if is_zeroed else 0, b"\0"))
    found = scan(name, status=3)
    assert "no motion" not in found["table"] + found["messages"]
    assert found["unread"][-1]["end_s"] in (end, pytest.approx(6, abs=0.05))


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("first_lost", [18, 19, 20, 21])
def test_pictures_held_back_for_reordering_hide_no_loss(two_things, first_lost, threads):
    ffmpeg("-i", two_things, "-preset veryfast -g 25 -sc_threshold 0 -b_strategy 0 in.mp4")
    places = [int(each["pos"]) for each in probe("in.mp4", "-show_entries packet=pos")["packets"]]
    data = bytearray(Path("in.mp4").read_bytes())
    data[places[first_lost] : places[75]] = bytes(places[75] - places[first_lost])
    Path("in.mp4").write_bytes(data)
    unread = scan(f"in.mp4 --threads {threads}", status=3)["unread"]
    assert unread[0]["start_s"] < 0.9
    assert unread[-1]["start_s"] < 1
    assert unread[-1]["end_s"] == 3


def test_a_long_gap_in_a_recording_is_listed(two_things):
    ffmpeg("-i", two_things, "-vf trim=0:0.8,setpts='PTS+gte(N,10)*60/TB' -fps_mode vfr in.mkv")
    found = scan("in.mkv")
    assert found["unread"] == [{"file": "in.mkv", "start_s": 0.4, "end_s": 60.4, "cause": "gap"}]
    assert "no motion" not in found["table"]


def test_a_camera_that_slows_down_still_gives_its_event_and_a_whole_clip(two_things):
    slow = "settb=1/1000,select='lt(n,20)+eq(n,100)+eq(n,125)+eq(n,149)'"
    ffmpeg("-i", two_things, "-vf", slow, "-fps_mode vfr -c:v ffv1 in.mkv")
    [event] = scan("in.mkv --clips clips")["events"]
    assert (event["start_s"], event["motion_start_s"], event["end_s"]) == (4.5, 5, 6)
    length = float(probe(event["clip"], "-show_format")["format"]["duration"])
    assert length == pytest.approx(1.5, abs=0.25)


def test_a_closed_standard_output_costs_no_file(two_things):
    reader, writer = os.pipe()
    os.close(reader)
    command = headrace_command("motion", two_things, "--json --events found.json")
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=True)
    os.close(writer)
    assert b"the scan goes on" in result.stderr
    assert len(json.loads(Path("found.json").read_text())["events"]) == 2


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--watch 1,2,3", 2, "pairs of x and y"),
        ("--watch 400,0,500,100", 1, "covers no pixel"),
        ("--watch 0.1,0.1,0.9,0.9", 1, "not as shares"),
        ("--watch 10,10,14,14", 1, "nothing could be found"),
        ("--ignore 0,0,320,192", 1, "nothing to watch"),
        ("--regions twice.json", 1, "twice"),
        ("--regions later.json", 1, "version 3"),
        ("--min-area 0.01", 2, "such as 0.5%"),
        ("--min-area 900 --max-area 800", 1, "nothing could be found"),
        ("--pad -1", 2, "number of seconds"),
        ("--events found.xml", 2, ".csv, .jsonl or .json"),
        ("--recorded-at 02/01/2027", 2, "such as '2027-01-02 10:30:00'"),
        ("--recorded-at 2027-02-30T10:00", 2, "a date and a time"),
        ("other.mp4 --recorded-at 2027-01-02T10:00", 2, "cannot be that of 2 inputs"),
        ("--name a --name b", 2, "2 times for 1 input"),
        ("--name ../a", 2, "no slash"),
        ("--retries -1", 2, "or forever"),
        ("--clips null --max-clip 1", 2, "at least 1.5 s"),
        ("--regions other.json --events found.csv", 2, "no input has that name"),
        ("--events same.csv --boxes same.csv", 2, "same.csv"),
    ],
)
def test_mistakes(two_things, options, status, cause):
    Path("twice.json").write_text('{"ignore": [], "ignore": []}')
    Path("later.json").write_text('{"version": 3}')
    Path("other.json").write_text('{"version": 2, "camera": "door", "ignore": [[[0, 0], [9, 9]]]}')
    assert cause in headrace("motion", two_things, options, status=status).messages
    assert sorted(path.name for path in Path().iterdir()) == [
        "later.json",
        "other.json",
        "twice.json",
    ]
