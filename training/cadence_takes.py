"""Long grey takes for the cadence networks: cut from videos, or drawn from moving layers."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import scenes
from scenes import SIDE, Array, Random, spread

Size = tuple[int, int]  # the width first
# The picture at a count of frames.
Take = Callable[[int], Array]


def grey(picture: Array) -> Array:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


class Stock:
    """What takes are made of."""

    def __init__(self, photos: Sequence[Path], videos: Sequence[Path]) -> None:
        # A source of takes such as computers make, which cameras seldom do.
        self.synthetic: Callable[[Random, Stock, Size], Take] | None = None
        random = np.random.default_rng(0)
        colour = [np.asarray(cv2.imread(str(path))) for path in photos]
        self.photos = [grey(scenes.photograph(random, colour)) for _ in range(300)]
        self.drawings = [grey(scenes.drawing(random)) for _ in range(25)]
        self.prints = [scenes.print_mask(random) for _ in range(25)]
        self.videos = videos


@functools.cache
def moving_frames(video: Path) -> list[Array]:
    """Without repeats, which would be a cadence of the video's own."""
    capture = cv2.VideoCapture(str(video))
    frames: list[Array] = []
    while len(frames) < 500 and (frame := capture.read()[1]) is not None:
        scale = min(1, 720 / frame.shape[0])
        frames.append(cv2.resize(grey(frame), None, None, scale, scale, cv2.INTER_AREA))
    steps = [cv2.norm(a[::4], b[::4]) for a, b in itertools.pairwise(frames)]
    usual = [np.median(steps[max(n - 2, 0) : n + 3]) for n in range(len(steps))]
    return [f for f, step, near in zip(frames[1:], steps, usual, strict=True) if step > 0.35 * near]


def filmed(random: Random, stock: Stock, size: Size) -> Take:
    frames = moving_frames(stock.videos[int(random.integers(len(stock.videos)))])
    if random.random() < 0.3:
        frames = [frame.T for frame in frames]
    rows, columns = frames[0].shape
    scale = min(min(rows / size[1], columns / size[0]), spread(random, 0.6, 4))
    width, height = int(size[0] * scale), int(size[1] * scale)
    left = int(random.triangular(0, 0.5, 1) * (columns - width))
    top = int(random.triangular(0, 0.5, 1) * (rows - height))
    start, step = int(random.integers(len(frames))), int(random.choice([1, 1, 1, -1, -1, 2]))
    method = int(random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
    flips = int(random.choice([1, -1])), int(random.choice([1, -1]))

    def at(time: int) -> Array:
        frame = frames[(start + step * time) % len(frames)]
        crop = np.ascontiguousarray(frame[top : top + height, left : left + width])
        if scale > 2:
            crop = cv2.pyrDown(crop)
        return np.asarray(cv2.resize(crop, size, interpolation=method))[:: flips[0], :: flips[1]]

    return at


def path(random: Random, speed: float) -> Array:
    """For each frame: a shift across and down, a turn and a zoom."""
    time = np.arange(400)[:, None]
    axes = np.array([1, 1, 0.1, 0.002]) * random.choice([0, 0.2, 1, 1], 4)
    axes[random.integers(2)] = 1
    sway = np.sin(time * random.uniform(0.03, 0.4, 4) + random.uniform(0, 7, 4))
    steps = random.normal(size=4) + sway * spread(random, 0.02, 2)
    steps += random.normal(size=steps.shape) * random.choice([0, 0, spread(random, 0.05, 1)])
    if random.random() < 0.2:  # it slows nearly to a stop, and starts again
        steps *= np.sin(time * random.uniform(0.03, 0.2) + random.uniform(0, 3)) ** 4 + 0.02
    places = np.cumsum(steps * axes * speed, 0)
    places[:, 3] = 0.4 * np.sin(places[:, 3] / 0.4)
    return np.asarray(places)


def moved(picture: Array, places: Array, size: Size, scale: float, method: int) -> Take:
    def at(time: int) -> Array:
        x, y, turn, zoom = places[time % len(places)]
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), turn, scale * np.exp(zoom))
        matrix[:, 2] += scale * x + SIDE // 3, scale * y + SIDE // 3
        # Mirrored copies repeat, and far ones are slow to find.
        matrix[:, 2] %= 2 * SIDE
        flags = method | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(picture, matrix, size, None, flags, cv2.BORDER_REFLECT))

    return functools.cache(at) if not places.any() else at


