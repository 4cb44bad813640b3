"""Settles what each column of a log is: by its layout, else by a proposal, and the user has the last word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from studentmodels.reading.logs.account import Account
from studentmodels.reading.logs.layouts import (
    CANVAS,
    ITEM_RESPONSE_WAREHOUSE,
    LABEL_ROLES,
    LOG_LAYOUTS,
    LONG_TABLE,
    MATRIX,
    Fields,
    Layout,
    check_model_name,
    layout_fields,
    nearest_layout,
    quiz_layout,
    score_headings,
)
from studentmodels.reading.logs.mapping import COLUMN_KEYS, ColumnMapping, MappingNeededError
from studentmodels.reading.logs.proposal import (
    NEEDED,
    NOT_IN_A_MATRIX,
    Proposal,
    are_answers,
    may_be_sequences,
    names_each_row,
    propose,
    share_recognised,
    suggests_order,
)
from studentmodels.reading.logs.quizzes import Item
from studentmodels.reading.tables.dialect import Header, find_header, first_rows, score_width
from studentmodels.reading.tables.headings import heading_key, is_index, split_family
from studentmodels.reading.tables.source import Source
from studentmodels.reading.text_cells.headings import heads_a_question
from studentmodels.support.wording import quoted

_ROLES = {key: key for key in COLUMN_KEYS} | {"item": "problem", "skip_column": "skip_mark", "attempt": "try"}
_NEVER_GUESSED = (*NEEDED, "time", "order", "attempt", "hierarchy")
_MEANINGS = {
    "time": "orders practice",
    "order": "orders practice within a day",
    "attempt": "counts retries, which are no new practice",
    "hierarchy": "tells items of one number apart",
}
SAMPLE_ROWS = 200
_HEADINGS_NAMED = 30


@dataclass(frozen=True)
class Opening:
    """The start of a log, and what it seems to be."""

    header: Header
    layout: Layout
    missing: list[str]
    """The headings that the layout needs and the file lacks."""
    proposal: Proposal
    sample: Sequence[Sequence[str]] = ()
    """The first rows, unless the layout says all that they could."""
    has_headings: bool = True


def open_log(source: Source, mapping: ColumnMapping) -> Opening:
    given = mapping.as_dict()
    header = written = find_header(source, partial(_score, [given[key] for key in NEEDED if given.get(key)]))
    if mapping.headings is False:
        header = _without_headings(source, find_header(source, _score_first_line))
    keys = set(map(heading_key, header.headings))
    layout = quiz_layout(header.headings) or nearest_layout(LOG_LAYOUTS, keys)
    missing = [heading for heading in layout.required if heading_key(heading) not in keys]
    # `id` and `resp` are common words. Beside a plainer student or outcome, they mean something else.
    if layout is ITEM_RESPONSE_WAREHOUSE and share_recognised(header.headings) > 1 / len(NEEDED):
        missing = list(layout.required)
    # A DataShop export that has lost one column is still one, and must not be read as a plain table.
    if len(missing) <= (0 if layout.single_attempts else 1) and (layout.find_items or not mapping.matrix):
        described = _described(layout, header.headings)
        is_unordered = layout.single_attempts and not described.keys() & {"time", "order"}
        is_open = is_unordered and any(
            suggests_order(each) for each in header.headings if each not in layout.roles
        )
        sample = first_rows(source, header, SAMPLE_ROWS) if is_open else []
        return Opening(header, layout, missing, Proposal(described), sample)
    if mapping.headings is None and not source.names_its_columns and _may_lack_headings(header):
        first = find_header(source, _score_first_line)
        if first.line <= header.line and are_answers(first.headings):
            header = _without_headings(source, first)
    sample = first_rows(source, header, SAMPLE_ROWS)
    proposal = propose(header.headings, sample, given)
    layout = MATRIX if proposal.values.get("matrix") else LONG_TABLE
    return Opening(header, layout, [], proposal, sample, has_headings=header is written)


def _may_lack_headings(header: Header) -> bool:
    is_plain = header.line == 1 and len(header.headings) > 1 and not are_answers(header.headings)
    return not is_plain and share_recognised(header.headings) < 1


def _score_first_line(cells: Sequence[str]) -> float:
    return 1 if are_answers(cells) else score_width(cells)


def _without_headings(source: Source, first_line: Header) -> Header:
    """Columns are numbered from 1. In a matrix that leaves out the students', so that item 1 is the first."""
    numbers = tuple(map(str, range(1, first_line.width + 1)))
    header = replace(first_line, headings=numbers, line=first_line.line - 1)
    first_cells = pa.array([row[0] for row in first_rows(source, header, SAMPLE_ROWS)], pa.string())
    if are_answers(first_line.headings) and names_each_row(first_cells):
        return replace(header, headings=("student", *numbers[:-1]))
    return header


