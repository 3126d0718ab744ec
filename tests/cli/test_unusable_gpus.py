"""`--backend auto` passes over a GPU that cannot be used, and says why. A named one is an error."""

import functools
import re
from pathlib import Path

import drivers
import pytest
from media import HEADRACE, headrace

machine = functools.partial(drivers.machine, Path(HEADRACE).parent)
CLIP = b"YUV4MPEG2 W32 H16 F25:1 It C420mpeg2\n" + (b"FRAME\n" + bytes(range(256)) * 3) * 4
JOB = "--method bwdif --content video --field-order tff"
FAULTS = [
    ("cuda", "old", r"the driver supports CUDA \d+, and this build needs CUDA \d+"),
    ("cuda", "mismatched", "could not start: unsupported display driver"),
    ("cuda", "exclusive", "could not start the device: the device is busy"),
    ("cuda", "no-image", "on an sm_61 chip .*: no kernel image is available"),
    ("cuda", "full", "could not allocate .*: out of memory"),
    ("cuda", "lost", "uncorrectable ECC error"),
    ("opencl", "context 0", "could not start the device: the device is busy or gone"),
    ("opencl", "compilation 0", r"could not compile the kernels:\sno headers"),
    ("opencl", "allocation 0", "could not allocate .*: out of memory"),
    ("opencl", "command 0", "the device failed"),
]


def from_a_pipe(backend, environment, *flags, **options):
    """A pipe's length is unknown, so any GPU is thought to pay."""
    job = f"deinterlace - - {JOB} --backend {backend}"
    return headrace(job, *flags, input=CLIP, env=environment, **options)


def warnings_in(result):
    return re.findall("warning: (.*)", result.messages)


@pytest.mark.parametrize(("backend", "fault", "cause"), FAULTS)
def test_the_cpu_does_the_job_unless_the_gpu_was_named(backend, fault, cause):
    environment = machine(**{backend: fault})
    result = from_a_pipe("auto", environment)
    (warning,) = warnings_in(result)
    assert re.search(f"{backend} .* was passed over: .*{cause}", warning)
    assert "using the cpu back end: no GPU is usable" in result.messages
    assert "rest of the log" not in result.messages
    assert not re.search("unreleased=[^0]", result.messages)
    assert result.stdout == from_a_pipe("cpu", environment).stdout

    assert re.search(cause, from_a_pipe(backend, environment, status=1).messages)


def test_the_next_gpu_is_tried():
    result = from_a_pipe("auto", machine(cuda="exclusive full working"))
    assert [warning.split(" was")[0] for warning in warnings_in(result)] == [
        "cuda device 0 (exclusive)",
        "cuda device 1 (full)",
    ]
    assert "using the cuda back end" in result.messages


def test_opencl_is_tried_after_cuda():
    result = from_a_pipe("auto", machine(cuda="no-image", opencl=""))
    assert len(warnings_in(result)) == 1
    assert "using the opencl back end" in result.messages


def test_a_device_given_by_number_is_not_passed_over():
    result = from_a_pipe("auto", machine(cuda="exclusive working"), "--device 0", status=1)
    assert "the device is busy" in result.messages


@pytest.mark.parametrize(
    ("gpus", "choice"),
    [
        ({}, "cpu back end: no GPU was found"),
        ({"cuda": "working", "opencl": "context 0"}, "cuda back end"),
        ({"opencl": ""}, "opencl back end"),
    ],
)
def test_no_gpu_or_a_working_one_needs_no_warning(gpus, choice):
    result = from_a_pipe("auto", machine(**gpus))
    assert f"using the {choice}" in result.messages
    assert not warnings_in(result)


def test_a_short_job_does_not_load_a_driver():
    Path("in.y4m").write_bytes(CLIP)
    job = f"deinterlace in.y4m null {JOB} --backend auto"
    messages = headrace(job, env=machine(opencl="context 0")).messages
    assert "no GPU was looked for" in messages
    assert "driver:" not in messages
