"""A leaderboard as a table for a paper."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from studentmodels.ranking.leaderboard import (
    COLUMNS,
    Column,
    Row,
    is_close_to_best,
    marked_name,
    note_on,
    show_gap,
    usual_columns,
)
from studentmodels.support.wording import counted

_ROWS_ON_A_PAGE = 45
_LETTERS_ON_A_LINE, _NAME_WIDTH = 26, "12em"
_LONGEST_UNBROKEN = 10  # Letters, of which even the widest then fit in that width.
# pdfLaTeX stops at these signs, which are common in the names of models.
_MATHS = {"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "Δ": "Delta", "Σ": "Sigma", "λ": "lambda"}
_MATHS |= {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"×": r"$\times$", "–": "--", "−": "$-$", "“": "``", "”": "''"}
    | {sign: f"$\\{name}$" for sign, name in _MATHS.items()}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)


def to_latex(
    listing: Sequence[Row], extra_fields: Sequence[str] = (), note: str = "", intervals: bool = False
) -> str:
    """Needs the package booktabs, and longtable too for a board longer than a page. `note` goes below it.

    With `intervals`, each RMSE has its gap to the best under it, and that gap's interval.
    """
    columns = _columns(listing, extra_fields)
    gaps = {id(row): _gap_lines(row, columns) if intervals else [] for row in listing}
    kind = "longtable" if len(listing) + sum(map(len, gaps.values())) > _ROWS_ON_A_PAGE else "tabular"
    lines = [
        rf"% Needs \usepackage{{booktabs{',longtable' if kind == 'longtable' else ''}}}, and two runs.",
        r"{\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{{kind}}}{{{''.join('l' if column.decimals is None else 'r' for column in columns)}}}",
        r"\toprule",
        _line([_heading(column) for column in columns]) + (r" \endhead" if kind == "longtable" else ""),
    ]
    footnotes: dict[str, int] = {}
    for _, group in groupby(listing, key=lambda row: row["group"]):
        rows = list(group)
        caption = f"{counted(len(rows), 'model')} on {counted(rows[0]['observations'], 'observation')}"
        lines += [r"\midrule", _line([rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{caption}}}}}"])]
        for row in rows:
            lines += [_line([_cell(row, column, footnotes) for column in columns]), *gaps[id(row)]]
    notes = [" ".join(filter(None, [_legend(listing, columns, any(gaps.values())), _escaped(note)]))]
    notes += [rf"\textsuperscript{{{number}}}{_escaped(text)}" for text, number in footnotes.items()]
    below = [rf"\par\noindent {text}" for text in notes]
    return "\n".join([*lines, r"\bottomrule", rf"\end{{{kind}}}", *below, r"\par}", ""])


def _columns(listing: Sequence[Row], extra_fields: Sequence[str]) -> list[Column]:
    """Without those that have no figure, and without the observations, which each group's caption has."""
    wanted = {*(column.field for column in usual_columns(listing)), *extra_fields} - {"observations"}
    return [
        column
        for field, column in COLUMNS.items()
        if field == "name" or (field in wanted and any(row[field] is not None for row in listing))
    ]


def _legend(listing: Sequence[Row], columns: Sequence[Column], has_gaps: bool) -> str:
    cells = [(row, column.field) for row in listing for column in columns]
    sentences = {
        "RMSEs are cross-validated. Bold: the best in its group.": True,
        "Underlined: cannot be told from the best (paired bootstrap, with Holm's correction).": any(
            is_close_to_best(*cell) for cell in cells
        ),
        r"Under an RMSE: its gap to the best, and the gap's unadjusted 95\% interval.": has_gaps,
        "Italic: optimistic or self-reported, and not ranked.": any(row["unearned"] for row in listing),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _gap_lines(row: Row, columns: Sequence[Column]) -> list[str]:
    """The gaps, then each end of their intervals. On one line, they would be too wide for the page."""
    gaps = [show_gap(row, column.field).split() or [""] * 3 for column in columns]
    return [
        _line([rf"{{\scriptsize {_escaped(part)}}}" if part else "" for part in parts])
        for parts in zip(*gaps, strict=True)
        if any(parts)
    ]


def _escaped(text: str) -> str:
    """Two hyphens would become a dash."""
    return "-{}".join(part.translate(_ESCAPES) for part in re.split("-(?=-)", text))


def _name(name: str) -> str:
    """A long one goes on several lines, or it would push the figures off the page."""
    if len(name) <= _LETTERS_ON_A_LINE:
        return _escaped(name)
    pieces = re.sub(rf"(\S{{{_LONGEST_UNBROKEN}}})(?=\S{{2}})", "\\1\n", " ".join(name.split())).split("\n")
    text = r"\allowbreak{}".join(map(_escaped, pieces))
    return rf"\parbox[t]{{{_NAME_WIDTH}}}{{\raggedright {text}\strut}}"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(column: Column) -> str:
    """On several lines, which keeps the column narrow."""
    lines = re.split(r": | (?=\()", _escaped(column.full_label))
    return r"\shortstack[r]{" + r"\\".join(lines) + "}" if len(lines) > 1 else lines[0]


def _cell(row: Row, column: Column, footnotes: dict[str, int]) -> str:
    """Adds the cell's notes to `footnotes`, which numbers them."""
    if column.field == "name":
        text = _name(marked_name(row))
        notes = [row["caveat"], row["notes"].get("converged")]
    else:
        text = _escaped(column.show(row[column.field]).replace("-", "−"))
        notes = [note_on(row, column.field)]
    if column.field in row["best"]:
        text = rf"\textbf{{{text}}}"
    elif column.field in row["unearned"]:
        text = rf"\textit{{{text}}}"
    elif is_close_to_best(row, column.field):
        text = rf"\underline{{{text}}}"
    numbers = ",".join(str(footnotes.setdefault(note, len(footnotes) + 1)) for note in notes if note)
    return text + (rf"\textsuperscript{{{numbers}}}" if numbers else "")
