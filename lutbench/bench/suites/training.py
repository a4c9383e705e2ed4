"""A training step of each paper's model, beside the plain float32 step on the torch interpolator."""

import argparse
from collections.abc import Callable, Iterator

from lutbench.bench import Comparison, compare

CONFIGS = ("wavelut/paper", "nlut/paper")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", nargs="+", default=CONFIGS, metavar="CONFIG", help="(default: both papers)")
    parser.add_argument("--batch_size", type=int, help="(default: the config's)")
    parser.add_argument("--config", action="append", default=[], metavar="OVERLAY", help="laid over each config")


def run(options: argparse.Namespace) -> Iterator[Comparison]:
    import torch

    from lutbench import spec
    from lutbench.data import Batch
    from lutbench.data.synthetic import sample_photo
    from lutbench.losses import weigh
    from lutbench.media import read_rgb
    from lutbench.memory import reuse_freed_memory
    from lutbench.ops.devices import mixed_precision, pick_device
    from lutbench.ops.frames import thumbnail
    from lutbench.spec.configs import load_config
    from lutbench.training import LUTModule

    reuse_freed_memory()
    device = pick_device()

    def step_of(model_spec: spec.Spec, batch: Batch, tuned: bool) -> Callable[[], None]:
        model = spec.build(model_spec, LUTModule).to(device)
        optimiser = torch.optim.Adam(model.parameters(), model.lr, fused=tuned)

        def step() -> None:
            optimiser.zero_grad()
            with mixed_precision(device, tuned):
                total, _ = weigh(model.terms, model.record(batch))
            total.backward()
            optimiser.step()

        return step

    for name in options.jobs:
        config = load_config([name, *options.config])
        data = config["data"]
        count, length, side = options.batch_size or data["batch_size"], data.get("clip_length", 1), data["crop"]
        target, style = (
            thumbnail(read_rgb(sample_photo(photo))[None], side).to(device).repeat(count, 1, length, 1, 1)
            for photo in ("coffee.png", "rocket.jpg")
        )
        batch = Batch(target / 4, target, style[:, :, 0])
        plain = config["model"] | {"interpolator": "TorchInterpolator"}
        yield compare(
            f"{name}, a step on {count} x {length} x {side} x {side}",
            {"lutbench": step_of(config["model"], batch, True), "plain float32": step_of(plain, batch, False)},
            repeats=options.repeats,
            synchronize=torch.cuda.synchronize if device.type == "cuda" else None,
        )
