import numpy as np
import pytest

from lutbench.data.examples import Examples
from lutbench.data.styles import KnownGrades, StylePairs, StylePhotos
from lutbench.errors import LutbenchError
from lutbench.media import write_rgb
from tests.media.tools import cycle_cube, noise


def fill(folder, count):
    folder.mkdir(parents=True)
    pictures = noise(count, 20, 30, 3)
    for index, picture in enumerate(pictures):
        write_rgb(folder / f"{index}.png", picture)
    return pictures


def test_photos_are_split_apart_and_paired_by_the_seed(tmp_path):
    fill(tmp_path / "photos", 20)
    dataset = StylePhotos(tmp_path / "photos", side=20, crop=16, regrade=1, matched=0.5)
    splits = [dataset.clips(split) for split in ("train", "validation", "test")]
    assert sorted(int(clip.name) for clips in splits for clip in clips) == list(range(20))
    assert all(clip.style is not clip.source for clip in splits[1] + splits[2])
    first, again, later = (Examples(dataset, splits[0], None, 0)[index] for index in (0, 0, 16))
    assert first.style.shape == (3, 16, 16) and first.style.equal(again.style) and not first.style.equal(later.style)


def test_pairs_match_by_name(tmp_path):
    fill(tmp_path / "content", 3)
    fill(tmp_path / "style", 2)
    with pytest.raises(LutbenchError, match="2 must be in both"):
        StylePairs(tmp_path).clips("test")
    (tmp_path / "content/2.png").unlink()
    assert [clip.style.read(0, 1).shape for clip in StylePairs(tmp_path, side=16).clips("test")] == [(1, 16, 16, 3)] * 2
    assert StylePairs(tmp_path).clips("train") == []


def test_a_known_grade_shows_the_first_frame_and_asks_for_the_last(tmp_path):
    frames = fill(tmp_path / "clips/walk", 4)
    cycle_cube(tmp_path)
    [clip] = KnownGrades(tmp_path / "clips", tmp_path).clips("test")
    assert clip.name == "walk-cycle"
    for found, expected in zip(clip[1:], (frames[3], *np.roll(frames, -1, 3)[[3, 0]]), strict=True):
        np.testing.assert_array_equal(found.read(0, 1)[0], expected)
