"""Each job from file to file, as the command runs it."""

from collections.abc import Iterable
from typing import TypeAlias, Unpack

from headrace import options
from headrace._job import Job, Outcome, listed
from headrace.options import Name

__all__ = [
    "apply",
    "beam_locate",
    "beam_map",
    "beam_simulate",
    "beam_steer",
    "deinterlace",
    "inspect",
    "motion",
    "remap",
    "smoke",
]

Names: TypeAlias = Name | Iterable[Name]


def deinterlace(input: Name, output: Name, **settings: Unpack[options.DeinterlaceFiles]) -> Outcome:
    return Job("deinterlace", **settings).run(input, output)


def inspect(input: Name, **settings: Unpack[options.Inspect]) -> Outcome:
    return Job("inspect", **settings).run(input)


def remap(inputs: Names, output: Name, **settings: Unpack[options.RemapFiles]) -> Outcome:
    return Job("remap", **settings).run(*listed(inputs), output)


def apply(inputs: Names, output: Name, **settings: Unpack[options.ApplyFiles]) -> Outcome:
    return Job("apply", **settings).run(*listed(inputs), output)


def beam_steer(inputs: Names, output: Name, **settings: Unpack[options.BeamSteerFiles]) -> Outcome:
    return Job("beam steer", **settings).run(*listed(inputs), output)


def beam_map(inputs: Names, output: Name, **settings: Unpack[options.BeamMapFiles]) -> Outcome:
    return Job("beam map", **settings).run(*listed(inputs), output)


def beam_locate(inputs: Names, **settings: Unpack[options.BeamLocateFiles]) -> Outcome:
    return Job("beam locate", **settings).run(*listed(inputs))


def beam_simulate(output: Name, **settings: Unpack[options.BeamSimulateFiles]) -> Outcome:
    return Job("beam simulate", **settings).run(output)


def motion(inputs: Names, **settings: Unpack[options.MotionFiles]) -> Outcome:
    return Job("motion", **settings).run(*listed(inputs))


def smoke(output: Name, **settings: Unpack[options.SmokeFiles]) -> Outcome:
    return Job("smoke", **settings).run(output)
