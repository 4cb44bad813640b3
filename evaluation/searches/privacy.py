"""A search's summary for a viewer, without the KCs and factors that few students met."""

from typing import Any

import numpy as np

from evaluation.models import Analysis
from registry import contents
from registry.memory import remembered
from studentmodels.data import storage
from studentmodels.data.kc_sets import step_kc_pairs
from studentmodels.data.small_groups import StepStudents
from studentmodels.search.text_factors import TEXT_SOURCE

_WITHHELD_MOVE: dict[str, Any] = {
    "sentence": "A move on a KC that few students met.",
    "edit": None,
    "before": [],
    "after": [],
}


def for_viewers(search: Analysis, summary: dict[str, Any]) -> dict[str, Any]:
    """Notes and the headings of custom fields go too, since nothing says how many students they are about."""
    fewest = search.dataset.fewest_students
    found = remembered(
        ("shown moves", search.file("start").name), lambda: _shown_models(search, fewest), lambda _: 0
    )
    models = set(search.kc_model_ids) | set(search.dataset.kc_models.values_list("name", flat=True))
    return summary | {
        "found": [whole | shown for whole, shown in zip(summary["found"], found, strict=True)],
        "factors": [name for name in summary["factors"] if name in models or name == TEXT_SOURCE],
        "notes": [],
    }


def _shown_models(search: Analysis, fewest: int) -> list[dict[str, Any]]:
    assert search.summary
    students = StepStudents(contents.shared_log(search.version))
    with contents.open_stored(search.file("start")) as file:
        start = storage.load_kc_model(file, "Start")
    steps, kcs = step_kc_pairs(start)
    groups = np.split(steps[np.argsort(kcs, kind="stable")], np.cumsum(np.bincount(kcs))[:-1])
    return [
        _shown_model(found, dict(zip(start.kcs, groups, strict=True)), students, fewest)
        for found in search.summary["found"]
    ]


def _shown_model(
    found: dict[str, Any], steps_of: dict[str, Any], students: StepStudents, fewest: int
) -> dict[str, Any]:
    moves: list[dict[str, Any]] = []
    hidden: set[str] = set()  # Names from withheld moves, which may be built from a rare KC's.
    for move in found["moves"]:
        taken = [steps_of.pop(kc) for kc in move["before"]]
        if len(taken) == 1:
            left = [np.setdiff1d(taken[0], move["edit"]["steps"]), np.array(move["edit"]["steps"])]
        else:
            left = [np.union1d(*taken)]
        steps_of.update(zip(move["after"], left, strict=True))
        if hidden.isdisjoint(move["before"]) and min(map(students.on, taken + left)) >= fewest:
            moves.append(move)
        else:
            hidden |= set(move["after"]) - set(move["before"])
            moves.append(move | _WITHHELD_MOVE)
    no_origin: dict[str, Any] = {"origin": []} if any(move["edit"] is None for move in moves) else {}
    kcs = [kc | no_origin for kc in found.get("final_kcs", ()) if students.on(kc["steps"]) >= fewest]
    return {"moves": moves, "final_kcs": kcs}
