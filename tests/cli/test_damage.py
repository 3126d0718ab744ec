"""Every job goes on past damaged input, says where it was, and keeps the rest in its place."""

import os
import re
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_same, noise
from jobs import cases, files_here, frames_in
from media import ffmpeg, headrace, pattern, remap, steer
from scipy.io import wavfile

RATE = 16_000


def overwrite(name, offset, size):
    with open(name, "r+b") as file:
        file.seek(offset)
        file.write(np.random.default_rng(0).bytes(size))


def cut(name, share=0.6):
    os.truncate(name, int(Path(name).stat().st_size * share) | 1)


@cases(lambda job: (job.files or job.pipes)[:1] if job.input else ())
@pytest.mark.parametrize("piped", [False, True])
def test_every_job_finishes_what_a_cut_off_input_holds(data, job, output, piped):
    Path(job.input).write_bytes((data / job.input).read_bytes())
    cut(job.input)
    words = job.words(data, f"{output} --backend cpu", "-" if piped else job.input)
    result = headrace(words, status=3, input=Path(job.input).read_bytes() if piped else b"")
    assert "cut off" in result.messages
    outputs = set(files_here()) - {job.input}
    assert frames_in(outputs.pop()) > 0 if job.files else result.stdout.count(b"\n") > 1


def test_a_packet_of_impossible_size_is_named_as_the_cause():
    ffmpeg(pattern(seconds=1), "-pix_fmt yuv420p -c:v libvpx in.ivf")
    with open("in.ivf", "ab") as file:
        file.write(b"\0\0\0\xf0" + bytes(100))
    result = headrace("deinterlace in.ivf null --method bob --backend cpu", status=3)
    assert "a packet is too large for memory, so the rest is not read" in result.messages


class TestArrays:
    @pytest.fixture
    def frames(self):
        return noise((5, 24, 32), "u2")

    @pytest.fixture
    def read(self, data):
        def run(*arguments, status=3):
            options = "out.npy --backend cpu --interpolation nearest --map"
            result = remap(*arguments, options, data / "map.npy", status=status)
            return result.messages, np.load("out.npy") if status != 1 else None

        return run

    def test_a_damaged_tiff_page_is_zeros(self, frames, read):
        tifffile.imwrite("in.tif", frames, compression="zlib", photometric="minisblack")
        with tifffile.TiffFile("in.tif") as file:
            overwrite("in.tif", file.pages[2].dataoffsets[0], 40)
        messages, found = read("in.tif")
        frames[2] = 0
        assert "page 3 is damaged" in messages
        assert_same(found, frames)

    @pytest.mark.parametrize("options", [{}, {"predictor": True}, {"tile": (32, 32)}])
    def test_a_tiff_page_that_inflates_to_too_much_is_zeros(self, frames, read, options):
        frames //= 1024
        tifffile.imwrite("in.tif", frames, compression="zlib", photometric="minisblack", **options)
        with tifffile.TiffFile("in.tif") as file, open("in.tif", "r+b") as stored:
            stored.seek(file.pages[2].dataoffsets[0])
            stored.write(zlib.compress(b"\1" * 4096))
        messages, found = read("in.tif")
        frames[2] = 0
        assert "page 3 is damaged" in messages
        assert_same(found, frames)

    @pytest.mark.parametrize("imagej", [False, True])
    def test_a_cut_off_stack_whose_pages_came_last_gives_its_frames(self, frames, read, imagej):
        tifffile.imwrite("in.tif", frames, imagej=imagej, photometric="minisblack")
        cut("in.tif", 0.7)
        messages, found = read("in.tif")
        assert "cut off" in messages
        assert_same(found, frames[:3])

    def test_a_damaged_hdf5_chunk_is_zeros(self, frames, read):
        with h5py.File("in.h5", "w") as file:
            stack = file.create_dataset("d", data=frames, chunks=(1, 24, 32), fletcher32=True)
            offset = stack.id.get_chunk_info(2).byte_offset
        overwrite("in.h5", offset, 40)
        messages, found = read("in.h5")
        frames[2] = 0
        assert "frame 2 is filled in" in messages
        assert_same(found, frames)

    def test_a_broken_file_among_files_of_one_frame_is_zeros(self, frames, read):
        for number, frame in enumerate(frames):
            tifffile.imwrite(f"f{number}.tif", frame)
        cut("f2.tif")
        os.truncate("f4.tif", 0)
        messages, found = read("f%d.tif")
        frames[[2, 4]] = 0
        assert re.findall(r"(f\d).tif: .*taken as zeros", messages) == ["f2", "f4"]
        assert_same(found, frames)

    def test_broken_files_among_stacks_give_what_they_have(self, frames, read):
        for name in "abcd":
            frames.tofile(f"{name}.raw")
        os.truncate("b.raw", 100)
        cut("c.raw", 0.5)
        messages, found = read("a.raw b.raw c.raw d.raw --shape 24x32 --dtype u16")
        assert re.search("b.raw: .*left out", messages)
        assert re.search(r"c.raw: is cut off in frame 2 .*: after 2 whole frames", messages)
        assert_same(found, np.concatenate([frames, frames[:2], frames]))

    def test_a_missing_file_among_them_is_a_mistake(self, data, read):
        assert "No such file" in read(data / "in.npy", "typo.npy", status=1)[0]