def _score(named: Sequence[str], headings: Sequence[str]) -> float:
    keys = set(map(heading_key, set(headings)))
    if not named and not any(key[:1].isalpha() for key in keys):  # A row of numbers, as most of a matrix is.
        return 0.3 * score_width(headings)
    share = max(
        score_headings(LOG_LAYOUTS, headings), share_recognised(headings), bool(quiz_layout(headings))
    )
    if named:
        share = max(share, sum(heading_key(each) in keys for each in named) / len(NEEDED))
    return 1 if share == 1 else 0.6 * share + 0.3 * score_width(headings)


def _described(layout: Layout, headings: Sequence[str]) -> dict[str, Any]:
    """A known layout as a mapping of this file's headings."""
    spelled = {heading_key(heading): heading for heading in reversed(headings)}
    present = {
        role: spelled[key]
        for each, role in reversed([*layout.roles.items()])
        if (key := heading_key(each)) in spelled
    }
    values = {key: present[role] for key, role in _ROLES.items() if role in present}
    models = [
        heading
        for heading in dict.fromkeys(headings)
        if split_family(heading)[0] == "kc" or heading_key(heading) in map(heading_key, layout.kcs)
    ]
    if not (layout.find_items or layout.holds_lists) and (
        text := next(filter(heads_a_question, headings), "")
    ):
        values["text"] = text
    return values | layout.settings.as_dict() | ({"kcs": models} if models else {})


def log_fields(source: Source, opening: Opening, mapping: ColumnMapping, account: Account) -> Fields:
    header, layout, given = opening.header, opening.layout, mapping.as_dict()
    _check_choices(source, layout, given)
    values = _settled(source, opening, given, account)
    fields = layout_fields(source, header, layout)
    for key in COLUMN_KEYS:
        is_the_layouts = (
            layout.roles and key != "text" and values.get(key) == opening.proposal.values.get(key)
        )
        if key in values and not is_the_layouts:
            _assign(fields, _ROLES[key], _positions(source, header, values[key]))
    if "kcs" in values:
        fields = replace(fields, kc_models=_model_columns(source, header, values["kcs"]))
    if "skip_mark" not in fields.roles and given.get("skip_value") and "outcome" in fields.roles:
        fields.roles["skip_mark"] = fields.roles["outcome"]
    _check_roles(source, opening, fields)
    if not opening.has_headings:
        account.notes.append("The file has no line of headings, so its columns are numbered from 1.")
    if not layout.roles and (taken := _in_words(values)):
        account.notes.append(f"Took {taken}.")
    fields = replace(fields, settings=ColumnMapping.from_dict(values))
    used = set(fields.positions())
    unused = [at for at, each in enumerate(header.headings) if at not in used and not is_index(each, at)]
    if layout is MATRIX or layout.find_items:
        return replace(fields, items=_items(source, opening, unused, mapping.ignore or ()))
    if layout.holds_lists:
        return fields
    if layout.single_attempts and "time" in fields.roles and "order" not in fields.roles:
        fields = replace(fields, others=unused)
    if "order" not in values and values.get("time") != "":
        sequences = may_be_sequences(header.headings, opening.sample)
        fields = replace(fields, sequences=[at for at in sequences if at in unused])
    return fields


def _items(source: Source, opening: Opening, unused: Sequence[int], ignore: Sequence[str]) -> list[Item]:
    headings, find = opening.header.headings, opening.layout.find_items
    items = find(headings) if find else [Item(headings[at], at) for at in unused]
    ignored = {at for heading in ignore for at in _positions(source, opening.header, heading)}
    if opening.layout is CANVAS:  # A question is named in the column before its scores.
        ignored = {at + 1 for at in ignored}
    return [item for item in items if item.position not in ignored]


def _check_choices(source: Source, layout: Layout, given: Mapping[str, Any]) -> None:
    """Nothing that the user chose is overruled in silence."""
    if given.get("correct_value") and "correct_from" in given:
        raise source.error("The mapping has both “correct_value” and “correct_from”. Keep one.")
    is_matrix = layout is MATRIX or bool(layout.find_items)
    refused = [*NOT_IN_A_MATRIX, "same_item"] if is_matrix else ["ignore"]
    refused += ["text"] * layout.holds_lists
    refused += ["attempt", "same_item"] * layout.rolls_up
    if chosen := [quoted(key) for key in refused if given.get(key)]:
        kind = "a matrix, whose columns are the items" if is_matrix else f"this layout ({layout.name})"
        advice = "Leave that out, or set “matrix” to false." if layout is MATRIX else "Leave that out."
        raise source.error(f"The mapping has {' and '.join(chosen)}, which cannot go with {kind}. {advice}")