def over(back: Take, front: Take, cover: Take) -> Take:
    def at(time: int) -> Array:
        share = cover(time).astype(np.float32) / 255
        return np.asarray(cv2.blendLinear(front(time), back(time), share, 1 - share))

    return at


def pick(random: Random, pictures: Sequence[Array]) -> Array:
    return np.ascontiguousarray(
        np.rot90(pictures[int(random.integers(len(pictures)))], int(random.integers(4)))
    )


def texture(random: Random, stock: Stock) -> Array:
    kind = random.random()
    if kind < 0.08:
        return np.asarray(
            stock.prints[int(random.integers(25))] ^ np.uint8(random.choice([20, 235]))
        )
    picture = pick(random, stock.drawings if kind < 0.25 else stock.photos)
    if random.random() < 0.25:
        return np.asarray(cv2.GaussianBlur(picture, (0, 0), spread(random, 0.6, 3)))
    if random.random() < 0.08:
        return np.asarray(picture * scenes.stripes(random)[..., 0]).astype(np.uint8)
    return picture


def sprite(random: Random, back: Take, size: Size) -> Take:
    """One small thing that moves, such as a pointer."""
    width, height = (min(int(spread(random, 4, 48)), side // 2) for side in size)
    places = path(random, spread(random, 1, 6))[:, :2] + random.uniform(0, 2 * np.array(size))
    room = np.array(size) - (width, height)
    places = np.abs(places % (2 * room) - room).astype(int)

    def at(time: int) -> Array:
        x, y = places[time % len(places)]
        picture = back(time).copy()
        patch = picture[y : y + height, x : x + width]
        patch[:] = 20 if patch.mean() > 128 else 235
        return picture

    return at


def drawn(random: Random, stock: Stock, size: Size) -> Take:
    is_hard = random.random() < 0.12  # as a computer draws, on whole pixels
    method = cv2.INTER_NEAREST if is_hard else cv2.INTER_LINEAR
    scale = 1 if is_hard else spread(random, 0.6, 2.2)
    layers = int(random.choice([0, 0, 1, 1, 2]))
    has_sprite = random.random() < (0.1 if layers else 0.2)
    is_fixed = (layers > 0 or has_sprite) and random.random() < 0.55
    slowest = 0.7 if is_hard else 0.1
    places = path(random, 0 if is_fixed else spread(random, slowest, 14))
    ground = moved(texture(random, stock), places, size, scale, method)
    take = (lambda _: ground(0)) if is_fixed else ground
    for _ in range(layers):
        places = path(random, spread(random, slowest, 14))
        heights = scenes.smooth_noise(random, int(spread(random, 8, 40)), (SIDE, SIDE))
        cover = (heights > random.uniform(0.2, 1.3)).astype(np.uint8) * 255
        front = moved(texture(random, stock), places, size, scale, method)
        take = over(take, front, moved(cover, places, size, scale, method))
    return sprite(random, take, size) if has_sprite else take


def graphics(
    random: Random, stock: Stock, size: Size, kinds: Sequence[int] = (0, 0, 1, 2, 2, 3, 4, 4, 4, 5)
) -> Take:
    """As computers draw: flat areas under lines, dots, grids, noise and digits, on whole pixels."""
    width, height = size
    bars = random.integers(16, 236, (random.choice([1, 1, 3]), random.integers(1, 9)), np.uint8)
    ground = cv2.resize(bars, size, interpolation=cv2.INTER_NEAREST)
    if random.random() < 0.25:
        ground = np.ascontiguousarray(
            np.resize(texture(random, stock)[:height, :width], size[::-1])
        )
    across, down = np.meshgrid(np.arange(96), np.arange(96))
    # Drawing on 4:2:0 keeps to even places.
    snap = int(random.choice([1, 2, 2]))
    marks = []
    for kind in random.choice(kinds, random.integers(2, 10)):
        places = path(random, spread(random, 0.5, 6))[:, :2] * random.choice([0, 1, 1])
        places = np.abs((places + random.uniform(0, 2000, 2)) % (2 * np.array(size)) - size)
        sides = [min(int(spread(random, 8, 96)), side // 3) for side in size]
        inks, grain = random.integers(16, 236, 2), int(random.choice([1, 1, 2, 4]))
        marks.append(
            (
                kind,
                places.astype(int) // snap * snap,
                np.array(sides) // snap * snap,
                inks,
                grain,
                random.random(2),
                random.random(),
            )
        )
    seed = int(random.integers(1 << 30))

    def at(time: int) -> Array:
        picture, dice = ground.copy(), np.random.default_rng([seed, time + 1])
        for kind, places, (columns, rows), inks, grain, axes, pace in marks:
            x, y = places[time % len(places)].tolist()
            area = picture[y : y + rows, x : x + columns]
            cells = (
                across[: len(area), : area.shape[1]] // grain,
                down[: len(area), : area.shape[1]] // grain,
            )
            ink = np.zeros((height // snap, width // snap), np.uint8)
            if kind == 0:
                end = int(len(ink) * abs((pace + time * axes[0] / 20) % 2 - 1))
                cv2.line(ink, (0, y // snap), (ink.shape[1], end), 1, int(1 + 12 * axes[1] ** 2))
            elif kind == 1:
                area[:] = inks[dice.integers(2, size=(96, 96))[cells]]
            elif kind == 2:
                area[:] = dice.integers(min(inks), max(inks), (96, 96), endpoint=True)[cells]
            elif kind == 3:
                turn = (
                    int(time * pace * 2) + cells[0] * (axes[0] < 0.7) + cells[1] * (axes[1] < 0.7)
                )
                area[:] = inks[turn % 2]
            elif kind == 4:
                area[:] = np.where(
                    (cells[0] % 3 == 0) & (cells[1] % 2 == 0) | (pace < 0.8), inks[0], area
                )
            else:
                where = (places[0] // snap).tolist()
                cv2.putText(ink, f"{time * 417:06}", where, 1, 0.6 + pace, 1, 1, cv2.LINE_8)
            if kind in (0, 5):
                picture[cv2.resize(ink, size, interpolation=cv2.INTER_NEAREST) > 0] = inks[0]
        return np.asarray(picture)

    return at


def charts(random: Random, stock: Stock, size: Size) -> Take:
    """Crowded graphics with no rows that flicker, in inks that shade from side to side."""
    ground = graphics(random, stock, size, (2, 4, 4, 4))
    layers = [graphics(random, stock, size, kinds) for kinds in ((0, 4, 5), (5, 5, 4))]
    # What a layer shows in most of its frames is its ground, which is left out.
    grounds = [np.median([layer(n) for n in range(0, 90, 13)], 0) for layer in layers]
    turns = np.arange(size[0]) * spread(random, 0.005, 0.1)
    depth, pace = random.choice([0, random.uniform(10, 60)]), random.uniform(-0.3, 0.3)

    def at(time: int) -> Array:
        picture = ground(time)
        for layer, own in zip(layers, grounds, strict=True):
            marks = layer(time)
            shaded = (marks + depth * np.sin(turns + pace * time)).clip(0, 255).astype(np.uint8)
            picture = np.where(marks != own, shaded, picture)
        return picture

    return at


def textures(random: Random, stock: Stock, size: Size) -> Take:
    """Gratings, chequers or blurred noise, which slide at a steady speed."""
    across, down = np.meshgrid(*(np.arange(SIDE, dtype=np.float32),) * 2)
    field = cv2.GaussianBlur(
        random.standard_normal((SIDE, SIDE), np.float32), (0, 0), spread(random, 0.5, 6)
    )
    if random.random() < 0.6:
        waves = random.normal(size=(random.choice([1, 1, 2, 3]), 2)) * spread(random, 0.05, 0.7)
        field = np.sum([np.sin(across * float(x) + down * float(y)) for x, y in waves], 0)
    if random.random() < 0.2:
        field = np.sign(field)
    picture = (128 + field * (spread(random, 15, 75) / field.std())).clip(0, 255).astype(np.uint8)
    step = random.normal(size=2) * spread(random, 1, 6) * [1, random.choice([0, 0, 1])]
    step[0] += np.sign(step[0])
    places = np.arange(400)[:, None] * [*(step.round() if random.random() < 0.7 else step), 0, 0]
    take = moved(picture, places, size, 1, cv2.INTER_LINEAR)
    return graphics(random, stock, size) if random.random() < 0.35 else take


def doubled(take: Take) -> Take:
    """Each row twice, as from a game console or a careless scaler."""
    return lambda time: take(time)[::2].repeat(2, 0)


def differ(one: Array, other: Array) -> bool:
    return bool(np.count_nonzero(cv2.absdiff(one, other) > 10) > 40)


def random_take(random: Random, stock: Stock, size: Size) -> Take:
    """It may have grain and flicker, as film has."""
    kind = random.random()
    source: Callable[[Random, Stock, Size], Take] = filmed if kind < 0.45 else drawn
    if stock.synthetic and (0.25 < kind < 0.7 or stock.synthetic is charts):
        source = stock.synthetic
    take = source(random, stock, size)
    # A take in which next to nothing moves teaches little.
    while not differ(take(4), take(5)) and random.random() < 0.8:
        take = source(random, stock, size)
    if stock.synthetic and random.random() < 0.08:
        take = doubled(take)
    gain = random.choice([1, random.uniform(0.25, 1)])
    flicker = random.normal(gain, random.choice([0, 0, 0, 0, 0.01]), 400)
    grain = None
    if random.random() < 0.3:
        grain = random.standard_normal((size[1] + 64, size[0] + 64), np.float32)
        grain = cv2.GaussianBlur(grain, (0, 0), spread(random, 0.3, 1))
        grain *= spread(random, 0.4, 5) / grain.std()
    corners = random.integers(64, size=(400, 2))

    @functools.lru_cache(4)
    def at(time: int) -> Array:
        picture = take(time) * np.float32(flicker[time % 400])
        if grain is not None:
            x, y = corners[time % 400]
            picture += grain[y : y + size[1], x : x + size[0]]
        return np.asarray(picture)

    return at


def any_titles(random: Random, stock: Stock, size: Size) -> tuple[Take, Take]:
    """What is laid over a picture, and how far it covers that, from 0 to 1."""
    window = np.zeros(size[::-1], np.float32)
    kind = random.random()
    ink = np.full(size[::-1], random.choice([16, 235, 235]), np.float32)
    if kind < 0.08:
        mark = sprite(random, lambda _: np.zeros(size[::-1], np.uint8), size)
        return (lambda _: ink), lambda time: (mark(time) > 0).astype(np.float32)
    sides = [max(int(side * spread(random, 0.12, 1)), 24) for side in size]
    is_ticker = kind < 0.42
    width, height = (size[0], int(random.integers(14, 32))) if is_ticker else sides
    left, top = (int(random.integers(room + 1)) for room in (size[0] - width, size[1] - height))
    if 0.42 < kind < 0.55:
        left, top, width, height = 0, 0, *size
    window[top : top + height, left : left + width] = 1
    if kind > 0.72:
        return random_take(random, stock, size), lambda _: window

    speed = random.choice([round(spread(random, 0.8, 6)), spread(random, 0.6, 6)])
    speed *= random.choice([1, -1])
    page = stock.prints[int(random.integers(25))]
    # Small print that crawls looks much like jitter.
    if (shrink := int(random.choice([1, 2, 2, 4, 4]))) > 1:
        small = cv2.resize(page, (SIDE // shrink,) * 2, interpolation=cv2.INTER_AREA)
        page = np.tile(cv2.convertScaleAbs(small, alpha=random.uniform(1, 3)), (shrink, shrink))
    places = np.zeros((400, 4))
    places[:, 0 if is_ticker else 1] = speed * np.arange(400)
    if is_ticker:  # every row is of the fullest line
        row = np.convolve(page.mean(1), np.ones(height), "valid").argmax()
        page = page[row + (np.arange(SIDE) - top - SIDE // 3) % height]
    scale = 1 if is_ticker else int(random.choice([1, 1, 2]))
    letters = moved(page, places, size, scale, cv2.INTER_LINEAR)
    if is_ticker and random.random() < 0.3:
        return (lambda time: 30 + letters(time) * np.float32(0.8)), lambda _: window
    return (lambda _: ink), lambda time: letters(time) * window / 255


def titles(random: Random, stock: Stock, size: Size, ground: Take) -> tuple[Take, Take]:
    """Some whose motion can be seen against that ground."""

    def shows(front: Take, cover: Take, time: int) -> bool:
        under = ground(time // 2)
        return differ(*(cover(n) * (front(n) - under) for n in (time, time + 1)))

    while True:
        front, cover = any_titles(random, stock, size)
        if all(shows(front, cover, time) for time in (2, 25, 50)):
            return front, cover
