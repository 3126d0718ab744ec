import contextlib
import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import headrace
import media
import numpy as np
import pytest
import scenes
import tifffile
from clips import assert_same_planes, interlaced, read_y4m
from distributed import Client, LocalCluster
from headrace import Job
from headrace.distributed import restore_archive, run_files, run_ranges
from scipy.io import wavfile


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def listing():
    return sorted(str(path) for path in Path("out").rglob("*"))


def is_writing(worker):
    with contextlib.suppress(OSError):
        files = Path(f"/proc/{worker}/fd").iterdir()
        return any(file.readlink().suffix == ".partial" for file in files)
    return False


def run_and_kill_a_writer(client):
    """Gives nothing if the run was over before a worker was caught with an output open."""
    workers = client.run(os.getpid).values()
    shutil.rmtree("out", ignore_errors=True)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(
            run_ranges, client, Job("deinterlace"), "in.y4m", "out/tape.y4m", pieces=4
        )
        while not running.done():
            for worker in filter(is_writing, workers):
                os.kill(worker, signal.SIGKILL)
                return running.result()
    running.result()
    return None


def test_ranges_equal_the_whole_run_though_a_worker_is_killed(client):
    interlaced(seconds=4, size="352x288")
    results = next(filter(None, (run_and_kill_a_writer(client) for _ in range(5))))
    assert listing() == [f"out/tape.{n}-of-4.y4m" for n in (1, 2, 3, 4)]

    headrace.files.deinterlace("in.y4m", "whole.y4m")
    parts = zip(*(read_y4m(result.output) for result in results), strict=True)
    assert_same_planes(list(map(np.concatenate, parts)), read_y4m("whole.y4m"))


def test_ranges_of_a_chain(client):
    interlaced(seconds=2)
    chain = [Job("deinterlace", method="bwdif"), Job("crop", edges=(2, 4, 6, 8))]
    parts = [
        read_y4m(part.output) for part in run_ranges(client, chain, "in.y4m", "a.y4m", pieces=3)
    ]
    headrace.files.run("in.y4m", "whole.y4m", chain)
    assert_same_planes(list(map(np.concatenate, zip(*parts, strict=True))), read_y4m("whole.y4m"))


def test_a_bad_file_spoils_no_other_and_a_rerun_does_only_the_rest(client):
    frames = np.random.default_rng(0).normal(size=(3, 4, 5, 6))
    np.save("map.npy", np.indices((5, 6))[:, ::-1])
    np.save("0.npy", frames[0])
    np.save("2.npy", frames[2])
    job = Job("remap", map="map.npy")
    names = [f"{n}.npy" for n in range(3)], [f"out/{n}.npy" for n in range(3)]
    with pytest.raises(headrace.Error, match=r"1 of 3 outputs failed:\n.*out/1.npy: .*1.npy"):
        run_files(client, job, *names)
    assert listing() == ["out/0.npy", "out/2.npy"]

    np.save("1.npy", frames[1])
    assert [result.was_skipped for result in run_files(client, job, *names)] == [True, False, True]
    np.testing.assert_array_equal(list(map(np.load, names[1])), frames[:, :, ::-1])


def test_ranges_of_frames_and_of_sound(client):
    frames = np.arange(10 * 6, dtype="f4").reshape(10, 2, 3)
    frames.tofile("in.raw")
    options = {"expr": "in(x,y) - past(2,x,y) * t(x,y)", "tables": {"t": frames[1]}}
    job = Job("apply", shape=(2, 3), dtype="f32", **options)
    with pytest.raises(headrace.Error, match="give that as length"):
        run_ranges(client, job, "in.raw", "a.npy", pieces=3)
    parts = run_ranges(client, job, "in.raw", "a.npy", pieces=3, length=10)
    joined = np.concatenate([np.load(part.output) for part in parts])
    np.testing.assert_array_equal(joined, headrace.apply(frames, **options))

    headrace.files.beam_simulate("in.wav", array="respeaker", direction=(0, 0), seconds=0.1)
    job = Job("beam steer", array="respeaker", azimuth=10)
    parts = run_ranges(client, job, "in.wav", "b.wav", pieces=3)
    job.run("in.wav", "whole.wav")
    joined = np.concatenate([wavfile.read(part.output)[1] for part in parts])
    np.testing.assert_array_equal(joined, wavfile.read("whole.wav")[1])


def test_jobs_that_give_findings(client):
    scenes.film("yard.y4m", scenes.crossing(1, 2), seconds=3)
    run_files(client, Job("motion", clips=True), ["yard.y4m"], ["out/yard.json"])
    (event,) = json.loads(Path("out/yard.json").read_text())["events"]
    assert media.video(event["clip"])["width"] == 320
    run_files(client, Job("inspect"), ["yard.y4m"], ["out/content.jsonl"])
    assert json.loads(Path("out/content.jsonl").read_text())["frames"] == 75


