"""A mistake is an ordinary exception that names its cause."""

import pickle

import headrace
import numpy as np
import pytest
from headrace import UsageError, streams

GREY, SOUND = np.zeros((2, 8, 8), "u1"), np.zeros((100, 4), "f4")
MAP = np.indices((8, 8))
FIXED = np.zeros((2, 8, 8), "f4")
FIXED.flags.writeable = False
ON_THE_CPU = headrace.Job("smoke", backend="cpu")
BEAM = {"array": "respeaker", "azimuth": 0}

MISTAKES = [
    (lambda: headrace.deinterlace(GREY[0]), UsageError, r"\(8, 8\), and need \(n, rows, columns\)"),
    (lambda: headrace.deinterlace(None), UsageError, "shape"),
    (lambda: headrace.deinterlace(()), UsageError, "shape"),
    (lambda: headrace.deinterlace(np.zeros((2, 8, 8, 5), "u1")), UsageError, "for RGB"),
    (lambda: headrace.deinterlace(np.zeros((2, 0, 8), "u1")), UsageError, "not possible"),
    (lambda: headrace.deinterlace(GREY.astype(int)), TypeError, "are int64, which is none of"),
    (lambda: headrace.deinterlace(GREY.astype("f4")), UsageError, "u8 or u16, not f32"),
    (lambda: headrace.deinterlace((GREY, GREY, GREY[:1])), UsageError, "number of frames"),
    (lambda: headrace.deinterlace((GREY, GREY, GREY.astype("u2"))), TypeError, "is uint16"),
    (lambda: headrace.deinterlace((GREY, GREY[:, :3], GREY)), UsageError, "8x8, 3x8, 8x8 are no"),
    (lambda: headrace.deinterlace(GREY, bit_depth=10), UsageError, "u8 has 8"),
    (lambda: headrace.deinterlace(GREY, fps=-1), UsageError, "the rate is -1"),
    (lambda: headrace.deinterlace(GREY, method="best"), UsageError, "^method: 'best' is not one"),
    (lambda: headrace.deinterlace(GREY, feild_order=1), UsageError, "'feild_order'.*field_order"),
    (lambda: headrace.deinterlace(GREY, method=object()), TypeError, "^method: "),
    (lambda: headrace.deinterlace(GREY, method="a\0b"), UsageError, "NUL"),
    (lambda: headrace.deinterlace(GREY, backend="cpu", device=3), headrace.Error, "no device 3"),
    (lambda: headrace.remap(GREY), UsageError, "give either map"),
    (lambda: headrace.remap(GREY, map=MAP.T), UsageError, r"<map>: has the shape \(8, 8, 2\)"),
    (lambda: headrace.remap(GREY, map=MAP * 1j), TypeError, "^map: .*complex"),
    (lambda: headrace.remap(GREY, map="absent.npy"), headrace.Error, "absent.npy"),
    (lambda: headrace.remap(GREY, weights=np.eye(64)), TypeError, "SciPy's sparse"),
    (lambda: headrace.remap(GREY, map=MAP, out=FIXED), UsageError, "can be written"),
    (lambda: headrace.remap(GREY, map=MAP, out=FIXED.astype(">f4")), UsageError, "byte order"),
    (lambda: headrace.remap(GREY, map=MAP, out=FIXED[:1].copy()), UsageError, "the last 1 results"),
    (lambda: headrace.remap(GREY, map=MAP, out=GREY), TypeError, "out: is uint8.*takes float32"),
    (lambda: headrace.apply(GREY, expr="in(x,"), UsageError, "expr:1:"),
    (lambda: headrace.beam_steer(SOUND.astype("i2"), 8000, **BEAM), TypeError, "full scale"),
    (lambda: headrace.beam_steer(SOUND.T, 8000, **BEAM), UsageError, "100 channels.*4 microphones"),
    (lambda: headrace.beam_steer(SOUND[:, 0], 8000, **BEAM), UsageError, "samples, channels"),
    (lambda: headrace.beam_steer(SOUND, 8000, array=np.eye(4), azimuth=0), UsageError, "x, y and"),
    (lambda: headrace.beam_steer(SOUND, 8000, azimuth=0), UsageError, "array is required"),
    (lambda: headrace.motion(np.zeros((2, 64, 64), "u1"), times=[1, 1]), UsageError, "one before"),
    (lambda: headrace.motion(np.zeros((2, 64, 64), "u1"), times=[1]), UsageError, "for each frame"),
    (lambda: headrace.smoke(-1), UsageError, "steps is -1"),
    (lambda: headrace.smoke(1, scene={"wind": 1}), UsageError, '<scene>: has the key "wind"'),
    (lambda: streams.deinterlace((8, 9)).push(GREY), UsageError, r"\(2, 8, 8\).*\(n, 8, 9\)"),
    (lambda: streams.deinterlace((8, 8)).push((GREY, GREY)), UsageError, "has 2 planes"),
    (lambda: streams.smoke(size=(8, 8)).borrow(), UsageError, "takes no frames"),
    (lambda: headrace.Stream("smoke"), TypeError, "headrace.Job"),
    (lambda: headrace.deinterlace(GREY, rate="frame", out=GREY), UsageError, "shares memory"),
    (lambda: headrace.deinterlace(np.zeros((8, 8, 3), "u1")), UsageError, "one RGB picture"),
    (lambda: headrace.apply(np.ma.masked_equal(GREY, 0), expr="1"), TypeError, "mask would be"),
    (lambda: headrace.apply(GREY, expr="1", out_dtype="u8"), UsageError, "'uint64' is not"),
    (lambda: headrace.apply(GREY, expr="1", out_dtype=">u2"), TypeError, "byte_order"),
    (
        lambda: headrace.apply(GREY, expr="1", gain=1),
        UsageError,
        "has expr, kernel, tables, params",
    ),
    (lambda: headrace.apply(GREY, expr="--foo"), UsageError, "--foo"),
    (lambda: headrace.Stream(ON_THE_CPU, backend="opencl"), UsageError, "both opencl and cpu"),
    (lambda: headrace.Job("blur"), UsageError, "not one of the filters"),
]


@pytest.mark.parametrize(("mistake", "kind", "cause"), MISTAKES)
def test_a_mistake(mistake, kind, cause):
    with pytest.raises(kind, match=cause):
        mistake()


def test_errors_are_the_usual_kinds_and_can_be_pickled():
    with pytest.raises(ValueError) as caught:
        headrace.Job("blur")
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), headrace.Error)


def test_results_that_do_not_fit_stay_for_the_next_pull():
    frames = np.arange(100, dtype="f4").reshape(-1, 1, 1)
    with streams.apply((1, 1), "f4", expr="in(x,y)") as stream:
        first = stream.process(frames, out=np.zeros((20, 1, 1), "f4"))
        np.testing.assert_array_equal(np.concatenate([first, stream.pull()]), frames)


def test_a_wrong_time_refuses_the_whole_push():
    frames, times = np.zeros((100, 1, 1), "f4"), np.arange(100.0)
    with streams.apply((1, 1), "f4", expr="1") as stream:
        with pytest.raises(UsageError, match="later than the one before"):
            stream.push(frames, times=np.where(times == 50, 0, times))
        assert len(stream.process(frames, times=times)) == 100
