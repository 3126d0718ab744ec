# scripts/generate.py makes this from the filters' descriptors.

from typing import Any, Unpack

import headrace
from headrace import options

def crop(*files: Any, **settings: Unpack[options.CropFiles]) -> headrace.Outcome: ...
def scale(*files: Any, **settings: Unpack[options.ScaleFiles]) -> headrace.Outcome: ...
def format(*files: Any, **settings: Unpack[options.FormatFiles]) -> headrace.Outcome: ...
