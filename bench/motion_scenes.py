"""Makes outdoor clips from a still background. In each, only one passing walker is an event."""

import hashlib
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

RATE = 15
SECONDS = 30
FRAMES = RATE * SECONDS
LEAD_IN_S = 10  # for the programs to learn the scene
WALKER_START_S, WALKER_END_S = 18, 22
WALKING_SPEED = 0.8  # in body heights a second
STRIDE_HZ = 0.9
SHUTTER_S = 1 / 30
FRACTION_BITS = 4  # of the coordinates that OpenCV draws with

Image = NDArray[Any]  # BGR, from 0 to 255
Effect = Callable[[Iterable[Image], Generator], Iterator[Image]]


def fixed_point(*values: float) -> tuple[int, ...]:
    return tuple(round(value * 2**FRACTION_BITS) for value in values)


def stroke(
    image: Image, start: Iterable[float], end: Iterable[float], ink: Any, width: float
) -> None:
    ends = fixed_point(*start), fixed_point(*end)
    cv2.line(image, *ends, ink, max(1, round(width)), cv2.LINE_AA, FRACTION_BITS)


def blurred(image: Image, sigma: float) -> Any:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)


def veiled(picture: Image, opacity: Image, level: float) -> Image:
    return picture + np.minimum(opacity, 1)[..., None] * (level - picture)


def calm(pictures: Iterable[Image], random: Generator) -> Iterator[Image]:
    yield from pictures


def rain(pictures: Iterable[Image], random: Generator, drops: int, haze: float) -> Iterator[Image]:
    """A drop crosses the view within a frame. Near ones are few, long, wide and out of focus."""
    layers = ((1.0, 14, 1, 0.5, 0.16), (0.25, 35, 1, 0.8, 0.32), (0.03, 80, 3, 1.8, 0.3))
    for frame, picture in enumerate(pictures):
        height, width, _ = picture.shape
        gust = np.sin(0.9 * frame / RATE) * np.sin(0.37 * frame / RATE + 1)
        opacity = np.full((height, width), haze, np.float32)
        for share, length, thickness, sigma, strength in layers:
            streaks = np.zeros((height, width), np.uint8)
            for _ in range(random.poisson(drops * share * (1 + 0.3 * gust))):
                top = random.uniform((-length, -length), (width, height))
                slant = 0.25 + 0.12 * gust + random.normal(0, 0.03)
                fall = length * random.uniform(0.6, 1.4) * np.array([np.sin(slant), np.cos(slant)])
                stroke(streaks, top, top + fall, random.uniform(100, 255), thickness)
            opacity += blurred(streaks, sigma) * (strength / 255)
        yield veiled(picture, opacity, 235)


def snow(pictures: Iterable[Image], random: Generator) -> Iterator[Image]:
    """Flakes sway and drift with the wind. Near ones are larger and faster, and out of focus."""
    layers = ((500, 1, 25, 0.6, 0.7), (110, 3, 55, 0.9, 0.85), (12, 7, 120, 2.2, 0.7))
    flakes = [random.random((count, 5)).T for count, *_ in layers]
    for frame, picture in enumerate(pictures):
        height, width, _ = picture.shape
        times = np.array([[frame / RATE], [frame / RATE + SHUTTER_S]])
        wind = 0.3 * times + 0.5 * np.sin(0.6 * times)
        opacity = np.full((height, width), 0.08, np.float32)
        for (_, size, speed, sigma, strength), layer in zip(layers, flakes, strict=True):
            across, down, weight, phase, flutter = layer
            sway = 0.15 * np.sin((1.5 + 2.5 * flutter) * times + 2 * np.pi * phase)
            path = np.stack([wind + sway, (0.7 + 0.6 * weight) * times], axis=-1) * speed
            # They wrap round outside the picture.
            span = np.array([width + 40, height + 40])
            starts = (np.stack([across, down], axis=-1) * span + path[0]) % span - 20
            drawn = np.zeros((height, width), np.uint8)
            for start, step, heavy in zip(starts, path[1] - path[0], weight, strict=True):
                stroke(drawn, start, start + step, 255, size * (0.7 + 0.6 * heavy))
            opacity += blurred(drawn, sigma) * (strength / 255)
        yield veiled(picture, opacity, 245)


def flight(random: Generator, width: int, height: int) -> Image:
    """Places four times a frame, from an edge of the picture until the insect has left it."""
    middle = np.array([width, height]) / 2
    heading = random.uniform(0, 2 * np.pi)
    back = -np.array([np.cos(heading), np.sin(heading)])
    places = [middle + (middle + 20) * back / np.abs(back).max()]
    speed, turn = random.uniform(150, 600) / (4 * RATE), 0.0
    while np.all(np.abs(places[-1] - middle) < middle + 30):
        turn = 0.8 * turn + random.normal(0, 0.1)
        heading += turn
        step = speed * random.uniform(0.6, 1.4)
        places.append(places[-1] + step * np.array([np.cos(heading), np.sin(heading)]))
    return np.array(places)


