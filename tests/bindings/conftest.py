import os
import sys
from pathlib import Path

import pytest

# The command's helpers make the footage, and give the results that the library must equal.
sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from media import backends


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    """PoCL's kernel cache is not safe between processes."""
    os.environ["POCL_CACHE_DIR"] = str(tmp_path_factory.mktemp("pocl"))
    os.environ["HEADRACE_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(params=backends())
def backend(request):
    return request.param


@pytest.fixture(autouse=True)
def work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
