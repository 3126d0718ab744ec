"""beam map's bands, sectors and weighting."""

import csv
import json
from pathlib import Path

import beam_reference as reference
import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_same
from media import beam_map, ffmpeg, headrace, simulate, video
from scipy.io import wavfile

RATE = 16_000
GRID = "--array mics.csv --grid -0.3,0.3,-0.2,0.2,0.4,0.05"
THIRDS = [80, 100, 125, 160, 200, 250, 315, 400, 500, 630, 800, 1000, 1250, 1600, 2000, 2500]
THIRDS += [3150, 4000, 5000, 6300]
LOUD = "--sector loud=0.1,-0.2,0.3,0"


def record(sources="--point 0.2,-0.1,0.4,1 --point -0.15,0.15,0.4,0.5"):
    np.savetxt("mics.csv", reference.spiral(19), delimiter=",")
    simulate("in.wav --array mics.csv", sources, f"--seconds 1 --rate {RATE}")


def mapped(*arguments):
    beam_map("in.wav out.npy --overwrite", GRID, *arguments)
    return np.load("out.npy")


def reported(*arguments):
    return list(map(json.loads, beam_map("in.wav", *arguments, GRID, "--json").stdout.splitlines()))


def level(mean_square):
    return 10 * np.log10(mean_square / 4e-10)


