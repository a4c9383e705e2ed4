import csv
import html
import itertools
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.experiments.escaping import csv_text, latex, markdown, one_line
from lutbench.experiments.results import Result
from lutbench.media import write_rgb
from tests.full_disk import assert_survives_full_disks

HOSTILE = "=<img src=x onerror=alert(1)>|**a**\n\\input{b} 5% & é_"
DID = {"dataset": "DID", "protocol": "first 30 frames at 1920x1080, 8-bit RGB, no rescaling to the reference"}
LOL = {"dataset": "LOL v1", "protocol": "whole frames, 8-bit RGB, no rescaling to the reference"}


@pytest.fixture
def add(tmp_path):
    numbers = itertools.count()

    def result(name, psnr, seed=0, lpips=0.3, **changes):
        fields = {
            "dataset": "Streets",
            "protocol": "plain",
            "fingerprint": "abc",
            "scores": {"psnr": psnr, "lpips": lpips},
            "unchanged": {"psnr": 8.0, "lpips": 0.6},
            "higher_is_better": {"psnr": True, "lpips": False},
            "seconds_per_frame": 0.02,
            "config": {"name": name, "seed_everything": seed, "model": {"lr": 1}},
        }
        path = tmp_path / f"run{next(numbers)}" / "result.json"
        Result(name=name, seed=seed, **fields | changes).save(path)
        return path.parent

    return result


def clips(scores, frames=1):
    return [{"name": str(n), "frames": frames, "scores": {"psnr": float(score)}} for n, score in enumerate(scores)]


def rows(markdown_text):
    lines = [line for line in markdown_text.splitlines() if line.startswith("| ") and "---" not in line]
    return [line[2:-2].split(" | ") for line in lines if not re.match(r"\| (Method|\*[^*])", line)]


def test_seeds_are_pooled_rows_are_ranked_and_the_input_is_a_row(cli, add, tmp_path):
    for seed, (a, b, c) in enumerate([(20, 21.5, 10), (22, 22.5, 11), (24, 23.5, 12)]):
        add("a", a, seed, lpips=0.2), add("b", b, seed), add("c", c, seed, lpips=None)
    text = cli("leaderboard", tmp_path).out
    assert [row[:4] for row in rows(text)] == [
        ["b", "**22.50 ± 1.00**", "0.3000 ± 0.0000", "3"],
        ["a", "22.00 ± 2.00", "**0.2000 ± 0.0000**", "3"],
        ["c", "11.00 ± 1.00", "n/a", "3"],
        ["Unchanged input", "8.00", "0.6000", "-"],
    ]
    lines = list(csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines()))
    assert [(line["mean"], line["std"]) for line in lines if line["method"] == "c"] == [("11.0", "1.0"), ("", "")]


@pytest.mark.parametrize("change", [{"dataset": "Other"}, {"protocol": "cropped"}, {"fingerprint": "def"}])
def test_nothing_is_ranked_across_test_sets_or_protocols(cli, add, tmp_path, change):
    add("a", 20), add("a", 30, **change)
    tables = cli("leaderboard", tmp_path).out.split("\n## ")[1:]
    assert sorted(rows(table)[0][1] for table in tables) == ["**20.00**", "**30.00**"]


def test_only_seeds_of_one_config_are_pooled(cli, add, tmp_path):
    add("a", 20, created="2027-01-02"), add("a", 15, created="2027-01-01")
    add("a", 30, seed=1, config={"model": {"lr": 2}})
    outcome = cli("leaderboard", tmp_path)
    assert [(row[0][:9], row[1]) for row in rows(outcome.out)[:2]] == [
        ("a (config", "**30.00**"),
        ("a (config", "20.00"),
    ]
    assert "run1/result.json is left out" in outcome.err


def test_a_metric_with_two_definitions_gets_two_columns(cli, add, tmp_path):
    add("a", 20, definitions={"lpips": "VGG"}), add("b", 19, definitions={"lpips": "AlexNet"})
    text = cli("leaderboard", tmp_path).out
    assert "| LPIPS (VGG) ↓ | LPIPS (AlexNet) ↓ |" in text
    assert rows(text)[1][2:4] == ["-", "**0.3000**"]


def test_published_figures_are_marked_and_never_win(cli, add, tmp_path):
    add("ours", 20, clips=clips([20] * 87, frames=30), **DID)
    text = cli("leaderboard", tmp_path).out
    assert rows(text)[0][:2] == ["ours", "**20.00**"]
    assert rows(text)[2][:4] == [r"WaveLUT (published \[1\])", "26.49", "-", "0.90"]
    assert r"\[1\] Table II of the WaveLUT paper" in text
    assert "87 clips of 2,610 frames in all" in text
    assert "## SMID" not in text
    assert "## SMID" in cli("leaderboard", tmp_path, "--all_published").out


