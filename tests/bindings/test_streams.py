import gc
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import headrace
import numpy as np
import pytest
import talkers
from clips import assert_same_planes, interlaced
from headrace import Job, streams

VIDEO = {"method": "bwdif", "field_order": "tff", "content": "video"}
random = np.random.default_rng(0)


def test_packets_of_any_size_give_the_whole_arrays_result(backend):
    sound = random.normal(size=(3000, 4)).astype("f4")
    options = {"array": "respeaker", "azimuth": 40, "backend": backend}
    with streams.beam_steer(4, 16000, **options) as stream:
        packets = np.split(sound, [1, 1, 256, 512, 2999])
        beams = [*map(stream.process, packets), stream.finish()]
    whole = headrace.beam_steer(sound, 16000, **options)
    np.testing.assert_array_equal(np.concatenate(beams), whole)


@pytest.mark.parametrize(
    "aim", [{"azimuth": [200, 300], "elevation": 20}, {"point": [(1, 0, 1), (0, -2, 0.5)]}]
)
def test_running_beams_are_steered_anew(backend, aim):
    sound = random.normal(size=(4000, 4)).astype("f4")
    options = {"array": "respeaker", "backend": backend}
    with streams.beam_steer(4, 16000, azimuth=[10, 100], **options) as stream:
        start = stream.process(sound[:1000])
        stream.steer(**aim)
        with pytest.raises(headrace.UsageError, match="has 2 beams"):
            stream.steer(azimuth=0)
        with pytest.raises(headrace.UsageError, match=r"^speed_of_sound cannot change"):
            stream.adjust(Job("beam_steer", speed_of_sound=300))
        beams = np.concatenate([start, stream.process(sound[1000:], finish=True)])
    before = headrace.beam_steer(sound, 16000, azimuth=[10, 100], **options)
    after = headrace.beam_steer(sound, 16000, **aim, **options)
    np.testing.assert_array_equal(beams[:1000], before[:1000])
    np.testing.assert_array_equal(beams[3000:], after[3000:])


def test_a_packet_may_lie_in_memory_in_any_way():
    sound = random.normal(size=(160, 4)).astype("f4")
    records = np.zeros(160, [("flag", "u1"), ("sound", "f4", 4)])
    records["sound"] = sound
    frozen = np.frombuffer(sound.tobytes(), "f4").reshape(160, 4)
    others = [np.asfortranarray(sound), sound.astype(">f4"), sound.astype("f8"), records["sound"]]
    with streams.beam_steer(4, 16000, array="respeaker", azimuth=40) as stream:
        expected = stream.process(sound, finish=True)
        for packet in (frozen, *others):
            np.testing.assert_array_equal(
                np.vstack([stream.process(packet), stream.finish()]), expected
            )
        with pytest.raises(headrace.UsageError, match="has the shape"):
            stream.process(sound[:, :3])


def test_borrowed_buffers_and_views(backend):
    planes = interlaced()
    shapes = [plane.shape[1:] for plane in planes]
    parts = []
    with streams.deinterlace(shapes, batch=3, backend=backend, **VIDEO) as stream:
        for first in range(0, len(planes[0]), stream.batch):
            buffer = tuple(plane[: len(planes[0]) - first] for plane in stream.borrow())
            for to, plane in zip(buffer, planes, strict=True):
                to[:] = plane[first : first + len(to)]
            stream.push(buffer)
            parts += [tuple(map(np.copy, view)) for view in stream.views(wait=False)]
        parts.append(stream.finish())
    results = list(map(np.concatenate, zip(*parts, strict=True)))
    assert_same_planes(results, headrace.deinterlace(planes, **VIDEO))


def test_lent_frames_are_kept_alive_and_others_may_be_reused():
    luma = interlaced()[0]
    with streams.deinterlace(luma.shape[1:], backend="cpu", **VIDEO) as stream:
        reused = luma[0].copy()
        for number, frame in enumerate(luma):
            reused[:] = frame
            stream.push(frame.copy(), lend=True) if number % 3 else stream.push(reused)
        np.testing.assert_array_equal(stream.finish(), headrace.deinterlace(luma, **VIDEO))


def test_borrowed_rgb_is_red_green_and_blue():
    with streams.deinterlace((8, 8, 3), **VIDEO) as stream:
        buffer = stream.borrow()
        for level, colour in enumerate(buffer):
            colour[:] = level
        stream.push(tuple(colour[:1] for colour in buffer))
        assert stream.finish()[0, 0, 0].tolist() == [0, 1, 2]


def test_a_buffer_that_is_pushed_empty_is_given_back():
    with streams.apply((2, 2), "f4", expr="1", readers=1) as stream:
        for _ in range(3):
            stream.push(stream.borrow()[:0])
        assert len(stream.pull()) == 0


