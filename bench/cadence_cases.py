"""Seeded cases for bench/cadence.py: footage in a cadence, with edits and wear, and the truth."""

import functools
import itertools
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Random = np.random.Generator
NTSC, PAL, FAST_NTSC, FAST_PAL = "30000:1001", "25:1", "60000:1001", "50:1"
SIZES = [(480, 272), (480, 272), (352, 288), (720, 480)]
FRAMES = 120


@dataclass(frozen=True)
class Kind:
    rate: str
    runs: tuple[int, ...] = (1,)  # how many fields show each picture
    # What a decimator should be told: it drops one frame in each of these cycles in turn. None
    # where matching fields and dropping frames cannot be right.
    cycles: tuple[int, ...] | None = None
    blend: float = 0  # film frames for each field
    twist: str = ""


KINDS = {
    "3:2": Kind(NTSC, (3, 2), (5,)),
    "2:2": Kind(PAL, (2,), ()),
    "2:2, shifted": Kind(PAL, (2,), (), twist="shifted"),
    "2:3:3:2": Kind(NTSC, (2, 3, 3, 2), (5,)),
    "2:2:2:4": Kind(NTSC, (2, 2, 2, 4), (5,)),
    "2:2:3:2:3": Kind(NTSC, (2, 2, 3, 2, 3), (6,)),
    "3:3": Kind(NTSC, (3,), (3,)),
    "Euro pulldown": Kind(PAL, (2,) * 11 + (3,), (25,)),
    "3:2, on twos": Kind(NTSC, (3, 2), (5,), twist="twos"),
    "23.976 in 59.94p": Kind(FAST_NTSC, (6, 4), (2, 5)),
    "25 in 59.94p": Kind(FAST_NTSC, (4, 4, 6, 4, 6), (2, 6)),
    "25 in 50p": Kind(FAST_PAL, (4,), (2,)),
    "23.976 in 59.94p, on twos": Kind(FAST_NTSC, (6, 4), (2, 5), twist="twos"),
    "25p, on twos": Kind(PAL, (2,), (), twist="twos"),
    "Screen at 59.94p": Kind(FAST_NTSC, (2,), (), twist="screen"),
    "Blended, 24 in 50": Kind(PAL, blend=24 / 50),
    "Blended, 25 in 59.94": Kind(NTSC, blend=25 / 59.94),
    "Titles over 3:2": Kind(NTSC, (3, 2), twist="titles"),
    "Video beside 3:2": Kind(NTSC, (3, 2), twist="inset"),
    "3:2 and video by turns": Kind(NTSC, (3, 2), twist="turns"),
    "Video, doubled frames": Kind(PAL, twist="doubled"),
    "Video, lost fields": Kind(PAL, twist="lost"),
}


@dataclass(frozen=True)
class Field:
    moment: int
    content: int  # the same for pictures that are alike, as a held drawing's are
    picture: Array
    is_top: bool = True
    is_pure: bool = True  # at most a twentieth of it is of another picture
    is_alone: bool = False  # no other field shows all that it does


@dataclass
class Case:
    kind: str
    is_worn: bool
    is_top_first: bool
    frames: Array
    # For each field, in the order of time: moment, content, is_top, is_pure, is_alone.
    truth: Array


def ffmpeg(*arguments: object, feed: bytes = b"") -> bytes:
    command = ["ffmpeg", "-v", "fatal", "-threads", "1", *map(str, arguments)]
    return subprocess.run(command, input=feed, check=True, stdout=subprocess.PIPE).stdout