@pytest.mark.parametrize(
    ("test_set", "title"),
    [
        (LOL | {"clips": clips([20] * 3)}, "LOL v1 (3 of 15)"),
        (LOL | {"clips": clips([20] * 15)}, "LOL v1 (not the official test set)"),
        (DID | {"clips": clips([20] * 87, frames=7)}, "DID (not the official test set)"),
    ],
)
def test_published_figures_join_no_other_test_set_of_their_name(cli, add, tmp_path, test_set, title):
    add("ours", 20, **test_set)
    text = cli("leaderboard", tmp_path).out
    assert f"## {title}\n" in text
    assert [row[0] for row in rows(text)] == ["ours", "Unchanged input"]


@pytest.mark.parametrize("change", [{"data": "Night"}, {"fingerprint": "2"}, {"settings": "b"}, {"steps": 24000}])
def test_weights_with_other_training_are_not_seeds_of_one_row(cli, add, tmp_path, change):
    stage = {"data": "Day", "fingerprint": "1", "settings": "a", "steps": 2000}
    add("a", 20, 0, training=[stage], steps=1500), add("a", 22, 1, training=[stage], steps=2000)
    add("a", 30, 2, training=[stage | change], flops=1.5e9)
    other, pooled, _ = rows(cli("leaderboard", tmp_path).out)
    assert [pooled[1], *pooled[3:7]] == ["21.00 ± 1.41", "2", "Day", "2,000", "-"]
    assert other[3:7] == ["1", change.get("data", "Day"), f"{change.get('steps', 2000):,}", "1.50"]


def test_rows_compete_only_with_those_of_equal_training(cli, add, tmp_path):
    short, long = ([{"data": "Day", "steps": steps}] for steps in (100, 1400))
    add("long", 30, training=long), add("a", 20, training=short), add("b", 24, training=short)
    add("gain", 22, training=[]), add("gamma", 15, training=[])
    text = cli("leaderboard", tmp_path).out
    lines = [line.split(" | ")[:2] for line in text.splitlines() if line.startswith("| ")][2:]
    assert [" ".join(line)[2:].strip() for line in lines] == [
        *("*Trained for 1,400 steps on Day*", "long 30.00"),
        *("*Trained for 100 steps on Day*", "b **24.00**", "a 20.00"),
        *("*No training*", "gain **22.00**", "gamma 15.00"),
        *("*For comparison*", "Unchanged input 8.00"),
    ]


@pytest.mark.parametrize("reference", [{"warped_lpips_5": 0.07}, {}])
def test_darkness_cannot_win_a_warped_score(cli, add, tmp_path, reference):
    for name, value in ("dark", 0.02), ("right", 0.08), ("noisy", 0.2):
        own = {"scores": {"warped_lpips_5": value}, "unchanged": {"warped_lpips_5": 0.07}, "reference": reference}
        add(name, 0, higher_is_better={"warped_lpips_5": False}, **own)
    text = cli("leaderboard", tmp_path).out
    assert [row[1] for row in rows(text)[:4]] == ["0.0200", "0.2000", "0.0800", "0.0700"]
    assert ("(gap 5), reference 0.0700 |" in text) == bool(reference)


def write_about(folder, **content):
    (folder / "about.yaml").write_text(json.dumps(content))


def test_an_about_file_gives_sections_verdicts_and_times(cli, add, tmp_path):
    scenes = np.linspace(10, 30, 12)
    for seed, luck in enumerate([0, 3, -1.5]):
        for name, change in {"full": 0, "worse": -0.5, "better": 0.5, "lucky": luck, "rival": 1}.items():
            add(name, scenes.mean().item() + change, seed, clips=clips(scenes + change), training=[])
    add("full", 5, dataset="Large", seconds_per_frame=0.5).rename(tmp_path / "times")
    ablations = ["worse", "better", "lucky"]
    claims = [{"text": f"Not {name}", "row": "full", "against": name, "published": 2} for name in ablations]
    common = {"dataset": "Streets", "baseline": "full"}
    sections = [common | {"title": "Rivals", "timed": True}, common | {"title": "Parts", "rows": ablations}]
    sections[1]["claims"] = claims
    methods = {"full": {"text": "All of it."}}
    write_about(tmp_path, sections=sections, times="times", methods=methods, command="make ROW")
    _, rivals, parts, described = cli("leaderboard", tmp_path).out.split("\n## ")
    assert [(row[0], row[-1]) for row in rows(rivals)[:2]] == [("rival", "-"), ("full", "500.0")]
    assert re.findall(r"Not (\w+): \*\*([\w ]+)", parts) == [
        ("worse", "confirmed"),
        ("better", "contradicted"),
        ("lucky", "not resolved"),
    ]
    assert "is +0.50 (+0.50 to +0.50); the published +2.00 lies outside" in parts
    assert "rival" not in parts
    assert "**full.** All of it. No training.\n\n    make full" in described


