import pytest

from lutbench import spec
from lutbench.data import Dataset
from lutbench.errors import LutbenchError
from lutbench.spec.configs import load_config, named_configs
from lutbench.training import LUTModule

TEXT = "name: café\ntrainer:\n  max_steps: 3\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "a.yaml").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert load_config([tmp_path / "a.yaml"]) == {"name": "café", "trainer": {"max_steps": 3}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: 2\na: 3\n", "line 3: 'a' is set twice"),
        (b"a:\n\tb: 1\n", "line 2"),
        (b"- a\n", "key: value"),
        (TEXT.encode("cp1252"), "not UTF-8"),
        (b"version: 2\n", "config version 2"),
        (b"base: a.yaml\n", "its own base"),
        (b"base: wavelut/papre\n", "Did you mean 'wavelut/paper'"),
        (b"a: !!python/object/apply:os.getcwd []\n", "line 1"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(LutbenchError, match=message):
        load_config([tmp_path / "a.yaml"])


def test_a_base_is_found_beside_the_file(tmp_path):
    (tmp_path / "under.yaml").write_text("trainer: {max_steps: 1, devices: 1}")
    (tmp_path / "over.yaml").write_text("base: under.yaml\ntrainer: {max_steps: 2}")
    assert load_config([tmp_path / "over.yaml"]) == {"trainer": {"max_steps": 2, "devices": 1}}


@pytest.mark.parametrize("name", [name for name in named_configs() if name.startswith(("wavelut/", "ablations/"))])
def test_every_wavelut_config_fits_its_plugins(name):
    under = ["wavelut/fast", "wavelut/fast-data"] if "stage" in name else ["wavelut/paper"]
    config = load_config([name] if "class_path" in load_config([name]).get("model", {}) else [*under, name])
    assert spec.resolve(config["model"], LUTModule)["class_path"] == "WaveLUT"
    if config["data"]["class_path"] not in ("DemoPhotos", "Views", "FollowedCrops"):
        config["data"]["root"] = "somewhere"
    assert spec.resolve(config["data"], Dataset)["init_args"]["batch_size"] > 0
