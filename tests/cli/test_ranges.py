"""--start and --end: ranges that are joined together equal the whole run."""

import itertools
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_same, identity_map, noise, saved
from media import (
    MPEG2,
    TOP_FIRST,
    apply,
    beam_map,
    deinterlace,
    deinterlace_fast,
    ffmpeg,
    inspect,
    locate,
    pattern,
    pictures,
    probe,
    remap,
    steer,
    tags,
    times,
    tone,
    video,
)
from scenes import crossing, film, scan
from scipy.io import wavfile

FILM = "24000/1001"
FIELDS = "60000/1001"
SMALL = "176x96"
ARRAY = "--array circle:4:0.1"


def ranges(*cuts):
    """The options of the ranges that these cuts make of an input."""
    starts = ["", *(f"--start {cut}" for cut in cuts)]
    ends = [*(f"--end {cut}" for cut in cuts), ""]
    return [f"{start} {end}" for start, end in zip(starts, ends, strict=True)]


def y4m_frames(*arguments, **options):
    return deinterlace(arguments[0], "-", *arguments[1:], **options).stdout.partition(b"\n")[2]


def packets(path):
    """A hash of each picture, and of each packet of the other tracks."""
    listing = ffmpeg("-i", path, "-map 0 -c copy -c:v rawvideo -fps_mode passthrough -f framemd5 -")
    rows = [line.split(",") for line in listing.decode().splitlines() if line[0] != "#"]
    return [(int(row[0]), row[5]) for row in rows]


