import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from media import backends
from scratch import private_caches, work_in_a_scratch_folder  # noqa: F401


@pytest.fixture(params=backends())
def backend(request):
    return request.param
