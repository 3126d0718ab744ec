"""Each job on arrays gives what the command gives on files."""

import json

import headrace
import media
import numpy as np
import pytest
import scenes
from clips import assert_same_planes, interlaced, read_y4m
from scipy import ndimage, sparse
from scipy.io import wavfile

VIDEO = {"method": "bwdif", "field_order": "tff", "content": "video"}
RING = "circle:8:0.1"
random = np.random.default_rng(0)


def test_deinterlacing_planes_gives_ffmpegs_bwdif(backend):
    planes = interlaced()
    media.ffmpeg("-i in.y4m -vf bwdif out.y4m")
    expected = read_y4m("out.y4m")
    assert_same_planes(headrace.deinterlace(planes, backend=backend, **VIDEO), expected)
    luma = headrace.deinterlace(planes[0], backend=backend, **VIDEO)
    np.testing.assert_array_equal(luma, expected[0])


def test_the_defaults_are_the_commands():
    planes = interlaced()
    media.deinterlace("in.y4m out.y4m")
    assert_same_planes(headrace.deinterlace(planes), read_y4m("out.y4m"))


def test_film_comes_back_with_its_times():
    film = media.pattern("160x128", "24000/1001", seconds=2)
    media.ffmpeg(film, "film.y4m")
    media.ffmpeg(film, "-vf telecine in.y4m")
    pictures, times = headrace.deinterlace(read_y4m("in.y4m"), fps=30000 / 1001, return_times=True)
    assert_same_planes(pictures, read_y4m("film.y4m"))
    np.testing.assert_allclose(np.diff(times), 1001 / 24000, atol=1e-6)


def test_rgb_and_deep_samples():
    rgb = random.integers(0, 1024, (4, 16, 20, 3), np.uint16)
    pictures = headrace.deinterlace(rgb, bit_depth=10, **VIDEO)
    assert pictures.max() <= 1023
    for colour in range(3):
        alone = headrace.deinterlace(rgb[..., colour], bit_depth=10, **VIDEO)
        np.testing.assert_array_equal(pictures[..., colour], alone)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda frames: frames,
        lambda frames: frames[::-2, ::-1, ::-1],
        lambda frames: frames[::3],
        np.asfortranarray,
        lambda frames: np.pad(frames, 2)[2:-2, 2:-2, 2:-2],
        lambda frames: np.broadcast_to(frames[0], frames.shape),
        lambda frames: frames.astype(">f8"),
        lambda frames: np.frombuffer(b"." + frames.tobytes(), offset=1).reshape(frames.shape),
        lambda frames: list(frames),
    ],
)
def test_remapping_honours_any_arrangement(arrange, backend):
    frames = arrange(random.normal(size=(40, 12, 17)))
    coordinates = random.uniform(0, 11, (2, 9, 5))
    expected = [ndimage.map_coordinates(frame, coordinates, order=1) for frame in frames]
    results = headrace.remap(frames, map=coordinates, backend=backend)
    np.testing.assert_allclose(results, expected, atol=1e-12)


def test_remapping_one_frame_several_tables_and_into_an_array():
    frames = random.normal(size=(4, 3, 4)).astype("f4")
    same, flipped = np.indices((3, 4)), np.indices((3, 4))[:, ::-1]
    np.testing.assert_array_equal(headrace.remap(frames[0], map=flipped), frames[0, ::-1])
    buffer = np.zeros((6, 3, 8), "f4")
    results = headrace.remap(frames, map=[same, flipped], out=buffer[..., ::2])
    assert np.shares_memory(results, buffer)
    np.testing.assert_array_equal(results[::2], frames[::2])
    np.testing.assert_array_equal(results[1::2], frames[1::2, ::-1])
    assert not buffer[..., 1::2].any()

    matrix = sparse.random(6, 12, 0.5, "coo", random_state=0)
    results = headrace.remap(frames, weights=matrix, out_shape=(2, 3), out_dtype=np.float64)
    np.testing.assert_allclose(results.reshape(4, 6), frames.reshape(4, 12) @ matrix.T, atol=1e-12)


def test_a_kernel_with_tables_and_parameters(backend):
    frames, dark = random.integers(0, 4000, (5, 6, 7), np.uint16), random.integers(0, 99, (6, 7))
    kernel = "param real gain = 1; real pixel(int x, int y) { return (in(x,y) - d(x,y)) * gain; }"
    results = headrace.apply(
        frames, kernel=kernel, tables={"d": dark}, params={"gain": 1e-7}, backend=backend
    )
    np.testing.assert_allclose(results, (frames - dark) * 1e-7, rtol=1e-6)


def test_no_frames_give_no_results():
    assert headrace.deinterlace(np.zeros((0, 8, 8), "u1")).shape == (0, 8, 8)
    assert headrace.smoke(0, size=(8, 8)).shape == (0, 8, 8)


@pytest.fixture
def sound():
    media.simulate(f"in.wav --array {RING} --direction 30,10 --seconds 0.5 --rate 16000")
    return wavfile.read("in.wav")[1]


def test_simulating(sound):
    made = headrace.beam_simulate(0.5, 16000, array=RING, direction=(30, 10))
    np.testing.assert_array_equal(made, sound)


