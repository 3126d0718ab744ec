"""beam map over a photo or a video."""

import struct
from pathlib import Path

import numpy as np
import pytest
from media import beam_map, ffmpeg, simulate, video

ARRAY = "--array grid:5x5:0.06"
MAP = f"{ARRAY} --grid -0.4,0.4,-0.3,0.3,0.5,0.02 --band 5000 --dynamic-range 3"
# Where the photo lies in the picture, if it is 4:3 and covers the grid.
INSIDE = np.s_[76:676, 78:878]
QUARTERS = np.array([[40, 100], [160, 220]], "u1")


def record():
    simulate("in.wav", ARRAY, "--point 0.2,-0.1,0.5 --seconds 0.6 --rate 16000")


def write(name, greys, *options):
    size = f"{greys.shape[-1]}x{greys.shape[-2]}"
    ffmpeg(f"-f rawvideo -pix_fmt gray -r 20 -s {size} -i -", *options, name, input=greys.tobytes())


def quarters(rows=48, columns=64):
    return np.kron(QUARTERS, np.ones((rows // 2, columns // 2), "u1"))


def pictures(name):
    stream = video(name)
    pixels = np.frombuffer(ffmpeg("-i", name, "-pix_fmt rgb24 -f rawvideo -"), "u1")
    return pixels.reshape(-1, stream["height"], stream["width"], 3).astype(int)


def laid_over(photo, *options):
    beam_map("in.wav out.png --overwrite", MAP, "--photo", photo, *options)
    return pictures("out.png")[0][INSIDE]


def corners(picture):
    return picture[20::560, 20::760, 1]


def source_in(picture):
    """As shares of the width and the height, from the top left."""
    rows, columns = np.nonzero(picture[..., 0] - picture[..., 1] > 120)
    return columns.mean() / 800, rows.mean() / 600


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ("", (0.25, 2 / 3)),
        ("--seen-from front", (0.75, 2 / 3)),
        ("--field-of-view 90", (0.3, 0.5 + 0.1 / 0.75)),
        ("--photo-extent -0.4,1.2,-0.9,0.3", (0.625, 1 / 3)),
    ],
)
def test_the_source_lies_where_the_camera_sees_it(options, place):
    record()
    write("scene.png", quarters())
    picture = laid_over("scene.png", options)
    assert source_in(picture) == pytest.approx(place, abs=0.02)
    np.testing.assert_allclose(corners(picture), QUARTERS, atol=2)


def test_a_photo_is_shown_upright_in_any_pixel_format():
    record()
    for orientation, stored in [(6, np.rot90(quarters())), (2, np.fliplr(quarters()))]:
        write("scene.jpg", stored)
        tags = struct.pack("<2sHIHHHIII", b"II", 42, 8, 1, 0x112, 3, 1, orientation, 0)
        exif = b"\xff\xe1" + struct.pack(">H", len(tags) + 8) + b"Exif\0\0" + tags
        jpeg = Path("scene.jpg").read_bytes()
        Path("scene.jpg").write_bytes(jpeg[:2] + exif + jpeg[2:])
        np.testing.assert_allclose(corners(laid_over("scene.jpg")), QUARTERS, atol=4)
    write("deep.png", quarters(), "-pix_fmt gray16be")
    np.testing.assert_allclose(corners(laid_over("deep.png")), QUARTERS, atol=2)
    write("clear.png", quarters(), "-vf format=rgba,colorchannelmixer=aa=0.5")
    np.testing.assert_allclose(corners(laid_over("clear.png")), QUARTERS / 2 + 127.5, atol=2)


@pytest.mark.parametrize(
    ("frames", "options", "shown"),
    [(16, "--start 0.2", range(4, 12)), (4, "", [0, 1, 2, *[3] * 9])],
)
def test_a_video_keeps_its_rate_and_follows_the_sound(frames, options, shown):
    record()
    greys = 15 * np.arange(frames, dtype="u1")
    write("scene.mkv", np.tile(greys[:, None, None], (48, 64)), "-c:v ffv1")
    result = beam_map("in.wav out.y4m", MAP, "--photo scene.mkv", options)
    assert ("its last picture stays" in result.messages) == (frames == 4)
    assert video("out.y4m")["r_frame_rate"] == "20/1"
    np.testing.assert_allclose(pictures("out.y4m")[:, 100, 100, 1], greys[shown], atol=4)


def test_bad_photos():
    record()
    write("scene.png", quarters())
    before = Path("scene.png").read_bytes()
    Path("broken.jpg").write_text("no picture")
    for arguments, status, cause in [
        ("out.png --photo missing.jpg", 1, "--photo missing.jpg"),
        ("out.png --photo broken.jpg", 1, "--photo broken.jpg"),
        ("out.npy --photo scene.png", 2, "must be PNG, a video"),
        ("out.png --photo scene.png --photo-extent 1,2,1,2", 2, "outside the grid"),
        ("scene.png --photo scene.png --overwrite", 1, "is never replaced"),
    ]:
        assert cause in beam_map("in.wav", arguments, MAP, status=status).messages
    assert Path("scene.png").read_bytes() == before
    assert not list(Path().glob("out*"))


def test_a_video_whose_own_sound_starts_late_is_shown_from_there():
    record()
    greys = np.repeat(np.array([40, 200], "u1"), 20 * 48 * 64).reshape(40, 48, 64)
    write("in.mkv", greys, "-itsoffset 1 -i in.wav -c:v ffv1 -c:a copy")
    beam_map("in.mkv out.png --photo in.mkv", MAP)
    assert np.abs(corners(pictures("out.png")[0][INSIDE]) - 200).max() < 4
