"""No job destroys what it was not asked to replace."""

import os
import resource
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_same, identity_map, noise, saved
from copying import SHAPE, UNCHANGED, copy
from jobs import ending_of, started, wait_until
from media import headrace, remap, simulate

RAW = noise(SHAPE, "u2", seed=1)
PIPED = "--shape 21x34 --dtype u16 --backend cpu"


@pytest.fixture
def frames():
    np.save("same.map", identity_map(*SHAPE[1:]))
    return saved("in.npy", noise(SHAPE, "u2"))


def contents(name="scan.nxs"):
    found = {}
    with h5py.File(name) as file:
        assert file["entry"].attrs["title"] == "a sample"
        file.visititems(lambda path, one: found.update({path: one[()]} if "/" in path else {}))
    return found


class TestAddingADataset:
    @pytest.fixture(autouse=True)
    def make_file(self, frames):
        with h5py.File("scan.nxs", "w") as file:
            file["entry/raw"] = RAW
            file["entry"].attrs["title"] = "a sample"
        Path("scan.nxs").chmod(0o640)
        self.before = Path("scan.nxs").read_bytes()

    def is_untouched(self):
        return Path("scan.nxs").read_bytes() == self.before

    def test_the_rest_is_kept(self, frames):
        copy("in.npy scan.nxs:/results/first")
        copy("scan.nxs:/entry/raw scan.nxs:/entry/second")
        found = contents()
        assert sorted(found) == ["entry/raw", "entry/second", "results/first"]
        assert_same(np.stack([found[path] for path in sorted(found)]), np.stack([RAW, RAW, frames]))
        assert Path("scan.nxs").stat().st_mode & 0o777 == 0o640
        assert not list(Path().glob("*partial*"))

    def test_so_are_its_attributes_whatever_it_is_called(self, frames):
        Path("scan.nxs").rename("scan.emd")
        os.setxattr("scan.emd", "user.owner", b"beamline")
        copy("in.npy scan.emd:/entry/new")
        assert_same(contents("scan.emd")["entry/new"], frames)
        assert os.getxattr("scan.emd", "user.owner") == b"beamline"

    @pytest.mark.parametrize("name", ["scan.nxs", "scan.emd"])
    def test_an_option_may_name_the_inputs_dataset(self, name):
        copy("in.npy scan.nxs:/entry/other")
        Path("scan.nxs").rename(name)
        options = "--dataset entry/raw --overwrite"
        for _ in range(2):
            copy(name, "out.h5", options)
        assert "also the input" in copy(name, f"{name}:/entry/raw", options, status=1).messages

    def test_only_a_dataset_that_exists_needs_overwrite(self, frames):
        assert "--overwrite" in copy("in.npy scan.nxs:/entry/raw", status=1).messages
        assert self.is_untouched()
        copy("in.npy scan.nxs:/entry/raw --overwrite")
        assert_same(contents()["entry/raw"], frames)

    @pytest.mark.parametrize(
        ("names", "cause"),
        [
            ("in.npy scan.nxs:/entry", "is a group"),
            ("in.npy scan.nxs:/entry/raw/more", "is a dataset"),
            ("scan.nxs scan.nxs:/entry/raw", "also the input"),
            ("scan.nxs:entry/raw scan.nxs://entry/./raw", "also the input"),
            ("scan.nxs:/entry/raw scan.nxs", "also the input"),
            ("in.npy scan.nxs:", "names no dataset"),
        ],
    )
    def test_what_is_never_replaced(self, names, cause):
        assert cause in copy(names, "--overwrite", status=(1, 2)).messages
        assert self.is_untouched()

    def test_a_file_of_another_kind_is_left(self):
        Path("notes.h5").write_text("not HDF5")
        assert "HDF5" in copy("in.npy notes.h5:/data --overwrite", status=1).messages
        assert Path("notes.h5").read_text() == "not HDF5"

    def test_a_file_that_is_being_written_is_refused(self):
        with h5py.File("scan.nxs", "a"):
            assert "open for writing" in copy("in.npy scan.nxs:/new", status=1).messages

    def test_a_failed_job_changes_nothing(self, frames):
        np.save("other.npy", frames[:, :5])
        copy("in.npy other.npy scan.nxs:/new", status=1)
        assert self.is_untouched()

    def test_without_room_for_the_whole_the_result_is_set_aside(self, frames):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(self.before) + 1000,) * 2)

        with h5py.File("scan.nxs", "a") as file:
            file["entry/large"] = np.zeros(20_000)
        self.before = Path("scan.nxs").read_bytes()
        result = copy("in.npy scan.nxs:/new --backend cpu", preexec_fn=limit, status=1)
        assert "scan.partial.nxs" in result.messages
        assert self.is_untouched()
        with h5py.File("scan.partial.nxs") as file:
            assert_same(file["new"][()], frames)

    def test_a_kill_changes_nothing(self, frames):
        with started(["remap", *f"- scan.nxs:/new {PIPED} {UNCHANGED}".split()]) as process:
            process.stdin.write(frames.tobytes() * 100)
            wait_until(lambda: any(one.stat().st_size > 5000 for one in Path().glob("*.partial")))
            process.kill()
            assert ending_of(process)[0] == -signal.SIGKILL
        assert self.is_untouched()

    def test_jobs_that_overlap_each_add_theirs(self, frames):
        with started(["remap", *f"- scan.nxs:/entry/slow {PIPED} {UNCHANGED}".split()]) as process:
            process.stdin.write(frames.tobytes())
            wait_until(lambda: list(Path().glob("*.partial")))
            remap("in.npy scan.nxs:/entry/quick", UNCHANGED)
            process.stdin.close()
            assert process.wait() == 0
        assert sorted(contents()) == ["entry/quick", "entry/raw", "entry/slow"]


