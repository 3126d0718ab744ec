#!/usr/bin/env python3
"""Prints, as JSON, when Frigate's detector finds motion, and the wall and CPU time of settling it.

usage: motion_events_frigate.py CHECKOUT CLIP WIDTH HEIGHT LEAD_IN_SECONDS
"""

import importlib
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import chain, cycle, islice
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import numpy as np
from numpy.typing import NDArray

SETTLING_S = 120
# Frigate's defaults. It examines a few frames a second, whatever the camera's rate.
RATE = 5
SETTINGS = {
    "enabled": True,
    "threshold": 30,
    "lightning_threshold": 0.8,
    "skip_motion_threshold": None,
    "improve_contrast": True,
    "contour_area": 10,
    "frame_alpha": 0.01,
    "frame_height": 100,
}


def make_detector(checkout: str, width: int, height: int) -> Any:
    # These would import most of Frigate, for some type names and one function.
    for name in ("camera", "config", "config.config", "util"):
        sys.modules[f"frigate.{name}"] = MagicMock()
    sys.modules["frigate.util.image"] = MagicMock(grab_cv2_contours=lambda found: found[0])
    sys.path.insert(0, checkout)
    module = importlib.import_module("frigate.motion.improved_motion")
    everywhere = np.full((height, width), 255, np.uint8)
    config = SimpleNamespace(**SETTINGS, mask=everywhere, rasterized_mask=everywhere)
    fixed_camera = SimpleNamespace(autotracker_enabled=SimpleNamespace(value=False))
    return module.ImprovedMotionDetector((height, width), config, RATE, fixed_camera)


def pictures_of(clip: str, width: int, height: int) -> Iterator[NDArray[np.uint8]]:
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", clip, "-vf", f"fps={RATE}"]
    command += ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as decoder:
        assert decoder.stdout
        while planes := decoder.stdout.read(width * height * 3 // 2):
            yield np.frombuffer(planes, np.uint8).reshape(-1, width)
    if decoder.returncode:
        sys.exit(f"ffmpeg could not read {clip}")


def main(checkout: str, clip: str, width: int, height: int, lead_in_s: int) -> None:
    detector = make_detector(checkout, width, height)
    pictures = pictures_of(clip, width, height)
    lead_in = list(islice(pictures, lead_in_s * RATE))
    # Its model starts black, and gives false motion for half a minute or more. A camera that has
    # run all day would not.
    start = time.perf_counter(), time.process_time()
    for picture in islice(cycle(lead_in), SETTLING_S * RATE):
        detector.detect(picture)
    settling = time.perf_counter() - start[0], time.process_time() - start[1]
    spans = [
        (frame / RATE, (frame + 1) / RATE)
        for frame, picture in enumerate(chain(lead_in, pictures))
        # Frigate does not look for objects in the boxes while it calibrates.
        if detector.detect(picture) and not detector.is_calibrating()
    ]
    print(json.dumps({"spans": spans, "settling": settling}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
