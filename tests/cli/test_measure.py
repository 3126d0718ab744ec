"""measure, with NumPy and SciPy as black boxes."""

import io
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_close, noise, saved
from media import backends, ffmpeg, headrace, measure, samples
from scipy import ndimage

QUANTITIES = ("sum", "mean", "min", "max", "centroid_x", "centroid_y", "pixels")


def by_scipy(frames, inside):
    """A column for each quantity."""
    rows = []
    for frame in frames.astype(float):
        values = frame[inside]
        y, x = ndimage.center_of_mass(np.where(inside, frame, 0))
        rows.append([values.sum(), values.mean(), values.min(), values.max(), x, y, values.size])
    return np.array(rows)


def read_csv(source):
    return np.genfromtxt(source, delimiter=",", names=True, ndmin=1)


def columns_of(table, prefix=""):
    return np.stack([table[prefix + name][:] for name in QUANTITIES], axis=-1)


def test_corrected_frames_give_the_same_bits_however_they_are_run():
    frames = saved("in.npy", noise((9, 301, 333), "u2"))
    ways = [f"--backend {backend}" for backend in backends()] + ["--backend cpu --batch 2"]
    for number, way in enumerate(ways):
        headrace(f"run in.npy {number}.csv -f apply --expr in(x,y)/7 -f measure", way)
        assert Path(f"{number}.csv").read_text() == Path("0.csv").read_text()
    table = read_csv("0.csv")
    assert table.dtype.names == ("frame", *QUANTITIES, "version")
    assert list(table["frame"]) == list(range(9))
    assert_close(columns_of(table), by_scipy(frames / 7, np.full((301, 333), True)), 1e-14)


def test_regions_rings_and_a_mask():
    frames = saved("in.npy", noise((3, 40, 50), "u1"))
    kept = ~saved("mask.npy", noise((40, 50), seed=1) > 0.8)
    told = measure(
        "in.npy - --mask mask.npy --region peak=5,10,45,13 --region 0,0,20,0,0,20.1",
        "--ring disc=30,20,5 --ring halo=30,20,5,100",
    )
    table = read_csv(io.BytesIO(told.stdout))
    y, x = np.indices((40, 50))
    areas = {
        "peak": (x >= 5) & (x < 45) & (y >= 10) & (y < 13),
        "region2": x + y < 20,
        "disc": np.hypot(x - 30, y - 20) <= 5,
        "halo": np.hypot(x - 30, y - 20) > 5,
    }
    for name, inside in areas.items():
        assert_close(columns_of(table, f"{name}_"), by_scipy(frames, inside & kept))


def test_a_file_of_regions_is_motions():
    frames = saved("in.npy", noise((2, 20, 30), "u1"))
    regions = {"version": 2, "watch": [[[2, 3], [12, 9]]], "ignore": [[[0, 0], [5, 20]]]}
    Path("regions.json").write_text(json.dumps(regions))
    measure("in.npy out.csv --regions regions.json")
    assert list(read_csv("out.csv")["region1_sum"]) == list(frames[:, 3:9, 5:12].sum(axis=(1, 2)))