def as_y4m(frames: Array, rate: str, scan: str) -> bytes:
    _, rows, columns = frames.shape
    grey = bytes([128]) * (rows * columns // 2)
    header = f"YUV4MPEG2 W{columns} H{rows} F{rate} I{scan} A1:1 C420mpeg2\n".encode()
    return header + b"".join(b"FRAME\n" + frame.tobytes() + grey for frame in frames)


def luma_of(raw: bytes, rows: int, columns: int) -> Array:
    return np.frombuffer(raw, np.uint8).reshape(-1, rows * 3 // 2, columns)[:, :rows]


@functools.cache
def pictures_of(clip: Path, size: tuple[int, int]) -> Array:
    """Without any that the clip itself repeats, which would leave the truth in doubt."""
    raw = ffmpeg(
        "-i", clip, "-an", "-frames:v", 300, "-s", f"{size[0]}x{size[1]}",
        "-fps_mode", "passthrough", "-pix_fmt", "yuv420p", "-f", "rawvideo", "-",
    )  # fmt: skip
    frames = luma_of(raw, size[1], size[0])
    steps = np.abs(np.diff(frames[:, ::3, ::3].astype(np.int16), axis=0)).mean((1, 2))
    usual = np.array([np.median(steps[max(n - 3, 0) : n + 4]) for n in range(len(steps))])
    return np.asarray(frames[1:][steps > 0.25 * usual])


def screen(random: Random, page: Array) -> Iterator[Array]:
    """Letters are typed now and then, and a pointer moves in bursts."""
    place = np.array(page.shape) // 2
    page = page.copy()
    picture = page.copy()
    for is_moving in np.repeat(random.random(FRAMES) < 0.2, 8):
        is_typing = random.random() < 0.12
        if is_typing:
            y, x = random.integers(np.array(page.shape) - 12)
            page[y : y + 11, x : x + 7] = random.choice([16, 235], (11, 7))
        if is_moving:
            step = random.integers(2, 7, 2) * random.choice([-1, 1], 2)
            place = (place + step) % (np.array(page.shape) - 16)
        if is_moving or is_typing:
            picture = page.copy()
            picture[place[0] : place[0] + 16, place[1] : place[1] + 10] = 235
            picture[place[0] + 2 : place[0] + 14, place[1] + 2 : place[1] + 8] = 16
        yield picture


def blends(random: Random, pictures: Sequence[Array], step: float) -> Iterator[Field]:
    """A field takes in the whole of its time, or a part of it."""
    window = step * random.choice([1, 1, 0.6])
    for start in itertools.count(random.random(), step):
        first = int(start)
        share = max(start + window - first - 1, 0) / window
        picture = pictures[first] * (1 - share) + pictures[first + 1] * share
        main = first + (share > 0.5)
        yield Field(main, main, picture, is_pure=min(share, 1 - share) <= 0.05, is_alone=True)


def shot(random: Random, kind: Kind, footage: Array) -> Iterator[Field]:
    start = int(random.integers(len(footage)))
    pictures = [footage[(start + n) % len(footage)] for n in range(4 * FRAMES)]
    if kind.blend:
        return blends(random, pictures, kind.blend)
    if kind.twist == "twos":
        pictures = [pictures[n // 2] for n in range(len(pictures))]
    if kind.twist == "screen":
        pictures = list(screen(random, pictures[0]))
    contents = np.cumsum([True] + [a is not b for a, b in itertools.pairwise(pictures)])
    moments = [
        n for n, run in zip(range(len(pictures)), itertools.cycle(kind.runs)) for _ in range(run)
    ]
    skipped = int(random.integers(sum(kind.runs)))
    if all(run % 2 == 0 for run in kind.runs):
        skipped += (skipped + (kind.twist == "shifted")) % 2
    is_video = kind.runs == (1,)
    return (Field(n, contents[n], pictures[n], is_alone=is_video) for n in moments[skipped:])


def edited(random: Random, kind: Kind, clips: Sequence[Array]) -> list[Field]:
    """Up to three cuts between frames, each to any place in the cadence."""
    cuts = 2 * random.choice(range(8, FRAMES - 8, 8), random.integers(4), replace=False)
    cuts += 2 * random.integers(4, size=len(cuts))
    if kind.twist == "turns":
        cuts = 2 * np.array([random.integers(20, 50), random.integers(70, 100)])
    bounds = [0, *sorted(cuts), 2 * FRAMES + 4]
    fields: list[Field] = []
    is_video = kind.twist == "turns" and random.random() < 0.5
    for first, end in itertools.pairwise(bounds):
        footage = clips[int(random.integers(len(clips)))]
        part = itertools.islice(
            shot(random, Kind(NTSC) if is_video else kind, footage), end - first
        )
        base = 1000 * first
        fields += [replace(f, moment=base + f.moment, content=base + f.content) for f in part]
        is_video = kind.twist == "turns" and not is_video
    return fields


def overlaid(
    random: Random, fields: list[Field], twist: str, clips: Sequence[Array]
) -> list[Field]:
    rows, columns = fields[0].picture.shape
    video = clips[int(random.integers(len(clips)))]
    # Lines of marks of the size of letters.
    marks = random.random((rows // 2, columns // 2)) < 0.4
    marks &= (np.arange(rows // 2)[:, None] % 12 < 6) & (np.arange(columns // 2) % 5 < 4)
    sheet = marks.repeat(2, 0).repeat(2, 1)
    axis, speed = int(random.integers(2)), int(random.integers(1, 5))
    area = np.s_[:, columns // 3 : -columns // 3] if axis == 0 else np.s_[-48:-24]

    def over(field: Field, n: int) -> Field:
        picture = field.picture.copy()
        if twist == "inset":
            picture[:, : columns // 3] = video[n % len(video)][:, columns // 3 :][:, : columns // 3]
        else:
            picture[area][np.roll(sheet, -speed * n, axis)[area]] = 235
        return Field(n, n, picture, is_alone=True)

    return [over(field, n) for n, field in enumerate(fields)]


def worn(random: Random, frames: Array) -> tuple[Array, float]:
    """Jitter, noise and MPEG-2, one or more. Gives the bits a sample for the last, or 0."""
    has_jitter, has_noise, is_coded = (int(random.integers(1, 8)) >> np.arange(3)) & 1
    values: Array = frames.astype(np.float32)
    if has_jitter:
        shifts = random.normal(0, random.uniform(0.3, 1), (*frames.shape[:2], 1)).astype(np.float32)
        angles = shifts * (-2 * np.pi * np.fft.rfftfreq(frames.shape[2])).astype(np.float32)
        values = np.fft.irfft(np.fft.rfft(values) * (np.cos(angles) + 1j * np.sin(angles)))
    if has_noise:  # drawn out along the line, as tape's is
        white = random.standard_normal(frames.shape, np.float32)
        values += (white + np.roll(white, 1, 2)) * (random.uniform(3, 8) / np.sqrt(2))
    return values.round().clip(0, 255).astype(np.uint8), is_coded * random.uniform(0.15, 0.35)


def coded(frames: Array, rate: str, scan: str, bits: float) -> Array:
    _, rows, columns = frames.shape
    flags = [] if scan == "p" else ["-flags", "+ildct+ilme", "-top", int(scan == "t")]
    codec = ["-b:v", round(bits * rows * columns * 30), "-bf", 2, "-g", 15, *flags]
    stream = ffmpeg("-i", "-", *codec, "-f", "mpeg2video", "-", feed=as_y4m(frames, rate, scan))
    raw = ffmpeg("-i", "-", "-fps_mode", "passthrough", "-f", "rawvideo", "-", feed=stream)
    return luma_of(raw, rows, columns)


def scan_of(kind: Kind, is_top_first: bool) -> str:
    return "p" if kind.rate in (FAST_NTSC, FAST_PAL) else "t" if is_top_first else "b"


def make_case(seed: int, number: int, paths: Sequence[Path]) -> Case:
    """The kinds come in turn, and every second round of them is worn."""
    random = np.random.default_rng([seed, number])
    name = list(KINDS)[number % len(KINDS)]
    kind, is_worn = KINDS[name], number // len(KINDS) % 2 == 1
    size, is_top_first = SIZES[random.integers(len(SIZES))], bool(random.integers(2))
    clips = [pictures_of(path, size) for path in paths]
    fields = edited(random, kind, clips)
    if kind.twist in ("titles", "inset"):
        fields = overlaid(random, fields, kind.twist, clips)
    fields = [replace(f, is_top=is_top_first == (n % 2 == 0)) for n, f in enumerate(fields)]
    faults = sorted(random.choice(range(10, FRAMES - 10, 7), 3, replace=False))
    for frame in faults if kind.twist == "lost" else []:
        del fields[2 * frame]
    fields = fields[: 2 * FRAMES]

    frames = np.empty((FRAMES, size[1], size[0]), np.uint8)
    for n, field in enumerate(fields):
        rows = np.s_[0 if field.is_top else 1 :: 2]
        frames[n // 2, rows] = field.picture[rows].round()
    truth = np.array([(f.moment, f.content, f.is_top, f.is_pure, f.is_alone) for f in fields])
    frames, bits = worn(random, frames) if is_worn else (frames, 0)
    for frame in faults if kind.twist == "doubled" else []:
        frames[frame] = frames[frame - 1]
        truth[2 * frame : 2 * frame + 2] = truth[2 * frame - 2 : 2 * frame]
    if bits:
        frames = coded(frames, kind.rate, scan_of(kind, is_top_first), bits)
    return Case(name, is_worn, is_top_first, frames, truth)
