import re

import pytest

from tests.stored.folders import ARCHIVES, answer, unpack
from tests.stored.visits import differences

# What CHANGELOG.md says an upgrade changes on a board. test_found_models.py checks the new values.
STANDING = re.compile("rank|best|delta_aic|(gap|gap_low|gap_high|holm_p|told_apart)_.*")


def as_it_should_stay(board):
    """The rows by name, without what rested on figures that were not earned."""
    has_unearned = any(row["found_by_search"] or row["external_id"] for row in board["results"])

    def stays(row, field):
        if field == "description":
            return not row["found_by_search"]
        if field == "converged":
            return not row["external_id"]
        return not (STANDING.fullmatch(field) and (has_unearned or field.endswith("_item")))

    rows = {
        row["name"]: {field: row[field] for field in row if stays(row, field)} for row in board["results"]
    }
    return board | {"results": rows, "count": len(rows)}


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_a_released_data_folder_opens_with_its_figures(archive, laptop):
    recorded = unpack(archive, laptop)
    laptop.environment["KCBOARD_WORKERS"] = "0"
    laptop.start()
    assert recorded["datasets/1/leaderboard/"]["results"]
    for path, figures in recorded.items():
        now = answer(laptop, path)
        if "leaderboard" in path and archive.name == "0.1.0.tar.xz":
            now, figures = as_it_should_stay(now), as_it_should_stay(figures)
        elif "external-analyses" in path:
            figures = [each | {"converged": None} for each in figures]
        elif isinstance(figures, list) and isinstance(figures[0], list):  # A table, which may gain columns.
            now, figures = (
                {column[0]: list(column) for column in zip(*each, strict=True)} for each in (now, figures)
            )
        assert list(differences(now, figures, path)) == []
