#!/usr/bin/env python3
"""Finds boxes in a 4:2:0 Y4M file with OpenCV's MOG2, and prints its frames a second.

usage: motion_peers.py FILE.y4m FRAMES
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

LEAST_AREA = 200
Picture = NDArray[np.uint8]


def boxes_in(mask: Picture) -> Any:
    """Rows of left, top, width and height."""
    blobs = cv2.connectedComponentsWithStats(mask)[2][1:]
    return blobs[blobs[:, cv2.CC_STAT_AREA] >= LEAST_AREA, :4]


class Subtractor:
    """OpenCV's defaults, with shadows left out and specks opened away."""

    def __init__(self, method: str) -> None:
        self.model = getattr(cv2, f"createBackgroundSubtractor{method}")()
        self.model_seconds = 0.0

    def mask(self, picture: Picture) -> Any:
        start = time.perf_counter()
        verdicts = self.model.apply(picture)
        self.model_seconds += time.perf_counter() - start
        _, moving = cv2.threshold(verdicts, 254, 255, cv2.THRESH_BINARY)
        return cv2.morphologyEx(moving, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


@contextmanager
def without_stdout() -> Iterator[None]:
    sys.stdout.flush()
    with open(os.dup(1), "wb") as kept, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 1)


class Subsense:
    """BGSLibrary's SuBSENSE with its defaults. It cleans its own mask."""

    def __init__(self) -> None:
        import pybgs

        # It keeps its settings in ./config, and prints a line when it is made and destroyed.
        with tempfile.TemporaryDirectory() as folder, chdir(folder), without_stdout():
            os.mkdir("config")
            self.model = pybgs.SuBSENSE()
        self.model_seconds = 0.0

    def __del__(self) -> None:
        with without_stdout():
            self.model = None

    def mask(self, picture: Picture) -> Any:
        start = time.perf_counter()
        moving = self.model.apply(picture)
        self.model_seconds += time.perf_counter() - start
        return moving


def main(path: str, count: str) -> None:
    cv2.setNumThreads(len(os.sched_getaffinity(0)))
    subtractor = Subtractor("MOG2")
    start = time.perf_counter()
    with open(path, "rb") as file:
        header = {word[:1]: word[1:] for word in file.readline().split()}
        planes = np.empty((int(header[b"H"]) * 3 // 2, int(header[b"W"])), np.uint8)
        for _ in range(int(count)):
            file.readline()
            file.readinto(planes.data)
            boxes_in(subtractor.mask(cv2.cvtColor(planes, cv2.COLOR_YUV2BGR_I420)))
    seconds = time.perf_counter() - start
    print(int(count) / seconds, int(count) / subtractor.model_seconds, cv2.__version__)


if __name__ == "__main__":
    main(*sys.argv[1:])
