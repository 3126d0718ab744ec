#!/usr/bin/env python3
"""Inverse telecine of 8-bit 4:2:0 Y4M with VIVTC, to raw frames on standard output.

usage: cadence_peer.py IN.y4m t|b|p [CYCLE...]

It needs Python 3.12, with vapoursynth and vapoursynth-vivtc from PyPI.
"""

import sys

from vapoursynth_clips import read_y4m


def main(source: str, scan: str, *cycles: str) -> None:
    clip = read_y4m(source).std.SetFieldBased("pbt".index(scan))
    if scan != "p":
        clip = clip.vivtc.VFM(order=int(scan == "t"))
    for cycle in cycles:
        clip = clip.vivtc.VDecimate(cycle=int(cycle))
    clip.output(sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
