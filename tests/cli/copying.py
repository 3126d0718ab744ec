"""Passes frames through a job unchanged, so that only the files are tested."""

import numpy as np
from arrays import identity_map
from media import remap

SHAPE = (7, 21, 34)
UNCHANGED = "--map same.map.npy --interpolation nearest"


def copy(*arguments, shape=SHAPE[1:], **options):
    np.save("same.map", identity_map(*shape))
    return remap(*arguments, UNCHANGED, **options)


def read(*arguments, **options):
    result = copy(arguments[0], "read.npy --overwrite", *arguments[1:], **options)
    result.frames = np.load("read.npy")
    return result