def test_each_of_several_bands_is_mapped_as_it_is_alone(backend):
    record()
    (listed,) = reported("all.npy --band all", backend)
    assert listed["band_hz"] == THIRDS
    every = np.load("all.npy")
    assert every.shape == (20, 13, 9)
    np.testing.assert_allclose(every[16], mapped("--band 3150", backend), rtol=1e-4, atol=1e-8)
    some = mapped("--band 4kHz,100 --band 1000-1.6k,1250", backend)
    np.testing.assert_allclose(some, every[[1, 11, 12, 13, 17]], rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize(("weighting", "wanted"), [("none", 0), ("a", -30.3)])
def test_with_no_band_the_total_has_a_hum_below_the_third_octaves(weighting, wanted):
    record("--point 0.2,-0.1,0.4,1,50")
    (found,) = reported("out.npy", LOUD, "--weighting", weighting)
    assert found["total_source_db"] == pytest.approx(level(1) + wanted, abs=1.5)


def test_files_have_an_axis_for_the_bands():
    record()
    options = "--band 1000-4000 --bands-per-octave 1 --every 0.5"
    wanted = mapped(options)
    assert wanted.shape == (2, 3, 13, 9)
    for name in ("out.h5", "out.tif"):
        assert "octaves: 1000, 2000, 4000 Hz" in beam_map("in.wav", name, GRID, options).messages
    with h5py.File("out.h5") as file:
        assert_same(file["data"][:], wanted)
        assert list(file["data"].attrs["band_hz"]) == [1000, 2000, 4000]
    assert_same(tifffile.imread("out.tif"), wanted)


def test_a_band_below_the_usual_block_gets_a_longer_one():
    record()
    assert_same(mapped("--band 40,1000"), mapped("--band 40,1000 --block 2048"))


def test_bands_are_panels_or_numbered_pictures():
    record()
    for name in ("sheet.png", "band_%d.png"):
        beam_map("in.wav", name, GRID, "--band 2000,4000")
    assert sorted(path.name for path in Path().glob("band_*")) == ["band_0.png", "band_1.png"]
    sheet = np.frombuffer(ffmpeg("-i sheet.png -pix_fmt gray -f rawvideo -"), "u1")
    dark = (sheet.reshape(-1, video("sheet.png")["width"]) < 100).mean(axis=0) > 0.1
    runs = np.diff(np.flatnonzero(np.diff(dark)))[::2]
    assert np.count_nonzero(runs > 100) == 2


def test_a_sector_sums_the_points_that_acoular_picks():
    record()
    maps = mapped("--band all").astype(float)
    # The total has each bin once, though the bands overlap and leave gaps.
    maps = np.append(maps, [mapped()], axis=0)
    x, y = np.meshgrid(np.arange(-6, 7), np.arange(-4, 5), indexing="ij")
    sectors = {
        "0.1,-0.2,0.3,0": (x >= 2) & (y <= 0),
        "-0.12,-0.01,0.04,0.12": (x >= -2) & (x <= 0) & (y >= 0) & (y <= 2),
        "-0.15,0.1,0.1": np.hypot(x + 3, y - 2) <= 2,
        "0.19,-0.09,0.001": (x == 4) & (y == -2),
        "0.25,0,1,1": (x >= 5) & (y >= 0),
    }
    result = beam_map("in.wav levels.csv", GRID, *(f"--sector {sector}" for sector in sectors))
    assert result.messages.count("partly outside the grid") == 1
    rows = list(csv.DictReader(Path("levels.csv").read_text().splitlines()))
    assert [row["band_hz"] for row in rows] == [*map(str, THIRDS), "total"]
    assert (rows[-1]["low_hz"], rows[-1]["high_hz"]) == ("0", "8000")
    for number, picked in enumerate(sectors.values(), 1):
        sums = maps[:, picked].sum(axis=1)
        got = [float(row[f"sector{number}_integral_db"]) for row in rows]
        np.testing.assert_allclose(got, level(sums), atol=0.002)
    assert f"{level(sums[-1]):.2f}" in result.stdout.decode()


def test_snapped_corners_move_to_the_nearest_points():
    record()
    off = reported("null --sector -0.13,-0.01,0.04,0.12 --sector-points snapped")
    assert off == reported("null --sector -0.15,0,0.05,0.1")
    assert off[0]["points"] == 15


@pytest.mark.parametrize(
    "options", ["", "--steering inverse --diagonal keep", "--method clean-sc", "--method mvdr"]
)
def test_a_source_has_its_level_whatever_the_sector(options):
    # Near the edge of an octave, whose mean point spread function would be far off.
    record("--point 0.2,-0.1,0.4,1,3000 --noise 0.1")
    sectors = [LOUD, "--sector -0.3,-0.2,0.3,0.2 --sector 0.2,-0.1,0"]
    found = reported("null --band 4000 --bands-per-octave 1", *sectors, options)
    assert [one["points"] for one in found] == [25, 117, 1]
    for one in found:
        assert one["total_source_db"] == pytest.approx(level(1), abs=0.3)


def test_a_weighting_is_that_of_iec_61672(backend):
    record()
    table = {100: -19.1, 160: -13.4, 500: -3.2, 1000: 0, 1600: 1.0, 2000: 1.2, 6300: -0.1}
    bands = f"--band {','.join(map(str, table))} --diagonal keep {backend}"
    weighted = mapped(bands, "--weighting a")
    gains = weighted[:, 10, 2] / mapped(bands)[:, 10, 2]
    np.testing.assert_allclose(10 * np.log10(gains), list(table.values()), atol=0.051)
    (found,) = reported("null --weighting a --sector 0.2,-0.1,0", bands)
    np.testing.assert_allclose(found["integral_db"], level(weighted[:, 10, 2]), atol=0.002)
    # A wide band is weighted bin by bin.
    parts = mapped("--bands-per-octave 0 --band all --weighting A", backend)
    np.testing.assert_allclose(mapped("--weighting a", backend), parts.sum(axis=0), rtol=1e-4)


def test_one_pass_gives_the_maps_the_table_and_the_plot():
    record()
    options = "--every 0.25 --weighting a"
    maps = mapped(options, LOUD, "--csv levels.csv --plot levels.png")
    np.testing.assert_allclose(maps, mapped(options), rtol=0.01)
    rows = list(csv.DictReader(Path("levels.csv").read_text().splitlines()))
    totals = [row for row in rows if row["band_hz"] == "total"]
    assert [float(row["time_s"]) for row in totals] == [0, 0.25, 0.5, 0.75]
    found = reported("null", options, LOUD)
    assert [float(row["loud_source_dba"]) for row in totals] == [
        one["total_source_db"] for one in found
    ]
    pixels = np.frombuffer(ffmpeg("-i levels.png -pix_fmt rgb24 -f rawvideo -"), "u1")
    assert (pixels.reshape(-1, 3) == (25, 105, 180)).all(axis=1).sum() > 1000


def test_the_plot_rings_a_level_that_is_a_neighbour_s():
    record("--point 0.2,-0.1,0.4,1")
    for sector, is_ringed in [("0.2,-0.1,0.05", False), ("0.1,-0.1,0.05", True)]:
        beam_map("in.wav null --band 2000 --plot out.png --overwrite --sector", sector, GRID)
        pixels = np.frombuffer(ffmpeg("-i out.png -pix_fmt rgb24 -f rawvideo -"), "u1")
        chart = pixels.reshape(-1, video("out.png")["width"], 3)[102:362]
        rows, columns = np.nonzero((chart == (25, 105, 180)).all(axis=2))
        assert (chart[round(rows.mean()), round(columns.mean())] == 255).all() == is_ringed


def test_bad_bands_and_sectors():
    record()
    for arguments, cause in [
        ("out.npy --band 1000,8500", "8500 Hz is above the Nyquist frequency"),
        ("out.npy --band 500-20000", "above the Nyquist frequency"),
        ("out.npy --band 4000-2000", "a range such as"),
        ("out.npy --band 40,1000 --block 1024", "--band 40: no bin"),
        ("out.png --band all --bands-per-octave 0", "64 bands at most"),
        ("out.csv", "--sector"),
        ("out.csv --sector 0.5,0,0.1", "lies outside the grid"),
        ("out.csv --sector 0.1,0.3,-0.2,0", "try 0.1,-0.2,0.3,0"),
        ("out.csv --sector =cmd=0,0,0.1", "letters, digits and _"),
        (f"out.csv {LOUD} {LOUD}", "two sectors are called loud"),
        (f"out.csv {LOUD} --method music", "MUSIC has none"),
        (f"out.png {LOUD} --plot out.png", "out.png"),
    ]:
        assert cause in beam_map("in.wav", arguments, GRID, status=2).messages
    chain = headrace("run in.wav out.npy -f beam map", GRID, LOUD, "-f reduce", status=2)
    assert "with --sector, which ends the chain" in chain.messages
    assert not list(Path().glob("out*"))


def test_silence_has_no_level():
    np.savetxt("mics.csv", reference.spiral(19), delimiter=",")
    wavfile.write("in.wav", RATE, np.zeros((4000, 19), "f4"))
    (found,) = reported("out.csv --band 1000,2000 --plot out.png", LOUD)
    assert found["source_db"] == found["integral_db"] == [None, None]
    assert Path("out.csv").read_text().endswith(",,,1\n")
