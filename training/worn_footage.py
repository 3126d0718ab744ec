#!/usr/bin/env python3
"""Make the denoiser's examples: worn clips, as its own kernels see them, beside the truth.

An example depends only on its number and the files. The programs are looked for on the PATH.
"""

import argparse
import functools
import multiprocessing
import subprocess
from collections.abc import Sequence
from pathlib import Path

import cv2
import footage
import numpy as np
import scenes
from constants import DENOISE
from scenes import HEIGHT, WIDTH, Array, Random, spread
from wear import Video, Wear, wear_out

FRAMES = 16
# The examples that are made of each scene.
WEARS = 3
NEIGHBOURS = DENOISE["kNeighbours"]
QUANTILES = 5 * DENOISE["kStatistics"]
TILE_ROWS, TILE_COLUMNS = HEIGHT // 2, WIDTH // 2
# BT.601, from blue, green and red.
TO_YUV = np.array([[25, 128.6, 65.5], [112, -74.2, -37.8], [-18.2, -93.8, 112]], np.float32) / 255


@functools.cache
def photos_in(folder: Path) -> list[Array]:
    return [np.asarray(cv2.imread(str(path))) for path in sorted(folder.iterdir())]


def camera_grain(random: Random, frames: Array) -> Array:
    """What a good camera leaves, which belongs to the picture."""
    grain = random.standard_normal((*frames.shape[:3], 1), np.float32)
    grain = grain + random.uniform(0, 0.8) * random.standard_normal(frames.shape, np.float32)
    blur = spread(random, 0.2, 0.9)
    grain = np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame in grain])
    return np.asarray(grain * (random.uniform(0.3, 2.1) / grain.std()))


def zoomed(planes: Array, scale: Array) -> Array:
    rows, columns = planes.shape[-2:]
    flat = planes.reshape(-1, rows, columns)
    larger = [cv2.resize(plane, None, None, *scale, cv2.INTER_CUBIC) for plane in flat]
    return np.array(larger)[:, :rows, :columns].reshape(planes.shape)


def film(random: Random, photos: Sequence[Array], videos: Sequence[Path]) -> Video:
    """Clean frames. Many are soft, as tapes and close-ups are."""
    kind = random.random()
    if kind < 0.04:
        frames = scenes.draw_screen(random, photos, FRAMES)
    elif kind < 0.42:
        frames = footage.edit(random, footage.cut_scene(random, videos, FRAMES), videos)
    else:
        frames = footage.edit(random, scenes.draw_scene(random, photos, FRAMES), videos)
    frames = np.ascontiguousarray(frames, np.float32)
    if random.random() < 0.4:
        blur = spread(random, 0.5, 2.5)
        tall = blur * random.choice([1, 1, 0.3])
        frames = np.array([cv2.GaussianBlur(frame, (0, 0), blur, sigmaY=tall) for frame in frames])
    if random.random() < 0.4:
        contrast = random.uniform(0.3, 1)
        frames = frames * contrast + random.uniform(0, 255 * (1 - contrast))
    if random.random() < 0.1:
        frames[:, : random.integers(60)] = 0
        frames[:, :, WIDTH - random.integers(30) :] = 0
    if random.random() < 0.5:
        frames += camera_grain(random, frames)
    yuv = frames.clip(0, 255) @ TO_YUV.T + np.array([16, 128, 128], np.float32)
    halves = [cv2.resize(frame, None, None, 0.5, 0.5, cv2.INTER_AREA) for frame in yuv]
    video = Video(yuv[..., 0], np.array(halves).transpose(0, 3, 1, 2)[:, 1:])
    if random.random() < 0.4:
        codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", random.integers(14, 29)]
        video = video.coded(False, *codec, "-bf", random.choice([0, 3]))
    if random.random() < 0.2:
        scale = random.uniform(1, 1.8, 2)
        video = Video(zoomed(video.luma, scale), zoomed(video.chroma, scale))
    return Video(np.rint(video.luma).clip(0, 255), np.rint(video.chroma).clip(0, 255))


def woven(planes: Array) -> Array:
    frames = planes[::2].copy()
    frames[..., 1::2, :] = planes[1::2, ..., 1::2, :]
    return frames


def fields_of(planes: Array) -> Array:
    """Of a picture for each field."""
    return np.array([plane[..., i % 2 :: 2, :] for i, plane in enumerate(planes)])


