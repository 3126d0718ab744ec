"""Memory that cannot be had, or a device that fails, ends every job with the cause."""

import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest
from jobs import cases, ending_of, files_here, started
from media import HEADRACE, headrace, is_sanitized

DRIVER = Path(HEADRACE).with_name("libfaulty_opencl.so")
CAUSES = {
    "allocation": r"could not allocate .* on the device: out of memory",
    "pinning": r"could not pin .* of host memory: out of memory",
    # A lost device fails every thread's next call, and any of them may be the first to say so.
    "command": r"could not .*: the device failed",
    "wait": r"could not .*: the device failed",
}


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """Gives the environment for a run on tests/support/faulty_opencl.cc."""
    if not DRIVER.exists():
        pytest.skip(f"needs {DRIVER}, which is built with the tests")
    vendors = tmp_path_factory.mktemp("vendors")
    (vendors / "faulty.icd").write_text(f"{DRIVER}\n")
    return lambda fault="": os.environ | {"OCL_ICD_VENDORS": str(vendors), "FAULTY_OPENCL": fault}


def calls_in(messages):
    counts = re.search("^driver: (.*)", messages, re.MULTILINE)[1]
    return {kind: int(count) for kind, count in re.findall(r"(\w+)=(\d+)", counts)}


@cases(lambda job: (job.files or job.pipes)[:1])
def test_each_kind_of_fault(data, driver, job, output):
    # The driver's results are all zero, so the default method costs nothing.
    words = job.words(data, f"{output} --backend opencl")
    words = words[: words.index("--method")] if "--method" in words else words
    calls = calls_in(headrace(words, env=driver()).messages)
    assert calls.pop("unreleased") == 0
    for name in files_here():
        os.remove(name)

    for kind, cause in CAUSES.items():
        # The last waits come after the output is whole.
        spared = calls[kind] // 2 if kind in ("command", "wait") else calls[kind] - 1
        messages = headrace(words, status=1, env=driver(f"{kind} {spared}")).messages
        assert re.search(cause, messages), messages
        assert calls_in(messages)["unreleased"] == 0
        assert files_here() == {}


def test_a_device_error_ends_the_run_though_the_input_stays_open(data, driver):
    with started("apply - out.npy --expr in(x,y) --backend opencl", env=driver("wait 0")) as job:
        job.stdin.write((data / "in.npy").read_bytes()[:8000])
        status, messages = ending_of(job)
    assert status == 1
    assert "the device failed" in messages
    assert files_here() == {}


def test_motion_names_each_input_that_a_failed_device_left_unscanned(data, driver):
    clip = data / "in.y4m"
    first = calls_in(headrace("motion", clip, "--backend opencl", env=driver()).messages)
    fault = driver(f"command {first['command'] * 3 // 2}")
    result = headrace("motion", clip, clip, clip, "--backend opencl", status=3, env=fault)
    assert result.messages.count("the device failed") == 2
    assert result.stdout.count(b"not scanned") == 2


def test_the_cpu_runs_out_of_memory():
    if is_sanitized():
        pytest.skip("the address sanitizer needs terabytes of address space")
    np.save("in.npy", np.zeros((1, 2048, 2048), "f4"))
    result = headrace(
        "apply in.npy out.npy --expr in(x,y) --backend cpu --batch 256",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 31, 1 << 31)),
    )
    assert "cannot allocate 4.0 GiB of memory" in result.messages
    assert list(files_here()) == ["in.npy"]
