import json
import pickle

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from lutbench.spec.sharing import without_paths
from lutbench.spec.yaml_files import parse_yaml, yaml_text

BOMB = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))
CHAIN = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(60))


@pytest.mark.parametrize("text", ["on", "no", "1.10", "007", "0", "1e-3", "24:00:00", "04:00:00", "2024-13-01", "="])
def test_keys_and_values_stay_as_typed(text):
    read = parse_yaml(f"{text}: {text}", "text")
    for same in (read, pickle.loads(pickle.dumps(read)), parse_yaml(yaml_text(read), "again")):
        assert {key: str(value) for key, value in same.items()} == {text: text}


def test_merge_keys_work():
    text = "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b], y: 3}"
    assert parse_yaml(text, "text") == yaml.safe_load(text)


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("abn01.:- ", max_size=6)


@given(st.dictionaries(st.text("abno01.", min_size=1), st.recursive(scalars, st.lists, max_leaves=5)))
def test_what_is_written_reads_back(config):
    assert parse_yaml(yaml_text(config), "text") == config


def test_each_setting_gets_the_type_that_it_wants(cli, tiny, tmp_path):
    (tmp_path / "old.yaml").write_text(
        "name: 1.10\ntest_after_fit: yes\ntrainer: {enable_progress_bar: off, gradient_clip_val: 1e-1, logger: no}\n"
        "model: {lr: 1e-3, steady: on, betas: [0.90, 0.99]}\n"
        "data: {class_path: Darkened, root: 2024, only: [007, 1.10]}"
    )
    config = yaml.safe_load(cli("fit", *tiny, "--config", tmp_path / "old.yaml", "--print_config").out)
    model, data, trainer = config["model"]["init_args"], config["data"]["init_args"], config["trainer"]
    assert (config["name"], data["root"], data["only"]) == ("1.10", "2024", ["007", "1.10"])
    assert (model["lr"], model["betas"], trainer["gradient_clip_val"]) == (0.001, [0.9, 0.99], 0.1)
    assert config["test_after_fit"] is model["steady"] is True
    assert trainer["enable_progress_bar"] is trainer["logger"] is False


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "limit of 10,000 keys and values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 5000}]", "limit of 10,000"),
        ("a: " + "[" * 5000 + "]" * 5000, "limit of 32 levels"),
        (CHAIN, "limit of 32 levels"),
        ("a." * 400 + "a: 1", "limit of 32 levels"),
        ("model: &m\n  generator: *m", "line 2: *m is inside"),
        ("a: *nothing", "undefined alias"),
        ("a: " + "9" * 5000, "cannot be read"),
        ("[a]: 1", "a key must be a name"),
        ("#" * 300_000, "limit of 256 kB"),
        (f"base: [{'wandb, ' * 100}]", "more than 32 files"),
    ],
    ids=range(11),
)
def test_a_file_past_a_limit_gets_one_line(cli, tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    [line] = cli("fit", "--config", tmp_path / "a.yaml", "--print_config", status=1).err.splitlines()
    assert message in line


def test_a_flag_has_the_same_limits(cli):
    assert "limit of 32 levels" in cli("fit", "--model.lr_scales", "[" * 100, status=1).err


@pytest.mark.parametrize(
    "text",
    [
        "-c/home/ann/secret/a.yaml",
        "--trainer.callbacks+=/home/ann/secret/a.yaml",
        "{class_path: LOL, root: /home/ann lee/secret/a.yaml}",
        '--data={"root":"/home/ann/secret/a.yaml"}',
        "--data={root:/home/ann/secret/a.yaml}",
        "[PSNR,~/secret/a.yaml]",
        r"{root: C:\Users\ann\secret\a.yaml}",
        "there is no file /home/ann/secret/a.yaml here",
        "file:///home/ann/secret/a.yaml",
    ],
)
def test_a_path_is_cut_wherever_it_stands(text):
    shared = json.dumps(without_paths({text: [text]}))
    assert "ann" not in shared
    assert "secret" not in shared
    assert shared.count(".../a.yaml") == 2


@pytest.mark.parametrize("text", ["wavelut/fast", "data/lol", "a / b", "https://a.org/b/c", ".../a", "(a)/2", "~3 dB"])
def test_other_text_is_left_alone(text):
    assert without_paths(text) == text
