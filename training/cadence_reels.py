#!/usr/bin/env python3
"""Make what the cadence networks learn from: N.npz, with a reel's block features and labels.

A reel is shots in random cadences, edited, worn and compressed. It depends only on its number and
the files.
"""

import argparse
import functools
import itertools
import subprocess
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
import cadence_takes
import cv2
import numpy as np
from cadence_takes import Size, Stock, Take
from constants import CADENCE as K
from scenes import Array, Random, spread

FRAMES = 96
# By the last digit of a reel's number. These also have doubled rows, and fields out of register.
SYNTHETIC = {7: cadence_takes.graphics, 8: cadence_takes.textures, 9: cadence_takes.charts}
SIZES = [(720, 480), (480, 272), (352, 240), (256, 192), (176, 96), (64, 48), (1280, 720)]
SIZE_SHARES = [0.04, 0.19, 0.3, 0.32, 0.11, 0.036, 0.004]
PULLDOWNS = [[2, 3]] * 7 + [[2, 3, 3, 2], [2, 2, 3, 2, 3], [3], [2] * 11 + [3], [3, 3, 4], [2]]
PULLDOWNS += [[2, 2, 2, 4], [2, 2, 2, 4], [2, 2, 2, 2, 4], [2] * 23 + [4]]
REPEATS = [[4, 6]] * 4 + [[4]] * 3 + [[4, 4, 6, 4, 6], [4] * 11 + [6], [4, 6, 6, 4], [2] * 4 + [4]]
BLEND_STEPS = [0.48, 0.48, 0.4795, 0.417, 0.417, 0.4, 0.6]


@dataclass
class Layer:
    """What one area of a field shows."""

    take: Take
    moment: int  # counted along the reel
    time: int  # in the take: a drawing may be held for several moments
    later: float = 0  # the share of the next picture in a blend
    earlier: float = 0
    phase: float | None = None  # of a blend

    def draw(self) -> Array:
        picture = self.take(self.time)
        for step, share in ((1, self.later), (-1, self.earlier)):
            if share > 0:
                picture = picture + share * (self.take(self.time + step) - self.take(self.time))
        return picture

    def content(self) -> tuple[object, ...]:
        return id(self.take), self.time, round(self.later, 2), round(self.earlier, 2)


@dataclass
class Field:
    main: Layer
    is_top: bool = True
    # Of film: a frame that is given twice is no new picture.
    drops_repeats: bool = False
    overlay: tuple[Layer, Take] | None = None
    is_mixed: bool = False
    number: int = 0  # one more than the field before it had in its shot

    def draw(self) -> Array:
        picture = self.main.draw()
        if self.overlay:
            layer, cover = self.overlay
            picture = picture + cover(layer.time) * (layer.draw() - picture)
        return picture[0 if self.is_top else 1 :: 2]

    def content(self) -> tuple[object, ...]:
        return self.main.content(), self.overlay and self.overlay[0].content()


def choose_runs(random: Random, is_fast: bool) -> tuple[list[int], float]:
    """How many fields show each picture, or else the step of a blend."""
    kind = random.random()
    if is_fast:
        return [2] if kind < 0.35 else REPEATS[random.integers(len(REPEATS))], 0
    if kind < 0.27:
        return [1], 0
    if kind < 0.43:
        return [2], 0
    if kind < 0.75:
        return PULLDOWNS[random.integers(len(PULLDOWNS))], 0
    if kind < 0.83:  # a pattern that is not built in, or none
        return random.choice([2, 2, 2, 3, 3, 3, 4], random.choice([3, 4, 6, 8, 64])).tolist(), 0
    return [1], random.choice([*BLEND_STEPS, random.uniform(0.35, 0.47)])


