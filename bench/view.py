#!/usr/bin/env python3
"""Measures the live page at 720x576: pictures a second, their delay, and what they cost the job.

With Chromium and Selenium the page itself is the viewer. Without them, this script asks for the
same pictures as fast as they come, and the delay ends when one has arrived.
"""

import argparse
import contextlib
import http.client
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from measuring import Command, chosen_backends, make_parser, output_of, repeat_y4m

# For each picture: when the job had it, and when the viewer did, in milliseconds.
Sightings = list[tuple[float, float]]
Viewer = Callable[[str, subprocess.Popen[str]], Sightings]

# A picture is on the screen by the start of the frame after the one that drew it.
RECORDER = """
window.sightings = [];
addEventListener('picture', ({detail}) => requestAnimationFrame(
    () => sightings.push([detail.made_at, performance.timeOrigin + performance.now()])));
"""


@contextlib.contextmanager
def chromium() -> Iterator[Viewer]:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in ["--headless=new", "--window-size=1360,900", "--no-sandbox", "--disable-gpu"]:
        options.add_argument(flag)
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": RECORDER})

    def watch(address: str, job: subprocess.Popen[str]) -> Sightings:
        browser.get(address)
        while not browser.execute_script("return sightings.length"):
            time.sleep(0.05)
        browser.execute_script("sightings = []; document.getElementById('pause').click()")
        job.wait()
        return [(made, seen) for made, seen in browser.execute_script("return sightings")]

    try:
        yield watch
    finally:
        browser.quit()


def fetch_pictures(address: str, job: subprocess.Popen[str]) -> Sightings:
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.netloc)

    def ask(request: str, method: str = "GET") -> dict[str, float]:
        connection.request(method, url.path + request)
        body = connection.getresponse().read()
        fields: dict[str, float] = json.loads(body[-4 - int.from_bytes(body[-4:], "little") : -4])
        return fields

    framing = "picture?left=0&top=0&right=1&bottom=1&width=1024&height=576&after="
    while not (picture := ask(f"{framing}-1")):
        pass
    ask("pause?on=0", "POST")
    sightings = []
    serial, state_due = picture["serial"], 0.0
    with contextlib.suppress(ConnectionError, http.client.HTTPException):
        while job.poll() is None:
            if picture := ask(f"{framing}{serial}"):
                serial = picture["serial"]
                sightings.append((picture["made_at"], 1000 * time.time()))
            if time.monotonic() > state_due:
                state_due = time.monotonic() + 0.2
                ask("state?run=-1")
    return sightings


def run_watched(command: Command, viewer: Viewer) -> Sightings:
    words = [*map(str, command), "--view", "0", "--paused"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as job:
        assert job.stderr is not None
        sightings = viewer(job.stderr.readline().split()[-1], job)
        if job.wait() != 0:
            raise SystemExit(job.stderr.read())
    return sightings


def rate_in(trace: Path, frames: int) -> float:
    """Over the last nine tenths of the frames, which leaves out the pause at the start."""
    spans = json.loads(trace.read_text())["traceEvents"]
    writes = [span for span in spans if span["name"] == "write" and span["args"]["bytes"]]
    writes.sort(key=lambda span: span["ts"])
    first = len(writes) // 10
    share = sum(span["args"]["bytes"] for span in writes[first + 1 :]) / sum(
        span["args"]["bytes"] for span in writes
    )
    return float(share * frames / (writes[-1]["ts"] - writes[first]["ts"]) * 1e6)


def print_run(name: str, alone: list[float], watched: list[float], runs: list[Sightings]) -> None:
    rate = statistics.median(1000 * (len(run) - 1) / (run[-1][1] - run[0][1]) for run in runs)
    delays = sorted(seen - made for run in runs for made, seen in run)
    cells = [name, f"{rate:.0f}", f"{delays[len(delays) // 2]:.0f}"]
    cells += [f"{delays[len(delays) * 99 // 100]:.0f}"]
    cells += [f"{statistics.median(alone):,.0f}", f"{statistics.median(watched):,.0f}"]
    cells += [f"{statistics.median(watched) / statistics.median(alone) - 1:+.1%}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def measure(arguments: argparse.Namespace, folder: Path, viewer: Viewer) -> None:
    clip, trace = folder / "clip.y4m", folder / "trace.json"
    source = "testsrc2=size=720x576:rate=50:duration=2,tinterlace=interleave_top,setfield=tff"
    output_of("ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, clip)
    footage = repeat_y4m(clip, arguments.frames)
    print("| Job | Pictures/s | Delay, ms | 99th percentile | Frames/s alone | Watched | Change |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for backend in chosen_backends(arguments):
        for method, is_paced in [("bwdif", True), ("bwdif", False), ("mc", False)]:
            is_short = is_paced or (backend, method) == ("cpu", "mc")
            frames = min(footage.frames, 200) if is_short else footage.frames
            command = [arguments.programs / "headrace", "deinterlace", footage.long, "null"]
            command += [
                "--method",
                method,
                "--content",
                "video",
                "--field-order",
                "tff",
                "--end",
                frames / 25,
            ]
            command += ["--backend", backend, "--quiet", "--overwrite", "--trace", trace]
            command += ["--realtime"] if is_paced else []
            alone, watched, runs = [], [], []
            for _ in range(1 if is_paced else arguments.repeats):
                output_of(*command)
                alone.append(rate_in(trace, 2 * frames))
                runs.append(run_watched(command, viewer))
                watched.append(rate_in(trace, 2 * frames))
            name = f"{method}, {backend}{', real time' if is_paced else ''}"
            print_run(name, alone, watched, runs)


def main() -> None:
    parser = make_parser(__doc__, 20_000)
    parser.add_argument("--no-browser", action="store_true", help="even if there is one")
    arguments = parser.parse_args()
    has_browser = shutil.which("chromedriver") and not arguments.no_browser
    print(f"The viewer is {'Chromium' if has_browser else 'this script'}.\n")
    with (
        tempfile.TemporaryDirectory(dir=arguments.scratch) as folder,
        chromium() if has_browser else contextlib.nullcontext(fetch_pictures) as viewer,
    ):
        measure(arguments, Path(folder), viewer)


if __name__ == "__main__":
    main()
