# scripts/generate.py makes this from the filters' descriptors.

from typing import Any, Unpack

import headrace
from headrace import options

def crop(shape: Any, dtype: Any = ..., *, fps: options.Rate = ..., bit_depth: int = ..., properties: headrace.Properties | None = ..., **settings: Unpack[options.Crop]) -> headrace.Stream: ...
def scale(shape: Any, dtype: Any = ..., *, fps: options.Rate = ..., bit_depth: int = ..., properties: headrace.Properties | None = ..., **settings: Unpack[options.Scale]) -> headrace.Stream: ...
def format(shape: Any, dtype: Any = ..., *, fps: options.Rate = ..., bit_depth: int = ..., properties: headrace.Properties | None = ..., **settings: Unpack[options.Format]) -> headrace.Stream: ...
