"""CBF and EDF files are read as fabio reads them, and damage costs only its own frames."""

import gzip
import os
import zlib
from pathlib import Path

import fabio.cbfimage
import fabio.edfimage
import numpy as np
import pytest
import tifffile
from arrays import assert_same, noise
from copying import SHAPE, copy, read
from media import apply, measure

PILATUS = "# Detector: PILATUS 100K\r\n# Pixel_size 172e-6 m x 150e-6 m"


def counts(dtype="i4", shape=SHAPE):
    """Their differences take every width."""
    bits = 8 * np.dtype(dtype).itemsize
    return noise(shape, dtype) >> (noise(shape, "u1", 1) % bits).astype(dtype)


def write_cbf(name, frame):
    fabio.cbfimage.CbfImage(frame, {"_array_data.header_contents": PILATUS}).write(name)


def write_edf(name, frames, **header):
    image = fabio.edfimage.EdfImage(frames[0], header)
    for frame in frames[1:]:
        image.append_frame(data=frame, header=header)
    image.write(name)


def edf_block(values, **fields):
    fields = {"Dim_1": 34, "Dim_2": 21, "Size": len(values), **fields}
    text = "".join(f"{key} = {value} ;\n" for key, value in fields.items())
    return f"{{\n{text:508}}}\n".encode() + values


def replace(name, old, new):
    data = Path(name).read_bytes()
    assert old in data
    Path(name).write_bytes(data.replace(old, new))


def spoil(name, offset):
    with open(name, "r+b") as file:
        file.seek(offset, os.SEEK_SET if offset > 0 else os.SEEK_END)
        file.write(bytes(range(40)))


def pixels_per_cm(name):
    with tifffile.TiffFile(name) as file:
        assert file.pages[0].tags["ResolutionUnit"].value == 3
        return [np.divide(*file.pages[0].tags[f"{axis}Resolution"].value) for axis in "XY"]


@pytest.mark.parametrize("dtype", ["i4", "u2", "i8"])
def test_a_folder_of_cbf_files(dtype):
    os.mkdir("scan")
    frames = counts(dtype) >> (12 if dtype == "i8" else 0)
    for number, frame in enumerate(frames, 7):
        write_cbf(f"scan/f_{number}.cbf", frame)
    stored = read("scan", "--file-mask ignore").frames
    assert_same(stored, frames.astype("f8") if dtype == "i8" else frames)


def test_an_uncompressed_cbf_file_under_another_name():
    frame = noise(SHAPE[1:], "f4")
    header = f"""###CBF: VERSION 1.5
_array_data.data
;
--CIF-BINARY-FORMAT-SECTION--
Content-Type: application/octet-stream
X-Binary-Size: {frame.nbytes}
X-Binary-Element-Type: "signed 32-bit real IEEE"
X-Binary-Element-Byte-Order: BIG_ENDIAN
X-Binary-Size-Fastest-Dimension: 34
X-Binary-Size-Second-Dimension: 21

"""
    Path("in.img").write_bytes(header.encode() + b"\x0c\x1a\x04\xd5" + frame.byteswap().tobytes())
    assert_same(read("in.img").frames, frame[None])


def test_a_pilatus_gaps_and_bad_pixels_are_left_out():
    frames = noise((2, 6, 7), "u1").astype("i4")
    frames[:, 2], frames[1, 4, 4] = -1, -2
    for number, frame in enumerate(frames):
        write_cbf(f"f{number}.cbf", frame)
    measure("f%d.cbf out.npy")
    assert list(np.load("out.npy")["sum"]) == list(frames.clip(0).sum(axis=(1, 2)))
    assert list(np.load("out.npy")["pixels"]) == [35, 34]


