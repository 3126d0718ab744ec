#!/usr/bin/env python3
"""Time azimuthal integration with a mask by `headrace remap`, beside pyFAI and the limits.

The frames are 2048x2048 uint16 powder rings, from a cached raw file to nowhere. Neither program
splits pixels. Each back end's curves are first checked against SciPy's, and pyFAI's against those.
pyFAI is timed with each of its methods that need no OpenCL, and the fastest counts.
"""

import importlib.util
import sys
import tempfile
from pathlib import Path

import measuring
import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parent.parent / "examples"))
from radial_weights import radial_weights
from scipy import sparse

SHAPE = (2048, 2048)
CENTRE = (1020.3, 998.6)
CLIP_FRAMES = 4


def detector_mask() -> NDArray[np.bool_]:
    """The gaps between modules, a beam stop on its arm, and dead pixels."""
    rows, columns = np.indices(SHAPE)
    mask: NDArray[np.bool_] = np.random.default_rng(0).random(SHAPE) < 1e-3
    mask |= (rows % 550 >= 512) | (columns % 1040 >= 1028)
    mask |= np.hypot(rows - CENTRE[0], columns - CENTRE[1]) < 20
    mask |= (abs(rows - CENTRE[0]) < 6) & (columns > CENTRE[1])
    return mask


def powder_frames(mask: NDArray[np.bool_]) -> NDArray[np.uint16]:
    rows, columns = np.indices(SHAPE)
    radius = np.hypot(rows - CENTRE[0], columns - CENTRE[1])
    counts = 50 + 2000 * np.exp(-radius / 600) * np.cos(radius / 40) ** 40
    frames = np.random.default_rng(1).poisson(counts, (CLIP_FRAMES, *SHAPE)).astype(np.uint16)
    frames[:, mask] = 65535
    return frames


def time_pyfai(device: str, folder: str, frames: int, one_core: bool) -> None:
    script = Path(__file__).with_name("azimuthal_peers.py")
    output = measuring.timed([sys.executable, script, device, folder, frames], one_core).output
    results = [line.split() for line in output.splitlines()]
    if not results:
        print(f"| pyFAI, {device} | has no such method here | | | |")
        return
    method, rate, error = max(results, key=lambda result: float(result[1]))
    # Its float32 puts a few pixels in the next ring, which shows in the small ones at the corners.
    if not float(error) < 1e-3:
        sys.exit(f"pyFAI's curve by {method} differs from Headrace's by {error}")
    name = f"pyFAI, {device}{', 1 core' if one_core else ''} ({method}; error {float(error):.0e})"
    print(f"| {name} | {float(rate):,.0f} | | | |", flush=True)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=2000)
    parser.add_argument("--peer-frames", type=int, default=100)
    arguments = parser.parse_args()
    backends = measuring.chosen_backends(arguments)
    mask = detector_mask()
    clip = powder_frames(mask)
    matrix = radial_weights(SHAPE, CENTRE)
    kept = ~mask.ravel()
    with np.errstate(invalid="ignore"):
        expected = np.stack([matrix @ (frame.ravel() * kept) / (matrix @ kept) for frame in clip])
    copies = -(-arguments.frames // CLIP_FRAMES)
    frames = copies * CLIP_FRAMES
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        file = Path(folder, "scan.raw")
        measuring.write_repeated(file, b"", clip.tobytes(), copies)
        sparse.save_npz(Path(folder, "radial.npz"), matrix, compressed=False)
        np.savez(Path(folder, "job.npz"), mask=mask, centre=CENTRE, curve=expected[0])
        np.save(Path(folder, "mask.npy"), mask)
        options: list[object] = ["--shape", "2048x2048", "--dtype", "u16", "--out-dtype", "f64"]
        options += ["--weights", Path(folder, "radial.npz"), "--out-shape", f"1x{matrix.shape[0]}"]
        options += ["--mask", Path(folder, "mask.npy")]
        for backend in backends:
            command = [arguments.programs / "headrace", "remap", file, "-", *options, "--quiet"]
            got = measuring.bytes_from(*command, "--frames", CLIP_FRAMES, "--backend", backend)
            np.testing.assert_allclose(np.frombuffer(got), expected.ravel(), rtol=1e-12)

        print(f"{frames:,} frames\n")
        measuring.print_heading()
        measuring.print_limits(arguments.programs, file, clip[0].nbytes, expected[0].nbytes)
        has_pyfai = importlib.util.find_spec("pyFAI") is not None
        if not has_pyfai:
            print("| pyFAI | not installed | | | |")
        for one_core in [False] if arguments.skip_one_core else [False, True]:
            for backend in ["cpu"] if one_core else backends:
                job = ["remap", file, "null", *options]
                measuring.time_headrace(arguments, job, frames, backend, one_core)
            has_gpu = not one_core and backends != ["cpu"]
            for device in (["cpu", "gpu"] if has_gpu else ["cpu"]) if has_pyfai else []:
                time_pyfai(device, folder, min(arguments.peer_frames, frames), one_core)


if __name__ == "__main__":
    main()
