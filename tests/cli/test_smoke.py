import json
import os
from pathlib import Path

import numpy as np
import pytest
from media import ffmpeg, smoke

SCENE = {
    "version": 1,
    "viscosity": 0.001,
    "walls": "no-slip",
    "emitters": [{"position": [0.25, 0.2], "radius": 0.1, "velocity": [0, 1]}],
    "obstacles": [{"position": [0.75, 0.5], "size": [0.25, 0.5]}],
}


def field(*arguments):
    smoke("out.npy --overwrite", *arguments)
    return np.load("out.npy")


def pictures(name, width, height):
    ffmpeg("-i", Path(name), "-pix_fmt rgb24 -f rawvideo -y pictures.raw")
    return np.fromfile("pictures.raw", np.uint8).reshape(-1, height, width, 3).astype(int)


def test_every_back_end_gives_the_same_rising_plume(backend):
    density = field("--size 24x40 --steps 90", backend)
    assert density.shape == (90, 40, 24)
    assert density.dtype == np.float32
    heights = density.sum(2) @ np.arange(40) / density.sum((1, 2))
    assert heights[0] < 4 < 6 < heights[-1]
    assert np.array_equal(density, field("--size 24x40 --steps 90 --backend cpu"))


def test_fields_have_their_shapes_and_every_nth_step_ends_with_the_last():
    grid = "--size 7x6x5 --steps 5"
    assert np.array_equal(field(grid, "--every 2"), field(grid)[[1, 3, 4]])
    velocity = field(grid, "--field velocity")
    assert velocity.shape == (5, 3, 5, 6, 7)
    for axis, name in enumerate("uvw"):
        faces = np.moveaxis(field(grid, "--field", name), 3 - axis, 0)
        assert not faces[[0, -1]].any()
        centres = np.moveaxis((faces[1:] + faces[:-1]) / 2, 0, 3 - axis)
        np.testing.assert_allclose(centres, velocity[:, axis], atol=1e-7)


@pytest.mark.parametrize("size", ["32x32", "16x16x16"])
def test_video_and_png_show_the_same_upright_picture(size):
    run = f"--size {size} --steps 20 --picture 64x64"
    smoke("last.png", run)
    smoke("all.mkv", run)
    smoke("f_%02d.png --every 10", run)
    last, video = pictures("last.png", 64, 64)[0], pictures("all.mkv", 64, 64)
    assert len(video) == 20
    assert np.abs(video[-1] - last).mean() < 2.5
    assert Path("f_01.png").read_bytes() == Path("last.png").read_bytes()
    row, column = np.unravel_index((last[..., 0] - last[..., 2]).argmax(), (64, 64))
    assert row > 40
    assert 26 < column < 38
    assert smoke("-", run).stdout.startswith(b"YUV4MPEG2 W64 H64 F60:1")


def test_a_block_without_a_depth_is_drawn_as_deep_as_the_box():
    for name, size in [("flat", [0.25, 0.5]), ("deep", [0.25, 0.5, 1])]:
        Path("s.json").write_text(json.dumps({**SCENE, "obstacles": [{"size": size}]}))
        smoke(f"{name}.png --size 8x8x8 --steps 1 --picture 64x64 --scene s.json")
    assert Path("flat.png").read_bytes() == Path("deep.png").read_bytes()


def test_rates_and_times_may_be_fractions():
    run = "--size 8x8 --steps 2"
    assert b" F30000:1001 " in smoke("- --fps 30000/1001", run).stdout[:60]
    assert np.array_equal(field(run, "--time-step 1/50"), field(run, "--time-step 0.02"))


def test_the_statistics_hold_the_solvers_figures():
    result = smoke("null --size 32x32 --steps 7 --tolerance 1e-3 --stats s.json")
    stats = json.loads(Path("s.json").read_text())
    assert "7 steps (32x32;" in result.messages
    assert 1e-6 < stats["worst_residual"] <= 1e-3
    assert 1 <= stats["iterations_per_step"] < 6


