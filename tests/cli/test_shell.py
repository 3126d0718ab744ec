"""Help, completion and the man page."""

import re
import subprocess

import pytest
from media import HEADRACE

COMMANDS = ["deinterlace", "inspect", "remap", "apply", "motion", "smoke", "bench", "devices"]
COMMANDS += ["play"] + [f"beam {job}" for job in ("steer", "map", "locate", "simulate")]


def printed(words):
    return subprocess.check_output([HEADRACE, *words.split()], text=True)


@pytest.mark.parametrize("command", ["", "beam", "completion", *COMMANDS])
def test_help_has_an_example(command):
    assert re.search(rf"Examples?:\n  .*headrace {command}", printed(f"{command} --help"))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("de", "deinterlace dejitter denoise devices"),
        ("ma", ""),
        ("beam ", "steer map locate simulate"),
        ("beam map in.wav --st", "--steering --start --stats"),
        ("deinterlace in.avi --method b", "bwdif bob"),
        ("deinterlace --view --real", "--realtime"),
        ("deinterlace in.avi out.mov --codec p", "prores"),
        ("remap --out-dtype u", "u8 u16 u32"),
        ("beam steer --dtype i", "i16 i24 i32"),
        ("smoke --scene ", "plume obstacle cavity taylor-green"),
        ("remap --map ", ""),
        ("motion --min-area ", ""),
        ("motion --json ", ""),
        ("completion z", "zsh"),
    ],
)
def test_bash_offers_what_fits(typed, offered):
    script = """
        source <("$1" completion bash)
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _headrace
        echo "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, "bash", HEADRACE, *typed.split(" ")]
    assert subprocess.check_output(command, text=True).split() == offered.split()


def test_the_man_page_has_every_flag_of_every_command():
    page = re.sub(r"\\(&|f.)", "", printed("man-page")).replace("\\-", "-")
    shared = page[page.index(".SH OPTIONS OF EVERY JOB") :]
    for command in COMMANDS:
        section = re.split(r"\n\.S[SH] ", page.split(f".SS headrace {command}\n")[1])[0]
        for flag in re.findall(r"^  (-[-\w,]+)", printed(f"{command} --help"), re.MULTILINE):
            assert f".TP\n{flag} " in section + shared
