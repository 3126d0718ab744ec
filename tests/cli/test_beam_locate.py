"""beam locate, on simulated sources and on real talkers."""

import json
import subprocess

import numpy as np
import pytest
from beam_reference import RECORDINGS, spiral
from media import headrace_command, locate, simulate
from scipy.io import wavfile

FLAT = spiral(9, 0.1)
SOLID = FLAT + np.outer(np.cos(5 * np.arange(9)), [0, 0, 0.08])


def record(places, *directions, name="in.wav"):
    np.savetxt("mics.csv", places, delimiter=",")
    sources = [f"--direction {azimuth},{elevation}" for azimuth, elevation in directions]
    simulate(name, "--array mics.csv --rate 16000 --seconds 0.5 --noise 0.02 --overwrite", *sources)
    return wavfile.read(name)[1]


def found(*arguments):
    return [json.loads(line) for line in locate(*arguments, "--json").stdout.splitlines()]


def vector(azimuth, elevation):
    azimuth, elevation = np.radians([azimuth, elevation])
    return [*np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.sin(elevation)]


def miss(source, direction):
    own = vector(source["azimuth_deg"], source["elevation_deg"])
    np.testing.assert_allclose(source["unit_vector"], own, atol=3e-4)
    return np.degrees(np.arccos(min(1, np.dot(own, vector(*direction)))))


@pytest.mark.parametrize("method", ["srp-phat", "music"])
@pytest.mark.parametrize(
    ("places", "direction"),
    [
        (FLAT, (131, 37)),
        (FLAT, (359.2, 20)),
        (FLAT, (200, 89)),
        (FLAT[:, [0, 2, 1]], (62, -25)),
        (SOLID, (302, -41)),
        (SOLID, (10, -88.7)),
    ],
    ids=["flat", "seam", "overhead", "upright", "solid", "underfoot"],
)
def test_one_source(places, direction, method):
    record(places, direction)
    (source,) = found("in.wav --array mics.csv --method", method)
    assert miss(source, direction) < 1
    assert 0.5 < source["power"] <= 1


@pytest.mark.parametrize("method", ["srp-phat", "music"])
def test_two_sources(backend, method):
    directions = [(40, 20), (250, 50)]
    record(SOLID, *directions)
    sources = found("in.wav --array mics.csv --sources 2 --method", method, backend)
    sources.sort(key=lambda source: source["azimuth_deg"])
    assert max(miss(*pair) for pair in zip(sources, directions, strict=True)) < 2


def tone_scene(places, *sources, rate=16_000, noise=0.02):
    np.savetxt("mics.csv", places, delimiter=",")
    directions = [f"--direction {source}" for source in sources]
    simulate(f"in.wav --array mics.csv --rate {rate} --noise {noise} --overwrite", *directions)


@pytest.mark.parametrize("method", ["srp-phat", "music"])
@pytest.mark.parametrize(
    ("hertz", "rate"),
    [(50, 48_000), (100, 16_000), (440, 48_000), (1000, 16_000), (3217, 44_100), (11_000, 48_000)],
)
def test_a_pure_tone_needs_no_option(hertz, rate, method):
    tone_scene(SOLID, f"302,25,0.1,{hertz}", rate=rate, noise=0.003)
    (source,) = found("in.wav --array mics.csv --method", method)
    assert miss(source, (302, 25)) < 2
    assert 0.5 < source["power"] <= 1


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_tone_is_found_in_each_window_with_any_noise(backend, noise):
    tone_scene(SOLID, "75,10,0.1,1370", noise=noise)
    sources = found("in.wav --array mics.csv --every 0.25", backend)
    assert len(sources) == 4
    assert max(miss(source, (75, 10)) for source in sources) < 3


@pytest.mark.parametrize("other", ["250,50,0.1,1900", "250,50,0.1"], ids=["tone", "noise"])
def test_a_tone_beside_another_source(other):
    tone_scene(SOLID, "40,20,0.1,700", other)
    sources = found("in.wav --array mics.csv --sources 2")
    sources.sort(key=lambda source: source["azimuth_deg"])
    assert max(miss(*pair) for pair in zip(sources, [(40, 20), (250, 50)], strict=True)) < 2


