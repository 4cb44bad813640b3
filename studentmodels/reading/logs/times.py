"""Times that are not plain ISO 8601. A log has few distinct days, so each is parsed only once."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.mapping import SECONDS_IN, MappingNeededError
from studentmodels.reading.tables.column_parser import Column, Times, as_written
from studentmodels.reading.tables.spellings import is_missing, matches
from studentmodels.reading.tables.text_bytes import DIGIT_ZERO, Bytes, Offsets, bytes_of, texts_of
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, look_up
from studentmodels.support.wording import quoted

_CLOCK = (
    r"(?is)^(?P<before>.*?)(?:(?:^|T|[\s\pZ,_]+)(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?(?:[\s\pZ]*(?P<half>[ap])\.?m\b\.?)?(?P<after>.*))?$"
)
_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_ISO_DATE = re.compile(r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}")
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13, "JST": 9, "UTC": 0, "GMT": 0, "Z": 0},
}
_NOT_A_TIME = "is not a date and time. Write it like 2024-03-28 14:05:09."
_DAY = 86_400_000
_SPREADSHEET_EPOCH = 25_569
_MOST_BAD_DAYS = 1000
_LONGEST_DAY = 60
_TIMES_TRIED = 10
_MOST_DIGITS = 15
"""Of a fraction of a second. A float holds no more."""


class AmbiguousDatesError(MappingNeededError):
    """Day-first and month-first both fit, and order the practice differently. `day_first` settles it."""


@dataclass(frozen=True, eq=False)
class TimeReadings:
    """The time columns by role, and their reading with the day first if that fits as well."""

    times: dict[str, Times]
    day_first: dict[str, Times] | None = None
    doubt: AmbiguousDatesError | None = None


@dataclass(frozen=True, eq=False)
class _SplitTimes:
    """For each value of a column."""

    days: Coded
    """The date, a line feed, and whatever follows the clock, such as a zone."""
    clock: NDArray[np.float64]
    """Milliseconds into the day, or since 1970 for a bare number; NaN if missing."""
    of_row: Integers
    """Each row's value."""


def read_times(cells: Cells, day_first: bool | None) -> TimeReadings:
    positions = cells.fields.times()
    plain = {role: _plain_times(cells, cells.columns[at]) for role, at in positions.items()}
    ready = {role: times for role, times in plain.items() if times is not None}
    split = {role: _split(cells, at) for role, at in positions.items() if role not in ready}
    days = [day for each in split.values() for day in each.days.values.to_pylist()]
    dates = [match for day in days if (match := _NUMERIC_DATE.search(day))]
    _check_zones(cells, [positions[role] for role in split], days)

    def reading(day_first: bool) -> dict[str, Times]:
        return ready | {role: _join(cells, positions[role], each, day_first) for role, each in split.items()}

    if day_first is not None:
        return TimeReadings(reading(day_first))
    days_first, months_first = (sum(int(date[part]) > 12 for date in dates) for part in (1, 3))
    if days_first and months_first:
        one, other = (next(date[0] for date in dates if int(date[part]) > 12) for part in (1, 3))
        cause = f"{quoted(one)} has the day first, but {quoted(other)} the month. Write all dates one way."
        raise _error_at(
            cells, [positions[role] for role in split], one if days_first <= months_first else other, cause
        )
    if days_first or months_first or all(int(date[1]) == int(date[3]) for date in dates):
        return TimeReadings(reading(days_first > months_first))
    if all(date[2] == "." for date in dates):
        return TimeReadings(reading(True))
    example = next(date[0] for date in dates if int(date[1]) != int(date[3]))
    return TimeReadings(reading(False), reading(True), _doubt(cells, [positions[r] for r in split], example))


def _plain_times(cells: Cells, column: Column) -> Times | None:
    """None unless the column holds only whole numbers, or only ISO 8601."""
    if isinstance(column, Coded):
        return None if (times := _iso_times(column.values)) is None else times.take(column.codes)
    if column.dtype.kind == "M":
        return column.astype("datetime64[ms]", copy=False)
    return _bare_times(cells, column.astype(np.float64)).astype("datetime64[ms]")


