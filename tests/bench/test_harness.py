import json
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from lutbench import native
from lutbench.bench import Process, compare
from lutbench.bench.suites import lookups
from lutbench.errors import LutbenchError


def test_contenders_take_turns_and_warm_up_untimed():
    calls = []
    contenders = {name: lambda name=name: calls.append(name) for name in "ab"}
    result = compare("job", contenders, repeats=2, warmup=1, synchronize=lambda: calls.append("|"))
    assert "".join(calls) == "|a||b|" * 3
    assert [len(timing.seconds) for timing in result.timings] == [2, 2]
    assert result.ratio(result.timings[1]) == min(result.timings[1].seconds) / min(result.timings[0].seconds)


def test_a_slow_contender_is_timed_at_least_once():
    assert len(compare("job", {"a": lambda: sum(range(99))}, repeats=9, patience=0).timings[0].seconds) == 1


@pytest.mark.parametrize("wrong", [np.full(4, 0.2), np.full(4, np.nan), np.zeros(1), torch.ones(4)])
def test_a_peer_that_disagrees_is_an_error(wrong):
    contenders = {"ours": lambda: [np.zeros(4)] * 2, "peer": lambda: [np.zeros(4), wrong]}
    with pytest.raises(LutbenchError, match="job: peer differs"):
        compare("job", contenders, repeats=1, tolerance=0.1)
    compare("job", contenders, repeats=1, tolerance=0.1, unchecked=["peer"])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_is_each_contenders_own():
    contenders = {
        "large call": lambda: np.ones(80_000_000, np.uint8).size,
        "small call": lambda: None,
        "large process": Process([sys.executable, "-Sc", "print(len(b'x' * 80_000_000))"]),
        "small process": Process([sys.executable, "-Sc", "pass"]),
    }
    megabytes = [timing.peak_bytes / 1e6 for timing in compare("job", contenders, repeats=1, warmup=0).timings]
    assert [size > 60 for size in megabytes] == [True, False, True, False]


def test_a_failed_process_is_an_error_with_its_message():
    with pytest.raises(LutbenchError, match="failed: no luck"):
        compare("job", {"a": Process([sys.executable, "-Sc", "raise SystemExit('no luck')"])}, repeats=1)


@pytest.mark.skipif(not native.available(), reason="needs the compiled kernels")
def test_every_lookup_agrees_with_its_peers_and_is_reported(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(lookups.SIZES, "4K", (256, 192))
    report, plot = tmp_path / "speed.json", tmp_path / "speed.png"
    outcome = cli("bench", "--repeats", 1, "--threads", torch.get_num_threads(), "--json", report, "--plot", plot)
    timings = json.loads(report.read_text())["timings"]
    assert len({row["job"] for row in timings}) == len(lookups.ARRAY_JOBS + lookups.TENSOR_JOBS)
    assert {"Pillow", "grid_sample", "ffmpeg lut3d, gbrp", "copy"} <= {row["name"] for row in timings}
    assert all(f"{row['ratio']:.2f}" in outcome.out for row in timings)
    with Image.open(plot) as picture:
        assert picture.height > picture.width


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["lokups"], 1, "Did you mean 'lookups'"),
        (["--repeats", "0"], 2, "above 0"),
        (["--json", "missing/speed.json"], 1, "folder that exists"),
        (["--plot", "speed.txt"], 1, "use one of"),
    ],
)
def test_bad_arguments_are_refused_before_any_timing(cli, arguments, status, message):
    outcome = cli("bench", *arguments, status=status)
    assert message in outcome.err and not outcome.out
