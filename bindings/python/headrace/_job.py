"""A job with its options, and running it on files."""

import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

from headrace import _native
from headrace._messages import warn_of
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
    """One of the command's jobs by its name, as a step of a Stream or for a cluster to run."""

    def __init__(self, name: str, /, **options: Any) -> None:
        self.name = name.replace("_", " ")
        self.options = options
        _native.Job(self.name)

    def __repr__(self) -> str:
        return f"<headrace.Job {self.name}: {', '.join(self.options)}>"

    def run(self, *files: Name) -> Outcome:
        """As the command does with these names. Ctrl-C keeps the work as NAME.partial.EXT."""
        job, stop = native_job(self.name, self.options), _native.Stop()
        # Only a thread that is not inside the library can hear Ctrl-C.
        with ThreadPoolExecutor(1) as runner:
            try:
                running = runner.submit(job.run, list(map(os.fsencode, files)), stop)
                findings, warnings, is_damaged = running.result()
            finally:
                stop.request()
        return Outcome(parse_findings(findings), warn_of(warnings), is_damaged)