def insects(pictures: Iterable[Image], random: Generator) -> Iterator[Image]:
    """One comes every two seconds on average. So near the lamp, it is bright and out of focus."""
    flying: list[tuple[Image, float]] = []
    for picture in pictures:
        height, width, _ = picture.shape
        if random.random() < 1 / (2 * RATE):
            flying.append((flight(random, width, height), random.uniform(4, 16)))
        opacity = np.zeros((height, width), np.float32)
        for places, size in flying:
            drawn = np.zeros((height, width), np.uint8)
            wingbeat = random.uniform(170, 255)
            stroke(drawn, places[0], places[1], wingbeat, size)
            stroke(drawn, places[1], places[2], wingbeat, size)
            opacity += blurred(drawn, size / 4) / 230
        flying = [(places[4:], size) for places, size in flying if len(places) >= 7]
        yield veiled(picture, opacity, 255)


def shake(pictures: Iterable[Image], random: Generator) -> Iterator[Image]:
    """The pole rings at its own frequencies, by up to five pixels in a gust."""
    times = np.arange(FRAMES) / RATE
    gusts = np.interp(times, np.arange(0, SECONDS + 1, 2), random.random(SECONDS // 2 + 1) ** 2)
    reach = 0.3 + 4.7 * gusts / gusts.max()

    def ringing(hertz: float) -> Image:
        phase = 2 * np.pi * hertz * times + np.cumsum(random.normal(0, 0.08, FRAMES))
        return np.asarray(reach * (0.8 * np.sin(phase) + 0.2 * np.sin(2.7 * phase)))

    poses = zip(ringing(1.3), 0.6 * ringing(1.7), 0.02 * ringing(1.3), strict=True)
    for picture, (right, down, degrees) in zip(pictures, poses, strict=True):
        height, width, _ = picture.shape
        # The zoom keeps the background's edges out of view.
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1.03)
        matrix[:, 2] += right, down
        yield cv2.warpAffine(picture, matrix, (width, height), flags=cv2.INTER_CUBIC)


def figure(tall: int, seconds: float, across: float, size: tuple[int, int]) -> Any:
    """A walker seen from the side, `across` pixels from the left, as premultiplied BGRA.

    The jacket is light and the jeans dark, so that on any ground a detector without colour sees it.
    """
    fine = 4
    unit = fine * tall
    canvas = np.zeros((fine * size[1], fine * size[0], 4), np.uint8)
    phase = 2 * np.pi * STRIDE_HZ * seconds
    hip = np.array([fine * across, unit * (0.54 - 0.012 * np.cos(2 * phase))])
    shoulder = hip + unit * np.array([0.015, -0.29])

    def bone(joint: Image, angle: float, length: float, width: float, *colour: float) -> Image:
        end = joint + unit * length * np.array([np.sin(angle), np.cos(angle)])
        stroke(canvas, joint, end, (*colour, 255), unit * width)
        return np.asarray(end)

    def limbs(swing: float, light: float) -> None:
        thigh = 0.42 * np.sin(swing) + 0.08
        shin = thigh - 0.1 - 0.85 * max(0, np.cos(swing + 0.5)) ** 2
        jeans, sleeve = light * np.array([50, 32, 24]), light * np.array([80, 128, 215])
        ankle = bone(bone(hip, thigh, 0.24, 0.095, *jeans), shin, 0.23, 0.07, *jeans)
        bone(ankle, shin + np.pi / 2, 0.075, 0.04, 30, 30, 32)
        arm = -0.4 * np.sin(swing)
        wrist = bone(bone(shoulder, arm, 0.17, 0.06, *sleeve), arm + 0.4, 0.14, 0.05, *sleeve)
        bone(wrist, arm + 0.4, 0.03, 0.04, 125, 145, 185)

    limbs(phase + np.pi, 0.7)
    bone(shoulder, -0.05, 0.26, 0.16, 70, 115, 200)
    bone(shoulder + unit * np.array([0.02, -0.16]), 0, 0.03, 0.1, 125, 145, 185)
    bone(shoulder + unit * np.array([0.005, -0.175]), -0.5, 0.02, 0.095, 30, 36, 46)
    limbs(phase, 1.0)
    return blurred(cv2.resize(canvas, size, interpolation=cv2.INTER_AREA), 0.6)


def with_walker(background: Image, tall: int, random: Generator) -> Iterator[Image]:
    """The walker comes from behind one fence and goes behind another, so never pops into view."""
    height, width, _ = background.shape
    reach = 0.22 * tall  # from the hip to the foremost or hindmost limb
    gap = round(WALKING_SPEED * tall * (WALKER_END_S - WALKER_START_S) - 2 * reach)
    left, top, band = (width - gap) // 2, round(0.66 * height) - tall, round(1.1 * tall)
    stage = background.astype(np.float32)
    panel = round(0.6 * tall)
    for start in (left - panel, left + gap):
        boards = np.repeat(random.uniform(0.8, 1.1, panel), tall // 12)[:panel]
        grain = blurred(random.normal(1, 0.15, (band, panel)) * boards, 0.8)
        stage[top : top + band, start : start + panel] = grain[..., None] * (88, 112, 134)
    for frame in range(FRAMES):
        picture, seconds = stage.copy(), frame / RATE
        if WALKER_START_S <= seconds < WALKER_END_S:
            across = WALKING_SPEED * tall * (seconds - WALKER_START_S) - reach
            walker = figure(tall, seconds, across, (gap, band))
            view = picture[top : top + band, left : left + gap]
            view[:] = view * (1 - walker[..., 3:] / 255) + walker[..., :3]
        yield picture


def in_infrared(pictures: Iterable[Image], width: int, height: int) -> Iterator[Image]:
    """Grey, and lit by a lamp beside the lens whose light fades with distance."""
    down, across = np.ogrid[:height, :width]
    distance = ((across / width - 0.5) / 0.5) ** 2 + ((down / height - 0.75) / 0.55) ** 2
    light = (0.12 + 0.7 * np.exp(-distance)).astype(np.float32)
    for picture in pictures:
        yield cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) * light, cv2.COLOR_GRAY2BGR)