def assert_last_is_kept(job, names, *options):
    before = Path(names[-1]).read_bytes()
    for flag in ("", "--overwrite"):
        assert "output left out" in headrace(job, names, *options, flag, status=2).messages
    assert Path(names[-1]).read_bytes() == before


@pytest.mark.parametrize(
    "names",
    [
        "f_000.tif f_001.tif f_002.tif f_003.tif",
        "f1.tif f10.tif f2.tif",
        "f1.tif f2.tif",
        "dark.tif flat.tif sample.tif",
        "run1/data.tif run2/data.tif run3/data.tif",
    ],
)
@pytest.mark.parametrize("job", [f"remap {UNCHANGED}", "apply --expr in(x,y)"])
def test_the_last_name_of_a_glob_is_no_output(frames, job, names):
    for name, frame in zip(names.split(), frames, strict=False):
        Path(name).parent.mkdir(exist_ok=True)
        tifffile.imwrite(name, frame)
    command, options = job.split(" ", 1)
    assert_last_is_kept(command, names.split(), options)


@pytest.mark.parametrize("job", ["steer --azimuth 0", "map --grid=-1,1,-1,1,1,0.5"])
def test_nor_is_a_microphones_file(job):
    names = [f"mic{number}.wav" for number in range(1, 5)]
    for name in names:
        simulate(name, "--array line:1:0.1 --direction 0,0 --seconds 0.1")
    command, _, options = job.partition(" ")
    assert_last_is_kept(f"beam {command}", names, options, "--array line:3:0.1")


@pytest.mark.parametrize("flag", ["--overlay", "--stats"])
@pytest.mark.parametrize("stems", ["cam1 cam2", "door gate yard"])
def test_nor_is_a_cameras_file(two_things, flag, stems):
    names = [f"{stem}.y4m" for stem in stems.split()]
    for name in names:
        Path(name).write_bytes(two_things.read_bytes())
    result = headrace("motion --overwrite", flag, names, status=2)
    assert "output left out" in result.messages
    assert Path(names[0]).read_bytes() == two_things.read_bytes()


def test_a_job_can_be_run_again(frames):
    for number, frame in enumerate(frames):
        np.save(f"f{number}.npy", frame)
    inputs = [f"f{number}.npy" for number in range(7)]
    for output in ("f_all.npy", "f7.npy"):
        copy(inputs, output, "--frames 2")
        copy(inputs, output, "--overwrite")
        assert_same(np.load(output), frames)


def test_a_name_with_a_dot_is_the_output(frames):
    np.save("f1.npy", frames)
    np.save("f2.npy", frames[:2])
    assert_last_is_kept("remap", ["f1.npy", "f2.npy"], UNCHANGED)
    copy("f1.npy ./f2.npy --overwrite")
    assert_same(np.load("f2.npy"), frames)
