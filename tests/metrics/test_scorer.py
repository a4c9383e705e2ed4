import pickle

import pytest
import torch

from lutbench.errors import LutbenchError
from lutbench.metrics import PSNR, Flicker, Scorer, Window, format_scores, summarise


def clip(scorer, name, *levels):
    output = torch.tensor(levels).view(-1, 1, 1, 1).expand(-1, 3, 4, 4) / 255
    return scorer.score(name, [Window(output, torch.zeros_like(output))])


def test_frames_are_pooled_for_psnr_and_clips_for_flicker():
    scorer = Scorer([PSNR(), Flicker()])
    clips = [clip(scorer, "long", 255, 0, 255), clip(scorer, "short", 0, 0), clip(scorer, "still", 0)]
    assert summarise(pickle.loads(pickle.dumps(clips))) == pytest.approx({"psnr": 400 / 6, "flicker": 255 / 2})
    assert "leaves out 1 of 3 clips (still: needs at least 2 frames)" in format_scores(scorer.metrics, clips)


def test_a_missing_reference_is_a_reason_and_not_a_zero():
    scores = Scorer([PSNR()]).score("clip", [Window(torch.rand(1, 3, 4, 4))])
    assert (summarise([scores]), scores.scores["psnr"].reason) == ({"psnr": None}, "needs a reference")


@pytest.mark.parametrize(
    ("windows", "message"),
    [
        ([Window(torch.ones(1, 3, 4, 6), torch.ones(1, 3, 4, 5))], "street: the output is 6x4, the reference 5x4"),
        ([Window(torch.ones(2, 3, 4, 4), source=torch.ones(1, 3, 4, 4))], "street: .* 2 frames, the source 1"),
        ([Window(torch.ones(1, 3, 4, 4)), Window(torch.ones(1, 3, 5, 4))], "street: frames change size"),
        ([Window(torch.full((1, 3, 4, 4), torch.nan))], "street: the output holds NaN"),
        ([Window(torch.ones(1, 4, 4, 3))], r"street: expected \(T, 3, H, W\)"),
        ([], "street has no frames"),
    ],
)
def test_bad_frames_name_the_clip(windows, message):
    with pytest.raises(LutbenchError, match=message):
        Scorer([PSNR()]).score("street", windows)


def test_mixed_precision_does_not_reach_the_metrics(pan):
    scorer, window = Scorer([Flicker()]), Window(pan(3) ** 2, pan(3))
    with torch.autocast("cpu"):
        mixed = scorer.score("clip", [window])
    assert mixed == scorer.score("clip", [window])


def test_two_metrics_cannot_share_a_key():
    with pytest.raises(LutbenchError, match="'psnr' is listed 2 times"):
        Scorer([PSNR(), PSNR()])