@pytest.mark.parametrize(
    ("job", "outputs", "cause"),
    [
        (Job("deinterlace"), ["x.mkv", "x.mkv"], "another task's output"),
        (Job("deinterlace", overwrite=True), ["b.mkv", "x.mkv"], "also an input"),
        (Job("deinterlace", overwrite=True), ["link/a.mkv", "x.mkv"], "also an input"),
        (Job("deinterlace"), ["x.mkv"], "one for each"),
        (Job("remap"), ["x_%04d.tif", "y.tif"], "one file"),
        (Job("motion", mask="mask.mkv"), ["x.json", "y.json"], "one file for all"),
    ],
)
def test_what_would_lose_work_is_refused(client, job, outputs, cause):
    Path("link").symlink_to(".")
    with pytest.raises(headrace.UsageError, match=cause):
        run_files(client, job, ["a.mkv", "b.mkv"], outputs)


def test_an_archive_is_restored_as_the_command_does_it(client):
    Path("in/1994").mkdir(parents=True)
    interlaced("in/a.y4m", 0.16)
    interlaced("in/1994/b.y4m", 0.16, "64x48")
    Path("in/bad.avi").write_text("not video")
    Path("in/notes.txt").write_text("not video")
    with pytest.raises(headrace.Error, match=r"1 of 3 outputs failed:\n.*bad\.avi"):
        restore_archive(client, "in", "out", method="bwdif", compare="sheets/c.png")
    assert listing() == ["out/1994", "out/1994/b.mp4", "out/a.mp4"]
    assert sorted(os.listdir("sheets")) == ["c.1994_b.png", "c.a.png"]

    Path("in/bad.avi").unlink()
    os.truncate("out/a.mp4", 1000)
    results = restore_archive(client, "in", "out", method="bwdif")
    assert [result.was_skipped for result in results] == [True, False]
    assert "2 skipped" in media.headrace("restore in out").messages
    media.headrace("restore in/a.y4m alone.mp4 --method bwdif")
    assert Path("out/a.mp4").read_bytes() == Path("alone.mp4").read_bytes()


@pytest.mark.parametrize(
    "settings",
    [
        {"statistic": "mean", "mask": np.eye(6, 8), "compress": "auto"},
        {"statistic": "std", "bin": 2},
        {"statistic": "max"},
        {"statistic": "median"},
        {"statistic": "median", "every": 4},
    ],
    ids=str,
)
def test_reductions_join_to_the_result_of_one_machine(client, settings):
    frames = np.random.default_rng(0).integers(0, 4000, (23, 2, 6, 8), "u2")
    sizes = {"resolution": (4, 4), "metadata": {"axes": "TCYX", "unit": "um"}}
    tifffile.imwrite("in.tif", frames, imagej=True, **sizes)
    chain = [Job("apply", expr="in(x,y) - past(1,x,y)"), Job("reduce", **settings)]
    if settings["statistic"] == "max":
        chain = chain[1:]
    assert [
        one.output.name for one in run_ranges(client, chain, "in.tif", "out/a.h5", pieces=3)
    ] == ["a.h5"]
    assert listing() == ["out/a.h5"]
    headrace.files.run("in.tif", "whole.h5", chain)
    with h5py.File("out/a.h5") as joined, h5py.File("whole.h5") as whole:
        got, wanted = joined["data"], whole["data"]
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        assert got.compression == wanted.compression
        assert got.attrs["element_size_um"] == pytest.approx(wanted.attrs["element_size_um"])
        np.testing.assert_allclose(got, wanted, rtol=1e-14 if "bin" in settings else 0)


def test_a_zarr_output_is_skipped_or_replaced_and_tables_keep_their_numbers(client):
    np.save("in.npy", np.arange(6.0)[:, None, None] * np.ones((5, 6)))
    for overwrite, skipped in ((False, False), (False, True), (True, False)):
        job = Job("reduce", overwrite=overwrite)
        assert run_ranges(client, job, "in.npy", "a.zarr", pieces=2)[0].was_skipped == skipped
    with pytest.raises(headrace.UsageError, match="also an input"):
        run_files(client, job, ["a.zarr:/"], ["a.zarr"])
    parts = run_ranges(client, Job("measure"), "in.npy", "out/b.npy", pieces=2)
    table = np.concatenate([np.load(part.output) for part in parts])
    assert list(table["frame"]) == list(table["mean"]) == list(range(6))
    assert sorted(os.listdir()) == ["a.zarr", "in.npy", "out"]
