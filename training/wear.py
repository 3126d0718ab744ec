"""What tapes, cameras, composite video and codecs do to pictures."""

from dataclasses import dataclass

import cv2
import numpy as np
from footage import ffmpeg
from scenes import Array, Random, spread

# The middle of each quarter of the range of brightness.
KNOTS = np.array([32, 96, 160, 224], np.float32)


@dataclass
class Video:
    """4:2:0, as floats: luma by frame, and chroma by frame and plane."""

    luma: Array
    chroma: Array

    def as_bytes(self) -> "Video":
        return Video(*(np.rint(x).clip(0, 255).astype(np.uint8) for x in (self.luma, self.chroma)))

    def as_y4m(self, is_interlaced: bool) -> bytes:
        _, rows, columns = self.luma.shape
        header = f"YUV4MPEG2 W{columns} H{rows} F25:1 I{'t' if is_interlaced else 'p'} C420mpeg2\n"
        whole = self.as_bytes()
        pairs = zip(whole.luma, whole.chroma, strict=True)
        return header.encode() + b"".join(b"FRAME\n" + y.tobytes() + c.tobytes() for y, c in pairs)

    def like(self, y4m: bytes) -> "Video":
        """Frames of this one's size."""
        _, rows, columns = self.luma.shape
        body = np.frombuffer(y4m, np.uint8, offset=y4m.index(b"\n") + 1)
        data = body.reshape(-1, len("FRAME\n") + rows * columns * 3 // 2)[:, 6:].astype(np.float32)
        luma, chroma = np.split(data, [rows * columns], 1)
        return Video(luma.reshape(-1, rows, columns), chroma.reshape(-1, *self.chroma.shape[1:]))

    def coded(self, is_interlaced: bool, *codec: object) -> "Video":
        stream = ffmpeg(
            self.as_y4m(is_interlaced), "-i", "-", "-threads", 1, *codec, "-f", "nut", "-"
        )
        return self.like(
            ffmpeg(stream, "-i", "-", "-fps_mode", "passthrough", "-f", "yuv4mpegpipe", "-")
        )

    def distances(self, other: "Video", power: int = 2) -> Array:
        """In luma and in chroma."""
        differences = self.luma - other.luma, self.chroma - other.chroma
        return np.array([np.mean(np.abs(one) ** power) ** (1 / power) for one in differences])


def filtered(values: Array, across: Array, down: Array | None = None) -> Array:
    rows = values.reshape(-1, values.shape[-1]).astype(np.float32)
    upright = np.ones(1) if down is None else down
    return np.asarray(cv2.sepFilter2D(rows, -1, across, upright)).reshape(values.shape)


def bell(deviation: float) -> Array:
    return np.asarray(cv2.getGaussianKernel(2 * int(3 * deviation) + 3, deviation))


def noise_like(random: Random, values: Array, widest: float, is_grain: bool) -> Array:
    """Of unit variance. Tape's is drawn out along the line, and grain is alike both ways."""
    white = random.standard_normal(values.shape, np.float32)
    width = spread(random, 1, widest)
    across = np.ones(round(width)) if random.random() < 0.4 else bell(width / 3)
    if is_grain:
        across = bell(spread(random, 0.3, 1.2))
    noise = filtered(white, across, across if is_grain else None)
    if random.random() < 0.2:  # sharpened by the player
        noise -= random.uniform(0.3, 1) * filtered(noise, bell(spread(random, 1, 3)))
    noise /= noise.std()
    if random.random() < 0.25:  # some of another kind: white, or whole streaks
        more = filtered(white[::-1, ..., ::-1], bell(random.choice([0.2, spread(random, 2, 30)])))
        noise += more * (random.uniform(0.1, 0.6) / more.std())
    return np.asarray(noise / noise.std())


def add_noise(random: Random, video: Video, may_be_grain: bool) -> tuple[Video, Array]:
    """Also gives luma's noise at the KNOTS, over that of the whole."""
    is_grain = may_be_grain and random.random() < 0.6
    least = 2 if is_grain else 1.4
    level = spread(random, least, 16) if random.random() < 0.6 else random.uniform(least, 7)
    slope = random.uniform(-0.6, 0.5) * (random.random() < 0.35) / 128
    profile = np.exp(slope * video.luma)
    usual = np.sqrt(np.mean(profile**2))
    luma = video.luma + level / usual * profile * noise_like(random, profile, 4.5, is_grain)
    chroma_level = level * spread(random, 0.3, 1.6) * (random.random() < 0.93)
    chroma = video.chroma + chroma_level * noise_like(random, video.chroma, 14, is_grain)
    return Video(luma, chroma).as_bytes(), np.exp(slope * KNOTS) / usual


def add_crosstalk(random: Random, video: Video) -> Video:
    """Dot crawl and rainbows in woven frames, as an NTSC or PAL decoder leaves them."""
    frames, rows, columns = video.luma.shape
    frame, row, x = np.ogrid[:frames, :rows, :columns]
    # Cycles of the subcarrier in a sample and in a line, and the lines of a frame.
    is_pal = random.random() < 0.5
    pitch, turn, lines = (0.3284, 0.7516, 625) if is_pal else (0.2652, 0.5, 525)
    line = frame * lines + row % 2 * (lines + 1) // 2 + row // 2
    phase = (
        2 * np.pi * (pitch * random.choice([1, 1, 720 / 640]) * x + turn * line + random.random())
    )
    switch = 1 - 2 * (line % 2) * is_pal
    carriers = np.stack([np.sin(phase), np.cos(phase) * switch], 1).astype(np.float32)
    colour = filtered((video.chroma - 128).repeat(2, 2).repeat(2, 3), bell(1))
    # A notch leaks at upright edges of colour, and a comb at level ones.
    if random.random() < 0.6:
        leak = colour - filtered(colour, bell(spread(random, 1.5, 4)))
    else:
        leak = (colour - np.roll(colour, 2, 2)) / 2
    leak += colour * random.uniform(0, 0.1) * random.integers(2)
    dots = (leak * carriers).sum(1) * spread(random, 0.4, 1.5)
    detail = video.luma - filtered(video.luma, bell(1))
    rainbows = filtered(detail[:, None] * carriers, bell(spread(random, 2, 5)))
    kept = rainbows.reshape(frames, 2, rows // 4, 4, columns)[:, :, :, :2, ::2]
    chroma = video.chroma + kept.reshape(video.chroma.shape) * spread(random, 0.5, 3)
    return Video(video.luma + dots, chroma)


def add_wobble(random: Random, video: Video) -> Video:
    """The little that a TBC leaves."""
    shifts = random.normal(0, spread(random, 0.03, 0.25), (*video.luma.shape[:2], 1))
    return Video(
        video.luma + shifts.astype(np.float32) * np.gradient(video.luma, axis=2), video.chroma
    )


def compress(random: Random, video: Video, is_interlaced: bool, is_noisy: bool) -> Video:
    quantiser = round(spread(random, 3, 12) if is_noisy else spread(random, 2.5, 22))
    codec: list[object] = ["-q:v", quantiser, "-g", random.choice([1, 1, 4, 12, 12, 12])]
    kind = random.choice(
        ["mpeg2video", "mpeg4", "libx264"], p=[0.72, 0.08, 0.2] if is_noisy else [0.85, 0.15, 0]
    )
    if kind == "libx264":
        codec = ["-preset", "veryfast", "-crf", random.integers(16, 27)]
    if is_interlaced and random.random() < 0.9:
        codec += ["-flags", "+ildct+ilme"]
    # A picture that was cropped later has its blocks elsewhere.
    down, across = 2 * random.integers(4, size=2) * (random.random() < 0.15) * [2, 1]

    def rolled(one: Video, way: int) -> Video:
        luma = np.roll(one.luma, (way * down, way * across), (1, 2))
        return Video(luma, np.roll(one.chroma, (way * down // 2, way * across // 2), (2, 3)))

    return rolled(
        rolled(video, 1).coded(is_interlaced, "-c:v", kind, *codec, "-bf", random.choice([0, 2])),
        -1,
    )


@dataclass
class Wear:
    video: Video
    levels: Array  # of luma and chroma
    knots: Array  # luma's level at the KNOTS
    blocking: float


def wear_out(random: Random, clean: Video, is_interlaced: bool) -> Wear:
    kind = random.choice(["noisy", "coded", "both", "crawl"], p=[0.42, 0.26, 0.25, 0.07])
    if kind == "crawl" and not is_interlaced:
        kind = "coded"
    video, profile = clean, np.ones(len(KNOTS))
    more = np.zeros(2)
    if is_interlaced and (kind == "crawl" or random.random() < 0.15):
        video = add_crosstalk(random, video)
        # It gathers at edges, where it is far stronger than its variance says.
        more = video.distances(clean, 4) ** 2 - video.distances(clean) ** 2
    if kind in ("noisy", "both"):
        if is_interlaced and random.random() < 0.25:
            video = add_wobble(random, video)
        video, profile = add_noise(random, video, not is_interlaced or random.random() < 0.15)
    blocking = 0.0
    if kind in ("coded", "both"):
        before, video = video, compress(random, video, is_interlaced, kind == "both")
        added = video.distances(before)[0] ** 2
        blocking = added / (added + before.distances(clean)[0] ** 2 + 1e-6)
    levels = np.sqrt(video.distances(clean) ** 2 + more)
    return Wear(video, levels, levels[0] * profile ** (1 - blocking), blocking)
