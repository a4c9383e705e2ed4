"""Keep users' text as text in each table format."""

import csv
import io
import re
from collections.abc import Iterable

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's \\ these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    **{char: "\\" + char for char in "#$%&_{}"},
}


def one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).strip()


def markdown(text: str) -> str:
    # An underscore within a word is plain text already; the last two choices would start automatic links.
    return re.sub(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in one_line(text))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no string is taken for a formula. Numbers stay numbers, and None is an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text
