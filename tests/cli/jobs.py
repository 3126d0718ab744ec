"""A small run of every job, with each kind of its output, for tests that must hold for all."""

import contextlib
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import identity_map, noise
from media import ffmpeg, headrace_command
from scenes import Thing, film
from scipy.io import wavfile

PATIENCE = 60
ARRAY = "--array circle:4:0.05"


@dataclass(frozen=True)
class Job:
    name: str
    command: str  # {data} stands for the folder of inputs
    input: str  # none for a job that makes its own
    files: tuple  # the arguments for each kind of output file
    pipes: tuple  # likewise, for standard output
    endless: str = ""  # the arguments for a run that has no input and is never done

    def words(self, data, output, source=None):
        source = source or (data / self.input if self.input else "")
        return self.command.format(data=data, input=source, output=output).split()


JOBS = [
    Job(
        "deinterlace",
        "deinterlace {input} {output} --method bwdif --content video --field-order tff",
        "in.y4m",
        ("out.y4m", "out.mkv", "out.mp4 -x preset=ultrafast", "out.avi", "out.ts --codec mpeg2"),
        ("-", "- --format nut"),
    ),
    Job("inspect", "inspect {input} {output}", "in.y4m", (), ("",)),
    Job(
        "motion",
        "motion {input} {output}",
        "in.y4m",
        ("--events out.json", "--boxes out.txt", "--mask out.mkv", "--clips . -x preset=ultrafast"),
        ("", "--overlay -"),
    ),
    Job(
        "remap",
        "remap {input} {output} --map {data}/map.npy",
        "in.npy",
        ("out.npy", "out.tif", "out.h5", "out_%02d.png --frames 3"),
        ("-",),
    ),
    Job("apply", "apply {input} {output} --expr in(x,y)+1", "in.npy", ("out.npy",), ("-",)),
    Job(
        "measure",
        "measure {input} {output}",
        "in.npy",
        ("out.npy", "out.csv", "out.h5"),
        ("-",),
    ),
    Job(
        "steer",
        f"beam steer {{input}} {{output}} {ARRAY} --azimuth 30",
        "in.wav",
        ("out.wav", "out.flac", "out.raw"),
        ("-",),
    ),
    Job(
        "map",
        f"beam map {{input}} {{output}} {ARRAY} --grid -1,1,-1,1,1,0.5 --band 2000",
        "in.wav",
        ("out.npy --every 0.1", "out.png"),
        ("- --every 0.1",),
    ),
    Job("locate", f"beam locate {{input}} {{output}} {ARRAY} --resolution 30", "in.wav", (), ("",)),
    Job(
        "simulate",
        f"beam simulate {{output}} {ARRAY} --direction 30,0 --rate 8000",
        "",
        ("out.wav",),
        ("-",),
        "--seconds 1e7",
    ),
    Job(
        "smoke",
        "smoke {output} --size 8x8",
        "",
        ("out.npy", "out.y4m --picture 16x16"),
        ("- --picture 16x16",),
        "--steps 1000000000",
    ),
]


def make_inputs(data):
    film(data / "in.y4m", Thing([(0.4, 4, 8), (1.2, 40, 8)], (12, 16)), seconds=1.4, size=(64, 32))
    np.save(data / "in.npy", noise((20, 24, 32), "f4"))
    np.save(data / "map.npy", identity_map(24, 32))
    wavfile.write(data / "in.wav", 16_000, noise((8000, 4), "i2") // 4)


def cases(outputs_of):
    """Parametrises `job` and `output`."""
    pairs = [(job, output) for job in JOBS for output in outputs_of(job)]
    return pytest.mark.parametrize(
        ("job", "output"), pairs, ids=[f"{job.name} {output}" for job, output in pairs]
    )


def files_here():
    return {path.name: path.stat().st_size for path in Path().iterdir()}


def frames_in(name):
    """Reads the whole file, and fails if it is cut off."""
    match Path(name).suffix:
        case ".npy":
            return len(np.load(name))
        case ".tif":
            return len(tifffile.imread(name))
        case ".h5":
            with h5py.File(name) as file:
                return len(file["data" if "data" in file else "sum"][:])
        case ".csv":
            return len(np.loadtxt(name, delimiter=",", skiprows=1, ndmin=2))
        case ".wav":
            return len(wavfile.read(name)[1])
        case ".raw":
            return len(np.frombuffer(Path(name).read_bytes(), "f4"))
        case ".json":
            return json.loads(Path(name).read_text())["files"][0]["frames"]
        case ".txt":
            return len(np.loadtxt(name, delimiter=",", ndmin=2))
    listing = ffmpeg("-xerror -err_detect explode -i", name, "-f framecrc -").splitlines()
    return sum(not line.startswith(b"#") for line in listing)


@contextlib.contextmanager
def started(*arguments, **options):
    """A test that fails must not then wait for a job that hangs."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(headrace_command(*arguments), bufsize=0, **streams | options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(look):
    """What it gives once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return seen


def ending_of(process):
    """Its status and messages. Its input stays open."""
    status = process.wait(PATIENCE)
    messages = process.stderr.read().decode()
    assert "Sanitizer" not in messages, messages
    return status, messages
