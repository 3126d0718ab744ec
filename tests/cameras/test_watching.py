"""Cameras that come and go, several at once."""

import csv
import json
import os
import signal
import threading
import time
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from jobs import wait_until
from media import ffmpeg, headrace, pictures, streams
from mock_cameras import PASSWORD, PERIOD, START, MjpegCamera, Watch, free_port


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def everything_written():
    return "".join(
        f"{path} {path.read_text('latin-1') if path.is_file() else ''}"
        for path in Path().rglob("*")
    )


def test_one_that_drops_is_opened_again_and_holds_up_no_other(rtsp):
    door = rtsp.switch_on("door")
    rtsp.switch_on("yard")
    urls = [rtsp.url("door"), rtsp.url("yard")]
    with Watch(urls, "--name door --name yard --events e.csv --clips clips --stats s.json") as job:
        [before] = job.await_more("motion", camera="door")
        door.kill()
        wait_until(lambda: job.found("camera_lost", camera="door"))
        job.await_more("motion", camera="yard")
        rtsp.switch_on("door")
        [gap] = wait_until(lambda: job.found("unread", camera="door", cause="offline"))
        # A connection may begin halfway through the first crossing.
        _, after = job.await_more("motion", 2, camera="door")
    assert before["end_s"] <= gap["start_s"] < gap["end_s"] <= after["start_s"]
    assert after["event"] > before["event"]
    passed = moment(after["start_time"]) - moment(before["start_time"])
    assert after["start_s"] - before["start_s"] == pytest.approx(passed, abs=1)
    assert not job.found("camera_lost", camera="yard")
    assert "is back after" in job.messages()
    assert rtsp.log.read_text().count("with TCP") >= 3
    assert "with UDP" not in rtsp.log.read_text()
    assert PASSWORD not in everything_written()

    stamp = datetime.fromisoformat(after["start_time"]).strftime("%Y%m%d-%H%M")
    assert after["clip"].startswith(f"clips/door-{stamp}")
    assert set(pictures(after["clip"])) <= set(pictures(rtsp.footage.h264))
    assert len(pictures(after["clip"])) == pytest.approx(20, abs=4)
    assert streams(after["clip"], "audio")


def test_events_are_on_disk_at_once_and_a_restart_adds_to_them(rtsp):
    rtsp.switch_on("door")
    for transport in ("tcp", "udp"):
        with Watch(rtsp.url("door"), "--events e.csv --clips clips --transport", transport) as job:
            job.await_more("motion")
            job.process.send_signal(signal.SIGKILL)
            job.process.wait()
    lines = Path("e.csv").read_text().splitlines()
    rows = [row for row in csv.DictReader(lines) if row["kind"] == "motion"]
    assert len({row["clip"] for row in rows}) == len(rows) >= 2
    assert all(pictures(row["clip"]) and Path(row["thumbnail"]).exists() for row in rows)
    assert {row["camera"] for row in rows} == {f"127.0.0.1_{rtsp.port}_door"}
    assert "with UDP" in rtsp.log.read_text()


def test_a_wrong_password_is_named_and_not_tried_again(rtsp):
    rtsp.switch_on("door")
    result = headrace("motion", rtsp.url("door", "wr0ng"), "--retries forever", status=1)
    assert f"rtsp://127.0.0.1:{rtsp.port}/door: cannot be opened" in result.messages
    assert "401" in result.messages
    assert "wr0ng" not in result.messages


def test_mjpeg_is_timed_by_arrival(footage):
    with (
        MjpegCamera(footage, "a/b#c@d?") as camera,
        Watch(
            camera.url, "--events e.jsonl --clips . --boxes b.txt --on-event", ["cat >>log"]
        ) as job,
    ):
        _, first, second = job.await_more("motion", 3)
    assert second["motion_start_s"] - first["motion_start_s"] == pytest.approx(PERIOD, abs=0.6)
    began = moment(second["start_time"]) + 0.5 - camera.began
    assert began % PERIOD == pytest.approx(START, abs=0.6)
    assert list(map(json.loads, Path("log").read_text().splitlines())) == job.found("motion")
    assert len(pictures(second["clip"])) == pytest.approx(20, abs=5)
    assert "c@d" not in everything_written()


def test_a_camera_that_hangs_is_opened_again(footage):
    with MjpegCamera(footage) as camera, Watch(camera.url, "--mask m.mkv --boxes b.txt") as job:
        # A camera that has just been opened is given longer.
        job.await_more("motion_began", 2)
        camera.state = "hung"
        [loss] = job.await_more("camera_lost")
        assert len(job.found("motion")) == len(job.found("motion_began"))
        camera.state = "on"
        [event] = job.await_more("motion")
    assert "no picture for 10 s" in loss["cause"]
    # The files go on through the gap, with a picture for each that was examined.
    assert len(pictures("m.mkv")) == job.found("file")[0]["frames"]
    assert event["last_frame"] + 1 in np.loadtxt("b.txt", delimiter=",")[:, 0]


