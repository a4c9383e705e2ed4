"""What can be checked of the CUDA path with no GPU. On a GPU, test_lookup.py runs against the real thing."""

import ctypes
import shutil
import subprocess
from pathlib import Path

import pytest
import torch

from lutbench import native, ops
from lutbench.ops import cuda, launch, reference

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def built_emulator(tmp_path_factory):
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    library = tmp_path_factory.mktemp("cuda") / "emulator.so"
    source = Path(__file__).with_name("cuda_emulator.cpp")
    subprocess.run(["c++", "-std=c++17", "-shared", "-fPIC", source, "-o", library], check=True)
    return ctypes.CDLL(str(library))


@pytest.fixture
def emulator(built_emulator, monkeypatch):
    """The CUDA kernels' source, in place of both libraries."""
    monkeypatch.setattr(native, "library", lambda: built_emulator)
    monkeypatch.setattr(native, "load", lambda name: built_emulator)
    cuda.passes_check.cache_clear()
    return built_emulator


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_built_a_library_that_loads_without_a_driver():
    assert native.load("cuda") is not None


@pytest.mark.parametrize(
    ("grid", "batch", "tables", "pixels", "brightness"),
    [
        ((5,), 3, 3, 70, 1.0),
        ((4, 4, 4), 1, 1, 1061, 1.1),
        ((9, 9, 9), 3, 1, 45, 0.15),
        ((2, 3, 3, 3), 3, 3, 33, 1.1),
        ((2, 2, 2), 2, 2, 2100, 1.0),
    ],
)
def test_emulated_kernels_match_the_reference(emulator, grid, batch, tables, pixels, brightness):
    torch.manual_seed(0)
    x = (torch.rand(batch, pixels, max(3, len(grid))) * brightness).transpose(1, 2)
    table, grad_y = torch.rand(tables, 3, *grid), torch.randn(batch, 3, pixels)
    leaves = x.clone().requires_grad_(), table.clone().requires_grad_()
    y = reference.lookup(*leaves, False)
    found = launch.forward(x, table, False), *launch.backward(grad_y, x, table, False, True, True)
    torch.testing.assert_close(found, (y, *torch.autograd.grad(y, leaves, grad_y)), rtol=1e-5, atol=5e-5)


def test_a_warp_of_dark_pixels_makes_one_atomic_for_each_corner(emulator):
    x, table = torch.rand(1, 3, 64) * 0.01, torch.rand(1, 3, 9, 9, 9)
    launch.backward(torch.ones_like(x), x, table, False, False, True)
    assert emulator.atomics_in_last_launch() == 2 * 8 * 3


def test_first_use_check_passes_good_kernels_whatever_the_callers_mode(emulator, caplog):
    with torch.inference_mode(), torch.autocast("cpu"):
        assert cuda.passes_check(CPU)
    assert not caplog.records


def test_first_use_check_rejects_wrong_results_and_says_so_once(emulator, monkeypatch, caplog):
    forward = launch.forward
    monkeypatch.setattr(launch, "forward", lambda *arguments: forward(*arguments).flip(1))
    assert not cuda.passes_check(CPU) and not cuda.passes_check(CPU)
    assert caplog.text.count("results differ") == 1


@pytest.mark.skipif(torch.cuda.is_available() or not shutil.which("nvcc"), reason="needs nvcc and no GPU")
def test_a_failed_launch_is_an_error_with_the_runtimes_reason():
    assert ops.backend("cuda") == "torch"
    with pytest.raises(RuntimeError, match=r"CUDA.*(driver|device)"):
        native.call_cuda("forward", native.abi.Job(samples=1, pixels=1, tables=1, axes=1, size=2), 0, 0, 0)