@pytest.mark.parametrize("method", ["delay-and-sum", "mvdr"])
def test_steering(sound, method):
    angles = np.arange(8) * np.pi / 4
    places = 0.1 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    np.savetxt("factors.txt", factors := np.linspace(0.5, 2, 8))
    options = f"--azimuth 30,200 --method {method} --calibration factors.txt"
    media.steer(f"in.wav out.wav --array {RING}", options)
    beams = headrace.beam_steer(
        sound.astype(float),
        16000,
        array=places,
        azimuth=[30, 200],
        method=method,
        calibration=factors,
    )
    np.testing.assert_allclose(beams, wavfile.read("out.wav")[1], atol=1e-5)


@pytest.mark.parametrize("every", [None, 0.125])
def test_mapping(sound, every):
    windows = f"--every {every}" if every else ""
    media.beam_map(f"in.wav out.npy --array {RING} --grid -1,1,-1,0,1,0.25 --band 2000", windows)
    grid = (-1, 1, -1, 0, 1, 0.25)
    maps = headrace.beam_map(sound, 16000, array=RING, grid=grid, band=2000, every=every)
    np.testing.assert_array_equal(maps, np.load("out.npy"))


def test_bands_and_sectors(sound):
    options = (
        "--grid -1,1,-1,0,1,0.25 --band 1000,2000 --sector a=0,-0.5,0.3 --sector 0,-1,1,0 --json"
    )
    printed = media.beam_map(f"in.wav out.npy --array {RING}", options).stdout.splitlines()
    settings = {"array": RING, "grid": (-1, 1, -1, 0, 1, 0.25), "band": [1000, 2000]}
    found = headrace.beam_spectra(sound, 16000, sector=["a=0,-0.5,0.3", (0, -1, 1, 0)], **settings)
    np.testing.assert_array_equal(found.maps, np.load("out.npy"))
    assert found.sectors == list(map(json.loads, printed))
    plain = headrace.beam_spectra(sound, 16000, every=0.125, **settings)
    assert plain.maps.shape[1:] == (2, 9, 5)
    assert plain.bands == found.bands == [1000, 2000]


def test_locating(sound):
    lines = media.locate(f"in.wav --array {RING} --every 0.25 --json").stdout.splitlines()
    found = headrace.beam_locate(sound, 16000, array=RING, every=0.25)
    assert found == list(map(json.loads, lines))
    assert [round(one["azimuth_deg"]) for one in found] == [30, 30]


def test_motion():
    truth = scenes.film("in.y4m", scenes.crossing(1, 2), seconds=3)
    expected = scenes.scan("in.y4m --mask mask.y4m --boxes boxes.txt --ignore 0,0,9,9")
    found = headrace.motion(read_y4m("in.y4m"), masks=True, ignore=[(0, 0), (9, 9)])
    assert len(found.events) == 1
    assert found.events[0] | {"file": "in.y4m"} == expected["events"][0] | {"kind": "motion"}
    np.testing.assert_array_equal(found.masks, scenes.masks("mask.y4m", truth))
    keys = ("frame", "object", "left", "top", "width", "height")
    boxes = [[one[key] for key in keys] for one in found.objects]
    # MOT counts frames from 1.
    wanted = np.loadtxt("boxes.txt", delimiter=",")[:, :6] - [1, 0, 0, 0, 0, 0]
    np.testing.assert_array_equal(boxes, wanted)

    later = headrace.motion(read_y4m("in.y4m"), times=100 + np.arange(75) / 25)
    assert later.masks is None
    assert later.events[0]["peak_s"] == pytest.approx(found.events[0]["peak_s"] + 100)


def test_smoke():
    scene = {"emitters": [{"position": [0.3, 0.2], "radius": 0.2}]}
    with open("scene.json", "w") as file:
        json.dump(scene, file)
    media.smoke("out.npy --size 8x12x10 --steps 7 --every 3 --field velocity --scene scene.json")
    fields = headrace.smoke(7, size=(8, 12, 10), every=3, field="velocity", scene=scene)
    np.testing.assert_array_equal(fields, np.load("out.npy"))

    media.smoke("out.png --size 16x16 --steps 20 --picture 40x30")
    pictures = headrace.smoke(20, size=(16, 16), picture=(40, 30))
    assert pictures.shape == (20, 30, 40, 3)
    assert pictures[-1].tobytes() == media.ffmpeg("-i out.png -f rawvideo -pix_fmt rgb24 -")


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((4, 20, 30, 3), None), ((4, 2, 20, 30), "TCYX"), ((4, 2, 20, 30, 3), "tzyxc")],
)
def test_channels_are_processed_one_by_one(shape, axes):
    frames = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    wanted = np.concatenate([frames[:1], frames[:-1]])
    np.testing.assert_array_equal(headrace.apply(frames, expr="past(1,x,y)", axes=axes), wanted)
    out = np.empty(shape, np.float32)
    assert headrace.apply(frames, expr="past(1,x,y)", axes=axes, out=out) is out
    np.testing.assert_array_equal(out, wanted)


def test_one_colour_picture():
    picture = np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)
    halved = headrace.remap(picture, map=2 * np.indices((10, 15)))
    np.testing.assert_array_equal(halved, picture[::2, ::2])
    with pytest.raises(headrace.UsageError, match="axes="):
        headrace.apply(picture / 255, expr="in(x,y)")


def test_integers_of_64_bits():
    frames = np.arange(24).reshape(2, 2, 6) + 2**52
    np.testing.assert_array_equal(headrace.apply(frames, expr="in(x,y)"), frames)
    with pytest.warns(headrace.JobWarning, match="rounded"):
        headrace.apply(2 * frames, expr="in(x,y)")