def _iso_times(texts: pa.Array) -> Times | None:
    """With microseconds or a zone, which the parser of columns leaves as text."""

    def as_times(some: pa.Array, kind: pa.DataType) -> pa.Array:
        return pc.if_else(is_missing(some), None, some).cast(kind)

    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            as_times(texts[:_TIMES_TRIED], kind)  # Arrow is slow to fail on many texts.
            return as_times(texts, kind).to_numpy(zero_copy_only=False).astype("datetime64[ms]")
    return None


def _doubt(cells: Cells, positions: list[int], example: str) -> AmbiguousDatesError:
    cause = (
        f"{quoted(example)} could have the day or the month first, and that changes the order of practice. "
        "Say which comes first, or write the dates like 2024-03-28."
    )
    return AmbiguousDatesError(str(_error_at(cells, positions, example, cause)), "day_first")


def _check_zones(cells: Cells, positions: list[int], days: list[str]) -> None:
    """One unknown zone throughout leaves the order alone, but beside another zone it does not."""
    zones = {zone for day in days if re.fullmatch("[A-Z]{1,5}", zone := day.partition("\n")[2].strip())}
    if len(zones) > 1 and (unknown := sorted(zones - _ZONE_HOURS.keys())):
        cause = f"The zone {quoted(unknown[0])} is unknown, and the file has others. Give offsets: +05:30."
        raise _error_at(cells, positions, unknown[0], cause)


def _error_at(cells: Cells, positions: list[int], text: str, cause: str) -> InputError:
    found = {at: matches(cells.text(at).values, re.escape(text)) for at in positions}
    at = next(at for at in positions if found[at].any())
    return cells.error(cause, int(found[at][cells.text(at).codes].argmax()), at)


def _split(cells: Cells, at: int) -> _SplitTimes:
    """Patterns are slow, so they meet only the few shapes of the texts, and then their few days."""
    column = as_written(cells.columns[at])
    written, offsets = bytes_of(column.values)
    shapes = _shapes(written, offsets)
    missing = look_up(is_missing(shapes.values), shapes.codes)
    bare = look_up(matches(shapes.values, r"^\d{1,19}([.,]\d+)?$"), shapes.codes)
    spans, rest = pc.extract_regex_span(shapes.values, _CLOCK), np.append(written, DIGIT_ZERO)
    hour, minute, second, fraction = (
        _take_numbers(rest, offsets, shapes.codes, spans.field(name), is_fraction=name == "fraction")
        for name in ("hour", "minute", "second", "fraction")
    )
    texts = texts_of(rest, offsets)
    dates = Coded.of(pc.if_else(missing | bare, "1970-01-01", texts) if (missing | bare).any() else texts)
    parts = pc.extract_regex(dates.values, _CLOCK)
    morning, afternoon = (
        look_up(matches(parts.field("half"), half), dates.codes) for half in ("[aA]", "[pP]")
    )
    impossible = (hour > 24) | (morning & (hour > 12)) | (minute > 59) | (second > 60)
    if impossible.any():
        cells.refuse_rows(at, impossible[column.codes], _NOT_A_TIME)
    if (has_half := morning | afternoon).any():
        hour = np.where(has_half, hour % 12 + 12 * afternoon, hour)
    clock = (hour * 3600 + minute * 60 + second) * 1000 + np.floor(fraction * 1000 + 1e-6)
    if bare.any():
        clock[bare] = _bare_times(cells, _numbers(pc.replace_substring(texts.filter(bare), ",", ".")))
    clock[missing] = np.nan
    days = pc.binary_join_element_wise(parts.field("before"), parts.field("after"), "\n")
    return _SplitTimes(dates.renamed(days), clock, column.codes)


def _shapes(written: Bytes, offsets: Offsets) -> Coded:
    """The texts with every digit made 0, which changes neither whether `_CLOCK` matches nor where."""
    digits = written - DIGIT_ZERO
    digits *= digits < 10
    return Coded.of(texts_of(np.subtract(written, digits, out=digits), offsets))


