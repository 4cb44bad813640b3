"""A problem's place in the course, in DataShop's two spellings, and the Step IDs made from it."""

import hashlib
import re
from collections.abc import Iterable, Sequence

import pyarrow as pa

from studentmodels.coded import Coded
from studentmodels.grouping import Integers

Levels = Sequence[tuple[str, str]]
"""The title and name of each level from the top, such as `[("Unit", "Area")]`."""

LEVELS_TYPE = pa.list_(pa.field("element", pa.struct([("title", pa.string()), ("name", pa.string())])))
_BRACKETED_TITLE = re.compile(r"(?:^|, )\(([^()]+)\) ")


def parse_levels(hierarchy: str) -> Levels:
    """Exact for `(Unit) a, (Section) b`. In `Unit a, Section b`, a title is taken to be one word."""
    if _BRACKETED_TITLE.match(hierarchy):
        parts = _BRACKETED_TITLE.split(hierarchy)
        return list(zip(parts[1::2], parts[2::2], strict=True))
    levels: list[tuple[str, list[str]]] = []
    for part in hierarchy.split(", ") if hierarchy else ():
        title, _, name = part.partition(" ")
        if title and name and not (levels and title.islower() and levels[0][0][:1].isupper()):
            levels.append((title, [name]))
        elif levels:
            levels[-1][1].append(part)
        else:
            levels.append(("", [part]))
    return [(title, ", ".join(pieces)) for title, pieces in levels]


def plain_spelling(levels: Levels) -> str:
    return ", ".join(f"{title} {name}" if title else name for title, name in levels)


def bracket_spelling(levels: Levels, separator: str = ", ") -> str:
    return separator.join(f"({title}) {name}" if title else name for title, name in levels)


def levels_of_steps(steps: pa.Table) -> list[Levels]:
    hierarchies = Coded.of(steps["hierarchy"].combine_chunks())
    examples = dict(zip(hierarchies.codes.tolist(), range(len(steps)), strict=True))
    listed = steps["levels"].take(list(examples.values())).to_pylist()
    levels = {
        code: [(level["title"], level["name"]) for level in each]
        for code, each in zip(examples, listed, strict=True)
    }
    return [levels[code] for code in hierarchies.codes.tolist()]


def levels_column(distinct: Iterable[Levels], of_step: Integers) -> pa.Array:
    return pa.array(list(distinct), LEVELS_TYPE).take(of_step)


def datashop_step_ids(steps: pa.Table, separator: str = ", ") -> list[str]:
    """DataShop's IDs for problems without a description. A description is hashed too, but never exported."""
    return [
        hashlib.md5(
            f"null{bracket_spelling(levels, separator)}{problem}nullnull{name}".encode(),
            usedforsecurity=False,
        ).hexdigest()
        for levels, problem, name in zip(
            levels_of_steps(steps), steps["problem"].to_pylist(), steps["name"].to_pylist(), strict=True
        )
    ]