class TestSound:
    @pytest.fixture
    def samples(self):
        values = noise(3 * RATE, "i2") // 4
        wavfile.write("in.wav", RATE, values)
        return values.astype("f4") / 32768

    @staticmethod
    def heard(*arguments, **options):
        """One microphone at the origin gives what it hears."""
        result = steer(*arguments, "- --array line:1:1 --azimuth 0 --backend cpu", **options)
        return result.messages, np.frombuffer(result.stdout, "f4")

    def assert_only_the_named_stretch_is_lost(self, name, samples, *arguments):
        messages, found = self.heard(name, *arguments, status=3)
        times = re.findall(r"damaged from (\S+) to (\S+) s", messages)
        start, end = (round(float(time) * RATE) for time in (times[0][0], times[-1][1]))
        assert 0 < start < end < 2.5 * RATE
        assert len(found) == len(samples)
        for part in (np.s_[: start - 50], np.s_[end + 50 :]):
            np.testing.assert_allclose(found[part], samples[part], atol=1e-4)
        assert not found[start + 50 : end - 50].any()

    @pytest.mark.parametrize(("size", "packet"), [(4, 65536), (15_000, 1000)])
    def test_a_damaged_stretch_of_flac_is_silence(self, samples, size, packet):
        ffmpeg("-i in.wav in.flac")
        overwrite("in.flac", Path("in.flac").stat().st_size // 2, size)
        self.assert_only_the_named_stretch_is_lost("in.flac", samples, "--batch", packet)

    def test_a_damaged_hdf5_chunk_is_silence(self, samples):
        with h5py.File("in.h5", "w") as file:
            sound = file.create_dataset(
                "time_data", data=samples[:, None], chunks=(4000, 1), fletcher32=True
            )
            sound.attrs["sample_freq"] = RATE
            offset = sound.id.get_chunk_info(5).byte_offset
        overwrite("in.h5", offset, 40)
        self.assert_only_the_named_stretch_is_lost("in.h5", samples, "--batch 7000")

    def test_cut_off_files_of_every_kind_give_their_start(self, samples):
        kinds = [
            "a.flac",
            "a.aiff",
            "a.w64",
            "a.au",
            "a.ogg",
            "-rf64 always a.wav",
            "-c:a pcm_u8 b.wav",
        ]
        ffmpeg("-i in.wav", *kinds)
        names = [kind.split()[-1] for kind in kinds]
        whole = steer(names, "null --array line:7:1 --azimuth 0 --backend cpu")
        assert "cut off" not in whole.messages
        for name in names:
            cut(name)
            messages, found = self.heard(name, status=3)
            assert "cut off" in messages
            assert RATE / 2 < len(found) < 2 * RATE
            assert np.corrcoef(found, samples[: len(found)])[0, 1] > 0.8

    def test_an_ogg_file_that_ends_between_pages(self, samples):
        ffmpeg("-i in.wav a.ogg")
        stored = Path("a.ogg").read_bytes()
        Path("a.ogg").write_bytes(stored[: stored.rindex(b"OggS")])
        messages, found = self.heard("a.ogg", status=3)
        assert f"cut off after {len(found)} samples" in messages

    @pytest.mark.parametrize("kind", ["wav", "au", "w64"])
    def test_a_header_that_was_written_to_a_pipe_has_no_length_to_miss(self, samples, kind):
        ffmpeg(f"-i in.wav -seekable 0 a.{kind}")
        assert len(self.heard(f"a.{kind}", status=0)[1]) == len(samples)

    @pytest.mark.parametrize("declared", [0, 1000])
    def test_a_wav_whose_header_was_not_finished(self, samples, declared):
        stored = bytearray(Path("in.wav").read_bytes())
        struct.pack_into("<I", stored, 4, 36 + 2 * declared)
        struct.pack_into("<I", stored, 40, 2 * declared)
        Path("in.wav").write_bytes(stored)
        messages, found = self.heard("in.wav", status=3 if declared else 0)
        assert ("more than its header says" if declared else "never finished") in messages
        assert len(found) == (declared or len(samples))
        np.testing.assert_allclose(found[:900], samples[:900], atol=1e-4)

    def test_a_piped_wav_that_ends_between_samples(self, samples):
        messages, found = self.heard("-", input=Path("in.wav").read_bytes()[:-2000], status=3)
        assert f"cut off after {len(samples) - 1000} of its {len(samples)}" in messages
        assert len(found) == len(samples) - 1000
