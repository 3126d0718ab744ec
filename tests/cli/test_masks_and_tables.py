"""remap's masks, and apply's tables that are stacks, against NumPy and SciPy."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_close, assert_same, identity_map, noise, saved
from media import ROOT, apply, backends, remap
from scipy import ndimage, sparse

SHAPE = (40, 56)
SUBTRACT = "in.npy out.npy --expr in(x,y)-dark(x,y) --table"


@pytest.fixture
def mask():
    """Scattered pixels, and a band between two modules."""
    pixels = noise(SHAPE, seed=3) > 0.9
    pixels[17:22] = True
    return saved("mask.npy", pixels)


def spoilt_frames(mask):
    frames = noise((3, *SHAPE))
    frames[:, mask] = np.reshape([np.nan, np.inf, 1e30], (3, 1))
    return saved("in.npy", frames)


def remap_everywhere(*options):
    for backend in backends():
        messages = remap(f"in.npy {backend}.npy --backend", backend, *options).messages
        assert_same(np.load(f"{backend}.npy"), np.load(f"{backends()[0]}.npy"))
    return np.load(f"{backends()[0]}.npy"), messages


@pytest.mark.parametrize(("interpolation", "order"), [("bilinear", 1), ("cubic", 3)])
def test_a_map_scales_the_weights_that_remain(mask, interpolation, order):
    frames = spoilt_frames(mask)
    places = saved("map.npy", (noise((2, 30, 70), seed=1) + 0.9) * np.reshape([22, 30], (2, 1, 1)))

    def weighted(values, order, fill):
        return ndimage.map_coordinates(values, places, order=order, mode="grid-constant", cval=fill)

    def normalised(frame, order):
        with np.errstate(invalid="ignore", divide="ignore"):
            return weighted(np.where(mask, 0, frame), order, 2) / weighted(1.0 - mask, order, 1)

    is_enough = weighted(1.0 * mask, order, 0) <= 0.5
    wanted = [np.where(is_enough, normalised(one, order), normalised(one, 1)) for one in frames]
    options = "--map map.npy --mask mask.npy --border grid-constant --fill 2 --interpolation"
    got, _ = remap_everywhere(options, interpolation)
    assert np.isnan(got).any()
    assert_close(got, np.stack(wanted), 1e-10)


def test_nearest_marks_masked_pixels_in_any_type(mask):
    frames = noise((2, *SHAPE), "u2")
    frames[:, ~mask] |= 0xFFF0
    np.save("in.npy", frames)
    np.save("map.npy", identity_map(*SHAPE))
    job = "in.npy out.npy --overwrite --map map.npy --mask mask.npy --interpolation nearest"
    remap(job)
    assert_same(np.load("out.npy"), np.where(mask, np.nan, frames).astype("f4"))
    assert "no data is 65535" in remap(job, "--out-dtype u16").messages
    assert_same(np.load("out.npy"), np.where(mask, 65535, np.minimum(frames, 65534)).astype("u2"))
    assert "clipped to -2147483647" in remap(job, "--out-dtype i32").messages
    assert_same(np.load("out.npy"), np.where(mask, -(2**31), frames).astype("i4"))


def test_a_radial_average_is_the_mean_of_the_pixels_that_remain(mask):
    frames = spoilt_frames(mask)
    script = [sys.executable, ROOT / "examples/radial_weights.py", "radial.npz"]
    script += ["--shape", "40x56", "--centre", "25.5,19", "--width", "2"]
    flags = subprocess.run(script, check=True, capture_output=True, text=True).stdout
    got, messages = remap_everywhere(flags, "--mask mask.npy")
    rings = (np.hypot(*(identity_map(*SHAPE) - np.reshape([19, 25.5], (2, 1, 1)))) // 2)[~mask]
    assert "sums" not in messages
    assert np.isnan(got[:, 0, 0]).all()
    means = [frames[:, ~mask][:, rings == ring].mean(1) for ring in range(1, got.shape[2])]
    assert_close(got[:, 0, 1:], np.transpose(means))


def test_a_matrix_that_sums_drops_the_terms_and_says_so(mask):
    frames = spoilt_frames(mask)
    sparse.save_npz("rows.npz", sparse.kron(sparse.eye(40), np.ones((1, 56)), "csr"))
    tifffile.imwrite("mask.tif", mask[None].astype("u1"))
    messages = remap("in.npy out.npy --weights rows.npz --out-shape 1x40 --mask mask.tif").messages
    assert "rows.npz sums and does not average" in messages
    sums = np.where(mask.all(1), np.nan, np.where(mask, 0, frames).sum(2))
    assert_close(np.load("out.npy")[:, 0], sums)


def test_a_mask_must_fit(mask):
    np.save("in.npy", noise((2, 8, 8)))
    np.save("map.npy", identity_map(8, 8))
    assert str(mask.shape) in remap("in.npy null --map map.npy --mask mask.npy", status=2).messages


def save_in_parts(darks):
    with h5py.File("dark_master.h5", "w") as master:
        for number, part in enumerate([darks[:12], darks[12:]], 1):
            name = f"dark_data_{number:06}.h5"
            with h5py.File(name, "w") as file:
                file.create_dataset("data", data=part, chunks=(1, *SHAPE), compression="gzip")
            master[f"entry/data/data_{number:06}"] = h5py.ExternalLink(name, "data")


def save_series(darks):
    Path("darks").mkdir()
    for number, dark in enumerate(darks):
        tifffile.imwrite(f"darks/d_{number}.tif", dark)


STACKS = {
    "dark.npy": lambda darks: np.save("dark.npy", darks),
    "fortran.npy": lambda darks: np.save("fortran.npy", np.asfortranarray(darks)),
    "grid.npy": lambda darks: np.save("grid.npy", darks.reshape(4, 5, *SHAPE)),
    "dark.tif": lambda darks: tifffile.imwrite("dark.tif", darks, imagej=True),
    "dark_master.h5": save_in_parts,
    "darks": save_series,
    "darks/d_*.tif": save_series,
    "darks/d_%d.tif": save_series,
}


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_is_averaged_as_numpy_does_it(name):
    frames = saved("in.npy", noise((2, *SHAPE), "u2"))
    darks = noise((20, *SHAPE), "f4", seed=1) * 10.0 ** noise((20, *SHAPE), "i1").clip(-9, 9)
    darks = darks.astype("f4")
    STACKS[name](darks)
    messages = apply(SUBTRACT, f"dark={name}").messages
    assert messages.count(f"{name} is a stack of 20 frames") == 1
    assert_same(np.load("out.npy"), frames - darks.mean(0, dtype="f8"))


def test_large_frames_are_averaged_to_the_same_bits():
    frames = saved("in.npy", noise((1, 300, 301), "u2"))
    darks = saved("dark.npy", noise((19, 300, 301), "u2", seed=1))
    apply(SUBTRACT, "dark=dark.npy")
    assert_same(np.load("out.npy"), frames - darks.mean(0))


def test_a_stack_may_come_down_a_pipe():
    frames = saved("in.npy", noise((2, *SHAPE), "u2"))
    darks = saved("dark.npy", noise((3, *SHAPE), "f2", seed=1))
    apply(SUBTRACT, "dark=-", input=Path("dark.npy").read_bytes())
    assert_same(np.load("out.npy"), frames - darks.mean(0, dtype="f8"))


def test_the_text_decides_what_a_stack_means():
    frames = saved("in.npy", noise((3, *SHAPE), "u1"))
    stack = saved("stack.npy", noise((3, *SHAPE), "u1", seed=1))
    np.save("one.npy", stack[:1])
    text = "each(x,y,frame)-bilinear(mean,min(x,x),y)+one(x,y)*one_layer(x,y,0)+in(x,y)"
    tables = ["each=stack.npy", "mean=stack.npy", "one=one.npy", "one_layer=one.npy"]
    messages = apply("in.npy out.npy --expr", text, *[f"--table {one}" for one in tables]).messages
    assert messages.count("is a stack") == 1
    assert_close(np.load("out.npy"), stack - stack.mean(0) + stack[0] ** 2.0 + frames)


@pytest.mark.parametrize("arrange", [lambda darks: darks, lambda darks: np.moveaxis(darks, 3, 1)])
def test_each_channel_has_its_own_mean(arrange):
    frames = saved("in.npy", noise((2, *SHAPE, 3), "u1"))
    darks = noise((5, *SHAPE, 3), "u1", seed=1)
    np.save("dark.npy", np.ascontiguousarray(arrange(darks)))
    assert "5 frames" in apply(SUBTRACT, "dark=dark.npy").messages
    assert_same(np.load("out.npy"), frames - darks.mean(0))


def test_a_look_up_table_may_be_longer_than_a_frame():
    frames = saved("in.npy", noise((2, *SHAPE), "u2"))
    table = saved("t.npy", noise((2**17 + 1, 2), "f4"))
    apply("in.npy out.npy --expr t(1,2*in(x,y)) --table t=t.npy")
    assert_same(np.load("out.npy"), table[2 * frames.astype(int), 1])


def test_colours_are_not_taken_for_frames():
    np.save("in.npy", noise((2, *SHAPE), "u1"))
    tifffile.imwrite("dark.tif", noise((*SHAPE, 3), "u1"), photometric="rgb")
    assert "has 3 channels" in apply(SUBTRACT, "dark=dark.tif", status=1).messages


@pytest.mark.parametrize(
    ("name", "victim", "bytes_left"),
    [
        ("dark.npy", "dark.npy", 30_000),
        ("darks", "darks/d_7.tif", 100),
        ("dark_master.h5", "dark_data_000001.h5", 100),
    ],
)
def test_a_damaged_stack_is_refused(name, victim, bytes_left):
    np.save("in.npy", noise((2, *SHAPE), "u2"))
    STACKS[name](noise((20, *SHAPE), "u2"))
    Path(victim).write_bytes(Path(victim).read_bytes()[:bytes_left])
    messages = apply(SUBTRACT, f"dark={name}", status=1).messages
    assert victim in messages
    assert "a table must be whole" in messages
    assert not Path("out.npy").exists()


@pytest.mark.parametrize("output", ["darks/d_1.tif", "darks/d_%d.tif"])
def test_the_files_of_a_series_are_never_replaced(output):
    np.save("in.npy", noise((2, *SHAPE), "u2"))
    darks = noise((3, *SHAPE), "u2", seed=1)
    save_series(darks)
    job = "--expr in(x,y)-dark(x,y) --table dark=darks --overwrite"
    assert "input" in apply("in.npy", output, job, status=(1, 2)).messages
    assert_same(tifffile.imread("darks/d_1.tif"), darks[1])


def test_a_file_with_no_shape_is_no_table():
    np.save("in.npy", noise((2, *SHAPE), "u2"))
    noise(SHAPE, "u2").tofile("dark.raw")
    assert "must state its shape" in apply(SUBTRACT, "dark=dark.raw", status=1).messages
