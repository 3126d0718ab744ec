"""An output that cannot be written ends every job with the cause, and what is kept of it opens."""

import json
import os
import resource
from pathlib import Path

import pytest
from jobs import ARRAY, cases, ending_of, files_here, frames_in, started
from media import deinterlace_fast, ffmpeg, headrace, pattern, steer, tone


def room_for(size):
    """To a writer, a limit on a file's size is a full disk; and it needs no rights."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def opens(name):
    return json.loads(Path(name).read_text()) if name.endswith(".json") else frames_in(name) > 0


@cases(lambda job: job.files)
def test_a_disk_that_fills_at_the_last_byte(data, job, output):
    """Libraries write their last bytes as they close a file, where an error is easily missed."""
    words = job.words(data, f"{output} --backend cpu")
    headrace(words)
    whole = files_here()
    largest = max(sorted(whole), key=whole.get)
    for name in whole:
        os.remove(name)

    messages = headrace(words, status=1, **room_for(whole[largest] - 1)).messages
    assert f"{largest}: cannot be written: File too large" in messages
    assert largest not in files_here()
    for name, size in files_here().items():
        assert whole.get(name) == size or (".partial." in name and opens(name))


@pytest.mark.parametrize(
    "output",
    [
        *[f"deinterlace in.ts out.{kind}" for kind in ("mkv", "mov", "avi", "mxf", "nut", "y4m")],
        *[f"deinterlace in.ts out.{kind} --codec mpeg2" for kind in ("mp4", "ts", "vob")],
        *[f"apply in.ts out.{kind} --expr in(x,y)" for kind in ("npy", "raw", "tif", "h5")],
        *[
            f"beam simulate out.{kind} {ARRAY} --direction 0,0 --seconds 9"
            for kind in ("wav", "flac")
        ],
    ],
)
def test_a_disk_that_fills_keeps_what_fits(output):
    ffmpeg(pattern("64x48", seconds=6), tone(6), "-vf noise=alls=40:allf=t -q:v 1 in.ts")
    room = 300_000
    method = "--method bwdif" if output.startswith("deinterlace") else ""
    messages = headrace(output, method, "--backend cpu", status=1, **room_for(room)).messages
    name = next(word for word in output.split() if word.startswith("out."))
    kept = name.replace(".", ".partial.")
    assert f"is kept as {kept}" in messages
    assert set(files_here()) == {"in.ts", kept}
    assert files_here()[kept] > room / 2
    assert frames_in(kept) > 3


def test_a_partial_wav_has_its_length_in_its_header(data):
    steer(
        data / "in.wav", "out.wav", ARRAY, "--azimuth 0 --backend cpu", status=1, **room_for(20_000)
    )
    assert 4000 < frames_in("out.partial.wav") < 5000


def test_one_full_file_closes_the_others_of_its_job(two_things):
    outputs = "--events out.json --mask out.mkv --overlay out.y4m --backend cpu"
    headrace("motion", two_things, outputs, status=1, **room_for(500_000))
    assert set(files_here()) == {"out.partial.json", "out.partial.mkv", "out.partial.y4m"}
    assert all(frames_in(name) > 0 for name in files_here())
    assert '"interrupted"' in Path("out.partial.json").read_text()


@pytest.mark.parametrize("flag", ["", "--overwrite"])
def test_a_partial_file_does_not_replace_another(clip, flag):
    Path("out.partial.y4m").write_bytes(clip.read_bytes())
    source = "out.partial.y4m" if flag else clip
    deinterlace_fast(source, "out.y4m --backend cpu", flag, status=1, **room_for(200_000))
    assert Path("out.partial.y4m").read_bytes() == clip.read_bytes()
    assert frames_in("out.partial2.y4m") == 5


def test_a_finished_file_holds_no_spare_disk_space(clip):
    deinterlace_fast(clip, "out.y4m")
    stored = os.stat("out.y4m")
    assert stored.st_blocks * 512 < stored.st_size + (16 << 10)


@cases(lambda job: job.files[:1])
def test_a_disk_that_fills_on_the_way_spares_the_old_file(data, job, output):
    name = next(word for word in output.split() if word.startswith("out."))
    Path(name).write_text("precious")
    # apply's compiled kernel is a file too.
    room = room_for(40_000 if job.name == "apply" else 200)
    words = job.words(data, f"{output} --overwrite --backend cpu")
    assert "File too large" in headrace(words, status=1, **room).messages
    assert Path(name).read_text() == "precious"
    assert set(files_here()) <= {name, name.replace(".", ".partial.")}


@cases(lambda job: job.pipes[:1])
def test_standard_output_on_a_full_disk(data, job, output):
    words = job.words(data, f"{output} --backend cpu")
    with open("/dev/full", "wb") as full, started(words, stdout=full) as process:
        status, messages = ending_of(process)
    assert status == 1
    assert "standard output: cannot be written: No space left" in messages


@cases(lambda job: job.pipes)
def test_a_closed_pipe(data, job, output):
    reader, writer = os.pipe()
    os.close(reader)
    words = job.words(data, f"{output} {job.endless} --stats stats.json --backend cpu")
    with open(writer, "wb") as pipe, started(words, stdout=pipe) as process:
        status, messages = ending_of(process)
    assert status == 1
    assert "standard output: cannot be written: Broken pipe" in messages
    assert files_here() == {}


def test_a_pipe_that_does_not_block_gets_everything():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with (
        open(reader, "rb", 0) as pipe,
        started(
            "smoke - --size 8x8 --steps 40 --picture 512x512 --backend cpu", stdout=writer
        ) as process,
    ):
        os.close(writer)
        received = b"".join(iter(lambda: pipe.read(512), b""))
        assert ending_of(process)[0] == 0
    assert received.count(b"FRAME\n") == 40


def test_flac_goes_through_a_named_pipe_and_wav_is_refused(data):
    for name in ("pipe.flac", "pipe.wav"):
        os.symlink("/dev/stdout", name)
    words = [data / "in.wav", ARRAY, "--azimuth 0 --backend cpu"]
    Path("out.flac").write_bytes(steer(words[0], "pipe.flac", *words[1:]).stdout)
    assert frames_in("out.flac") == 2  # blocks of 4096 samples
    assert "to a pipe" in steer(words[0], "pipe.wav", *words[1:], status=2).messages


@pytest.mark.parametrize("closed", [(2,), (0, 1, 2)])
def test_messages_for_a_closed_stream_do_not_land_in_the_output(data, closed):
    Path("cut.y4m").write_bytes((data / "in.y4m").read_bytes()[:-100])

    def close():
        for stream in closed:
            os.close(stream)

    headrace("deinterlace cut.y4m out.y4m --method bob --backend cpu", status=3, preexec_fn=close)
    assert b"cut off" not in Path("out.y4m").read_bytes()
