"""Where the build finds three.js."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "cmake" / "ThreeJs.cmake"
MODULE = "import {Mesh} from './three.core.js';"


def page_files(files, *definitions):
    """The names and texts that the page would hold, given these files under one prefix."""
    here = Path.cwd()
    for name, text in files.items():
        Path("prefix", name).parent.mkdir(parents=True, exist_ok=True)
        Path("prefix", name).write_text(text)
    folders = [f"-DPROJECT_BINARY_DIR={here}", f"-DCMAKE_PREFIX_PATH={here}/prefix"]
    subprocess.run(["cmake", *folders, *definitions, "-P", SCRIPT], check=True)
    return {path.name: path.read_text() for path in Path("three").iterdir()}


def test_debians_script():
    files = {
        "share/javascript/three/three.min.js": "script",
        "share/doc/libjs-three/copyright": "c",
    }
    assert page_files(files) == {"three.library.js": "script", "copyright": "c"}


@pytest.mark.parametrize("folder", ["lib/node_modules/three", "share/nodejs/three", "elsewhere"])
def test_a_module_in_two_files(folder):
    module = f"{folder}/build/three.module.js"
    files = {module: MODULE, f"{folder}/build/three.core.js": "core", f"{folder}/LICENSE": "c"}
    given = [f"-DHEADRACE_THREE_JS={Path.cwd()}/prefix/{module}"] if folder == "elsewhere" else []
    wanted = {"three.library.js": MODULE, "three.core.js": "core", "copyright": "c"}
    assert page_files(files, *given) == wanted


def test_none_is_no_error(capfd):
    assert page_files({}, "-DHEADRACE_THREE_JS=OFF") == {"three.library.js": ""}
    assert "no 3-D view" in capfd.readouterr().err


def test_a_wrong_path_is_an_error(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        page_files({}, "-DHEADRACE_THREE_JS=/missing.js")
    assert "/missing.js" in capfd.readouterr().err