def test_a_row_that_an_about_file_sets_apart_takes_no_other_under_its_heading(cli, add, tmp_path):
    stage = {"data": "Streets", "fingerprint": "a", "settings": "b", "steps": 100}
    for name, score in ("first", 30), ("blind", 25), ("last", 20):
        add(name, score, training=[stage])
    write_about(tmp_path, methods={"blind": {"text": "Blind.", "trained_on": "inputs alone"}})
    names = re.findall(r"^\| (.+?) \|", cli("leaderboard", tmp_path).out, re.MULTILINE)[2:7]
    assert names == [
        *("*Trained for 100 steps on Streets*", "first", "last"),
        *("*Trained for 100 steps on inputs alone*", "blind"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"version": 2}, "version: Input should be 1"),
        ({"titel": "A"}, "titel: Extra inputs"),
        ({"sections": [{"dataset": "Street", "title": "A"}]}, "Did you mean 'Streets'"),
        ({"sections": [{"dataset": "Streets", "title": "A", "rows": ["ourz"]}]}, "Did you mean 'ours'"),
        ({"sections": [{"dataset": "Streets", "title": "A", "timed": True}]}, "`times` must name a folder"),
        ({"pictures": [{"file": "about.yaml", "caption": ""}]}, "cannot identify image file"),
    ],
)
def test_a_fault_in_an_about_file_is_named(cli, add, tmp_path, content, message):
    add("ours", 20), write_about(tmp_path, **content)
    assert message in cli("leaderboard", tmp_path, status=1).err
    assert not list(tmp_path.glob("leaderboard.*"))


def test_a_row_trained_on_test_clips_says_so_and_never_wins(cli, add, tmp_path):
    add("leak", 40, overlap=["7"]), add("fair", 20, overlap=[])
    text = cli("leaderboard", tmp_path).out
    assert [row[:2] for row in rows(text)[:2]] == [["fair", "**20.00**"], ["leak (trained on test clips)", "40.00"]]
    assert "trained on 1 of the test clips (7)" in text


def test_scores_with_the_references_mean_are_labelled_and_do_not_order_the_rows(cli, add, tmp_path):
    directions = {"psnr_ref_mean": True, "psnr": True}
    for name, matched, plain in ("a", 35, 18), ("b", 25, 20):
        add(name, 0, scores={"psnr_ref_mean": matched, "psnr": plain}, higher_is_better=directions)
    text = cli("leaderboard", tmp_path).out
    assert "| PSNR ↑ | PSNR (ref. mean) ↑ |" in text
    assert [row[:3] for row in rows(text)[:2]] == [["b", "**20.00**", "25.00"], ["a", "18.00", "**35.00**"]]


def test_pairing_resolves_a_small_steady_gain_and_not_a_lucky_seed(cli, add, tmp_path):
    scenes = np.linspace(10, 30, 12)
    for seed, luck in enumerate([0, 3, -1.5]):
        for name, scores in {
            "base": scenes + seed,
            "steady": scenes + seed + 0.1,
            "lucky": scenes + seed + luck,
        }.items():
            add(name, scores.mean().item(), seed, clips=clips(scores))
    lucky, steady = rows(cli("leaderboard", tmp_path, "--baseline", "base").out)[4:]
    assert steady == ["steady", "**+0.10 (+0.10 to +0.10)**"]
    assert re.fullmatch(r"\+0.50 \(-.* to \+.*\)", lucky[1])
    lines = csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines())
    (line,) = (line for line in lines if (line["method"], line["metric"]) == ("steady", "psnr"))
    assert (line["baseline"], float(line["low"])) == ("base", pytest.approx(0.1))
    assert "Did you mean 'base'" in cli("leaderboard", tmp_path, "--baseline", "bsae", status=1).err


def test_no_absolute_path_of_an_older_result_reaches_a_table(cli, add, tmp_path):
    command = """lutbench test -c/home/ada/a.yaml --data '{"root": "/home/ada/lol"}'"""
    add("/home/ada/run", 20, command=command, remarks={"psnr": "leaves out /home/ada/1.png"}, dataset="/home/ada/set")
    cli("leaderboard", tmp_path)
    for path in tmp_path.glob("leaderboard.*"):
        assert "home/ada" not in path.read_text()
        assert str(tmp_path) not in path.read_text()


