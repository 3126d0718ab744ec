"""The numbers that the networks share with their kernels."""

import re
from pathlib import Path

FILTERS = Path(__file__).resolve().parents[1] / "src/filters"


def constants_in(header: str) -> dict[str, int]:
    found = re.findall(r"\b(k\w+) = (\d+)\b", (FILTERS / header).read_text())
    return {name: int(value) for name, value in found}


MC = constants_in("deinterlace/mc/kernels/parameters.h")
DENOISE = constants_in("denoise/kernels/parameters.h")
CADENCE = {
    **constants_in("deinterlace/content/kernels/parameters.h"),
    **constants_in("deinterlace/content/readings.h"),
    **constants_in("deinterlace/content/reader.h"),
}
