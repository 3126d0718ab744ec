"""DAMAS, orthogonal and functional maps, against beam_reference.py and simulated sources."""

import functools

import beam_reference as reference
import numpy as np
import pytest
from media import beam_map, simulate
from scipy.io import wavfile

RATE = 16_000
PLACES = reference.spiral(19)
POINTS = reference.grid_points(np.linspace(-0.3, 0.3, 13), np.linspace(-0.2, 0.2, 9), 0.4)
SMALL = "--array mics.csv --grid -0.3,0.3,-0.2,0.2,0.4,0.05 --block 256 --frequencies 3000,3500"
METHODS = ["damas", "damas --iterations 20", "orthogonal", "functional"]
# The grid of the larger scenes.
AXIS = np.linspace(-0.5, 0.5, 41)


@pytest.fixture
def sound():
    np.savetxt("mics.csv", PLACES, delimiter=",")
    simulate(
        "in.wav --array mics.csv --point 0.2,-0.1,0.4,1 --point -0.15,0.15,0.4,0.5 --noise 0.1",
        f"--seconds 0.6 --rate {RATE}",
    )
    return wavfile.read("in.wav")[1].astype(float)


def mapped(*arguments):
    beam_map("in.wav out.npy --overwrite", *arguments)
    return np.load("out.npy")


def summed(formula, sound, places=PLACES):
    gains, delays = reference.paths(places, POINTS)
    matrices = reference.cross_spectra(sound, np.hanning(256), 128)
    return sum(
        formula(matrices[index], gains * np.exp(-2j * np.pi * index * RATE / 256 * delays))
        for index in range(48, 56)
    ).reshape(13, 9)


def assert_within(got, wanted, share_of_peak):
    assert abs(got - wanted).max() <= share_of_peak * wanted.max()


def record(microphones, sources, noise):
    """Each source is x, y and its RMS."""
    np.savetxt("mics.csv", reference.spiral(microphones), delimiter=",")
    points = [f"--point {x},{y},1,{rms}" for x, y, rms in sources]
    simulate(f"in.wav --array mics.csv --seconds 2 --rate {RATE} --noise {noise}", *points)


def damas_of(low, high, *more):
    """As if the band were the whole of white noise."""
    grid = "--array mics.csv --grid -0.5,0.5,-0.5,0.5,1,0.025"
    values = mapped(grid, f"--block 256 --frequencies {low},{high} --method", *more)
    return values * RATE / 2 / (high - low)


def level_error(values, source, radius):
    x, y, rms = source
    return 10 * np.log10(values[np.hypot(AXIS[:, None] - x, AXIS - y) < radius].sum() / rms**2)


@pytest.mark.parametrize(
    ("options", "formula", "choices"),
    [
        ("damas --iterations 100", reference.damas, {"sweeps": 100}),
        (
            "damas --iterations 7 --steering classic --diagonal keep",
            reference.damas,
            {"sweeps": 7, "steering": "classic", "diagonal": "keep"},
        ),
        (
            "damas --iterations 7 --steering true-location",
            reference.damas,
            {"sweeps": 7, "steering": "true-location"},
        ),
        ("orthogonal", reference.orthogonal, {"sources": 9}),
        (
            "orthogonal --sources 2 --steering inverse --diagonal keep",
            reference.orthogonal,
            {"sources": 2, "steering": "inverse", "diagonal": "keep"},
        ),
        ("functional --diagonal keep", reference.functional, {"exponent": 4}),
        (
            "functional --exponent 50 --steering inverse",
            reference.functional,
            {"exponent": 50, "steering": "inverse"},
        ),
    ],
)
def test_each_method_follows_its_formula(backend, sound, options, formula, choices):
    got = mapped(SMALL, "--method", options, backend)
    assert_within(got, summed(functools.partial(formula, **choices), sound), 1e-3)


@pytest.mark.parametrize(
    ("microphones", "sources", "options"),
    [
        (64, [(-0.04, 0.01, 1), (0.09, 0.06, 0.5)], ""),
        (16, [(0.11, -0.11, 0.35), (0.1, 0.09, 1)], ""),
        (32, [(-0.1, 0, 1), (0.05, 0, 1)], "--diagonal keep"),
    ],
)
def test_damas_separates_two_sources_in_one_main_lobe(backend, microphones, sources, options):
    record(microphones, sources, noise=0.1)
    places = np.array(sources)[:, :2]
    between = np.round((np.linspace(*places, 9) + 0.5) / 0.025).astype(int)
    lobe = damas_of(2500, 3000, "conventional")[tuple(between.T)]
    assert lobe[1:-1].min() > lobe[[0, -1]].min()
    values = damas_of(2500, 3000, "damas", options, backend)
    radius = 0.4 * np.linalg.norm(places[0] - places[1])
    for source in sources:
        assert level_error(values, source, radius) == pytest.approx(0, abs=1)


def test_a_loud_source_outside_the_grid_does_not_hide_one_from_damas():
    source = (0.2, -0.1, 1)
    record(16, [source, (1.5, 0, 2)], noise=0.1)
    assert level_error(damas_of(1500, 2000, "damas"), source, 0.1) == pytest.approx(0, abs=1)


def test_damas_does_not_take_the_microphones_noise_for_sources(backend):
    source = (0.21, -0.11, 1)
    record(40, [source], noise=4)
    values = damas_of(7000, 7500, "damas", backend)
    assert level_error(values, source, 0.1) == pytest.approx(0, abs=1)
    assert level_error(values, source, np.inf) == pytest.approx(0, abs=1.5)


@pytest.mark.parametrize("method", METHODS)
def test_each_window_is_mapped_with_the_microphones_that_work(backend, sound, method):
    """The second window has a dead microphone, and the third is silent."""
    faulty = sound.copy()
    faulty[:, 5] = 0
    wavfile.write("in.wav", RATE, np.vstack([sound, faulty, 0 * sound]).astype("f4"))
    maps = mapped(SMALL, "--every 0.6 --method", method, backend)
    assert not maps[2].any()
    np.savetxt("mics.csv", np.delete(PLACES, 5, axis=0), delimiter=",")
    wavfile.write("in.wav", RATE, np.delete(sound, 5, axis=1).astype("f4"))
    assert_within(maps[1], mapped(SMALL, "--method", method, backend), 1e-3)


@pytest.mark.parametrize("method", ["damas", "orthogonal", "functional"])
def test_a_few_blocks_give_the_loud_source_its_level(backend, sound, method):
    maps = mapped(SMALL, "--every 0.032 --method", method, backend)
    assert maps.min() >= 0
    # The band holds a sixteenth of its power. Orthogonal's level is that at the microphones.
    assert 10 * np.log10(16 * maps.mean(axis=0)[10, 2]) == pytest.approx(0, abs=1.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("damas --exponent 2", "--exponent is only for --method functional"),
        ("functional --diagonal remove", "needs the diagonal"),
        ("orthogonal --sources 20", "only 19 eigenvalues"),
    ],
)
def test_bad_options(sound, options, cause):
    assert cause in beam_map("in.wav out.npy", SMALL, "--method", options, status=2).messages