def test_what_a_stalled_job_passes_over_is_not_called_damage(footage):
    os.mkfifo("mask.y4m")
    with (
        MjpegCamera(footage) as camera,
        Watch(camera.url, "--mask mask.y4m") as job,
        Path("mask.y4m").open("rb") as masks,
    ):
        time.sleep(25)
        threading.Thread(target=masks.read, daemon=True).start()
        [gap] = wait_until(lambda: job.found("unread"))
        job.await_more("motion")
        job.process.send_signal(signal.SIGINT)
    assert gap["cause"] == "overload"
    assert gap["end_s"] - gap["start_s"] > 14
    assert "faster than it is examined" in job.messages()
    assert "damaged or cut off" not in job.messages()


def test_retries_back_off_and_run_out(footage):
    with MjpegCamera(footage) as camera, Watch(camera.url, "--retries 3 --events e.json") as job:
        job.await_more("motion")
        camera.state = "off"
        assert job.process.wait(60) == 3
    assert len(camera.visits) == 4
    assert (np.diff(camera.visits[1:]) > [0.9, 1.9]).all()
    found = json.loads(Path("e.json").read_text())
    assert found["events"]
    assert (found["unread"][-1]["cause"], found["files"][0]["status"]) == ("offline", "damaged")
    assert "is given up" in job.messages()


def test_one_that_is_down_at_first_is_waited_for_among_others(footage):
    with MjpegCamera(footage) as early, MjpegCamera(footage) as late:
        late.state = "off"
        assert "cannot be opened" in headrace("motion", late.url, status=1).messages
        with Watch(late.url, footage.h264, early.url, "--events e.json") as job:
            job.await_more("motion", file=early.url)
            assert job.found("file", file=str(footage.h264), status="whole")
            late.state = "on"
            job.await_more("motion", file=late.url)
    assert len(json.loads(Path("e.json").read_text())["files"]) == 3


def test_end_bounds_the_watch(footage):
    with MjpegCamera(footage) as camera:
        result = headrace("motion", camera.url, "--end 2 --json")
    last = json.loads(result.stdout.splitlines()[-1])
    assert (last["status"], last["end_s"]) == ("whole", pytest.approx(2, abs=0.5))


def test_recordings_on_a_server_are_scanned_once_and_in_turn(footage):
    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def send_header(self, key, value):
            if key != "Content-Length" or not self.path.endswith(".ts"):
                super().send_header(key, value)

    ffmpeg("-i", footage.h264, "-an -c copy a.mkv -an -c copy b.mkv")
    ffmpeg("-stream_loop 4 -i a.mkv -c copy unsized.ts")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=".")) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        inputs = [f"{root}/a.mkv", "b.mkv", f"{root}/gone.mkv", f"{root}/b.mkv"]
        headrace("motion", inputs, "--events e.json", status=3)
        headrace("motion", f"{root}/unsized.ts --events unsized.json")
        server.shutdown()
    files = [event["file"] for event in json.loads(Path("e.json").read_text())["events"]]
    assert files == [inputs[0], inputs[1], inputs[3]]
    assert len(json.loads(Path("unsized.json").read_text())["events"]) == 5


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:s3cret@{}/door",
        "rtsp://admin:s3/cret@s3cret@{}/door",
        "rtsp://{}/user=admin&password=s3cret&channel=1",
        "rtsp://{}/user=admin_password=s3cret_channel=1_stream=0.sdp",
        "http://{}/videostream.cgi?user=admin&pwd=s3cret",
        "http://admin:s3 cret@{}/video",
    ],
)
def test_no_password_is_shown(url, footage):
    url = url.format(f"127.0.0.1:{free_port()}")
    flags = "--events e.csv --boxes b.txt --stats s.json --json"
    said = [
        headrace("motion", [url], footage.h264, flags, status=3),
        headrace("deinterlace", [url], "out.mkv", status=1),
        headrace("inspect", [url, url], status=2),
    ]
    text = everything_written() + "".join(one.messages + one.stdout.decode() for one in said)
    assert "Connection refused" in text
    assert "cret" not in text


def test_descriptors_and_threads_stay_as_they_were_after_reconnections(footage):
    def held(process):
        return [len(list(Path(f"/proc/{process.pid}/{kind}").iterdir())) for kind in ("fd", "task")]

    with MjpegCamera(footage) as camera, Watch(camera.url, "--on-event true") as job:
        counts = []
        for returns in range(3):
            wait_until(lambda returns=returns: job.messages().count("is back") == returns)
            job.await_more("motion_began")
            counts.append(held(job.process))
            camera.state = "off"
            time.sleep(0.3)
            camera.state = "on"
    assert (np.array(counts[-1]) <= counts[0]).all()


def test_a_placeholder_in_place_of_the_stream_is_no_end(footage):
    with MjpegCamera(footage) as camera, Watch(camera.url) as job:
        job.await_more("motion_began")
        camera.state = "still"
        wait_until(lambda: "gives no live stream" in job.messages())
        camera.state = "on"
        job.await_more("motion_began")


def test_an_event_outlives_its_clip_and_its_command(footage):
    flags = ["--clips", "clips", "--on-event", "exec sleep 12"]
    with MjpegCamera(footage) as camera, Watch(camera.url, flags) as job:
        wait_until(Path("clips").exists)
        Path("clips").rmdir()
        Path("clips").write_text("in the way")
        [lost] = job.await_more("motion")
        Path("clips").unlink()
        [kept] = job.await_more("motion")
    assert "clip" not in lost
    assert pictures(kept["clip"])
    assert "listed without it" in job.messages()
    assert "go on unwatched" in job.messages()
