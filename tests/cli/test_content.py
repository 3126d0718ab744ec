"""The field order and the kind of footage come from the pictures."""

import itertools
import json
import re
import select
import subprocess
from pathlib import Path

import pytest
from media import (
    BOTTOM_FIRST,
    MPEG2,
    TOP_FIRST,
    deinterlace,
    deinterlace_fast,
    ffmpeg,
    headrace_command,
    inspect,
    pattern,
    pictures,
    sound,
    tags,
    times,
    tone,
    video,
)

FILM = "24000/1001"
FIELDS = "60000/1001"
LOSSLESS = "-c:v ffv1"
TELECINE = "telecine,setfield=tff"


def source(rate, seconds=1):
    return pattern("352x240", rate, seconds)


def sections(*arguments, **options):
    return json.loads(inspect(*arguments, "--json", **options).stdout)["sections"]


def kinds(*arguments, **options):
    return [(s["content"], s["field_order"]) for s in sections(*arguments, **options)]


def frames_of(y4m):
    return y4m.partition(b"\n")[2]


def distinct(hashes):
    return [key for key, _ in itertools.groupby(hashes)]


def with_pulldown_flags(stream, runs=(3, 2)):
    """Sets the flags of pulldown in MPEG-2 that has no B-frames."""
    data, is_top_first = bytearray(stream), True
    extensions = re.finditer(rb"\x00\x00\x01\xb5[\x80-\x8f]", stream)
    for extension, fields in zip(extensions, itertools.cycle(runs)):
        flags = extension.end() + 2
        data[flags] = data[flags] & ~0x82 | 0x80 * is_top_first | 0x02 * (fields == 3)
        data[flags + 1] |= 0x80  # a progressive frame
        is_top_first ^= fields == 3
    return bytes(data)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Film, the same in 3:2 pulldown, and two seconds of that before two of video."""
    folder = tmp_path_factory.mktemp("content")
    ffmpeg(source(FILM, 2), folder / "film.y4m")
    ffmpeg("-i", folder / "film.y4m", "-vf", TELECINE, folder / "telecine.y4m")
    graph = f"[0]telecine[a];[1]{TOP_FIRST}[b];[a][b]concat,setfield=tff"
    ffmpeg(
        source(FILM, 2), source(FIELDS, 2), tone(4), "-filter_complex", graph, "-r 30000/1001",
        MPEG2, folder / "hybrid.ts",
    )  # fmt: skip
    return folder


class TestFieldOrder:
    @pytest.mark.parametrize(
        ("flag", "warning"), [("tff", "flagged top field first"), ("prog", "not flagged")]
    )
    def test_it_is_corrected_with_a_warning(self, flag, warning):
        ffmpeg(pattern(), f"-vf {BOTTOM_FIRST},setfield={flag} in.y4m")
        result = deinterlace("in.y4m out.y4m --method bwdif --quiet")
        assert warning in result.messages
        assert "bottom field first" in result.messages
        assert pictures("out.y4m") == pictures("in.y4m", "bwdif=1:1")

    def test_one_that_is_given_is_never_corrected(self):
        ffmpeg(pattern(), "-vf", BOTTOM_FIRST, "in.y4m")
        result = deinterlace("in.y4m out.y4m --method bwdif --field-order tff --quiet")
        assert result.messages == ""
        assert pictures("out.y4m") == pictures("in.y4m", "bwdif=1:0")

    def test_progressive_frames_taken_as_video_follow_their_flags(self):
        ffmpeg(pattern("352x288", seconds=1), "-vf setfield=bff in.y4m")
        assert deinterlace("in.y4m out.y4m --content video --method bwdif -q").messages == ""
        assert pictures("out.y4m") == pictures("in.y4m", "bwdif")

    def test_fields_that_are_out_of_register_do_not_turn_it(self):
        filters = f"noise=alls=20:allf=t,{BOTTOM_FIRST},scale=s=180x60:interl=1"
        ffmpeg(pattern(seconds=0.2), "-vf", filters, "in.y4m")
        assert kinds("in.y4m") == [("video", "bff")]


@pytest.mark.parametrize("output", ["out.y4m", "out.mkv", "out.avi", "out.mkv --rate frame"])
def test_progressive_pictures_pass_once_each(output):
    ffmpeg(pattern(rate=25, seconds=2), "-vf setfield=tff", LOSSLESS, "in.mkv")
    assert "(progressive)" in deinterlace("in.mkv", output).messages
    assert pictures(output.split()[0]) == pictures("in.mkv")
    assert video(output.split()[0])["r_frame_rate"] == "25/1"


class TestFilm:
    @pytest.mark.parametrize("tuning", ["--batch 1 --queue-depth 1", "--batch 16 --threads 1"])
    def test_its_frames_come_back(self, made, backend, tuning):
        result = deinterlace(made / "telecine.y4m", "-", backend, tuning)
        assert frames_of(result.stdout) == frames_of((made / "film.y4m").read_bytes())
        assert b" F24000:1001 " in result.stdout[:50]

    @pytest.mark.parametrize("phase", range(5))
    def test_from_any_phase_they_are_evenly_timed(self, made, phase):
        filters = f"telecine=first_field=bottom,trim=start_frame={phase},setpts=PTS-STARTPTS"
        ffmpeg("-i", made / "film.y4m", "-vf", filters, "in.y4m")
        deinterlace("in.y4m out.nut --codec rawvideo")
        film = pictures(made / "film.y4m")[[0, 1, 1, 2, 3][phase] :]
        orphans = 1 if phase in (2, 3) else 0
        assert pictures("out.nut")[orphans:] == film[orphans:]
        assert times("out.nut") == pytest.approx(
            [n * 1.001 / 24 for n in range(len(film))], abs=1e-4
        )

    @pytest.mark.parametrize("output", ["out.y4m", "out.mkv"])
    def test_an_edit_loses_no_field(self, made, output):
        # It leaves one field of the film's frame 22.
        cut = r"select=not(between(n\,21\,27)),setpts=N/FRAME_RATE/TB"
        ffmpeg("-i", made / "telecine.y4m", "-vf", cut, "in.y4m")
        deinterlace("in.y4m", output)
        film, result = pictures(made / "film.y4m"), pictures(output)
        assert result[:17] + result[18:] == film[:17] + film[23:]
        assert pictures(output, "field=top")[17] == pictures(made / "film.y4m", "field=top")[22]
        assert video(output)["avg_frame_rate"] == FILM
        [section] = sections("in.y4m")
        assert (section["cadence_breaks"], section["orphan_fields"]) == (1, 1)

    def test_shifted_fields_are_put_together(self):
        ffmpeg(source(25), "film.y4m")
        shift = "setfield=tff,separatefields,trim=start_frame=1,weave=bottom,setfield=bff"
        ffmpeg("-i film.y4m -vf", shift, "-fps_mode passthrough in.y4m")
        assert "shifted 2:2" in deinterlace("in.y4m out.y4m").messages
        result = pictures("out.y4m")
        assert (len(result), result[1:-1]) == (25, pictures("film.y4m")[1:-1])
        assert video("out.y4m")["r_frame_rate"] == "25/1"

    def test_the_timecode_follows(self, made):
        ffmpeg("-i", made / "telecine.y4m", "-timecode 01:00:00:20", LOSSLESS, "in.mov")
        deinterlace("in.mov out.mov")
        assert tags("out.mov")["timecode"] == "01:00:00:16"

    def test_a_black_opening_a_fade_and_a_still_are_film_too(self, made):
        filters = f"tpad=start=60:stop=60:stop_mode=clone,fade=in:60:12,fade=out:130:24,{TELECINE}"
        ffmpeg("-i", made / "film.y4m", "-vf", filters, MPEG2, "in.m2v")
        assert kinds("in.m2v") == [("telecine", "tff")]
        deinterlace("in.m2v out.y4m")
        assert video("out.y4m")["r_frame_rate"] == FILM
        assert len(pictures("out.y4m")) == pytest.approx(168, abs=1)

    def test_with_a_video_overlay_it_is_video_unless_the_user_says_film(self, made):
        bars = f"color=s=32x12:r={FIELDS},format=gray,geq=lum=255*lt(mod(X+N\\,7)\\,2)"
        graph = f"{bars},{TOP_FIRST}[bars];[0][bars]overlay=100:200:shortest=1,setfield=tff"
        ffmpeg("-i", made / "telecine.y4m", "-filter_complex", graph, "in.y4m")
        assert kinds("in.y4m") == [("video", "tff")]
        deinterlace("in.y4m out.y4m --content film")
        above = "crop=352:200:0:0"
        assert pictures("out.y4m", above) == pictures(made / "film.y4m", above)

    @pytest.mark.parametrize("noise", [0, 10])
    def test_a_small_title_that_comes_and_goes_in_a_large_picture(self, noise):
        ground = "geq=lum=90+30*sin((X+2*N)/9)*cos(Y/13):cb=128:cr=128"
        is_ink = r"between(N\,60\,119)*lt(mod(X+3*N\,9)\,3)"
        marks = rf"geq=lum=if({is_ink}\,235\,lum(X\,Y)):cb=128:cr=128"
        graph = (
            f"{ground},scale=720:480,format=yuv420p,fps={FIELDS},split[a][b];"
            f"[b]crop=64:16:96:400,{marks},format=yuv420p[t];"
            f"[a][t]overlay=96:400,{TOP_FIRST},noise=c0s={noise}:c0f=t"
        )
        ffmpeg(f"-f lavfi -i color=s=360x240:r={FILM}:d=3 -filter_complex", graph, "in.y4m")
        found = sections("in.y4m")
        assert [s["content"] for s in found] == ["telecine", "video", "telecine"]
        assert 28 <= found[1]["first_frame"] <= 30
        assert 59 <= found[2]["first_frame"] <= 63

    def test_as_video_it_has_two_pictures_a_frame(self, made):
        deinterlace(made / "telecine.y4m", "out.y4m --content video --method yadif")
        assert pictures("out.y4m") == pictures(made / "telecine.y4m", "yadif=1")


class TestMix:
    def test_it_has_variable_timing(self, made):
        result = deinterlace(made / "hybrid.ts", "out.mkv --codec ffvhuff")
        assert "for a program that assumes one rate, add --constant-rate" in result.messages
        assert "60 video, top field first; 60 3:2 telecine" in result.messages
        assert len(set(pictures("out.mkv"))) == 168
        start = times(made / "hybrid.ts")[0] - times(made / "hybrid.ts", "a:0")[0]
        start += times("out.mkv", "a:0")[0]
        shown = [time - start for time in times("out.mkv")]
        wanted = [n * 1.001 / 24 for n in range(48)] + [2.002 + n * 1.001 / 60 for n in range(120)]
        assert shown == pytest.approx(wanted, abs=0.002)
        assert sound("out.mkv") == sound(made / "hybrid.ts")

    @pytest.mark.parametrize(("rate", "paces"), [("field", 2), ("frame", 1)])
    def test_only_a_change_of_pace_gets_the_note(self, rate, paces):
        graph = f"[1]{TOP_FIRST}[b];[0][b]concat,setfield=tff"
        ffmpeg(source(25), source(50), "-filter_complex", graph, "-r 25 in.y4m")
        result = deinterlace("in.y4m out.mkv --codec ffvhuff --method bob --rate", rate)
        steps = {round(after - time, 3) for time, after in itertools.pairwise(times("out.mkv"))}
        assert "progressive" in result.messages
        assert len(steps) == paces
        assert ("--constant-rate" in result.messages) == (paces > 1)

    @pytest.mark.parametrize(
        ("output", "piped"),
        [
            ("out.y4m", False),
            ("out.y4m", True),
            ("out.nut --codec rawvideo --constant-rate", False),
        ],
    )
    def test_a_constant_rate_repeats_the_film(self, made, output, piped):
        if piped:
            deinterlace_fast("-", output, input=(made / "hybrid.ts").read_bytes())
        else:
            deinterlace_fast(made / "hybrid.ts", output)
        name = output.split()[0]
        repeats = [len(list(run)) for _, run in itertools.groupby(pictures(name))]
        assert repeats == [2, 3] * 24 + [1] * 120
        assert video(name)["r_frame_rate"] == FIELDS

    def test_soft_telecine_may_come_between_hard_telecine_and_video(self, made):
        parts = [
            ffmpeg(given, MPEG2, "-f mpeg2video -")
            for given in (
                f"-i {made / 'telecine.y4m'}",
                f"-r 30000/1001 -i {made / 'film.y4m'} -vf hflip,setfield=tff",
                f"{source(FIELDS, 1)} -vf {TOP_FIRST}",
            )
        ]
        parts[1] = with_pulldown_flags(parts[1])
        Path("in.m2v").write_bytes(b"".join(parts))
        found = [(s["content"], s["pictures"]) for s in sections("in.m2v")]
        assert found == [("telecine", 48), ("soft_telecine", 48), ("video", 60)]
        deinterlace("in.m2v out.nut --codec rawvideo")
        assert pictures("out.nut")[48:96] == pictures("in.m2v")[60:108]
        assert times("out.nut")[:97] == pytest.approx([n * 1.001 / 24 for n in range(97)], abs=1e-4)

    def test_at_the_frame_rate_only_the_video_is_halved(self, made):
        deinterlace(made / "hybrid.ts", "out.y4m --rate frame")
        result = pictures("out.y4m")
        assert (len(result), len(distinct(result))) == (120, 48 + 60)


@pytest.mark.parametrize(
    ("runs", "rate", "film_rate"),
    [
        ((3, 3), "30000/1001", "20000/1001"),
        ((2, 3, 3, 2), "30000/1001", FILM),
        ((2,) * 11 + (3,), "25", "24/1"),
    ],
)
def test_soft_pulldown_of_any_pattern(runs, rate, film_rate):
    film = ffmpeg(source(rate, 2.4), "-vf setfield=tff", MPEG2, "-f mpeg2video -")
    Path("in.m2v").write_bytes(with_pulldown_flags(film, runs))
    [section] = sections("in.m2v")
    assert (section["content"], section["cadence"]) == ("soft_telecine", ":".join(map(str, runs)))
    for options in "", f"--film-rate {film_rate} --overwrite":
        assert "soft telecine" in deinterlace("in.m2v out.y4m", options).messages
        assert pictures("out.y4m") == pictures("in.m2v")
        assert video("out.y4m")["r_frame_rate"] == film_rate


def gives_a_picture_of(footage, options):
    """While the pipe is still open."""
    command = headrace_command("deinterlace - - --method bwdif -q", options)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as process:
        process.stdin.write(footage)
        received = b""
        while b"FRAME\n" not in received and select.select([process.stdout], [], [], 60)[0]:
            received += process.stdout.read(4096)
        process.communicate()
    return b"FRAME\n" in received


class TestPipe:
    def test_a_mix_that_opens_as_film_states_the_rate_of_video(self, made):
        deinterlace_fast(made / "hybrid.ts", "file.mkv")
        deinterlace_fast("- pipe.mkv", input=(made / "hybrid.ts").read_bytes())
        assert video("pipe.mkv")["avg_frame_rate"] == video("file.mkv")["avg_frame_rate"] != FILM
        assert pictures("pipe.mkv") == pictures("file.mkv")
        assert times("pipe.mkv") == pytest.approx(times("file.mkv"))
        assert times("pipe.mkv", "a:0") == pytest.approx(times("file.mkv", "a:0"))

    def test_the_opening_lasts_no_longer_than_a_second(self):
        footage = ffmpeg(pattern("32x32", seconds=2), "-r", FILM, "-frames:v 23 -f yuv4mpegpipe -")
        assert footage.count(b"FRAME\n") == 23
        assert gives_a_picture_of(footage, "--content film")

    def test_the_opening_gives_the_rate_of_a_file_with_timestamps(self, made):
        deinterlace("- out.mkv --codec ffvhuff", input=(made / "telecine.y4m").read_bytes())
        assert pictures("out.mkv") == pictures(made / "film.y4m")
        assert video("out.mkv")["avg_frame_rate"] == FILM

    def test_a_constant_rate_is_the_films_only_if_the_user_says_film(self, made):
        footage = (made / "telecine.y4m").read_bytes()
        assert "--content film" in deinterlace("- out.y4m", input=footage).messages
        assert distinct(pictures("out.y4m")) == pictures(made / "film.y4m")
        result = deinterlace("- - --content film", input=footage)
        assert frames_of(result.stdout) == frames_of((made / "film.y4m").read_bytes())
        assert b" F24000:1001 " in result.stdout[:50]

    def test_a_misleading_opening_costs_no_picture(self, made):
        ffmpeg(source("30000/1001", 2), "later.y4m")
        later = frames_of(Path("later.y4m").read_bytes())
        footage = (made / "telecine.y4m").read_bytes() + later
        assert "late" in deinterlace("- out.y4m --content film -q", input=footage).messages
        assert pictures("out.y4m") == pictures(made / "film.y4m") + pictures("later.y4m")

    def test_a_live_frame_waits_for_seventeen_more(self, backend):
        footage = ffmpeg(pattern("32x32", seconds=0.72), "-vf", TOP_FIRST, "-f yuv4mpegpipe -")
        assert footage.count(b"FRAME\n") == 18
        assert gives_a_picture_of(footage, backend)


class TestLittleMotion:
    STILL = "trim=end_frame=1,tpad=stop=99:stop_mode=clone"

    def test_noise_and_fades_change_nothing(self):
        graph = (
            f"tpad=stop=200:stop_mode=clone,noise=c0s=12:c0f=t,{BOTTOM_FIRST},"
            "fade=out:40:12:enable='lt(n,60)',fade=in:60:12:enable='gte(n,60)',setfield=tff"
        )
        ffmpeg(source(50), "-vf", graph, MPEG2, "in.m2v")
        assert kinds("in.m2v") == [("video", "bff")]

    def test_still_lines_are_not_combing(self):
        lines = "geq=lum=40+150*mod(Y\\,2):cb=128:cr=128"
        ffmpeg(source(25, 0.04), f"-vf {lines},{self.STILL},noise=c0s=12:c0f=t in.y4m")
        assert kinds("in.y4m") == [("progressive", None)]

    def test_one_small_thing_makes_it_video(self):
        graph = f"[0]{self.STILL}[a];[a][1]overlay=20+2*n:150:shortest=1,{TOP_FIRST},setfield=prog"
        ffmpeg(source(50), "-f lavfi -i color=white:s=12x12:r=50 -filter_complex", graph, "in.y4m")
        assert kinds("in.y4m") == [("video", "tff")]


class TestInspect:
    def test_the_table(self, made):
        result = inspect(made / "hybrid.ts")
        heading, film, rest = (line.split() for line in result.stdout.decode().splitlines())
        assert heading[:6] == ["start", "end", "frames", "pictures", "content", "order"]
        assert film[2:] == ["60", "48", "3:2", "telecine", "tff"]
        assert (rest[0], *rest[2:]) == (film[1], "60", "120", "video", "tff")
        assert "120 frames (" in result.messages

    def test_json_from_a_pipe_shows_flags_that_disagree(self, backend):
        footage = ffmpeg(pattern(), f"-vf {BOTTOM_FIRST},setfield=tff -f yuv4mpegpipe -")
        report = json.loads(inspect("- --json --stats s.json", backend, input=footage).stdout)
        assert (report["version"], report["frames"], report["frame_rate"]) == (1, 10, "25/1")
        assert report["sections"] == [
            {
                "start_s": 0,
                "end_s": 0.4,
                "first_frame": 0,
                "frames": 10,
                "pictures": 20,
                "content": "video",
                "field_order": "bff",
                "flagged": {"progressive": 0, "tff": 10, "bff": 0},
                "flags_disagree": True,
                "cadence_breaks": 0,
                "orphan_fields": 0,
                "cadence": None,
                "film_rate": None,
                "doubled_frames": 0,
            }
        ]
        assert json.loads(Path("s.json").read_text())["stages"]["download"]["bytes"] == 0

    def test_damage_is_reported_once(self, clip):
        Path("cut.y4m").write_bytes(clip.read_bytes()[:-100])
        result = inspect("cut.y4m", status=3)
        assert result.messages.count("cut off") == 1
        assert b"video" in result.stdout


class TestRealFootage:
    @pytest.mark.parametrize(
        ("name", "kind"),
        [
            ("dv_ntsc_bff.dv", ("video", "bff")),
            ("dvd_ntsc_tff.vob", ("telecine", "tff")),
            ("h264_mbaff_bff.mkv", ("video", "bff")),
            ("telecine_soft.ts", ("soft_telecine", None)),
        ],
    )
    def test_short_files(self, real, name, kind):
        first, *rest = sections(real / name, status=(0, 3))
        assert (first["content"], first["field_order"]) == kind
        # The DVD is cut off, and its last two frames are patched.
        assert sum(section["frames"] for section in rest) <= (2 if "dvd" in name else 0)

    def test_a_progressive_broadcast_passes(self, real):
        deinterlace(real / "scte20_captions.ts", "out.nut --codec rawvideo")
        assert pictures("out.nut") == pictures(real / "scte20_captions.ts")

    def test_film_keeps_each_caption_byte_once(self, real, made):
        # The broadcast's captions, on other pictures.
        numbered = "settb=1001/30000,setpts=N"
        graph = f"[0:v]scale=352:240,trim=end_frame=60,{numbered}[a];[1]{numbered}[b];[a][b]overlay"
        ffmpeg(
            "-i", real / "scte20_captions.ts", "-i", made / "telecine.y4m", "-an -filter_complex",
            f"{graph},setfield=tff", MPEG2, "in.ts",
        )  # fmt: skip
        assert "(3:2 telecine" in deinterlace("in.ts out.mp4 -x preset=ultrafast").messages
        wanted, got = (
            ffmpeg(f"-f lavfi -i movie={name}[out0+subcc] -map 0:s -c copy -f data -")
            for name in ("in.ts", "out.mp4")
        )
        assert len(wanted) > 300
        assert got == wanted

    @pytest.mark.parametrize("name", ["asl_book.mkv", "bikes.mp4", "mobile_cif.264"])
    def test_each_kind_with_noise_and_compression(self, real, name):
        for filters, kind in (
            (BOTTOM_FIRST, ("video", "bff")),
            ("null", ("progressive", None)),
            ("telecine", ("telecine", "tff")),
            ("phase=t", ("shifted", "bff")),
        ):
            ffmpeg(
                f"-r {FILM} -i", real.parent / "progressive" / name, "-an -frames:v 30 -vf",
                f"format=yuv420p,{filters},noise=c0s=10:c0f=t,setfield=tff",
                "-fps_mode passthrough", MPEG2, "-q:v 7 in.nut",
            )  # fmt: skip
            assert kinds("in.nut") == [kind]

    def test_text_is_not_combing(self, real):
        assert kinds(real.parent / "progressive" / "pdf_text.264") == [("progressive", None)]
