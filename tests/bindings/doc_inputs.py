"""Small files of the names that the docs' samples read."""

from pathlib import Path

import discs
import h5py
import media
import mrcfile
import numpy as np
import tifffile
from scipy import sparse

SCAN = np.random.default_rng(0).normal(size=(3, 500, 432))
MAP = np.indices((20, 30))


def tape(size, seconds, *options):
    source = [media.pattern(size, seconds=seconds), media.tone(seconds), "-vf", media.TOP_FIRST]
    return lambda name: media.ffmpeg(*source, "-r 25", *options, name)


def camera(name):
    Path(name).parent.mkdir(exist_ok=True)
    media.ffmpeg(media.pattern("640x480", 25), "-preset ultrafast", name)


def folder_of_tapes(name):
    Path(name).mkdir()
    tape("64x48", 0.16, "-c:v ffv1")(f"{name}a.avi")


def disc(name):
    """Of two titles."""
    discs.record(Path("title.mpg"), 0.4, 0)
    folder = Path(name).with_suffix(".disc").absolute()
    discs.author(folder, '<audio lang="en"/>' + 2 * discs.title("title.mpg"))
    if name.endswith(".iso"):
        discs.image_of(folder, name)
    else:
        (folder / name).rename(name)


def dataset(frames):
    def write(name):
        with h5py.File(name, "w") as file:
            file["/entry/data"] = frames

    return write


def flats(name):
    Path(name).mkdir()
    for number, frame in enumerate(SCAN):
        tifffile.imwrite(f"{name}f_{number}.tif", frame + 10)


def weights(name):
    sparse.save_npz(name, sparse.eye(500 * 256, 500 * 432, format="csr"), compressed=False)


INPUTS = {
    "tape.avi": tape("720x576", 0.16, "-pix_fmt yuv420p -c:v dvvideo -c:a pcm_s16le -ac 2"),
    "tapes/": folder_of_tapes,
    "VIDEO_TS": disc,
    "holiday.iso": disc,
    "night.mp4": tape("64x48", 0.4),
    "disc.vob": tape("64x48", 0.4, media.MPEG2),
    "broadcast.ts": tape("64x48", 0.4, media.MPEG2),
    "in.ts": tape("64x48", 0.4, media.MPEG2),
    "master.mxf": tape("64x48", 0.4, media.MPEG2),
    "yard/": lambda name: camera(f"{name}one.mp4"),
    "door.mkv": camera,
    "rig.mp4": camera,
    "rig.jpg": lambda name: media.ffmpeg(media.pattern("640x480"), "-frames:v 1", name),
    "room.wav": lambda name: media.simulate(
        name, "--array respeaker --direction 30,0 --rate 16000"
    ),
    "scan.raw": SCAN.tofile,
    "scan.npy": lambda name: np.save(name, SCAN),
    "scan.tif": lambda name: tifffile.imwrite(name, SCAN, photometric="minisblack"),
    "scan.h5": dataset(SCAN),
    "scan.mrc": lambda name: mrcfile.write(name, SCAN.astype("f4")),
    "darks.h5": dataset(SCAN),
    "flats/": flats,
    "mask.tif": lambda name: tifffile.imwrite(name, (SCAN[0] > 2).astype("u1")),
    "dark.npy": lambda name: np.save(name, SCAN[0]),
    "coords.npy": lambda name: np.save(name, MAP),
    "table.npz": weights,
    "even.npz": weights,
    "odd.npz": weights,
}
# This page takes ranges of them.
LONG_INPUTS = {
    "disc.vob": tape("32x32", 71, media.MPEG2),
    "scan.h5": dataset(np.zeros((2000, 20, 30), "u1")),
}


def make_inputs_for(page, samples):
    Path("examples").symlink_to(media.ROOT / "examples")
    # This page makes its own.
    if page.name == "detectors.md":
        return
    for name, make in (INPUTS | (LONG_INPUTS if page.name == "running.md" else {})).items():
        if name in samples:
            make(name)
