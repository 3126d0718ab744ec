"""beam map, against the formulas in beam_reference.py."""

import functools
from pathlib import Path

import beam_reference as reference
import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_same
from media import backends, beam_map, ffmpeg, simulate, video
from scipy.io import wavfile

RATE = 16_000
PLACES = reference.spiral(19)
POINTS = reference.grid_points(np.linspace(-0.3, 0.3, 13), np.linspace(-0.2, 0.2, 9), 0.4)
GRID = "--array mics.csv --grid -0.3,0.3,-0.2,0.2,0.4,0.05"
LOUD, FAINT = (10, 2), (3, 7)
METHODS = ["conventional", "time", "mvdr", "music", "clean-sc"]


@pytest.fixture
def sound():
    np.savetxt("mics.csv", PLACES, delimiter=",")
    simulate(
        "in.wav --array mics.csv --point 0.2,-0.1,0.4,1 --point -0.15,0.15,0.4,0.5 --noise 0.1",
        f"--seconds 0.6 --rate {RATE}",
    )
    return wavfile.read("in.wav")[1].astype(float)


def mapped(*arguments, **options):
    beam_map("in.wav out.npy --overwrite", GRID, *arguments, **options)
    return np.load("out.npy")


def summed(formula, sound, low=0, high=RATE, taper=None, hop=128):
    taper = np.hanning(256) if taper is None else taper
    gains, delays = reference.paths(PLACES, POINTS)
    bins = zip(
        np.fft.rfftfreq(len(taper), 1 / RATE),
        reference.cross_spectra(sound, taper, hop),
        strict=True,
    )
    return sum(
        formula(matrix, gains * np.exp(-2j * np.pi * hertz * delays))
        for hertz, matrix in list(bins)[1:-1]
        if low <= hertz < high
    ).reshape(13, 9)


def assert_within(got, wanted, share_of_peak):
    assert got.shape == wanted.shape
    assert abs(got - wanted).max() <= share_of_peak * wanted.max()


def peak(values):
    return np.unravel_index(values.argmax(), values.shape)


@pytest.mark.parametrize(
    ("steering", "diagonal"),
    [
        ("true-level", "remove"),
        ("true-location", "keep"),
        ("classic", "remove"),
        ("inverse", "keep"),
    ],
)
def test_conventional(backend, sound, steering, diagonal):
    got = mapped(f"--block 256 --steering {steering} --diagonal {diagonal}", backend)
    formula = functools.partial(reference.conventional, steering=steering, diagonal=diagonal)
    assert_within(got, summed(formula, sound), 1e-5)
    assert peak(got) == LOUD


@pytest.mark.parametrize(
    ("options", "choice"),
    [
        ("--block 256 --band 4000", {"low": 3563.6, "high": 4489.8}),
        ("--block 256 --band 2000 --bands-per-octave 1", {"low": 1414.2, "high": 2828.4}),
        ("--block 256 --band 3010 --bands-per-octave 0", {"low": 3062, "high": 3063}),
        ("--block 256 --frequencies 1000,2000", {"low": 1000, "high": 2000}),
        ("--band 7900", {"low": 7038.1, "taper": np.hanning(1024), "hop": 512}),
        ("--block 256 --window rectangular --overlap 0", {"taper": np.ones(256), "hop": 256}),
        ("--block 16 --window hann --overlap 75%", {"taper": np.hanning(16), "hop": 4}),
        ("--block 64 --window hamming --overlap 87.5", {"taper": np.hamming(64), "hop": 8}),
        ("--block 32 --window blackman", {"taper": np.blackman(32), "hop": 16}),
        ("--block 32 --window bartlett", {"taper": np.bartlett(32), "hop": 16}),
    ],
)
def test_bands_and_blocks(sound, options, choice):
    assert_within(mapped(options), summed(reference.conventional, sound, **choice), 1e-5)


