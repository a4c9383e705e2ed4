"""A training step of each paper's model and its parts, beside the plain float32 step on the torch interpolator."""

import argparse
from collections.abc import Iterator

from lutbench.bench import Comparison, compare

CONFIGS = ("wavelut/paper", "nlut/paper")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", default=CONFIGS, metavar="CONFIG", help="(default: both papers)")
    parser.add_argument("--batch_size", type=int, help="(default: the config's)")
    parser.add_argument("--config", action="append", default=[], metavar="OVERLAY", help="laid over each config")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    import torch

    from lutbench.bench import steps
    from lutbench.memory import reuse_freed_memory
    from lutbench.ops.devices import pick_device
    from lutbench.spec.configs import load_config

    reuse_freed_memory(any_size=True)
    device = pick_device()
    for name in options.jobs:
        config = load_config([name, *options.config])
        data = config["data"]
        count, length, side = options.batch_size or data["batch_size"], data.get("clip_length", 1), data["crop"]
        load = steps.loader(count, length, side, device)
        ours, plain = (steps.Step(config["model"], load(), plain) for plain in (False, True))
        title = f"{name}, a step on {count} x {length} x {side} x {side}"
        if device.type == "cuda":
            title += f", {torch.cuda.get_device_name(device)}"
        yield compare(
            title,
            {"lutbench": ours, "plain float32": plain, "loading a batch, one thread": load, **ours.parts()},
            repeats=options.repeats,
            synchronize=torch.cuda.synchronize if device.type == "cuda" else None,
        )
