"""Fixtures that keep tests apart, for a conftest.py to import."""

import os
import shutil

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    """PoCL's kernel cache is not safe between processes, so each works on a copy."""
    cache = tmp_path_factory.mktemp("pocl")
    if os.path.isdir(compiled := os.environ.get("POCL_CACHE_DIR", "")):
        shutil.copytree(compiled, cache, dirs_exist_ok=True)
    os.environ["POCL_CACHE_DIR"] = str(cache)
    os.environ["HEADRACE_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(autouse=True)
def work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