@pytest.mark.parametrize("hertz", [50, 1010, 7300])
def test_a_loud_hum_outside_the_band_leaves_a_map_as_it_was(sound, hertz):
    wanted = mapped("--band 4000")
    hum = 100 * np.sin(2 * np.pi * hertz * np.arange(len(sound)) / RATE)
    wavfile.write("in.wav", RATE, (sound + hum[:, None]).astype("f4"))
    assert_within(mapped("--band 4000"), wanted, 0.01)


@pytest.mark.parametrize(
    ("options", "formula", "tolerance"),
    [
        ("mvdr --loading 0.01", functools.partial(reference.mvdr, loading=0.01), 1e-3),
        ("music --sources 2", lambda *both: reference.music(*both, sources=2) / 16, 1e-3),
        (
            "clean-sc --diagonal keep --iterations 4",
            functools.partial(reference.clean_sc, steps=4),
            1e-4,
        ),
    ],
    ids=["mvdr", "music", "clean-sc"],
)
def test_sharper_methods(backend, sound, options, formula, tolerance):
    got = mapped("--block 256 --frequencies 3000,4000 --method", options, backend)
    assert_within(got, summed(formula, sound, 3000, 4000), tolerance)


def test_clean_sc_gives_each_source_its_level(backend, sound):
    got = mapped("--frequencies 2000,6000 --method clean-sc", backend)
    # The band holds half of each source's power.
    assert got[LOUD] == pytest.approx(0.5, rel=0.1)
    assert got[FAINT] == pytest.approx(0.125, rel=0.2)
    assert got[LOUD] + got[FAINT] > 0.97 * got.sum()


@pytest.mark.parametrize("blocks", [1, 3, 12])
def test_mvdr_is_right_with_fewer_blocks_than_microphones(backend, sound, blocks):
    maps = mapped(
        "--method mvdr --block 256 --frequencies 2000,6000 --every", blocks * 0.016, backend
    )
    assert maps.min() > 0
    assert {peak(one) for one in maps} == {LOUD}
    assert 10 * np.log10(maps.mean(axis=0)[LOUD] / 0.5) == pytest.approx(0, abs=1)


@pytest.mark.parametrize("diagonal", ["keep", "remove"])
def test_time_maps(backend, sound, diagonal):
    powers = reference.time_map(sound, RATE, PLACES, POINTS, diagonal).reshape(-1, 13, 9)
    options = f"--method time --diagonal {diagonal}"
    assert_within(mapped(options, backend), powers.mean(axis=0), 1e-5)
    windows = [powers[start : start + 4000].mean(axis=0) for start in (0, 4000, 8000)]
    assert_within(mapped(options, "--every 0.25", backend), np.array(windows), 1e-5)


def test_each_window_is_mapped_alone(backend, sound):
    windows = [summed(reference.conventional, sound[at : at + 4000]) for at in (0, 4000, 8000)]
    assert_within(mapped("--block 256 --every 0.25", backend), np.array(windows), 1e-5)


@pytest.mark.parametrize("every", ["", "--every 0.11", "--every 2.5"])
@pytest.mark.parametrize("method", ["time", "conventional --overlap 75 --band 2000"])
def test_packets_and_pipes_never_change_a_map(sound, method, every):
    long = np.tile(sound, (9, 1)).astype("f4")
    wavfile.write("in.wav", RATE, long)
    # Left to choose, a pipe gets the GPU and a short file does not, and they round differently.
    options = f"--method {method} {every} --backend {'cuda' if 'cuda' in backends() else 'cpu'}"
    wanted = mapped(options)
    assert_same(mapped(options, "--batch 37"), wanted)
    piped = beam_map(f"- - --dtype f32 --rate {RATE}", GRID, options, input=long.tobytes())
    assert piped.stdout == wanted.tobytes()


@pytest.mark.parametrize("method", METHODS)
def test_faulty_channels_give_a_finite_map(backend, sound, method):
    options = f"--method {method} {backend}" + ("" if method == "time" else " --band 4000")
    sound[:, 1], sound[:, 3], sound[7, 0] = 0, sound[:, 2], np.nan
    wavfile.write("in.wav", RATE, sound.astype("f4"))
    got = mapped(options, status=3)
    assert np.isfinite(got).all()
    assert peak(got) == LOUD
    wavfile.write("in.wav", RATE, np.zeros_like(sound, "f4"))
    assert not mapped(options).any()


