import json
import struct

import pytest

from lutbench.experiments.experiment import Experiment
from lutbench.experiments.request import make_request


def decoded(journal):
    """The records of an offline W&B run: a LevelDB log of protocol buffers, in blocks of 32 kB."""
    from wandb.proto.wandb_internal_pb2 import Record

    content, position, pieces = journal.read_bytes(), 7, b""
    while position + 7 <= len(content):
        if (left := -position % 32768) in range(1, 7):
            position += left
            continue
        _, size, kind = struct.unpack_from("<IHB", content, position)
        pieces += content[position + 7 : position + 7 + size]
        position += 7 + size
        if kind in (1, 4):  # whole, or the last piece
            yield Record.FromString(pieces)
            pieces = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def test_wandb_logs_offline_into_the_run_folder(cli, tiny, pairs, tmp_path, monkeypatch, request):
    import wandb

    settings = {"MODE": "offline", "ERROR_REPORTING": "false", "RUN_GROUP": "study", "CACHE_DIR": str(tmp_path)}
    for name, value in settings.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    request.addfinalizer(wandb.teardown)
    folder = tmp_path / "run"
    cli("fit", *tiny, "--config", "wandb", "--trainer.logger.project=mine", "--run_dir", folder)
    [first] = folder.glob("wandb/offline-run-*")
    first = first.rename(first.with_name("before"))
    cli("fit", "--ckpt_path", folder / "last.ckpt", "--trainer.max_steps=6", "--test_after_fit=true")
    [second] = folder.glob("wandb/offline-run-*")

    runs = set()
    for part, steps in ((first, {0, 1, 2, 3}), (second, {4, 5})):
        records = list(decoded(next(part.glob("*.wandb"))))
        runs |= {(one.run.run_id, one.run.project, one.run.run_group) for one in records if one.HasField("run")}
        config = values(item for one in records for item in one.config.update)
        assert config["model"]["init_args"]["generator"]["init_args"]["size"] == 5
        assert str(pairs) not in json.dumps(config)
        rows = [values(one.history.item) for one in records if one.HasField("history")]
        assert {row["trainer/global_step"] for row in rows if "loss/pixel" in row} == steps
        pictures = [name for row in rows for name in row.get("val/pictures.filenames", [])]
        assert pictures
        assert all((part / "files" / name).read_bytes().startswith(b"\x89PNG") for name in pictures)
    [(_, project, group)] = runs
    assert (project, group) == ("mine", "study")
    [psnr] = [row["test/psnr"] for row in rows if "test/psnr" in row]
    assert psnr == pytest.approx(json.loads((folder / "result.json").read_text())["scores"]["psnr"])
    assert list(folder.glob("logs/*/metrics.csv"))


def test_tensorboard_gets_curves_and_pictures_across_a_resume(cli, tiny, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    cli("fit", *tiny, "--config", "tensorboard", "--run_dir", tmp_path)
    cli("fit", "--ckpt_path", tmp_path / "last.ckpt", "--trainer.max_steps=6")
    logged = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in logged.Scalars("loss/total")] == list(range(6))
    [tag] = logged.Tags()["images"]
    assert [event.step for event in logged.Images(tag)] == [2, 4, 6]


def test_a_resume_keeps_the_averaging_and_stays_offline(cli, tiny, tmp_path, monkeypatch):
    cli("fit", *tiny, "--config=wavelut/averaged", "--trainer.max_steps=1", "--run_dir", tmp_path)
    (tmp_path / "wandb/offline-run-1").mkdir(parents=True)
    monkeypatch.delenv("WANDB_MODE", raising=False)
    more = {"ckpt_path": str(tmp_path / "last.ckpt"), "trainer.callbacks+": "LearningRateMonitor"}
    trainer = Experiment(make_request("fit", ["wandb", more])).new_trainer("fit", tmp_path, [])
    assert {"EMAWeightAveraging", "LearningRateMonitor"} <= {type(one).__name__ for one in trainer.callbacks}
    assert trainer.logger._wandb_init["mode"] == "offline"