def test_a_chain(backend):
    luma = interlaced()[0]
    halve = np.indices((32, 48)) * 2
    jobs = [Job("deinterlace", **VIDEO), Job("remap", map=halve), Job("apply", expr="-in(x,y)")]
    with headrace.Stream(jobs, (64, 96), backend=backend) as stream:
        for frame in luma:
            stream.push(frame)
        results = stream.finish()
        assert (stream.backend, stream.rate) == (backend, 50)
        np.testing.assert_allclose(stream.times, np.arange(40) / 50)
    np.testing.assert_array_equal(-results, headrace.deinterlace(luma, **VIDEO)[:, ::2, ::2])


def test_a_large_out_is_filled_only_as_far_as_the_results_go():
    # A buffer of this size has its pages made ahead, and is written past the caches.
    frames = np.random.default_rng(0).normal(size=(9, 511, 513)).astype("f4")
    buffer = np.full((48, 511, 513), 7, "f4")
    results = headrace.remap(frames, map=np.indices((511, 513)), out=buffer[1:], batch=2, threads=1)
    np.testing.assert_array_equal(results, frames)
    assert (buffer[0] == 7).all()
    assert (buffer[10:] == 7).all()


def test_views_outlive_their_stream():
    with streams.apply((512, 512), "f4", expr="7") as stream:
        stream.push(np.zeros((512, 512), "f4"))
        view, buffer = next(stream.views()), stream.borrow()
    del stream
    gc.collect()
    buffer[:] = 1
    assert (view == 7).all()


@pytest.mark.parametrize(
    "use",
    [
        lambda stream: stream.push(np.zeros((2, 2), "f4")),
        lambda stream: stream.pull(),
        lambda stream: stream.borrow(),
        lambda stream: list(stream.views()),
        lambda stream: stream.finish(),
        lambda stream: stream.findings(),
    ],
)
def test_use_after_close(use):
    with streams.apply((2, 2), "f4", expr="1") as stream:
        stream.close()
    with pytest.raises(headrace.UsageError, match="the stream is closed"):
        use(stream)


def test_closing_while_other_threads_push():
    stream, endings = streams.apply((256, 256), "f4", expr="1"), []

    def push_on():
        with pytest.raises(headrace.UsageError) as ending:
            while True:
                stream.push(np.zeros((256, 256), "f4"))
                list(stream.views())
        endings.append(str(ending.value))

    threads = [threading.Thread(target=push_on) for _ in range(3)]
    for thread in threads:
        thread.start()
    time.sleep(0.05)
    stream.close()
    for thread in threads:
        thread.join()
    assert endings == ["the stream is closed"] * 3


def test_doubts_are_warnings_at_the_callers_line():
    with pytest.warns(headrace.JobWarning, match="the scene has no emitters") as caught:
        headrace.smoke(1, size=(8, 8), scene={})
    assert caught[0].filename == __file__


FOR_EVER = {
    "array": "headrace.smoke(10**9, size=(32, 32), every=10**9)",
    "file": "headrace.files.smoke('out.npy', size=(32, 32), steps=10**9)",
}


@pytest.mark.parametrize("way", FOR_EVER)
def test_other_threads_run_and_ctrl_c_works(way):
    script = (
        "import headrace, threading, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "threading.Timer(0.5, lambda: print('running', flush=True)).start()\n"
        f"try: {FOR_EVER[way]}\n"
        "except KeyboardInterrupt: print('interrupted')"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline() == b"running\n"
            while way == "file" and sum(file.stat().st_size for file in Path().iterdir()) < 9999:
                time.sleep(0.01)
            program.send_signal(signal.SIGINT)
            assert program.communicate(timeout=60)[0] == b"interrupted\n"
        finally:
            program.kill()
    if way == "file":
        assert np.load("out.partial.npy").shape[1:] == (32, 32)


def test_the_gil_is_released():
    # With so long a turn, another thread runs only while this one is in the library.
    interval, moments = sys.getswitchinterval(), []
    stream, go = streams.smoke(size=(256, 256), every=100, batch=16), threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), moments.append("other")))
    other.start()
    sys.setswitchinterval(100)
    try:
        go.set()
        deadline = time.monotonic() + 60
        while not moments and time.monotonic() < deadline:
            stream.push(64)
        moments.append("pushed")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert moments == ["other", "pushed"]


def test_following_starts_afresh_and_tells_directions():
    images = [talkers.in_free_space(talkers.voice(n, 1.5), 180 + 45 * n) for n in (0, 1)]
    sound = talkers.recording(images)
    with streams.beam_steer(4, 16000, array="respeaker", follow=2, directions="-") as stream:
        first = stream.process(sound, finish=True)
        assert {line["channel"] for line in stream.findings()} == {0, 1}
        with pytest.raises(headrace.UsageError, match="steer themselves"):
            stream.steer(azimuth=10)
        np.testing.assert_array_equal(stream.process(sound, finish=True), first)
