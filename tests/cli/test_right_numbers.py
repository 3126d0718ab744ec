"""The array jobs' precision, and tables that do not cover what is read."""

from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, noise, saved
from media import apply, remap
from scipy import sparse

SUM = "state real sum = 0; real pixel(int x, int y) { sum += in(x, y); return sum; }"


@pytest.mark.parametrize(("dtype", "count"), [("u2", 3000), ("i2", 3000), ("u1", 70_000)])
def test_long_sums_of_counts_are_exact(dtype, count):
    frames = saved("in.npy", np.iinfo(dtype).max - noise((count, 2, 5), "u1").astype(dtype) % 4)
    Path("sum.kernel").write_text(SUM)
    wanted = frames.cumsum(0).astype("f4")
    apply("in.npy out.npy --kernel sum.kernel --backend cpu")
    assert_same(np.load("out.npy"), wanted)
    apply("in.npy single.npy --kernel sum.kernel --backend cpu --precision single")
    assert_same(np.load("single.npy"), frames.cumsum(0, "f4"))
    assert (np.load("single.npy") != wanted).any()


def test_a_matrix_sums_counts_exactly(backend):
    frames = saved("in.npy", noise((3, 100, 100), "u2"))
    sparse.save_npz("sum.npz", sparse.csr_matrix(np.ones((1, 10_000), "f4")))
    remap("in.npy out.npy --weights sum.npz --out-shape 1x1", backend)
    assert_same(np.load("out.npy"), frames.sum((1, 2), keepdims=True).astype("f4"))


@pytest.mark.parametrize(
    ("dtype", "precision", "wanted"),
    [("f4", "auto", 0), ("f4", "double", 1), ("f8", "single", 0), ("u2", "auto", 1)],
)
def test_precision_leaves_the_outputs_type(backend, dtype, precision, wanted):
    np.save("in.npy", np.ones((1, 2, 2), dtype))
    apply("in.npy out.npy --expr (in(x,y)+1e8)-1e8 --precision", precision, backend)
    assert_same(np.load("out.npy"), np.full((1, 2, 2), wanted, "f8" if dtype == "f8" else "f4"))


def with_table(expression, shape, *options, **settings):
    frames = saved("in.npy", noise((6, 8, 12), "u1"))
    table = saved("t.npy", noise(shape, "u1", seed=1))
    words = ["--expr", expression, "--table", "gain=t.npy"]
    return frames, table, apply("in.npy out.npy", words, *options, **settings).messages


@pytest.mark.parametrize(
    ("expression", "shape"),
    [
        ("gain(frame)", (4,)),
        ("frame > 1 ? gain(frame) : 0", (5,)),
        ("gain(frame - 1)", (6,)),
        ("gain(x)", (8,)),
        ("gain(x, y)", (7, 12)),
        ("gain(x, y)", (12, 8)),
        ("gain(y, x)", (8, 12)),
        ("gain(x + 1, y)", (8, 12)),
        ("gain(x, y, frame)", (5, 8, 12)),
        ("linear(gain, frame / 2.0)", (3,)),
    ],
)
def test_a_table_that_is_too_small_is_named(backend, expression, shape):
    *_, messages = with_table(expression, shape, backend, status=(1, 2))
    assert f"'gain' has the shape {shape}" in messages
    assert "8, 12)" in messages.partition(str(shape))[2]
    assert not Path("out.npy").exists()


def test_a_border_says_what_lies_outside():
    _, table, _ = with_table("gain(frame)", (4,), "--border nearest")
    assert_same(np.load("out.npy")[:, 0, 0], table[[0, 1, 2, 3, 3, 3]].astype("f4"))


def test_a_read_that_does_not_happen_is_no_fault(backend):
    _, table, _ = with_table("frame > 0 && frame < 5 ? gain(frame - 1) : 0", (4,), backend)
    assert_same(np.load("out.npy")[:, 0, 0], np.array([0, *table, 0], "f4"))


def test_a_range_needs_only_its_own_part_of_a_table():
    _, table, _ = with_table("gain(frame)", (4,), "--start 1 --frames 3")
    assert_same(np.load("out.npy")[:, 0, 0], table[1:].astype("f4"))


def test_a_look_up_by_value_follows_the_border():
    frames, table, _ = with_table("gain(in(x, y))", (100,))
    assert_same(np.load("out.npy"), np.pad(table, (0, 156))[frames].astype("f4"))