def _take_numbers(
    written: Bytes, offsets: Offsets, shapes: Integers, spans: pa.Array, *, is_fraction: bool
) -> NDArray[Any]:
    """The number in each text at its shape's span, or 0. Its digits in `written` become zeros.

    The last byte of `written` is a spare zero, which stands in for any digit that a text lacks.
    """
    starts, lengths = (pc.list_element(spans.fill_null([0, 0]), at).to_numpy() for at in (0, 1))
    longest = min(int(lengths.max()), _MOST_DIGITS)
    numbers: NDArray[Any] = np.zeros(len(shapes), np.int64 if is_fraction else np.int32)
    for place in range(longest):
        # The digits of fractions line up on the left, and those of whole numbers on the right.
        within = np.full_like(lengths, place) if is_fraction else place - longest + lengths
        present = (within >= 0) & (within < lengths)
        places = look_up(np.where(present, starts + within, len(written)).astype(np.intp), shapes)
        places += offsets[:-1]
        if not present.all():
            np.minimum(places, len(written) - 1, out=places)
        numbers *= 10
        numbers += written.take(places) - DIGIT_ZERO
        written[places] = DIGIT_ZERO
    return numbers / 10**longest if is_fraction else numbers


def _numbers(digits: pa.Array) -> NDArray[np.float64]:
    return pc.binary_join_element_wise("0", digits, "").cast(pa.float64()).to_numpy()


def _bare_times(cells: Cells, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Milliseconds since 1970, from Unix seconds down to nanoseconds or from a spreadsheet's days.

    A wrong guess at the unit never changes their order.
    """
    if unit := cells.fields.settings.time_unit:
        return np.round(numbers * (SECONDS_IN[unit] * 1000))
    if numbers.min() > _SPREADSHEET_EPOCH and numbers.max() < 3 * _SPREADSHEET_EPOCH:
        return np.round((numbers - _SPREADSHEET_EPOCH) * _DAY / 1000) * 1000
    return np.round(numbers * 1000 / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], numbers.max(), "right"))


def _join(cells: Cells, at: int, split: _SplitTimes, day_first: bool) -> Times:
    midnights = np.zeros(len(split.days.values))
    failures = 0
    for code, day in enumerate(split.days.values.to_pylist()):
        midnights[code] = _midnight(day, day_first)
        failures += np.isnan(midnights[code])
        if failures > _MOST_BAD_DAYS:
            break
    midnights = look_up(midnights, split.days.codes)
    if failures:
        cells.refuse_rows(at, np.isnan(midnights)[split.of_row], _NOT_A_TIME)
    return look_up((midnights + split.clock).astype("datetime64[ms]"), split.of_row)


def _midnight(day: str, day_first: bool) -> float:
    """Milliseconds since 1970, or NaN if this is not a whole date."""
    if len(day) > _LONGEST_DAY:
        return np.nan
    date, _, zone = day.partition("\n")
    # The parser would take "GMT+2" to mean two hours behind, as POSIX does.
    zone = re.sub(r"(?:GMT|UTC)(?=[+-])", "", zone)
    try:
        date = _NUMERIC_DATE.sub(lambda match: _iso_date(match, day_first), date)
        if not zone and _ISO_DATE.fullmatch(date):  # The usual case, for which the parser is slow.
            return datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp() * 1000
        parse = partial(parser.parse, f"{date} 00:00 {zone}", tzinfos=_zone_seconds)
        one = parse(default=datetime(2000, 1, 1))
        # A part that is missing comes from the default, and a weekday can then move the day up to the 7th.
        if (one.year == 2000 or one.month == 1 or one.day <= 7) and one != parse(
            default=datetime(2004, 3, 3)
        ):
            return np.nan
        return one.replace(tzinfo=one.tzinfo or UTC).timestamp() * 1000
    except (ValueError, ArithmeticError):
        return np.nan


def _iso_date(match: re.Match[str], day_first: bool) -> str:
    """Left to itself, the parser would swap day and month in just the dates that do not fit."""
    month, day = (match[3], match[1]) if day_first else (match[1], match[3])
    year = "%Y" if len(match[4]) == 4 else "%y"
    return datetime.strptime(f"{match[4]} {month} {day}", f"{year} %m %d").date().isoformat()


def _zone_seconds(name: str | None, offset: int | None) -> int:
    """A zone that is not known here is taken as it stands, like a time without one."""
    return offset if offset is not None else _ZONE_HOURS.get(name or "", 0) * 3600
