"""Counts, lengths of time and types, as users type them."""

import numpy as np
import pytest
from media import headrace, simulate, smoke

TONE = "- --array line:2:0.1 --direction 0,0,0.1,100"
BYTES_PER_SAMPLE = 2 * 4


@pytest.mark.parametrize("steps", ["10", "010", "+10", "0xA", "1e1", "10.0"])
def test_a_count_in_any_notation(steps):
    smoke("heat.npy --size 8x8 --field heat --every 1 --backend cpu --steps", steps)
    assert len(np.load("heat.npy")) == 10


@pytest.mark.parametrize("steps", ["0", "-3", "2.5", "ten", "1,000", "0x", "nan", "1e30"])
def test_a_wrong_count_names_its_range(steps):
    result = smoke("null --size 8x8", f"--steps={steps}", status=2)
    assert f"--steps: '{steps}' is not a whole number from 1 to" in result.messages


@pytest.mark.parametrize("length", ["0.25", ".25", "0.25s", "0:00.25", "1/4", "25e-2"])
def test_a_length_of_time_in_any_notation(length):
    assert len(simulate(TONE, "--rate 8000 --seconds", length).stdout) == 2000 * BYTES_PER_SAMPLE


@pytest.mark.parametrize("length", ["0", "-1", "soon", "1/0", "5ms", "inf"])
def test_a_wrong_length_of_time_names_its_range(length):
    result = simulate(TONE, f"--seconds={length}", status=2)
    assert f"--seconds: '{length}' is not a number of seconds from" in result.messages


@pytest.mark.parametrize(
    ("name", "dtype"), [("s16", "i2"), ("Int32", "i4"), ("float32", "f4"), ("double", "f8")]
)
def test_a_type_has_the_same_names_for_frames_and_for_sound(name, dtype):
    values = np.arange(8000, dtype=dtype)
    values.tofile("in.raw")
    headrace("apply in.raw out.npy --shape 4000x2 --expr in(x,y) --backend cpu --dtype", name)
    assert np.array_equal(np.load("out.npy").ravel(), values)
    result = headrace(
        "beam steer in.raw null --array line:2:0.1 --azimuth 0 --rate 8000 --dtype", name
    )
    assert "0.50 s of sound" in result.messages


def test_a_batch_of_pictures_has_a_lower_limit_than_one_of_sound():
    result = smoke("null --size 8x8 --batch 257", status=2)
    assert "a batch is at most 256 frames, not 257" in result.messages
    assert len(simulate(TONE, "--rate 8000 --batch 0x1000").stdout) == 8000 * BYTES_PER_SAMPLE
