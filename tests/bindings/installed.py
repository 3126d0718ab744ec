"""Builds and runs programs against the installed library, as the docs say to."""

import os
import subprocess
from pathlib import Path

from media import ROOT

BUILD = Path(os.environ.get("HEADRACE_BUILD", ROOT / "build"))
PREFIX = Path(os.environ.get("HEADRACE_PREFIX", "/usr/local"))
JNA = "/usr/share/java/jna.jar"
ENVIRONMENT = {
    "CMAKE_PREFIX_PATH": str(PREFIX),
    "PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig"),
    "LD_LIBRARY_PATH": str(PREFIX / "lib"),
    "LIBRARY_PATH": str(PREFIX / "lib"),
    "PREFIX": str(PREFIX),
}


def shell(script, **options):
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | ENVIRONMENT | options.pop("env", {}),
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
        check=False,
        **options,
    )
    assert result.returncode == 0, f"{script}\n{result.stdout[-2000:]}\n{result.stderr.decode()}"
    return result.stdout


def run_java(source):
    binding = "$PREFIX/share/headrace/java/headrace/*.java"
    return shell(
        f"javac -Xlint:all,-path -Werror -cp {JNA} -d classes {binding} {source}\n"
        f"java -ea -cp {JNA}:classes {source.stem}"
    ).decode()


def run_d(source):
    binding = "$PREFIX/share/headrace/d/headrace.d"
    return shell(f"ldc2 -w -de -of=program {source} {binding} -L-lheadrace && ./program").decode()
