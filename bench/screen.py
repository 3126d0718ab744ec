#!/usr/bin/env python3
"""Time `deinterlace` to the screen beside the same to null, through headless EGL.

The last picture on the screen must first be the last that the job writes to a file.
"""

import os
import sys
import tempfile
from pathlib import Path

import measuring
import numpy as np
from deinterlace import METHODS, make_footage
from measuring import bytes_from, output_of

WIDTH, HEIGHT = 1920, 1080


def colours_of(picture: bytes) -> np.ndarray:
    """BT.709 of limited range, with chroma at the left of its pixels and between their rows."""
    luma, *chroma = np.split(
        np.frombuffer(picture, np.uint8), [WIDTH * HEIGHT, WIDTH * HEIGHT * 5 // 4]
    )

    def enlarged(plane: np.ndarray) -> np.ndarray:
        rows = [np.interp(np.arange(WIDTH) / 2, np.arange(WIDTH // 2), row) for row in plane]
        places = (np.arange(HEIGHT) - 0.5) / 2
        return np.array([np.interp(places, np.arange(len(rows)), c) for c in np.array(rows).T]).T

    y = (luma.reshape(HEIGHT, WIDTH) - 16.0) / 219
    u, v = ((enlarged(plane.reshape(HEIGHT // 2, -1)) - 128) / 224 for plane in chroma)
    rgb = [y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u]
    return np.asarray(255 * np.stack(rgb, -1).clip(0, 1))


def check_pixels(headrace: Path, ffmpeg: str, clip: Path, flags: list[str]) -> None:
    shot = clip.with_name("shot.png")
    job = [headrace, "deinterlace", clip, *flags, "--quiet", "--overwrite"]
    expected = colours_of(bytes_from(*job, "-")[-WIDTH * HEIGHT * 3 // 2 :])
    output_of(*job, "screen", "--untimed", "--screenshot", shot)
    raw = bytes_from(ffmpeg, "-v", "error", "-i", shot, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    worst = abs(np.frombuffer(raw, np.uint8).reshape(expected.shape) - expected).max()
    print(f"{' '.join(flags)}: the screen is within {worst:.1f} of 255")
    if worst > 3:
        sys.exit("the pixels are wrong")


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=5000)
    parser.add_argument("clip", help="any progressive video, which is scaled and interlaced")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["mc", "bwdif"])
    parser.add_argument("--ffmpeg", default="ffmpeg")
    arguments = parser.parse_args()
    os.environ["SDL_VIDEODRIVER"] = "offscreen"
    runs = [(b, m) for b in measuring.chosen_backends(arguments) for m in arguments.methods]
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        size = f"{WIDTH}x{HEIGHT},setsar=1"
        footage = make_footage(
            arguments.ffmpeg, arguments.clip, size, arguments.frames, Path(folder)
        )
        for backend, method in runs:
            flags = [*METHODS[method], "--backend", backend]
            check_pixels(arguments.programs / "headrace", arguments.ffmpeg, footage.clip, flags)
        measuring.print_heading()
        for backend, method in runs:
            for output in ["null"], ["screen", "--untimed"]:
                job = ["deinterlace", footage.long, *output, *METHODS[method]]
                title = f"{method} to {output[0]}"
                measuring.time_headrace(arguments, job, 2 * footage.frames, backend, title=title)


if __name__ == "__main__":
    main()
