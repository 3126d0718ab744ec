#!/usr/bin/env python3
"""Time `headrace motion` beside OpenCV's MOG2 and the machine's limits, from cached Y4M to boxes.

Every back end must first give the same boxes for the clip.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import measuring
from measuring import output_of

PEERS = Path(__file__).with_name("motion_peers.py")


def check_outputs(arguments: argparse.Namespace, clip: Path, backends: list[str]) -> None:
    command = [arguments.programs / "headrace", "motion", clip, "--boxes", "-", "--quiet"]
    boxes = {output_of(*command, "--backend", backend) for backend in backends}
    if len(boxes) > 1:
        sys.exit("the back ends' boxes differ")
    if boxes == {""}:
        sys.exit("nothing moves in this clip, which would flatter both programs")


def time_opencv(footage: Path, frames: int, one_core: bool = False) -> None:
    run = measuring.timed([sys.executable, PEERS, footage, frames], one_core)
    rate, model_rate, version = run.output.split()
    name = f"OpenCV {version} MOG2{', 1 core' if one_core else ''}"
    measuring.print_row(name, frames, [run], float(rate))
    print(f"| Its model alone | {float(model_rate):,.0f} | | | |", flush=True)


def measure_archive(arguments: argparse.Namespace, folder: Path) -> None:
    """A folder of short recordings, each with an event and a clip."""
    recording = folder / "one.mp4"
    source = [arguments.ffmpeg, "-v", "error", "-i", arguments.clip, "-frames:v", 20]
    output_of(*source, "-s", arguments.size, recording)
    print("| Files | Clips | Seconds | Peak MiB |\n|--:|--:|--:|--:|")
    for count in arguments.files:
        archive, clips = folder / str(count), folder / f"clips{count}"
        archive.mkdir()
        for number in range(count):
            (archive / f"{number}.mp4").write_bytes(recording.read_bytes())
        outputs = ["--events", folder / f"{count}.csv", "--clips", clips, "--quiet"]
        run = measuring.timed([arguments.programs / "headrace", "motion", archive, *outputs])
        made = len(list(clips.glob("*.mp4")))
        print(f"| {count:,} | {made:,} | {run.seconds:.0f} | {run.peak_mib:.0f} |", flush=True)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=10_000)
    parser.add_argument("clip", help="a short clip from a fixed camera, such as OpenCV's vtest.avi")
    parser.add_argument("--size", default="768x576", help="even both ways")
    parser.add_argument("--peer-frames", type=int, default=2000)
    parser.add_argument("--ffmpeg", default="ffmpeg")
    parser.add_argument("--files", type=int, nargs="+", help="scan folders of so many instead")
    arguments = parser.parse_args()
    backends = measuring.chosen_backends(arguments)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        if arguments.files:
            measure_archive(arguments, Path(folder))
            return
        clip = Path(folder, "clip.y4m")
        source = [arguments.ffmpeg, "-v", "error", "-i", arguments.clip, "-frames:v", 1000]
        output_of(*source, "-s", arguments.size, "-pix_fmt", "yuv420p", clip)
        check_outputs(arguments, clip, backends)
        footage = measuring.repeat_y4m(clip, arguments.frames)
        long, frames = footage.long, footage.frames
        peer_frames = min(arguments.peer_frames, frames)

        print(f"{frames:,} frames of {arguments.size}\n")
        measuring.print_heading()
        measuring.print_limits(arguments.programs, long, footage.frame_bytes, 64)
        job = ["motion", long, "--boxes", Path(folder, "boxes.txt")]
        for backend in backends:
            measuring.time_headrace(arguments, job, frames, backend)
        time_opencv(long, peer_frames)
        if not arguments.skip_one_core:
            measuring.time_headrace(arguments, job, frames, "cpu", one_core=True)
            time_opencv(long, peer_frames, one_core=True)


if __name__ == "__main__":
    main()
