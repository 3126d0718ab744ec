import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from media import bench, headrace_command


def test_it_times_a_job_beside_the_cpu_and_writes_both_reports(backend):
    table = bench("--jobs remap --seconds 0.005", backend).stdout.decode()
    report = json.loads(Path("headrace-bench.json").read_text())
    device = report["devices"][-1]
    assert report["version"] == 1
    assert device["backend"] == backend.split()[1]
    wanted = {"memory", "vector_add", "launch"}
    if device["backend"] != "cpu":
        wanted |= {"pinned_upload", "pageable_download", "pinned_both_ways", "read_tiles"}
    assert wanted <= device["ceilings"].keys()
    (job,) = report["jobs"]
    assert [size["size"] for size in job["sizes"]] == ["64x64", "256x256", "1024x1024"]
    rates = job["sizes"][0]["rates"][device["name"]]
    assert rates["pipeline"] > 0
    assert (rates["blocking"] is None) == (device["backend"] == "cpu")
    assert "cpu, 1 thread" in table
    assert job["verdict"] in table
    page = Path("headrace-bench.html").read_text()
    assert page.count("<svg") == 2
    assert not re.search("<script|src=|href=|url\\(", page)


def test_json_can_go_to_a_pipe_alone():
    result = bench(
        "--jobs beam-steer,apply --seconds 0.005 --backend cpu --json", "--figures null --html null"
    )
    assert [job["name"] for job in json.loads(result.stdout)["jobs"]] == ["apply", "beam-steer"]
    assert not os.listdir()


def test_both_reports_may_be_left_out_and_short_runs_get_a_warning():
    result = bench("--jobs beam-steer --seconds 0.005 --backend cpu --figures null --html null")
    assert "too low" in result.messages
    assert not os.listdir()


def test_ctrl_c_ends_a_long_measurement_and_leaves_no_file():
    with subprocess.Popen(headrace_command("bench --seconds 60")) as process:
        while not os.listdir() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
    assert not os.listdir()


def test_mistakes_show_before_any_timing():
    assert "is not one of mc, bwdif" in bench("--jobs smok", status=2).messages
    assert "no device 7" in bench("--backend cpu --device 7", status=1).messages
    Path("headrace-bench.html").write_text("mine")
    result = bench(status=1)
    assert "--overwrite" in result.messages
    assert not result.stdout
    assert os.listdir() == ["headrace-bench.html"]
