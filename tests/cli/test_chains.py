"""`headrace run`: a chain gives the bytes of its steps, and all that a job has works for it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from arrays import identity_map, noise, saved
from media import (
    HEADRACE,
    MPEG2,
    ROOT,
    TOP_FIRST,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    sound,
    tone,
)
from scipy.io import wavfile
from test_ranges import packets, ranges
from viewing import viewed

ARRAY = "--array circle:4:0.1"
BWDIF = "deinterlace --method bwdif"
VIDEO_CHAINS = [
    [BWDIF, "crop --edges 4,4,8,4", "scale --size 96x64", "format --pixel-format yuv422p10"],
    ["crop --edges 2,4,2,4", "deinterlace", "apply --expr (in(x,y)+past(2,x,y))/2"],
    [BWDIF, "apply --expr in(x,y)+frame%7", "scale --size 32x24"],
]
ARRAY_CHAIN = [
    "apply --expr in(x,y)-past(3,x,y)+frame",
    "remap --map a.npy b.npy",
    "apply --expr past(1,y,x)",
]


def flags(steps):
    return " ".join(f"-f {step}" for step in steps)


def one_by_one(source, steps, extensions, options=""):
    for number, (step, extension) in enumerate(zip(steps, extensions, strict=False)):
        result = f"step{number}.{extension}"
        headrace("run", source, result, "-f", step, options)
        source = result
    return Path(source).read_bytes()


def make_arrays():
    saved("a.npy", identity_map(12, 12)[:, ::-1])
    saved("b.npy", identity_map(12, 12) * 0.9)
    saved("in.npy", noise((20, 12, 12), "u2"))
    return "in.npy"


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """Ten seconds with sound, and with black bars of 8 rows and 16 columns."""
    path = tmp_path_factory.mktemp("chains") / "tape.mkv"
    filters = f"pad=96:64:16:8,{TOP_FIRST}"
    ffmpeg(pattern("64x48", seconds=10), tone(10), "-vf", filters, MPEG2, "-c:a flac", path)
    return path


class TestSameBytes:
    @pytest.mark.parametrize("steps", VIDEO_CHAINS, ids=range(len(VIDEO_CHAINS)))
    def test_video(self, steps, clip, backend):
        headrace("run", clip, "all.y4m", flags(steps), backend)
        assert Path("all.y4m").read_bytes() == one_by_one(clip, steps, ["y4m"] * 4, "--backend cpu")

    def test_arrays(self, backend):
        headrace("run", make_arrays(), "all.npy", flags(ARRAY_CHAIN), backend)
        assert Path("all.npy").read_bytes() == one_by_one(
            "in.npy", ARRAY_CHAIN, ["npy"] * 3, backend
        )

    def test_from_nothing_through_sound_to_arrays(self):
        steps = [
            f"beam simulate {ARRAY} --direction 30,0 --rate 8000",
            f"beam-map {ARRAY} --grid 0,1,0,1,1,0.5 --every 0.25",
            "apply --expr sqrt(in(x,y))",
        ]
        headrace("run all.npy", flags(steps))
        assert Path("all.npy").read_bytes() == one_by_one("", steps, ["wav", "npy", "npy"])

    def test_sound_from_another_filter_is_not_taken_for_silence(self):
        steps = [f"beam simulate {ARRAY} --direction 30,0", f"beam locate {ARRAY}"]
        assert "silent" not in headrace("run", flags(steps)).messages

    def test_smoke_is_drawn_for_a_filter_of_video(self):
        steps = ["smoke --size 32x32 --steps 4 --picture 64x64", "scale --size 48x32"]
        headrace("run all.y4m", flags(steps))
        assert Path("all.y4m").read_bytes() == one_by_one("", steps, ["y4m"] * 2)

    def test_findings_need_no_output(self, two_things):
        headrace("crop", two_things, "cropped.y4m --edges 2,2,2,2")
        wanted = headrace("motion cropped.y4m --json").stdout.replace(
            b"cropped.y4m", bytes(two_things)
        )
        assert b'"motion"' in wanted
        for output in ("", "null"):
            assert (
                headrace(
                    "run", two_things, output, "-f crop --edges 2,2,2,2 -f motion --json"
                ).stdout
                == wanted
            )

    def test_an_analysis_sees_what_the_filters_before_it_give(self, tape):
        headrace("run", tape, "out.y4m", flags(["scale --size 192x64", "crop"]))
        width = int(re.match(rb"YUV4MPEG2 W(\d+) H48 ", Path("out.y4m").read_bytes())[1])
        assert 128 <= width <= 136

    def test_a_pipe_is_analysed_by_two_filters(self):
        tape = Path("letterbox.mkv")
        ffmpeg(pattern("64x48", seconds=2), f"-vf pad=64:64:0:8,{TOP_FIRST}", MPEG2, tape)
        piped = headrace("run - -", flags(["crop", BWDIF]), input=tape.read_bytes()).stdout
        assert piped == headrace("run", tape, "-", flags(["crop", BWDIF])).stdout
        assert piped.startswith(b"YUV4MPEG2 W64 H48 ")


def test_an_input_that_a_filter_refuses_spoils_no_other(two_things, clip):
    result = headrace("run", clip, two_things, "-f crop --edges 100,0,100,0 -f motion", status=3)
    assert f"{clip}: cropping by 100,0,100,0 leaves nothing" in result.messages
    assert "1 of 2 inputs failed" in result.messages


def test_each_byte_crosses_the_bus_once(clip, backend):
    headrace("run", clip, "null --stats s.json", flags(VIDEO_CHAINS[0]), backend)
    stages = json.loads(Path("s.json").read_text())["stages"]
    moved = [stages[stage]["bytes"] for stage in ("upload", "download")]
    assert moved == ([0, 0] if "cpu" in backend else [10 * 176 * 144 * 3 // 2, 20 * 96 * 64 * 4])


class TestRanges:
    @pytest.mark.parametrize(
        "steps",
        [["crop"], *VIDEO_CHAINS, ["apply --expr past(90,x,y)"], ["remap --map a.npy b.npy"]],
        ids=range(6),
    )
    def test_video_and_its_sound_join(self, steps, tape):
        saved("a.npy", identity_map(64, 96))
        saved("b.npy", identity_map(64, 96)[:, :, ::-1])
        steps = [BWDIF if step == "deinterlace" else step for step in steps]
        runs = []
        for number, bounds in enumerate(["", *ranges("0.52s", "181f", "0:09.5")]):
            headrace("run", tape, f"{number}.nut --codec rawvideo", bounds, flags(steps))
            runs.append(packets(f"{number}.nut"))
        by_stream = {"key": lambda row: row[0]}
        assert sorted(sum(runs[1:], []), **by_stream) == sorted(runs[0], **by_stream)  # noqa: RUF017
        assert sound("0.nut") == sound(tape)

    def test_arrays_join(self):
        source = make_arrays()
        runs = [
            headrace("run", source, "-", flags(ARRAY_CHAIN), bounds).stdout
            for bounds in ["", *ranges(1, 7, 8)]
        ]
        assert b"".join(runs[1:]) == runs[0]

    def test_two_filters_of_sound_join(self):
        wavfile.write("in.wav", 8000, noise((4000, 4), "f4"))
        steps = flags(
            [f"beam steer {ARRAY} --azimuth 0,90,180,270", f"beam steer {ARRAY} --azimuth 45"]
        )
        runs = [
            headrace("run in.wav -", steps, bounds).stdout for bounds in ["", *ranges(0.1, "2001f")]
        ]
        assert b"".join(runs[1:]) == runs[0]

    def test_a_frames_number_counts_pictures_that_come_unevenly(self):
        uneven = "setpts='(N+if(gt(N,4),9,0))/25/TB'"
        ffmpeg(pattern("32x32", 25, 0.6), "-vf", uneven, "-fps_mode passthrough -c:v ffv1 in.mkv")
        headrace("apply in.mkv out.mkv --expr in(x,y) --start 3 --frames 5")
        assert pictures("out.mkv") == pictures("in.mkv")[3:8]


def test_the_page_shows_the_input_beside_the_result(clip):
    steps = flags(["crop --edges 8,8,8,8", BWDIF, "scale --size 80x64"])
    with viewed("run", clip, steps, "--paused") as page:
        reply = page.picture()
    assert [still["size"] for still in reply["stills"]] == [[160, 128], [80, 64]]
    assert abs(reply.still(0).mean() - reply.still(1).mean()) < 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            f"-f deinterlace -f beam steer {ARRAY}",
            "beam steer cannot follow deinterlace: deinterlace gives video",
        ),
        ("-f motion -f crop", "crop cannot follow motion: motion gives findings"),
        ("-f crop -f smoke", "smoke cannot follow crop"),
        (
            "-f apply --expr 1 --out-dtype f32 -f deinterlace",
            "deinterlace cannot follow apply: apply gives 144x176 f32",
        ),
        ("-f deinterlace -f apply --expr 1+", "apply after deinterlace: --expr"),
        ("-f crop --method bwdif -f deinterlace", "there is no option --method after -f crop"),
        ("--method bwdif -f deinterlace", "there is no option --method before the first -f"),
        ("-f sharpen", "'sharpen' is not one of the filters: restore, deinterlace"),
        ("-f", "-f needs a name"),
        ("", "give at least one -f NAME"),
        ("--threads 1 -f crop --threads 2", "--threads: is both"),
        ("more.y4m -f crop", "is a name too many"),
        ("-f deinterlace --rate 30", "the input has 50 fields and 25 frames a second"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_work(arguments, message, clip):
    command = [HEADRACE, "run", clip, "out.y4m", *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert not list(Path().iterdir())


class TestOneMeaning:
    def test_rate_is_frames_a_second(self, clip):
        for number, word in ((25, "frame"), (50, "field")):
            assert (
                headrace(BWDIF, clip, f"- --rate {number}").stdout
                == headrace(BWDIF, clip, f"- --rate {word}").stdout
            )
        source = make_arrays()
        by_time = headrace("apply", source, "- --expr in(x,y) --rate 10 --start 0.5s").stdout
        assert by_time == headrace("apply", source, "- --expr in(x,y) --start 5").stdout

    def test_every_takes_frames_or_a_time(self):
        smoke = "smoke - --field density --size 16x16 --steps 9 --time-step 0.1 --every"
        assert len({headrace(smoke, every).stdout for every in ("3", "3f", "0.3s")}) == 1
        wavfile.write("in.wav", 8000, noise((4000, 4), "f4"))
        locate = f"beam locate in.wav {ARRAY} --every"
        assert len({headrace(locate, every).stdout for every in ("0.25", "2000f", "0.25s")}) == 1

    def test_a_periodic_border_is_the_same_in_remap_and_apply(self):
        source = make_arrays()
        saved("shift.npy", identity_map(12, 12) - 5)
        wanted = np.roll(np.load(source), (5, 5), (1, 2)).astype("f4").tobytes()
        for step in ("remap --map shift.npy", "apply --expr in(x-5,y-5)"):
            assert headrace("run", source, "- -f", step, "--border periodic").stdout == wanted


class TestDescriptors:
    def test_the_list_has_each_subcommand_with_its_options(self):
        listed = json.loads(subprocess.check_output([HEADRACE, "filters", "--json"]))
        assert listed["version"] == 1
        for one in listed["filters"]:
            text = subprocess.check_output([HEADRACE, *one["name"].split(), "--help"], text=True)
            names = {
                option["name"]
                for option in one["options"] + one["job_options"]
                if option["scope"] != "memory"
            }
            assert names <= set(re.findall(r"--([-a-z]+)", text))

    def test_python_and_the_docs_are_made_from_them(self):
        subprocess.run(
            [sys.executable, ROOT / "scripts/generate.py", HEADRACE, "--check"], check=True
        )

    def test_the_docs_name_no_other_flag(self):
        known = set(
            re.findall(
                r"--[-a-z]+",
                subprocess.check_output([HEADRACE, "man-page"], text=True).replace("\\-", "-"),
            )
        )
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            cells = re.findall(r"^\| `--.*?\|", page.read_text(), re.MULTILINE)
            assert set(re.findall(r"--[-a-z]+", "".join(cells))) <= known | {"--masks"}, page
