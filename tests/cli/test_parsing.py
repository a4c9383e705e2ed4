import argparse

import pytest

from lutbench.cli import COMMANDS, main
from lutbench.cli.parsing import Parser


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_uses_the_shared_parser(command, monkeypatch):
    def stop(parser, *_):
        raise SystemExit(type(parser))

    monkeypatch.setattr(argparse.ArgumentParser, "print_help", stop)
    with pytest.raises(SystemExit) as stopped:
        main([command, "--help"])
    assert issubclass(stopped.value.code, Parser)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("apply a.png b.png --lut a.cube --crf 10 --crf=20", "--crf"),
        ("test --ckpt_path a.ckpt --ckpt_path b.ckpt", "--ckpt_path"),
        ("fit --data.root a --data.init_args.root b", "--data.root"),
    ],
)
def test_an_option_with_two_values_is_refused(cli, command, option):
    assert f"{option} is given twice" in cli(*command.split(), status=2).err


def test_what_can_use_both_may_be_repeated(cli, tiny):
    scales = "--model.lr_scales={bases: 2}", "--model.lr_scales={prior: 3}"
    same = "--model.min_lr", "-1e-3", "--model.min_lr=-1e-3"
    out = cli("fit", *tiny, *scales, *same, "--print_config").out
    assert all(line in out for line in ("bases: 2.0", "prior: 3.0", "min_lr: -0.001"))
