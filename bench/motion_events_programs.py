"""Runs each motion detector on a clip at its default sensitivity, and says when it saw motion."""

import hashlib
import importlib.util
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from measuring import output_of
from motion_scenes import LEAD_IN_S, RATE

PEERS = ("DVR-Scan", "Motion", "Frigate")
FRIGATE = Path(__file__).with_name("motion_events_frigate.py")
PAUSE_S = 1  # a shorter pause does not end an event
Size = tuple[int, int]


@dataclass
class Scan:
    spans: list[tuple[float, float]] = field(default_factory=list)  # in seconds, without padding
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Counts the processes that end within it."""

        def cpu_time() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        start, cpu_start = time.perf_counter(), cpu_time()
        yield
        self.seconds, self.cpu_seconds = time.perf_counter() - start, cpu_time() - cpu_start


def why_missing(peer: str, checkout: Path | None) -> str | None:
    if peer == "DVR-Scan" and not importlib.util.find_spec("dvr_scan"):
        return "dvr-scan is not installed"
    if peer == "Motion" and not shutil.which("motion"):
        return "motion is not installed"
    if peer == "Frigate" and not (checkout and (checkout / "frigate" / "motion").is_dir()):
        return "--frigate does not name a checkout"
    return None


def headrace(programs: Path, clip: Path, size: Size) -> Scan:
    scan = Scan()
    with scan.timing():
        output = output_of(programs / "headrace", "motion", clip, "--json", "--quiet")
    for record in map(json.loads, output.splitlines()):
        if record["kind"] == "motion":
            scan.spans.append((record["motion_start_s"], record["motion_end_s"]))
    return scan


def dvr_scan(clip: Path, size: Size) -> Scan:
    command = [sys.executable, "-m", "dvr_scan", "--input", clip, "--scan-only", "--quiet"]
    # The time after an event is also the pause that ends it, so it is taken off afterwards.
    command += ["--time-before-event", "0", "--time-post-event", f"{PAUSE_S}s"]
    scan = Scan()
    with scan.timing():
        output = output_of(*command, "--ignore-user-config")
    clocks = (clock.split(":") for clock in output.replace(",", " ").split())
    times = [3600 * int(h) + 60 * int(m) + float(s) for h, m, s in clocks]
    scan.spans = [
        (start, end - PAUSE_S) for start, end in zip(times[::2], times[1::2], strict=True)
    ]
    return scan


def play_in_motion(clip: Path, size: Size, folder: Path) -> None:
    """Leaves the frames that had motion in moving.yuv. Motion reads a file in real time."""
    settings = {
        "netcam_url": f"file://{clip.resolve()}",
        "netcam_params": f"capture_rate={RATE}",
        "framerate": RATE,
        "width": size[0],
        "height": size[1],
        "despeckle_filter": "EedDl",  # as in the motion.conf that it comes with
        "webcontrol_port": 0,
        "stream_port": 0,
        "native_language": "off",
        "log_level": 7,
        "text_right": '""',
        "target_dir": folder,
        "movie_output": "off",
        "movie_extpipe_use": "on",
        "movie_extpipe": "cat >> moving.yuv",
    }
    config = folder / "motion.conf"
    config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    (folder / "moving.yuv").touch()
    command = ["motion", "-n", "-c", str(config)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        # It never stops by itself: it takes the end, or an error, for a camera that dropped out.
        ends = (line for line in process.stderr if "End of file" in line or "[ERR]" in line)
        try:
            last = next(ends, "it stopped early")
        finally:
            process.terminate()
            process.stderr.read()
    if "End of file" not in last:
        sys.exit(f"Motion did not play {clip}: {last}")


def motion(clip: Path, size: Size) -> Scan:
    """Motion knows only the time of day, so the frames that it keeps are found by their hashes."""
    lines = output_of("ffmpeg", "-nostdin", "-v", "error", "-i", clip, "-f", "framemd5", "-")
    hashes = [line.split()[-1] for line in lines.splitlines() if not line.startswith("#")]
    scan = Scan()
    with tempfile.TemporaryDirectory() as folder:
        with scan.timing():
            play_in_motion(clip, size, Path(folder))
        with Path(folder, "moving.yuv").open("rb") as file:
            pictures = iter(lambda: file.read(size[0] * size[1] * 3 // 2), b"")
            kept = {hashlib.md5(picture).hexdigest() for picture in pictures}
    if not kept <= set(hashes):
        sys.exit(f"Motion kept a frame that is not in {clip}")
    scan.spans = [(n / RATE, (n + 1) / RATE) for n, digest in enumerate(hashes) if digest in kept]
    return scan


def frigate(checkout: Path, clip: Path, size: Size) -> Scan:
    scan = Scan()
    with scan.timing():
        found = json.loads(output_of(sys.executable, FRIGATE, checkout, clip, *size, LEAD_IN_S))
    seconds, cpu_seconds = found["settling"]
    return Scan(found["spans"], scan.seconds - seconds, scan.cpu_seconds - cpu_seconds)