def choose_times(random: Random, runs: list[int], is_fast: bool) -> Array:
    """The take's frame at each moment."""
    kind = random.random()
    steps = np.ones(400, int)
    if kind < 0.07:
        steps[:] = 0
    elif kind < 0.13:  # a pause
        steps[random.integers(12) :][: random.integers(3, 16)] = 0
    elif kind < (0.5 if runs == [2] else 0.17):  # a screen, or drawings that are timed by hand
        rate = spread(random, 0.04, 0.9)
        steps = (random.random(400) < rate).astype(int)
        if random.random() < 0.4:
            steps |= np.repeat(random.random(80) < 0.25, 5)
        if random.random() < 0.3:
            steps = (np.arange(400) % random.choice([7, 10, 12, 15, 30]) == 0).astype(int)
    elif kind > 0.86 and runs in ([[4], [4, 6]] if is_fast else [[2], [2, 3]]):  # on twos, or so
        lengths = random.choice([[2, 2], [2, 2], [3, 3], [2, 3], [1, 2]])
        steps[:] = 0
        steps[np.cumsum(random.choice(lengths, 130))] = 1
    return np.asarray(np.cumsum(steps))


def in_runs(take: Take, runs: list[int], times: Array, skipped: int) -> Iterator[Layer]:
    pictures = enumerate(itertools.cycle(runs))
    moments = (moment for moment, length in pictures for _ in range(length))
    return (Layer(take, m, times[m]) for m in itertools.islice(moments, skipped, None))


def in_blends(random: Random, take: Take, step: float) -> Iterator[Layer]:
    """A converter's field takes in a window of time round its own."""
    window = step * random.choice([1, 1, 1, random.uniform(0.5, 1), random.uniform(1, 2)])
    # Film that had been through 3:2 pulldown changes early and late by turns.
    wobble = 0.1 if 0.47 < step < 0.49 and random.random() < 0.3 else 0
    for middle in itertools.count(random.uniform(1, 2), step):
        moment, phase = int(middle), middle % 1
        edge = wobble * (-1) ** moment
        later = max(phase + window / 2 - 1 - edge, 0) / window
        earlier = max(window / 2 - phase - edge, 0) / window
        yield Layer(take, moment, moment, later, earlier, phase)


def with_transition(random: Random, take: Take, other: Take) -> Take:
    """A dissolve or a fade, made in the take's own frames."""
    length, is_fade = spread(random, 8, 60), random.random() < 0.5

    def at(time: int) -> Array:
        share = np.float32(abs(time / length % 2 - 1))
        return np.asarray(take(time) * share + (16 if is_fade else other(time)) * (1 - share))

    return at


def shot(
    random: Random,
    stock: Stock,
    size: Size,
    cadence: tuple[list[int], float],
    skipped: int,
    is_fast: bool,
) -> Iterator[Field]:
    runs, step = cadence
    take = cadence_takes.random_take(random, stock, size)
    if random.random() < 0.07:
        take = with_transition(random, take, cadence_takes.random_take(random, stock, size))
    layers = in_blends(random, take, step) if step else None
    if layers is None or random.random() < 0.05:
        layers = in_runs(take, runs, choose_times(random, runs, is_fast), skipped)
    elif random.random() < 0.06:
        layers = (replace(layer, time=0, later=0, earlier=0) for layer in layers)
    if runs == [1] and not step and random.random() < 0.1:  # video from the other standard
        blends = in_blends(random, take, random.choice([0.834, 1.199]))
        layers = (replace(layer, moment=n, phase=None) for n, layer in enumerate(blends))
    fields = (Field(layer, drops_repeats=runs != [2]) for layer in layers)
    if random.random() > 0.28:
        return fields

    front, cover = cadence_takes.titles(random, stock, size, take)
    other = [2] if is_fast else [[1], [1], [1], [1], [2], [2, 3]][random.integers(6)]
    offset = skipped % 2 if other == [2] else int(random.integers(5))
    overlays = in_runs(front, other, np.arange(400), offset)
    return (replace(f, overlay=(o, cover)) for f, o in zip(fields, overlays, strict=True))


