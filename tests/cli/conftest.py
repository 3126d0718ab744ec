import pytest
from jobs import make_inputs
from media import REAL_FOOTAGE, TOP_FIRST, backends, ffmpeg, pattern
from scenes import TWO_THINGS, film
from scratch import private_caches, work_in_a_scratch_folder  # noqa: F401


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all that is for OpenCL, so that PoCL compiles each kernel once."""
    for item in items:
        if "opencl" in item.name:
            item.add_marker(pytest.mark.xdist_group("opencl"))


@pytest.fixture(params=backends())
def backend(request):
    return f"--backend {request.param}"


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Ten interlaced frames of Y4M."""
    path = tmp_path_factory.mktemp("clip") / "clip.y4m"
    ffmpeg(pattern(), "-vf", TOP_FIRST, path)
    return path


@pytest.fixture(scope="session")
def two_things(tmp_path_factory):
    """Six seconds of a yard, with motion from 1 to 3 s and from 4.6 to 5.4 s."""
    path = tmp_path_factory.mktemp("yard") / "yard.y4m"
    film(path, *TWO_THINGS)
    return path


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The folder of the inputs of jobs.py."""
    folder = tmp_path_factory.mktemp("data")
    make_inputs(folder)
    return folder


@pytest.fixture
def real():
    if not REAL_FOOTAGE.is_dir():
        pytest.skip(f"needs the public footage in {REAL_FOOTAGE}")
    return REAL_FOOTAGE
