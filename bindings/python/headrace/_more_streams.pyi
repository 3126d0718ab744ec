# scripts/generate.py makes this from the filters' descriptors.

from typing import Any, Unpack

import headrace
from headrace import options