def test_labels_in_npy_and_hdf5():
    frames = saved("in.npy", noise((4, 30, 41)) + 2)
    labels = (np.hypot(*np.indices((30, 41))) // 2 * 10).astype("u2")
    tifffile.imwrite("labels.tif", labels)
    numbers = np.unique(labels)[1:]
    wanted = np.stack([by_scipy(frames, labels == number) for number in numbers], axis=1)
    for name in ("out.npy", "out.h5"):
        measure("in.npy", name, "--labels labels.tif --rate 4 --start 1")
    with h5py.File("out.h5") as file:
        assert list(file["region"].asstr()) == [f"label{number}" for number in numbers]
        assert file.attrs["headrace_attributes_version"] == 1
        assert "--labels labels.tif" in file.attrs["headrace_command"]
        for table in (np.load("out.npy"), file):
            assert_close(columns_of(table), wanted[1:])
            assert list(table["frame"]) == [1, 2, 3]
            assert list(table["time"]) == [0.25, 0.5, 0.75]


def test_a_table_is_added_to_the_scans_own_file():
    frames = noise((3, 8, 9), "u2")
    with h5py.File("scan.h5", "w") as file:
        file["entry/data"] = frames
    measure("scan.h5:/entry/data scan.h5:/entry/curve --end 1")
    measure("scan.h5:/entry/data scan.h5:/entry/curve --compress --overwrite")
    with h5py.File("scan.h5") as file:
        assert np.array_equal(file["entry/data"], frames)
        assert list(file["entry/curve/sum"]) == list(frames.sum(axis=(1, 2)))
        assert file["entry/curve/sum"].compression == "gzip"


def test_a_mask_may_be_painted_in_red_and_labels_in_colour_are_refused():
    np.save("in.npy", np.ones((2, 20, 30)))
    ffmpeg(
        "-f lavfi -i color=black:30x20,format=rgb24,drawbox=0:0:4:5:red:fill -frames:v 1 red.png"
    )
    measure("in.npy out.npy --mask red.png")
    assert list(np.load("out.npy")["pixels"]) == [580, 580]
    assert "has colours" in measure("in.npy null --labels red.png", status=2).messages


def test_channels_have_columns_of_their_own():
    frames = saved("in.npy", noise((3, 17, 18, 3), "u1"))
    measure("in.npy out.csv --region a=0,0,4,4 --region b=4,4,9,9 --batch 2")
    assert list(read_csv("out.csv")["c2_b_sum"]) == list(frames[:, 4:9, 4:9, 2].sum(axis=(1, 2)))


def test_frames_keep_their_numbers_after_preroll_and_are_numbered_anew_after_reduce():
    np.save("in.npy", np.arange(12.0)[:, None, None] * np.ones((5, 6)))
    headrace("run in.npy past.csv --start 9 -f apply --expr past(2,x,y) -f measure")
    assert read_csv("past.csv")[["frame", "mean"]].tolist() == [(9, 7), (10, 8), (11, 9)]
    headrace("run in.npy pairs.csv --start 8 -f reduce --every 2 -f measure")
    assert read_csv("pairs.csv")[["frame", "mean"]].tolist() == [(0, 8.5), (1, 10.5)]


def test_nan_spoils_its_frame_with_a_warning_unless_it_is_skipped():
    frames = noise((3, 5, 6)) + 2
    frames[1, 2, 3] = np.nan
    np.save("in.npy", frames)
    assert "frame 1 has NaN" in measure("in.npy out.csv").messages
    assert np.isnan(columns_of(read_csv("out.csv"))[:, :6]).sum(axis=1).tolist() == [0, 6, 0]
    assert "NaN" not in measure("in.npy skipped.csv --skip-nan").messages
    wanted = by_scipy(frames[1:2], ~np.isnan(frames[1]))
    assert_close(columns_of(read_csv("skipped.csv"))[1:2], wanted)


def test_a_frame_that_cannot_be_read_has_no_values():
    for number in range(3):
        tifffile.imwrite(f"f_{number}.tif", np.ones((8, 8), "u2"))
    Path("f_1.tif").write_bytes(b"II*\0")
    measure("f_%d.tif out.csv", status=3)
    table = read_csv("out.csv")
    np.testing.assert_array_equal(table["sum"], [64, np.nan, 64])
    assert list(table["pixels"]) == [64, 0, 64]


def test_the_plot_shows_a_single_spike_among_many_frames():
    frames = np.ones((3000, 5, 6), "u1")
    frames[750] = 9
    np.save("in.npy", frames)
    measure("in.npy null --plot plot.png")
    picture = np.reshape(samples("plot.png", "rgb24"), (-1, 1420, 3)).astype(int)
    first_panel = picture[84:284, 110:670]
    is_curve = first_panel[..., 2] - first_panel[..., 0] > 60
    assert is_curve[150:].any(axis=0).mean() > 0.9
    assert np.flatnonzero(is_curve[:100].any(axis=0)) == pytest.approx(0.26 * 560, abs=4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("out.tif", "CSV, NPY or HDF5"),
        ("out.csv -f reduce", "ends the chain"),
        ("out.csv --region 10,10,20,20", "covers no pixel"),
        ("out.csv --region =1+1=0,0,2,2", "letters, digits"),
        ("out.csv --region a=0,0,2,2 --ring a=1,1,1", "two regions are called a"),
        ("out.csv --ring 1,1,3,2", "INNER,OUTER"),
        ("out.csv --labels halves.npy", "whole numbers"),
        ("out.csv --plot in.npy", ".png"),
    ],
)
def test_mistakes_are_named_and_leave_no_file(flags, cause):
    np.save("in.npy", noise((3, 5, 6)))
    np.save("halves.npy", np.full((5, 6), 0.5))
    assert cause in headrace("run in.npy -f measure", flags, status=(1, 2)).messages
    assert sorted(path.name for path in Path().iterdir()) == ["halves.npy", "in.npy"]
