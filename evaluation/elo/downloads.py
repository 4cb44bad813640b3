"""An Elo study's tables as CSV."""

import io
from collections.abc import Iterable, Iterator

import pyarrow as pa
from django.db.models.fields.files import FieldFile
from django.http import StreamingHttpResponse
from pyarrow import csv

from evaluation.elo.results import DIFFICULTIES, SKILLS, summary
from evaluation.elo.withholding import shown_items
from evaluation.models import Analysis
from evaluation.web.downloads import streamed
from registry import contents
from registry.models import Role
from studentmodels.data import storage
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, rows_table
from studentmodels.ranking.leaderboard import Row
from studentmodels.support.spreadsheet import guard

DOWNLOADS = {"table": Role.VIEWER, "difficulties": Role.VIEWER, "skills": Role.EDITOR}
"""With the role that each takes."""

_FIRST_FIELDS = ("group", "rank", "variant", "domain", "time", "skips")


def download(study: Analysis, kind: str, ordering: str = DEFAULT_ELO_ORDERING) -> StreamingHttpResponse:
    """One of `DOWNLOADS`, as CSV. `skills` has students' ids."""
    rows = summary(study, ordering)["rows"]
    parts = {
        "table": lambda: rows_table(list(map(_in_field_order, rows))).to_batches(),
        "difficulties": lambda: (
            shown_items(part, study.dataset)
            for part in _stored_parts(study.file("difficulties"), DIFFICULTIES)
        ),
        "skills": lambda: _stored_parts(study.file("skills"), SKILLS),
    }[kind]()
    return streamed(_as_csv(parts), study.dataset.name, f"elo-{study.number}-{kind}.csv")


def _in_field_order(row: Row) -> Row:
    """PostgreSQL does not keep the order of an object's keys."""
    return {field: row[field] for field in (*_FIRST_FIELDS, *sorted(row))}


def _stored_parts(stored: FieldFile, kind: str) -> Iterator[pa.RecordBatch]:
    with contents.open_stored(stored) as file:
        yield from storage.load_in_parts(file, kind)


def _as_csv(parts: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    for number, part in enumerate(parts):
        is_text = (pa.string(), pa.large_string())
        columns = [guard(column) if column.type in is_text else column for column in part.columns]
        text = io.BytesIO()
        csv.write_csv(
            pa.table(columns, part.schema.names), text, csv.WriteOptions(include_header=number == 0)
        )
        yield text.getvalue()
