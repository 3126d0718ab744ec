"""beam steer --follow, on made-up talkers whose own sounds are known."""

import json
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same
from beam_reference import RECORDINGS, spiral
from media import steer
from scipy import signal
from scipy.io import wavfile
from talkers import RESPEAKER, decibels_over, in_a_room, in_free_space, recording, voice

RATE = 16_000


def follow(sound, *arguments, places=RESPEAKER, rate=RATE):
    """The channels, with their tracks and the job's messages."""
    wavfile.write("in.wav", rate, sound)
    np.savetxt("mics.csv", places, delimiter=",", fmt="%.6f")
    result = steer("in.wav out.wav --array mics.csv --tracks - --overwrite --follow", *arguments)
    result.channels = wavfile.read("out.wav")[1].reshape(len(sound), -1).T
    result.tracks = [json.loads(line) for line in result.stdout.splitlines()]
    return result


def azimuths(tracks, channel, start=0, end=np.inf):
    own = [line for line in tracks if line["channel"] == channel and start <= line["time_s"] < end]
    assert own
    return np.array([line["azimuth_deg"] for line in own])


def part(sound, start, end):
    return sound[..., round(start * RATE) : round(end * RATE)]


def assert_separated(result, images, truths, least=10):
    for own, truth in enumerate(truths):
        found = [azimuths(result.tracks, c)[-1] for c in range(len(truths))]
        channel = np.argmin(np.abs(np.subtract(found, truth)))
        assert abs(found[channel] - truth) < 8
        wanted, other = images[own][:, 0], (sum(images) - images[own])[:, 0]
        before = decibels_over(wanted + other, wanted, other)
        assert decibels_over(result.channels[channel], wanted, other) - before > least


def two_talkers(seconds=4):
    return [in_a_room(voice(seed, seconds), angle) for seed, angle in enumerate((180, 225))]


@pytest.mark.parametrize("look_ahead", [0, 1])
def test_two_talkers_45_degrees_apart_are_separated(backend, look_ahead):
    images = two_talkers()
    result = follow(recording(images), 2, f"--look-ahead {look_ahead}", backend)
    assert_separated(result, images, (180, 225))
    assert {line["talker"] for line in result.tracks} == {1, 2}
    assert "channel 1 has a talker" in result.messages


@pytest.mark.parametrize(
    ("places", "rate", "truths"),
    [
        (spiral(24, 0.08), 16_000, (20, 130, 250)),
        (RESPEAKER * (1, 1, 0) + np.outer((1, -1, 1, -1), (0, 0, 0.02)), 44_100, (40, 120)),
        (np.outer(np.arange(4) - 1.5, (0.04, 0, 0)), 8_000, (60, 115)),
    ],
    ids=["large", "solid", "line"],
)
def test_other_arrays_and_rates(places, rate, truths):
    images = [in_free_space(voice(n, 2, rate), a, places, rate) for n, a in enumerate(truths)]
    result = follow(recording(images), len(truths), places=places, rate=rate)
    assert_separated(result, images, truths)


def test_a_walker_keeps_a_channel_with_no_click():
    path = np.linspace(30, 150, 5 * RATE)
    low = signal.butter(12, 3500, fs=RATE, output="sos")
    voices = [signal.sosfilt(low, voice(n, 5, turns=[(0.1 + n / 2, 5)])) for n in (0, 1)]
    images = [in_free_space(voices[0], path), in_free_space(voices[1], 260)]
    result = follow(recording(images, 1e-6), 2)
    walker = [line for line in result.tracks if line["channel"] == 0 and line["time_s"] > 0.5]
    assert max(abs(line["azimuth_deg"] - 30 - 24 * line["time_s"]) for line in walker) < 10
    assert decibels_over(result.channels[0], *voices) > 15
    # A click would have sound where the voices have none.
    high = signal.butter(12, 6000, "high", fs=RATE, output="sos")
    clicks = np.abs(part(signal.sosfilt(high, result.channels), 0, 4.9)).max()
    assert clicks < 1e-3 * np.abs(result.channels).max()