def test_damaged_cbf_files_are_zeros_and_are_named():
    frames = counts()
    for number, frame in enumerate(frames):
        write_cbf(f"f{number + 10}.cbf", frame)
    os.truncate("f10.cbf", 1200)
    spoil("f12.cbf", -200)
    os.truncate("f13.cbf", 100)
    replace("f15.cbf", b"Content-MD5", b"Content-XYZ")
    replace("f15.cbf", b"\x80\x00\x80", b"\x01\x00\x01")
    result = read("f%d.cbf", "--file-mask ignore", status=3)
    for message in (
        "f10.cbf: frame 0 (frame 0 of the series) is cut off",
        "f12.cbf: frame 0 (frame 2 of the series) is damaged (its checksum is wrong)",
        "; frame 3 of the series is taken as zeros",
        "f15.cbf: frame 0 (frame 5 of the series) is damaged",
    ):
        assert message in result.messages
    frames[[0, 2, 3, 5]] = 0
    assert_same(result.frames, frames)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"x-CBF_BYTE_OFFSET", b"x-CBF_PACKED", "uses the CBF compression x-CBF_PACKED"),
        (b"Second-Dimension: 21", b"Second-Dimension: 131073", "from 1 to 131072 rows"),
    ],
)
def test_a_cbf_file_that_cannot_be_read(old, new, cause):
    write_cbf("in.cbf", counts()[0])
    replace("in.cbf", old, new)
    assert cause in copy("in.cbf out.npy", status=1).messages


def test_the_pixel_size_is_read():
    write_cbf("in.cbf", counts()[0])
    write_edf("in.edf", counts(), PSize_1="172e-6", PSize_2="0.15 mm")
    for kind in ("cbf", "edf"):
        apply(f"in.{kind} {kind}.tif --expr in(x,y)")
        assert pixels_per_cm(f"{kind}.tif") == pytest.approx([1 / 172e-4, 1 / 150e-4])


@pytest.mark.parametrize("dtype", ["i1", "u2", "u4", "i8", "f4", "f8"])
def test_edf_files_of_many_frames(dtype):
    frames = noise(SHAPE, "i4" if dtype == "i8" else dtype).astype(dtype)
    write_edf("in.edf", frames)
    assert_same(read("in.edf").frames, frames.astype("f8") if dtype == "i8" else frames)


def test_each_edf_block_is_read_as_its_header_says():
    frames = noise(SHAPE, "i2")
    little = {"ByteOrder": "LowByteFirst"}
    blocks = [
        edf_block(
            b"", EDF_DataFormatVersion=2.42, DataType="SignedShort", ByteOrder="HighByteFirst"
        ),
        edf_block(frames[0].byteswap().tobytes()),
        edf_block(frames[0].tobytes(), EDF_DataBlockID="1.Image.Error"),
        edf_block(gzip.compress(frames[1].tobytes()), Compression="gzip", **little),
        edf_block(zlib.compress(frames[2].byteswap().tobytes()), Compression="ZCompression"),
        edf_block(frames[3:].tobytes(), Dim_3=4, **little),
    ]
    Path("in.bin").write_bytes(b"".join(blocks))
    assert_same(read("in.bin").frames, frames)


def test_a_damaged_edf_file_gives_its_other_frames():
    frames = noise(SHAPE, "u2")
    fields = {"DataType": "UnsignedShort", "ByteOrder": "LowByteFirst", "Compression": "Z"}
    blocks = [edf_block(zlib.compress(frame.tobytes(), 0), **fields) for frame in frames]
    Path("in.edf").write_bytes(b"".join(blocks)[:-9])
    spoil("in.edf", len(blocks[0]) + 700)
    spoil("in.edf", 3 * len(blocks[0]))
    result = read("in.edf", status=3)
    for message in ("frame 1 is damaged", "frame 3 is damaged", "is cut off in frame 6"):
        assert f"in.edf: {message}" in result.messages
    frames[[1, 3]] = 0
    assert_same(result.frames, frames[:6])


def test_an_edf_block_whose_size_hides_the_rest_is_damage():
    values = noise(SHAPE[1:], "u1").tobytes()
    blocks = [edf_block(values, DataType="UnsignedByte", Size=size) for size in (714, 9714, 714)]
    Path("in.edf").write_bytes(b"".join(blocks))
    assert "damaged in the header of frame 2" in read("in.edf", status=3).messages


@pytest.mark.parametrize("kind", ["npy", "tif"])
def test_a_file_of_another_shape_ends_the_job_and_its_work_is_kept(kind):
    frames = counts()
    for number, frame in enumerate(frames):
        write_edf(f"f{number}.edf", [frame[:20] if number == 4 else frame])
    messages = copy(f"f%d.edf out.{kind}", status=1).messages
    assert "f4.edf: has frames of 20x34 i32" in messages
    assert "reading stopped at frame 4 of the series" in messages
    assert not Path(f"out.{kind}").exists()
    assert_same((np.load if kind == "npy" else tifffile.imread)(f"out.partial.{kind}"), frames[:4])
