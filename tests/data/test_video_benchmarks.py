"""The loaders, on generated folders in the real layouts."""

import shutil

import cv2
import numpy as np
import pytest
import yaml

from lutbench import spec
from lutbench.data import Dataset
from lutbench.data.sequences import SequenceFrames
from lutbench.data.video_benchmarks import DID, DSEC, SDSD, SMID
from lutbench.errors import LutbenchError
from lutbench.experiments.leaderboard.tables import PUBLISHED
from lutbench.spec.configs import load_config

SIZE = (12, 8)


def write(folder, count, red=200, suffix=".npy", names=None):
    """Frames in BGR order whose green is their position."""
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        bgr = np.full((8, 12, 3), (7, index, red), np.uint8)
        path = folder / (names[index] if names else f"{index + 1:04d}{suffix}")
        np.save(path, bgr) if suffix == ".npy" else cv2.imwrite(str(path), bgr)


def names(dataset, split):
    return [clip.name for clip in dataset.clips(split)]


def colours(frames):
    return frames.read(0, len(frames))[:, 0, 0].tolist()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Each set with all of its sequences, one frame long."""
    root = tmp_path_factory.mktemp("sets")
    layouts = {
        "sdsd/indoor_np/{side}/pair{n}": (70, "input", "GT", ".npy"),
        "sdsd/outdoor_np/{side}/pair{n}": (80, "LQ", "GT", ".npy"),
        "smid/SMID_{side}_np/{n:04d}": (202, "LQ", "Long", ".npy"),
        "did/{side}/video{n}": (413, "input", "GT", ".jpg"),
    }
    for pattern, (count, *sides, suffix) in layouts.items():
        for n in range(1, count + 1):
            for side in sides:
                write(root / pattern.format(side=side, n=n), 1, suffix=suffix)
    return root


@pytest.mark.parametrize(("config", "tested", "total"), [("sdsd", 25, 150), ("smid", 49, 202), ("did", 87, 413)])
def test_each_config_has_the_official_split_and_the_published_protocol(whole, config, tested, total):
    dataset = spec.build(load_config([f"wavelut/{config}", {"data.root": whole / config}])["data"], Dataset)
    train, validation, test = (set(names(dataset, split)) for split in ("train", "validation", "test"))
    assert (len(test), len(train) + len(validation), len(train | validation | test)) == (tested, total - tested, total)
    assert validation
    published = {(entry["dataset"], entry["protocol"]) for entry in yaml.safe_load(PUBLISHED.read_bytes())}
    assert (dataset.name, dataset.protocol) in published


def test_one_half_of_sdsd_from_either_folder(whole):
    expected = [f"indoor-pair{n}" for n in (13, 15, 21, 23, 31, 33, 50, 52, 58, 60, 68, 70)]
    for root in whole / "sdsd", whole / "sdsd/indoor_np":
        assert names(SDSD(root, subset="indoor"), "test") == expected


@pytest.fixture
def sdsd(tmp_path):
    for pair in "pair1", "pair2", "pair13":
        write(tmp_path / "indoor_np/input" / pair, 33, red=20)
        write(tmp_path / "indoor_np/GT" / pair, 33, names=[f"long_{n}.npy" for n in range(5, 38)])
    return SDSD(tmp_path, subset="indoor", size=SIZE)


def test_arrays_become_rgb_and_only_testing_stops_at_30_frames(sdsd):
    (clip,) = sdsd.clips("test")
    assert colours(clip.source) == [[20, index, 7] for index in range(30)]
    assert colours(clip.target) == [[200, index, 7] for index in range(30)]
    assert len(sdsd.clips("train")[0].source) == 33


def test_a_partial_test_set_is_a_protocol_of_its_own(sdsd, caplog):
    sdsd.clips("test")
    assert sdsd.protocol.endswith("only 1 of the 12 test sequences")
    assert "indoor-pair15" in caplog.text


def test_frames_are_resized_without_antialiasing(sdsd):
    noise = np.random.default_rng(0).integers(0, 256, (24, 36, 3), np.uint8)
    np.save(sdsd.root / "indoor_np/input/pair13/0001.npy", noise.astype(np.float32))
    np.testing.assert_array_equal(sdsd.clips("test")[0].source.read(0, 1)[0], noise[1::3, 1::3, ::-1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.unlink(), "indoor-pair13: the input has 32 frames, its reference 33"),
        (lambda file: file.write_bytes(file.read_bytes()[:200]), "0002.npy is not a whole"),
        (lambda file: file.write_bytes(b""), "0002.npy is not a whole"),
        (lambda file: np.save(file, np.zeros((3, 8, 12), np.uint8)), r"0002.npy must hold one \(height"),
        (lambda file: np.save(file, np.full((8, 12, 3), 0.5)), "0002.npy must hold levels of 0 to 255"),
        (lambda file: shutil.rmtree(file.parents[2] / "GT/pair2"), "pair2 has no partner"),
        (lambda file: shutil.rmtree(file.parent), "none of the test sequences"),
        (lambda file: file.parents[2].rename(file.parents[3] / "indoor_static_np"), "static SDSD"),
    ],
)
def test_damage_is_named(sdsd, damage, message):
    damage(sdsd.root / "indoor_np/input/pair13/0002.npy")
    with pytest.raises(LutbenchError, match=message):
        colours(sdsd.clips("test")[0].source)


def test_smid_repeats_its_first_full_size_long_exposure(tmp_path):
    write(tmp_path / "SMID_LQ_np/0007", 3, red=20)
    write(tmp_path / "SMID_Long_np/0007", 4, names=["0001.ARW.npy", "0001_half.npy", "0002.npy", "0003.npy"])
    assert colours(SMID(tmp_path, size=SIZE).clips("test")[0].target) == [[200, 2, 7]] * 3


def test_did_is_scored_at_1080p(whole):
    frames = DID(whole / "did").clips("test")[0].source.read(0, 1)
    assert frames.shape == (1, 1080, 1920, 3)
    np.testing.assert_allclose(frames[0, 500, 900], [200, 0, 7], atol=2)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0, 0.1, 0.8])
def test_a_truncated_image_is_named(tmp_path, suffix, share):
    encoded = cv2.imencode(suffix, np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))[1]
    encoded[: int(share * len(encoded))].tofile(tmp_path / f"cut{suffix}")
    with pytest.raises(LutbenchError, match=f"cut{suffix} is not a whole image"):
        SequenceFrames([tmp_path / f"cut{suffix}"], (8, 8)).read(0, 1)


def test_dsec_has_no_references_and_no_training_split(tmp_path):
    for sequence in "train/zurich_city_09_a", "test/thun_01_a":
        write(tmp_path / sequence / "images/left/rectified", 3, suffix=".png")
    assert names(DSEC(tmp_path), "test") == ["thun_01_a", "zurich_city_09_a"]
    (clip,) = DSEC(tmp_path, sequences=["thun_01_a"], size=SIZE, test_frames=2).clips("test")
    assert (colours(clip.source), clip.target) == ([[200, 0, 7], [200, 1, 7]], None)
    with pytest.raises(LutbenchError, match="Did you mean 'thun_01_a'"):
        DSEC(tmp_path, sequences=["thun_01"]).clips("test")
    with pytest.raises(LutbenchError, match="no references"):
        DSEC(tmp_path).clips("train")
