import pytest

from lutbench.testing import write_pairs


@pytest.fixture
def fivek(tmp_path):
    """Six generated pairs in FiveK's layout: four to train and validate on, two to test on."""
    root = tmp_path / "FiveK"
    write_pairs(root / "input/JPG/480p", root / "expertC/JPG/480p", [f"a000{n}.jpg" for n in range(1, 7)])
    (root / "train.txt").write_text("a0001\na0002\na0003\na0004\n")
    (root / "test.txt").write_text("a0005\na0006\n")
    return root


@pytest.fixture
def lol(tmp_path):
    root = tmp_path / "LOL"
    for seed, part in enumerate(["our485", "eval15"]):
        write_pairs(root / part / "low", root / part / "high", ["1.png", "2.png", "3.png"], seed=seed)
    return root
