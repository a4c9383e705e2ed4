import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from lutbench.experiments.results import Result, read_results
from lutbench.media import read_rgb, write_rgb

GUIDE = (Path(__file__).parents[2] / "docs" / "idea-to-paper.md").read_text("utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)
BRIEFLY = "--seeds 0 1 --trainer.max_steps=2 --trainer.val_check_interval=2 --data.batch_size=2 --data.crop=16"


def cells(tex):
    """The lines of a table, from its headings on."""
    return [line.removesuffix(r" \\").split(" & ") for line in tex.splitlines() if line.endswith(r" \\")]


def holds(picture, part):
    corners = np.argwhere((picture == part[0, 0]).all(2))
    return any(np.array_equal(picture[y : y + len(part), x : x + part.shape[1]], part) for y, x in corners)


def test_the_guide(cli, pairs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(pairs, "day")
    for path in Path("day/test/target").iterdir():
        target = read_rgb(path)
        made = {"night/test/target": target[::-1], "night/test/input": target[::-1] // 9}
        for folder, picture in (made | {"rival/day": target // 2, "rival/night": target[::-1] // 3}).items():
            write_rgb(Path(folder, path.name), picture)
    Path("paper").mkdir()
    for language, text in BLOCKS:
        if language != "sh":
            Path(text.split()[1]).write_text(text)
            continue
        for _, command, *args in map(shlex.split, text.splitlines()):
            args = [next(Path().glob(word)) if "*" in word else word for word in args]
            printed = cli(command, *args, *(BRIEFLY.split() if command == "sweep" else [])).out
            assert command != "sweep" or printed.count("Each row minus WaveLUT, lr=") >= 2

    tested = [one for one in read_results([Path("runs")]).values() if "validation" not in one.dataset]
    assert len(tested) == 2 * (1 + 2 * 2)
    header, rival, *trained = cells(Path("paper/table.tex").read_text())
    assert header == ["Method", *[r"PSNR $\uparrow$", r"SSIM $\uparrow$"] * 2, "Parameters", "GFLOPs"]
    assert [row[0] for row in (rival, *trained)] == ["Rival", "WaveLUT", "Ours"]
    for column, name in (1, "day"), (3, "night"):
        (result,) = (one for one in tested if one.name == "Rival" and name in one.dataset)
        assert f"{result.scores['psnr']:.2f}" in rival[column]
    assert all(r"$\pm$" in row[1] and float(row[-1]) > 0 for row in trained)

    figure = read_rgb("paper/figure.png")
    for folder in "day/test/input", "day/test/target", "rival/day", "rival/night":
        assert any(holds(figure, read_rgb(path)[26:]) for path in Path(folder).iterdir()), folder
    assert Path("paper/slices.pdf").read_bytes().startswith(b"%PDF")
    assert "is not inside" in cli("paper", "--clip", "6", "50,0,9,9", status=1).err
    if shutil.which("pdflatex"):
        subprocess.run(["pdflatex", "-halt-on-error", "main"], cwd="paper", check=True, capture_output=True)


@pytest.fixture
def paper(cli, tmp_path):
    rows = {"A": {"a_b 5%": 20, "good": 24, "level": 24.001, "lr, lr=2": 22}, "B": {"a_b 5%": 30, "good": 25}}
    for dataset, scores in rows.items():
        for name, psnr in scores.items():
            Result(
                name=name,
                **dict.fromkeys(("dataset", "protocol", "fingerprint"), dataset),
                scores={"psnr": psnr, "niqe": 1 / psnr, "warped_lpips_5": 1 / psnr},
                unchanged={"psnr": 8},
                higher_is_better={"psnr": True, "niqe": False, "warped_lpips_5": False},
                parameters=int(psnr) if name == "good" else 7,
            ).save(tmp_path / dataset / f"{name}.json")

    def run(*args, status=0):
        outcome = cli("paper", tmp_path, *args, status=status)
        return outcome.err if status else (tmp_path / "table.tex").read_text()

    return run


def test_the_table_has_the_chosen_rows_and_columns_with_best_and_second_marked(paper):
    chosen = "--rows", "lr", "a_b 5%", "good", "level", "--datasets", "B", "A", "--columns", "psnr,parameters"
    tex = paper("--no_figure", *chosen, "--rename", "good", "Ours", "--label", "tab:x")
    assert cells(tex)[1:] == [
        ["lr", "-", r"\underline{22.00}", "7"],
        [r"a\_b 5\%", r"\textbf{30.00}", "20.00", "7"],
        ["Ours", r"\underline{25.00}", r"\textbf{24.00}", "25 / 24"],
        ["level", "-", r"\textbf{24.00}", "7"],
    ]
    assert r"\multicolumn{1}{c}{B} & \multicolumn{1}{c}{A}" in tex
    assert r"\label{tab:x}" in tex


def test_marks_go_to_the_rows_that_are_shown_and_follow_the_metrics_direction(paper):
    tex = paper("--no_figure", "--rows", "a_b 5%", "lr", "--datasets", "A", "--columns", "niqe,warped_lpips_5")
    assert [row[1:] for row in cells(tex)] == [
        [r"NIQE $\downarrow$", "Warped LPIPS (gap 5)"],
        [r"\underline{0.05000}", "0.05000"],
        [r"\textbf{0.04545}", "0.04545"],
    ]
    assert "add --overwrite" in paper("--no_figure", status=1)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--rows", "god"], "Did you mean 'good'"),
        (["--datasets", "C"], "unknown dataset 'C'"),
        (["--columns", "psnrr"], "Did you mean 'psnr'"),
        (["--rename", "god", "x"], "unknown name to rename"),
        (["--label", "a}b"], "may hold only"),
        (["--zoom", "1,2"], "four whole numbers"),
        ([], "--no_figure writes the table alone"),
    ],
)
def test_a_bad_choice_is_named_and_nothing_is_written(paper, tmp_path, args, message):
    assert message in paper(*args, status=1)
    assert not (tmp_path / "table.tex").exists()


def test_slices_show_what_the_table_does_at_each_value_of_the_prior():
    import torch

    from lutbench.errors import LutbenchError
    from lutbench.experiments.paper.slices import plot_slices
    from lutbench.generators import Generator, Prediction
    from lutbench.models import LUTNetwork
    from lutbench.ops.tables import identity_table
    from lutbench.priors import Prior

    class Fade(Generator):
        def forward(self, frames, style=None):
            return Prediction(torch.stack([identity_table(2) * 0, identity_table(2)], 1)[None])

    class Red(Prior):
        def forward(self, frames, prediction):
            return frames[:, :1]

    picture = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    top, bottom = plot_slices(LUTNetwork(Fade(), Red()), picture).subfigs
    np.testing.assert_allclose(top.axes[1].images[0].get_array(), picture[..., 0] / 255, atol=1e-6)
    plain, *slices = (axes.images[0].get_array() for axes in bottom.axes[:6])
    np.testing.assert_allclose(slices, [plain * level for level in (0, 0.25, 0.5, 0.75, 1)], atol=1e-6)
    with pytest.raises(LutbenchError, match="no 4D LUT"):
        plot_slices(LUTNetwork(Fade()), picture)
