"""What each row of a leaderboard is, once for all of its tables."""

import shlex
from typing import NamedTuple

from lutbench.experiments.leaderboard.about import About
from lutbench.experiments.leaderboard.layout import FACTS, counted
from lutbench.experiments.leaderboard.tables import Row, Table


class MethodCard(NamedTuple):
    name: str
    text: str
    #: Its size, its training and the commits that made its results.
    facts: str
    commands: list[str]


def method_cards(tables: list[Table], about: About) -> list[MethodCard]:
    """Of the rows that `about` describes, in its order."""
    rows = [row for table in tables for row in table.rows if row.method]
    cards = []
    for name, method in about.methods.items():
        if own := [row for row in rows if row.name == name]:
            commands = [command for row in own for command in row.values("command")]
            if about.command:
                commands = [about.command.replace("ROW", shlex.quote(name))]
            cards.append(MethodCard(name, method.text, _facts(own), list(dict.fromkeys(commands))))
    return cards


def _facts(rows: list[Row]) -> str:
    first, facts = rows[0], []
    if any(first.values("parameters")):
        facts.append(f"{FACTS['parameters'][1](first).text} parameters")
    facts.append(first.training)
    if any(first.budgets):
        facts.append(counted(len(first.results), "seed"))
    if commits := dict.fromkeys(commit for row in rows for commit in row.values("commit")):
        facts.append(f"Commit {' and '.join(commits)}")
    return ". ".join(facts) + "."
