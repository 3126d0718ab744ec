import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from mock_cameras import RtspServer, film_loop
from scratch import private_caches, work_in_a_scratch_folder  # noqa: F401


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    return film_loop(tmp_path_factory.mktemp("footage"))


@pytest.fixture
def rtsp(footage, tmp_path_factory):
    if not shutil.which("mediamtx"):
        pytest.skip("needs mediamtx, or micromamba to get it")
    with RtspServer(tmp_path_factory.mktemp("rtsp"), footage) as server:
        yield server
