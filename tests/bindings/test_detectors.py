"""reduce and measure in Python, and the page that goes from a raw scan to a plot."""

from pathlib import Path

import headrace
import media
import numpy as np
import pytest
import tifffile
from headrace import Job, streams
from test_docs import run_commands, samples_in

random = np.random.default_rng(0)


def test_the_pages_commands_give_numpys_mean_and_curves():
    Path("examples").symlink_to(media.ROOT / "examples")
    run_commands(samples_in(media.ROOT / "docs/detectors.md")[0][1])
    scan, mask = np.load("scan.npy"), np.load("mask.npy")
    dark, flat = (np.load(name).mean(axis=0) for name in ("darks.npy", "flats.npy"))
    with np.errstate(invalid="ignore"):
        corrected = (scan - dark) / (flat - dark)
    mean = np.where(mask, np.nan, corrected.mean(axis=0))
    np.testing.assert_array_equal(tifffile.imread("mean.tif"), mean)
    radius = np.hypot(*np.indices(mask.shape) - 128)
    beta = corrected[:, (radius > 86) & (radius <= 94) & ~mask].sum(axis=1)
    table = np.genfromtxt("phases.csv", delimiter=",", names=True)
    np.testing.assert_allclose(table["beta_sum"], beta, rtol=1e-12)
    assert Path("phases.png").read_bytes().startswith(b"\x89PNG")


def test_whole_arrays_are_reduced_as_numpy_does(backend):
    frames = random.integers(0, 4000, (12, 20, 30), "u2")
    assert np.array_equal(headrace.reduce(frames, backend=backend), frames.mean(axis=0))
    sums = headrace.reduce(frames, statistic="sum", every=4, bin=(2, 3), backend=backend)
    assert np.array_equal(sums, frames.reshape(3, 4, 10, 2, 10, 3).sum(axis=(1, 3, 5)))
    darks = random.normal(size=(5, 20, 30)).astype("f4")
    chain = [
        Job("apply", expr="in(x,y) - dark(x,y)", tables={"dark": darks}, backend=backend),
        Job("reduce", statistic="median"),
    ]
    wanted = np.median(frames - darks.mean(axis=0, dtype="f8"), axis=0)
    assert np.array_equal(headrace.run(frames, chain), wanted)


def test_other_axes_are_kept_and_out_is_filled():
    frames = random.normal(size=(4, 3, 2, 6, 7))
    out = np.empty((2, 6, 7))
    assert headrace.reduce(frames, axes="TTCYX", statistic="max", out=out) is out
    assert np.array_equal(out, frames.max(axis=(0, 1)))
    table = headrace.measure(frames, axes="TTCYX")
    assert table.shape == (4, 3)
    assert np.array_equal(table["min"], frames.min(axis=(3, 4)))


def test_regions_labels_and_masks_are_given_as_values():
    frames = random.integers(0, 256, (5, 20, 30), "u1")
    labels, mask = np.indices((20, 30))[0] // 10 * 7, frames[0] > 200
    table = headrace.measure(
        frames, region=[(0, 0, 4, 3), "a=5,5,9,9"], ring=(15, 10, 100), labels=labels, mask=mask
    )
    kept = np.where(mask, 0, frames)
    parts = (kept[:, :3, :4], kept[:, 5:9, 5:9], kept, kept[:, 10:])
    assert np.array_equal(table["sum"].T, [part.sum(axis=(1, 2)) for part in parts])


def test_streams_give_results_as_groups_end_and_start_afresh():
    frames = random.normal(size=(7, 5, 6))
    with streams.reduce((5, 6), "f8", statistic="min", every=3) as stream:
        for _ in range(2):
            assert [len(stream.process(frame)) for frame in frames] == [0, 0, 1, 0, 0, 1, 0]
            assert np.array_equal(stream.finish(), frames[6:])
    with streams.measure((5, 6), "f8") as stream:
        rows = stream.process(frames)
    assert np.array_equal(rows[:, headrace.QUANTITIES.index("max")], frames.max(axis=(1, 2)))


def test_files_record_the_command_that_would_make_them():
    np.save("a.npy", np.ones((3, 5, 6)))
    outcome = headrace.files.reduce(["a.npy"], "out/{}.tif", each=True, every=3, compress="auto")
    assert [one["status"] for one in outcome.findings] == ["done"]
    with tifffile.TiffFile("out/a.tif") as file:
        assert "-f reduce --every 3" in file.pages[0].software
        assert file.pages[0].compression != 1


def test_a_median_past_its_limit_and_no_frames_are_refused():
    many = np.broadcast_to(np.zeros((2048, 2048), "u2"), (1025, 2048, 2048))
    with pytest.raises(headrace.UsageError, match="past the limit"):
        headrace.reduce(many, statistic="median")
    with pytest.raises(headrace.UsageError, match="no frames"):
        headrace.reduce(many[:0])