@dataclass(frozen=True)
class Scene:
    effect: Effect
    size: tuple[int, int] = (640, 480)
    walker_height: int = 160  # enough for every program to find in calm weather
    night: bool = False


SCENES = {
    "calm": Scene(calm),
    "light-rain": Scene(partial(rain, drops=250, haze=0.02)),
    "heavy-rain": Scene(partial(rain, drops=1600, haze=0.1)),
    "snow": Scene(snow),
    "insects": Scene(insects, night=True),
    "shaking-pole": Scene(shake),
    "far-walker": Scene(calm, (1920, 1080), walker_height=50),
}


def background_of(path: Path) -> Image:
    """A picture, or the median of a clip's frames, which leaves out what passes."""
    video = cv2.VideoCapture(str(path))
    step = max(1, int(video.get(cv2.CAP_PROP_FRAME_COUNT)) // 25)
    pictures = []
    while (picture := video.read()[1]) is not None:
        pictures.append(picture)
        for _ in range(step - 1):
            video.grab()
    if not pictures:
        sys.exit(f"{path} has no picture that OpenCV can read")
    return np.asarray(np.median(pictures, axis=0), np.uint8)


def cropped_to(background: Image, width: int, height: int) -> Image:
    scale = max(width / background.shape[1], height / background.shape[0])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    large = cv2.resize(background, None, fx=scale, fy=scale, interpolation=method)
    top, left = (large.shape[0] - height) // 2, (large.shape[1] - width) // 2
    return np.asarray(large[top : top + height, left : left + width])


def sensed(picture: Image, night: bool, random: Generator) -> bytes:
    """4:2:0 planes with read noise and shot noise. At night the gain is high, and colour off."""
    height = len(picture)
    planes = cv2.cvtColor(np.rint(picture.clip(0, 255)).astype(np.uint8), cv2.COLOR_BGR2YUV_I420)
    noise = random.standard_normal(planes.shape, np.float32)
    noise[:height] *= np.sqrt(2 + planes[:height].astype(np.float32) / 32) * (2.5 if night else 1)
    noise[height:] *= 0 if night else 1.5
    return bytes(np.rint(planes + noise).clip(0, 255).astype(np.uint8))


def write_clip(scene: Scene, background: Image, path: Path) -> None:
    # Each has its own generator, so that a change to one leaves the others as they were.
    stage, weather, sensor = (np.random.default_rng(seed) for seed in range(3))
    width, height = scene.size
    pictures = with_walker(cropped_to(background, width, height), scene.walker_height, stage)
    if scene.night:
        pictures = in_infrared(pictures, width, height)
    source = f"-f rawvideo -pix_fmt yuv420p -s {width}x{height} -r {RATE} -i -"
    # As a camera encodes: no B-frames, and a key frame every two seconds.
    codec = f"-c:v libx264 -preset veryfast -crf 21 -bf 0 -g {2 * RATE} -threads 1"
    command = ["ffmpeg", "-v", "error", "-y", *source.split(), *codec.split(), str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for picture in scene.effect(pictures, weather):
            encoder.stdin.write(sensed(picture, scene.night, sensor))
    if encoder.returncode:
        sys.exit(f"ffmpeg could not write {path}")


def clip_of(name: str, background: Image, folder: Path) -> Path:
    """Makes it unless the folder has one from the same background and the same code."""
    digest = hashlib.sha256(background.tobytes() + Path(__file__).read_bytes()).hexdigest()
    path = folder / f"{name}.{digest[:8]}.mp4"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.mp4")
        write_clip(SCENES[name], background, unfinished)
        unfinished.rename(path)
    return path
