import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.data import held_out
from lutbench.data.loading import load
from lutbench.data.mixture import Mixture
from lutbench.data.paired import LOL, Paired
from lutbench.errors import LutbenchError
from lutbench.media import write_rgb


@pytest.fixture
def root(pairs, tmp_path):
    return shutil.copytree(pairs, tmp_path / "pairs")


def put(path, value=0, size=(8, 8)):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_rgb(path, np.full((*size, 3), value, np.uint8))


def names(dataset, split):
    return [clip.name for clip in dataset.clips(split)]


def test_the_three_splits_share_nothing(pairs):
    train, validation, test = (names(Paired(pairs), split) for split in ("train", "validation", "test"))
    assert sorted(train + validation) == list("012345")
    assert (len(validation), test) == (1, list("678"))


@given(st.sets(st.text(min_size=1), min_size=2), st.floats(0.01, 0.99), st.integers(0, 9))
def test_a_held_out_share_ignores_order_and_leaves_both_parts_some(everything, share, seed):
    chosen = held_out(sorted(everything), share, seed)
    assert set() < chosen < everything
    assert chosen == held_out(sorted(everything, reverse=True), share, seed)


@pytest.mark.parametrize("text", [b"1\n4\n", b"\xef\xbb\xbf1\r\n\r\n 4.png \r\n", b"# held out\n4\n1"])
def test_validation_txt_decides(root, text):
    (root / "validation.txt").write_bytes(text)
    assert (names(Paired(root), "validation"), names(Paired(root), "train")) == (list("14"), list("0235"))


def test_validation_txt_cannot_name_test_data(root):
    (root / "validation.txt").write_text("1\n7\n")
    with pytest.raises(LutbenchError, match="line 2: no training clip is named '7'"):
        Paired(root).clips("validation")


def test_sequences_pair_by_position_among_stray_files(tmp_path):
    for clip in ("a", "b"):
        for index in (1, 2, 10):
            put(tmp_path / "Input" / clip / f"dark{index}.PNG", index)
            put(tmp_path / "GT" / clip / f"{index:04}.png", 10 * index)
    for stray in ("Input/.DS_Store", "Input/._a.png", "GT/Thumbs.db"):
        (tmp_path / stray).write_bytes(b"junk")
    [clip] = load(Paired(tmp_path), "train")
    assert [frames.read(0, 3)[:, 0, 0, 0].tolist() for frames in clip[1:3]] == [[1, 2, 10], [10, 20, 100]]


def test_videos_pair_with_videos(shared, tmp_path):
    for side in ("input", "target"):
        (tmp_path / "test" / side).mkdir(parents=True)
        (tmp_path / "test" / side / "a.mp4").symlink_to(shared / "videos/formats/test_non_zero_start.mp4")
    cached, streamed = (load(Paired(tmp_path, cache_gb=room), "test")[0] for room in (1, 0))
    assert np.array_equal(cached.source.read(5, 3), streamed.target.read(5, 3))


@pytest.mark.parametrize("cache_gb", [1, 0])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda test: (test / "target/7.png").unlink(), "input/7.png has no partner"),
        (lambda test: put(test / "target/9.png"), "target/9.png has no partner"),
        (lambda test: put(test / "input/7.jpg"), "same name"),
        (lambda test: put(test / "target/7.png"), "clip 7: the input is 56x40, its target 8x8"),
        (lambda test: (test / "input/8.png").write_bytes((test / "input/8.png").read_bytes()[:400]), "8.png"),
        (lambda test: shutil.rmtree(test / "target"), "no folder named target or high"),
        (shutil.rmtree, "no folder named test"),
    ],
)
def test_a_bad_dataset_is_explained(root, spoil, message, cache_gb):
    spoil(root / "test")
    with pytest.raises(LutbenchError, match=message):
        load(Paired(root, cache_gb=cache_gb), "test")


def test_unequal_frame_counts_name_the_clip(tmp_path):
    for frame in ("input/walk/1.png", "input/walk/2.png", "target/walk/1.png"):
        put(tmp_path / "test" / frame)
    with pytest.raises(LutbenchError, match="clip walk: the input has 2 frames, its target 1"):
        load(Paired(tmp_path), "test")


def test_lol_v1(shared):
    lol = LOL(shared / "lol")
    assert [len(lol.clips(split)) for split in ("train", "validation", "test")] == [260, 37, 15]


def test_lol_v2(tmp_path):
    put(tmp_path / "Real_captured/Test/Low/low00690.png", 1)
    put(tmp_path / "Real_captured/Test/Normal/normal00690.png", 9)
    with pytest.raises(ValueError, match="set subset"):
        LOL(tmp_path)
    for lol in (LOL(tmp_path, subset="real"), LOL(tmp_path / "Real_captured")):
        assert (lol.name, lol.clips("test")[0].target.read(0, 1).max()) == ("LOL v2 real", 9)


def test_a_mixture_trains_on_all_parts_and_is_scored_on_the_first(pairs, root):
    (root / "validation.txt").write_text("0\n1\n2\n")
    mixture = Mixture({"a": Paired(root), "b": Paired(pairs)}, repeats={"a": 2})
    assert len(mixture.clips("train")) == 2 * 3 + 5
    assert names(mixture, "validation") == list("012")
