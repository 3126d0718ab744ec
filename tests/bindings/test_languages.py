"""The examples and the bindings, built outside the source tree against the installed library."""

import re
import shutil
import sys
from pathlib import Path

import headrace
import media
import numpy as np
from clips import assert_same_planes, interlaced, read_y4m
from installed import BUILD, run_d, run_java, shell

HERE = Path(__file__).parent
EXAMPLES = media.ROOT / "examples"


def test_the_cpp_examples_operator_is_a_median_of_three_and_keeps_the_sound():
    shutil.copytree(EXAMPLES / "cpp", "example")
    shell(
        "cmake -S example -B built -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror'; cmake --build built"
    )
    interlaced()
    media.ffmpeg("-i in.y4m", media.tone(0.8), "-c:v ffv1 -c:a flac in.mkv")
    shell("built/denoise in.mkv out.mkv")
    media.ffmpeg("-i out.mkv out.y4m")
    media.ffmpeg("-i in.y4m -vf bwdif plain.y4m")
    padded = [np.concatenate([plane[:1], plane, plane[-1:]]) for plane in read_y4m("plain.y4m")]
    expected = [np.median([plane[:-2], plane[1:-1], plane[2:]], axis=0) for plane in padded]
    assert_same_planes(read_y4m("out.y4m"), expected)
    assert media.sound("out.mkv") == media.sound("in.mkv")


def test_the_c_example():
    flags = "-std=c99 -pedantic -Wall -Wextra -Werror $(pkg-config --cflags --libs headrace)"
    shell(f"cc {EXAMPLES}/c/deinterlace.c -o example {flags}")
    luma = interlaced()[0]
    expected = headrace.deinterlace(luma, content="video", field_order="tff")
    assert shell("./example 96 64", input=luma.tobytes()) == expected.tobytes()


def test_the_java_examples_smoke_rises():
    rows = list(map(int, re.findall(r"row (\d+)", run_java(EXAMPLES / "java/Smoke.java"))))
    fields = headrace.smoke(120, size=(64, 96), every=30).sum(axis=2)
    assert rows == [round(np.average(np.arange(96), weights=field)) for field in fields]
    assert rows == sorted(set(rows))


def test_the_d_examples_beam_hears_its_tone():
    across = abs(np.exp(2j * np.pi * 1500 * np.arange(8) * 0.04 / 343).mean())
    decibels = int(re.search(r"(\d+) dB", run_d(EXAMPLES / "d/steer.d"))[1])
    assert decibels == round(-20 * np.log10(across))


def test_the_python_examples_beam_keeps_its_source():
    printed = shell(f"{sys.executable} {EXAMPLES}/steer_live.py").decode()
    assert re.findall(r"(\S+) dB", printed) == ["-20"] * 3


def test_the_java_binding():
    assert run_java(HERE / "Checks.java") == "passed\n"


def test_the_d_binding():
    assert run_d(HERE / "checks.d") == "passed\n"


def test_the_library_exports_its_headers_functions_and_no_other_names():
    exported = shell("nm -DC --defined-only $PREFIX/lib/libheadrace.so").decode().splitlines()
    names = {re.split(r"[(@\[]", line[19:])[0] for line in exported} - {"HEADRACE_1"}
    header = (media.ROOT / "include/headrace/headrace.h").read_text()
    in_c = {name for name in names if "headrace::v2::" not in name}
    assert in_c == set(re.findall(r"(headrace_\w+)\(", header))


def test_the_deb_deinterlaces():
    here = Path.cwd()
    shell(f"cd {BUILD}; cpack -B {here}/made; dpkg-deb -x {here}/made/*.deb {here}/root")
    assert "libavcodec" in shell("dpkg-deb -f made/*.deb Depends").decode()
    assert list(Path("root/usr").glob("lib/**/cmake/headrace/headrace-config.cmake"))
    interlaced()
    shell("root/usr/bin/headrace deinterlace in.y4m out.y4m --method bwdif")
    assert media.pictures("out.y4m") == media.pictures("in.y4m", "bwdif")
