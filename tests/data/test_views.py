import numpy as np
import pytest

from lutbench.data.paired import Paired
from lutbench.data.views import Views
from lutbench.errors import LutbenchError


def test_a_veil_lifts_the_black_of_inputs_alone(pairs):
    plain, veiled = (
        Views(parts={"pairs": Paired(root=pairs)}, side=8, veiled={"pairs": share}).clips("train") for share in (0, 1)
    )
    assert plain
    for before, after in zip(plain, veiled, strict=True):
        assert np.array_equal(before.target.read(0, 1), after.target.read(0, 1))
        added = after.source.read(0, 1).astype(int) - before.source.read(0, 1)
        assert added.min() >= 0
        assert 0 < added.max() < 0.7 * before.source.read(0, 1).mean()


def test_a_misspelt_part_is_named(pairs):
    with pytest.raises(LutbenchError, match="piars"):
        Views(parts={"pairs": Paired(root=pairs)}, veiled={"piars": 1})
