#!/usr/bin/env python3
"""Integrates azimuthal.py's frames with pyFAI. For each method it prints a line: the method, its
frames a second once its table is made, and the relative error that 99% of its rings are within.

usage: azimuthal_peers.py cpu|gpu FOLDER FRAMES
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from pyFAI.method_registry import IntegrationMethod

PIXEL_MM = 0.075


def methods_for(device: str) -> list[Any]:
    if device == "cpu":
        return list(IntegrationMethod.select_method(1, "no", "*", "cython", degradable=False))
    on_opencl = IntegrationMethod.select_method(1, "no", "csr", "opencl", degradable=False)
    return [method for method in on_opencl if method.target_type == "gpu"][:1]


def main(device: str, folder: str, count: str) -> None:
    job = np.load(Path(folder, "job.npz"))
    mask, curve = job["mask"], job["curve"]
    frames = np.memmap(Path(folder, "scan.raw"), np.uint16, "r", shape=(int(count), *mask.shape))
    pixel = PIXEL_MM / 1000
    detector = Detector(pixel, pixel, max_shape=mask.shape)
    # As the detector's own, the mask is not checked again for each frame.
    detector.mask = mask
    # pyFAI counts from a pixel's corner.
    poni1, poni2 = (job["centre"] + 0.5) * pixel
    settings = {"unit": "r_mm", "radial_range": (0, len(curve) * PIXEL_MM), "safe": False}
    for method in methods_for(device):
        integrator = AzimuthalIntegrator(0.1, poni1, poni2, detector=detector)
        settings |= {"method": method, "correctSolidAngle": False}
        first = integrator.integrate1d(np.asarray(frames[0]), len(curve), **settings)
        start = time.perf_counter()
        for frame in frames.view(np.ndarray):
            integrator.integrate1d(frame, len(curve), **settings)
        rate = len(frames) / (time.perf_counter() - start)
        print(method.algo_lower, rate, np.nanpercentile(abs(first.intensity / curve - 1), 99))


if __name__ == "__main__":
    main(*sys.argv[1:])
