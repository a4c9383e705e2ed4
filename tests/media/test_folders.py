"""Folders of separate files: subfolders, resuming, names that collide, and what the user is told."""

import shutil

import numpy as np
import pytest

from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from lutbench.media import Options, open_frames, read_rgb, render, write_rgb
from tests.media.tools import ffmpeg, noise

PICTURE = noise(8, 12, 3)


def tree(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def card(folder, *names):
    for name in names:
        write_rgb(folder / name, PICTURE)
    return folder


def test_recursive_mirrors_a_camera_card(apply, cycle, tmp_path):
    names = {"DCIM/100CAM/a.png", "DCIM/101CAM/a.png", "top.png"}
    source = card(tmp_path / "card", *names, ".Trashes/old.png")
    (source / "DCIM/loop").symlink_to(source)
    (source / "DCIM/100CAM/a.xml").write_text("<clip/>")
    assert "--recursive goes into subfolders" in apply(source, tmp_path / "flat").err
    assert tree(tmp_path / "flat") == {"top.png"}
    told = apply(source, tmp_path / "out", "--recursive", lut=cycle).err
    assert tree(tmp_path / "out") == names
    assert np.array_equal(read_rgb(tmp_path / "out/DCIM/101CAM/a.png"), PICTURE[..., [1, 2, 0]])
    assert "skipping DCIM/100CAM/a.xml, DCIM/loop" in told
    assert "3 of 3: DCIM/101CAM/a.png" in told
    assert told.splitlines()[-1].startswith(f"3 of 3 files written to {tmp_path / 'out'} in 0:0")


def test_outputs_inside_the_input_are_not_graded_again(apply, tmp_path):
    source = card(tmp_path, "day 1/a.png", "b.png")
    for _ in range(2):
        apply(source, source / "day 1/graded", "--recursive", "--overwrite")
    assert tree(source / "day 1/graded") == {"day 1/a.png", "b.png"}


def test_resume_does_what_is_missing_or_damaged(clip, apply, cycle, tmp_path):
    source, output = card(tmp_path / "in", "done.png", "missing.png", "cut.jpg", "empty.png"), tmp_path / "out"
    for name in ("done.mp4", "cut.mp4"):
        shutil.copy(clip, source / name)
    apply(source, output)
    whole = {path: path.read_bytes() for path in output.iterdir()}
    (output / "missing.png").unlink()
    (output / "empty.png").write_bytes(b"")
    for path in output.glob("cut.*"):
        path.write_bytes(whole[path][: len(whole[path]) * 9 // 10])
    assert "--resume" in apply(source, output, lut=cycle, status=1).err
    told = apply(source, output, "--resume", lut=cycle).err
    assert "4 of 6 files written" in told
    assert "2 already there" in told
    assert {path.name for path in whole if path.read_bytes() == whole[path]} == {"done.png", "done.mp4"}
    assert len(open_frames(output / "cut.mp4")) == 10
    assert np.array_equal(read_rgb(output / "empty.png"), PICTURE[..., [1, 2, 0]])


def test_resume_never_replaces_an_input(apply, tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    assert "is an input" in apply(tmp_path, tmp_path, "--resume", status=1).err


def test_resume_fills_in_a_folder_of_frames(apply, cycle, tmp_path):
    source = card(tmp_path / "in", "1.png", "2.png", "3.png")
    apply(source, tmp_path / "out", "--frames", "--end", 0.08)
    apply(source, tmp_path / "out", "--frames", "--resume", lut=cycle)
    assert [np.array_equal(frame, PICTURE) for frame in open_frames(tmp_path / "out")] == [True, True, False]


def test_names_that_would_collide(clip, apply, tmp_path):
    (source := tmp_path / "in").mkdir()
    for frames, name in enumerate(("c.avi", "c.avi.mp4", "c.mp4"), 1):
        ffmpeg("-i", clip, "-an", "-frames:v", frames, source / name)
    apply(source, tmp_path / "out")
    lengths = {path.name: len(open_frames(path)) for path in (tmp_path / "out").iterdir()}
    assert lengths == {"c.avi-2.mp4": 1, "c.avi.mp4": 2, "c.mp4": 3}


def test_names_that_differ_only_in_case(apply, monkeypatch, tmp_path):
    source = card(tmp_path / "in", "a.png", "A.png")
    if len(tree(source)) == 1:
        pytest.skip("needs a disk that tells the cases apart")
    apply(source, tmp_path / "out")
    assert tree(tmp_path / "out") == {"a.png", "A.png"}
    monkeypatch.setattr("lutbench.media.jobs.ignores_case", lambda _: True)
    assert "would be one file" in apply(source, tmp_path / "card", status=1).err
    assert not (tmp_path / "card").exists()


def test_dangling_links_are_reported_and_the_rest_done(apply, tmp_path):
    source = card(tmp_path / "in", "good.png")
    for name in ("gone.jpg", "gone.mp4"):
        (source / name).symlink_to(tmp_path / "unplugged")
    told = apply(source, tmp_path / "out", status=1).err
    assert told.count("which does not exist") == 2
    assert "2 of 3 files failed (gone.jpg, gone.mp4); 1 of 3 files written" in told
    assert tree(tmp_path / "out") == {"good.png"}


def test_many_photos_get_no_line_each(apply, tmp_path):
    source = card(tmp_path / "in", *(f"{number}.bmp" for number in range(60)))
    told = apply(source, tmp_path / "out").err
    assert "60 of 60 files written" in told
    assert ".bmp" not in told


def test_frames_are_of_one_folder(tmp_path):
    with pytest.raises(LutbenchError, match="leave out --recursive"):
        render(card(tmp_path / "in", "1.png"), tmp_path / "out", LUT.identity(), Options(frames=True, recursive=True))
