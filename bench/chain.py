#!/usr/bin/env python3
"""Time bwdif, crop and scale from 576i to 768x576 beside FFmpeg and the machine's limits.

On the start of the same file, every back end must first give the same bytes, and every plane must
be within 50 dB of zimg's.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import measuring
from deinterlace import make_footage, picture_digest
from measuring import Footage, output_of

CHAIN = "-f deinterlace --method bwdif -f crop --edges 8,0,8,0 -f scale --size 768x576"
BYTES_OUT = 768 * 576 * 3 // 2
BEFORE = "bwdif,crop=704:576:8:0"
PEERS = {
    "scale": f"{BEFORE},scale=768:576",
    "scale, Lanczos": f"{BEFORE},scale=768:576:flags=lanczos",
    "zscale": f"{BEFORE},zscale=768:576:f=spline36",
}


def has_zimg(ffmpeg: str) -> bool:
    return " zscale " in output_of(ffmpeg, "-v", "error", "-filters")


def check_outputs(arguments: argparse.Namespace, footage: Footage, backends: list[str]) -> None:
    ours = [arguments.programs / "headrace", "run", footage.clip]
    digests = {
        picture_digest(*ours, "-", *CHAIN.split(), "--quiet", "--backend", one) for one in backends
    }
    if len(digests) > 1:
        sys.exit("the back ends' outputs differ")
    result = footage.clip.with_stem("result")
    output_of(*ours, result, *CHAIN.split(), "--quiet", "--backend", backends[0])
    # Without zimg, swscale's nearest kernel still shows a wrong picture.
    checker = next(filter(has_zimg, arguments.ffmpeg), None)
    peer, least = ("zscale", 50) if checker else ("scale, Lanczos", 40)
    graph = f"[0]{PEERS[peer]}[peer];[1][peer]psnr=f=-"
    command = [checker or arguments.ffmpeg[0], "-v", "error", "-i", footage.clip, "-i", result]
    figures = output_of(*command, "-lavfi", graph, "-f", "null", "-")
    worst = min(map(float, re.findall(r"psnr_[yuv]:(\S+)", figures)))
    print(f"The worst plane is {worst:.1f} dB from FFmpeg's {peer}")
    if worst < least:
        sys.exit(f"that is under {least} dB")


def time_ffmpeg(ffmpeg: str, footage: Footage, one_core: bool, repeats: int) -> None:
    version = output_of(ffmpeg, "-version").split()[2]
    for name, filters in PEERS.items():
        if name == "zscale" and not has_zimg(ffmpeg):
            continue
        command = [ffmpeg, "-nostdin", "-v", "error", "-i", footage.long, "-vf", filters]
        runs = [measuring.timed([*command, "-f", "null", "-"], one_core) for _ in range(repeats)]
        title = f"FFmpeg {version} bwdif, crop, {name}{', 1 core' if one_core else ''}"
        measuring.print_row(title, 2 * footage.frames, runs)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=20_000)
    parser.add_argument("clip", help="any progressive video, which is scaled and interlaced")
    parser.add_argument("--ffmpeg", nargs="+", default=["ffmpeg"], help="each is timed")
    arguments = parser.parse_args()
    backends = measuring.chosen_backends(arguments)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        footage = make_footage(
            arguments.ffmpeg[0], arguments.clip, "720x576", arguments.frames, Path(folder)
        )
        check_outputs(arguments, footage, backends)
        print(f"{footage.frames:,} frames of 720x576\n")
        measuring.print_heading()
        measuring.print_limits(
            arguments.programs, footage.long, footage.frame_bytes, 2 * BYTES_OUT, frames_out=2
        )
        job = ["run", footage.long, "null", *CHAIN.split()]
        for one_core in [False] if arguments.skip_one_core else [False, True]:
            for backend in ["cpu"] if one_core else backends:
                measuring.time_headrace(
                    arguments, job, 2 * footage.frames, backend, one_core, title="chain"
                )
            for ffmpeg in arguments.ffmpeg:
                time_ffmpeg(ffmpeg, footage, one_core, 1 if one_core else arguments.repeats)


if __name__ == "__main__":
    main()
