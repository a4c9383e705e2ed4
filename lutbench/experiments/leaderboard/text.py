"""The leaderboard as Markdown, LaTeX and CSV."""

from collections.abc import Iterable, Iterator

from lutbench.experiments.escaping import csv_text, latex, markdown, one_line
from lutbench.experiments.leaderboard.about import About
from lutbench.experiments.leaderboard.layout import KEY, Entry, Grid, lay_out
from lutbench.experiments.leaderboard.methods import method_cards
from lutbench.experiments.leaderboard.tables import Table

LATEX_NEEDS = "% Needs \\usepackage{booktabs,graphicx}.\n"
_LATEX_SYMBOLS = str.maketrans(
    {"↑": r"$\uparrow$", "↓": r"$\downarrow$", "±": r"$\pm$", "†": r"$^\dagger$", "‡": r"$^\ddagger$"}
)


def as_markdown(tables: list[Table], about: About) -> str:
    blocks = [f"# {markdown(about.title)}", *map(markdown, about.introduction), _bullets(about.caveats), KEY]
    for layout in map(lay_out, tables):
        blocks += [f"## {markdown(layout.title)}", markdown(layout.text)]
        claims = (f"- {markdown(one.claim)}: **{one.verdict}**; {markdown(one.evidence)}" for one in layout.findings)
        blocks += ["\n".join(claims), markdown(layout.subtitle), _markdown_grid(layout.scores)]
        blocks.append(_bullets(layout.notes))
        if layout.differences:
            blocks += [markdown(layout.comparison), _markdown_grid(layout.differences)]
        if layout.commands:
            blocks += ["Commands:", "\n".join(f"    {one_line(command)}" for command in layout.commands)]
    if cards := method_cards(tables, about):
        blocks.append("## Methods")
    for card in cards:
        blocks.append(f"**{markdown(card.name)}.** {markdown(card.text)} {markdown(card.facts)}")
        blocks.append("\n".join(f"    {one_line(command)}" for command in card.commands))
    if about.references:
        blocks += ["## References", _bullets(about.references)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def _markdown_grid(grid: Grid) -> str:
    others = len(grid.header) - 1
    rows = [[markdown(text) for text in grid.header], ["---", *["---:"] * others]]
    for index, row in enumerate(grid.body):
        if index in grid.breaks:
            rows.append([f"*{markdown(grid.breaks[index])}*", *[""] * others])
        rows.append([f"**{entry.text}**" if entry.best else markdown(entry.text) for entry in row])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_latex(tables: list[Table]) -> str:
    floats = []
    for layout in map(lay_out, tables):
        floats.append(latex_table(layout.scores, f"{layout.title}. {layout.subtitle}", notes=[KEY, *layout.notes]))
        if layout.differences:
            floats.append(latex_table(layout.differences, f"{layout.title}. {layout.comparison}"))
    # Left to wait for a place, more floats than this would overflow LaTeX's queue.
    return LATEX_NEEDS + "\\clearpage\n".join("\n".join(floats[n : n + 12]) for n in range(0, len(floats), 12))


def latex_table(
    grid: Grid,
    caption: str,
    *,
    notes: Iterable[str] = (),
    groups: Iterable[tuple[str, int]] = (),
    label: str = "",
    underline: bool = False,
) -> str:
    """One float. `groups` are titles over the columns after the first, each with the number that it spans."""

    def cell(entry: Entry) -> str:
        text = _latex_text(entry.text)
        if entry.number is not None:
            text = text.replace("-", "$-$")
        if entry.best:
            return rf"\textbf{{{text}}}"
        return rf"\underline{{{text}}}" if underline and entry.second else text

    def heading(index: int) -> str:
        if index not in grid.breaks:
            return ""
        return rf"\multicolumn{{{len(grid.header)}}}{{l}}{{\emph{{{_latex_text(grid.breaks[index])}}}}} \\ "

    titles, rules, first = [""], "", 2
    for name, span in groups:
        titles.append(rf"\multicolumn{{{span}}}{{c}}{{{_latex_text(name)}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + span - 1}}}"
        first += span
    titles += [""] * (len(grid.header) - first + 1)
    remarks = _latex_text(" ".join(notes))
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{_latex_text(caption)}}}",
        label and rf"\label{{{label}}}",
        r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * (len(grid.header) - 1)}}}",
        r"\toprule",
        rules and " & ".join(titles) + rf" \\ {rules}",
        " & ".join(map(_latex_text, grid.header)) + r" \\",
        r"\midrule",
        *(heading(index) + " & ".join(map(cell, row)) + r" \\" for index, row in enumerate(grid.body)),
        r"\bottomrule",
        r"\end{tabular}}",
        remarks and rf"\par\smallskip\raggedright\footnotesize {remarks}",
        r"\end{table*}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def _latex_text(plain: str) -> str:
    return latex(plain).translate(_LATEX_SYMBOLS)


def as_csv(tables: list[Table]) -> str:
    """One line per method and metric, in full precision."""
    header = (
        "dataset protocol fingerprint method kind metric definition higher_is_better mean std "
        "seeds steps parameters ms_per_frame hardware source "
        "trained_on flops clips test_clips_trained_on baseline difference low high"
    )
    return csv_text([header.split(), *(line for table in tables for line in _csv_lines(table))])


def _csv_lines(table: Table) -> Iterator[list[object]]:
    for row in table.rows:
        for column, cell in row.cells.items():
            yield [
                *(table.dataset, table.protocol, table.fingerprint, row.name, row.kind),
                *(*column, cell.mean, cell.spread, len(row.results) or None),
                *(max(values, default=None) for values in (row.budgets, row.values("parameters"))),
                *(row.milliseconds, "; ".join(dict.fromkeys(row.values("hardware"))), row.source),
                *(row.trained_on, max(row.values("flops"), default=None), table.clips or None),
                len(row.overlap) if row.values("overlap") else None,
                *(
                    (table.baseline.name, *found)
                    if table.baseline and (found := row.differences.get(column))
                    else [None] * 4
                ),
            ]
