"""A job with its options, and running it on files."""

import json
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

from headrace import _native
from headrace._filters import spaced
from headrace._messages import UsageError, warn_of
from headrace._settings import native_job
from headrace.options import Name

Finding: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    """What the command prints with --json."""
    warnings: list[str]
    is_damaged: bool
    """Some input was damaged or skipped, as the warnings say."""


def listed(names: Name | Iterable[Name]) -> list[Name]:
    return [names] if isinstance(names, str | bytes | os.PathLike) else list(names)


def parse_findings(text: str) -> list[Finding]:
    # `inspect` prints one object on many lines.
    lines = [text] if text.startswith("{\n") else text.split("\n")
    return [json.loads(line) for line in lines if line]


class Job:
    """A filter by its name, with options. A list of them is a chain."""

    def __init__(self, name: str, /, **options: Any) -> None:
        _native.Job(name)
        self.name, self.options = spaced(name), options

    def __repr__(self) -> str:
        return f"<headrace.Job {self.name}: {', '.join(self.options)}>"

    def run(self, *files: Name) -> Outcome:
        """As the command does with these names. Ctrl-C keeps the work as NAME.partial.EXT."""
        return run_chain([self], files)


Chain: TypeAlias = Job | Sequence[Job]


def steps_of(chain: Chain) -> list[Job]:
    """Copies, which may be changed."""
    jobs = [chain] if isinstance(chain, Job) else list(chain)
    if not all(isinstance(job, Job) for job in jobs):
        raise TypeError("each step must be a headrace.Job")
    if not jobs:
        raise UsageError("a chain needs at least one filter")
    return [Job(job.name, **job.options) for job in jobs]


def run_chain(jobs: Sequence[Job], files: Iterable[Name]) -> Outcome:
    (job, *rest), stop = [native_job(one.name, one.options) for one in jobs], _native.Stop()
    for following in rest:
        job.then(following)
    # Only a thread that is not inside the library can hear Ctrl-C.
    with ThreadPoolExecutor(1) as runner:
        try:
            running = runner.submit(job.run, list(map(os.fsencode, files)), stop)
            findings, warnings, is_damaged = running.result()
        finally:
            stop.request()
    return Outcome(parse_findings(findings), warn_of(warnings), is_damaged)
