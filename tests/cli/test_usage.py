"""What holds alike for every subcommand, and what a slip of the hand is told."""

from pathlib import Path

import pytest
from media import headrace

ARRAY = "--array circle:4:0.05"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("motoin in.y4m", "there is no command 'motoin'; see `headrace --help`"),
        ("beam find in.wav", "there is no command 'find'; see `headrace beam --help`"),
        ("deinterlace --crf 18 in.y4m out.mp4", "there is no option --crf;"),
        ("restore it's.vpy out.mp4 -x crf=9", "\n  vspipe -c y4m 'it'\\''s.vpy' - | "),
        ("restore A.VPY out.mp4 -x crf=9", "headrace restore - out.mp4 -x crf=9"),
        ("inspect a.y4m b.y4m", "'b.y4m' is a name too many"),
        ("deinterlace a b --method mc --method bob", "--method is given twice"),
        ("deinterlace --method mc --method bob -- a b", "--method is given twice"),
        ("motion a.y4m b.y4m --batch 300", "a batch is at most 256 frames"),
        ("remap in.npy --map map.npy out.npy", "out.npy was taken for a table"),
        ("apply {data}/in.npy out.npy --expr 1 --range 0,9", "--range is for PNG and video"),
        ("motion in.y4m --field-order tff", "--field-order requires --deinterlace"),
        ("motion in.y4m --clip-format mkv", "--clip-format requires --clips"),
        ("motion in.y4m --clips . --format mkv", "--format requires --overlay"),
        ("motion in.y4m --codec ffv1", "are for --overlay and --clips"),
        ("motion {data}/in.y4m --mask mask.png", "must be lossless, so write .mkv"),
        ("beam locate {data}/in.wav --array respeker", "none of the presets line:COUNT:SPACING"),
        (f"beam locate {{data}}/in.wav {ARRAY} --channels 0-2", "--channels names 3 channels"),
        (f"beam locate {{data}}/in.npy {ARRAY} --rate 8000", "needs --rate HZ, and --dtype"),
    ],
)
def test_a_slip_is_named(arguments, message, data):
    assert message in headrace(arguments.format(data=data), status=2).messages


def test_help_may_come_first():
    assert b"Usage: headrace beam map" in headrace("help beam map").stdout


def test_any_output_may_be_null(data):
    flags = ["events", "boxes", "mask", "overlay", "clips", "stats", "trace"]
    result = headrace("motion", data / "in.y4m", *(f"--{flag} null" for flag in flags))
    assert "35 frames (1 event)" in result.messages
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ("motion {data}/in.y4m --downscale 3", "--downscale 3 leaves 22x11 pixels"),
        (
            f"beam map {{data}}/in.wav null {ARRAY} --grid 0,1,0,0.9,1,0.45",
            "a step of 0.45 does not fit x, which gets 3 points from 0 to 1\n",
        ),
    ],
)
def test_a_doubtful_value_gets_one_warning(arguments, warning, data):
    messages = headrace(arguments.format(data=data)).messages
    assert warning in messages
    assert messages.count("warning:") == 1
