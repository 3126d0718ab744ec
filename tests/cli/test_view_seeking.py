"""Seeking, sliders and the wipe of a chain, through the page's requests."""

from pathlib import Path

import numpy as np
import pytest
from media import MPEG2, TOP_FIRST, ffmpeg, headrace, pattern, tone
from viewing import WHOLE, colours, viewed

BWDIF = "--method bwdif --content video"


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """Four noisy seconds."""
    path = tmp_path_factory.mktemp("tape") / "tape.y4m"
    ffmpeg(pattern("96x64", seconds=4), f"-vf noise=alls=20:allf=t,{TOP_FIRST}", path)
    return path


def after(view, name, **query):
    """The picture that a request leads to."""
    serial = view.picture()["serial"]
    view.command(name, **query)
    return view.await_reply(
        lambda reply: reply.get("serial", serial) > serial, "picture", after=-1, **WHOLE
    )


def test_a_seek_shows_the_picture_of_a_whole_run_beside_its_input(tape, backend):
    chain = f"-f deinterlace {BWDIF} -f crop --edges 16,8,32,4 -f scale --size 96x64"
    headrace("run", tape, "out.y4m", chain)
    inputs, results = colours(tape), colours("out.y4m")
    with viewed("run", tape, chain, "--paused", backend) as view:
        assert view.state()["facts"]["span"] == [0, 4]
        for number in (151, 20, 0, 199):
            picture = after(view, "seek", time=number / 50 + 0.01)
            assert picture["time"] == pytest.approx(number / 50)
            assert np.abs(picture.still(0) - inputs[number // 2, 8:-4, 16:-32]).max() <= 1
            assert np.abs(picture.still(1) - results[number]).max() <= 1


@pytest.mark.parametrize(
    ("job", "flag"), [("denoise", "--strength"), (f"restore --keep-size {BWDIF}", "--denoise")]
)
def test_a_slider_gives_what_its_flag_does(tape, job, flag):
    if job == "denoise":
        ffmpeg("-i", tape, "-vf setfield=prog", tape := Path("progressive.y4m"))
    headrace(job, tape, f"out.y4m {flag} 0.3 --start 2 --end 2.2")
    with viewed(job, tape, "--paused") as view:
        (control,) = view.state()["facts"]["controls"]
        assert (control["flag"], control["value"], control["max"]) == (flag, 1, 4)
        usual = after(view, "seek", time=2)
        weak = after(view, "option", control=0, value=0.3)
        assert view.fetch(f"{view.root}option?control=0&value=5", "POST").status == 400
        assert f"left at {flag} 0.3" in view.interrupt()[1]
    assert weak["time"] == usual["time"] == 2
    np.testing.assert_array_equal(weak.still(0), usual.still(0))
    assert np.abs(weak.still(1) - colours("out.y4m")[0]).max() <= 1
    assert np.abs(weak.still(1) - usual.still(1).astype(int)).mean() > 1


@pytest.mark.parametrize("output", ["out.y4m", "null --stats out.json"])
def test_a_job_that_writes_refuses_both(tape, output):
    job = f"denoise {tape} {output} --end 0.2"
    with viewed(job, "--paused") as view:
        assert "span" not in view.state()["facts"]
        for request in ("seek?time=0.1", "option?control=0&value=3"):
            reply = view.fetch(view.root + request, "POST")
            assert reply.status == 400
            assert b"A file is being written" in reply.body
        view.play_out()
    if output == "out.y4m":
        assert Path(output).read_bytes() == headrace("denoise", tape, "- --end 0.2").stdout


def test_seeking_keeps_to_the_range_and_repeats_no_analysis():
    ffmpeg(pattern("96x64", seconds=4), f"-vf pad=128:64:16:0 {MPEG2} in.mkv")
    with viewed("crop in.mkv --paused --start 1 --end 3") as view:
        assert view.state()["facts"]["span"] == [1, 3]
        assert view.picture().still(1).shape[1] == 96
        # A search for borders would find none in this one.
        ffmpeg(pattern("128x64", seconds=4), f"{MPEG2} other.mkv")
        Path("other.mkv").replace("in.mkv")
        first = after(view, "seek", time=0)
        assert first["time"] == 1
        assert first.still(1).shape[1] == 96
        assert after(view, "seek", time=2.99)["time"] == pytest.approx(2.98)
        view.play_out()


def test_a_seek_past_the_pictures_finds_the_last():
    ffmpeg(pattern("64x48", seconds=1), tone(5), "in.mkv")
    with viewed("crop in.mkv --edges 0,0,0,0 --paused") as view:
        # As an open page asks.
        run = view.state()["run"]
        view.ask("state", run=run, after=-1)
        view.command("seek", time=4.5)
        view.await_reply(lambda state: state["at_end"] and not state["seeking"], "state", run=0)
        assert view.picture()["time"] == pytest.approx(0.98, abs=0.01)
