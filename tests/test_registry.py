# ruff: noqa: F811
import sys

import pytest

from lutbench import registry, spec
from lutbench.errors import LutbenchError
from lutbench.generators import Generator
from lutbench.losses import Loss
from lutbench.losses.pixel import MSE
from tests.fake_packages import LOSS, site  # noqa: F401

BROKEN = {
    "import error": ("import no_such_library", "ModuleNotFoundError: No module named 'no_such_library'"),
    "syntax error": ("def (", "SyntaxError"),
    "exits": ("raise SystemExit(3)", "SystemExit"),
    "no such class": ("", "has no attribute 'Bad'"),
    "not a class": ("Bad = 3", r"not a subclass of lutbench\.losses\.Loss"),
    "wrong base": ("from lutbench.priors import Prior as Bad", r"not a subclass of lutbench\.losses\.Loss"),
    "abstract": ("from lutbench.losses import Loss\nclass Bad(Loss): pass", "does not define forward"),
}


@pytest.mark.parametrize(("code", "reason"), BROKEN.values(), ids=BROKEN)
def test_a_broken_plugin_is_named_with_its_package_and_spares_the_others(site, code, reason):
    site.install("bad-pack", code, losses="Bad")
    site.install("good-pack", LOSS.format(name="Good"), losses="Good")
    with pytest.raises(LutbenchError, match=f"'Bad' from package bad-pack is broken: .*{reason}"):
        spec.build("Bad", Loss)
    assert spec.describe(spec.build("Good", Loss))["class_path"] == "Good"
    assert isinstance(spec.build("MSE", Loss), MSE)


def test_only_the_named_plugin_is_imported(site):
    site.install("idle-pack", LOSS.format(name="Idle"), losses="Idle")
    spec.describe(spec.build("MSE", Loss))
    assert "idle_pack" not in sys.modules


def test_a_built_in_keeps_its_name(site, caplog):
    site.install("a-rival", LOSS.format(name="MSE"), losses="MSE")
    assert type(spec.build("MSE", Loss)) is MSE
    assert "used by packages lutbench and a-rival" in caplog.text
    # Stored as plain "MSE", the rival would come back as the built-in.
    stored = spec.describe(spec.build("a_rival:MSE", Loss))
    assert type(spec.build(stored, Loss)).__module__ == "a_rival"


def test_two_packages_with_one_name_are_refused_until_one_is_chosen(site):
    for package in ("pack-a", "pack-b"):
        site.install(package, LOSS.format(name="Twin"), losses="Twin")
    with pytest.raises(LutbenchError, match=r"pack-a and pack-b: .* pack_a:Twin or pack_b:Twin"):
        spec.build("Twin", Loss)
    assert spec.describe(spec.build("pack_b:Twin", Loss))["class_path"] == "pack_b.Twin"


def test_a_name_of_another_group_says_where_it_is(site):
    site.install("typo-pack", LOSS.format(name="Stray"), loss="Stray")
    with pytest.raises(LutbenchError, match=r"typo-pack registers it under lutbench\.loss, not lutbench\.losses"):
        spec.build("Stray", Loss)
    with pytest.raises(LutbenchError, match="'MSE' is not a generator plugin"):
        spec.build("MSE", Generator)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(LutbenchError, match=r"Did you mean 'Charbonnier'\? Choose from: .*MSE"):
        registry.find("losses", "charbonier")


def test_arguments_without_annotations_take_their_defaults_type(site):
    site.install("plain-pack", LOSS.format(name="Plain"), losses="Plain")
    assert spec.build({"class_path": "Plain", "level": "1e-2"}, Loss).level == 0.01
    with pytest.raises(LutbenchError, match="level: expected float"):
        spec.build({"class_path": "Plain", "level": "high"}, Loss)


def test_an_annotation_that_only_type_checkers_see_is_reported(site):
    site.install("lazy-pack", LOSS.format(name="Lazy").replace("level=", "level: 'Later' = "), losses="Lazy")
    with pytest.raises(LutbenchError, match=r"lazy_pack\.Lazy.*'Later' is not defined"):
        spec.build("Lazy", Loss)


def test_local_files_with_similar_paths_stay_apart(tmp_path):
    (tmp_path / "a").mkdir()
    for name, path in (("First", "a/b.py"), ("Second", "a_b.py")):
        (tmp_path / path).write_text(LOSS.format(name=name))
        assert spec.describe(spec.build(f"{tmp_path / path}:{name}", Loss))["class_path"].endswith(f"{path}:{name}")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine.py", "say which class"),
        ("absent.py:Mine", "No such file"),
        ("mine.py:Other", "has no attribute 'Other'"),
        ("mine.py:Loss", "does not define forward"),
        ("os.getcwd", "not a subclass"),
    ],
)
def test_bad_names_of_local_code(name, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LOSS.format(name="Mine"))
    with pytest.raises(LutbenchError, match=message):
        spec.build(name, Loss)
