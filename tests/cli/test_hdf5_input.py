"""HDF5 as detectors and beamlines write it."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import assert_same, noise
from copying import SHAPE, copy, read
from media import remap

FRAMES = noise(SHAPE, "u2")


def save(name, datasets):
    with h5py.File(name, "a") as file:
        for path, values in datasets.items():
            file[path] = values


@pytest.mark.parametrize("chunks", [(1, 21, 34), (3, 8, 8)], ids=str)
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("compression", ["lzf", "gzip"])
def test_the_filters_of_h5py(compression, shuffle, chunks):
    # LZF leaves the frames of plain noise as they are.
    frames = np.concatenate([FRAMES[:3], FRAMES[3:] % 3])
    with h5py.File("in.h5", "w") as file:
        file.create_dataset(
            "data", data=frames, chunks=chunks, compression=compression, shuffle=shuffle
        )
    assert_same(read("in.h5").frames, frames)


def test_lzf_after_a_filter_that_changes_the_size():
    frames = np.repeat(FRAMES[..., :2] % 7, 17, axis=2)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=frames, scaleoffset=0, compression="lzf")
    assert_same(read("in.h5").frames, frames)


def test_booleans():
    save("in.h5", {"mask": FRAMES > 9000})
    assert_same(read("in.h5").frames, (FRAMES > 9000).astype("u1"))


def save_cut_off(name, frames, whole, path="data", **settings):
    """The file ends within the frame after the `whole` ones."""
    with h5py.File(name, "w") as file:
        dataset = file.create_dataset(path, data=frames, **settings)
        if dataset.chunks:
            end = dataset.id.get_chunk_info_by_coord((whole, 0, 0)).byte_offset
        else:
            end = dataset.id.get_offset() + frames[:whole].nbytes
    os.truncate(name, end + 9)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"chunks": (1, 21, 34)},
        {"chunks": (2, 21, 20), "compression": "gzip"},
        {"chunks": (1, 21, 34), "fletcher32": True},
    ],
    ids=str,
)
def test_a_file_that_is_cut_off_gives_the_frames_that_it_holds(settings):
    save_cut_off("in.h5", FRAMES, 4, **settings)
    result = read("in.h5", status=3)
    assert "in.h5: is cut off: it lacks frame 4 " in result.messages
    assert_same(result.frames, FRAMES[:4])


def test_what_is_cut_off_is_no_table_and_takes_no_dataset():
    np.save("in.npy", FRAMES)
    save_cut_off("cut.h5", np.ones((2, 4, 4)), 1)
    assert "cut off" in remap("in.npy null --map cut.h5", status=1).messages
    assert "cut off" in copy("in.npy cut.h5:/more", status=1).messages


def test_chunks_that_were_never_written_hold_the_fill_value():
    with h5py.File("in.h5", "w") as file:
        data = file.create_dataset("d", SHAPE, "u2", chunks=(2, 8, 8), compression=1, fillvalue=9)
        data[2:5, :10] = FRAMES[2:5, :10]
        wanted = data[...]
    assert_same(read("in.h5").frames, wanted)


class TestNexus:
    @pytest.fixture(autouse=True)
    def make_file(self):
        stacks = {"first/data/counts": FRAMES[:2], "scan/data/errors": FRAMES[:3]}
        save("in.nxs", stacks | {"scan/detector/frames": FRAMES, "scan/darks": FRAMES[:4]})

    @pytest.mark.parametrize("text", [str, np.bytes_])
    @pytest.mark.parametrize("link", ["hard", "soft", "external"])
    def test_default_and_signal_choose_the_stack(self, text, link):
        save("other.h5", {"frames": FRAMES})
        with h5py.File("in.nxs", "a") as file:
            file["scan/data/counts"] = {
                "hard": file["scan/detector/frames"],
                "soft": h5py.SoftLink("/scan/detector/frames"),
                "external": h5py.ExternalLink("other.h5", "frames"),
            }[link]
            file.attrs["default"], file["scan"].attrs["default"] = text("scan"), text("data")
            file["scan/data"].attrs["signal"] = file["first/data"].attrs["signal"] = text("counts")
        assert_same(read("in.nxs").frames, FRAMES)
        assert_same(read("in.nxs:/first").frames, FRAMES[:2])

    def test_a_default_picture_in_another_file(self):
        save("other.h5", {"scan/data/sum": FRAMES[0]})
        with h5py.File("other.h5", "a") as other, h5py.File("in.nxs", "a") as file:
            other["scan"].attrs["default"], other["scan/data"].attrs["signal"] = "data", "sum"
            file["1.1"], file.attrs["default"] = h5py.ExternalLink("other.h5", "scan"), "1.1"
        assert_same(read("in.nxs").frames, FRAMES[:1])
        save("bare.h5", {"1.1": h5py.ExternalLink("other.h5", "scan")})
        assert_same(read("bare.h5").frames, FRAMES[:1])

    def test_two_signals_without_a_default_are_a_choice(self):
        with h5py.File("in.nxs", "a") as file:
            file["first/data"].attrs["signal"] = "counts"
            file["scan/detector"].attrs["signal"] = "frames"
        assert "say which dataset" in copy("in.nxs null", status=1).messages

    def test_the_older_mark_on_the_dataset(self):
        with h5py.File("in.nxs", "a") as file:
            file["scan/detector/frames"].attrs["signal"] = 1
        assert_same(read("in.nxs").frames, FRAMES)


class TestMasterFile:
    @pytest.fixture(autouse=True)
    def make_files(self):
        Path("run").mkdir()
        save("run/a_master.h5", {"entry/instrument/detector/flatfield": np.ones(SHAPE[1:])})
        for part in (1, 2, 3):
            name = f"a_data_{part:06}.h5"
            save(f"run/{name}", {"entry/data/data": FRAMES[3 * part - 3 : 3 * part]})
            link = h5py.ExternalLink(name, "entry/data/data")
            save("run/a_master.h5", {f"entry/data/data_{part:06}": link})

    def read(self, name, *flags, **options):
        return read(name, "--file-mask ignore", *flags, **options)

    def test_it_is_one_stack(self):
        assert_same(self.read("run/a_master.h5").frames, FRAMES)
        assert_same(self.read("run/a_master.h5", "--start 2 --frames 5").frames, FRAMES[2:])
        assert_same(self.read("run/a_master.h5:/entry/data/data_000002").frames, FRAMES[3:6])

    def test_a_missing_part_is_named_and_later_frames_keep_their_numbers(self):
        Path("run/a_data_000002.h5").unlink()
        result = self.read("run/a_master.h5", status=3)
        assert "a_data_000002.h5 is missing" in result.messages
        assert_same(result.frames, np.concatenate([FRAMES[:3], 0 * FRAMES[3:6], FRAMES[6:]]))

    def test_a_part_that_is_cut_off_gives_what_it_holds(self):
        save_cut_off("run/a_data_000002.h5", FRAMES[3:6], 1, "entry/data/data")
        result = self.read("run/a_master.h5", status=3)
        assert "a_data_000002.h5 is cut off; frames 4 to 5 are zeros" in result.messages
        assert_same(result.frames, np.concatenate([FRAMES[:4], 0 * FRAMES[4:6], FRAMES[6:]]))

    def test_its_parts_are_never_replaced(self):
        before = Path("run/a_data_000002.h5").read_bytes()
        for name in ("run/a_data_000002.h5", "run/a_data_%06d.h5"):
            for output in (name, name + ":/entry/data/data"):
                assert "input" in copy("run/a_master.h5", output, "--overwrite", status=1).messages
        assert Path("run/a_data_000002.h5").read_bytes() == before

    def test_it_is_not_taken_for_the_output_of_its_parts(self):
        names = sorted(map(str, Path("run").iterdir()))
        assert "output left out" in copy(names, "--overwrite", status=2).messages

    def test_links_to_parts_that_were_not_needed(self):
        save("run/a_master.h5", {"entry/data/data_000004": h5py.ExternalLink("later.h5", "data")})
        assert "later.h5 is missing" in read("run/a_master.h5", status=3).messages
        settings = "entry/instrument/detector/detectorSpecific"
        save("run/a_master.h5", {f"{settings}/nimages": 7, f"{settings}/ntrigger": 1})
        assert_same(self.read("run/a_master.h5").frames, FRAMES)

    def test_a_short_last_part_keeps_its_number(self):
        with h5py.File("run/a_data_000003.h5", "a") as file:
            file["entry/data/data"].attrs["image_nr_low"] = 7
        Path("run/a_data_000001.h5").unlink()
        Path("run/a_data_000002.h5").unlink()
        assert_same(self.read("run/a_master.h5", status=3).frames[6:], FRAMES[6:])


def save_virtual(frames, places):
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    for number, place in enumerate(places):
        save(f"part{number}.h5", {"d": frames[place]})
        layout[place] = h5py.VirtualSource(f"part{number}.h5", "d", frames[place].shape)
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("d", layout, fillvalue=9)


@pytest.mark.parametrize(
    "places",
    [
        [np.s_[:2], np.s_[2:]],
        [np.s_[::2], np.s_[1::2]],
        list(range(7)),
        [np.s_[:, :9, :20], np.s_[:, 12:, :20], np.s_[:, :, 22:]],
    ],
    ids=["blocks", "interleaved", "frames", "modules with gaps"],
)
def test_virtual_datasets_are_read_as_the_library_reads_them(places):
    save_virtual(FRAMES, places)
    with h5py.File("in.h5") as file:
        assert_same(read("in.h5").frames, file["d"][()])


def test_a_virtual_dataset_of_compressed_frames():
    layout = h5py.VirtualLayout(SHAPE, "u2")
    for name, place, taken in [("a.h5", np.s_[:3], np.s_[4:]), ("b.h5", np.s_[3:], np.s_[:4])]:
        layout[place] = h5py.VirtualSource(name, "data", SHAPE)[taken]
    settings = {"chunks": (1, 21, 34), "compression": "gzip"}
    save_cut_off("a.h5", FRAMES, 6, **settings)
    save_cut_off("b.h5", FRAMES, 6, **settings)
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("d", layout)
    result = read("in.h5", status=3)
    assert "frame 2 is filled in, as it lacks a part: a.h5" in result.messages
    assert_same(result.frames, np.concatenate([FRAMES[4:6], 0 * FRAMES[:1], FRAMES[:4]]))


def rename_dataset():
    with h5py.File("part1.h5", "a") as file:
        file.move("d", "other")


def shorten_dataset():
    Path("part1.h5").unlink()
    save("part1.h5", {"d": FRAMES[2:5]})


@pytest.mark.parametrize(
    "spoil",
    [
        Path("part1.h5").unlink,
        rename_dataset,
        shorten_dataset,
        lambda: Path("part1.h5").write_text("not HDF5"),
        lambda: Path("part1.h5").write_bytes(Path("part1.h5").read_bytes()[:3000]),
    ],
    ids=["missing", "renamed", "shorter", "another file", "cut off"],
)
def test_a_lost_source_is_named(spoil):
    save_virtual(FRAMES, [np.s_[:2], np.s_[2:]])
    spoil()
    result = read("in.h5", status=3)
    assert "part1.h5" in result.messages
    assert_same(result.frames[:2], FRAMES[:2])
    assert (result.frames[5:] == 9).all()


def test_a_table_with_a_lost_source_is_refused():
    np.save("in.npy", FRAMES)
    save_virtual(np.zeros((2, 4, 4)), [0, 1])
    Path("part1.h5").unlink()
    assert "part1.h5" in remap("in.npy null --map in.h5", status=1).messages


def test_more_sources_than_descriptors():
    frames = noise((100, *SHAPE[1:]), "u2")
    save_virtual(frames, range(100))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    assert_same(read("in.h5", "--backend cpu", preexec_fn=limit).frames, frames)


def test_sources_that_are_named_by_a_pattern():
    endless = h5py.h5s.UNLIMITED
    space = h5py.h5s.create_simple((0, *SHAPE[1:]), (endless, *SHAPE[1:]))
    space.select_hyperslab((0, 0, 0), (endless, 1, 1), (1, 1, 1), (1, *SHAPE[1:]))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"f%b.h5", b"d", h5py.h5s.create_simple(SHAPE[1:]))
    with h5py.File("in.h5", "w") as file:
        h5py.h5d.create(file.id, b"d", h5py.h5t.NATIVE_UINT16, space, dcpl=creation)
    for number, frame in enumerate(FRAMES):
        save(f"f{number}.h5", {"d": frame})
    assert_same(read("in.h5").frames, FRAMES)
    Path("f3.h5").unlink()
    result = read("in.h5", status=3)
    assert "f3.h5 is missing" in result.messages
    assert_same(result.frames[4:], FRAMES[4:])
