"""What `motion` finds, and what it leaves alone."""

from pathlib import Path

import numpy as np
import pytest
from media import ROOT, backends, ffmpeg, headrace
from numpy.testing import assert_allclose
from scenes import (
    GREY,
    Thing,
    crossing,
    f_measure,
    film,
    foliage,
    lighting,
    masks,
    motion_times,
    scan,
    shaking,
    wall,
)

LABELLED = ROOT.parent / "shared" / "data" / "motion"


def infrared(picture, time):
    if time >= 1:
        picture[0], picture[1:] = 200 - 0.7 * picture[0], 128


def false_colour(picture, time):
    """Fine detail whose colour comes round every four frames."""
    picture[0, 10:60, 200:260] += 25 * (np.arange(60) // 3 % 2)
    picture[1, 10:60, 200:260] += 12 * np.cos(time * 25 * np.pi / 2)
    picture[2, 10:60, 200:260] += 12 * np.sin(time * 25 * np.pi / 2)


def lamp(picture, time):
    if time >= 1:
        picture[0] *= 1 + 0.8 * np.exp(-(((np.arange(320) - 100) / 120) ** 2))


@pytest.mark.parametrize(
    ("thing", "scene"),
    [
        pytest.param(crossing(), {}, id="plain"),
        pytest.param(crossing(), {"noise": 10}, id="noisy"),
        pytest.param(crossing(size=(10, 10)), {}, id="small"),
        pytest.param(crossing(), {"rate": 3}, id="slow camera"),
        pytest.param(Thing([(2, 10, 80), (4, 20, 80)]), {}, id="creeping"),
        pytest.param(crossing(colour=GREY, pattern=0), {"ground": wall}, id="grey on grey"),
        pytest.param(crossing(size=(90, 90)), {"ground": wall, "noise": 0}, id="red on grey"),
        pytest.param(crossing(top=100), {"effect": foliage(4)}, id="leaves"),
        pytest.param(crossing(), {"effect": shaking(1)}, id="shaking"),
        pytest.param(crossing(top=100), {"effect": false_colour}, id="composite signal"),
    ],
)
def test_one_thing_is_one_event(thing, scene):
    truth = film("in.y4m", thing, seconds=5, **scene)
    found = scan("in.y4m --mask mask.y4m")
    assert_allclose(motion_times(found), [(2, 4)], atol=0.1)
    assert found["scene_changes"] == []
    assert f_measure(masks("mask.y4m", truth) == 255, truth) > 0.85


def test_a_still_scene_has_no_motion():
    film("in.y4m", seconds=3, noise=5)
    ffmpeg("-i in.y4m -crf 30 -g 12 -preset veryfast in.mp4")
    found = scan("in.mp4")
    assert found["events"] == found["scene_changes"] == found["unread"] == []
    assert found["table"] == "in.mp4: no motion from 0:00:00.000 to 0:00:03.000\n"


def test_a_shadow_is_not_part_of_its_thing():
    thing = crossing(1, 3, top=40)

    def shadow(picture, time):
        if box := thing.box(time):
            rows, columns = np.indices(picture.shape[1:])
            reach = ((columns - box[0] - 12) / 30) ** 2 + ((rows - 125) / 30) ** 2
            lighting(lambda _: 1 - 0.3 * np.clip(3 - 3 * reach, 0, 1))(picture, time)

    truth = film("in.y4m", thing, seconds=3, effect=shadow)
    scan("in.y4m --mask mask.y4m")
    assert f_measure(masks("mask.y4m", truth) == 255, truth) > 0.95


def test_a_long_shadow_in_the_sun_is_not_in_the_mask():
    thing = crossing(1, 2, top=40)

    def shadow(picture, time):
        if box := thing.box(time):
            rows, columns = np.indices(picture.shape[1:])
            reach = ((columns - box[0] - 70) / 60) ** 2 + ((rows - 97) / 8) ** 2
            lighting(lambda _: 1 - 0.6 * np.clip(3 - 3 * reach, 0, 1))(picture, time)

    truth = film("in.y4m", thing, seconds=2, effect=shadow)
    scan("in.y4m --mask mask.y4m")
    assert f_measure(masks("mask.y4m", truth) == 255, truth) > 0.9


def test_a_slow_plain_thing_is_not_taken_for_a_ghost():
    thing = Thing([(0, 20, 20), (4, 80, 20)], (20, 60), (50, 128, 128), 0)
    truth = film("in.y4m", thing, seconds=4, size=(160, 96))
    scan("in.y4m --mask mask.y4m")
    assert f_measure(masks("mask.y4m", truth)[60:] == 255, truth[60:]) > 0.9


def test_someone_who_stands_and_sways_is_in_the_mask_but_is_no_event():
    def sway(picture, time):
        near = picture[:, 18:82, 57:81]
        near += min(time, 1) * (np.roll(near, 1, 2) - near)

    thing = Thing([(0, 60, 20), (3, 60, 20)], (18, 60), (60, 128, 128))
    truth = film("in.y4m", thing, seconds=2, size=(160, 96), effect=sway)
    assert scan("in.y4m --mask mask.y4m")["events"] == []
    assert f_measure(masks("mask.y4m", truth)[25:] == 255, truth[25:]) > 0.8


def test_a_thing_in_the_first_frame_leaves_no_ghost():
    truth = film("in.y4m", Thing([(0, 40, 80), (1, 40, 80), (3, 280, 80)]), seconds=4)
    found = scan("in.y4m --mask mask.y4m")
    assert_allclose(motion_times(found), [(1, 3)], atol=0.1)
    assert not masks("mask.y4m", truth)[45:, :, :70].any()


def test_a_thing_that_stops_ends_its_event_and_later_becomes_background():
    truth = film("in.y4m", Thing([(1, 10, 80), (2, 100, 80), (9, 100, 80)]), seconds=6, noise=4)
    ffmpeg("-i in.y4m -crf 26 -g 15 -preset veryfast in.mp4")
    found = scan("in.mp4 --mask mask.y4m --absorb 2")
    assert_allclose(motion_times(found), [(1, 2)], atol=0.5)
    mask = masks("mask.y4m", truth) == 255
    assert f_measure(mask[50:95], truth[50:95]) > 0.9
    assert not mask[135:].any()


@pytest.mark.parametrize(
    ("effect", "cause"),
    [
        (lighting(lambda time: 1 if time < 1 else 0.6), "exposure"),
        (lighting(lambda time: np.interp(time, [0.7, 1.5], [1, 1.5])), "exposure"),
        (lamp, "light"),
        (infrared, "infrared"),
    ],
)
def test_a_change_of_the_whole_scene_is_no_event(effect, cause):
    film("in.y4m", crossing(2, 4), seconds=4, noise=1, effect=effect)
    found = scan("in.y4m")
    assert_allclose(motion_times(found), [(2, 4)], atol=0.1)
    [change] = found["scene_changes"]
    assert (change["cause"], change["start_s"]) == (cause, pytest.approx(1, abs=0.2))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [(1, 3), (4.6, 5.4)]),
        ("--merge 2", [(1, 5.4)]),
        ("--min-length 1", [(1, 3)]),
        ("--min-area 600", [(1, 3)]),
        ("--max-area 1%", [(4.6, 5.4)]),
        ("--ignore 0,0,320,100", [(4.6, 5.4)]),
        ("--watch 0,0,320,0,320,130,0,100", [(1, 3)]),
        ("--regions regions.json", [(4.6, 5.4)]),
        ("--downscale 2", [(1, 3), (4.6, 5.4)]),
    ],
)
def test_rules(two_things, options, expected):
    Path("regions.json").write_text('{"size": [640, 384], "watch": [[[0, 250], [640, 384]]]}')
    assert_allclose(motion_times(scan(two_things, options)), expected, atol=0.05)


