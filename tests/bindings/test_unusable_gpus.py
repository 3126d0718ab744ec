"""The library passes over a GPU that cannot be used, as the command does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from drivers import machine

# Drivers are loaded once, so each machine needs a process.
PROGRAM = """
import sys
import headrace
import numpy as np

with headrace.streams.apply((4, 4), "f4", expr="2 * in(x, y)", backend=sys.argv[1]) as stream:
    stream.push(np.full((1, 4, 4), 3, "f4"))
    print(stream.finish().max())
"""


@pytest.mark.parametrize(
    ("backend", "fault", "cause"),
    [("cuda", "old", "update the driver"), ("opencl", "compilation 0", "no headers")],
)
def test_a_stream_warns_and_goes_on_unless_the_gpu_was_named(backend, fault, cause):
    environment = machine(Path(os.environ["HEADRACE_BUILD"], "bin"), **{backend: fault})

    def run(name):
        command = [sys.executable, "-c", PROGRAM, name]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    chosen, named = run("auto"), run(backend)
    assert chosen.stdout == "6.0\n", chosen.stderr
    (warning,) = [line for line in chosen.stderr.splitlines() if "JobWarning" in line]
    assert "was passed over" in warning
    assert cause in warning
    assert named.returncode == 1
    assert cause in named.stderr
