"""A leaderboard as a table for a paper."""

from collections.abc import Sequence
from itertools import groupby

from studentmodels.ranking.leaderboard import COLUMNS, Column, Row
from studentmodels.support.wording import counted

_ROWS_ON_A_PAGE = 45
_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "-": "-{}"}
    | {"Δ": r"$\Delta$", "×": r"$\times$", "–": "--"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)


def to_latex(listing: Sequence[Row], extra_fields: Sequence[str] = ()) -> str:
    """Needs the package booktabs, and longtable too for a board that is longer than a page."""
    columns = [each for each in COLUMNS.values() if not each.optional or each.field in extra_fields]
    columns.remove(COLUMNS["observations"])  # Each group's caption has them.
    kind = "longtable" if len(listing) > _ROWS_ON_A_PAGE else "tabular"
    lines = [
        rf"% Needs \usepackage{{booktabs{',longtable' if kind == 'longtable' else ''}}}, and two runs.",
        r"% Bold: best in its group. RMSEs are 10-fold cross-validated. \dag: did not converge.",
        r"{\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{{kind}}}{{{''.join('l' if column.decimals is None else 'r' for column in columns)}}}",
        r"\toprule",
        _line([_heading(column) for column in columns]) + (r" \endhead" if kind == "longtable" else ""),
    ]
    for _, group in groupby(listing, key=lambda row: row["group"]):
        rows = list(group)
        caption = f"{counted(len(rows), 'model')} on {counted(rows[0]['observations'], 'observation')}"
        lines += [r"\midrule", _line([rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{caption}}}}}"])]
        lines += [_line([_cell(row, column) for column in columns]) for row in rows]
    return "\n".join([*lines, r"\bottomrule", rf"\end{{{kind}}}}}", ""])


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(column: Column) -> str:
    first, bracket, rest = column.label.translate(_ESCAPES).partition(" (")
    return rf"\shortstack[r]{{{first}\\({rest}}}" if bracket else first


def _cell(row: Row, column: Column) -> str:
    text = column.show(row[column.field]).translate(_ESCAPES)
    if column.field == "name":
        return text if row["converged"] else text + r"\dag"
    text = text.replace("-{}", "$-$")
    return rf"\textbf{{{text}}}" if column.field in row["best"] else text
