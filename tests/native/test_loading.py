import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lutbench import native
from lutbench.errors import LutbenchError

REPOSITORY = Path(__file__).resolve().parents[2]
needs_kernels = pytest.mark.skipif(not native.available(), reason="needs the compiled kernels")


@pytest.fixture
def libraries(tmp_path, monkeypatch):
    """An empty folder in place of the installed libraries."""
    monkeypatch.setenv("LUTBENCH_LIBRARIES", str(tmp_path))
    monkeypatch.delenv("LUTBENCH_BACKEND", raising=False)
    monkeypatch.setattr(native.log, "parent", native.logging.getLogger())
    for cached in native.load, native._choose:
        cached.cache_clear()
    yield tmp_path
    for cached in native.load, native._choose:
        cached.cache_clear()


@pytest.mark.skipif(not shutil.which("c++") or not Path("/proc/cpuinfo").exists(), reason="needs c++ and Linux")
def test_every_instruction_set_of_this_processor_was_built():
    flags = Path("/proc/cpuinfo").read_text().split()
    assert native.instruction_sets() == ["portable"] + ["avx2"] * ("avx2" in flags) + ["avx512"] * ("avx512bw" in flags)


def test_without_libraries_lookups_run_on_torch_and_say_so_once(libraries, caplog):
    import torch

    from lutbench import ops

    x, lut = torch.rand(1, 3, 5), torch.rand(1, 3, 2, 2, 2)
    for _ in range(2):
        assert torch.equal(ops.apply_lut(x, lut), ops.apply_lut_torch(x, lut))
    assert ops.backend() == "torch"
    assert caplog.text.count("not built") == 1


def test_a_damaged_library_is_reported_and_skipped(libraries, caplog):
    (libraries / "libportable.so").write_text("not a library")
    assert not native.available()
    assert "cannot load" in caplog.text


@needs_kernels
def test_a_stale_build_is_never_called(libraries, monkeypatch, caplog):
    shutil.copy(Path(native.__file__).with_name("libportable.so"), libraries)
    monkeypatch.setattr(native.abi, "VERSION", native.abi.VERSION + 1)
    assert not native.available()
    assert "another version" in caplog.text


def test_a_misspelt_backend_lists_the_choices(monkeypatch):
    monkeypatch.setenv("LUTBENCH_BACKEND", "trch")
    with pytest.raises(LutbenchError, match="Did you mean 'torch'"):
        native.backend()


def test_the_build_succeeds_without_a_compiler(tmp_path):
    pytest.importorskip("setuptools")
    command = [sys.executable, "setup.py", "build_ext", "--build-lib", tmp_path, "--build-temp", tmp_path]
    environment = os.environ | {"PATH": str(tmp_path), "CXX": "c++"}
    done = subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True, text=True, check=True)
    assert 'libportable" failed' in done.stderr
    assert not list(tmp_path.rglob("*.so"))