def test_one_channel_has_whoever_is_speaking_from_the_first_word():
    turns = [[(0.3, 1.5), (3.6, 5)], [(1.9, 3.2)]]
    voices = [voice(seed, 5, turns=own) for seed, own in enumerate(turns)]
    result = follow(recording(map(in_free_space, voices, (40, 200))))
    for start, end, truth in ((0.6, 1.5, 40), (2.3, 3.2, 200), (4, 5, 40)):
        assert np.abs(azimuths(result.tracks, 0, start, end) - truth).max() < 5
    for start in (0.3, 1.9, 3.6):
        wanted = part(sum(voices), start, start + 0.2)
        assert np.std(part(result.channels[0], start, start + 0.2) - wanted) < 0.4 * wanted.std()


def test_a_fan_gives_way_to_a_talker_and_a_spare_channel_is_silent():
    fan = in_a_room(np.random.default_rng(1).normal(0, 0.01, 12 * RATE), 300)
    talker = in_a_room(voice(0, 12, turns=[(6, 8), (11, 12)]), 100)
    result = follow(recording([fan, talker]), 2)
    assert np.abs(azimuths(result.tracks, 0, 6.4) - 100).max() < 8
    assert not part(result.channels[1], 6.4, 12).any()
    assert part(result.channels[0], 9, 10.5).std() < 0.3 * fan.std()


def test_a_dead_microphone_is_left_out():
    images = two_talkers()
    sound = recording(images)
    sound[RATE:, 2] = 0
    result = follow(sound, 2)
    assert "dead" in result.messages
    assert_separated(result, images, (180, 225), least=8)


def test_silence_stays_silent():
    result = follow(np.zeros((5000, 4), "f4"), 2)
    assert not result.channels.any()
    assert "channel 1 found no talker" in result.messages


@pytest.mark.parametrize("look_ahead", [0, 0.3])
def test_batches_ranges_and_pipes_change_nothing(look_ahead):
    sound = recording(two_talkers(1.51))
    sound[9000:14000, 1] = 0
    whole = follow(sound, f"2 --look-ahead {look_ahead}")
    flags = f"--array mics.csv --follow 2 --look-ahead {look_ahead}"
    piped = steer("- -", flags, "--batch 100", input=Path("in.wav").read_bytes())
    assert_same(np.frombuffer(piped.stdout, "f4").reshape(-1, 2), whole.channels.T)
    steer("in.wav part.wav --start 0.5 --end 1 --tracks part.jsonl", flags)
    assert_same(wavfile.read("part.wav")[1], part(whole.channels, 0.5, 1).T)
    lines = [json.loads(line) for line in Path("part.jsonl").read_text().splitlines()]
    assert lines == [line for line in whole.tracks if 0.5 <= line["time_s"] < 1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--follow 4", "4 microphones can separate at most 3 talkers"),
        ("--follow 2 --azimuth 30", "--azimuth"),
        ("--azimuth 30 --tracks t.jsonl", "--follow"),
        ("--follow --tracks out.wav", "two outputs"),
    ],
)
def test_mistakes(flags, cause):
    wavfile.write("in.wav", RATE, np.zeros((100, 4), "f4"))
    assert cause in steer("in.wav out.wav --array respeaker", flags, status=2).messages
    assert not Path("out.wav").exists()


def test_the_two_talkers_of_a_public_recording():
    if not RECORDINGS.is_dir():
        pytest.skip(f"needs the public recordings in {RECORDINGS}")
    result = follow(wavfile.read(RECORDINGS / "respeaker_two_sources.wav")[1], 2)
    found = sorted(np.median(azimuths(result.tracks, channel, 1)) for channel in (0, 1))
    assert np.abs(np.subtract(found, (180, 225))).max() < 5
