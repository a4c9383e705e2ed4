"""`lutbench score`: measure the quality of any images or videos."""

import argparse
import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lutbench.cli.options import add_device
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError
from lutbench.files import atomic_output, write_file

if TYPE_CHECKING:
    from tqdm import tqdm

    from lutbench.metrics import ClipScores, Window

log = logging.getLogger(__name__)


def main(args: list[str]) -> None:
    parser = Parser(prog="lutbench score", description="Measure any images or videos.")
    parser.add_argument("output", type=Path, help="an image, a video, or a folder of them or of frame folders")
    parser.add_argument("--reference", type=Path, help="the true answer; in folders, files match by name")
    parser.add_argument("--source", type=Path, help="the input, on which optical flow is estimated")
    parser.add_argument("--style", type=Path, help="the style image, for metrics that need one")
    parser.add_argument(
        "--metrics",
        help="comma-separated: psnr, ssim, psnr_ref_mean, ssim_ref_mean, lpips, ciede2000, niqe, niqe_fitted, brisque, "
        "flicker, mabd, warping_error, warped_lpips_5, warped_lpips_35, any from `lutbench plugins`, or a class of "
        "torchmetrics.image "
        "(default: those that the inputs allow and that need no download)",
    )
    parser.add_argument("--frames", action="store_true", help="a folder's images are the frames of one clip")
    parser.add_argument("--json", action="store_true", help="print one object, metric name to number or null")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write each clip's scores")
    parser.add_argument("--overwrite", action="store_true", help="replace the CSV or NIQE file if it exists")
    add_device(parser)
    niqe = parser.add_mutually_exclusive_group()
    niqe.add_argument("--fit_niqe", type=Path, metavar="FILE", help="fit a NIQE model to the images; no scores")
    niqe.add_argument("--niqe_model", type=Path, metavar="FILE", help="the model that niqe_fitted uses")
    options = parser.parse_args(args)

    from lutbench.media import check_output

    for written, suffix in ((options.csv, ".csv"), (options.fit_niqe, ".npz")):
        if written and written.suffix.lower() != suffix:
            raise LutbenchError(f"{written}: the file to write must end in {suffix}")
        if written:
            check_output(written, options.overwrite)
    if options.fit_niqe:
        _fit_niqe(options.output, options.fit_niqe)
    else:
        _score(options)


def _score(options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from lutbench.media import read_visible
    from lutbench.metrics import FittedNIQE, Scorer, format_scores, summarise
    from lutbench.metrics.files import as_tensor, match_clips
    from lutbench.metrics.names import find_metrics
    from lutbench.metrics.report import caveats
    from lutbench.ops.devices import pick_device

    others = {role: path for role in ("reference", "source") if (path := getattr(options, role))}
    clips = match_clips(options.output, others, frames=options.frames)
    names = (options.metrics or "").replace(",", " ").split()
    choices = find_metrics(names or _default_metrics(options, moving=not all(c.is_still for c in clips)))
    for cls, _ in choices:
        _check_needs(cls.__name__, cls.needs, options)
    if options.niqe_model and (FittedNIQE, {}) not in choices:
        raise LutbenchError("--niqe_model is for the metric niqe_fitted: add it to --metrics")
    scorer = Scorer(cls(options.niqe_model) if cls is FittedNIQE else cls(**kwargs) for cls, kwargs in choices)
    # A class's needs are checked before its download; those that depend on its arguments only now.
    for metric in scorer.metrics:
        _check_needs(metric.key, metric.needs, options)

    device = pick_device(options.device)
    style = options.style and as_tensor(read_visible(options.style)).to(device)
    with tqdm(desc="Scoring", unit="frame", delay=1, leave=False, disable=None) as bar:
        scores = []
        for number, clip in enumerate(clips, start=1):
            bar.set_postfix_str(f"clip {number} of {len(clips)}", refresh=False)
            scores.append(scorer.score(clip.name, _counted(clip.windows(device, style), bar)))

    if options.csv:
        _write_csv(options.csv, scores)
    if not options.json:
        print(format_scores(scorer.metrics, scores))
        return
    for metric in scorer.metrics:
        for remark in caveats(metric.key, scores):
            log.warning("%s: %s", metric.key, remark)
    print(json.dumps(summarise(scores)))


def _check_needs(name: str, needs: Iterable[str], options: argparse.Namespace) -> None:
    for need in needs:
        if getattr(options, need) is None:
            raise LutbenchError(f"{name} needs --{need}")


def _default_metrics(options: argparse.Namespace, moving: bool) -> list[str]:
    names = ["psnr", "ssim", *["flicker"] * moving] if options.reference else []
    if options.niqe_model or not options.reference:
        names.append("niqe_fitted")
    return [*names, "warping_error"] if options.source and moving else names


def _counted(windows: Iterable["Window"], bar: "tqdm") -> Iterator["Window"]:
    for window in windows:
        yield window
        bar.update(len(window.output))


def _write_csv(path: Path, clips: list["ClipScores"]) -> None:
    from lutbench.experiments.escaping import csv_text

    rows = [[clip.name, clip.frames, *(score.value for score in clip.scores.values())] for clip in clips]
    write_file(path, csv_text([["clip", "frames", *clips[0].scores], *rows]))


def _fit_niqe(folder: Path, target: Path) -> None:
    from tqdm import tqdm

    from lutbench.media import is_image, list_media, read_visible
    from lutbench.metrics.files import as_tensor
    from lutbench.metrics.niqe import PristineModel

    paths = [path for path in list_media(folder) if is_image(path)]
    model = PristineModel.fit(as_tensor(read_visible(path)) for path in tqdm(paths, unit="image", disable=None))
    with atomic_output(target) as partial:
        model.save(partial)
    log.info("Fitted %d images. Use the model with: lutbench score OUTPUT --niqe_model %s", len(paths), target)
