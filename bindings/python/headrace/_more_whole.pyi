# scripts/generate.py makes this from the filters' descriptors.

from typing import Any, Unpack

import headrace
from headrace import options

def crop(frames: headrace.Frames, *, fps: options.Rate = ..., bit_depth: int = ..., properties: headrace.Properties | None = ..., out: headrace.Frames = ..., **settings: Unpack[options.Crop]) -> Any: ...
def scale(frames: headrace.Frames, *, fps: options.Rate = ..., bit_depth: int = ..., properties: headrace.Properties | None = ..., out: headrace.Frames = ..., **settings: Unpack[options.Scale]) -> Any: ...
def format(frames: headrace.Frames, *, fps: options.Rate = ..., bit_depth: int = ..., properties: headrace.Properties | None = ..., out: headrace.Frames = ..., **settings: Unpack[options.Format]) -> Any: ...
