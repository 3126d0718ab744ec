"""Zarr, against the zarr package. Only version 3 of that has format 3: see tests/bindings."""

import json
import os
import resource
import shutil
import signal
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import zarr
from arrays import assert_same, noise
from copying import SHAPE, copy, read
from jobs import ending_of, started, wait_until
from media import apply

FRAMES = noise(SHAPE, "u2")
FORMAT_2 = {"zarr_format": 2} if zarr.__version__ >= "3" else {}


def create(name, like, **settings):
    return zarr.open_array(
        name, mode="w", shape=like.shape, dtype=like.dtype, **settings | FORMAT_2
    )


def save(name, values, **settings):
    create(name, values, **settings)[...] = values


def save_group(name, arrays, **attributes):
    zarr.open_group(name, mode="w", **FORMAT_2).attrs.update(attributes)
    for path, values in arrays.items():
        save(name, values, path=path)


def load(name):
    return zarr.open_array(name, mode="r")[...]


@pytest.mark.parametrize(
    ("dtype", "settings"),
    [
        ("u2", {}),
        ("i1", {"chunks": (1, 21, 34), "compressor": None}),
        (">u4", {"chunks": (3, 8, 10), "compressor": numcodecs.Zstd(), "order": "F"}),
        (">f8", {"chunks": (1, 8, 40), "compressor": numcodecs.GZip(), "dimension_separator": "/"}),
        ("f2", {"chunks": (9, 5, 34), "compressor": numcodecs.LZ4(), "order": "F"}),
        ("i2", {"chunks": (2, 21, 34), "filters": [numcodecs.Delta("<i2")]}),
        ("i8", {"compressor": numcodecs.Zlib(), "filters": [numcodecs.Shuffle(8)]}),
        ("?", {"chunks": (2, 16, 16)}),
    ],
    ids=str,
)
def test_what_zarr_writes(dtype, settings):
    frames = (FRAMES % 2 if dtype == "?" else FRAMES / 7 - 99 * ("u" not in dtype)).astype(dtype)
    save("in.zarr", frames, **settings)
    wanted = {"f2": "f4", "i8": "f8", "?": "u1"}.get(dtype, dtype.lstrip(">"))
    assert_same(read("in.zarr", "--start 1 --batch 2").frames, frames[1:].astype(wanted))


def test_chunks_that_span_two_leading_axes():
    frames = noise((5, 7, *SHAPE[1:]), "u1")
    save("in.zarr", frames, chunks=(2, 3, 16, 16))
    assert_same(read("in.zarr", "--batch 4").frames, frames.reshape(-1, *SHAPE[1:]))


def test_missing_chunks_hold_the_fill_value():
    array = create("in.zarr", FRAMES.astype("f4"), chunks=(2, 8, 8), fill_value=np.nan)
    array[2:4, :8] = FRAMES[2:4, :8]
    array.attrs["limit"] = float("inf")
    assert_same(read("in.zarr").frames, array[...])


def test_a_chunk_that_is_cut_off_is_named_with_its_frames():
    save("in.zarr", FRAMES, chunks=(2, 21, 20))
    os.truncate("in.zarr/1.0.1", 100)
    result = read("in.zarr", status=3)
    for frame in (2, 3):
        assert f"in.zarr: frame {frame} is filled in, as its chunk 1.0.1" in result.messages
    wanted = FRAMES.copy()
    wanted[2:4, :, 20:] = 0
    assert_same(result.frames, wanted)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"compressor": {"id": "bz2"}}, '"bz2", which is not built in'),
        ({"dtype": "<c8"}, '"<c8"'),
        ({"shape": [9999, 4096, 4096], "chunks": [999, 64, 64]}, "the limit is 4 GiB"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(change, cause):
    save("in.zarr", FRAMES)
    metadata = Path("in.zarr/.zarray")
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | change))
    assert cause in copy("in.zarr null", status=1).messages


def test_the_arrays_of_a_group():
    save_group("in.zarr", {"raw/frames": FRAMES, "dark": FRAMES[0], "angles": np.arange(7)})
    assert_same(read("in.zarr").frames, FRAMES)
    assert_same(read("in.zarr/dark").frames, FRAMES[:1])
    save("in.zarr", FRAMES[:2], path="flats")
    assert_same(read("in.zarr:/flats").frames, FRAMES[:2])
    assert "/flats [2,21,34], /raw/frames" in copy("in.zarr null", status=1).messages


