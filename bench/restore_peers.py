#!/usr/bin/env python3
"""Deinterlaces 8-bit 4:2:0 Y4M, top field first, with QTGMC at a setting that smooths noise.

usage: restore_peers.py IN.y4m OUT.y4m

It needs Python 3.12, with vapoursynth, vsjetpack, and vapoursynth-mvtools, -mvutensils, -resize2,
-znedi3 and -zsmooth from PyPI.
"""

import os
import sys
from typing import Any

import numpy as np
import vapoursynth
from vsdeinterlace import QTempGaussMC


def read_y4m(path: str) -> Any:
    with open(path, "rb") as file:
        header = file.readline()
    tags = {word[:1]: word[1:] for word in header.split()}
    width, height = int(tags[b"W"]), int(tags[b"H"])
    size = width * height
    marker = len("FRAME\n")
    frames = np.memmap(path, np.uint8, "r", len(header)).reshape(-1, marker + size * 3 // 2)

    def fill(n: int, f: Any) -> Any:
        frame = f.copy()
        for plane, samples in enumerate(np.split(frames[n, marker:], [size, size * 5 // 4])):
            target = np.asarray(frame[plane])
            target[:] = samples.reshape(target.shape)
        return frame

    blank = vapoursynth.core.std.BlankClip(
        None, width, height, vapoursynth.YUV420P8, len(frames), 25, 1, keep=True
    )
    return blank.std.ModifyFrame(blank, fill).std.SetFieldBased(vapoursynth.FIELD_TOP)


def main(source: str, target: str) -> None:
    vapoursynth.core.num_threads = len(os.sched_getaffinity(0))
    # With its usual thresholds, tape noise counts as a cut and nothing is smoothed.
    qtgmc = QTempGaussMC().analyze(thscd=(800, 60))
    qtgmc = qtgmc.source_match(mode=QTempGaussMC.SourceMatchMode.REFINED)
    clip = qtgmc.sharpen(strength=0).final(tr=3, thsad=640).deinterlace(read_y4m(source), tff=True)
    with open(target, "wb") as file:
        clip.output(file, y4m=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