@pytest.mark.parametrize("gain", [2.0**-26, 2.0**30])
def test_the_unit_of_the_samples_only_scales_a_map(sound, gain):
    options = [f"--method {method} --band 4000" for method in METHODS if method != "time"]
    wanted = [mapped(option) for option in options]
    wavfile.write("in.wav", RATE, (gain * sound).astype("f4"))
    for option, values in zip(options, wanted, strict=True):
        assert_within(mapped(option) / (1 if "music" in option else gain**2), values, 1e-4)


@pytest.mark.parametrize("output", ["map.png", "map.mp4 --every 0.04"])
@pytest.mark.parametrize(
    ("side", "rightward"), [("", 1), ("--seen-from front", 1), ("--seen-from behind", -1)]
)
def test_a_picture_has_y_upwards_and_x_as_its_side_shows_it(sound, output, side, rightward):
    beam_map("in.wav", output, GRID, "--dynamic-range 3", side)
    name = output.split()[0]
    stream = video(name)
    pictures = np.frombuffer(ffmpeg("-i", name, "-pix_fmt gray -f rawvideo -"), "u1")
    pictures = pictures.reshape(-1, stream["height"], stream["width"])
    assert len(pictures) == (15 if name == "map.mp4" else 1)
    # The map is the first wide stretch of dark pixels.
    dark = pictures[0] < 100
    rows, columns = np.flatnonzero(dark.mean(axis=1) > 0.5), np.flatnonzero(dark.mean(axis=0) > 0.5)
    cell = (rows[-1] + 1 - rows[0]) // 9
    cells = pictures[0][rows[0] + cell // 2 :: cell, columns[0] + cell // 2 :: cell][:9, :13]
    assert peak(cells[::-1, ::rightward].T) == LOUD


def test_an_array_keeps_its_order_from_either_side(sound):
    assert_same(mapped("--band 4000 --seen-from behind"), mapped("--band 4000"))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("out.npy --array mics.csv --grid 0,1,0,1,1", 2, "XMIN,XMAX,YMIN,YMAX,Z,STEP"),
        ("out.npy --array mics.csv --grid 1,0,0,1,1,0.1", 2, "XMIN <= XMAX"),
        ("out.npy --array mics.csv --grid 0,1,0,1,1,1e-6", 2, "limit"),
        ("out.npy --array mics.csv --grid -1,1,-1,1,0,0.5", 2, "origin"),
        (f"out.npy {GRID} --band 10000", 2, "ends at 8000 Hz"),
        (f"out.npy {GRID} --band 20", 2, "raise --block"),
        (f"out.npy {GRID} --block 1000", 2, "power of two"),
        (f"out.npy {GRID} --block 16384", 1, "9600 samples"),
        (f"out.npy {GRID} --block 1024 --every 0.01", 2, "shorter than a block"),
        (f"out.npy {GRID} --overlap 0.5", 2, "percentage"),
        (f"out.npy {GRID} --method time --band 1000", 2, "--band is only for"),
        (f"out.npy {GRID} --method music --sources 19", 2, "at most 18"),
        (f"out.png {GRID} --every 0.1", 2, "out_%04d.png"),
    ],
)
def test_bad_input(sound, arguments, status, cause):
    assert cause in beam_map("in.wav", arguments, status=status).messages
    assert not list(Path().glob("*.partial")) + list(Path().glob("out.*"))


def test_one_map_in_hdf5_or_tiff_has_an_axis_for_time(sound):
    for name in ("out.h5", "out.tif"):
        beam_map("in.wav", name, GRID)
    with h5py.File("out.h5") as file:
        (dataset,) = file.values()
        assert_same(dataset[:], mapped()[None])
    assert_same(tifffile.imread("out.tif").reshape(13, 9), mapped())