def test_names_stay_text_in_every_format(cli, add, tmp_path):
    texts = ("dataset", "protocol", "fingerprint", "hardware", "backend", "command")
    metric = {"scores": {HOSTILE: 1.0}, "unchanged": {}, "higher_is_better": {HOSTILE: True}}
    add(HOSTILE, 20, **dict.fromkeys(texts, HOSTILE), **metric)
    claim = dict.fromkeys(("text", "row", "against", "metric"), HOSTILE)
    section = dict.fromkeys(("dataset", "title", "text"), HOSTILE) | {"claims": [claim]}
    lists = {key: [HOSTILE] for key in ("introduction", "caveats", "references")}
    write_about(tmp_path, title=HOSTILE, sections=[section], methods={HOSTILE: {"text": HOSTILE}}, **lists)
    cli("leaderboard", tmp_path)
    md, tex, page, table = (
        (tmp_path / f"leaderboard.{s}").read_text("utf-8-sig") for s in ("md", "tex", "html", "csv")
    )
    assert rows(md)[0][0] == r"=\<img src=x onerror=alert(1)\>\|\*\*a\*\* \\input{b} 5% \& é\_"
    assert not re.search(r"^(?!    ).*(?<!\\)<img", md, re.MULTILINE)
    assert r"\input" not in tex
    assert r"\textbackslash{}input\{b\} 5\% \& é\_" in tex
    assert "<img" not in page
    assert html.escape(HOSTILE) in page
    assert not any(cell.startswith("=") for line in csv.reader(table.splitlines()) for cell in line)


@given(st.text(st.sampled_from('ab \n\\|*_{}%&=+-@#$<>[]`",')))
def test_escaping_loses_nothing_and_leaves_no_markup(text):
    assert re.sub(r"\\(.)", r"\1", markdown(text)) == one_line(text)
    assert not set(re.sub(r"\\.", "", markdown(text))) & set("|*<[`")
    assert not set(re.sub(r"\\[a-z]+\{\}|\\.|\{[\[\]*]\}", "", latex(text))) & set("\\{}%&#$_")
    ((cell, number),) = csv.reader([csv_text([[text, -1.5]])])
    assert (cell.removeprefix("'"), number) == (one_line(text), "-1.5")
    assert not cell.startswith(tuple("=+-@"))


def test_the_page_embeds_only_pictures_from_the_run_folder(cli, add, tmp_path):
    folder = add("a", 20, pictures=["own.png", "gone.png", "../private.png", str(tmp_path / "private.png")])
    for path in folder / "own.png", tmp_path / "private.png":
        write_rgb(path, np.zeros((8, 8, 3), np.uint8))
    for flags, count in ([], 1), (["--no_pictures"], 0):
        cli("leaderboard", tmp_path, *flags)
        assert (tmp_path / "leaderboard.html").read_text().count("<img") == count


def test_nothing_is_written_from_a_corrupt_or_empty_folder(cli, add, tmp_path):
    assert "no results in" in cli("leaderboard", tmp_path, status=1).err
    add("a", 20), (add("b", 20) / "result.json").write_text("{")
    assert "run1/result.json is corrupt" in cli("leaderboard", tmp_path, status=1).err
    assert not list(tmp_path.glob("leaderboard.*"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_headings_sort_the_page_in_a_browser(cli, add, tmp_path):
    add("a", 9.5, lpips=0.1), add("b", 30, lpips=None), add("c", 20, lpips=0.2)
    cli("leaderboard", tmp_path)
    (tmp_path / "driver.html").write_text("""<iframe src="leaderboard.html"></iframe><pre></pre><script>
        onload = () => {
          const page = frames[0].document;
          for (const column of [1, 1, 2, 2, 0]) {
            page.querySelectorAll("th button")[column].click();
            const names = [...page.querySelectorAll("td:first-child")].map(cell => cell.textContent[0]);
            document.querySelector("pre").append(names.join("") + " ");
          }
        };</script>""")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files"
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        tmp_path / "driver.html",
    ]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search("<pre>(.*)</pre>", page)[1].split() == ["bcaU", "Uacb", "acUb", "Ucab", "abcU"]


def test_a_full_disk_cuts_no_file(cli, add, tmp_path):
    add("a", 20, seconds_per_frame=None), add("b", 21, seconds_per_frame=None)
    cli("leaderboard", tmp_path)
    assert_survives_full_disks(["leaderboard", tmp_path], list(tmp_path.glob("leaderboard.*")))
