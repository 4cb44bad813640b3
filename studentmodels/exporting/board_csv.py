"""A leaderboard as CSV."""

import csv
import io
from collections.abc import Iterable

from studentmodels.ranking.leaderboard import COLUMNS, LEAD_FIELDS, Row
from studentmodels.support.spreadsheet import guard_text


def to_csv(listing: Iterable[Row]) -> str:
    """Ranked rows with every digit, safe to open in a spreadsheet."""
    fields = [
        "group",
        "rank",
        *COLUMNS,
        *LEAD_FIELDS,
        "statistical_model",
        "seed",
        "fingerprint",
        "version",
        "notes",
        "found_by_search",
        "nested",
        "mark",
        "unearned",
        "caveat",
        "likelihood",
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(fields)
    for row in listing:
        notes = " ".join(f"{field}: {note}" for field, note in row["notes"].items())
        cells = dict.fromkeys(LEAD_FIELDS) | row | {"name": guard_text(row["name"]), "notes": notes}
        cells["unearned"] = " ".join(row["unearned"])
        writer.writerow(cells[field] for field in fields)
    return text.getvalue()