def assert_parts_make_the_whole(source, cuts, options="", extension="mkv"):
    runs = []
    for number, bounds in enumerate(["", *ranges(*cuts)]):
        deinterlace_fast(source, f"{number}.{extension}", options, bounds)
        runs.append(packets(f"{number}.{extension}"))
    whole, joined = runs[0], itertools.chain(*runs[1:])
    assert sorted(joined, key=lambda row: row[0]) == sorted(whole, key=lambda row: row[0])
    return whole


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Film with an edit, video, a still from 7 to 11 s, and film again."""
    path = tmp_path_factory.mktemp("ranges") / "mixed.y4m"
    graph = (
        "[0]telecine,select='not(between(n,31,32))',setpts=N*1001/30000/TB[a];"
        f"[1]{TOP_FIRST}[b];[2]format=yuv420p[c];[3]telecine[d];[a][b][c][d]concat=4,setfield=tff"
    )
    ffmpeg(
        pattern(SMALL, FILM, 5), pattern(SMALL, FIELDS, 2),
        f"-f lavfi -i smptebars=s={SMALL}:r=30000/1001:d=4", pattern(SMALL, FILM, 1),
        "-filter_complex", graph, "-r 30000/1001", path,
    )  # fmt: skip
    return path


class TestDeinterlace:
    @pytest.mark.parametrize(
        "options", ["", "--preset slow", "--method bwdif --content video --field-order tff"]
    )
    def test_methods(self, options):
        ffmpeg(pattern("64x48", seconds=4), "-vf", TOP_FIRST, "in.y4m")
        parts = [y4m_frames("in.y4m", options, bounds) for bounds in ranges(0.04, 3.333, 3.96)]
        assert len(parts[0]) == len(parts[-1]) == 2 * len(b"FRAME\n" + bytes(64 * 48 * 3 // 2))
        assert b"".join(parts) == y4m_frames("in.y4m", options)

    def test_every_phase_of_a_cadence_and_a_still(self, mixed):
        cuts = (4.004, 4.071, 4.137, 4.204, 4.271, 4.95, 10.5)
        assert_parts_make_the_whole(mixed, cuts, extension="nut", options="--codec rawvideo")

    @pytest.mark.parametrize("options", ["", "--rate frame", "--content film"])
    def test_a_constant_rate_repeats_the_same_pictures(self, mixed, options):
        options += " --method bwdif"
        parts = [y4m_frames(mixed, options, bounds) for bounds in ranges(1.1, 4.07, 4.17, 11.3)]
        assert b"".join(parts) == y4m_frames(mixed, options)

    def test_a_pipe(self, mixed):
        piped = {"input": mixed.read_bytes()}
        parts = [y4m_frames("-", "--method bob", bounds, **piped) for bounds in ranges(0.3, 4.07)]
        assert b"".join(parts) == y4m_frames("-", "--method bob", **piped)

    @pytest.mark.parametrize(
        ("name", "codecs"),
        [
            ("in.ts", f"{MPEG2} -bf 2 -c:a mp2"),
            ("in.ts", "-c:v libx264 -preset veryfast -flags +ildct -g 20 -c:a ac3"),
            ("in.mp4", "-c:v libx264 -preset veryfast -flags +ildct -g 20 -c:a ac3"),
            ("in.mkv", f"{MPEG2} -bf 2 -c:a pcm_s16le"),
        ],
    )
    def test_compressed_video_with_sound(self, name, codecs):
        ffmpeg(pattern("96x64", FIELDS, 6), tone(6), "-vf", TOP_FIRST, codecs, name)
        whole = assert_parts_make_the_whole(name, (1.001, "0:04.71"))
        assert {track for track, _ in whole} == {0, 1}
        # The range's start is time zero for both.
        for track in ("v:0", "a:0"):
            late = times("3.mkv", track)
            assert 0 <= late[0] < 0.04
            assert late[-1] - late[0] == pytest.approx(6 - 4.71, abs=0.1)

    @pytest.mark.parametrize("name", ["in.h264", "in.hevc", "in.m2v", "-f m4v in.m4v"])
    def test_a_bare_bitstream_is_counted_from_its_start(self, name):
        ffmpeg(pattern("64x48", seconds=8), "-vf", TOP_FIRST, "-preset ultrafast -g 12", name)
        assert_parts_make_the_whole(name.split()[-1], (6.5,), "--content video --field-order tff")

    @pytest.mark.parametrize(
        ("name", "options"),
        [
            ("in.nut", f"-itsoffset 1.1 {tone(3)} {MPEG2} -g 12 -bf 2 -c:a mp2"),
            ("in.mov", "-c:v mjpeg -output_ts_offset -0.1 -avoid_negative_ts disabled"),
            ("in.mkv", "-c:v ffv1 -g 1 -bsf:v setts=ts=TS*gte(N\\,3)"),
        ],
    )
    def test_pictures_at_or_before_time_zero_are_in_the_first_range(self, name, options):
        ffmpeg(pattern("64x48", seconds=4), options, "-vf", TOP_FIRST, name)
        fixed = "--method bwdif --content video --field-order tff"
        parts = [y4m_frames(name, fixed, bounds) for bounds in ranges(0.3, 1)]
        assert b"".join(parts) == y4m_frames(name, fixed)

    def test_subtitles_chapters_and_timecode(self):
        Path("in.srt").write_text(
            "1\n00:00:00,100 --> 00:00:00,700\nOne\n\n2\n00:00:00,900 --> 00:00:01,100\nTwo\n"
        )
        chapters = "".join(
            f"[CHAPTER]\nTIMEBASE=1/10\nSTART={4 * n}\nEND={4 * n + 4}\ntitle={title}\n"
            for n, title in enumerate("ABCD")
        )
        Path("chapters.txt").write_text(";FFMETADATA1\n" + chapters)
        ffmpeg(
            pattern("64x48", FIELDS, 1.6), "-i in.srt -i chapters.txt -map_metadata 2 -vf",
            TOP_FIRST, "-c:v ffv1 -metadata timecode=00:00:59;20 in.mkv",
        )  # fmt: skip
        deinterlace_fast("in.mkv out.mkv --start 0.5 --end 1.2")
        assert times("out.mkv", "s:0") == [0.4]
        assert [
            (c["tags"]["title"], float(c["start_time"]), float(c["end_time"]))
            for c in probe("out.mkv", "-show_chapters")["chapters"]
        ] == [("B", 0, 0.3), ("C", 0.3, 0.7)]
        # Fifteen frames on, and over the two numbers that are dropped at a minute.
        assert tags("out.mkv")["timecode"] == "00:01:00;14"

    def test_a_range_after_a_change_of_size(self):
        parts = [
            ffmpeg(pattern(size), "-vf", TOP_FIRST, MPEG2, "-f mpeg2video -")
            for size in ("96x64", "64x48")
        ]
        Path("in.m2v").write_bytes(b"".join(parts))
        deinterlace_fast("in.m2v out.mkv --start 0.5 --size-change split")
        assert [path.name for path in Path().glob("*.mkv")] == ["out.mkv"]
        assert video("out.mkv")["width"] == 64

    def test_damage_before_the_lead_in_does_not_count(self, mixed):
        data = mixed.read_bytes()
        second = data.index(b"FRAME\n", 1000)
        Path("in.y4m").write_bytes(data[:second] + b"x" + data[second + 1 :])
        options = "in.y4m null --content video --field-order tff"
        assert "damaged" in deinterlace_fast(options, "--end 1", status=3).messages
        assert "30 frames in" in deinterlace_fast(options, "--start 5 --end 6").messages


def test_inspect_keeps_the_files_own_times_and_numbers(mixed):
    def sections(bounds=""):
        return json.loads(inspect(mixed, bounds, "--json").stdout)["sections"]

    whole, part = sections(), sections("--start 4.004 --end 10.01")
    assert [s["content"] for s in part] == ["telecine", "video"]
    assert (part[0]["start_s"], part[0]["first_frame"]) == (4.004, 120)
    assert part[1]["first_frame"] == whole[1]["first_frame"]
    assert (part[1]["end_s"], sum(s["frames"] for s in part)) == (10.01, 180)
    # A still is what came before it, however long ago.
    assert sections("--start 10.5 --end 10.6")[0]["content"] == "video"


def test_motion_keeps_the_files_own_times_and_numbers():
    film("in.y4m", crossing(1, 2, 20), crossing(13, 14, 20), seconds=15, rate=10, size=(256, 96))
    options = "in.y4m --absorb 1"
    whole = scan(options, "--boxes whole.txt")
    part = scan(options, "--start 12 --end 14.8 --boxes part.txt --overlay seen.mkv --clips clips")
    assert len(whole["events"]) == 2
    for key in ("start_s", "end_s", "first_frame", "last_frame"):
        assert [event[key] for event in part["events"]] == [whole["events"][1][key]]
    assert [(f["start_s"], f["end_s"], f["frames"]) for f in part["files"]] == [(12, 14.8, 28)]
    boxes = [np.loadtxt(name, delimiter=",")[:, 0] for name in ("whole.txt", "part.txt")]
    assert_same(boxes[1], boxes[0][boxes[0] > 120])
    assert times("seen.mkv") == pytest.approx(np.arange(28) / 10)
    event = part["events"][0]
    assert len(pictures(event["clip"])) == round(10 * (event["end_s"] - event["start_s"]))


class TestFrames:
    @pytest.fixture
    def stack(self):
        np.save("map.npy", identity_map(4, 6))
        return saved("in.npy", noise((11, 4, 6), "f4"))

    @pytest.mark.parametrize(
        "source",
        ["in.npy", "fortran.npy", "in.h5", "in.tif", "a.npy b.h5", "- --shape 4x6 --dtype f32"],
    )
    def test_formats(self, stack, source):
        np.save("fortran.npy", np.asfortranarray(stack))
        np.save("a.npy", stack[:3])
        tifffile.imwrite("in.tif", stack, photometric="minisblack")
        for name, frames in (("in.h5", stack), ("b.h5", stack[3:])):
            with h5py.File(name, "w") as file:
                file.create_dataset("data", data=frames, compression="gzip")
        remap(source, "out.npy --map map.npy --start 5 --end 9", input=stack.tobytes())
        assert_same(np.load("out.npy"), stack[5:9])

    def test_the_count_is_from_the_start_and_known_beforehand(self, stack):
        result = remap("in.npy - --format npy --map map.npy --start 8 --frames 2")
        Path("out.npy").write_bytes(result.stdout)
        assert_same(np.load("out.npy"), stack[8:10])

    def test_times_in_video(self, clip):
        np.save("map.npy", identity_map(4, 6))
        by_time = remap(clip, "- --map map.npy --start 0.1s --end 0:00.2").stdout
        assert by_time == remap(clip, "- --map map.npy --start 3 --end 5").stdout

    def test_tables_keep_their_turns(self, stack):
        for shift in (1, 2):
            np.save(f"map{shift}.npy", identity_map(4, 6) + shift / 3)
        command = "in.npy - --map map.npy map1.npy map2.npy --interpolation cubic"
        whole = remap(command).stdout
        assert len(whole) == stack.nbytes
        assert b"".join(remap(command, bounds).stdout for bounds in ranges(1, 5, 6)) == whole

    @pytest.mark.parametrize(
        "text",
        [
            "real pixel(int x, int y) { return past(3, x, y) + frame; }",
            "state real sum = 7; real pixel(int x, int y) { sum += past(1, x, y); return sum; }",
        ],
    )
    def test_kernels_have_their_past(self, stack, text):
        Path("k.kernel").write_text(text)
        command = "in.npy - --kernel k.kernel"
        whole = apply(command).stdout
        assert len(whole) == stack.nbytes
        assert b"".join(apply(command, bounds).stdout for bounds in ranges(2, 7)) == whole


class TestSound:
    @pytest.fixture(autouse=True)
    def samples(self):
        values = noise((16_000, 4), "i2")
        wavfile.write("in.wav", 8000, values)
        return values

    @pytest.mark.parametrize(
        "source",
        ["in.wav", "in.wav --method mvdr", "in.flac", "in.h5", "- --rate 8000 --dtype i16"],
    )
    def test_beams(self, samples, source):
        if source == "in.flac":
            ffmpeg("-i in.wav in.flac")
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("time_data", data=samples).attrs["sample_freq"] = 8000.0

        def beams(bounds=""):
            name, *options = source.split()
            towards = "--azimuth 30,200"
            return steer(name, "-", options, ARRAY, towards, bounds, input=samples.tobytes()).stdout

        parts = [beams(bounds) for bounds in ranges(0.001, 0.77777, 1.9995)]
        assert [len(part) // 8 for part in parts] == [8, 6214, 9774, 4]
        assert b"".join(parts) == beams()

    def test_maps_and_bearings_are_in_the_files_own_clock(self):
        def bearings(bounds=""):
            return locate("in.wav", ARRAY, "--every 0.5 --json", bounds).stdout.splitlines()

        assert bearings("--start 0.5 --end 1.5") == bearings()[1:3]
        grid = "--grid -1,1,-1,1,1,0.5 --every 0.5"
        beam_map("in.wav whole.npy", ARRAY, grid)
        beam_map("in.wav part.npy", ARRAY, grid, "--start 1")
        assert_same(np.load("part.npy"), np.load("whole.npy")[2:])

    def test_faults_have_the_files_own_times(self, samples):
        samples[8000:, 2] = 0
        wavfile.write("in.wav", 8000, samples)
        assert "dead from 0:00:01.250: 2" in locate("in.wav", ARRAY, "--start 1.25").messages


@pytest.mark.parametrize(
    ("bounds", "status", "words"),
    [
        ("--start 0.3 --end 0.2", 2, "must be after --start"),
        ("--end 0", 2, "must be after --start"),
        ("--start 1:60", 2, "is not a time"),
        ("--start=-1", 2, "is not a time"),
        ("--end nan", 2, "is not a time"),
        ("--start 1:02:03.5", 1, "no frame from 1:02:03.500 on; it ends at 0:00:00.400"),
        ("--start 0.05 --end 0.07", 1, "no frame starts from"),
    ],
)
def test_wrong_times(clip, bounds, status, words):
    assert words in deinterlace_fast(clip, "out.mkv", bounds, status=status).messages
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("bounds", "status", "words"),
    [
        ("--start 2 --end 2", 2, "must be after --start"),
        ("--start 1.5", 2, "is not a whole number of frames"),
        ("--start 0:01", 2, "has no frame rate"),
        ("--start 3", 1, "has no frame 3; it has 3 frames"),
    ],
)
def test_wrong_frames(bounds, status, words):
    np.save("in.npy", noise((3, 4, 6)))
    np.save("map.npy", identity_map(4, 6))
    assert words in remap("in.npy out.npy --map map.npy", bounds, status=status).messages
    assert not Path("out.npy").exists()


@pytest.mark.parametrize("source", ["in.wav", "-"])
def test_a_start_after_the_sound(source):
    wavfile.write("in.wav", 8000, noise((800, 4), "i2"))
    piped = Path("in.wav").read_bytes()
    result = steer(source, "out.wav", ARRAY, "--azimuth 0 --start 0.1", status=1, input=piped)
    assert "no sound from 0:00:00.100 on; it ends at 0:00:00.100" in result.messages