def multiscales(path):
    axes = [{"name": "t"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    steps = [{"type": "scale", "scale": [1, 1, 2, 0.5, 0.25]}]
    scales = [{"path": path, "coordinateTransformations": steps}, {"path": "1"}]
    return [{"version": "0.4", "axes": axes, "datasets": scales}]


def test_an_ome_image_gives_its_first_scale_axes_and_pixel_size():
    image = FRAMES[None, None]
    save_group("in.zarr", {"0": image, "1": image[..., ::2, ::2]}, multiscales=multiscales("0"))
    apply("in.zarr a.zarr --expr in(x,y)")
    apply("a.zarr b.zarr --expr in(x,y) --format zarr2 --out-dtype u16")
    assert_same(load("b.zarr"), FRAMES)
    attributes = zarr.open_array("b.zarr", mode="r").attrs
    assert attributes["_ARRAY_DIMENSIONS"] == ["z", "y", "x"]
    assert attributes["headrace"]["pixel_size_m"] == {"x": 0.25e-6, "y": 0.5e-6, "z": 2e-6}
    assert attributes["headrace"]["version"] == 1


def test_nothing_leads_out_of_the_store():
    save("other.zarr", FRAMES)
    save_group("image.zarr", {}, multiscales=multiscales("../other.zarr"))
    shutil.copytree("other.zarr", "linked.zarr")
    Path("linked.zarr/0.0.0").unlink()
    Path("linked.zarr/0.0.0").symlink_to("../other.zarr/0.0.0")
    for name in ("image.zarr", "linked.zarr"):
        assert "leads out of the store" in copy(name, "null", status=1).messages
    assert_same(read("linked.zarr", "--follow-links").frames, FRAMES)


class TestOutput:
    @pytest.fixture(autouse=True)
    def make_input(self):
        np.save("in.npy", FRAMES)

    @pytest.mark.parametrize("compression", ["none", "auto", "gzip", "bitshuffle"])
    def test_zarr_reads_it(self, compression):
        np.save("in.npy", FRAMES % 5)
        copy("in.npy out.zarr --format zarr2 --batch 1 --compress", compression)
        assert_same(load("out.zarr"), FRAMES % 5)
        is_plain = Path("out.zarr/6.0.0").stat().st_size >= FRAMES[6].nbytes
        assert is_plain == (compression == "none")

    @pytest.mark.parametrize("axes", ["TZCYX", "CYX", "TYXC"])
    def test_channels_keep_their_axes(self, axes):
        lengths = {"T": 2, "Z": 5, "C": 3, "Y": SHAPE[1], "X": SHAPE[2]}
        frames = noise([lengths[axis] for axis in axes], "i2")
        np.save("in.npy", frames)
        copy("in.npy out.zarr --compress lz4 --axes", axes)
        assert_same(read("out.zarr").frames, frames)

    def test_only_a_store_that_is_no_input_is_replaced(self):
        save_group("old.zarr", {"raw": FRAMES})
        Path("notes.zarr").mkdir()
        for arguments, cause in [
            ("in.npy old.zarr", "add --overwrite"),
            ("in.npy notes.zarr --overwrite", "no Zarr store"),
            ("old.zarr/raw old.zarr --overwrite", "holds the input"),
            ("old.zarr old.zarr:/raw --overwrite", "holds the input"),
        ]:
            assert cause in copy(arguments, status=1).messages
        assert_same(load("old.zarr/raw"), FRAMES)
        copy("in.npy old.zarr/ --overwrite --format zarr2 --frames 2")
        assert_same(load("old.zarr"), FRAMES[:2])
        assert not list(Path().glob("**/*partial*")) and not Path("old.zarr/raw").exists()

    def test_an_array_is_added_to_a_group(self):
        save_group("scan.zarr", {"raw": FRAMES})
        copy("scan.zarr:/raw scan.zarr:/results/first --frames 1")
        group = zarr.open_group("scan.zarr", mode="r")
        assert_same(group["results"]["first"][...], FRAMES[:1])
        assert_same(group["raw"][...], FRAMES)
        assert "is a group" in copy("in.npy scan.zarr:/results --overwrite", status=1).messages
        assert "no Zarr group" in copy("in.npy scan.zarr:/raw/more", status=1).messages

    def test_a_full_disk_keeps_the_frames_that_fit(self):
        frames = noise((7, 64, 64), "u2")
        frames[:4] %= 2
        np.save("in.npy", frames)

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

        arguments = "in.npy out.zarr --format zarr2 --compress --backend cpu"
        messages = copy(arguments, shape=(64, 64), status=1, preexec_fn=limit).messages
        assert "File too large" in messages and not Path("out.zarr").exists()
        assert_same(load("out.partial.zarr"), frames[:4])

    def test_an_input_that_fails_keeps_the_frames_so_far(self):
        frames = noise((60, *SHAPE[1:]), "u2")
        save("in.zarr", frames, chunks=(1, *SHAPE[1:]))
        Path("in.zarr/59.0.0").unlink()
        Path("in.zarr/59.0.0").symlink_to("../in.npy")
        told = copy("in.zarr out.zarr --format zarr2 --compress --batch 1 --threads 1", status=1)
        assert "frame 59" in told.messages and not Path("out.zarr").exists()
        assert_same(load("out.partial.zarr")[:59], frames[:59])

    def test_an_interrupted_job_leaves_a_partial_store(self):
        zarr.open_array("in.zarr", mode="w", shape=(10**8, 4, 4), chunks=(1, 4, 4), **FORMAT_2)
        with started("apply in.zarr out.zarr --format zarr2 --expr 7 --batch 1") as process:
            wait_until(lambda: list(Path().glob("*.partial/0.0.0")))
            process.send_signal(signal.SIGINT)
            assert ending_of(process)[0] == -signal.SIGINT
        assert not Path("out.zarr").exists()
        assert zarr.open_array("out.partial.zarr", mode="r")[-1].min() == 7
