"""Joins the two halves of a row whose transactions were cut by the end or start of a file.

`origin` and `latest` are each row's first and last place in the pair. They differ for a repeated row.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from studentmodels.reading.logs.layouts import COUNT_ROLES
from studentmodels.support.grouping import Integers
from studentmodels.versions.pair import LogPair


def first_attempts(pair: LogPair, origin: Integers, latest: Integers) -> Integers:
    """The place that has each row's first attempt: the later one, if both have the same transactions."""
    began, ended = pair.column("first_time"), pair.column("end_time")
    differs = ended[origin] != ended[latest]
    if pair.both_have(*COUNT_ROLES):
        attempts = np.nan_to_num(sum(pair.column(name) for name in COUNT_ROLES))
        differs |= attempts[origin] > attempts[latest]
    leads = (began[origin] < began[latest]) | ((began[origin] == began[latest]) & differs)
    return np.where(leads, origin, latest)


def whole_visits(
    pair: LogPair, columns: Mapping[str, pa.Array], origin: Integers, latest: Integers
) -> dict[str, pa.Array]:
    """The times and totals of whole visits, given `columns` from the half with the first attempt."""
    began, ended = pair.column("first_time"), pair.column("end_time")
    rows = np.flatnonzero(origin != latest)
    old, new = origin[rows], latest[rows]
    is_cut = (began[old] != began[new]) | (ended[old] != ended[new])
    is_apart = (ended[old] < began[new]) | (ended[new] < began[old])
    joined = {
        name: columns[name].to_numpy(zero_copy_only=False, writable=True)
        for name in (
            "time",
            "start_time",
            "correct_time",
            "end_time",
            "duration",
            "first_duration",
            *COUNT_ROLES,
        )
        if name in columns
    }
    # A file's first transaction has none before it, from which to tell when the student started.
    first = np.full(len(pair.students), np.iinfo(np.int64).max)
    np.minimum.at(first, pair.student[pair.split :], began[pair.split :].view(np.int64))
    opens_file = (began[new].view(np.int64) == first[pair.student[new]]) & (began[old] == began[new])
    for name in (
        joined.keys() & {"start_time", "duration", "first_duration"} & {*pair.earlier.rows.column_names}
    ):
        joined[name][rows[opens_file]] = pair.column(name)[old[opens_file]]

    rows, old, new, is_apart = rows[is_cut], old[is_cut], new[is_cut], is_apart[is_cut]
    old_is_whole = (began[old] <= began[new]) & (ended[new] <= ended[old])
    new_is_whole = (began[new] <= began[old]) & (ended[old] <= ended[new])
    for name in joined.keys() & {"duration", *COUNT_ROLES}:
        before, after = pair.column(name)[old], pair.column(name)[new]
        if pair.both_have(name):
            # Where the halves overlap in part, nothing says by how much.
            joined[name][rows] = np.select(
                [old_is_whole, new_is_whole, is_apart],
                [before, after, before + after],
                np.fmax(before, after),
            )
    if pair.both_have("duration", "first_duration"):
        # The later total includes a first attempt that only the earlier file could time.
        goes_on, opening = opens_file[is_cut] & new_is_whole, pair.column("first_duration")
        joined["duration"][rows[goes_on]] += (opening[old] - opening[new])[goes_on]
    joined["time"][rows] = joined["end_time"][rows] = np.fmax(ended[old], ended[new])
    if "correct_time" in joined:
        solved = pair.column("correct_time")
        joined["correct_time"][rows] = np.fmin(solved[old], solved[new])
        joined["time"][rows] = np.fmin(joined["correct_time"][rows], joined["end_time"][rows])
    return {name: pa.array(each, columns[name].type, from_pandas=True) for name, each in joined.items()}
