"""Scores as text for a terminal."""

from collections.abc import Sequence
from statistics import fmean

from lutbench.metrics.base import Metric
from lutbench.metrics.scorer import ClipScores, summarise


def format_scores(metrics: Sequence[Metric], clips: Sequence[ClipScores]) -> str:
    """One line per metric: its overall score and direction, and what was left out of it and why."""
    overall = summarise(clips)
    width = max(len(metric.key) for metric in metrics)
    lines = []
    for metric in metrics:
        value = overall[metric.key]
        direction = f"{'higher' if metric.higher_is_better else 'lower'} is better"
        remarks = caveats(metric.key, clips)
        if value is None:
            lines.append(f"{metric.key:<{width}}  not available: {'; '.join(remarks)}")
        else:
            lines.append(f"{metric.key:<{width}}  {value:<#10.5g}  {'; '.join([direction, *remarks])}")
    return "\n".join(lines)


def caveats(key: str, clips: Sequence[ClipScores]) -> list[str]:
    """What a reader must know about one metric's overall score."""
    scores = [clip.scores[key] for clip in clips]
    missing = [clip for clip in clips if clip.scores[key].value is None]
    remarks = []
    if missing:
        first = f"{missing[0].name}: {missing[0].scores[key].reason}"
        if len(missing) == len(clips):
            return [first]
        remarks.append(f"leaves out {len(missing)} of {len(clips)} clips ({first})")
    details = [score.details for score in scores if score.value is not None]
    if shares := [detail["share_kept"] for detail in details if "share_kept" in detail]:
        remarks.append(f"the mask keeps {fmean(shares):.0%} of the pixels")
    if flat := sum(detail.get("flat_frames", 0) for detail in details):
        remarks.append(f"leaves out {flat:.0f} flat frames")
    return remarks
