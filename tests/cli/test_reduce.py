"""reduce, with NumPy as a black box."""

import io
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from arrays import assert_close, assert_same, noise, saved
from media import backends, ffmpeg, headrace, pattern, reduce, samples, times

STATISTICS = ["sum", "mean", "std", "min", "max", "median"]


def by_numpy(frames, statistic, every=None, side=(1, 1), skips=False):
    function = getattr(np, ("nan" if skips else "") + statistic)
    step, (rows, columns) = every or len(frames), frames.shape[1:]

    def of(values):
        with warnings.catch_warnings(action="ignore"):
            return np.nan if np.isnan(values).all() else function(values)

    results = np.array(
        [
            [
                [
                    of(frames[n : n + step, y : y + side[0], x : x + side[1]].astype(float))
                    for x in range(0, columns, side[1])
                ]
                for y in range(0, rows, side[0])
            ]
            for n in range(0, len(frames), step)
        ]
    )
    return results if every else results[0]


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_corrected_scan_gives_numpys_values_and_the_same_bits_however_it_is_run(statistic):
    frames = saved("in.npy", noise((38, 19, 45), "u2"))
    dark = saved("dark.npy", noise((19, 45), "f4", 1) * 100)
    chain = "-f apply --expr (in(x,y)-dark(x,y))/3 --table dark=dark.npy -f reduce --statistic"
    ways = [f"--backend {backend}" for backend in backends()] + ["--backend cpu --batch 5"]
    for number, way in enumerate(ways):
        headrace(f"run in.npy {number}.npy", chain, statistic, way)
        assert Path(f"{number}.npy").read_bytes() == Path("0.npy").read_bytes()
    wanted = getattr(np, statistic)((frames.astype(float) - dark) / 3, axis=0)
    np.testing.assert_allclose(np.load("0.npy"), wanted, rtol=1e-14)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_groups_and_bins_leave_out_the_mask_and_keep_what_is_left_over(statistic):
    frames = noise((11, 9, 14))
    mask = noise((9, 14), seed=1) > 0.5
    mask[:2, :3] = True
    np.save("mask.npy", mask)
    np.save("in.npy", np.where(mask, np.inf, frames))
    told = reduce("in.npy out.npy --every 4 --bin 2x3 --mask mask.npy --statistic", statistic)
    wanted = by_numpy(np.where(mask, np.nan, frames), statistic, 4, (2, 3), skips=True)
    assert np.isnan(wanted[:, 0, 0]).all()
    assert_close(np.load("out.npy"), wanted)
    assert "the last result is of 3 frames, not 4" in told.messages
    assert "the last bins have fewer pixels" in told.messages


@pytest.mark.parametrize("statistic", ["mean", "std", "min", "median"])
def test_nan_spreads_as_in_numpy_unless_it_is_skipped(statistic):
    frames = noise((6, 3, 11))
    frames[0, 0, 0] = frames[5, 0, 1] = frames[:, 0, 2] = np.nan
    frames[2, 1, 0], frames[1:, 1, 1] = np.inf, -np.inf
    np.save("in.npy", frames)
    for flag in ("", "--skip-nan"):
        reduce("in.npy out.npy --overwrite --statistic", statistic, flag)
        assert_close(np.load("out.npy"), by_numpy(frames, statistic, skips=bool(flag)))


def test_a_large_offset_or_a_first_outlier_costs_the_deviation_no_digits():
    frames = noise((5000, 1, 2)) + np.array([1e9, 0])
    frames[0, 0, 1] = 1e7
    np.save("in.npy", frames)
    reduce("in.npy out.npy --statistic std --axes TYX")
    wanted = frames.astype(np.longdouble).std(axis=0).astype(float)
    np.testing.assert_allclose(np.load("out.npy"), wanted, rtol=1e-13)


def test_extremes_keep_their_type_and_other_types_are_rounded_to():
    frames = saved("in.npy", noise((4, 8, 9), "i2"))
    reduce("in.npy max.tif --statistic max")
    assert_same(tifffile.imread("max.tif"), frames.max(axis=0))
    reduce("in.npy sum.h5 --statistic sum --out-dtype i16")
    with h5py.File("sum.h5") as file:
        assert_same(file["data"][:], frames.sum(axis=0).clip(-32768, 32767).astype("i2"))


def test_channels_are_reduced_apart():
    frames = saved("in.npy", noise((7, 17, 18, 3), "u1"))
    reduce("in.npy out.npy --statistic median --every 3 --batch 2")
    assert_same(np.load("out.npy"), np.stack([np.median(frames[n : n + 3], 0) for n in (0, 3, 6)]))
    headrace("run in.npy all.npy -f apply --expr in(x,y)+channel -f reduce")
    assert_close(np.load("all.npy"), frames.mean(axis=0) + np.arange(3))


def test_a_range_has_its_preroll_before_reduce_and_is_the_whole_stream_after_it():
    frames = saved("in.npy", noise((20, 5, 6)))
    headrace(
        "run in.npy out.npy --start 3 --end 15 -f apply --expr in(x,y)-past(2,x,y)",
        "-f reduce --every 4 -f apply --expr past(1,x,y)+frame",
    )
    means = (frames[3:15] - frames[1:13]).reshape(3, 4, 5, 6).mean(axis=1)
    assert_close(np.load("out.npy"), means[[0, 0, 1]] + np.arange(3)[:, None, None])


def test_a_pipe_of_unknown_length_has_an_exact_median():
    frames = noise((41, 6, 7), "u2")
    told = reduce("- - --shape 6x7 --dtype u16 --statistic median", input=frames.tobytes())
    assert_same(np.frombuffer(told.stdout).reshape(6, 7), np.median(frames, axis=0))


