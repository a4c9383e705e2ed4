import runpy

import numpy as np
import pytest

from lutbench.data.examples import Examples
from lutbench.data.grades import CarriedLooks, RandomGrades
from lutbench.data.styles import PST50
from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from lutbench.media import write_rgb
from tests.media.tools import noise


@pytest.fixture
def folders(tmp_path):
    for index, picture in enumerate(noise(8, 20, 30, 3)):
        write_rgb(tmp_path / f"photos/{index}.png", picture)
    for name, gain in {"dim": 0.5, "dim_more": 0.5, "black": 0.0}.items():
        LUT.from_table(gain * LUT.identity().to_table()).write(tmp_path / f"looks/{name}.cube")
    return tmp_path / "photos", tmp_path / "looks"


def test_held_photos_and_looks_stay_out_of_training(folders):
    dataset = RandomGrades(*folders, held_looks=["bl*"], count=12, crop=24, variety=0)
    train, validation, test = map(dataset.clips, ("train", "validation", "test"))
    names = [{clip.name for clip in train}, *({clip.name.split("-")[1] for clip in one} for one in (validation, test))]
    assert sorted(name for some in names for name in some) == list("01234567")
    assert not any(clip.target.read(0, 1).any() for clip in validation + test)
    for index in range(30):
        example = Examples(dataset, train, None, 0)[index]
        # Only the dimming looks are left, at any strength.
        gain = example.target.sum() / example.source.sum()
        assert 0.499 < gain <= 1 and (example.target - gain * example.source).abs().max() < 1e-3
        assert example.style.shape == (3, 24, 24) and example.style.max() <= gain + 0.003
    with pytest.raises(LutbenchError, match="held_looks must match"):
        RandomGrades(*folders, held_looks=["portra*"]).clips("test")


def test_carried_looks_are_the_cases_of_the_reference_protocol(shared):
    tool = shared.parent / "tools" / "score-looks"
    if not tool.is_file():
        pytest.skip("needs ../shared/tools/score-looks")
    photos, portraits, looks = shared / "kodak", shared / "portraits", shared / "looks/test"
    ours = [
        clip
        for faces in (None, portraits)
        for clip in CarriedLooks(photos, looks, portraits=faces, count=2).clips("test")
    ]
    for clip, (_, *theirs) in zip(ours, runpy.run_path(str(tool))["cases"](photos, portraits, looks, 2), strict=True):
        np.testing.assert_array_equal([one.read(0, 1)[0] for one in (clip.source, clip.style, clip.target)], theirs)


def test_pst50_pairs_its_folders_by_number(tmp_path):
    for level, name in enumerate(["content_709", "content_log", "paired_gt", "paired_style", "unpaired_style"]):
        for number in range(1, 4 if name == "unpaired_style" else 3):
            write_rgb(tmp_path / name / f"{number}.png", np.full((4, 6, 3), 10 * level + number, np.uint8))

    def values(**arguments):
        clips = PST50(tmp_path, **arguments).clips("test")
        return [[None if one is None else one.read(0, 1).max() for one in clip[1:]] for clip in clips]

    assert values() == [[1, 21, 31], [2, 22, 32]]
    assert values(paired=False, log=True) == [[11, None, 41], [12, None, 42]]
    (tmp_path / "paired_gt/2.png").unlink()
    with pytest.raises(LutbenchError, match="paired_gt has no picture 2"):
        values()
