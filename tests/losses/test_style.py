import pytest
import torch

from lutbench.backbones.moments import TAPS
from lutbench.backbones.vgg import VGG
from lutbench.generators import Prediction, identity_table
from lutbench.losses import Record, weigh
from lutbench.losses.spots import Spots
from lutbench.losses.style import Content, Palette, Style
from lutbench.metrics import Window
from lutbench.metrics.style import ContentLoss, StyleLoss
from lutbench.ops.pictures import to_tensor
from tests.inference.looks import photo

CAT, CUP, ROCKET = (to_tensor(photo(name, 32, 32)[None])[None] for name in ("chelsea", "coffee", "rocket"))
IDENTITY = identity_table(17)[None]


def record(output=CUP, style=ROCKET, table=IDENTITY):
    return Record(CAT, output, output, Prediction(table), style=style[:, :, 0])


def test_losses_and_metrics_are_the_papers_equations():
    source, output, style = (VGG(TAPS, weights="random")(picture[:, :, 0]) for picture in (CAT, CUP, ROCKET))
    mse = torch.nn.functional.mse_loss
    style_loss = sum(
        mse(a.mean((2, 3)), b.mean((2, 3))) + mse(a.std((2, 3), correction=0), b.std((2, 3), correction=0))
        for a, b in zip(output, style, strict=True)
    )
    window = Window(CUP[:, :, 0], source=CAT[:, :, 0], style=ROCKET[0, :, 0])
    for loss, metric, expected in [(Style, StyleLoss, style_loss), (Content, ContentLoss, mse(output[3], source[3]))]:
        assert metric(32, vgg_weights="random").measure(window).item() == pytest.approx(expected.item(), rel=2e-3)
        assert loss(vgg_weights="random")(record()).item() == pytest.approx(expected.item(), rel=0.03)


def test_a_step_runs_vgg_once_on_each_picture():
    losses, calls = {"style": Style(vgg_weights="random"), "content": Content(vgg_weights="random")}, []
    for loss in losses.values():
        loss.trunk.register_forward_hook(lambda *_: calls.append(1))
    black = torch.zeros_like(CUP).requires_grad_()
    weigh(losses, record(black))[0].backward()
    assert len(calls) == 3 and black.grad.isfinite().all()


def test_the_palette_ignores_where_colours_are():
    assert Palette()(record(CUP.flip(3, 4), CUP)) == pytest.approx(0, abs=1e-6)
    assert Palette()(record(CUP + 0.2, CUP)) > Palette()(record(CUP + 0.1, CUP)) > 0.01


def test_only_steep_or_reversed_tables_count_as_spots():
    grey = IDENTITY.mean(1, keepdim=True)
    for table in (IDENTITY, 0.5 * IDENTITY + 0.2, grey.expand_as(IDENTITY)):
        assert Spots()(record(table=table)) == pytest.approx(0, abs=1e-8)
    rainbow = IDENTITY + 0.2 * torch.sin(15 * grey) * torch.tensor([1.0, 0, -1]).view(3, 1, 1, 1)
    for table in (grey + 3 * (IDENTITY - grey), 1 - IDENTITY, rainbow):
        assert Spots()(record(table=table)) > 0.1
