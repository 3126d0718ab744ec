#!/usr/bin/env python3
"""Time `headrace remap` and `apply` beside OpenCV, SciPy, CuPy and the machine's limits.

The job is examples/fan_beam.py's rebinning, 500x432 to 500x256 in float64, from a cached raw file
to nowhere. Each back end's output is first checked against SciPy's. Each peer is timed reading
the file and mapping it, and the faster counts.
"""

import importlib.util
import sys
import tempfile
from pathlib import Path

import measuring
import numpy as np
from scipy import ndimage

sys.path.append(str(Path(__file__).resolve().parent.parent / "examples"))
import fan_beam

CLIP_FRAMES = 50
PEERS = {"opencv": "cv2", "scipy": "scipy", "cupy": "cupy"}


def time_peer(library: str, file: Path, map_file: Path, frames: int, one_core: bool) -> None:
    if importlib.util.find_spec(PEERS[library]) is None:
        print(f"| {library} | not installed | | | |")
        return
    script = Path(__file__).with_name("remap_peers.py")
    commands = {
        way: [sys.executable, script, library, way, file, map_file, frames]
        for way in ("read", "map")
    }
    results = {
        way: measuring.timed(command, one_core).output.split() for way, command in commands.items()
    }
    way = max(results, key=lambda way: float(results[way][0]))
    rate, error = map(float, results[way])
    name = f"{library}{', 1 core' if one_core else ''} ({way}; error {error:.0e})"
    print(f"| {name} | {rate:,.0f} | | | |", flush=True)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=20_000)
    parser.add_argument("--peer-frames", type=int, default=2000)
    arguments = parser.parse_args()
    backends = measuring.chosen_backends(arguments)
    coordinates = fan_beam.rebinning_map()
    clip = fan_beam.fan_beam_scan() + np.random.default_rng(0).normal(
        0, 0.01, (CLIP_FRAMES, 500, 432)
    )
    copies = -(-arguments.frames // CLIP_FRAMES)
    frames = copies * CLIP_FRAMES
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        file, map_file = Path(folder, "scan.raw"), Path(folder, "map.npy")
        measuring.write_repeated(file, b"", clip.tobytes(), copies)
        np.save(map_file, coordinates)
        layout = ["--shape", "500x432", "--dtype", "f64", "--out-shape", "500x256"]
        jobs: dict[str, list[object]] = {
            "remap": [*layout, "--map", map_file],
            "apply": [
                *layout,
                "--table",
                f"m={map_file}",
                "--expr",
                "bilinear(in, m(x,y,1), m(x,y,0))",
            ],
        }
        expected = np.stack(
            [ndimage.map_coordinates(frame, coordinates, order=1) for frame in clip]
        )
        for backend in backends:
            for name, options in jobs.items():
                command = [arguments.programs / "headrace", name, file, "-", *options, "--quiet"]
                got = measuring.bytes_from(*command, "--frames", CLIP_FRAMES, "--backend", backend)
                np.testing.assert_allclose(np.frombuffer(got), expected.ravel(), rtol=0, atol=1e-12)

        print(f"{frames:,} frames\n")
        measuring.print_heading()
        measuring.print_limits(arguments.programs, file, clip[0].nbytes, expected[0].nbytes)
        for one_core in [False] if arguments.skip_one_core else [False, True]:
            for backend in ["cpu"] if one_core else backends:
                for name, options in jobs.items():
                    measuring.time_headrace(
                        arguments, [name, file, "null", *options], frames, backend, one_core
                    )
            for library in PEERS:
                if library != "cupy" or ("cuda" in backends and not one_core):
                    time_peer(library, file, map_file, min(arguments.peer_frames, frames), one_core)


if __name__ == "__main__":
    main()
