"""Gives 8-bit 4:2:0 Y4M to the peers that run in VapourSynth."""

from typing import Any

import numpy as np
import vapoursynth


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
