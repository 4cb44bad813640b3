"""What a search stored, as its reader may see it."""

from itertools import islice
from typing import Any

from evaluation.editor.service import curves_of
from evaluation.models import Analysis
from evaluation.runs.results import require_students
from evaluation.searches.privacy import for_viewers
from registry import contents
from registry.memory import remembered
from studentmodels import InputError
from studentmodels.data import storage
from studentmodels.editing.edits import MOST_EDITS, apply_edits
from studentmodels.runs.full_fit import fit_afm

KIND = "search"
_MOST_STEPS_NAMED = 30


def students_of(figures: dict[str, Any]) -> int:
    """AFM has a parameter for each student, and two for each KC."""
    return figures["parameters"] - 2 * figures["kcs"]


def summary(search: Analysis) -> dict[str, Any]:
    """The start and each found model have the `name` that they have now, and an `id` unless deleted."""
    assert search.summary is not None
    require_students(search.dataset, students_of(search.summary["start"]), "This search covers")
    names = dict(search.dataset.kc_models.values_list("pk", "name"))

    def as_now(model: dict[str, Any]) -> dict[str, Any]:
        return model | ({"name": names[model["id"]]} if model["id"] in names else {"id": None})

    found = list(map(as_now, search.summary["found"]))
    whole = search.summary | {"start": as_now(search.summary["start"]), "found": found}
    return whole if search.dataset.can_edit else for_viewers(search, whole)


def move_curves(search: Analysis, model: int = 1, move: int = 1) -> dict[str, Any]:
    """The curves of the KCs that a move took and left, each from a full fit. Both numbers count from 1."""
    if search.summary is None:
        raise InputError(f"This search has no results. {search.error or 'It has not finished yet.'}")
    found = search.summary["found"]
    if not 1 <= model <= len(found) or not 1 <= move <= len(found[model - 1]["moves"]):
        raise InputError(f"This search has no model {model} with a move {move}.")
    *earlier, chosen = found[model - 1]["moves"][:move]
    fewest = search.dataset.fewest_students

    def compute() -> dict[str, Any]:
        log = contents.shared_log(search.version)
        with contents.open_stored(search.file("start")) as file:
            before = storage.load_kc_model(file, "Start")
        for first in range(0, len(earlier), MOST_EDITS):
            before = apply_edits(log, before, [each["edit"] for each in earlier[first : first + MOST_EDITS]])
        sides = {"before": before, "after": apply_edits(log, before, [chosen["edit"]])}
        return {side: curves_of(fit_afm(log, each)[0], chosen[side], fewest) for side, each in sides.items()}

    return remembered((search.file("start").name, model, move, fewest), compute, lambda _: 0)


def step_names_of(search: Analysis, kcs: list[dict[str, Any]]) -> list[list[str]]:
    """The first few steps of each of these `final_kcs`."""
    steps, shown = contents.load_steps(search.version), [kc["steps"][:_MOST_STEPS_NAMED] for kc in kcs]
    listed = steps.select(["problem", "name"]).take([step for each in shown for step in each]).to_pylist()
    names = (" / ".join(filter(None, step.values())) for step in listed)
    return [list(islice(names, len(each))) for each in shown]