def _settled(source: Source, opening: Opening, given: Mapping[str, Any], account: Account) -> dict[str, Any]:
    """The mapping in full. A mere guess is asked about, or dropped where it matters little."""
    proposal, named = opening.proposal, any(key in given for key in (*NEEDED, "step", "matrix"))
    if not named and _is_a_kc_model_file(opening):
        raise source.error("This is a KC model file, with no students. Import the log, then add it to that.")
    if opening.missing and not named:
        cause = f"There is no column {quoted(opening.missing[0])}, which a {opening.layout.name} needs."
        raise _needed(source, opening.header, cause)
    doubtful = proposal.doubtful - given.keys()
    unsettled = [key for key in COLUMN_KEYS if key in doubtful and (key in _NEVER_GUESSED or not named)]
    if unsettled:
        advice = [
            f"If {quoted(proposal.values[key])} {meaning}, map “{key}” to it, else to blank."
            for key, meaning in _MEANINGS.items()
            if key in unsettled
        ]
        advice.append(_advice(opening.header, needs_roles=bool({*unsettled} & {*NEEDED})))
        error = source.error(f"The headings do not settle the {', '.join(unsettled)}.", opening.header.line)
        account.ask(unsettled[0], error, " ".join(advice), **{key: proposal.values[key] for key in unsettled})
    dropped = doubtful.difference(unsettled)
    return {key: value for key, value in proposal.values.items() if key not in dropped} | dict(given)


def _is_a_kc_model_file(opening: Opening) -> bool:
    """It has what names steps or items, and nothing that names students or outcomes."""
    headings, values, doubtful = opening.header.headings, opening.proposal.values, opening.proposal.doubtful
    if any(key in values and key not in doubtful for key in ("student", "outcome")):
        return False
    if heading_key("Step ID") in map(heading_key, headings):
        return True
    if "item" not in values or "item" in doubtful or opening.layout.is_known:
        return False
    places = [headings.index(values[key]) for key in ("hierarchy", "item", "step") if key in values]
    steps = [tuple(row[at] for at in places) for row in opening.sample]
    return len(set(steps)) == len(steps) or ("kcs" in values and "outcome" not in values)


def _needed(source: Source, header: Header, cause: str) -> MappingNeededError:
    return MappingNeededError(str(source.error(f"{cause} {_advice(header, needs_roles=True)}", header.line)))


def _advice(header: Header, *, needs_roles: bool) -> str:
    found = ", ".join(map(quoted, header.headings[:_HEADINGS_NAMED]))
    more = ", …" if len(header.headings) > _HEADINGS_NAMED else ""
    roles = "Say in a mapping which column is the student, item and outcome. " if needs_roles else ""
    return f"{roles}The headings are {found}{more}."


def _positions(source: Source, header: Header, heading: str) -> list[int]:
    """Of a heading as it is spelled, or else in any case and spacing."""
    if not heading:
        return []
    found = [at for at, each in enumerate(header.headings) if each == heading.strip()] or [
        at for at, each in enumerate(header.headings) if each and heading_key(each) == heading_key(heading)
    ]
    if not found:
        raise _needed(source, header, f"There is no column {quoted(heading)}.")
    return found


def _assign(fields: Fields, role: str, positions: list[int]) -> None:
    fields.roles.pop(role, None)
    fields.labels.pop(role, None)
    if role == "hierarchy":
        fields.levels.clear()
    if positions and role in LABEL_ROLES:
        fields.labels[role] = positions
    elif positions:
        fields.roles[role] = positions[0]


def _model_columns(source: Source, header: Header, headings: Sequence[str]) -> dict[str, list[int]]:
    models, exact = defaultdict(list), defaultdict(list)
    for at, heading in enumerate(header.headings):
        exact[heading].append(at)
    for heading in filter(None, headings):
        for at in exact.get(heading) or _positions(source, header, heading):
            family, name = split_family(header.headings[at])
            name = name if family == "kc" else header.headings[at]
            check_model_name(source, header, name, at)
            models[name].append(at)
    return {name: sorted(set(positions)) for name, positions in models.items()}


def _check_roles(source: Source, opening: Opening, fields: Fields) -> None:
    header = opening.header
    if fields.layout is MATRIX:
        if "student" not in fields.roles and is_index(header.headings[0], 0):
            fields.roles["student"] = 0
    elif absent := [key for key in _needed_keys(fields.layout) if _ROLES[key] not in fields.roles]:
        raise _needed(source, header, f"No column is known to be the {', '.join(absent)}.")
    owners: dict[int, str] = {}
    for role, at in fields.roles.items():
        if role not in ("skip_mark", "text") and owners.setdefault(at, role) != role:
            cause = f"{quoted(header.headings[at])} cannot be both the {owners[at]} and the {role}."
            raise _needed(source, header, cause.replace("the problem", "the item"))
        if not fields.layout.roles and header.headings.count(header.headings[at]) > 1 and header.headings[at]:
            raise source.error(f"Several columns are {quoted(header.headings[at])}. Keep one.", header.line)


def _needed_keys(layout: Layout) -> Sequence[str]:
    """A sequence's concepts can stand for its items."""
    return () if layout.find_items else ("student", "outcome") if layout.holds_lists else NEEDED


def _in_words(values: Mapping[str, Any]) -> str:
    nouns = {"order": "attempt id", "attempt": "number of the try", "skip_column": "mark of a skip"}
    nouns["duration"] = f"duration in {values.get('duration_unit', 's')}"
    parts = [f"{quoted(values[key])} for the {nouns.get(key, key)}" for key in COLUMN_KEYS if values.get(key)]
    return ", ".join(parts + [f"{quoted(heading)} for a KC model" for heading in values.get("kcs", ())])
