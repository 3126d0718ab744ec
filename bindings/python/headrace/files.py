"""Each filter from file to file, as the command runs it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from headrace import _filters, options
from headrace._job import Chain, Job, Outcome, listed, run_chain, steps_of
from headrace.options import Name

__all__ = [
    "apply",
    "beam_locate",
    "beam_map",
    "beam_simulate",
    "beam_steer",
    "deinterlace",
    "inspect",
    "measure",
    "motion",
    "reduce",
    "remap",
    "restore",
    "run",
    "smoke",
]

Names: TypeAlias = Name | Iterable[Name]


def run(inputs: Names, output: Name | None, chain: Chain) -> Outcome:
    """As `headrace run`. Options of the whole job may be given to any of the chain's filters."""
    return run_chain(steps_of(chain), listed(inputs) + ([] if output is None else [output]))


def restore(inputs: Names, output: Name, **settings: Unpack[options.RestoreFiles]) -> Outcome:
    """One tape or disc into a file, or files and folders into a folder.

    A batch goes on after an input that fails, and its findings say what became of each.
    """
    return Job("restore", **settings).run(*listed(inputs), output)


def deinterlace(input: Name, output: Name, **settings: Unpack[options.DeinterlaceFiles]) -> Outcome:
    return Job("deinterlace", **settings).run(input, output)


def inspect(input: Name, **settings: Unpack[options.Inspect]) -> Outcome:
    return Job("inspect", **settings).run(input)


def remap(inputs: Names, output: Name, **settings: Unpack[options.RemapFiles]) -> Outcome:
    return Job("remap", **settings).run(*listed(inputs), output)


def apply(inputs: Names, output: Name, **settings: Unpack[options.ApplyFiles]) -> Outcome:
    return Job("apply", **settings).run(*listed(inputs), output)


def reduce(inputs: Names, output: Name, **settings: Unpack[options.ReduceFiles]) -> Outcome:
    return Job("reduce", **settings).run(*listed(inputs), output)


def measure(inputs: Names, output: Name, **settings: Unpack[options.MeasureFiles]) -> Outcome:
    return Job("measure", **settings).run(*listed(inputs), output)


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


# Every other filter has a function too.
if TYPE_CHECKING:
    from headrace._more_files import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        def from_file_to_file(*files: Name, **settings: Any) -> Outcome:
            return Job(name, **settings).run(*files)

        return _filters.attribute_of(__name__, name, lambda _: from_file_to_file)
