"""A chain gives the same bytes from the command, on files, on arrays and in a stream."""

from fractions import Fraction
from pathlib import Path

import headrace
import media
import numpy as np
import pytest
from clips import assert_same_planes, interlaced, read_y4m
from headrace import Job, Properties

CHAIN = [
    Job("deinterlace", method="bwdif"),
    Job("crop", edges=(4, 4, 8, 4)),
    Job("scale", size=(64, 48)),
]
FLAGS = "-f deinterlace --method bwdif -f crop --edges 4,4,8,4 -f scale --size 64x48"


def test_every_way_gives_the_commands_bytes(backend):
    planes = interlaced()
    media.headrace("run in.y4m command.y4m", FLAGS, "--backend", backend)
    headrace.files.run("in.y4m", "files.y4m", CHAIN)
    assert Path("files.y4m").read_bytes() == Path("command.y4m").read_bytes()
    tagged = Properties(field_order="tff", siting="centre")
    assert_same_planes(headrace.run(planes, CHAIN, properties=tagged), read_y4m("command.y4m"))


def test_a_filter_with_no_function_of_its_own_has_one_made():
    planes = interlaced()
    np.testing.assert_array_equal(
        headrace.crop(planes[0], edges=(1, 2, 3, 4)), planes[0][:, 2:-4, 1:-3]
    )
    headrace.files.crop("in.y4m", "out.y4m", edges=(0, 4, 0, 0))
    np.testing.assert_array_equal(read_y4m("out.y4m")[1], planes[1][:, 2:])
    with pytest.raises(AttributeError, match="sharpen"):
        headrace.sharpen(planes)


def test_a_stream_says_what_became_of_the_properties():
    before = Properties(field_order="bff", pixel_aspect=Fraction(2), range="full", matrix=1)
    with headrace.Stream(Job("scale", square_pixels=True), (16, 16), properties=before) as stream:
        assert stream.process(np.zeros((1, 16, 16), "u1")).shape == (1, 16, 32)
        assert stream.properties == Properties("bff", 1, "full", matrix=1)


def test_arrays_sound_and_findings():
    frames = np.arange(24, dtype="f4").reshape(4, 2, 3)
    chain = [Job("apply", expr="in(x,y) * 2"), Job("apply", expr="in(x,y) + 1")]
    np.testing.assert_array_equal(headrace.run(frames, chain), frames * 2 + 1)

    hear = Job("beam simulate", array="respeaker", direction=(90, 0), rate=16_000)
    (found,) = headrace.run(16_000, [hear, Job("beam locate", array="respeaker")])
    assert found["azimuth_deg"] == pytest.approx(90, abs=2)


def test_filters_that_do_not_fit_are_both_named():
    with pytest.raises(headrace.UsageError, match="crop cannot follow motion"):
        headrace.run(np.zeros((2, 32, 32), "u1"), [Job("motion"), Job("crop")])


def test_the_descriptors_are_the_commands():
    names = [one["name"] for one in headrace.filters()]
    assert {"deinterlace", "crop", "beam steer"} <= set(names)
    assert all(callable(getattr(headrace.files, name.replace(" ", "_"))) for name in names)
