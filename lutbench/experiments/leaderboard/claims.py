"""What the results say of a paper's claims."""

from typing import Literal, NamedTuple

from lutbench.experiments.leaderboard.about import Claim
from lutbench.experiments.leaderboard.differences import paired_difference
from lutbench.experiments.leaderboard.names import metric_name
from lutbench.experiments.leaderboard.tables import Table


class Finding(NamedTuple):
    claim: str
    verdict: Literal["confirmed", "contradicted", "not resolved"]
    evidence: str


def findings(table: Table) -> list[Finding]:
    return [_finding(table, claim) for claim in table.section.claims] if table.section else []


def _finding(table: Table, claim: Claim) -> Finding:
    results = {row.name: list(row.results.values()) for row in table.rows if row.results}
    column = next(column for column in table.columns if column.key == claim.metric)
    difference = paired_difference(results[claim.row], results[claim.against], claim.metric)
    if difference is None:
        return Finding(claim.text, "not resolved", "too few scenes have a score in both rows.")
    evidence = f'{metric_name(claim.metric)} of "{claim.row}" minus "{claim.against}" is '
    evidence += difference.text(table.decimals(column))
    if claim.published is not None:
        inside = difference.low <= claim.published <= difference.high
        evidence += f"; the published {claim.published:+.2f} lies {'inside' if inside else 'outside'} that interval"
    if not difference.resolved:
        return Finding(claim.text, "not resolved", f"{evidence}.")
    better = (difference.mean > 0) == column.higher_is_better
    return Finding(claim.text, "confirmed" if better else "contradicted", f"{evidence}.")