def settle_overlay(fields: list[Field], first: int) -> None:
    """Areas that change only between frames make whole frames; others make the shot mixed."""
    pairs = [(a, b, n) for n, (a, b) in enumerate(itertools.pairwise(fields), first) if a.overlay]
    mains = {n for a, b, n in pairs if a.main.moment != b.main.moment}
    others = {n for a, b, n in pairs if a.overlay and b.overlay and a.overlay[0] != b.overlay[0]}
    if not others or (others <= mains and fields[0].main.phase is None):
        return
    is_whole = all(n % 2 == 1 for n in mains | others) and fields[0].main.phase is None
    for n, field in enumerate(fields, first):
        if is_whole:
            field.main, field.drops_repeats = replace(field.main, moment=n // 2), False
        else:
            field.is_mixed = True


def edit(random: Random, stock: Stock, size: Size, is_fast: bool) -> list[Field]:
    fields: list[Field] = []
    cadence, is_top, skipped = choose_runs(random, is_fast), random.random() < 0.5, 0
    while len(fields) < 2 * FRAMES + 24:
        is_new = random.random() < 0.35
        if is_new:
            cadence = choose_runs(random, is_fast)
        runs = cadence[0]
        if is_new or not fields or random.random() < 0.7:
            skipped = int(random.integers(sum(runs)))
        is_whole = all(run % 2 == 0 for run in runs)
        if is_whole:
            is_shifted = not is_fast and random.random() < 0.18
            skipped += (skipped + len(fields) + is_shifted) % 2
        length = 2 * int(random.choice([spread(random, 2, 60), random.uniform(16, 48)]))
        length += len(fields) % 2 + (not is_fast and random.random() < 0.15)
        if random.random() < 0.1 and len(fields) % 2 == 0:
            is_top = not is_top
        part = list(itertools.islice(shot(random, stock, size, cadence, skipped, is_fast), length))
        settle_overlay(part, len(fields))
        skipped = (skipped + length) % sum(runs)
        start = 1000 * len(fields)
        for number, field in enumerate(part, start):
            field.number = number
            field.main, field.is_top = replace(field.main, moment=start + field.main.moment), is_top
            is_top = not is_top
        fields += part
    return with_repeats(random, with_losses(random, fields, is_fast)[: 2 * FRAMES])


def with_losses(random: Random, fields: list[Field], is_fast: bool) -> list[Field]:
    """A capture may lose a field, and an editor cut some frames from a shot."""
    for _ in range(random.choice([0, 0, 1, 2, 4])):
        start = 2 * int(random.integers(FRAMES))
        length = 1 if not is_fast and random.random() < 0.4 else 2 * int(random.integers(1, 4))
        del fields[start : start + length]
    return fields


def with_repeats(random: Random, fields: list[Field]) -> list[Field]:
    """A capture card gives a frame again, in place of the next or before it."""
    for first, second in zip(fields[::2], fields[1::2], strict=True):
        second.is_top = not first.is_top
    rate = random.choice([0, 0, 0.02, 0.05])
    for n in range(2, len(fields), 2):
        if random.random() < (0.3 if n > 2 and fields[n - 2] is fields[n - 4] else rate):
            fields[n : n + random.choice([0, 2])] = fields[n - 2 : n]
    return fields[: 2 * FRAMES]


def reading_of(before: list[Field], frame: list[Field]) -> int:
    first, second = (field.main for field in frame)
    is_whole = first.moment == second.moment and first.phase is None
    joins = bool(before) and before[1].main.moment == first.moment
    order = 0 if frame[0].is_top else K["kOrderedReadings"]
    if before and before[0] is frame[0]:
        if not is_whole or frame[0].is_mixed:
            return order + K["kSplitRepeated"]
        return K["kRepeatedFrame" if frame[0].drops_repeats else "kNewFrame"]
    if first.phase is not None:
        return order + K["kBlended"] + int(first.phase * K["kBlendPhases"])
    if not is_whole:
        return order + K["kSplitJoined" if joins else "kSplit"]
    if not joins:
        return K["kNewFrame"]
    is_repeat = before[0].main.moment == first.moment
    return K["kRepeatedFrame"] if is_repeat else order + K["kWholeJoined"]


def labels_of(fields: list[Field]) -> Array:
    """For each frame: its reading; 1 or 2 if it is mixed, by its order; whether it has changed;
    and whether an edit or a fault lies before it or in it."""
    frames = [fields[n : n + 2] for n in range(0, len(fields), 2)]
    rows = []
    for before, frame in zip([[], *frames], frames, strict=False):
        mixed = frame[0].is_mixed * (1 if frame[0].is_top else 2)
        contents = [{(f.is_top, f.content()) for f in pair} for pair in (before, frame)]
        is_edit = (np.diff([field.number for field in before[1:] + frame]) != 1).any()
        rows.append((reading_of(before, frame), mixed, contents[0] != contents[1], is_edit))
    return np.array(rows, np.uint8)


class Tape:
    """The wear of one reel."""

    def __init__(self, random: Random, size: Size) -> None:
        def maybe(chance: float, low: float, high: float) -> float:
            return spread(random, low, high) if random.random() < chance else 0

        self.random, self.size = random, (size[0], size[1] // 2)
        worn = 1.0 if random.random() < 0.7 else 0.0
        self.blur, self.jitter = maybe(0.3 * worn, 0.5, 2), maybe(0.7 * worn, 0.3, 1.2)
        self.wander = maybe(0.3, 0.5, 6)
        self.imbalance, self.dropouts = maybe(0.1 * worn, 0.002, 0.02), maybe(0.12 * worn, 0.1, 2)
        self.switching = int(maybe(0.15 * worn, 2, 6))
        noise = random.standard_normal((size[1] + 512, size[0] + 64), np.float32)
        noise = cv2.blur(noise, (int(random.choice([1, 1, 2, 3, 5])), 1))
        self.noise = noise * (maybe(0.7 * worn, 1.5, 11) / noise.std())
        self.border = int(maybe(0.2, 0.02, 0.15) * self.size[1])
        self.fade = maybe(0.05, 6, 30)
        self.grid = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in self.size))

    def play(self, field: Field, frame: int) -> Array:
        random, (width, height) = self.random, self.size
        rows = field.draw().astype(np.float32)
        if self.fade:  # editors fade by whole frames
            rows *= min(abs(frame / self.fade % 4 - 2), 1)
        rows[: self.border] = rows[height - self.border :] = 16
        if self.blur:
            rows = cv2.GaussianBlur(rows, (7, 1), self.blur)
        if self.jitter or self.switching:
            shifts = random.standard_normal((height, 1), np.float32)
            if self.wander:
                shifts = cv2.GaussianBlur(shifts, (0, 0), 1, sigmaY=self.wander)
            shifts *= self.jitter / shifts.std()
            shifts[height - self.switching :] += random.normal(8, 4, (self.switching, 1))
            across = self.grid[0] + shifts
            rows = cv2.remap(rows, across, self.grid[1], cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        for _ in range(random.poisson(self.dropouts)):
            streak = rows[random.integers(height), random.integers(width) :]
            streak[: int(spread(random, 8, 200))] = random.choice([16, 235])
        x, y = random.integers(64), random.integers(512)
        gain = 1 + self.imbalance * field.is_top
        return np.asarray(rows * gain + self.noise[y : y + height, x : x + width])


def recorded(random: Random, fields: list[Field], size: Size, may_slip: bool) -> Array:
    tape = Tape(random, size)
    # Scaling each field by itself leaves them out of register.
    slip = random.uniform(-0.5, 0.5) if may_slip and random.random() < 0.15 else 0
    frames = np.empty((FRAMES, size[1], size[0]), np.uint8)
    for n, field in enumerate(fields):
        rows = np.s_[0 if field.is_top else 1 :: 2]
        is_copy = n > 1 and field is fields[n - 2]
        played = (
            frames[n // 2 - 1][rows] if is_copy else tape.play(field, n // 2).clip(0, 255) + 0.5
        )
        if slip and field.is_top and not is_copy:
            played = played + abs(slip) * (np.roll(played, 1 if slip > 0 else -1, 0) - played)
        frames[n // 2][rows] = played
    return frames


def compressed(random: Random, frames: Array, is_interlaced: bool) -> Array:
    kind = random.random()
    if kind < 0.45:
        return frames
    options = {"bf": random.choice([0, 2]), "g": random.choice([1, 12, 12, 15, 15, 18])}
    options["qmin"] = options["qmax"] = round(spread(random, 2, 31))
    if kind > 0.93:
        options = {"preset": "veryfast", "crf": random.integers(16, 34)}
    if is_interlaced and random.random() < 0.7:
        options["flags"] = "+ildct+ilme"
    encoder = av.CodecContext.create("libx264" if kind > 0.93 else "mpeg2video", "w")
    decoder = av.CodecContext.create("h264" if kind > 0.93 else "mpeg2video", "r")
    _, rows, columns = frames.shape
    encoder.options = {name: str(value) for name, value in options.items()}
    encoder.width, encoder.height, encoder.pix_fmt = columns, rows, "yuv420p"
    encoder.time_base, encoder.thread_count, decoder.thread_count = Fraction(1, 25), 1, 1
    planes = np.pad(frames, ((0, 0), (0, rows // 2), (0, 0)), constant_values=128)
    pictures = [av.VideoFrame.from_ndarray(plane, "yuv420p") for plane in planes]
    packets = [packet for picture in [*pictures, None] for packet in encoder.encode(picture)]
    decoded = [picture for packet in [*packets, None] for picture in decoder.decode(packet)]
    return np.array([picture.to_ndarray()[:rows] for picture in decoded])


@functools.cache
def stock_of(photos: Path, videos: Path) -> Stock:
    cv2.setNumThreads(1)
    return Stock(sorted(photos.iterdir()), sorted(videos.iterdir()))


def write_reel(arguments: argparse.Namespace, number: int) -> None:
    if (path := arguments.output / f"{number:05}.npz").exists():
        return
    stock = stock_of(arguments.photos, arguments.videos)
    random, stock.synthetic = np.random.default_rng(number), SYNTHETIC.get(number % 10)
    size, is_fast = SIZES[random.choice(len(SIZES), p=SIZE_SHARES)], random.random() < 0.2
    if stock.synthetic is cadence_takes.charts:
        size = SIZES[random.choice([3, 4, 4, 5])]
    fields = edit(random, stock, size, is_fast)
    played = recorded(random, fields, size, stock.synthetic is not None)
    frames = compressed(random, played, not is_fast)
    command = [arguments.program, *map(str, size)]
    data = subprocess.run(command, input=frames.tobytes(), check=True, capture_output=True)
    features = np.frombuffer(data.stdout, np.uint8).reshape(FRAMES, -1, K["kBlockFeatures"])
    np.savez(path, features=features, labels=labels_of(fields), is_fast=is_fast)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="headrace_block_features")
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("videos", type=Path, help="a folder of progressive videos")
    parser.add_argument("output", type=Path, help="a folder; reels already there are kept")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--reels", type=int, default=10000)
    arguments = parser.parse_args()
    arguments.output.mkdir(exist_ok=True)
    numbers = range(arguments.first, arguments.first + arguments.reels)
    with ProcessPoolExecutor() as pool:
        list(pool.map(functools.partial(write_reel, arguments), numbers))


if __name__ == "__main__":
    main()
