import pytest

from lutbench import native
from tests.media.tools import cycle_cube, identity_cube, make


@pytest.fixture(scope="session")
def identity(tmp_path_factory):
    return identity_cube(tmp_path_factory.mktemp("luts"))


@pytest.fixture(scope="session")
def cycle(tmp_path_factory):
    return cycle_cube(tmp_path_factory.mktemp("luts"))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Ten frames of H.264 with AAC audio."""
    return make(tmp_path_factory.mktemp("clips") / "clip.mp4", "-pix_fmt", "yuv420p", audio=True)


@pytest.fixture(params=["compiled", "numpy"])
def backend(request, monkeypatch):
    if request.param == "numpy":
        monkeypatch.setattr(native, "available", lambda: False)
    elif not native.available():
        pytest.skip("needs the compiled kernels")


@pytest.fixture
def apply(cli, identity):
    """`lutbench apply`, with an identity LUT unless another is given."""

    def run(source, output, *args, lut=identity, status=0):
        return cli("apply", source, output, "--lut", lut, *args, status=status)

    return run
