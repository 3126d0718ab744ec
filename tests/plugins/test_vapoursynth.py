"""The plug-in as pip installs it, beside the command."""

import json
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import vapoursynth as vs
from media import BOTTOM_FIRST, HEADRACE, ROOT, TOP_FIRST, ffmpeg, headrace, pattern
from vapoursynth import core
from y4m_clips import all_samples, read, samples


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """A pan with noise, jitter, dropouts and borders, so long that a seek starts in its middle."""
    path = tmp_path_factory.mktemp("tape") / "tape.y4m"
    chance = np.random.default_rng(1)
    y, x = np.indices((64, 96))
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W112 H64 F25:1 It A1:1 C420mpeg2\n")
        for index in range(350):
            moved = x + 0.6 * (2 * index + y % 2) - chance.normal(0, 0.7, (64, 1))
            luma = 125 + 30 * np.sin(0.3 * moved + 0.04 * y) + 20 * np.sin(0.8 * moved - 0.05 * y)
            start = chance.integers(50)
            luma[chance.integers(64), start : start + 40] = chance.choice([16, 235])
            planes = np.append(np.pad(luma, ((0, 0), (8, 8)), constant_values=16), [128] * 3584)
            file.write(b"FRAME\n" + chance.normal(planes, 3).astype(np.uint8).tobytes())
    return path


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """3:2 pulldown, with edits that break its cadence."""
    path = tmp_path_factory.mktemp("film") / "film.y4m"
    cuts = "select='not(between(n,83,84)+eq(n,171)+between(n,262,264))',setpts=N/(30000/1001)/TB"
    filters = f"telecine,{cuts},setfield=tff"
    ffmpeg(pattern("96x64", "24000/1001", 13), "-vf", filters, "-r 30000/1001", path)
    return path


@pytest.fixture(params=[1, 8])
def workers(request):
    usual, core.num_threads = core.num_threads, request.param
    yield
    core.num_threads = usual


def by_command(job, source, flags=""):
    headrace(job, source, "out.y4m --overwrite", flags)
    return all_samples(read("out.y4m"))


def check_any_order(make, expected):
    clip = make()
    assert all_samples(clip) == expected
    chance = random.Random(1)
    clip = make()
    last = len(expected) - 1
    numbers = [last, 0, *chance.sample(range(last), 8), *range(last - 90, last - 125, -1)]
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(clip.get_frame, numbers))
    assert [
        n for n, frame in zip(numbers, frames, strict=True) if samples(frame) != expected[n]
    ] == []


JOBS = [
    ("Deinterlace", {}, "--content video"),
    ("Deinterlace", {"field_order": "tff", "preset": "slow"},
     "--content video --field-order tff --preset slow"),
    ("Deinterlace", {"method": "bwdif", "rate": 25}, "--content video --method bwdif --rate frame"),
    ("Denoise", {"strength": 1.5}, "--strength 1.5"),
    ("Dejitter", {}, ""),
    ("Dropouts", {}, ""),
    ("Restore", {}, "--content video"),
]  # fmt: skip


@pytest.mark.parametrize(("function", "arguments", "flags"), JOBS)
def test_frames_in_any_order_have_the_commands_bytes(tape, function, arguments, flags):
    expected = by_command(function.lower(), tape, flags)
    assert expected != all_samples(read(tape))
    check_any_order(lambda: getattr(core.headrace, function)(read(tape), **arguments), expected)


@pytest.mark.usefixtures("workers")
def test_two_filters_in_a_row_serve_two_distant_readers(tape, backend):
    flags = "-f deinterlace --method bwdif --content video --field-order tff -f dejitter"
    expected = by_command("run", tape, flags)
    clip = read(tape).headrace.Deinterlace(method="bwdif", field_order="tff", backend=backend)
    clip = clip.headrace.Dejitter(backend="cpu")
    mixed = all_samples(core.std.Interleave([clip[:20], clip[600:620]]))
    assert (mixed[::2], mixed[1::2]) == (expected[:20], expected[600:620])


