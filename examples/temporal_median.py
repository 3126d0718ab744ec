#!/usr/bin/env python3
"""Removes sparks from a simulated recording. Needs NumPy, and headrace on the PATH."""

import subprocess
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
y, x = np.mgrid[:240, :320]
rings = 600 + 400 * np.cos(np.hypot(x - 160, y - 120) / 6)
frames = random.poisson(rings, (50, 240, 320)).astype(np.uint16)
frames[random.random(frames.shape) < 0.01] = 60_000
np.save("sparks.npy", frames)

kernel = str(Path(__file__).with_name("temporal_median.kernel"))
options = ["--kernel", kernel, "--overwrite"]
# The first frames have too little past to lose their sparks, which would set the video's range.
for output in (["median.npy"], ["median.mp4", "--range", "0,1200"]):
    subprocess.run(["headrace", "apply", "sparks.npy", *output, *options], check=True)

windows = np.lib.stride_tricks.sliding_window_view(frames, 5, axis=0)
np.testing.assert_array_equal(np.load("median.npy")[4:], np.median(windows, axis=-1))
print("median.npy equals NumPy's median; median.mp4 shows it")
