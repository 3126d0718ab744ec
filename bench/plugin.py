#!/usr/bin/env python3
"""Time the VapourSynth plug-in in vspipe, beside the command on the same frames, to nowhere.

The two must first give the same bytes. The script's frames come from VapourSynth's cache, as the
command's come from a file in memory.
"""

import json
import os
import re
import statistics
import sys
import tempfile
from pathlib import Path

import measuring
from deinterlace import make_footage, picture_digest

JOBS: dict[str, tuple[str, dict[str, str]]] = {
    "mc": ("Deinterlace", {}),
    "bwdif": ("Deinterlace", {"method": "bwdif"}),
    "denoise": ("Denoise", {}),
    "restore": ("Restore", {}),
}
SCRIPT = Path(__file__).resolve().with_name("plugin_script.py")


def script_for(function: str, options: dict[str, str], clip: Path, frames: int) -> None:
    job = {"function": function, "options": options, "clip": str(clip), "frames": frames}
    os.environ["PLUGIN_JOB"] = json.dumps(job)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=1000)
    parser.add_argument("clip", help="any progressive video, which is scaled and interlaced")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--ffmpeg", default="ffmpeg")
    parser.add_argument("--vspipe", default="vspipe", help="of a Python that has NumPy")
    arguments = parser.parse_args()
    os.environ["PLUGIN"] = str(arguments.programs.parent / "lib" / "headrace-vapoursynth.so")
    paths = [str(SCRIPT.parent), os.environ.get("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    headrace, vspipe = arguments.programs / "headrace", [arguments.vspipe, SCRIPT]
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        footage = make_footage(
            arguments.ffmpeg, arguments.clip, arguments.size, arguments.frames, Path(folder)
        )
        measuring.print_heading()
        for backend in measuring.chosen_backends(arguments):
            for name in arguments.jobs:
                function, options = JOBS[name]
                flags = [f"--{key}={value}" for key, value in options.items()]
                flags += [] if function == "Denoise" else ["--content=video"]
                options = options | {"backend": backend}

                script_for(function, options, footage.clip, 0)
                ours = [headrace, function.lower(), footage.clip, "-", "-q", "--backend", backend]
                if picture_digest(*ours, *flags) != picture_digest(*vspipe, "-c", "y4m", "-"):
                    sys.exit(f"the outputs of {name} differ")

                count = footage.frames * (1 if function == "Denoise" else 2)
                job = [function.lower(), footage.long, "null", *flags]
                measuring.time_headrace(arguments, job, count, backend, title=name)
                script_for(function, options, footage.clip, footage.frames)
                logged = ["sh", "-c", '"$@" 2>&1', "-", *vspipe, "--"]
                runs = [measuring.timed(logged) for _ in range(arguments.repeats)]
                rates = [float(re.findall(r"\(([\d.]+) fps", run.output)[-1]) for run in runs]
                measuring.print_row("The same in vspipe", count, runs, statistics.median(rates))


if __name__ == "__main__":
    main()
