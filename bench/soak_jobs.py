"""The jobs that soak.py runs, and their long inputs."""

import argparse
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measuring import output_of, write_repeated

CLIP_FRAMES = 1500  # a minute, which is also a whole number of packets of sound
SAMPLES_PER_FRAME = 16
SAMPLES_PER_MAP = 1600
SOUND_OPTIONS = "--rate 16000 --dtype i16 --array circle:4:0.05 --batch 256"


@dataclass(frozen=True)
class Job:
    name: str
    command: str  # {out} stands for a folder
    frames: int
    out_per_in: float = 1
    samples_per_frame: int = 1
    video: str = ""  # an output whose pictures are to be counted

    def words(self, folder: Path) -> list[str]:
        return [word.format(out=folder) for word in self.command.split()]

    def expected_out(self, frames_in: int) -> tuple[int, int]:
        """A last window that is not full may give a result or none."""
        exact = round(frames_in * self.out_per_in, 6)
        return int(np.floor(exact)), int(np.ceil(exact))


class Inputs:
    """Each is made when a job first asks for it."""

    def __init__(self, folder: Path, arguments: argparse.Namespace) -> None:
        self.folder = folder
        self.arguments = arguments
        self.copies: int = -(-arguments.frames // CLIP_FRAMES)
        self.frames = self.copies * CLIP_FRAMES

    @functools.cached_property
    def video(self) -> Path:
        clip, long = self.folder / "clip.nut", self.folder / f"in.{self.arguments.input_container}"
        ffmpeg = [self.arguments.ffmpeg, "-nostdin", "-v", "error"]
        recipe = (
            "-f lavfi -i testsrc2=s=32x32:r=50:d=60 -f lavfi -i sine=r=48000:d=60"
            " -vf tinterlace=interleave_top,setfield=tff -c:v libx264 -g 5 -bf 0 -flags +ildct+ilme"
            " -c:a mp2 -b:a 32k"
        )
        output_of(*ffmpeg, *recipe.split(), clip)
        output_of(*ffmpeg, "-stream_loop", self.copies - 1, "-i", clip, "-c", "copy", long)
        return long

    @functools.cached_property
    def arrays(self) -> str:
        return f"{self.repeat_noise('in.raw', 16 * 16)} --shape 16x16 --dtype u8"

    @functools.cached_property
    def coordinates(self) -> Path:
        np.save(self.folder / "map.npy", np.mgrid[:16, :16] * 0.9)
        return self.folder / "map.npy"

    @functools.cached_property
    def sound(self) -> Path:
        return self.repeat_noise("in.pcm", SAMPLES_PER_FRAME * 4 * 2)

    def repeat_noise(self, name: str, frame_bytes: int) -> Path:
        noise = np.random.default_rng(0).bytes(CLIP_FRAMES * frame_bytes)
        write_repeated(self.folder / name, b"", noise, self.copies)
        return self.folder / name


def deinterlace(inputs: Inputs) -> Job:
    video = f"out.{inputs.arguments.output_container}"
    command = f"deinterlace {inputs.video} {{out}}/{video} --method {inputs.arguments.method}"
    command += " --codec h264 -x preset=ultrafast"
    return Job("deinterlace", command, inputs.frames, out_per_in=2, video=video)


def inspect(inputs: Inputs) -> Job:
    return Job("inspect", f"inspect {inputs.video}", inputs.frames)


def motion(inputs: Inputs) -> Job:
    command = f"motion {inputs.video} --events {{out}}/events.csv --boxes {{out}}/boxes.txt"
    return Job("motion", command, inputs.frames)


def remap(inputs: Inputs) -> Job:
    command = f"remap {inputs.arrays} {{out}}/out.npy --batch 1 --out-dtype u8"
    return Job("remap", f"{command} --map {inputs.coordinates}", inputs.frames)


def apply(inputs: Inputs) -> Job:
    command = f"apply {inputs.arrays} {{out}}/out.npy --batch 1 --out-dtype u8"
    return Job("apply", f"{command} --expr in(x,y)-past(3,x,y)", inputs.frames)


def steer(inputs: Inputs) -> Job:
    command = f"beam steer {inputs.sound} {{out}}/out.wav {SOUND_OPTIONS} --azimuth 30"
    return Job("steer", f"{command} --method mvdr", inputs.frames, 1, SAMPLES_PER_FRAME)


def beam_map(inputs: Inputs) -> Job:
    command = f"beam map {inputs.sound} {{out}}/out.npy {SOUND_OPTIONS} --every 0.1"
    command += " --grid -1,1,-1,1,1,0.25"
    return Job("map", command, inputs.frames, 1 / SAMPLES_PER_MAP, SAMPLES_PER_FRAME)


def locate(inputs: Inputs) -> Job:
    command = f"beam locate {inputs.sound} {SOUND_OPTIONS} --every 0.1 --resolution 15"
    return Job("locate", command, inputs.frames, 1 / SAMPLES_PER_MAP, SAMPLES_PER_FRAME)


def smoke(inputs: Inputs) -> Job:
    return Job("smoke", f"smoke {{out}}/out.npy --size 8x8 --steps {inputs.frames}", inputs.frames)


JOBS: dict[str, Callable[[Inputs], Job]] = {
    "deinterlace": deinterlace,
    "inspect": inspect,
    "motion": motion,
    "remap": remap,
    "apply": apply,
    "steer": steer,
    "map": beam_map,
    "locate": locate,
    "smoke": smoke,
}
