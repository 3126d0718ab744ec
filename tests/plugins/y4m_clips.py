"""Y4M files as VapourSynth's clips, whose wheel has no source filter."""

import re
from pathlib import Path

import numpy as np
import vapoursynth as vs


def read(path):
    header, _, body = Path(path).read_bytes().partition(b"\n")
    tags = {word[0]: word[1:] for word in header.decode().split()}
    chroma, bits = re.match(r"(mono|\d+)(?:p?(\d+)$)?", tags["C"]).groups()
    name = f"GRAY{bits or 8}" if chroma == "mono" else f"YUV{chroma}P{bits or 8}"
    rate, aspect = (tuple(map(int, tags[key].split(":"))) for key in "FA")
    blank = vs.core.std.BlankClip(
        None, int(tags["W"]), int(tags["H"]), getattr(vs, name), 1, *rate, keep=True
    )
    frames = np.frombuffer(body, np.uint8).reshape(-1, 6 + len(samples(blank.get_frame(0))))
    blank *= len(frames)

    def fill(n, f):
        frame, rest = f.copy(), frames[n, 6:]
        for plane in map(np.asarray, frame):
            plane[:] = rest[: plane.nbytes].view(plane.dtype).reshape(plane.shape)
            rest = rest[plane.nbytes :]
        return frame

    clip = blank.std.ModifyFrame(blank, fill).std.SetFieldBased("pbt".index(tags["I"]))
    return clip.std.SetFrameProps(_SARNum=aspect[0], _SARDen=aspect[1])


def samples(frame):
    return b"".join(np.asarray(plane).tobytes() for plane in frame)


def all_samples(clip):
    return [samples(frame) for frame in clip.frames()]
