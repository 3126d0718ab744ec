#!/usr/bin/env python3
"""Writes what a detector would record of a powder that changes its phase while it is heated.

The files are scan.npy, darks.npy, flats.npy and mask.npy, for docs/detectors.md.
"""

import numpy as np
from numpy.typing import NDArray

SIDE, FRAMES, CALIBRATION_FRAMES = 256, 200, 40
random = np.random.default_rng(0)
y, x = np.indices((SIDE, SIDE))
radius = np.hypot(x - 128, y - 128)

offset = random.normal(100, 3, radius.shape) + random.normal(0, 15, SIDE)
gain = random.normal(1, 0.05, radius.shape) * np.where((x // 64 + y // 128) % 2, 1.2, 0.9)
is_hot = random.random(radius.shape) < 0.001
is_behind_beamstop = (radius < 12) | ((abs(x - 128) < 3) & (y > 128))


def ring(at: float) -> NDArray[np.float64]:
    return np.asarray(np.exp(-(((radius - at) / 2) ** 2)))


def record(name: str, photons: NDArray[np.float64]) -> None:
    counts = offset + gain * random.poisson(photons) + random.normal(0, 4, photons.shape)
    np.save(name, np.where(is_hot, 60000, counts).round().astype(np.uint16))


changed = 1 / (1 + np.exp((90 - np.arange(FRAMES)[:, None, None]) / 12))
pattern = 40 * np.exp(-radius / 50) + (1 - changed) * 60 * ring(60) + changed * 35 * ring(90)
record("scan.npy", pattern * ~is_behind_beamstop)
record("darks.npy", np.zeros((CALIBRATION_FRAMES, SIDE, SIDE)))
record("flats.npy", np.full((CALIBRATION_FRAMES, SIDE, SIDE), 2000.0))
np.save("mask.npy", is_hot | is_behind_beamstop)
