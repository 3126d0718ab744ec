#!/usr/bin/env python3
"""Measure how far the picture of `headrace play` is from its sound, beside ffplay with bwdif.

A flash and a click come together twice a second. The flash is timed in the memory of an Xvfb
server, and the click as it leaves SDL's disk driver, which has no latency of its own.
"""

import argparse
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import measuring
import numpy as np

SCREEN = 1920, 1080


def make_clip(path: Path, video: str, size: str, seconds: int) -> None:
    flash = "drawbox=iw/2-32:ih/2-32:64:64:{}:fill"
    filters = (
        f"setpts=N/50/TB,scale=s={size},format=yuv420p,{flash.format('black')},"
        f"{flash.format('white')}:enable='gte(mod(n,25),20)',tinterlace=interleave_top,setfield=tff"
    )
    clicks = "aevalsrc='gte(mod(t,0.5),0.4)*0.5*cos(2000*PI*t)':s=48000:c=stereo"
    inputs = [
        "-stream_loop",
        -1,
        "-i",
        video,
        "-f",
        "lavfi",
        "-i",
        clicks,
        "-map",
        "0:v",
        "-map",
        1,
    ]
    coding = ["-c:v", "mpeg2video", "-q:v", 4, "-flags", "+ildct+ilme", "-c:a", "mp2", "-r", 25]
    measuring.output_of(
        "ffmpeg", "-v", "error", *inputs, "-vf", filters, *coding, "-t", seconds, path
    )


def listen(pipe: Path, dtype: str, loud: float, onsets: list[float]) -> None:
    latest = 0.0
    with pipe.open("rb", buffering=0) as file:
        while block := file.read(1 << 16):
            now = time.perf_counter()
            louder = np.flatnonzero(abs(np.frombuffer(block, dtype)) > loud)
            if len(louder) and now - latest > 0.2:
                onsets.append(now + louder[0] / 2 / 48000)
            latest = now if len(louder) else latest


def measure(name: str, command: list[object], sample: tuple[str, float], folder: Path) -> None:
    width, height = SCREEN
    pixels = np.memmap(folder / "Xvfb_screen0", np.uint8, "r")[-4 * width * height :]
    centre = pixels.reshape(height, width, 4)[height // 2, width // 2]
    clicks: list[float] = []
    flashes, was_lit = [], False
    listener = threading.Thread(target=listen, args=(folder / "sound", *sample, clicks))
    listener.start()
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as player:
        while player.poll() is None:
            is_lit = centre[1] > 128
            if is_lit and not was_lit:
                flashes.append(time.perf_counter())
            was_lit = is_lit
            time.sleep(0.001)
        lines = player.communicate()[1].splitlines()
    messages = "; ".join(line for line in lines if line and not line.startswith("CRITICAL"))
    taken = time.perf_counter() - start
    listener.join()
    late = [1000 * min((flash - click for click in clicks), key=abs) for flash in flashes]
    print(
        f"| {name} | {len(flashes)} of {len(clicks)} | {np.median(late):+.0f} | {min(late):+.0f} "
        f"to {max(late):+.0f} | {taken:.1f} | {messages} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", help="any progressive video, which is scaled and interlaced")
    parser.add_argument("--sizes", nargs="+", default=["720x576", "1920x1080"])
    parser.add_argument("--seconds", type=int, default=20)
    measuring.add_program_options(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder = Path(name)
        os.mkfifo(folder / "sound")
        screen = "{}x{}x24".format(*SCREEN)
        xvfb = f"Xvfb -displayfd 1 -nolisten tcp -noreset -nocursor -screen 0 {screen} -fbdir"
        with subprocess.Popen([*xvfb.split(), name], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
                os.environ.update(SDL_AUDIODRIVER="disk", SDL_DISKAUDIOFILE=str(folder / "sound"))
                print("| Player | Flashes | Picture late, ms | Range | Seconds | Messages |")
                print("|---|--:|--:|--:|--:|---|")
                for size in arguments.sizes:
                    clip = folder / f"{size}.ts"
                    make_clip(clip, arguments.clip, size, arguments.seconds)
                    for backend in measuring.chosen_backends(arguments):
                        ours = [arguments.programs / "headrace", "play", clip, "--backend", backend]
                        measure(f"Headrace, {size}, {backend}", ours, ("<f4", 0.1), folder)
                    peer = ["ffplay", "-v", "error", "-autoexit", "-vf", "bwdif", clip]
                    measure(f"ffplay, {size}", peer, ("<i2", 3000), folder)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
