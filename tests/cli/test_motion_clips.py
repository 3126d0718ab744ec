"""The clips of `motion`: their names, and what is copied into them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from media import ffmpeg, pictures, probe, sound, streams, times, video
from scenes import crossing, film, scan

H264 = "-c:v libx264 -preset veryfast"
OPEN_GOP_HEVC = "-c:v libx265 -preset ultrafast -x265-params keyint=20:log-level=none"


def length_of(clip):
    return float(probe(clip, "-show_format")["format"]["duration"])


@pytest.mark.parametrize(
    ("name", "kind", "flags"),
    [("in.mkv", "mkv", "--codec h264"), ("in.ts", "mp4", ""), ("in.mp4", "mov", "")],
)
def test_clips_have_their_event_and_its_sound(two_things, name, kind, flags):
    beep = "aevalsrc='sin(3000*t)*gte(t,5)':d=6:s=48000"
    ffmpeg("-i", two_things, "-f lavfi -i", beep, H264, name)
    first, second = scan(name, f"--clips clips --clip-format {kind}", flags)["events"]
    stem = "clips/in-00h00m04s"
    assert (second["clip"], second["thumbnail"]) == (f"{stem}.{kind}", f"{stem}.png")
    assert len(list(Path("clips").iterdir())) == 4
    assert len(pictures(first["clip"])) == pytest.approx(76, abs=3)
    assert video(first["thumbnail"])["width"] == 320
    [audio] = streams(second["clip"], "audio")
    loud = np.abs(np.frombuffer(sound(second["clip"]), np.int32)) > 1 << 29
    beep_time = float(audio["start_time"]) + loud.argmax() / 48000
    assert beep_time - float(video(second["clip"])["start_time"]) == pytest.approx(0.9, abs=0.06)
    assert length_of(second["clip"]) == pytest.approx(1.8, abs=0.15)


@pytest.mark.parametrize(
    ("name", "codec", "kind"),
    [
        ("in.mp4", f"{H264} -g 40", "mp4"),
        ("in.ts", OPEN_GOP_HEVC, "mp4"),
        ("in.avi", f"{H264} -g 40 -bf 0", "mp4"),
        ("in.ts", f"{H264} -g 40 -sc_threshold 0", "mkv"),
        ("in.avi", "-c:v mjpeg", "mkv"),
    ],
)
def test_pictures_are_copied_as_they_are(two_things, name, codec, kind):
    ffmpeg("-i", two_things, codec, name)
    whole = pictures(name)
    for event in scan(name, f"--clips . --clip-format {kind}")["events"]:
        clip = pictures(event["clip"])
        first, end = round(25 * event["start_s"] - 0.1), int(25 * event["end_s"])
        # Matroska has no edit list to hide the way from the key frame.
        if kind == "mkv" and "-g" in codec:
            first -= first % 40
        starts = range(max(first - 1, 0), first + 2)
        assert any(clip[: end - start] == whole[start:end] for start in starts)
        assert set(clip) <= set(whole)
        assert (video(event["clip"])["codec_tag_string"] == "hvc1") == (codec == OPEN_GOP_HEVC)


@pytest.mark.parametrize(
    ("name", "codec", "cause"),
    [
        ("in.avi", "-c:v mjpeg", "players do not take mjpeg"),
        ("in.h264", H264, "do not say when"),
        ("in.avi", H264, "do not say when"),
    ],
)
def test_what_would_not_play_is_encoded_anew(two_things, name, codec, cause):
    ffmpeg("-i", two_things, codec, name)
    found = scan(name, "--clips .")
    assert cause in found["messages"]
    assert video(found["events"][0]["clip"])["codec_name"] == "h264"
    assert len(pictures(found["events"][0]["clip"])) == pytest.approx(75, abs=1)


def test_a_clip_far_from_any_key_frame_has_no_long_lead_in():
    film("in.y4m", crossing(80, 83, top=10), seconds=85, rate=2, size=(256, 64))
    ffmpeg("-i in.y4m", H264, "-g 1000 -sc_threshold 0 in.mp4")
    [event] = scan("in.mp4 --clips .")["events"]
    assert len(times(event["clip"])) == pytest.approx(8, abs=2)


def test_a_range_has_whole_clips(two_things):
    ffmpeg("-i", two_things, H264, "-g 30 in.ts")
    [event] = scan("in.ts --start 4 --absorb 0 --clips .")["events"]
    assert set(pictures("in.ts")[104:146]) <= set(pictures(event["clip"]))


def test_no_clip_is_ever_replaced(two_things):
    shutil.copy(two_things, "door.y4m")
    Path("door-20270102-103000.png").write_text("mine")
    flags = "--clips . --recorded-at 2027-01-02T10:30 -x preset=ultrafast --overwrite"
    names = [[event["clip"] for event in scan("door.y4m", flags)["events"]] for _ in range(2)]
    assert names == [
        ["./door-20270102-103000_2.mp4", "./door-20270102-103004.mp4"],
        ["./door-20270102-103000_3.mp4", "./door-20270102-103004_2.mp4"],
    ]
    assert Path("door-20270102-103000.png").read_text() == "mine"


@pytest.mark.parametrize("flags", ["", "-x preset=ultrafast"])
def test_a_long_event_goes_on_in_further_clips(flags):
    film("in.y4m", crossing(1, 7), seconds=8)
    ffmpeg("-i in.y4m", H264, "-bf 0 in.mp4")
    events = scan("in.mp4 --clips . --max-clip 2", flags)["events"]
    assert [event.get("is_cut_short") for event in events] == [True, True, True, None]
    assert [event["start_s"] for event in events[1:]] == [event["end_s"] for event in events[:-1]]
    assert all(length_of(event["clip"]) <= 2.01 for event in events)
    assert sum(len(pictures(event["clip"])) for event in events) == pytest.approx(175, abs=1)
