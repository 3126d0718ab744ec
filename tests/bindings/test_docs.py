"""The docs' samples run as they are printed, with --overwrite, but for the two tables below."""

import json
import re
import sys
from pathlib import Path

import headrace
import media
import numpy as np
import pytest
import sound_cards
from doc_inputs import make_inputs_for
from installed import BUILD, shell

CANNOT_RUN = {
    r"^make ": "this suite is a part of `make test`, and the fuzzer runs for minutes",
    r"(^| )training/": "training takes public footage, PyTorch and a GPU",
    r"^bench/": "a benchmark takes minutes, gigabytes and its peers",
    r"/media/cdrom": "it needs a drive",
    r"score-restore": "it takes public footage, and minutes",
    r"rtsp://": "it needs a camera, as in the suite of cameras",
    r"--backend cuda|--decoder gpu": "it needs a GPU",
}
SHORTENED = {
    r"--view\b": "--view 0",
    r" --realtime| --paused": "",
    r"--start 10:00 --audio eng": "--start 0.1 --audio 1",
    r"smoke (.*--view)": r"smoke --steps 2 \1",
    r"simulate (.*--view)": r"simulate --seconds 0.1 \1",
    r" --duration \S+": "",
    r"(beam \w+ alsa:\S+)": r"\1 --duration 0.5",
    r"(smoke .*--steps) \d+": r"\1 2",
    r"headrace bench\b": "headrace bench --jobs smoke --backend cpu --seconds 0.05",
}
STAND_INS = """
export SDL_VIDEODRIVER=offscreen SDL_AUDIODRIVER=dummy
arecord() { ffmpeg -v error -f s16le -ar 16000 -ac 6 -i /dev/urandom -t 0.2 -f wav -; }
aplay() { test "$(wc -c)" -gt 0; }
x264() { test "$(wc -c)" -gt 0; }
"""
COMPILES_A_KERNEL = """
#include <fstream>
#include <headrace/operator.hpp>
struct Compiles : headrace::Operator {
  headrace::Contract declare(const headrace::Format& input) override { return {input}; }
  void prepare(headrace::Compute& compute) override {
    std::ifstream file("kernel");
    compute.compile<headrace::Shape>(std::string(std::istreambuf_iterator(file), {}), "difference");
  }
  void process(const headrace::Window&, headrace::Output&, headrace::Compute&) override {}
};
int main() { headrace::Stream({headrace::Type::u8, {{8, 8}}}, {std::make_shared<Compiles>()}); }
"""


def samples_in(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    # With no language, a block is a diagram or what a program prints. The plug-in's tests run vpy.
    return [(language, text) for language, text in blocks if language not in ("", "vpy")]


def run_commands(text):
    for line in text.replace("\\\n", "").splitlines():
        if any(re.search(pattern, line) for pattern in CANNOT_RUN):
            continue
        for pattern, shorter in SHORTENED.items():
            line = re.sub(pattern, shorter, line)
        line = re.sub(r"^python3 ", f"{sys.executable} ", line)
        # Each line is a sample of its own, and may write what an earlier one did.
        command = f'headrace() {{ {media.HEADRACE} "$@" --overwrite; }}'
        shell(f"{STAND_INS}{command}\n{line.removeprefix('build/bin/')}")


def run_cpp(text):
    Path("sample.cc").write_text(text)
    shell("c++ -std=c++20 sample.cc $(pkg-config --cflags --libs headrace) && ./a.out")


def run_kernel(text):
    if "KERNEL" not in text:
        assert not headrace.apply(np.ones((3, 4, 4)), kernel=text, border="nearest").any()
        return
    Path("kernel").write_text(text)
    run_cpp(COMPILES_A_KERNEL)


def use_json(text):
    value = json.loads(text)
    if "emitters" in value:
        assert headrace.smoke(2, size=(32, 32), scene=value).any()
    elif "watch" in value:
        assert headrace.motion(np.zeros((2, 108, 192), "u1"), regions=value).events == []
    else:
        sound = headrace.beam_simulate(0.1, 16000, array="respeaker", direction=(0, 0))
        assert headrace.beam_locate(sound, 16000, array="respeaker")[0].keys() == value.keys()


def compile_filter(text):
    Path("filter.cc").write_text(text)
    shell(f"c++ -std=c++20 -fsyntax-only -I {media.ROOT}/src filter.cc")


RUNNERS = {
    "sh": run_commands,
    "cpp": run_cpp,
    "c++": compile_filter,
    "c": run_kernel,
    "json": use_json,
}
PAGES = [media.ROOT / "README.md", *sorted((media.ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", list(filter(samples_in, PAGES)), ids=lambda page: page.name)
def test_a_pages_samples(page, monkeypatch):
    samples = samples_in(page)
    make_inputs_for(page, "".join(text for _, text in samples))
    if any("alsa:" in text for _, text in samples):
        monkeypatch.setenv(*sound_cards.talker_at_a_respeaker(BUILD / "bin").popitem())
    for language, text in samples:
        if language != "python":
            RUNNERS[language](text)
    # A page's Python goes on from one sample to the next.
    if script := "\n".join(text for language, text in samples if language == "python"):
        Path("sample.py").write_text(script)
        shell(f"{sys.executable} sample.py")
