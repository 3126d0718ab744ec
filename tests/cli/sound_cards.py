"""Machines whose only sound cards are those of tests/support/sound_card.cc."""

from pathlib import Path

import numpy as np
import pytest
from media import simulate

ARGUMENTS = "@args [ CARD DEV ] @args.CARD.type string @args.DEV.type integer"


def card(**settings):
    """A ReSpeaker that hears heard.raw, unless the settings say otherwise."""
    files = {name: str(Path(f"{name}.raw").resolve()) for name in ("heard", "played")}
    settings = {"channels": 6, "rate": 16000, "format": "S16_LE", **files, **settings}
    return "type sound_card " + " ".join(f"{key} {value!r}" for key, value in settings.items())


def machine(folder, hw=None, default=None):
    """The environment for the plug-in in a build's `bin`. Any hw: is that card, as is default."""
    plugin = Path(folder, "libsound_card.so").resolve()
    if not plugin.exists():
        pytest.skip(f"needs {plugin}, which is built with the tests")
    hw = hw or card()
    plug = f"type plug slave.pcm {{ {hw} }}"
    configuration = Path("asound.conf").resolve()
    configuration.write_text(
        f'pcm_type.sound_card.lib "{plugin}"\n'
        f"pcm.hw {{ {ARGUMENTS} {hw} }}\n"
        f"pcm.plughw {{ {ARGUMENTS} {plug} }}\n"
        f"pcm.default {{ {default or plug} }}\n"
        'namehint.pcm.array "hw:1,0|ReSpeaker"\n'
    )
    return {"ALSA_CONFIG_PATH": str(configuration)}


def talker_at_a_respeaker(folder):
    """A machine whose card hears a source at 70 degrees, as fast as it is read."""
    made = simulate("- --array respeaker --direction 70,0 --seconds 0.5 --rate 16000").stdout
    heard = np.pad(np.frombuffer(made, "f4").reshape(-1, 4), ((0, 0), (1, 1)))
    (heard * 32768).astype("i2").tofile("heard.raw")
    return machine(folder)