def test_events_go_by_presentation_time(two_things):
    slow_then_fast = "settb=1/1000,setpts='if(lt(N,50),N*120,6000+(N-50)*20)'"
    ffmpeg(
        "-i",
        two_things,
        "-vf",
        slow_then_fast,
        "-fps_mode passthrough -enc_time_base 1/1000 -c:v ffv1 in.mkv",
    )
    found = scan("in.mkv --pad 0.1 --merge 0.5 --mask mask.mkv")
    assert_allclose(motion_times(found), [(3, 6.5), (7.3, 7.7)], atol=0.03)
    assert found["events"][0]["start_s"] == pytest.approx(2.9)
    assert masks("mask.mkv", np.empty((150, 192, 320))).any()


@pytest.mark.parametrize("pixels", ["gray", "yuv411p", "yuv422p10le", "bgr0"])
def test_any_pixel_format_and_odd_size(two_things, pixels):
    ffmpeg(
        "-i", two_things, f"-vf format=yuv444p,crop=317:189:0:0 -pix_fmt {pixels} -c:v ffv1 in.mkv"
    )
    found = scan("in.mkv --overlay overlay.mp4")
    assert_allclose(motion_times(found), [(1, 3), (4.6, 5.4)], atol=0.05)


def test_every_back_end_gives_the_same(two_things):
    results = set()
    for backend in backends():
        headrace(
            "motion",
            two_things,
            f"--backend {backend} --deinterlace --mask m.y4m --boxes b.txt --overwrite",
        )
        results.add((Path("m.y4m").read_bytes(), Path("b.txt").read_text()))
    [(_, boxes)] = results
    assert len(boxes.splitlines()) == 70


def test_deinterlacing_first_is_as_two_runs(two_things):
    ffmpeg("-i", two_things, "-vf tinterlace=interleave_bottom,setfield=bff in.y4m")
    headrace("deinterlace in.y4m whole.y4m --rate frame --method bwdif --content video")
    headrace("motion whole.y4m --boxes expected.txt")
    headrace("motion in.y4m --deinterlace --boxes boxes.txt")
    assert Path("boxes.txt").read_text() == Path("expected.txt").read_text() != ""


def test_masks_of_public_footage():
    if not LABELLED.is_dir():
        pytest.skip(f"needs the public footage in {LABELLED}")
    hall = LABELLED / "sbi_HallAndMonitor.mp4"
    headrace("motion", hall, "--mask mask.y4m")
    found, truth = (
        masks(path, np.empty((296, 240, 352))) for path in ("mask.y4m", hall.with_suffix(".gt.mkv"))
    )
    scored = (truth <= 50) | (truth == 255)
    assert f_measure((found == 255) & scored, truth == 255) > 0.85
