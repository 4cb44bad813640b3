"""The rows of two logs as one table, as if one file had held them all."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.data.labels import label_column
from studentmodels.data.log import REQUIRED_COLUMNS, Log, Outcome
from studentmodels.reading.logs.measures import parse_labels, rank_ids
from studentmodels.reading.logs.ordering import clock
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, run_starts, sort_order
from studentmodels.versions.cut_visits import first_attempts, whole_visits
from studentmodels.versions.names import ABSENT
from studentmodels.versions.pair import LogPair
from studentmodels.versions.repeats import Repeats


@dataclass(frozen=True, eq=False)
class Union:
    rows: pa.Table
    earlier_row: Integers
    later_row: Integers
    """Where each row stands in each log, or `ABSENT`."""


def unite_rows(pair: LogPair, repeats: Repeats) -> Union:
    # Until they are sorted, the rows are the earlier log's and then the new ones.
    origin = np.append(np.arange(pair.split), pair.split + np.flatnonzero(repeats.is_new))
    old, again = repeats.earlier_row[~repeats.is_new], pair.split + np.flatnonzero(~repeats.is_new)
    latest = origin.copy()
    latest[old] = again
    columns = _columns(pair, repeats, origin, latest)

    student = pair.student[origin]
    student_rank, in_file = _file_order(pair, repeats, origin)
    file_order = np.empty(len(origin), np.int32)
    file_order[in_file] = np.arange(len(origin))
    columns["file_order"] = pa.array(file_order)
    columns |= _attempt_order(pair, repeats, origin, in_file)
    practice = in_file if repeats.by_stamps else np.arange(len(origin))
    keys = [student_rank[student[practice]]]
    if repeats.by_stamps and "time" in columns:
        ticks = clock(student[practice], columns["time"].to_numpy(zero_copy_only=False)[practice])
        keys.append(ticks // 1000 if pair.rolled_up else ticks)
    if repeats.by_stamps and "order" in columns:
        keys.append(columns["order"].to_numpy()[practice])
    practice = practice[sort_order(*keys)]

    names = dict.fromkeys([*REQUIRED_COLUMNS, *pair.earlier.rows.column_names, *pair.later.rows.column_names])
    rows = pa.table({name: columns[name] for name in names if name in columns}).take(practice)
    origin, latest = origin[practice], latest[practice]
    return Union(
        rows.combine_chunks(),
        np.where(origin < pair.split, origin, ABSENT),
        np.where(latest >= pair.split, latest - pair.split, ABSENT),
    )


def _columns(pair: LogPair, repeats: Repeats, origin: Integers, latest: Integers) -> dict[str, pa.Array]:
    """All but those that order the rows. A repeated row has the later file's values where there are any."""
    is_cut = pair.rolled_up and repeats.by_stamps and pair.both_have("first_time", "end_time")
    leading = first_attempts(pair, origin, latest) if is_cut else latest
    columns = {
        "student": pa.array(pair.student[origin]),
        "step": pa.array(pair.step[origin]),
        "view": pa.array(repeats.view[origin if (pair.later.column("view") == 1).all() else latest]),
    }
    for field in (*pair.earlier.rows.schema, *pair.later.rows.schema):
        name = field.name
        if name in columns or name in ("file_order", "order", "attempt_id"):
            continue
        if pa.types.is_dictionary(field.type):
            labels = Coded.concatenate([_labels(log, name) for log in (pair.earlier, pair.later)])
            columns[name] = parse_labels([labels[np.where(labels.equals("")[leading], origin, leading)]])
        elif pair.both_have(name):
            columns[name] = pair.arrow(name).take(leading)
        else:
            columns[name] = pair.arrow(name).take(latest if name in pair.later.rows.column_names else origin)
    if is_cut:
        columns |= whole_visits(pair, columns, origin, latest)
    if "skipped" in columns:
        is_wrong = pc.equal(columns["outcome"], Outcome.INCORRECT.value)
        columns["skipped"] = pc.and_(columns["skipped"].fill_null(False), is_wrong)
    return {name: each for name, each in columns.items() if each is not None and each.null_count < len(each)}


def _labels(log: Log, name: str) -> Coded:
    if name in log.rows.column_names:
        return label_column(log, name)
    return Coded(np.zeros(len(log.rows), np.int8), pa.array([""]))


def _file_order(pair: LogPair, repeats: Repeats, origin: Integers) -> tuple[Integers, Integers]:
    """The rank of each student, and the rows in the order that one file would have had.

    That order breaks ties of time, within a student's practice and between students in the Elo models.
    """
    line = pair.column("file_order").astype(np.int64)
    sides = (slice(pair.split), slice(pair.split, None))
    in_files = [pair.student[side][sort_order(line[side])] for side in sides]
    turns = [each[run_starts(each)] for each in in_files]
    by_student = [len(turns[0]) == len(pair.earlier.students), len(turns[1]) == len(pair.later.students)]

    # A new row goes before the student's next repeated one, or else at the end.
    later = np.arange(pair.split, pair.size)[sort_order(pair.student[sides[1]], line[sides[1]])]
    twin = repeats.earlier_row[later - pair.split]
    is_anchor = twin != ABSENT
    if pair.both_have("first_time"):  # The rest of a visit does not stand where its start did.
        began = pair.column("first_time").view(np.int64)
        is_anchor &= began[later] == began[twin]
    following = np.minimum.accumulate(np.where(is_anchor, np.arange(len(later)), len(later) - 1)[::-1])[::-1]
    is_anchored = is_anchor[following] & (pair.student[later[following]] == pair.student[later])
    slot = 2 * line + 1
    slot[later] = 2 * np.where(is_anchored, line[twin[following]], line.max() + 1)
    in_file = np.arange(len(origin))[sort_order(slot[origin], line[origin])]

    student = pair.student[origin][in_file]
    rank = np.full(len(pair.students), len(student))
    np.minimum.at(rank, student, np.arange(len(student)))
    if all((np.diff(each) > 0).all() for each in turns):  # Sorted by student, as DataShop's exports are.
        rank = np.arange(len(pair.students))
    rank = np.argsort(np.argsort(rank))
    return rank, in_file[sort_order(rank[student])] if all(by_student) else in_file


def _attempt_order(
    pair: LogPair, repeats: Repeats, origin: Integers, in_file: Integers
) -> dict[str, pa.Array]:
    """`order` ranks the ids of one file, so it must be worked out again."""
    if repeats.by_ids:
        ids = pair.arrow("attempt_id").take(origin)
        order = np.empty(len(origin), np.int64)
        order[in_file] = rank_ids(ids.take(in_file))
        return {"attempt_id": ids, "order": pa.array(order)}
    logs = (pair.earlier, pair.later)
    if not any("order" in log.rows.column_names for log in logs):
        return {}
    old, new = (log.column("order" if "order" in log.rows.column_names else "file_order") for log in logs)
    return {"order": pa.array(np.append(old, new.astype(np.int64) + old.max() + 1)[origin])}
