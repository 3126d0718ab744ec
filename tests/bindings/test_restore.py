import shutil
from pathlib import Path

import headrace
import media
import numpy as np
import pytest
from clips import assert_same_planes, interlaced, read_y4m

QUICK = {"method": "bwdif", "content": "video", "field_order": "tff"}


def test_arrays_and_streams_give_the_commands_pictures_and_keep_their_size():
    media.ffmpeg(
        media.pattern("96x64"), f"-vf pad=96:96:0:16,noise=alls=8:allf=t,{media.TOP_FIRST} in.y4m"
    )
    planes = read_y4m("in.y4m")
    headrace.files.restore("in.y4m", "out.y4m", keep_size=True, denoise=1.5, **QUICK)
    wanted = read_y4m("out.y4m")
    tags = headrace.Properties(field_order="tff")
    assert_same_planes(headrace.restore(planes, denoise=1.5, properties=tags, **QUICK), wanted)

    shapes = [plane.shape[1:] for plane in planes]
    with headrace.streams.restore(shapes, denoise=1.5, properties=tags, **QUICK) as stream:
        parts = [stream.process(planes), stream.finish()]
    assert_same_planes(list(map(np.concatenate, zip(*parts, strict=True))), wanted)

    assert headrace.restore(planes, crop="auto", denoise=0, **QUICK)[0].shape == (20, 64, 96)
    with pytest.raises(headrace.UsageError, match="must look ahead"):
        headrace.streams.restore(shapes, crop="auto")


def test_a_batch_says_what_became_of_each_input():
    Path("in").mkdir()
    interlaced("in/a.y4m", 0.16)
    headrace.files.restore("in", "out", **QUICK)
    shutil.copy("in/a.y4m", "in/c.y4m")
    Path("in/b.avi").write_text("not video")
    with pytest.warns(headrace.JobWarning, match="b.avi"):
        outcome = headrace.files.restore("in", "out", **QUICK)
    assert outcome.is_damaged
    assert {one["output"]: one["status"] for one in outcome.findings} == {
        "out/a.mp4": "skipped",
        "out/b.mp4": "failed",
        "out/c.mp4": "done",
    }
