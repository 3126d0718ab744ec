"""Arrays come through every kind of file unchanged."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import TYPES, assert_same, noise, saved
from copying import SHAPE, copy, read
from media import apply, ffmpeg, remap, video

RAW = "--shape 21x34 --dtype u16"


@pytest.fixture
def frames():
    return saved("in.npy", noise(SHAPE, "u2"))


def write_tiff(name, frames, **options):
    tifffile.imwrite(name, frames, photometric="minisblack", **options)


@pytest.mark.parametrize("name", TYPES)
def test_each_type_through_each_format(name):
    frames = noise(SHAPE, TYPES[name])
    frames.astype(frames.dtype.newbyteorder(">")).tofile("in.raw")
    copy(f"in.raw a.tif --shape 21x34 --dtype {name} --byte-order big")
    assert_same(tifffile.imread("a.tif"), frames)
    copy("a.tif b.h5:/entry/data")
    with h5py.File("b.h5") as file:
        assert_same(file["entry/data"][()], frames)
    assert_same(read("b.h5").frames, frames)


def test_raw_headers_in_a_file_and_a_pipe(frames):
    data = b"H" * 101 + b"".join(b"h" * 7 + frame.tobytes() + b"t" * 2 for frame in frames)
    Path("in.dat").write_bytes(data)
    layout = "--shape (21,34) --dtype uint16 --offset 101 --frame-header 7 --frame-trailer 2"
    assert_same(read("in.dat", layout).frames, frames)
    assert copy("- -", layout, input=data).stdout == frames.tobytes()


@pytest.mark.parametrize("header", [0, 3, 8])
def test_large_frames_which_the_cpu_reads_in_place(backend, header):
    frames = noise((20, 200, 301), "f8")
    Path("in.raw").write_bytes(b"".join(bytes(header) + frame.tobytes() for frame in frames))
    got = read(
        "in.raw", "--shape 200x301 --dtype f64 --frame-header", header, backend, shape=(200, 301)
    )
    assert_same(got.frames, frames)


def test_a_file_that_is_not_whole_frames(frames):
    Path("in.raw").write_bytes(frames.tobytes()[:-28])
    messages = copy("in.raw out.npy", RAW, status=1).messages
    for number in ("9968 bytes", "1428 bytes", "6 frames", "1400 bytes"):
        assert number in messages
    assert_same(read("in.raw", RAW, "--frames 6").frames, frames[:6])
    piped = read("-", RAW, input=Path("in.raw").read_bytes(), status=3)
    assert "1400 bytes are left over" in piped.messages
    assert_same(piped.frames, frames[:6])


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda frames: frames.astype(">u2"),
        lambda frames: np.asfortranarray(frames.astype(">u2")),
        lambda frames: frames.reshape(7, -1),
        lambda frames: np.asfortranarray(frames.reshape(7, -1)),
        lambda frames: frames.reshape(1, 7, 21, 34),
    ],
)
def test_npy_layouts(frames, arrange):
    np.save("other.npy", arrange(frames))
    assert_same(read("other.npy", "--shape 21x34").frames, frames)
    assert copy(
        "- - --shape 21x34 --format npy", input=Path("other.npy").read_bytes()
    ).stdout.endswith(frames.tobytes())


def test_fortran_order_larger_than_one_pass():
    frames = np.asfortranarray(np.arange(300 * 256 * 256, dtype="f8").reshape(300, 256, 256))
    np.save("in.npy", frames)
    coordinates = saved("map.npy", (noise((2, 3, 9), "u1")).astype(int))
    remap("in.npy out.npy --map map.npy")
    assert_same(np.load("out.npy"), frames[:, coordinates[0], coordinates[1]])


@pytest.mark.parametrize(
    "options",
    [
        {"bigtiff": True},
        {"byteorder": ">"},
        {"compression": "zlib", "rowsperstrip": 4},
        {"tile": (16, 16)},
        {"truncate": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
    ],
    ids=str,
)
def test_tiff_layouts(frames, options):
    write_tiff("in.tif", frames, **options)
    assert_same(read("in.tif").frames, frames)


def test_tiff_is_big_only_when_it_may_pass_4_gib(frames):
    copy("in.npy known.tif")
    copy("- unknown.tif", RAW, input=frames.tobytes())
    assert Path("known.tif").read_bytes()[:3] == b"II*"
    assert Path("unknown.tif").read_bytes()[:3] == b"II+"
    assert_same(tifffile.imread("unknown.tif"), frames)


@pytest.mark.parametrize("name", ["in.npy", "in.tif"])
def test_a_cut_off_file_gives_its_whole_frames(frames, name):
    copy("in.npy in.tif")
    os.truncate(name, Path(name).stat().st_size - 2000)
    result = read(name, status=3)
    assert "cut off" in result.messages
    assert_same(result.frames, frames[:5])


@pytest.mark.parametrize(
    "options",
    [{}, {"chunks": (3, 8, 8), "compression": "gzip", "shuffle": True}, {"dtype": ">u2"}],
    ids=str,
)
def test_hdf5_layouts(frames, options):
    with h5py.File("in.nxs", "w", userblock_size=512) as file:
        file["mask"] = np.zeros(SHAPE[1:])
        file.create_dataset("entry/frames", data=frames, **options)
    with h5py.File("master.h5", "w") as file:
        file["data"] = h5py.ExternalLink("in.nxs", "entry/frames")
    assert_same(read("in.nxs").frames, frames)
    assert_same(read("master.h5", "--dataset data").frames, frames)


def test_hdf5_lists_its_datasets_when_it_is_not_clear(frames):
    with h5py.File("in.h5", "w") as file:
        file["dark"], file["light"] = frames[:2], frames
        packed = file.create_dataset(
            "packed", SHAPE, "u2", chunks=SHAPE, compression=33333, allow_unknown_filter=True
        )
        packed.id.write_direct_chunk((0, 0, 0), b"unknown")
    assert "/dark (2, 21, 34), /light (7, 21, 34)" in copy("in.h5 null", status=1).messages
    assert "no dataset /data" in copy("in.h5:/data null", status=1).messages
    assert "filter 33333" in copy("in.h5:/packed null", status=1).messages
    assert_same(read("in.h5:/light").frames, frames)


class TestNumberedFiles:
    @pytest.fixture(autouse=True)
    def make_files(self, frames):
        Path("scan").mkdir()
        for number, frame in enumerate(frames, start=8):
            write_tiff(f"scan/f{number}.tif", frame)
        Path("scan/._f9.tif").write_text("a twin from macOS")

    @pytest.mark.parametrize("name", ["scan", "scan/f%d.tif", "scan/*.tif"])
    def test_they_are_read_in_order_of_number(self, frames, name):
        assert_same(read(name, "--batch 3").frames, frames)

    def test_a_shells_order_is_put_right_and_any_other_is_kept(self, frames):
        names = sorted(map(str, Path("scan").glob("f*")))
        result = read(names)
        assert "f8.tif is read before scan/f10.tif" in result.messages
        assert_same(result.frames, frames)
        assert_same(read(["./" + names[0], *names[1:]]).frames, np.roll(frames, -2, axis=0))

    @pytest.mark.parametrize("name", ["scan", "scan/f%d.tif", "scan/*.tif"])
    def test_a_hole_gets_a_warning(self, name):
        assert "warning" not in copy(name, "null").messages
        Path("scan/f10.tif").unlink()
        assert "jump from 9 to 11" in copy(name, "null").messages

    def test_an_odd_one_is_named(self, frames):
        write_tiff("scan/f12.tif", frames[0].T)
        assert "scan/f12.tif: has frames of 34x21 u16" in copy("scan null", status=1).messages

    def test_they_are_written_and_inputs_are_never_replaced(self, frames):
        copy("in.npy out_%03d.tif")
        assert_same(np.stack([tifffile.imread(f"out_{n:03}.tif") for n in range(7)]), frames)
        assert "already exists" in copy("in.npy out_%03d.tif", status=1).messages
        assert "also the input" in copy("scan scan/f%d.tif --overwrite", status=1).messages
        assert "also the input" in copy("in.npy same.map.npy --overwrite", status=1).messages


def grey_levels(path):
    return np.frombuffer(ffmpeg("-i", path, "-pix_fmt gray -f rawvideo -"), "u1")


@pytest.mark.parametrize(
    ("output", "wanted"), [("out.mkv", [16, 235]), ("out.mp4", [16, 235]), ("out.png", [0, 255])]
)
def test_video_keeps_its_black_white_and_aspect(output, wanted):
    halves = "color=black:32x16:d=0.04,drawbox=16:0:16:16:white:fill,setsar=4/3"
    ffmpeg("-f lavfi -i", halves, "-pix_fmt yuv420p in.y4m")
    apply("in.y4m", output, "--expr in(x,y)")
    row = ffmpeg("-i", output, "-pix_fmt gray" * (output == "out.png"), "-f rawvideo -")[:32]
    assert [row[4], row[28]] == wanted
    assert output == "out.png" or video(output)["sample_aspect_ratio"] == "4:3"


def test_8_bit_video_is_lossless_both_ways():
    frames = saved("in.npy", noise(SHAPE, "u1"))
    copy("in.npy out.mkv --fps 10")
    assert video("out.mkv")["r_frame_rate"] == "10/1"
    assert_same(read("out.mkv").frames, frames)


@pytest.mark.parametrize("output", ["out.mp4", "out.y4m", "out_%d.png"])
def test_a_result_can_be_watched(output):
    ramp = np.broadcast_to(np.linspace(1000, 3000, 64), (3, 48, 64))
    np.save("in.npy", ramp)
    assert "1000 as black and 3000 as white" in copy("in.npy", output, shape=(48, 64)).messages
    np.testing.assert_allclose(grey_levels(output), (ramp.ravel() - 1000) * 255 / 2000, atol=4)
    copy("in.npy", output, "--overwrite --range 0,2000", shape=(48, 64))
    np.testing.assert_allclose(
        grey_levels(output), np.minimum(ramp.ravel() * 255 / 2000, 255), atol=4
    )


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("in.raw out.npy", 2, "--shape ROWSxCOLS and --dtype"),
        ("in.raw out.npy --shape 21x34", 2, "--dtype"),
        ("in.raw out.npy --shape 21 --dtype u8", 2, "ROWSxCOLS"),
        ("in.raw out.npy --shape 99999x99999 --dtype u8", 2, "134217728 values"),
        ("in.raw out.npy --shape 21x34 --dtype f8", 2, "counts bits"),
        ("in.npy out.npy --dtype f32", 2, "21x34 u16"),
        ("in.npy out.xyz", 2, "npy, raw, tif"),
        ("in.npy out.png", 2, "out_%04d.png"),
        ("in.npy - --format tif", 2, "pipe"),
        ("in.npy", 2, "OUT is required"),
        ("complex.npy out.npy", 1, "'<c8'"),
        ("none.npy out.npy", 1, "no frames"),
        ("huge.npy out.npy", 1, "too many"),
        ("f%03d.tif out.npy", 1, "no file"),
    ],
)
def test_bad_input(frames, arguments, status, cause):
    frames.tofile("in.raw")
    np.save("complex.npy", frames.astype("c8"))
    np.save("none.npy", frames[:0])
    Path("huge.npy").write_bytes(
        Path("in.npy")
        .read_bytes()
        .replace(b"(7, 21, 34), }" + b" " * 15, b"(7000000000000000, 21, 34), }")
    )
    assert cause in copy(arguments, status=status).messages
    assert not list(Path().glob("*.partial")) + list(Path().glob("out.*"))


@pytest.mark.parametrize("dtype", ["<i8", ">i8", "<u8"])
def test_integers_of_64_bits_become_float64(dtype):
    frames = (noise(SHAPE, "i8" if "i" in dtype else "u8") >> 12).astype(dtype)
    np.save("in.npy", frames)
    write_tiff("in.tif", frames)
    with h5py.File("in.h5", "w") as file:
        file["plain"] = frames
        file.create_dataset("packed", data=frames, chunks=(1, 21, 34), compression="gzip")
    for name in ("in.npy", "in.tif", "in.h5:/plain", "in.h5:/packed"):
        result = read(name)
        assert_same(result.frames, frames.astype("f8"))
        assert "warning" not in result.messages
    np.save("in.npy", frames << 10)
    assert "rounded to float64" in read("in.npy").messages


def test_a_metamorph_stack_gives_all_its_planes(frames):
    # Its tag has six numbers for each plane, and a count as if it had two.
    planes = (33629, "2I", len(frames), [1] * 2 * len(frames))
    write_tiff("in.stk", frames[0], extratags=[planes], metadata=None)
    with open("in.stk", "ab") as file:
        file.write(frames[1:].tobytes())
    assert_same(read("in.stk").frames, frames)
    os.truncate("in.stk", Path("in.stk").stat().st_size - 100)
    assert_same(read("in.stk", status=3).frames, frames[:-1])


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("tilt_{}", "-30 -20 -10 0 10 20 30"),
        ("tilt{}", "-30 -20 -10 0 10 20 30"),
        ("tilt_{}deg", "-4.5 -3.0 -1.5 +0.0 +1.5 +3.0 +4.5"),
        ("tilt_{}", "-70 -60 -50 -40 -30 -20 -10"),
        ("tilt_{}", "-1.0 -0.75 -0.5 -0.25 0.0 0.25 0.5"),
        ("E_{}keV", "7.1 7.105 7.11 7.115 7.12 7.125 7.13"),
        ("day_{}", "20240128 20240129 20240130 20240131 20240201 20240202 20240203"),
        ("at_{}", "125700 125800 125900 130000 130100 130200 130300"),
        ("img-{}", "6 7 8 9 10 11 12"),
        ("2024-03-{}", "07 08 09 10 11 12 13"),
    ],
)
def test_a_dash_is_a_sign_only_where_people_mean_one(frames, name, numbers):
    Path("scan").mkdir()
    for number, frame in zip(numbers.split(), frames, strict=True):
        np.save(f"scan/{name.format(number)}.npy", frame)
    result = read("scan")
    assert_same(result.frames, frames)
    assert "warning" not in result.messages
    assert_same(read(sorted(map(str, Path("scan").iterdir()))).frames, frames)


def test_arrays_appended_to_an_npy_file_are_not_lost_silently(frames):
    with open("many.npy", "wb") as file:
        for frame in frames:
            np.save(file, frame)
    assert "has more after its array" in copy("many.npy null", status=3).messages


def test_numbers_with_mixed_padding_and_with_decimals(frames):
    for name, frame in zip(["08", "09", "10", "099", "100", "0101", "1000"], frames, strict=True):
        np.save(f"f{name}.npy", frame)
    assert_same(read("f*.npy").frames, frames)
    for name in ("0.15", "0.2"):
        np.save(f"g{name}.npy", frames[0])
    assert "decimal" in copy("g*.npy null", status=1).messages
