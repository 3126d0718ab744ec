import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from desktop import Desktop
from media import backends
from scratch import private_caches, work_in_a_scratch_folder  # noqa: F401


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    with Desktop(tmp_path_factory.mktemp("desktop")) as started:
        yield started


@pytest.fixture(params=backends())
def backend(request):
    return f"--backend {request.param}"