def test_a_scene_file_gives_the_same_however_it_was_saved():
    Path("clean.json").write_text(json.dumps(SCENE))
    saved = "\ufeff// mine\n" + json.dumps(SCENE, indent="\t").upper().replace("\n", "\r\n")
    Path("saved.json").write_text(saved)
    speed = field("--size 16x16 --steps 5 --field velocity --scene clean.json")
    assert speed[-1, 1, 3, 4] > 0.3
    assert not speed[:, :, 4:12, 10:14].any()
    assert np.array_equal(
        speed, field("--size 16x16 --steps 5 --field velocity --scene saved.json")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"viscocity": 1}', '"viscocity", which is none of version, time_step'),
        ('{"viscosity": "0,5"}', "'viscosity' must be a number from 0"),
        ('{"viscosity": 0,5}', 'after "viscosity"'),
        ('{"fading": 1, "Fading": 2}', '"Fading" twice'),
        ('{"walls": "rough"}', "'walls' must be"),
        ('{"walls": "no-slip"}', "without a 'viscosity'"),
        ('{"lid_speed": 1}', "'lid_speed' moves nothing"),
        ('{"emitters": {"radius": 1}}', "'emitters' must be a list"),
        ('{"emitters": [{"radius": 1}, {"radius": -1}]}', "'radius' in emitter 2"),
        ('{"obstacles": [{"position": [64, 64], "radius": 1}]}', "'position' in obstacle 1"),
        ('{"obstacles": [{"radius": 1, "heat": 1}]}', '"heat" in obstacle 1'),
        ('{"obstacles": [{}]}', "obstacle 1 needs either 'radius' or 'size'"),
        ('{"version": 2}', "has version 2"),
    ],
)
def test_a_bad_scene_file_names_the_key(text, message):
    Path("s.json").write_text(text)
    assert message in smoke("out.npy --size 8x8 --scene s.json", status=1).messages
    assert os.listdir() == ["s.json"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("o.npy --size 20000x20000x20000", 1, "20000x20000x20000 needs 523 TiB of memory"),
        ("o.mp4 --size 1000000x1000000", 1, "TiB of memory"),
        ("o.npy --size 64", 2, "NXxNY"),
        ("o.png --size 0x64", 2, "from 2 to"),
        ("o.npy --scene plum", 2, "plume, obstacle, cavity"),
        ("o.npy --size 8x8 --field w", 2, "no field w"),
        ("o.mp4 --field heat", 2, "--field is for arrays"),
        ("o.mp4 --picture 33x32", 2, "must be even"),
        ("o.png --every 5", 2, "holds one picture"),
        ("o.h5 --size 4x4x4", 2, "only as npy, zarr or raw"),
        ("o.npy --tolerance nan", 2, "--tolerance"),
        ("o.npy --scene cavity --time-step 100", 2, "needs a time step under"),
        ("o.npy --size 32x32 --time-step 50", 1, "blew up in step 1"),
    ],
)
def test_what_cannot_be_done_is_refused_and_leaves_no_file(arguments, status, message):
    assert message in smoke(arguments, status=status).messages
    assert not os.listdir()


@pytest.mark.parametrize(
    ("emitter", "obstacle", "is_buried"),
    [
        ({"radius": 0.1}, {"radius": 0.2}, True),
        ({"radius": 0.1}, {"size": [0.3, 0.3]}, True),
        ({"size": [0.2, 0.2]}, {"radius": 0.2}, True),
        ({"size": [0.38, 0.38]}, {"radius": 0.2}, False),
        ({"radius": 0.1, "position": [0.65, 0.5]}, {"radius": 0.2}, False),
    ],
)
def test_an_emitter_inside_an_obstacle_gets_a_warning(emitter, obstacle, is_buried):
    Path("s.json").write_text(json.dumps({"emitters": [emitter], "obstacles": [obstacle]}))
    messages = smoke("out.npy --size 32x32 --steps 2 --scene s.json").messages
    assert ("emitter 1 lies inside an obstacle" in messages) == is_buried
    assert np.load("out.npy").any() != is_buried


def test_a_flow_that_blows_up_late_has_given_only_finite_numbers():
    Path("s.json").write_text(json.dumps({**SCENE, "confinement": 3000}))
    result = smoke("- --field u --size 16x16 --steps 500 --scene s.json", status=1)
    assert "blew up" in result.messages
    assert np.isfinite(np.frombuffer(result.stdout, np.float32)).all()
