"""Made-up camera footage, in which it is known what moves and when."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from media import ffmpeg, headrace
from scipy import ndimage

RED, GREY = (90, 100, 190), (70, 128, 128)


def texture(shape, grain, seed):
    """Smooth noise with a deviation of one."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
    return ((values - values.mean()) / values.std()).astype(np.float32)


def yard(size):
    """Y, U and V, all at full size."""
    shape = size[::-1]
    luma = 120 + 22 * texture(shape, 12, 1) + 8 * texture(shape, 1.5, 2)
    return np.stack([luma, 120 + 7 * texture(shape, 14, 3), 124 + 7 * texture(shape, 14, 4)])


def wall(size):
    return np.full((3, *size[::-1]), 128, np.float32)


@dataclass
class Thing:
    """Goes in straight lines through `path`, of (seconds, left, top), and is absent outside it."""

    path: list
    size: tuple = (24, 48)
    colour: tuple = RED
    pattern: float = 18

    def box(self, time):
        times, lefts, tops = zip(*self.path, strict=True)
        if not times[0] <= time < times[-1]:
            return None
        return round(np.interp(time, times, lefts)), round(np.interp(time, times, tops)), *self.size

    def draw(self, picture, truth, time):
        if (box := self.box(time)) is None:
            return
        left, top, width, height = box
        look = np.zeros((3, height, width), np.float32) + np.reshape(self.colour, (3, 1, 1))
        look[0] += self.pattern * texture((height, width), 2, 5)
        place = np.s_[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        rows, columns = truth[place].shape
        picture[:, *place] = look[:, max(-top, 0) :, max(-left, 0) :][:, :rows, :columns]
        truth[place] = True


def crossing(start=2, end=4, top=80, **looks):
    return Thing([(start, 10, top), (end, 220, top)], **looks)


TWO_THINGS = (
    crossing(1, 3, top=30),
    Thing([(4.6, 100, 150), (5.4, 160, 150)], (20, 20), colour=(230, 90, 128)),
)


def film(path, *things, seconds=6, rate=25, size=(320, 192), ground=yard, noise=2, effect=None):
    """Writes Y4M and returns where things are. `effect(picture, time)` changes the whole view."""
    background, random = ground(size), np.random.default_rng(0)
    truths = np.zeros((round(seconds * rate), *size[::-1]), bool)
    with Path(path).open("wb") as file:
        file.write(f"YUV4MPEG2 W{size[0]} H{size[1]} F{rate}:1 Ip A1:1 C420jpeg\n".encode())
        for frame, truth in enumerate(truths):
            picture = background.copy()
            for thing in things:
                thing.draw(picture, truth, frame / rate)
            if effect:
                effect(picture, frame / rate)
            file.write(b"FRAME\n")
            for plane in (picture[0], picture[1, ::2, ::2], picture[2, ::2, ::2]):
                grainy = plane + noise * random.standard_normal(plane.shape, np.float32)
                file.write(grainy.round().clip(0, 255).astype(np.uint8).tobytes())
    return truths


def lighting(gain_at):
    def effect(picture, time):
        for plane, zero in zip(picture, (16, 128, 128), strict=True):
            plane[:] = zero + (plane - zero) * gain_at(time)

    return effect


def foliage(reach):
    """A bush in the top right corner, whose leaves sway by up to `reach` pixels."""
    shape = (70, 120)
    leaves = 110 + 45 * np.tanh(2 * texture(shape, 2, 6))
    phases = [3 * texture(shape, 9, seed) for seed in (7, 8)]

    def effect(picture, time):
        sway = [
            reach * np.sin(phase + time * speed)
            for phase, speed in zip(phases, (5, 7), strict=True)
        ]
        places = np.indices(shape) + sway
        picture[0, :70, -120:] = ndimage.map_coordinates(leaves, places, order=1, mode="mirror")

    return effect


def shaking(reach):
    random = np.random.default_rng(9)

    def effect(picture, _time):
        shift = random.uniform(-reach, reach, 2)
        picture[:] = ndimage.shift(picture, (0, *shift), order=1, mode="nearest")

    return effect


def wind(reach, roll=0, seed=9):
    """A pole that swings and trembles by up to `reach` pixels and `roll` degrees."""
    random = np.random.default_rng(seed)
    speeds, phases = random.uniform(5, 14, 3), random.uniform(0, 6, 3)

    def effect(picture, time):
        swing = 0.75 * np.sin(speeds * time + phases) + random.uniform(-0.25, 0.25, 3)
        angle = np.radians(roll * swing[2])
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        middle = np.array(picture.shape[1:]) / 2
        offset = middle - turn @ middle + reach * swing[:2]
        for plane in picture:
            plane[:] = ndimage.affine_transform(plane, turn, offset, order=1, mode="mirror")

    return effect


def veil(picture, start, end, radius, blur, opacity=0.9, shade=240):
    """Something near the lens, which goes from one (x, y) to another during the exposure."""
    reach = radius + 2 * blur
    low = np.maximum(np.minimum(start, end) - reach, 0).astype(int)
    high = np.minimum(np.maximum(start, end) + reach + 1, picture.shape[:0:-1]).astype(int)
    if (low >= high).any():
        return
    y, x = np.ogrid[low[1] : high[1], low[0] : high[0]]
    x, y, (across, down) = x - start[0], y - start[1], np.subtract(end, start)
    along = np.clip((x * across + y * down) / (across**2 + down**2 + 1e-6), 0, 1)
    distance = np.hypot(x - along * across, y - along * down)
    cover = opacity / (1 + np.exp(np.minimum(2.5 * (distance - radius) / blur, 30)))
    place = picture[:, low[1] : high[1], low[0] : high[0]]
    place += cover * (np.reshape((shade, 128, 128), (3, 1, 1)) - place)


def rain(drops, slant=0.0, length=30, width=3, shade=240):
    random = np.random.default_rng(10)

    def effect(picture, _time):
        for start in random.uniform(-length, picture.shape[:0:-1], (drops, 2)):
            fall = random.uniform(0.6, 1.3) * length * np.array((slant, 1))
            veil(picture, start, start + fall, width / 2, 0.7, random.uniform(0.3, 0.7), shade)

    return effect


def snow(flakes, radius=4, speed=40, drift=0.3):
    """Larger flakes are nearer, and so faster."""
    random = np.random.default_rng(11)
    places, nearness = random.random((flakes, 2)), random.uniform(0.4, 1.3, flakes)

    def effect(picture, time):
        size = np.add(picture.shape[:0:-1], 8 * radius)
        for number, (place, near) in enumerate(zip(places, nearness, strict=True)):
            gone = near * speed * np.array((drift * time + 0.2 * np.sin(2 * time + number), time))
            at = (place * size + gone) % size - 4 * radius
            veil(picture, at, at, near * radius, 1)

    return effect


def insects(count, radius=8, speed=200, seed=12):
    """Each flutters about, in and out of view."""
    random = np.random.default_rng(seed)
    turns, phases = random.uniform(0.5, 2, (count, 4, 2)), random.uniform(0, 7, (count, 4, 2))
    turns *= np.reshape((0.7, 2, 6, 15), (4, 1))

    def effect(picture, time):
        middle = np.array(picture.shape[:0:-1]) / 2
        for turn, phase in zip(turns, phases, strict=True):
            start, end = (
                middle + (speed / 1.5 / turn * np.sin(turn * at + phase)).sum(0)
                for at in (time, time + 0.02)
            )
            veil(picture, start, end, radius * (1 + 0.3 * np.sin(time + phase[0, 0])), radius / 2)

    return effect


def together(*effects):
    def effect(picture, time):
        for each in effects:
            each(picture, time)

    return effect


def scan(*arguments, **options):
    """The events file of a run."""
    result = headrace("motion", *arguments, "--events found.json --overwrite", **options)
    found = json.loads(Path("found.json").read_text())
    return found | {"table": result.stdout.decode(), "messages": result.messages}


def motion_times(found):
    return np.array([(e["motion_start_s"], e["motion_end_s"]) for e in found["events"]])


def masks(path, like):
    grey = ffmpeg("-i", path, "-fps_mode passthrough -pix_fmt gray -f rawvideo -")
    return np.frombuffer(grey, np.uint8).reshape(like.shape)


def f_measure(found, truth):
    return 2 * np.count_nonzero(found & truth) / max(found.sum() + truth.sum(), 1)