def run(data: bytes, *command: object) -> bytes:
    return subprocess.run(
        list(map(str, command)), input=data, check=True, stdout=subprocess.PIPE
    ).stdout


def tiles(planes: Array, scale: int) -> Array:
    """From pictures, channels, rows and columns."""
    rows, columns = TILE_ROWS // scale, TILE_COLUMNS // scale
    count, channels, height, _ = planes.shape
    split = planes.reshape(count, channels, height // rows, rows, -1, columns)
    return split.transpose(0, 2, 4, 1, 3, 5).reshape(-1, channels, rows, columns)


def write_example(random: Random, truth: Video, is_worn: bool, path: Path) -> None:
    kind = random.choice(["deinterlaced", "progressive", "interlaced"], p=[0.68, 0.24, 0.08])
    is_woven = kind != "progressive"
    clean = Video(woven(truth.luma), woven(truth.chroma)) if is_woven else truth
    wear = (
        wear_out(random, clean, is_woven) if is_worn else Wear(clean, np.zeros(2), np.zeros(4), 0)
    )
    seen = wear.video
    if kind == "deinterlaced":
        method = random.choice(["mc", "bwdif"], p=[0.9, 0.1])
        flags = ["--method", method, "--content", "video", "--field-order", "tff"]
        flags += ["--backend", "cpu", "--threads", 1, "--quiet"]
        seen = seen.like(run(seen.as_y4m(True), "headrace", "deinterlace", "-", "-", *flags))
    elif kind == "progressive" and random.random() < 0.15:  # repeats, noise and all
        shown = (np.arange(FRAMES) * random.choice([0.4, 0.5, 0.8])).astype(int)
        seen, truth = (Video(one.luma[shown], one.chroma[shown]) for one in (seen, truth))
    clip = seen.as_y4m(kind == "interlaced")
    if kind == "interlaced":
        seen = Video(*(fields_of(planes.repeat(2, 0)) for planes in (seen.luma, seen.chroma)))
        truth = Video(fields_of(truth.luma), fields_of(truth.chroma))
    seen, truth = seen.as_bytes(), truth.as_bytes()

    chosen = sorted({6, 9, int(random.integers(FRAMES))}) if wear.levels[0] > 0 else [7]
    data = np.frombuffer(run(clip, "headrace_residuals", "-", *chosen), np.uint8)
    quantiles = []
    luma: list[Array] = []
    chroma: list[Array] = []
    for picture in range(FRAMES):
        quantiles.append(data[: 8 * QUANTILES].view(np.float32))
        data = data[8 * QUANTILES :]
        if picture not in chosen:
            continue
        for examples, own, true in [
            (luma, seen.luma[picture], truth.luma[picture]),
            *zip([chroma] * 2, seen.chroma[picture], truth.chroma[picture], strict=True),
        ]:
            residuals, data = np.split(data, [NEIGHBOURS * own.size])
            examples.append(np.concatenate([[true, own], residuals.reshape(-1, *own.shape)]))
    np.savez(
        path,
        luma=tiles(np.array(luma), 1),
        chroma=tiles(np.array(chroma), 2),
        pictures=chosen,
        quantiles=quantiles,
        levels=wear.levels,
        knots=wear.knots,
        blocking=wear.blocking,
    )


def make_examples(folders: argparse.Namespace, scene: int) -> None:
    cv2.setNumThreads(1)
    random = np.random.default_rng([1, scene])
    truth = film(random, photos_in(folders.photos), sorted(folders.videos.iterdir()))
    for number in range(scene * WEARS, (scene + 1) * WEARS):
        is_worn = number % WEARS > 0 or random.random() < 0.15
        write_example(random, truth, is_worn, folders.output / f"{number:05}.npz")
        truth = Video(truth.luma[::-1], truth.chroma[::-1, ::-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("videos", type=Path, help="a folder of progressive videos")
    parser.add_argument("output", type=Path, help="a folder")
    parser.add_argument("--scenes", type=int, default=2000)
    arguments = parser.parse_args()
    arguments.output.mkdir(exist_ok=True)
    # Read once, for all processes.
    photos_in(arguments.photos)
    for video in arguments.videos.iterdir():
        footage.frames_of(video)
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.map(functools.partial(make_examples, arguments), range(arguments.scenes), 1)


if __name__ == "__main__":
    main()
