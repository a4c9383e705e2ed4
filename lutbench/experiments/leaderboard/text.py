"""The leaderboard as Markdown, LaTeX and CSV."""

from collections.abc import Iterator

from lutbench.experiments.escaping import csv_text, latex, markdown, one_line
from lutbench.experiments.leaderboard.layout import KEY, lay_out
from lutbench.experiments.leaderboard.tables import Table

_LATEX_SYMBOLS = str.maketrans({"↑": r"$\uparrow$", "↓": r"$\downarrow$", "±": r"$\pm$"})


def as_markdown(tables: list[Table]) -> str:
    blocks = ["# Leaderboard", KEY]
    for layout in map(lay_out, tables):
        rows = [
            [markdown(text) for text in layout.header],
            ["---", *["---:"] * (len(layout.header) - 1)],
            *([f"**{e.text}**" if e.best else markdown(e.text) for e in row] for row in layout.body),
        ]
        blocks += [f"## {markdown(layout.title)}", markdown(layout.subtitle)]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        blocks.append("\n".join(f"- {markdown(note)}" for note in layout.notes))
        if layout.commands:
            blocks += ["Commands:", "\n".join(f"    {one_line(command)}" for command in layout.commands)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(tables: list[Table]) -> str:
    def text(plain: str) -> str:
        return latex(plain).translate(_LATEX_SYMBOLS)

    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for layout in map(lay_out, tables):
        body = [[rf"\textbf{{{text(e.text)}}}" if e.best else text(e.text) for e in row] for row in layout.body]
        lines += [
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{text(f'{layout.title}. {layout.subtitle}')}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(layout.header) - 1)}}}",
            r"\toprule",
            " & ".join(map(text, layout.header)) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in body),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\raggedright\footnotesize {text(' '.join([KEY, *layout.notes]))}",
            r"\end{table*}",
            "",
        ]
    return "\n".join(lines)


def as_csv(tables: list[Table]) -> str:
    """One line per method and metric, in full precision."""
    header = (
        "dataset protocol fingerprint method kind metric definition higher_is_better mean std "
        "seeds steps parameters ms_per_frame hardware source"
    )
    return csv_text([header.split(), *(line for table in tables for line in _csv_lines(table))])


def _csv_lines(table: Table) -> Iterator[list[object]]:
    for row in table.rows:
        for column, cell in row.cells.items():
            yield [
                *(table.dataset, table.protocol, table.fingerprint, row.name, row.kind),
                *(*column, cell.mean, cell.spread, len(row.results) or None),
                *(max(row.values(name), default=None) for name in ("steps", "parameters")),
                *(row.milliseconds, "; ".join(dict.fromkeys(row.values("hardware"))), row.source),
            ]