@pytest.mark.parametrize("function", ["Deinterlace", "Restore"])
def test_a_cadence_gives_the_films_frames_and_rate(film, function):
    expected = by_command(function.lower(), film, "--cadence 3:2")

    def make():
        return getattr(core.headrace, function)(read(film), cadence="3:2")

    length = len(make())
    assert make().fps == Fraction(24000, 1001)
    assert length == -(-4 * len(read(film)) // 5)
    assert abs(length - len(expected)) <= 2
    check_any_order(make, (expected + expected[-1:] * 2)[:length])


@pytest.mark.usefixtures("workers")
@pytest.mark.parametrize("cadence", ["3:3", "8:7"])
def test_a_cadence_that_loses_pictures_is_warned_of_by_the_last_frame(tape, cadence):
    messages = []
    handler = core.add_log_handler(lambda _, text: messages.append(text))
    clip = read(tape).headrace.Deinterlace(cadence=cadence, method="bob")
    all_samples(clip)
    core.remove_log_handler(handler)
    assert any("pictures a second, and cadence gives" in text for text in messages)


def test_without_a_cadence_film_is_video(film):
    assert len(read(film).headrace.Deinterlace()) == 2 * len(read(film))


def test_content_auto_reads_the_clip_through_as_the_command_does(film):
    expected = by_command("deinterlace", film, "--method bwdif")
    clip = read(film).headrace.Deinterlace(content="auto", method="bwdif")
    assert all_samples(clip[100:200]) == expected[100:200]


@pytest.mark.parametrize("pixels", ["gray", "gray16le", "yuv422p10le", "yuv411p", "yuv444p12le"])
def test_formats_and_the_field_order_are_read(pixels):
    ffmpeg(pattern("72x48"), "-vf", f"format={pixels},{BOTTOM_FIRST}", "-strict -1 in.y4m")
    expected = by_command("deinterlace", "in.y4m", "--content video --field-order bff")
    assert all_samples(read("in.y4m").headrace.Deinterlace()) == expected


def test_rgb_has_the_commands_planes():
    ffmpeg(pattern("72x48"), "-vf", f"format=yuv444p,{TOP_FIRST}", "planes.y4m")
    clip = core.std.ShufflePlanes(read("planes.y4m"), [2, 0, 1], vs.RGB)
    Path("in.raw").write_bytes(b"".join(all_samples(read("planes.y4m"))))
    ffmpeg("-f rawvideo -pix_fmt gbrp -s 72x48 -i in.raw -c:v ffv1 in.mkv")
    headrace("deinterlace in.mkv out.mkv --content video --field-order tff")
    result = core.std.ShufflePlanes(clip.headrace.Deinterlace(field_order="tff"), [1, 2, 0], vs.YUV)
    assert b"".join(all_samples(result)) == ffmpeg("-i out.mkv -pix_fmt gbrp -f rawvideo -")


def test_the_flag_decides_where_the_pictures_do_not():
    rows = core.std.BlankClip(None, 64, 24, vs.GRAY8, 4, color=50)
    fields = core.std.Interleave([rows, rows.std.Invert()])
    for order, first in (vs.FIELD_TOP, 50), (vs.FIELD_BOTTOM, 205):
        woven = fields.std.DoubleWeave(True)[::2].std.SetFieldBased(order)
        assert np.asarray(woven.headrace.Deinterlace(method="bob").get_frame(0)[0]).mean() == first


def test_properties_are_passed_on_or_set():
    blank = core.std.BlankClip(None, 64, 48, vs.YUV420P8, 6, 30000, 1001)
    kept = {"_Matrix": 6, "_Primaries": 5, "_Transfer": 1, "_ChromaLocation": 1, "_Range": 1}
    kept |= {"_SARNum": 10, "_SARDen": 11, "Note": "mine"}
    clip = blank.std.SetFrameProps(_FieldBased=1, _Combed=1, _AbsoluteTime=2.0, **kept)
    result = clip.headrace.Deinterlace()
    assert (result.fps, len(result)) == (Fraction(60000, 1001), 12)
    changed = {"_FieldBased": 0, "_DurationNum": 1001, "_DurationDen": 60000}
    assert dict(result.get_frame(3).props) == kept | changed | {
        "_AbsoluteTime": pytest.approx(2 + 1001 / 60000)
    }
    assert "_Combed" not in clip.std.SetFieldBased(0).headrace.Deinterlace().get_frame(0).props
    assert dict(clip.headrace.Denoise().get_frame(3).props) == dict(clip.get_frame(3).props)


def test_varying_durations_are_halved():
    blank = core.std.BlankClip(None, 64, 48, vs.YUV420P8, 3, 25, 1)
    result = (blank + blank.std.AssumeFPS(fpsnum=10)).headrace.Deinterlace()
    assert result.fps == 0
    assert [frame.props["_DurationDen"] for frame in result.frames()] == [50] * 6 + [20] * 6


def test_restore_states_the_aspect_and_colours_of_a_new_size():
    clip = core.std.BlankClip(None, 720, 576, vs.YUV420P8, 2, 25, 1, color=[90, 120, 130])
    clip = clip.std.SetFrameProps(_SARNum=16, _SARDen=15)
    result = clip.headrace.Restore(crop=[8, 0, 8, 0], size=(1280, 960), denoise=0, dejitter=False)
    properties = result.get_frame(0).props
    assert (result.width, result.height, properties["_Matrix"]) == (1280, 960, 5)
    assert properties["_SARNum"] / properties["_SARDen"] == pytest.approx(1, abs=0.001)


def test_the_range_is_read():
    """A level of 28 is near enough to black for a border only if black is 16."""
    ffmpeg(pattern("96x64"), "in.y4m")
    clip = read("in.y4m").std.AddBorders(16, 16, color=[28, 128, 128])
    widths = [clip.std.SetFrameProps(_Range=full).headrace.Restore().width for full in (0, 1)]
    assert widths[0] < widths[1]


def test_the_arguments_are_the_descriptors():
    listing = subprocess.check_output([HEADRACE, "filters", "--json"])
    filters = {one["name"]: one for one in json.loads(listing)["filters"]}
    functions = list(core.headrace.functions())
    assert sorted(one.name for one in functions) == sorted({job[0] for job in JOBS})
    for function in functions:
        own = [
            option["name"].replace("-", "_") for option in filters[function.name.lower()]["options"]
        ]
        names = re.findall(r"(\w+):[^;]*;", function.signature)
        assert names == ["clip", *own, "backend", "device", "threads"]


def test_mistakes_are_named_as_the_script_has_them():
    clip = core.std.BlankClip(None, 64, 48, vs.YUV420P8, 3)
    for wrong, cause in [
        (lambda: clip.std.BlankClip(format=vs.RGBS).headrace.Denoise(), "is RGBS.*YUV420P8"),
        (lambda: clip.std.BlankClip(format=vs.GRAY32).headrace.Dejitter(), "8 to 16 bits"),
        (lambda: core.std.Splice([clip, clip.std.Crop(2)], True).headrace.Dropouts(), "varies"),
        (lambda: clip.headrace.Deinterlace(field_order="top"), "Deinterlace: field_order.*tff"),
        (
            lambda: clip.headrace.Deinterlace(preset="fast", method="bob"),
            "preset fast is for method",
        ),
        (lambda: clip.headrace.Denoise(strength=9), "strength.*4"),
        (lambda: clip.headrace.Restore(size=[65, 48]), "65"),
    ]:
        with pytest.raises(vs.Error, match=cause):
            wrong()


@pytest.mark.usefixtures("workers")
def test_a_frame_that_fails_upstream_spoils_only_its_neighbours():
    blank = core.std.BlankClip(None, 64, 48, vs.GRAY8, 400, color=77)

    def fail_once(n, f):
        if n == 200:
            raise ValueError("unreadable")
        return f

    clip = blank.std.ModifyFrame(blank, fail_once).headrace.Deinterlace(field_order="tff")
    with pytest.raises(vs.Error, match="unreadable"):
        clip.get_frame(400)
    assert samples(clip.get_frame(700)) == samples(clip.get_frame(5)) == samples(blank.get_frame(0))


def test_the_docs_script_runs_through_vspipe_and_into_the_command(tape):
    script = re.search(r"```vpy\n(.*?)```", (ROOT / "docs/vapoursynth.md").read_text(), re.DOTALL)[
        1
    ]
    source = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import y4m_clips\n"
    Path("my tape.vpy").write_text(
        source + re.sub(r"core\.bs\.VideoSource\(.*\)", f"y4m_clips.read({str(tape)!r})", script)
    )
    subprocess.run(["vspipe", "-c", "y4m", "my tape.vpy", "piped.y4m"], check=True)
    expected = by_command("deinterlace", tape, "--content video --field-order tff")
    assert b"".join(expected) == ffmpeg("-i piped.y4m -f rawvideo -")

    messages = headrace("crop", ["my tape.vpy"], "cut.y4m --edges 8,0,8,0", status=2).messages
    subprocess.run(messages.splitlines()[-1], shell=True, check=True)
    assert ffmpeg("-i cut.y4m -f rawvideo -") == ffmpeg("-i piped.y4m -vf crop=96:64 -f rawvideo -")
