"""The sound of beam map's videos."""

from pathlib import Path

import numpy as np
import pytest
from media import beam_map, ffmpeg, pattern, sound, streams, times, tone_times
from scipy.io import wavfile

RATE = 16_000
MAP = "--array grid:2x2:0.06 --grid -0.4,0.4,-0.3,0.3,0.5,0.1"
SCENE = f"{pattern('64x48', rate=10, seconds=2)} -i"


def beep(start, size):
    """1 kHz for 0.2 s of one second, in silence."""
    time = np.arange(RATE) / RATE
    return (size * np.sin(2000 * np.pi * time) * (abs(time - start - 0.1) < 0.1)).astype("f4")


def record(size=0.1, gains=(1, 1, 1, 1)):
    wavfile.write("in.wav", RATE, np.outer(beep(0.5, size), gains).astype("f4"))


def heard(name):
    samples = np.frombuffer(ffmpeg("-i", name, "-ar 48000 -f f32le -"), "f4")
    loud = np.flatnonzero(abs(samples) > abs(samples).max() / 2) / 48000
    return loud[0], loud[-1], abs(samples).max()


@pytest.mark.parametrize(
    ("name", "size"), [("out.mp4", 1e-4), ("out.mkv", 20), ("out.avi", 0.1), ("out.mov", 0.1)]
)
def test_a_working_microphone_is_heard_in_step_and_at_a_usual_level(name, size):
    record(size, gains=(0, 1, 1.1, 1.2))
    beam_map("in.wav", name, MAP, "--start 0.3")
    np.testing.assert_allclose(times(name), np.arange(7) / 10, atol=0.002)
    first, last, peak = heard(name)
    assert (first, last) == pytest.approx((0.2, 0.4), abs=0.005)
    assert 0.6 < peak < 1


def test_the_sound_does_not_depend_on_the_batches():
    record()
    beam_map("in.wav one.mkv", MAP, "--every 0.1")
    beam_map("in.wav other.mkv", MAP, "--every 0.1 --batch 777 --readers 3")
    assert sound("one.mkv") == sound("other.mkv")


def test_a_pipe_is_heard_and_does_not_clip():
    record(20)
    beam_map("- out.mkv", MAP, "--every 0.1", input=Path("in.wav").read_bytes())
    assert heard("out.mkv") == pytest.approx((0.5, 0.7, 0.7), abs=0.1)


def test_a_scene_has_its_own_sound_unless_that_is_the_array_s():
    record()
    wavfile.write("camera.wav", RATE, beep(0.7, 0.5))
    ffmpeg(SCENE, "camera.wav -af apad=whole_dur=2 -c:v mpeg4 camera.mp4")
    beam_map("in.wav own.mkv --photo camera.mp4 --start 0.3", MAP)
    np.testing.assert_allclose(tone_times("own.mkv"), [0.4, 0.45, 0.5, 0.55])
    assert times("own.mkv", "a:0")[-1] < 0.8

    ffmpeg(SCENE, "in.wav -c:v mpeg4 -c:a pcm_s24le both.mov")
    beam_map("both.mov array.mp4 --photo both.mov --start 0.3", MAP)
    assert [track["channels"] for track in streams("array.mp4", "audio")] == [1]
    assert heard("array.mp4")[:2] == pytest.approx((0.2, 0.4), abs=0.005)


@pytest.mark.parametrize("output", ["out.mp4 --audio none", "out.gif"])
def test_videos_without_sound(output):
    record()
    beam_map("in.wav", output, MAP)
    assert [stream["codec_type"] for stream in streams(output.split()[0])] == ["video"]
