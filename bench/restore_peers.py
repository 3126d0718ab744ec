#!/usr/bin/env python3
"""Deinterlaces 8-bit 4:2:0 Y4M, top field first, with QTGMC at a setting that smooths noise.

usage: restore_peers.py IN.y4m OUT.y4m

It needs Python 3.12, with vapoursynth, vsjetpack, and vapoursynth-mvtools, -mvutensils, -resize2,
-znedi3 and -zsmooth from PyPI.
"""

import os
import sys

import vapoursynth
from vapoursynth_clips import read_y4m
from vsdeinterlace import QTempGaussMC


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
