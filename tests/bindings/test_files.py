import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import headrace
import media
import numpy as np
import pytest
import scenes
from clips import interlaced
from headrace import files, options


def test_it_writes_what_the_command_does_and_prints_nothing(capfd):
    interlaced("./-in.y4m")
    media.deinterlace("./-in.y4m command.mkv --codec h264 -x crf=30 --start 0.2")
    outcome = files.deinterlace(
        "-in.y4m", Path("library.mkv"), codec="h264", codec_options={"crf": 30}, start=0.2
    )
    assert outcome == headrace.Outcome([], [], is_damaged=False)
    assert media.pictures("library.mkv") == media.pictures("command.mkv")
    assert capfd.readouterr() == ("", "")


def test_an_output_is_replaced_only_when_asked():
    files.smoke("out.npy", size=(8, 8), steps=2)
    with pytest.raises(headrace.Error, match="already exists; add overwrite"):
        files.smoke("out.npy", size=(8, 8), steps=3)
    files.smoke("out.npy", size=(8, 8), steps=3, overwrite=True)
    assert len(np.load("out.npy")) == 3


def test_damage_is_a_warning():
    interlaced()
    os.truncate("in.y4m", os.path.getsize("in.y4m") - 100)
    with pytest.warns(headrace.JobWarning, match="in.y4m"):
        assert files.deinterlace("in.y4m", "null", method="bob").is_damaged


def test_a_name_that_is_not_utf8():
    name = os.fsdecode(b"caf\xe9.y4m")
    with pytest.raises(headrace.Error, match=name):
        files.inspect(name)
    interlaced(name)
    assert files.inspect(name).findings[0]["frames"] == 20


def test_arrays_in_memory_serve_files():
    frames = np.arange(48, dtype="u2").reshape(4, 3, 4)
    frames[:2].tofile("a.raw")
    frames[2:].tofile("b.raw")
    flip = np.indices((3, 4))[:, ::-1]
    files.remap(["a.raw", "b.raw"], "out.npy", shape=(3, 4), dtype=np.uint16, map=flip, start=1)
    np.testing.assert_array_equal(np.load("out.npy"), frames[1:, ::-1])
    files.apply(
        "out.npy", "less.npy", expr="in(x,y) - first(x,y)", tables={"first": frames[1, ::-1]}
    )
    assert np.load("less.npy")[:, 0, 0].tolist() == [0, 12, 24]


def test_sound():
    files.beam_simulate("in.wav", array="respeaker", direction=(90, 0), seconds=0.3, rate=16000)
    files.beam_steer("in.wav", "beam.wav", array="respeaker", point=[(1, 0, 0), (0, 1, 0)])
    assert media.streams("beam.wav")[0]["channels"] == 2
    files.beam_map("in.wav", "map.npy", array="respeaker", grid=(-1, 1, -1, 1, 0.1, 1), band=3000)
    assert np.load("map.npy")[1].argmax() == 2
    assert round(files.beam_locate("in.wav", array="respeaker").findings[0]["azimuth_deg"]) == 90


@pytest.mark.parametrize(("dtype", "size"), [("i24", 3), ("i16", 2), (np.int32, 4)])
def test_raw_sound(dtype, size):
    Path("in.raw").write_bytes((bytes(size - 1) + b"\x40") * 4 * 200)
    with pytest.warns(headrace.JobWarning, match="silent"):
        files.beam_steer("in.raw", "out.raw", array="respeaker", azimuth=0, rate=8000, dtype=dtype)
    assert np.fromfile("out.raw", "f4")[100] == pytest.approx(0.5, abs=1e-3)


def test_motion():
    scenes.film("in.y4m", scenes.crossing(1, 2), seconds=3)
    found = files.motion("in.y4m", regions={"watch": [[[0, 0], [320, 192]]]}).findings
    assert [one["kind"] for one in found] == ["motion_began", "motion", "file"]


def test_jobs_run_side_by_side_and_fail_alone():
    def run(size):
        try:
            return files.smoke(f"{size}.npy", size=(size, size), steps=50).is_damaged
        except headrace.UsageError:
            return "refused"

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [16, 0, 17, 18])) == [False, "refused", False, False]
    assert all(len(np.load(f"{size}.npy")) == 50 for size in (16, 17, 18))


TYPED = {
    "deinterlace": options.DeinterlaceFiles,
    "inspect": options.Inspect,
    "remap": options.RemapFiles,
    "apply": options.ApplyFiles,
    "beam steer": options.BeamSteerFiles,
    "beam map": options.BeamMapFiles,
    "beam locate": options.BeamLocateFiles,
    "beam simulate": options.BeamSimulateFiles,
    "motion": options.MotionFiles,
    "smoke": options.SmokeFiles,
}


@pytest.mark.parametrize("job", TYPED)
def test_the_types_name_every_flag(job):
    usage = subprocess.check_output([media.HEADRACE, *job.split(), "--help"], text=True)
    flags = set(re.findall(r"^  (?:-\w,)?--([\w-]+)", usage, re.MULTILINE))
    flags -= {"view", "view-host", "realtime", "paused", "untimed", "screenshot"}
    keywords = {re.sub("(table|param|option)s", r"\1", key) for key in TYPED[job].__optional_keys__}
    typed = {keyword.replace("_", "-") for keyword in keywords}
    assert flags - {"help", "quiet", "json"} == typed
