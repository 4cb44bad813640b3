"""Each result's stored comparison with the best of its group.

A comparison names the fit that it was made with, so whoever reads one can tell if it is still the wanted
one. Workers keep them current, and the next reader makes good what a deletion, a crash or a race left
undone. That needs no lock, and a late write can cost work but never a wrong figure.
"""

from dataclasses import astuple
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet

from evaluation.models import ExternalAnalysis, Result
from evaluation.runs.results import load_result
from jobs.files import local_path
from registry import contents
from studentmodels import score_predictions
from studentmodels.fitting.estimates import UnitErrors, load_errors
from studentmodels.fitting.folds import SCHEMES
from studentmodels.ranking.leads import Contender, GapToBest, compare_with_best
from studentmodels.ranking.uncertainty import Difference

_BYTES_IN_MEMORY = 32_000_000
_TEXTS = ("name", "description", "author")
_NEEDED = ("pk", "estimates_file", "comparisons")
_COMPARED = (
    "fingerprint",
    "notes",
    "seed",
    "statistical_model",
    "nested",
    *(f"rmse_{scheme}" for scheme in SCHEMES),
)


def current_contenders(
    dataset_id: int, board: str, *fields: str, fingerprint: str | None = None
) -> list[Contender]:
    """The lines of a statistical model's board, or of one of its groups, compared with their best.

    Rows have `fields`, and say whose they are.
    """
    columns = dict.fromkeys([*_NEEDED, *_COMPARED, *fields])
    group = {"fingerprint": fingerprint} if fingerprint else {}
    results = Result.objects.filter(kc_model__dataset=dataset_id, statistical_model=board, **group)
    analyses = ExternalAnalysis.objects.filter(dataset=dataset_id, **group)
    of_model = {field: F(f"kc_model__{field}") for field in (*_TEXTS, "found_by_search")}
    while True:
        result_ids, analysis_ids = {}, {}
        for row in results.values(*columns, "kc_model", **of_model):
            row.update(id=row.pop("kc_model"), external_id=None)
            result_ids[_contender(row, board)] = row.pop("pk")
        for row in analyses.values(*columns, *_TEXTS):
            row.update(id=None, external_id=row["pk"], found_by_search=False)
            analysis_ids[_contender(row, board)] = row.pop("pk")
        tables = ((results, result_ids), (analyses, analysis_ids))
        contenders = [*result_ids, *analysis_ids]
        try:
            changed = compare_with_best(contenders, _errors)
        except FileNotFoundError:
            if all(rows.filter(pk__in=ids.values()).count() == len(ids) for rows, ids in tables):
                raise
            continue  # One of them was deleted meanwhile.
        for rows, ids in tables:
            if own := {ids[each]: each for each in changed if each in ids}:
                _store(rows.model.objects.all(), own, board)
        return contenders


def _contender(row: dict[str, Any], board: str) -> Contender:
    comparisons = {
        scheme: GapToBest(rival, Difference(*figures) if figures else None)
        for scheme, (rival, *figures) in row.pop("comparisons").get(board, {}).items()
    }
    return Contender(row.pop("estimates_file"), row, comparisons)


@transaction.atomic
def _store(rows: QuerySet[Any], contenders: dict[int, Contender], board: str) -> None:
    # A row that is locked is being deleted or given the same figures, and waiting for it could deadlock.
    free = rows.filter(pk__in=contenders).select_for_update(skip_locked=True)
    for pk, by_board in list(free.values_list("pk", "comparisons")):
        by_board[board] = {
            scheme: [rival, *(astuple(difference) if difference else ())]
            for scheme, (rival, difference) in contenders[pk].comparisons.items()
        }
        rows.filter(pk=pk).update(comparisons=by_board)


def _size(errors: UnitErrors | None) -> int:
    return errors.squared_errors.nbytes + errors.observations.nbytes if errors else 1


# Apart from `registry.memory`, where hundreds of these would push out the logs.
@cached(LRUCache(_BYTES_IN_MEMORY, _size), lock=Lock())
def _errors(file_name: str, scheme: str) -> UnitErrors | None:
    with default_storage.open(file_name) as file:
        return load_errors(file, scheme) or _errors_worked_out(file_name, scheme)


def _errors_worked_out(file_name: str, scheme: str) -> UnitErrors | None:
    """The first storage format has no errors by step, but it has what they follow from."""
    results = Result.objects.afm().select_related("kc_model__dataset")
    if result := results.filter(estimates_file=file_name).first():
        return load_result(result.kc_model).resampled_errors(scheme)
    if not (analysis := ExternalAnalysis.objects.filter(estimates_file=file_name).first()):
        raise FileNotFoundError(file_name)
    same_rows = results.filter(kc_model__dataset=analysis.dataset, fingerprint=analysis.fingerprint).first()
    if not same_rows:
        return None
    log, model = contents.shared_log(analysis.dataset), contents.load_kc_model(same_rows.kc_model)
    with local_path(analysis.file) as path:
        scored = score_predictions(log, path, name=analysis.name, model=model, file_name=analysis.file_name)
    return scored.estimates.resampled_errors(scheme)
