#!/usr/bin/env python3
"""Writes all that is made from the filters' descriptors: Python's types and the docs' tables.

usage: generate.py HEADRACE [--check]
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, TypeAlias

Described: TypeAlias = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "bindings/python/headrace"
NOTICE = "scripts/generate.py makes this from the filters' descriptors."

TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "seconds": "float | str",
    "frames_or_time": "float | str",
    "rate": "Rate",
    "numbers": "Numbers",
    "sides": "int | Sequence[int] | str",
    "sample_type": "DTypeLike",
    "text": "Text",
    "output": "Name",
    "table": "Table",
    "matrix": "Any",
    "document": "Name | Mapping[str, Any]",
}
ALIASES = {
    "Name": "str | os.PathLike[str]",
    "Table": "ArrayLike | Name",
    "Numbers": "float | Sequence[float] | NDArray[Any] | str",
    "Polygon": "Sequence[Numbers] | NDArray[Any]",
    "Rate": "float | Fraction",
    "Text": "str | float | Sequence[str | int]",
    "Tracks": "Text",
    "FieldOrder": 'Literal["auto", "tff", "bff"]',
}
IMPORTS = """
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike, NDArray
"""


def type_of(option: Described) -> str:
    words = f"Literal[{', '.join(map(json.dumps, option['choices']))}]"
    kinds = [words] * bool(option["choices"]) + [TYPES.get(option["type"], "")]
    one = "Polygon" if option["axes"] == 2 else " | ".join(filter(None, kinds))
    if option["count"] == "keyed":
        return f"Mapping[str, {one}]"
    return one if option["count"] == "one" or one == "Any" else f"{one} | Sequence[{one}]"


def field_of(option: Described) -> str:
    plural = "s" if option["count"] == "keyed" else ""
    return f"    {option['name'].replace('-', '_')}{plural}: {type_of(option)}\n"


def class_name(described: Described) -> str:
    return str(described["name"]).title().replace(" ", "")


def python_options(filters: list[Described]) -> str:
    classes: dict[str, str] = {}

    def add(name: str, bases: list[str], options: list[Described]) -> str:
        """A private class is made once for all the filters that have those options."""
        body = "".join(map(field_of, options)) or "    pass\n"
        text = f"({', '.join(bases or ['TypedDict'])}, total=False):\n{body}"
        same = [known for known, has in classes.items() if has == text and name.startswith("_")]
        return same[0] if same else (classes.setdefault(name, text) and name)

    def in_scope(options: list[Described], scope: str) -> list[Described]:
        return [option for option in options if option["scope"] == scope]

    placement = in_scope(filters[0]["job_options"], "anywhere")
    add("Placement", [], placement)
    for one in filters:
        name, own = class_name(one), one["options"]
        taken = {option["name"] for option in own + placement}
        job = [option for option in one["job_options"] if option["name"] not in taken]
        bases = []
        for group in dict.fromkeys(option["group"] for option in in_scope(job, "files")):
            members = [option for option in in_scope(job, "files") if option["group"] == group]
            bases.append(add(f"_{name}{group.split()[0]}", [], members))
        if one["name"] == "inspect":  # it runs on files only
            add(name, ["Placement", *bases], own)
            continue
        add(name, ["Placement"], in_scope(own + job, "anywhere"))
        add(f"{name}Files", [name, *bases], in_scope(own, "files"))
    public = sorted([*ALIASES, *(name for name in classes if not name.startswith("_"))])
    return "".join(
        [
            f'"""The keywords of each filter, for type checkers.\n\n{NOTICE}\n"""\n{IMPORTS}',
            "\n__all__ = [\n" + "".join(f'    "{name}",\n' for name in public) + "]\n\n",
            *(f"{name}: TypeAlias = {meaning}\n" for name, meaning in ALIASES.items()),
            *(f"\n\nclass {name}{text}" for name, text in classes.items()),
        ]
    )


def python_stubs(filters: list[Described], module: str, arguments: str, result: str) -> str:
    """For the filters that the module has no function of its own for."""
    source, suffix = (PACKAGE / f"{module}.py").read_text(), "Files" if module == "files" else ""
    lines = [f"# {NOTICE}\n", "from typing import Any, Unpack\n", "import headrace"]
    lines += ["from headrace import options\n"]
    for one in filters:
        name = one["name"].replace(" ", "_")
        if f"def {name}(" not in source and (name != "inspect" or suffix):
            settings = f"**settings: Unpack[options.{class_name(one)}{suffix}]"
            lines.append(f"def {name}({arguments}, {settings}) -> {result}: ...")
    return "\n".join(lines) + "\n"


def table_of(options: list[Described]) -> str:
    def cell(text: str) -> str:
        return text.replace("|", "\\|")

    rows = ["| Flag | Default | Range | Meaning |", "|---|---|---|---|"]
    for option in options:
        flag = f"`--{option['name']} {option['unit']}".rstrip() + "`"
        default = "required" if option["required"] else option["default"]
        limits = "{:.15g} to {:.15g}".format(*option["range"]) if option["range"] else ""
        note = {"repeated": "; may be repeated", "keyed": "; may be repeated"}.get(option["count"])
        where = {"files": " (files only)", "memory": " (library only)"}.get(option["scope"], "")
        meaning = option["help"] + (note or "") + where
        rows.append(f"| {' | '.join(map(cell, (flag, default, limits, meaning)))} |")
    return "\n".join(rows) + "\n"


def options_page(filters: list[Described]) -> str:
    parts = [f"# Options\n\n<!-- {NOTICE} -->\n\nEvery flag, as `headrace filters` has them. "]
    parts += ["[Chains](chains.md) says where each may stand.\n"]
    for one in filters:
        preroll = f" A range's pre-roll: {one['preroll']}." if one["preroll"] else ""
        parts.append(f"\n## {one['name']}\n\n{one['help']}. ")
        parts.append(f"It takes {one['takes']} and gives {one['gives']}.{preroll}\n")
        parts += [f"\n{table_of(one['options'])}"] * bool(one["options"])
    users: dict[str, list[str]] = {}
    for one in filters:
        for option in one["job_options"]:
            users.setdefault(json.dumps(option), []).append(one["name"])
    tables: dict[tuple[str, ...], list[Described]] = {}
    for text, names in users.items():
        tables.setdefault(tuple(names), []).append(json.loads(text) | {"scope": "anywhere"})
    parts.append("\n## The whole job\n")
    for takers, options in sorted(tables.items(), key=lambda table: -len(table[0])):
        who = "every filter" if len(takers) == len(filters) else ", ".join(f"`{n}`" for n in takers)
        parts.append(f"\nWith {who}:\n\n{table_of(options)}")
    return "".join(parts)


def generated(filters: list[Described]) -> dict[Path, str]:
    tags = "properties: headrace.Properties | None = ..."
    video = f"fps: options.Rate = ..., bit_depth: int = ..., {tags}"
    whole = f"frames: headrace.Frames, *, {video}, out: headrace.Frames = ..."
    return {
        PACKAGE / "options.py": python_options(filters),
        PACKAGE / "_more_whole.pyi": python_stubs(filters, "_whole", whole, "Any"),
        PACKAGE / "_more_files.pyi": python_stubs(
            filters, "files", "*files: Any", "headrace.Outcome"
        ),
        PACKAGE / "_more_streams.pyi": python_stubs(
            filters, "streams", f"shape: Any, dtype: Any = ..., *, {video}", "headrace.Stream"
        ),
        ROOT / "docs/options.md": options_page(filters),
    }


def main() -> None:
    printed = subprocess.check_output([sys.argv[1], "filters", "--json"])
    for path, text in generated(json.loads(printed)["filters"]).items():
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path.relative_to(ROOT)} is out of date; run `make generate`")


if __name__ == "__main__":
    main()
