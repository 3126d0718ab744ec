"""Machines whose only GPUs are those of faulty_cuda.cc and faulty_opencl.cc in tests/support."""

import os
from pathlib import Path

import pytest


def machine(folder, cuda="absent", opencl=None):
    """The environment for the drivers in a build's `bin`. Those files say what the words mean."""
    cuda_folder, opencl_driver = Path(folder, "faulty_cuda"), Path(folder, "libfaulty_opencl.so")
    if not opencl_driver.exists():
        pytest.skip(f"needs {opencl_driver}, which is built with the tests")
    if cuda != "absent" and not (cuda_folder / "libcuda.so.1").exists():
        pytest.skip("needs a build with CUDA")
    vendors = Path("vendors").resolve()
    vendors.mkdir(exist_ok=True)
    if opencl is not None:
        (vendors / "faulty.icd").write_text(f"{opencl_driver}\n")
    libraries = filter(None, [str(cuda_folder), os.environ.get("LD_LIBRARY_PATH")])
    return os.environ | {
        "LD_LIBRARY_PATH": ":".join(libraries),
        "OCL_ICD_VENDORS": str(vendors),
        "FAULTY_CUDA": cuda,
        "FAULTY_OPENCL": opencl or "",
    }
