"""--each, which gives each input an output of its own."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_close, noise, saved
from media import measure, reduce


def listing(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_outputs_have_their_inputs_names_and_formats_and_shapes():
    for folder in ("monday", "tuesday"):
        Path(folder).mkdir()
    first = saved("monday/scan.npy", noise((3, 5, 6)))
    second = saved("tuesday/scan.npy", noise((4, 7, 8), seed=1))
    tifffile.imwrite("tuesday/dark.tif", first, photometric="minisblack")
    reduce("--each monday/scan.npy tuesday means")
    assert listing("means") == ["dark.tif", "monday_scan.npy", "tuesday_scan.npy"]
    assert_close(np.load("means/monday_scan.npy"), first.mean(axis=0))
    assert_close(np.load("means/tuesday_scan.npy"), second.mean(axis=0))
    assert_close(tifffile.imread("means/dark.tif"), first.mean(axis=0))


def test_a_pattern_names_the_outputs_and_each_has_its_plot():
    for name in "ab":
        np.save(name, noise((3, 5, 6)))
    measure("a.npy b.npy out/{}/{}_curve.csv --each --plot plots/curve.png")
    assert listing("out/a") + listing("out/b") == ["a_curve.csv", "b_curve.csv"]
    assert listing("plots") == ["curve.a.png", "curve.b.png"]


def test_it_goes_on_after_a_bad_input_and_replaces_nothing():
    for name in "ac":
        np.save(name, noise((3, 5, 6)))
    Path("b.npy").write_text("nothing")
    Path("out").mkdir()
    Path("out/a.npy").write_text("earlier")
    told = reduce("a.npy b.npy c.npy out --each", status=3).messages
    assert "1 of 3 files done, 2 failed (a.npy, b.npy)" in told
    assert listing("out") == ["a.npy", "c.npy"] and Path("out/a.npy").read_text() == "earlier"


@pytest.mark.parametrize("output", ["", "mean.npy", "."])
def test_no_input_is_taken_for_an_output(output):
    frames = [saved(name, noise((3, 5, 6))) for name in "ab"]
    reduce("a.npy b.npy", output, "--each --overwrite", status=(1, 2))
    assert listing(".") == ["a.npy", "b.npy"]
    assert np.array_equal([np.load("a.npy"), np.load("b.npy")], frames)


def test_a_series_of_single_frames_is_one_scan_and_a_master_file_stands_for_its_parts():
    frames = noise((3, 5, 6))
    for folder in ("run.1", "eiger"):
        Path(folder).mkdir()
    for number, frame in enumerate(frames):
        np.save(f"run.1/dark_{number}.npy", frame)
    with h5py.File("eiger/a_data_000001.h5", "w") as file:
        file["entry/data/data"] = frames
    with h5py.File("eiger/a_master.h5", "w") as file:
        file["entry/data/data_000001"] = h5py.ExternalLink("a_data_000001.h5", "entry/data/data")
    reduce("run.1/ run.1/dark_%d.npy eiger eiger/a_data_000001.h5:/entry/data out/{}.npy --each")
    names = ["a_data_000001_entry_data.npy", "a_master.npy", "dark.npy", "run.1.npy"]
    assert listing("out") == names
    for name in names:
        assert_close(np.load(f"out/{name}"), frames.mean(axis=0))
