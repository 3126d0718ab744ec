"""What --view gives a page of the jobs on pictures, and what it leaves of the job."""

import json
import socket
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from arrays import identity_map, noise, saved
from jobs import JOBS
from media import TOP_FIRST, ffmpeg, headrace, pattern
from scenes import TWO_THINGS, masks, scan
from viewing import WHOLE, colours, viewed

FAST = "--method bwdif --content video --field-order tff"


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_watching_and_stepping_change_no_result(job, data):
    words = job.words(data, job.pipes[0])
    with Path("out").open("wb") as out, viewed([*words, "--paused"], stdout=out) as view:
        state = view.state()
        assert state["paused"]
        assert state["facts"]["job"].endswith(job.name)
        if state["facts"]["panel"] == "beam":
            view.await_reply(lambda reply: "values" in reply, "map", after=-1)
        else:
            view.step(2)
        assert "page changed" not in view.play_out()
    assert Path("out").read_bytes() == headrace(words).stdout


def test_each_step_shows_a_result_beside_the_frame_that_it_came_from(clip, backend):
    with viewed("deinterlace", clip, "out.y4m --paused", FAST, backend) as view:
        shown = [view.picture(), *(view.step() for _ in range(4)), view.step(5)]
        view.play_out()
    before, after = colours(clip), colours("out.y4m")
    for number, picture in zip([0, 1, 2, 3, 4, 9], shown, strict=True):
        assert picture["time"] == pytest.approx(number / 50)
        assert np.abs(picture.still(0) - before[number // 2]).max() <= 1
        assert np.abs(picture.still(1) - after[number]).max() <= 1


def test_a_picture_is_scaled_to_the_screen_and_cut_to_the_zoom(clip):
    with viewed("deinterlace", clip, "--paused", FAST) as view:
        whole = view.picture().still(1)
        assert view.picture(width=44, height=36).still(1).shape == (36, 44, 3)
        part = view.picture(left=0.25, top=0.5, right=0.5, bottom=0.75)
    assert (part["stills"][1]["left"], part["stills"][1]["top"]) == (44, 72)
    np.testing.assert_array_equal(part.still(1), whole[72:109, 44:89])


def test_a_range_starts_at_its_first_picture(clip):
    with viewed("deinterlace", clip, "--paused --start 0.2", FAST) as view:
        picture = view.picture()
    assert picture["time"] == pytest.approx(0.2)
    assert np.abs(picture.still(0) - colours(clip)[5]).max() <= 1


def test_the_page_follows_a_change_of_size():
    for name, size in [("a.ts", "176x144"), ("b.ts", "96x64")]:
        ffmpeg(pattern(size), "-vf", TOP_FIRST, "-c:v mpeg2video -flags +ildct+ilme", name)
    Path("both.ts").write_bytes(Path("a.ts").read_bytes() + Path("b.ts").read_bytes())
    with viewed("deinterlace both.ts --paused", FAST) as view:
        assert view.picture()["stills"][0]["size"] == [176, 144]
        assert view.step(24)["stills"][0]["size"] == [96, 64]


def test_the_content_is_told_as_it_is_found():
    ffmpeg(pattern(rate="24000/1001", seconds=2), "-vf telecine,setfield=tff film.y4m")
    with viewed("inspect film.y4m --paused") as view:
        view.step(30)
        (section,) = view.state()["entries"]
    assert section["text"] == "3:2 telecine, top field first"
    assert section["frames"] > 30


@pytest.mark.parametrize("dtype", ["f8", "u4", "i1"])
def test_arrays_come_with_the_exact_value_under_the_pointer(dtype, backend):
    frames = saved("in.npy", noise((6, 24, 32), dtype))
    saved("map.npy", identity_map(24, 32)[:, ::2, ::-1])
    with viewed("remap in.npy --map map.npy --start 2 --paused", backend) as view:
        picture = view.step(x=10.5 / 32, y=6.5 / 24)
    assert (picture["number"], picture["time"]) == (3, None)
    for index, wanted in enumerate([frames[3], frames[3, ::2, ::-1]]):
        np.testing.assert_allclose(picture.still(index, "f4"), wanted, rtol=1e-6)
        probe = picture["stills"][index]["probe"]
        assert (probe["y"], probe["x"]) == (6 >> index, 10)
        assert float(probe["value"]) == wanted[6 >> index, 10]


def test_a_filter_before_the_resampling_keeps_input_and_result_together():
    frames = saved("in.npy", noise((40, 24, 32), "f4"))
    saved("map.npy", identity_map(24, 32))
    with viewed("remap --interpolation cubic --map map.npy in.npy --paused") as view:
        picture = view.step(18)
    np.testing.assert_array_equal(picture.still(0, "f4"), frames[18])
    np.testing.assert_allclose(picture.still(1, "f4"), frames[18], atol=1e-4)


def test_motion_shows_its_boxes_mask_and_events(two_things, backend):
    flags = "--deinterlace" if "cpu" in backend else ""
    found = scan(two_things, "--mask mask.mkv", backend, flags)
    with viewed("motion", two_things, "--paused", backend, flags) as view:
        picture = view.step(50)
        view.step(98)
        state = view.state(lambda state: len(state["entries"]) == 2)
    (box,) = picture["boxes"]
    np.testing.assert_allclose(box, TWO_THINGS[0].box(2), atol=4)
    wanted = masks("mask.mkv", np.empty((150, 192, 320)))[50]
    np.testing.assert_array_equal(picture.array(picture["mask"], "u1"), wanted.ravel())

    first = min(state["entries"], key=lambda entry: entry["number"])
    assert [first["start"], first["end"]] == pytest.approx(
        [found["events"][0]["start_s"], found["events"][0]["end_s"]]
    )
    thumbnail = state.array(first["picture"], "u1").reshape(-1, first["columns"], 4).astype(int)
    redness = thumbnail[..., 0] - thumbnail[..., 1]
    # The red thing covers rows 30 to 78 of 192.
    assert 10 <= np.unravel_index(redness.argmax(), redness.shape)[0] <= 26


@pytest.mark.parametrize("size", ["64x64", "24x24x24"])
def test_stirring_moves_the_fluid_where_the_pointer_is(size, backend):
    Path("still.json").write_text(json.dumps({"version": 1}))
    job = f"smoke out.npy --scene still.json --steps 3 --size {size} --field u --paused"
    with viewed(job, backend) as view:
        dark = view.picture()
        view.command("stir", x=0.4, y=0.4, across=0.02, down=0, smoke=1)
        lit = view.step(2)
        assert "the page changed the job" in view.play_out()
    change = np.abs(lit.still(0).astype(int) - dark.still(0)).sum(axis=2)
    place = np.divide(np.unravel_index(change.argmax(), change.shape), change.shape)
    np.testing.assert_allclose(place, 0.4, atol=0.06)
    speed = np.load("out.npy")
    assert not speed[0].any()
    assert speed[-1].max() > -speed[-1].min() > 0


def test_smoke_with_no_output_goes_on_until_it_is_stopped():
    with viewed("smoke --size 8x8 --quiet") as view:
        state = view.state()
        assert state["paced"]
        assert "progress" not in state
        view.command("pace", on=0)
        view.await_reply(lambda reply: reply.get("number", 0) > 300, "picture", after=-1, **WHOLE)
        assert view.interrupt() == (-2, "")


@pytest.mark.parametrize(
    ("job", "least"),
    [
        (f"deinterlace {{data}}/in.y4m null --end 0.5 {FAST}", 0.46),
        ("apply {data}/in.npy null --expr 1 --fps 50", 0.38),
        ("beam steer {data}/in.wav null --array circle:4:0.05 --azimuth 0", 0.46),
        ("smoke null --size 8x8 --steps 30", 0.48),
    ],
)
def test_realtime_goes_no_faster_than_the_input(job, least, data):
    headrace(job.format(data=data), "--realtime --stats stats.json")
    assert json.loads(Path("stats.json").read_text())["elapsed_s"] >= least


def test_a_job_waits_for_no_browser(clip):
    messages = headrace("deinterlace --view 0", clip, FAST).messages
    assert "the job ended before a browser came; --paused waits for one" in messages


def test_a_job_waits_for_no_browser_that_has_stopped_reading():
    saved("in.npy", noise((30, 1000, 1000), "u1"))
    with viewed("apply in.npy --expr in(x,y) --paused") as view:
        request = f"GET {view.root}picture?after=-1&{urlencode(WHOLE)} HTTP/1.1\r\n"
        view.picture()
        stuck = [socket.create_connection(("127.0.0.1", view.port)) for _ in range(4)]
        for connection in stuck:
            connection.sendall(f"{request}Host: localhost\r\n\r\n".encode() * 100)
        assert view.step(width=8, height=8)["number"] == 1
        # The job went on while they were still open, and not because they were given up.
        assert all(
            connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO) & 0xFF == 1
            for connection in stuck
        )
        assert "30 out" in view.play_out()
    for connection in stuck:
        connection.close()


def test_progress_and_loads_are_told(two_things):
    with viewed("deinterlace", two_things, "--paused --queue-depth 1", FAST) as view:
        view.step(150)
        state = view.state(lambda state: state["progress"] >= 0.5)
        assert state["progress"] < 0.7
        loads = {stage["name"]: stage["load"] for stage in state["stages"]}
        assert list(loads) == ["read", "upload", "compute", "download", "write"]
        assert loads[state["busiest"]] == max(loads.values())


def test_ctrl_c_ends_a_pause_and_leaves_a_whole_file(clip):
    with viewed("deinterlace", clip, "out.y4m --paused", FAST) as view:
        view.picture()
        status, messages = view.interrupt()
    assert status == -2, messages
    assert len(colours("out.partial.y4m")) >= 1