def test_npy_on_a_pipe_has_the_number_of_results():
    frames = saved("in.npy", noise((10, 5, 6)))
    told = reduce("in.npy - --format npy --every 0.5s --rate 8")
    assert_close(np.load(io.BytesIO(told.stdout)), by_numpy(frames, "mean", 4))


def test_a_median_past_its_limit_is_refused_from_the_header():
    np.lib.format.open_memmap("in.npy", "w+", "u2", (1025, 2048, 2048))
    told = reduce("in.npy out.npy --statistic median", status=2).messages
    assert "1025 frames" in told and "8.0 GiB" in told and "1024 such frames" in told
    assert not Path("out.npy").exists()


@pytest.mark.parametrize("statistic", ["mean", "std", "min"])
def test_partial_results_join_to_the_whole(statistic):
    frames = saved("in.npy", noise((30, 6, 8)) + 1e6)
    mask = saved("mask.npy", np.arange(48).reshape(6, 8) % 8 < 3)
    own = f"--statistic {statistic} --stage"
    for part, limit in enumerate(("--end 7", "--start 7")):
        reduce(f"in.npy part{part}.npy --bin 2 --mask mask.npy", limit, own, "partial")
    reduce("part0.npy part1.npy out.npy", own, "join")
    wanted = by_numpy(np.where(mask, np.nan, frames), statistic, side=(2, 2), skips=True)
    assert_close(np.load("out.npy"), wanted)


def test_only_partial_results_of_the_same_statistic_are_joined():
    np.save("in.npy", noise((3, 5, 6)))
    reduce("in.npy part.npy --stage partial --statistic max")
    for name in ("in.npy", "part.npy"):
        assert "--stage partial" in reduce(name, "out.npy --stage join", status=2).messages
    assert not Path("out.npy").exists()


def test_a_frame_that_cannot_be_read_is_left_out_and_not_taken_as_zeros():
    frames = noise((4, 8, 8), "u2")
    for number, frame in enumerate(frames):
        tifffile.imwrite(f"f_{number}.tif", frame)
    Path("f_2.tif").write_bytes(b"II*\0")
    told = reduce("f_%d.tif out.npy", status=3).messages
    assert "f_2.tif" in told and "left out 1 frame" in told
    assert_close(np.load("out.npy"), frames[[0, 1, 3]].mean(axis=0))
    headrace("run f_%d.tif change.npy -f apply --expr in(x,y)-past(1,x,y) -f reduce", status=3)
    assert_close(np.load("change.npy"), (frames[1] - frames[0].astype(float)) / 2)
    Path("count.kernel").write_text("state real n; real pixel(int x, int y) { n += 1; return n; }")
    headrace(
        "run f_%d.tif n.npy -f apply --kernel count.kernel -f reduce --statistic max", status=3
    )
    assert (np.load("n.npy") == 3).all()


def test_masked_pixels_stay_left_out_in_an_integer_type():
    np.save("in.npy", np.full((4, 5, 11), 40000, "u2"))
    tifffile.imwrite("mask.tif", np.eye(5, 11, 5, dtype=bool))
    chain = "-f reduce --mask mask.tif --statistic sum --out-dtype u16"
    assert "no data is 65535" in headrace("run in.npy out.npy", chain).messages
    assert_same(np.load("out.npy"), (65534 + np.eye(5, 11, 5)).astype("u2"))
    headrace("run in.npy table.npy", chain, "-f measure")
    assert np.load("table.npy")[["pixels", "max"]].tolist() == [(50, 65534)]


def test_a_stack_that_is_labelled_as_channels_gets_a_warning():
    tifffile.imwrite("in.tif", noise((4, 8, 9), "u2"), imagej=True)
    assert "add --axes TYX" in reduce("in.tif out.npy").messages


def test_a_store_that_was_only_partly_written_is_told_of():
    layout = {"shape": (4, 5, 6), "chunks": (1, 5, 6), "dtype": "u2", "fill_value": 0}
    zarr.open_array("in.zarr", mode="w", **layout)[:3] = 4
    assert "chunks that are not stored" in reduce("in.zarr out.npy").messages
    assert (np.load("out.npy") == 3).all()


def test_a_folder_with_a_codecs_name_is_no_input():
    frames = saved("in.npy", noise((3, 5, 6)))
    Path("gzip").mkdir()
    reduce("--compress gzip in.npy gzip/out.tif")
    assert_close(tifffile.imread("gzip/out.tif"), frames.mean(axis=0))


def test_video_stays_video_in_colour_at_the_lower_rate():
    ffmpeg(pattern("64x48", 20, 0.6), "-pix_fmt gbrp -c:v ffv1 in.mkv")
    reduce("in.mkv out.mkv --every 3 --statistic median")
    frames = np.asarray(samples("in.mkv", "rgb24")).reshape(4, 3, -1)
    assert np.array_equal(np.reshape(samples("out.mkv", "rgb24"), (4, -1)), np.median(frames, 1))
    assert times("out.mkv") == pytest.approx([0, 0.15, 0.3, 0.45])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("out.npy --every 0", "--every"),
        ("out.npy --every 2s", "no frame rate"),
        ("out.npy --bin 0", "--bin"),
        ("out.npy --mask wide.npy", "(5, 7), and the frames are 5x6"),
        ("out.npy --mask ones.npy", "leaves out every pixel"),
        ("out.npy --stage partial --statistic median", "cannot be joined"),
        ("out.csv", "measure"),
        ("out.png --every 2", "number the files"),
    ],
)
def test_mistakes_are_named(flags, cause):
    np.save("in.npy", noise((3, 5, 6)))
    np.save("wide.npy", np.zeros((5, 7)))
    np.save("ones.npy", np.ones((5, 6)))
    assert cause in reduce("in.npy", flags, status=2).messages
