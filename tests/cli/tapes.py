"""Pictures with the edges of a tape's capture."""

from pathlib import Path

import numpy as np
from scipy import ndimage

BLACK = 16
# restore's flags for tests in which the pictures' quality does not matter.
BARE = (
    "--method bob --content video --field-order tff --denoise none --dejitter none --dropouts none"
)


def scenery(frames=6, rows=144, columns=176):
    """Luma with broad shapes and some detail, in a slow pan."""
    random = np.random.default_rng(1)
    layers = (
        ndimage.gaussian_filter(random.normal(size=(rows, columns + frames)), blur) * blur * gain
        for blur, gain in ((8, 90), (2.5, 40))
    )
    whole = (130 + sum(layers)).clip(50, 230)
    return np.stack([whole[:, n : n + columns] for n in range(frames)])


def blanked(luma, left=6, right=6):
    """Its sides fade to black over four samples, and have half their brightness at these places."""
    x = np.arange(luma.shape[2]) + 0.5
    gain = (np.minimum(x - left, len(x) - right - x) / 4 + 0.5).clip(0, 1)
    return BLACK + (luma - BLACK) * gain


def switched(luma, kind, lines=8, above=0):
    """With head-switching noise in so many lines, `above` as many more."""
    random, worn = np.random.default_rng(2), luma.copy()
    for picture in worn:
        for n, line in enumerate(picture[len(picture) - above - lines :][:lines]):
            if kind == "noise":
                line[:] = random.normal(110, 45, len(line))
                continue
            shift = {"shifted": 10, "skewed": 4 + 2 * n, "torn": random.integers(5, 14)}[kind]
            line[:] = np.concatenate([np.full(shift, BLACK), line[:-shift]])
    return worn


def write_capture(path, luma, noise=3, aspect="0:0"):
    """As 4:2:2 Y4M with no colour."""
    _, rows, columns = luma.shape
    noisy = np.random.default_rng(3).normal(luma, noise).clip(0, 255).astype("u1")
    header = f"YUV4MPEG2 W{columns} H{rows} F25:1 It A{aspect} C422\n".encode()
    grey = bytes([128]) * rows * columns
    Path(path).write_bytes(header + b"".join(b"FRAME\n" + y.tobytes() + grey for y in noisy))
