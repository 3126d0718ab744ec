"""Video as arrays, and as files for the command."""

from pathlib import Path

import numpy as np
from media import TOP_FIRST, ffmpeg, pattern


def read_y4m(path):
    """The planes of 8-bit 4:2:0."""
    header, _, body = Path(path).read_bytes().partition(b"\n")
    width, height = (int(word[1:]) for word in header.split()[1:3])
    luma = width * height
    frames = np.frombuffer(body, np.uint8).reshape(-1, len("FRAME\n") + luma * 3 // 2)
    y, u, v = np.split(frames[:, len("FRAME\n") :], [luma, luma * 5 // 4], axis=1)
    small = (-1, height // 2, width // 2)
    return y.reshape(-1, height, width), u.reshape(small), v.reshape(small)


def interlaced(path="in.y4m", seconds=0.8, size="96x64"):
    ffmpeg(pattern(size, seconds=seconds), "-vf", TOP_FIRST, path)
    return read_y4m(path)


def assert_same_planes(got, expected):
    assert len(got) == len(expected)
    for one, other in zip(got, expected, strict=True):
        np.testing.assert_array_equal(one, other)
