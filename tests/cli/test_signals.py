"""A signal ends every job, and only what is finished has the output's name."""

import contextlib
import fcntl
import http.server
import json
import os
import select
import signal
import termios
import threading
from pathlib import Path

import pytest
from jobs import ARRAY, PATIENCE, cases, ending_of, files_here, frames_in, started, wait_until
from media import ffmpeg, pattern, pictures, tone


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
    # A pipe has no other end.
    assert all((".partial" in name) == (not job.input) for name in names)
    assert all(frames_in(name) > 0 for name in names[-2:])


@cases(lambda job: job.files or job.pipes)
def test_ctrl_c_keeps_what_was_done(data, job, output):
    assert_keeps_its_work(data, job, output, signal.SIGINT)


@cases(lambda job: (job.files or job.pipes)[:1])
def test_sigterm_keeps_what_was_done(data, job, output):
    assert_keeps_its_work(data, job, output, signal.SIGTERM)


@pytest.fixture(scope="module")
def programme(tmp_path_factory):
    """Played in real time, it outlasts any test."""
    path = tmp_path_factory.mktemp("programme") / "in.ts"
    ffmpeg(pattern(rate=25, seconds=2), tone(2), "-vf noise=alls=60:allf=t -q:v 1", path)
    path.write_bytes(path.read_bytes() * 20)
    return path


@pytest.mark.parametrize(
    "job",
    [
        *[f"deinterlace out.{kind} --method bwdif --codec mpeg4" for kind in ("mp4", "mkv")],
        "deinterlace out.y4m --method bwdif",
        "apply out.tif --expr in(x,y)",
        "motion --overlay out.y4m --events out.json --mask out.mkv",
    ],
)
def test_a_file_that_was_not_read_to_its_end_gives_a_partial_file(programme, job):
    name, *rest = job.split()
    wanted = {word.replace(".", ".partial.") for word in rest if word.startswith("out.")}
    options = "--realtime --stats stats.json --backend cpu"
    with started(name, programme, rest, options) as process:
        wait_until(lambda: max(files_here().values(), default=0) > 10_000)
        messages = assert_ends_by(process, signal.SIGINT)
    assert set(files_here()) == wanted | {"stats.json"}
    assert all(f"is kept as {name}" in messages and frames_in(name) > 0 for name in wanted)


def test_an_interrupted_mxf_keeps_the_pictures_after_its_sound():
    stream = ffmpeg(pattern("64x48", 25, 20), tone(1), "-c:v rawvideo -c:a pcm_s16le -f nut -")
    with started("deinterlace - out.mxf --method bwdif --rate frame --backend cpu") as process:
        feed(process, stream)
        assert_ends_by(process, signal.SIGINT)
    assert len(pictures("out.mxf")) > 300


def test_a_packet_that_a_signal_breaks_off_is_no_damage(two_things):
    stream = ffmpeg("-i", two_things, "-t 3 -q:v 1 -f mpeg2video -")
    with started("motion - --events out.json --backend cpu") as process:
        feed(process, stream * 4 + stream[:20_000])
        assert "damaged" not in assert_ends_by(process, signal.SIGINT)
    assert json.loads(Path("out.json").read_text())["unread"] == []


def test_an_interrupted_clip_is_listed_under_the_name_that_it_has(two_things):
    with started(
        "motion", two_things, "--clips . --events out.json --realtime --pad 9 --backend cpu"
    ) as process:
        wait_until(lambda: len(files_here()) > 1)
        assert_ends_by(process, signal.SIGINT)
    (event,) = json.loads(Path("out.partial.json").read_text())["events"]
    assert Path(event["clip"]).name == "yard-00h00m00s.partial.mp4"
    assert frames_in(event["clip"]) > 0


@pytest.mark.parametrize(("is_live", "name"), [(True, "out.y4m"), (False, "out.partial.y4m")])
def test_only_a_live_url_ends_normally_by_a_signal(programme, is_live, name):
    is_over = threading.Event()

    class Sender(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            if not is_live:
                self.send_header("Content-Length", str(2 * programme.stat().st_size))
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(programme.read_bytes())
            is_over.wait(PATIENCE)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Sender) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/in.ts"
        direct = os.environ | {"no_proxy": "127.0.0.1"}
        try:
            with started(
                "deinterlace", url, "out.y4m --method bwdif --backend cpu", env=direct
            ) as process:
                wait_until(has_written)
                assert_ends_by(process, signal.SIGINT)
        finally:
            is_over.set()
            server.shutdown()
    assert list(files_here()) == [name]


@pytest.mark.parametrize(
    ("output", "gap"),
    [
        ("out.y4m", "-vf setpts"),
        ("out.mkv --constant-rate", "-vf setpts"),
        ("out.mov", "-af asetpts"),
    ],
)
def test_a_signal_ends_the_filling_of_a_gap(output, gap):
    """All of it would take 700 MB or more."""
    ffmpeg(
        pattern(),
        tone(),
        f"{gap}=PTS+gte(N\\,10)*3500/TB -fps_mode passthrough",
        "-ac 6 -c:v ffv1 -c:a pcm_s24le in.mkv",
    )
    with started("deinterlace in.mkv", output, "--method bwdif --backend cpu") as process:
        wait_until(lambda: sum(files_here().values()) > 3e6)
        assert_ends_by(process, signal.SIGTERM)
    kept = output.split()[0].replace(".", ".partial.")
    assert files_here()[kept] < 3e8
    assert frames_in(kept) > 20


def test_a_job_that_cannot_end_in_good_order_still_keeps_its_video(two_things):
    """Its other output is a pipe that nobody reads."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 1 << 20)
    with (
        open(reader, "rb"),
        open(writer, "wb") as pipe,
        started(
            "motion", two_things, "--mask out.mov --overlay - --backend cpu", stdout=pipe
        ) as process,
    ):
        wait_until(lambda: not select.select([], [pipe], [], 0)[1])
        wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        assert "a second time; what was done is kept as out.partial.mov" in ending_of(process)[1]
    assert frames_in("out.partial.mov") > 0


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
