"""Weather, insects and shake are no event, and the people among them are."""

from pathlib import Path

import numpy as np
import pytest
from media import ffmpeg
from numpy.testing import assert_allclose
from scenes import (
    Thing,
    f_measure,
    film,
    insects,
    masks,
    motion_times,
    rain,
    scan,
    snow,
    together,
    wind,
    yard,
)

DARK, PALE = (40, 128, 128), (200, 128, 128)
SMALL = {"size": (224, 128), "seconds": 4, "rate": 15}


def night(size):
    return np.stack([yard(size)[0] / 3 + 12, *np.full((2, *size[::-1]), 128, np.float32)])


def walker(colour=DARK):
    return Thing([(2, 40, 50), (3, 110, 50)], (18, 48), colour, 8)


@pytest.mark.parametrize(
    ("thing", "scene"),
    [
        pytest.param(walker(), {"effect": rain(40, slant=0.3)}, id="rain"),
        pytest.param(walker(), {"effect": rain(15, width=5), "rate": 5}, id="slow camera in rain"),
        pytest.param(walker(), {"effect": snow(25)}, id="snow"),
        pytest.param(walker(PALE), {"effect": insects(2), "ground": night}, id="insects"),
        pytest.param(walker(), {"effect": together(wind(4), rain(15))}, id="storm"),
        pytest.param(
            Thing([(2, -60, 50), (2.4, 224, 50)], (70, 30), (225, 128, 128), 0),
            {"effect": snow(10)},
            id="fast white car",
        ),
    ],
)
def test_only_the_thing_is_an_event(thing, scene):
    film("in.y4m", thing, **SMALL | scene)
    ffmpeg("-i in.y4m -crf 24 -preset veryfast in.mp4")
    found = scan("in.mp4")
    assert_allclose(motion_times(found), [(2, thing.path[-1][0])], atol=0.21)
    assert found["scene_changes"] == []


@pytest.mark.parametrize("options", ["", "--downscale 2"])
def test_boxes_and_masks_shake_with_the_picture(options):
    shake, seen = wind(6, roll=0.5), []

    def effect(picture, time):
        shake(picture, time)
        seen.append(picture[2] > 160)

    film("in.y4m", walker((90, 100, 200)), effect=effect, **SMALL)
    found = scan("in.y4m --mask mask.y4m --boxes boxes.txt", options)
    assert_allclose(motion_times(found), [(2, 3)], atol=0.1)
    truth = np.array(seen)
    assert f_measure(masks("mask.y4m", truth) == 255, truth) > 0.9
    for frame, _, left, top in np.loadtxt("boxes.txt", delimiter=",", dtype=int)[:, :4]:
        assert_allclose((top, left), np.argwhere(truth[frame - 1]).min(0), atol=3)


def test_a_faint_far_figure_is_found_at_1080p():
    with Path("in.y4m").open("wb") as file:
        file.write(b"YUV4MPEG2 W1920 H1080 F5:1 Cmono\n")
        for frame in range(6):
            picture = np.full((1080, 1920), 120, np.uint8)
            picture[500:550, 900 + 4 * frame :][:, :12] = 95 if frame >= 3 else 120
            file.write(b"FRAME\n" + picture.tobytes())
    assert_allclose(motion_times(scan("in.y4m")), [(0.6, 1.2)])


def test_higher_sensitivity_finds_fainter_things():
    things = [
        Thing([(start, 40, 40), (start + 0.6, 80, 40)], (14, 40), (128 - contrast, 128, 128), 0)
        for start, contrast in ((1, 60), (3, 22), (5, 13))
    ]
    plain = np.full((3, 96, 128), 128, np.float32)
    film("in.y4m", *things, seconds=6, rate=10, size=(128, 96), ground=lambda _: plain, noise=0.5)
    assert [len(scan(f"in.y4m --sensitivity {n}")["events"]) for n in (1, 50, 100)] == [1, 2, 3]
