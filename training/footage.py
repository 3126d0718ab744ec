#!/usr/bin/env python3
"""Make the clips that mc's network learns from: N.true.y4m, and N.woven.y4m, its interlaced form.

A quarter are cut from the videos, and the rest are drawn. They get the cuts, fades, noise and
compression that real footage has. A clip depends only on its number and the files.
"""

import argparse
import functools
import subprocess
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import scenes
from scenes import FRAMES, HEIGHT, WIDTH, Array, Random, spread

RAW = ["-f", "rawvideo", "-s", f"{WIDTH}x{HEIGHT}", "-r", "50"]


def ffmpeg(data: bytes, *arguments: object) -> bytes:
    command = ["ffmpeg", "-v", "fatal", "-y", "-threads", "1", *map(str, arguments)]
    return subprocess.run(command, input=data, check=True, stdout=subprocess.PIPE).stdout


@functools.cache
def frames_of(video: Path) -> list[Array]:
    capture = cv2.VideoCapture(str(video))
    frames: list[Array] = []
    while len(frames) < 400 and (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return frames


def cut_scene(random: Random, videos: Sequence[Path], count: int = FRAMES) -> Array:
    frames = frames_of(videos[int(random.integers(len(videos)))])
    step = int(random.choice([1, 1, 1, 2]))
    start = random.integers(len(frames) - step * count)
    clip = frames[start::step][:count]
    if random.random() < 0.25:
        clip = [np.ascontiguousarray(frame.swapaxes(0, 1)) for frame in clip]
    least = max(HEIGHT / clip[0].shape[0], WIDTH / clip[0].shape[1])
    scale = max(least, 1 if random.random() < 0.55 else spread(random, 0.35, 1.2))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    scaled = np.array([cv2.resize(frame, None, None, scale, scale, method) for frame in clip])
    top = int(random.triangular(0, 0.5, 1) * (scaled.shape[1] - HEIGHT))
    left = int(random.triangular(0, 0.5, 1) * (scaled.shape[2] - WIDTH))
    crop = scaled[:, top : top + HEIGHT, left : left + WIDTH].astype(np.float32)
    return crop[:: random.choice([1, -1]), :: random.choice([1, -1]), :: random.choice([1, -1])]


def edit(random: Random, frames: Array, videos: Sequence[Path]) -> Array:
    """A cut, a dissolve, a fade, flicker, held frames or changing blur; or nothing."""
    count = len(frames)
    time = np.arange(count).reshape(-1, 1, 1, 1)
    kind = random.random()
    if kind < 0.08:
        return np.where(
            time < random.integers(2, count - 2), frames, cut_scene(random, videos, count)
        )
    if kind < 0.12:
        share = time / spread(random, count, 60)
        return np.asarray(
            frames + share * (cut_scene(random, videos, count) * random.integers(2) - frames)
        )
    if kind < 0.17:
        return np.asarray(frames * random.normal(1, spread(random, 0.003, 0.05), time.shape))
    if kind < 0.24:
        shown = np.cumsum(random.random(count) < random.uniform(0.2, 0.8)) % count
        return np.asarray(frames[shown])
    if kind < 0.39:  # a shaking hand blurs some frames far more than others
        most = spread(random, 0.5, 4)
        blurs = 0.1 + (random.normal(0.2, 0.6, (count, 1)) * random.uniform(0.1, 1, 2) * most).clip(
            0
        )
        pairs = zip(frames, blurs, strict=True)
        return np.array([cv2.GaussianBlur(frame, (0, 0), x, sigmaY=y) for frame, (y, x) in pairs])
    return frames


def add_noise(random: Random, frames: Array) -> Array:
    noise = random.standard_normal(frames.shape, np.float32)
    noise = noise * random.uniform(0.3, 1) + noise[..., :1]
    if random.random() < 0.5:
        noise = np.array([cv2.blur(frame, (2, int(random.integers(1, 3)))) for frame in noise])
    return np.asarray(frames + noise * spread(random, 0.4, 6))


def write_clip(random: Random, frames: Array, noisy: float, coded: float, stem: Path) -> None:
    """`noisy` and `coded` are the chances that the true frames get noise and H.264's marks."""
    if random.random() < 0.15:  # interlaced cameras add each row to the next
        frames = (frames + np.concatenate([frames[:, 1:], frames[:, -1:]], axis=1)) / 2
    if random.random() < 0.3:
        frames = frames * random.uniform(0.3, 1)
    if random.random() < noisy:
        frames = add_noise(random, frames)
    data = np.rint(frames).clip(0, 255).astype(np.uint8).tobytes()
    source = [*RAW, "-pix_fmt", "bgr24", "-i", "-", "-pix_fmt", "yuv420p"]
    if random.random() < coded:
        codec = ["-preset", "fast", "-crf", random.integers(14, 29), "-bf", random.choice([0, 3])]
        data, source = ffmpeg(data, *source, *codec, "-f", "h264", "-"), ["-r", "50", "-i", "-"]
    true, woven = stem.with_suffix(".true.y4m"), stem.with_suffix(".woven.y4m")
    ffmpeg(data, *source, true)
    data, source = b"", ["-i", str(true), "-vf", "tinterlace=interleave_top,setfield=tff"]
    if random.random() < 0.22:
        codec = ["-q:v", random.integers(2, 7), "-flags", "+ildct+ilme", "-top", 1]
        data, source = ffmpeg(data, *source, *codec, "-f", "mpeg2video", "-"), ["-i", "-"]
    ffmpeg(data, *source, "-fps_mode", "passthrough", woven)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("videos", type=Path, help="a folder of progressive videos")
    parser.add_argument("output", type=Path, help="a folder; clips already there are kept")
    parser.add_argument("--clips", type=int, default=1080)
    arguments = parser.parse_args()
    photos = [np.asarray(cv2.imread(str(path))) for path in sorted(arguments.photos.iterdir())]
    videos = sorted(arguments.videos.iterdir())
    arguments.output.mkdir(exist_ok=True)
    for number in range(arguments.clips):
        stem = arguments.output / f"{number:04}"
        if stem.with_suffix(".woven.y4m").exists():
            continue
        random = np.random.default_rng(number)
        # Beside the frames: the chances of noise and of compression.
        match number % 12:
            case 0 | 1 | 2:
                clip = edit(random, cut_scene(random, videos), videos), 0.15, 0.15
            case 3:
                clip = scenes.draw_screen(random, photos), 0.1, 0.4
            case 4:
                clip = scenes.draw_still(random, photos), 1, 0.2
            case 5:
                clip = scenes.draw_edges(random, photos), 0.3, 0.3
            case _:
                clip = edit(random, scenes.draw_scene(random, photos), videos), 0.55, 0.55
        write_clip(random, *clip, stem)


if __name__ == "__main__":
    main()
