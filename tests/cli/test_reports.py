"""What the command tells its user."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from media import HEADRACE, deinterlace, headrace_command

STAGES = ["read", "upload", "compute", "download", "write"]
FRAME_BYTES = 176 * 144 * 3 // 2


def test_devices_gives_each_back_end_a_device_or_a_reason(tmp_path):
    hidden = os.environ | {"OCL_ICD_VENDORS": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    listing = subprocess.run(
        [HEADRACE, "devices"], env=hidden, capture_output=True, text=True, check=True
    )
    assert re.fullmatch(
        r"cuda +unavailable: .+\nopencl +unavailable: .+\ncpu +0: .+\n", listing.stdout
    )


def test_statistics_show_that_each_byte_crosses_the_bus_once(clip, backend):
    result = deinterlace(clip, "null --stats stats.json", backend)
    stats = json.loads(Path("stats.json").read_text())
    copies = 0 if "cpu" in backend else 1
    moved = [stats["stages"][stage]["bytes"] / FRAME_BYTES for stage in STAGES]
    assert moved == [10, 10 * copies, 0, 20 * copies, 20]
    assert (stats["version"], stats["frames_in"], stats["frames_out"]) == (1, 10, 20)
    assert stats["limiting_stage"] in STAGES
    assert stats["explanation"] in result.messages


def test_the_trace_has_a_named_row_for_each_stage_at_work(clip, backend):
    deinterlace(clip, "null --batch 2 --trace trace.json", backend)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    rows = {
        event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"
    }
    spans = [event for event in events if event["ph"] == "X"]
    assert set(rows.values()) == ({"read", "compute", "write"} if "cpu" in backend else set(STAGES))
    assert all(
        rows[span["tid"]] == span["name"] and min(span["ts"], span["dur"]) >= 0 for span in spans
    )


def test_quiet_prints_nothing(clip):
    result = deinterlace(clip, "out.mkv --quiet")
    assert (result.stdout, result.stderr) == (b"", b"")


@pytest.mark.parametrize(
    ("job", "words", "pace"),
    [
        ("deinterlace", "in.y4m - --method bwdif --batch 1", rb"\d+ frames  \d+ frames/s"),
        ("smoke", "- --size 16x16 --steps 200 --picture 256x256", rb"\d+ steps  [\d.]+ steps/s"),
        (
            "beam",
            "simulate - --array respeaker --direction 30,0 --seconds 120",
            rb"[\d.]+ s of sound  [\d.]+ times real time",
        ),
    ],
)
def test_a_terminal_gets_a_progress_bar(clip, job, words, pace):
    header, newline, frames = clip.read_bytes().partition(b"\n")
    Path("in.y4m").write_bytes(header + newline + frames * 30)
    screen, terminal = pty.openpty()
    command = headrace_command(job, words)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        # The run stalls part of the way through, as the rest of its output is not read yet.
        process.stdout.read(len(frames) if job == "deinterlace" else 4_000_000)
        shown = b""
        while not re.search(rb"\[[# ]+\] +\d+%  " + pace + rb"  \d:\d\d:\d\d left", shown):
            assert shown.count(b"\r") < 100, shown
            shown += os.read(screen, 1000)
        process.stdout.read()
    os.close(screen)
    assert process.returncode == 0
