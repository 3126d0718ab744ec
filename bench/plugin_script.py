"""The VapourSynth script that plugin.py times."""

import json
import os

from vapoursynth import core
from vapoursynth_clips import read_y4m

if not hasattr(core, "headrace"):
    core.std.LoadPlugin(os.environ["PLUGIN"])
job = json.loads(os.environ["PLUGIN_JOB"])
clip = read_y4m(job["clip"])
core.std.SetVideoCache(clip, mode=1, fixedsize=True, maxsize=len(clip))
for _ in clip.frames():
    pass
looped = clip * max(job["frames"] // len(clip), 1)
getattr(core.headrace, job["function"])(looped, **job["options"]).set_output()
