"""Tables as Markdown, LaTeX and CSV. In each, a run's name stays text."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from simrl.report.tables import Table
from simrl.runs import write_rows

MARKDOWN = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "~": "&#126;", "$": "&#36;", "\n": " ", "\r": " "}
MARKDOWN |= {sign: f"\\{sign}" for sign in "\\`*_[]|"}
LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {"±": r"$\pm$", "–": "--", "[": "{[}", "]": "{]}", "*": "{*}"}
LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "\n": " ", "\r": " "}


def markdown(tables: Iterable[Table], notes: Sequence[str] = ()) -> str:
    def escaped(text: str) -> str:
        return text.translate(str.maketrans(MARKDOWN))

    lines = []
    for table in tables:
        header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in [table.header, *table.rows])
        lines += [f"### {escaped(table.title)}", "", header, "|---" + "|--:" * (len(table.header) - 1) + "|", *rows, ""]
    return "\n".join([*lines, *(f"- {escaped(note)}\n" for note in notes)])


def latex(tables: Iterable[Table]) -> str:
    """`table` environments, shrunk to fit the line. They need the booktabs and graphicx packages."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(LATEX))

    lines = []
    for table in tables:
        header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in [table.header, *table.rows])
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{escaped(table.title)}}}"]
        lines.append(r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%")
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\toprule", header, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""]
    return "\n".join(lines)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell

    write_rows(path, columns, (dict(zip(columns, map(inert, row), strict=True)) for row in rows))
