"""Draws short progressive clips: layers of photographs, print and shapes that move apart."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
from PIL import Image, ImageDraw, ImageFont

Array = npt.NDArray[Any]
Random = np.random.Generator
WIDTH, HEIGHT, FRAMES = 320, 256, 12
# Layers are drawn at this multiple of the size and averaged down, as a camera's sensor does.
FINE = 2
SIDE = 1024
FONTS = sorted(Path("/usr/share/fonts/truetype").glob("*/*.ttf"))


def spread(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random: Random, cells: int, size: tuple[int, int], channels: int = 1) -> Array:
    coarse = random.normal(size=(cells, cells, channels)).astype(np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def colour(random: Random) -> tuple[int, ...]:
    plain = random.random() < 0.6
    return (
        (int(random.choice([0, 255])),) * 3 if plain else tuple(random.integers(0, 256, 3).tolist())
    )


def photograph(random: Random, photos: Sequence[Array]) -> Array:
    photo = photos[int(random.integers(len(photos)))]
    side = min(int(SIDE * spread(random, 0.35, 2.5)), *photo.shape[:2])
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    method = cv2.INTER_AREA if side > SIDE else cv2.INTER_LANCZOS4
    crop = cv2.resize(
        photo[top : top + side, left : left + side], (SIDE, SIDE), interpolation=method
    )
    return np.ascontiguousarray(np.rot90(crop, int(random.integers(4)))[..., random.permutation(3)])


def print_mask(random: Random) -> Array:
    """Lines of letters and rules. Half of the time they lie on whole pixels, as on a screen."""
    scale = FINE if random.random() < 0.5 else 1
    side = SIDE // scale
    page = Image.new("L", (side, side))
    pen = ImageDraw.Draw(page)
    size = spread(random, 18, 60) / scale
    font = ImageFont.truetype(FONTS[random.integers(len(FONTS))], size)
    letters = list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + " " * 16)
    for y in range(0, side, int(size * spread(random, 1.1, 4))):
        pen.text((random.integers(side // 3), y), "".join(random.choice(letters, 90)), 255, font)
        if random.random() < 0.15:
            pen.line((0, y, side, y), 255, int(random.integers(1, 3)))
    return np.asarray(page).repeat(scale, 0).repeat(scale, 1)


def drawing(random: Random) -> Array:
    """Flat colours with edges and thin lines at every slope, shallow ones above all."""
    canvas = np.full((SIDE, SIDE, 3), colour(random), np.uint8)
    for _ in range(int(spread(random, 15, 150))):
        centre = random.integers(0, SIDE, 2).tolist()
        axes = int(spread(random, 20, 900)), int(spread(random, 2, 200))
        width = int(random.choice([-1, -1, 2, 3, 4, 8]))
        ink = random.integers(0, 256, 3).tolist()
        cv2.ellipse(canvas, centre, axes, random.normal(0, 35), 0, 360, ink, width, cv2.LINE_AA)
    return canvas


def stripes(random: Random) -> Array:
    """Blinds, grilles and cloth, which one field alone gets wrong."""
    across, down = np.meshgrid(np.arange(SIDE), np.arange(SIDE))
    angle = random.normal(0, random.choice([0.05, 0.6]))
    bend = smooth_noise(random, 4, (SIDE, SIDE)) * spread(random, 1, 20)
    phase = (down * np.cos(angle) + across * np.sin(angle) + bend) / FINE / spread(random, 2.2, 9)
    depth = (smooth_noise(random, 8, (SIDE, SIDE)) * 0.3).clip(0, 0.45)
    return np.asarray(1 - depth * (1 + np.sin(2 * np.pi * phase)))[..., None]


@dataclass
class Layer:
    picture: Array
    cover: Array | None
    # Over time: shift across and down, turn, zoom. The rows are speed, acceleration and shake.
    motion: Array
    sway: Array | None

    def draw(self, canvas: Array, time: float, grid: Array) -> Array:
        x, y, turn, zoom = np.array([time, time**2 / 2, np.sin(1.7 * time)]) @ self.motion
        matrix = cv2.getRotationMatrix2D((WIDTH * FINE / 2, HEIGHT * FINE / 2), turn, np.exp(zoom))
        matrix[:, 2] += (SIDE - FINE * WIDTH) / 2 + FINE * x, (SIDE - FINE * HEIGHT) / 2 + FINE * y
        places = cv2.transform(grid, matrix)
        if self.sway is not None:
            places += self.sway * np.float32(np.sin(0.3 * time))

        def fetch(image: Array) -> Array:
            return np.asarray(
                cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
            )

        if self.cover is None:
            return fetch(self.picture)
        cover = fetch(self.cover).astype(np.float32) / 255
        return np.asarray(cv2.blendLinear(fetch(self.picture), canvas, cover, 1 - cover))


def random_motion(random: Random, is_print: bool) -> Array:
    motion = np.zeros((3, 4))
    if random.random() < (0.55 if is_print else 0.22):
        return motion
    if is_print and random.random() < 0.7:
        motion[0, random.integers(2)] = random.integers(-8, 9)
        return motion
    speed = spread(random, 0.08, 16)
    axes = np.array([1, random.choice([0, 0.2, 0.6, 1]), 0.1, 0.002])
    axes[2:] *= random.random() < 0.6
    roughness = [1, spread(random, 0.01, 0.25), spread(random, 0.005, 0.3)]
    return np.asarray(random.normal(size=(3, 4)) * speed * np.outer(roughness, axes))


def random_layer(random: Random, photos: Sequence[Array], is_back: bool) -> Layer:
    kind = random.choice(["photo", "drawing", "print"], p=[0.78, 0.1, 0.12])
    cover = None
    if kind == "print":
        picture, cover = np.full((SIDE, SIDE, 3), colour(random), np.uint8), print_mask(random)
        if is_back:
            picture, cover = picture ^ cover[..., None], None
    else:
        picture = photograph(random, photos) if kind == "photo" else drawing(random)
        if random.random() < 0.12:
            picture = (picture * stripes(random)).astype(np.uint8)
        if not is_back:
            heights = smooth_noise(random, int(spread(random, 4, 24)), (SIDE, SIDE))
            cover = (heights > random.uniform(0.3, 1.3)).astype(np.uint8) * 255
        if random.random() < 0.4:
            blur = spread(random, 0.7, 3.5)
            picture = cv2.GaussianBlur(picture, (0, 0), blur)
            cover = cover if cover is None else cv2.GaussianBlur(cover, (0, 0), blur)
    sway = None
    if kind != "print" and random.random() < 0.35:
        size = WIDTH * FINE, HEIGHT * FINE
        sway = smooth_noise(random, int(spread(random, 3, 14)), size, 2) * spread(random, 0.5, 12)
    return Layer(picture, cover, random_motion(random, kind == "print"), sway)


def draw_scene(random: Random, photos: Sequence[Array], count: int = FRAMES) -> Array:
    """Frames, rows, columns and three colours."""
    layers = [random_layer(random, photos, n == 0) for n in range(random.integers(1, 5))]
    across, down = np.meshgrid(np.arange(WIDTH * FINE), np.arange(HEIGHT * FINE))
    grid = np.dstack([across, down]).astype(np.float32)
    shutter = np.linspace(-0.5, 0.5, 3) * random.uniform(0.1, 0.6) if random.random() < 0.4 else [0]
    method = int(random.choice([cv2.INTER_AREA, cv2.INTER_AREA, cv2.INTER_CUBIC]))
    frames = np.zeros((count, HEIGHT, WIDTH, 3), np.float32)
    for index, frame in enumerate(frames):
        for offset in shutter:
            canvas = np.empty(0)
            for layer in layers:
                canvas = layer.draw(canvas, index - count // 2 + offset, grid)
            frame += cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=method)
    return frames / len(shutter)


def draw_screen(random: Random, photos: Sequence[Array], count: int = FRAMES) -> Array:
    """A still page that may scroll in jumps, under small marks that blink, appear or dart about."""
    page = cv2.resize(
        random_layer(random, photos, True).picture, None, None, 1 / FINE, 1 / FINE, cv2.INTER_AREA
    )
    if random.random() < 0.7:
        ink = (
            cv2.resize(print_mask(random), None, None, 1 / FINE, 1 / FINE, cv2.INTER_AREA)[
                ..., None
            ]
            / 255
        )
        paper = random.choice([0, 235, 255])
        page = paper + ink * (255 - 2 * paper) * random.uniform(0.4, 0.85) * np.ones(3)
    jumps = random.integers(-20, 21, count) * (
        random.random(count) < random.choice([0, 0, 0.2, 0.7])
    )
    tops = (128 + np.cumsum(jumps)).clip(0, len(page) - HEIGHT)
    frames = np.array([page[top : top + HEIGHT, :WIDTH] for top in tops], np.float32).clip(0, 255)
    for _ in range(int(spread(random, 2, 25))):
        mark = np.zeros((24, 24), np.uint8)
        for _ in range(random.integers(1, 5)):
            start, end = np.sort(random.integers(0, 24, (2, 2)), axis=0).tolist()
            shape = random.integers(4)
            end = [start[0], end[1]] if shape < 2 else [end[0], start[1]] if shape == 2 else end
            cv2.line(mark, start, end, 1, int(random.choice([1, 1, 2, 6])))
        moves = random.normal(0, spread(random, 0.5, 10), (count, 2))
        moves *= random.random((count, 1)) < random.choice([0, 0.3, 1])
        places = (random.uniform(0, (HEIGHT, WIDTH)) + moves.cumsum(0)).clip(
            0, (HEIGHT - 24, WIDTH - 24)
        )
        toggles = np.cumsum(random.random(count) < random.choice([0, 0.15, 0.5, 0.9]))
        shade = colour(random)
        for frame, (top, left), toggled in zip(frames, places.astype(int), toggles, strict=True):
            if toggled % 2 == 0:
                frame[top : top + 24, left : left + 24][mark > 0] = shade
    return frames


def draw_still(random: Random, photos: Sequence[Array]) -> Array:
    """Detail as fine as the rows, which does not move."""
    picture = random_layer(random, photos, True).picture
    if random.random() < 0.3:
        heights = smooth_noise(random, int(spread(random, 60, 500)), (SIDE, SIDE))[..., None]
        picture = np.where(heights > random.uniform(0, 1), colour(random), picture).astype(np.uint8)
    scale = random.uniform(WIDTH / SIDE + 0.01, 1 / FINE)
    method = int(random.choice([cv2.INTER_NEAREST, cv2.INTER_AREA]))
    page = cv2.resize(picture, None, None, scale, scale, method)[:HEIGHT, :WIDTH].astype(float)
    for _ in range(random.choice([0, 10, 40])):  # rules, dashes and dithering
        top, left = random.integers(HEIGHT), random.integers(WIDTH)
        patch = page[
            top : top + int(spread(random, 1, 40)), left : left + int(spread(random, 1, 120))
        ]
        if random.random() < 0.6:
            patch[:] = random.integers(0, 256, 3)
        down, across = np.indices(patch.shape[:2])
        marked = (down + across * random.integers(2)) % 2 == 0
        patch[marked] += random.uniform(0.1, 1) * (colour(random) - patch[marked])
    return np.array([page] * FRAMES, np.float32)


def draw_edges(random: Random, photos: Sequence[Array]) -> Array:
    """Long edges, in frames so unlike each other that each field must do without the others."""
    frames = []
    picture = photograph(random, photos) if random.random() < 0.2 else drawing(random)
    if random.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (0, 0), spread(random, 0.5, 2))
    method = int(random.choice([cv2.INTER_AREA, cv2.INTER_AREA, cv2.INTER_CUBIC]))
    for _ in range(FRAMES):
        centre = random.uniform(0.3, 0.7, 2) * SIDE
        matrix = cv2.getRotationMatrix2D(centre.tolist(), random.normal(0, 20), 1)
        matrix[:, 2] += np.array([WIDTH, HEIGHT]) * FINE / 2 - centre
        size = WIDTH * FINE, HEIGHT * FINE
        view = cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT)
        frames.append(cv2.resize(view, (WIDTH, HEIGHT), interpolation=method))
    return np.array(frames, np.float32)
