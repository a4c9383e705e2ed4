"""Builds ext/ into plain shared libraries, which need neither Python's headers nor torch's.

Each is optional: without a compiler the package installs all the same, and runs on torch and NumPy.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError


def words(variable, default=""):
    return [word.strip('"') for word in shlex.split(os.environ.get(variable, default), posix=os.name != "nt")]


def compiler_says(option):
    try:
        return subprocess.run([*COMPILER, option], capture_output=True, text=True).stdout
    except OSError:
        return ""


COMPILER = words("CXX", "c++")
# Such as x86_64-linux-gnu, arm64-apple-darwin24 or x86_64-w64-mingw32. It is not this machine when cross-compiling.
TARGET = compiler_says("-dumpmachine")
FOR_WINDOWS = "mingw" in TARGET or "windows" in TARGET
CXX = [
    *COMPILER,
    *("-std=c++17", "-O3", "-shared", "-pthread"),
    # Python does not look on PATH for the DLLs of MinGW's runtime, so they are linked in.
    *(["-static"] if FOR_WINDOWS else ["-fPIC", "-fvisibility=hidden"]),
    # Lets clamps vectorise. Unlike -ffast-math it keeps the meaning of NaN, which the kernels rely on.
    "-fno-trapping-math",
    *words("LUTBENCH_CXXFLAGS"),
]
AVX2 = ["-mavx2", "-mfma", "-mtune=haswell"]
if FOR_WINDOWS and "clang" not in compiler_says("--version"):
    # There GCC spills AVX registers as if the stack were aligned for them, which it is not (GCC bug 54412).
    AVX2.append("-Wa,-muse-unaligned-vector-move")
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
# Machine code for Turing to Hopper, and PTX, which the driver compiles for newer GPUs.
CODES = {75: "sm_75", 80: "sm_80", 90: "[sm_90,compute_90]"}
ARCHITECTURES = " ".join(f"-gencode=arch=compute_{number},code={code}" for number, code in CODES.items())
NVCC = [
    *("nvcc", "-std=c++17", "-O3", "-shared", "-cudart=static", "-Xcompiler=-fPIC,-fvisibility=hidden"),
    "--threads=0",
    *words("LUTBENCH_NVCCFLAGS", ARCHITECTURES),
]


def library(name, source, command):
    headers = sorted(map(str, Path("ext").rglob("*.h")))
    return Extension(f"lutbench.native.lib{name}", [source], depends=headers, extra_compile_args=command, optional=True)


def libraries():
    # The slowest starts first. On Windows nvcc needs Microsoft's compiler, which lacks GCC's extensions.
    if shutil.which("nvcc") and "linux" in TARGET and not os.environ.get("LUTBENCH_NO_CUDA"):
        yield library("cuda", "ext/cuda/library.cu", NVCC)
    yield library("portable", "ext/cpu/library.cpp", CXX)
    if TARGET.startswith(("x86_64", "amd64")):
        yield library("avx2", "ext/cpu/library.cpp", CXX + AVX2)
        yield library("avx512", "ext/cpu/library.cpp", CXX + AVX512)


class BuildLibraries(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or len(self.extensions)

    def get_ext_filename(self, fullname):
        """The same on every system: ctypes loads a library by its path, whatever its suffix."""
        return str(Path(*fullname.split("."))) + ".so"

    def build_extension(self, ext):
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        try:
            subprocess.run([*ext.extra_compile_args, *ext.sources, "-o", target], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise CompileError(str(error)) from error

    def copy_file(self, infile, outfile, *args, **kwargs):
        """Replace a library in one step: running programs may be loading it."""
        Path(shutil.copy(infile, f"{outfile}.partial")).replace(outfile)
        return outfile, True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self):
        return "py3", "none", super().get_tag()[2]


setup(
    packages=[*find_packages(include=["lutbench", "lutbench.*"]), "lutbench_configs"],
    ext_modules=list(libraries()),
    cmdclass={"build_ext": BuildLibraries, "bdist_wheel": WheelForAnyPython},
)
