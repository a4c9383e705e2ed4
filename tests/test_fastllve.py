import json

from lutbench.testing import write_pairs


def test_the_published_config_trains_with_the_published_parameter_count(cli, tmp_path):
    for seed, part in enumerate(["train", "test"]):
        write_pairs(tmp_path / part / "input", tmp_path / part / "target", ["1.png", "2.png"], (16, 16), seed)
    briefly = ["--trainer.max_steps=1", "--data.batch_size=1", "--test_after_fit=true"]
    cli("fit", "--config", "fastllve/paper", "--data.root", tmp_path, "--run_dir", tmp_path / "run", *briefly)
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert result["parameters"] == 11_106_848
    model = result["config"]["model"]["init_args"]
    assert model["generator"]["init_args"]["wavelet"] is None
    assert [name for name, loss in model["losses"].items() if loss] == ["pixel", "smooth", "monotone"]
