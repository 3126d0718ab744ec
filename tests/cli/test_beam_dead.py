"""A dead microphone is named, and the result is that of the array without it."""

import json

import numpy as np
import pytest
from arrays import assert_close, assert_same
from beam_reference import spiral
from media import beam_map, locate, simulate, steer
from scipy.io import wavfile

RATE = 16_000
PLACES = spiral(8)
DEAD = [2, 5]
WORKING = "--array working.csv --channels 0-1,3-4,6-7"
GRID = "--grid -0.3,0.3,-0.2,0.2,0.4,0.05"
SOURCE = "--point 0.2,-0.1,0.4"


def record(seconds=0.5, source=SOURCE):
    np.savetxt("all.csv", PLACES, delimiter=",")
    np.savetxt("working.csv", np.delete(PLACES, DEAD, axis=0), delimiter=",")
    simulate(f"in.wav --array all.csv --noise 0.01 --rate {RATE} --seconds {seconds}", source)
    return wavfile.read("in.wav")[1].copy()


def save(sound):
    wavfile.write("in.wav", RATE, sound)


def unplug(sound):
    """One is stuck at an offset, and the other has only its converter's noise."""
    sound[:, DEAD[0]] = 0.25
    sound[:, DEAD[1]] = np.random.default_rng(0).normal(0, 1e-4, len(sound))


def beam(*arguments):
    result = steer("in.wav -", SOURCE, *arguments)
    result.sound = np.frombuffer(result.stdout, "f4")
    return result


@pytest.mark.parametrize("method", ["conventional", "time", "mvdr", "music", "clean-sc"])
def test_maps(backend, method):
    sound = record()
    unplug(sound)
    save(sound)
    job = [GRID, backend, "--method", method, "" if method == "time" else "--band 4000"]
    assert "dead: 2, 5\n" in beam_map("in.wav all.npy --array all.csv", *job).messages
    assert "dead" not in beam_map("in.wav working.npy", WORKING, *job).messages
    wanted = np.load("working.npy")
    assert_close(np.load("all.npy") / wanted.max(), wanted / wanted.max(), 1e-3)


def test_a_sector_s_source(backend):
    sound = record(seconds=1)
    unplug(sound[RATE // 2 :])
    save(sound)

    def levels(array):
        job = "--band 2000,4000 --sector -0.3,-0.2,0.3,0.2 --every 0.5 --json"
        lines = beam_map("in.wav null", array, GRID, job, backend).stdout.splitlines()
        return [json.loads(line)["source_db"] for line in lines]

    got, wanted = levels("--array all.csv"), levels(WORKING)
    assert got[0] == pytest.approx(wanted[0], abs=0.3)
    assert got[1] == pytest.approx(wanted[1], abs=0.01)


@pytest.mark.parametrize("method", ["srp-phat", "music"])
@pytest.mark.parametrize("source", ["131,37", "131,37,0.1,900"], ids=["noise", "tone"])
def test_bearings(method, source):
    sound = record(source=f"--direction {source}")
    unplug(sound)
    save(sound)
    result = locate("in.wav --array all.csv --json --method", method)
    assert "dead: 2, 5\n" in result.messages
    got = json.loads(result.stdout)
    wanted = json.loads(locate("in.wav --json", WORKING, "--method", method).stdout)
    assert (got["azimuth_deg"], got["elevation_deg"]) == pytest.approx((131, 37), abs=1)
    assert got["power"] == pytest.approx(wanted["power"], abs=0.02)


@pytest.mark.parametrize("method", ["delay-and-sum", "mvdr --block 256"])
def test_beams(backend, method):
    sound = record()
    unplug(sound)
    save(sound)
    result = beam("--array all.csv --method", method, backend)
    assert "dead: 2, 5\n" in result.messages
    # The first 40 ms are what it takes to be sure.
    assert_close(result.sound[640:], beam(WORKING, "--method", method, backend).sound[640:], 2e-3)


def test_a_microphone_that_dies_and_returns():
    sound = record(seconds=3)
    healthy = beam("--array all.csv").sound
    sound[RATE : 2 * RATE, DEAD] = 0
    save(sound)
    result = beam("--array all.csv")
    assert "channel 2, counted from 0, drops out from 0:00:01.0" in result.messages
    assert_same(result.sound[: RATE - 100], healthy[: RATE - 100])
    gap = slice(RATE + 800, 2 * RATE - 100)
    assert_close(result.sound[gap], beam(WORKING).sound[gap], 1e-6)
    assert_same(result.sound[2 * RATE + 800 :], healthy[2 * RATE + 800 :])


@pytest.mark.parametrize("method", ["delay-and-sum", "mvdr --block 256"])
def test_batches_and_ranges_never_change_what_is_left_out(method):
    sound = record(seconds=3)
    unplug(sound[5000:41_000])
    save(sound)
    job = f"--array all.csv --backend cpu --method {method}"
    whole = beam(job).sound
    assert_same(beam(job, "--batch 37").sound, whole)
    assert_same(beam(job, "--start 2.5").sound, whole[40_000:])


def test_the_name_is_the_channels_own():
    sound = record()
    sound[:, 6] = 0
    save(sound)
    assert "dead: 6\n" in beam(WORKING).messages


@pytest.mark.parametrize("case", ["weak", "pauses", "near"])
def test_a_working_microphone_stays(case):
    near = "--point {},{},0.004".format(*PLACES[7])
    sound = record(source=near if case == "near" else SOURCE)
    if case == "weak":
        sound[:, 3] /= 10
    if case == "pauses":
        sound[np.arange(len(sound)) % 3000 < 1500] = 0
    save(sound)
    messages = beam("--array all.csv").messages
    assert "dead" not in messages
    assert "drops out" not in messages


def test_one_microphone_tells_no_direction():
    sound = record()
    sound[:, 1:] = 0
    save(sound)
    result = locate("in.wav --array all.csv --json", status=3)
    assert "only 1 of 8 microphones work" in result.messages
    assert not result.stdout