def test_mains_hum_with_its_harmonics(backend):
    harmonics = [f"75,10,{0.1 / n},{60 * n}" for n in range(1, 7)]
    tone_scene(SOLID, *harmonics, rate=48_000, noise=0.003)
    assert miss(*found("in.wav --array mics.csv", backend), (75, 10)) < 2


@pytest.mark.parametrize(("hertz", "is_aliased"), [(1000, False), (4000, True)])
def test_a_tone_too_high_for_the_spacing_gets_a_warning(hertz, is_aliased):
    tone_scene(np.outer(np.arange(6) - 2.5, [0.1, 0, 0]), f"50,0,0.1,{hertz}")
    assert ("spatial aliasing" in locate("in.wav --array mics.csv").messages) == is_aliased


def test_a_hum_does_not_take_the_place_of_a_talker():
    tone_scene(SOLID, "40,20,0.3,100", "250,50,0.05")
    assert miss(*found("in.wav --array mics.csv"), (250, 50)) < 1


def test_frequencies_choose_among_tones():
    tone_scene(SOLID, "40,20,0.1,700", "250,50,0.03,1900")
    assert miss(*found("in.wav --array mics.csv"), (40, 20)) < 2
    assert miss(*found("in.wav --array mics.csv --frequencies 1500,2500"), (250, 50)) < 2


def test_a_talker_is_followed_and_silence_has_no_direction():
    first, second = record(FLAT, (30, 30)), record(FLAT, (170, 30), name="second.wav")
    wavfile.write("in.wav", 16_000, np.concatenate([first, 0 * first, second]))
    sources = found("in.wav --array mics.csv --every 0.25")
    assert [source["time_s"] for source in sources] == [0, 0.25, 1, 1.25]
    assert [round(source["azimuth_deg"]) for source in sources] == [30, 30, 170, 170]
    assert not found("in.wav --array mics.csv --min-power 0.999")
    table = locate("in.wav --array mics.csv --every 0.25").stdout.splitlines()
    assert [round(float(line.split()[2])) for line in table[1:]] == [30, 30, 170, 170]


def test_a_live_result_comes_before_the_input_ends():
    sound = record(FLAT, (30, 30))
    command = headrace_command(
        "beam locate - --array mics.csv --rate 16000 --dtype f32 --every 0.4 --json",
        "--backend cpu",
    )
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdin.write(sound.tobytes())
        job.stdin.flush()
        assert miss(json.loads(job.stdout.readline()), (30, 30)) < 1
        job.communicate()


def test_flat_and_line_arrays_say_what_they_cannot_tell():
    record(FLAT, (100, -40))
    assert "two sides" in locate("in.wav --array mics.csv").messages
    assert miss(*found("in.wav --array mics.csv"), (100, 40)) < 1
    record(FLAT * [1, 0, 0], (300, 40))
    assert "front from back" in locate("in.wav --array mics.csv").messages
    (source,) = found("in.wav --array mics.csv")
    cone = np.degrees(np.arccos(vector(300, 40)[0]))
    assert source["cone_deg"] == pytest.approx(cone, abs=0.5)
    assert miss(source, (cone, 0)) < 0.5


@pytest.mark.parametrize(
    ("recording", "array", "method", "azimuths"),
    [
        *[
            (*case, method, [azimuth])
            for *case, azimuth in [
                ("respeaker_50cm", "respeaker", 180),
                ("respeaker_250cm", "respeaker", 180),
                ("circ16", "circ16", 59),
            ]
            for method in ("srp-phat", "music")
        ],
        ("respeaker_two_sources", "respeaker", "auto", [180, 225]),
    ],
)
def test_real_talkers(recording, array, method, azimuths):
    if not RECORDINGS.is_dir():
        pytest.skip(f"needs the public recordings in {RECORDINGS}")
    files = [RECORDINGS / f"{recording}.wav", "--array", RECORDINGS / f"{array}.xml"]
    sources = found(*files, "--method", method, "--sources", len(azimuths))
    assert sorted(source["azimuth_deg"] for source in sources) == pytest.approx(azimuths, abs=5)
