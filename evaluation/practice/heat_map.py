"""The heat map as a table of shaded cells, in which a band's heading zooms in on it."""

from typing import Any, NamedTuple

import numpy as np
from django.http import QueryDict

from studentmodels.practice.heat_map import MOST_KCS, MOST_STUDENTS, Axis, heat_map
from studentmodels.practice.report import PracticeReport
from studentmodels.support.wording import first_of

_SHADES_BELOW = 4
_NAMED_IN_A_BAND = 5


class Heading(NamedTuple):
    label: str
    zoom: str = ""
    """The query that shows a band. A single student or KC has none."""
    key: int | str = ""
    members: str = ""
    """The names of a band's first KCs."""


def whole_percent(mastery: float) -> int:
    """Rounded down, or 79.6 would read as a threshold of 80 that it has not reached."""
    return int(round(100 * mastery, 9))


def heat_map_context(report: PracticeReport, address: QueryDict) -> dict[str, Any]:
    drawn = heat_map(report, _window(address.get("students", "")), _window(address.get("kcs", "")))
    has_bands = any(len(axis.bands[0]) > 1 for axis in (drawn.students, drawn.kcs))
    ids = report.fit.log.students
    rows = [
        each if each.zoom else each._replace(label=ids[int(each.key) - 1].as_py())
        for each in _headings(drawn.students, address, "students", "Students", MOST_STUDENTS)
    ]
    columns = [
        each._replace(members=first_of(list(drawn.kcs.ranked[band[:_NAMED_IN_A_BAND]]), len(band)))
        if each.zoom
        else each
        for each, band in zip(
            _headings(drawn.kcs, address, "kcs", "KCs", MOST_KCS), drawn.kcs.bands, strict=True
        )
    ]
    # The last shade starts at the threshold, and the others share the range below it.
    edges = np.linspace(0, report.threshold, _SHADES_BELOW + 1)
    shades = np.digitize(drawn.mastery, edges[1:])

    def cell(mastery: float, shade: int, spinning: int) -> tuple[str, str]:
        """Its text and its classes."""
        if np.isnan(mastery):
            return "", ""
        outline = " spins" if spinning and not has_bands else ""  # Nearly every band would have one.
        return str(whole_percent(mastery)), f"shade-{shade}{outline}"

    return {
        "columns": columns,
        "map_rows": [
            (heading, list(map(cell, *row)))
            for heading, *row in zip(rows, drawn.mastery, shades, drawn.wheel_spinning, strict=True)
        ],
        "legend": [f"{edge:.0%}" for edge in edges],
        "windows": [
            _moves(drawn.students, address, "students", "Students", MOST_STUDENTS),
            _moves(drawn.kcs, address, "kcs", "KCs", MOST_KCS),
        ],
        "has_bands": has_bands,
    }


def _window(asked: str) -> slice:
    """From ranks such as `61-120`. Anything else means all."""
    first, _, last = asked.partition("-")
    if all(each.isdecimal() and len(each) < 10 for each in (first, last)):
        return slice(max(int(first) - 1, 0), int(last))
    return slice(None)


def _query(address: QueryDict, name: str, start: int, size: int) -> str:
    changed = address.copy()
    changed[name] = f"{start + 1}-{start + size}" if size else ""
    return f"?{changed.urlencode()}"


def _headings(axis: Axis, address: QueryDict, name: str, noun: str, most: int) -> list[Heading]:
    return [
        Heading(str(axis.ranked[band.start]), key=axis.ranked[band.start])
        if len(band) == 1
        else Heading(
            f"{noun} {band.start + 1:,}–{band.stop:,}",
            _query(address, name, band.start, max(len(band), most)),
        )
        for band in axis.bands
    ]


def _moves(axis: Axis, address: QueryDict, name: str, noun: str, most: int) -> dict[str, Any]:
    start, stop, count = axis.bands[0].start, axis.bands[-1].stop, len(axis.ranked)
    size = max(stop - start, most)
    links = {
        "Previous": start > 0 and _query(address, name, max(start - size, 0), size),
        "Next": stop < count and _query(address, name, stop, size),
        "All": stop - start < count and _query(address, name, 0, 0),
    }
    text = f"{noun} {start + 1:,} to {stop:,} of {count:,}"
    return {"text": text, "links": [(label, query) for label, query in links.items() if query]}
