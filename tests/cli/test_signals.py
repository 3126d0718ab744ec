"""A signal ends every job, and what it leaves under an output's name is whole."""

import contextlib
import fcntl
import os
import select
import signal
import termios
from pathlib import Path

import pytest
from jobs import ARRAY, cases, ending_of, files_here, frames_in, started, wait_until


def is_drained(pipe):
    return fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)) == bytes(4)


def feed(process, content):
    """Returns when it has all been read. The pipe stays open, as a live source's does."""
    process.stdin.write(content)
    wait_until(lambda: is_drained(process.stdin))


def has_written():
    return any(size > 1000 for size in files_here().values())


@contextlib.contextmanager
def under_way(data, job, output):
    # --frames would end the run.
    words = job.words(data, f"{output.split(' --frames')[0]} {job.endless} --backend cpu", "-")
    with started(words) as process:
        if job.input:
            # Without the end that its header promises.
            feed(process, (data / job.input).read_bytes()[:-4000])
        else:
            wait_until(has_written)
        yield process


def assert_ends_by(process, number):
    process.send_signal(number)
    status, messages = ending_of(process)
    assert status == -number, messages
    assert f"interrupted by {number.name}" in messages
    return messages


def assert_keeps_its_work(data, job, output, number):
    with under_way(data, job, output) as process:
        messages = assert_ends_by(process, number)
    assert "the output holds what was done" in messages
    assert "cut off" not in messages
    names = sorted(files_here())
    assert bool(names) == bool(job.files)
    assert not any(name.endswith(".partial") for name in names)
    assert all(frames_in(name) > 0 for name in names[-2:])


@cases(lambda job: job.files or job.pipes)
def test_ctrl_c_keeps_what_was_done(data, job, output):
    assert_keeps_its_work(data, job, output, signal.SIGINT)


@cases(lambda job: (job.files or job.pipes)[:1])
def test_sigterm_keeps_what_was_done(data, job, output):
    assert_keeps_its_work(data, job, output, signal.SIGTERM)


@cases(lambda job: job.files[:1])
def test_sigkill_leaves_the_old_file_alone(data, job, output):
    name = next(word for word in output.split() if word.startswith("out."))
    Path(name).write_text("precious")
    with under_way(data, job, f"{output} --overwrite") as process:
        process.kill()
        assert ending_of(process)[0] == -signal.SIGKILL
    assert Path(name).read_text() == "precious"
    assert [Path(other).suffix for other in files_here() if other != name] == [".partial"]


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        *[(f"smoke out.{kind} --size 8x8 --scene -", "{}") for kind in ("png", "tif", "mkv")],
        ("beam simulate out.flac --direction 0,0 --array -", "0,0\n0.1,0\n"),
    ],
)
def test_a_signal_before_the_first_frame_leaves_no_file(command, settings):
    with started(command, "--backend cpu") as process:
        feed(process, settings.encode())
        assert "there was no" in assert_ends_by(process, signal.SIGINT)
    assert files_here() == {}


def test_a_signal_ends_the_wait_for_a_named_pipe(data):
    """A reader thread opens the second input, and the signal goes to another."""
    os.mkfifo("late.npy")
    with started(
        "remap", data / "in.npy", "late.npy out.npy --backend cpu --batch 1 --map", data / "map.npy"
    ) as process:
        wait_until(has_written)
        assert_ends_by(process, signal.SIGTERM)
    assert not list(Path().glob("*.partial"))


def test_a_pipe_that_nobody_reads_does_not_hold_up_the_end():
    """Side by side, because each waits for some seconds."""
    smoke = "smoke - --size 8x8 --steps 1000000000 --picture 64x64"
    commands = [
        smoke,
        f"{smoke} --format nut --codec rawvideo",
        f"beam simulate - {ARRAY} --direction 0,0 --seconds 1e7",
    ]
    with contextlib.ExitStack() as stack:
        processes = []
        for number, command in enumerate(commands):
            pipe = [stack.enter_context(open(*end)) for end in zip(os.pipe(), "rw", strict=True)]
            # Or the pipe would be full just at a frame's end, where the job could stop cleanly.
            os.write(pipe[1].fileno(), bytes(4096))
            processes.append(
                stack.enter_context(
                    started(command, f"--stats {number}.json --backend cpu", stdout=pipe[1])
                )
            )
            wait_until(lambda pipe=pipe: not select.select([], pipe[1:], [], 0)[1])
            processes[-1].terminate()
        for process in processes:
            status, messages = ending_of(process)
            assert status == -signal.SIGTERM
            assert "SIGTERM, and standard output is not being read" in messages
    assert files_here() == {}


def test_a_second_signal_ends_a_kernel_that_never_returns(data):
    loop = "real sum = 0; while (sum >= 0) sum += in(x, y) * in(x, y); return sum;"
    Path("stuck.kernel").write_text(f"real pixel(int x, int y) {{ {loop} }}")
    words = "apply - out.npy --kernel stuck.kernel --backend cpu --threads 1"
    with started(words) as process:
        feed(process, (data / "in.npy").read_bytes()[:8000])
        wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        status, messages = ending_of(process)
    assert status == -signal.SIGINT
    assert "a second time" in messages
    assert list(files_here()) == ["stuck.kernel"]
