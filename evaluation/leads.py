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
from django.db.models import QuerySet

from evaluation.models import Result
from studentmodels.estimates import load_estimates
from studentmodels.folds import SCHEMES
from studentmodels.leads import Comparison, Contender, StudentErrors, compare_with_best
from studentmodels.uncertainty import Difference

_BYTES_IN_MEMORY = 32_000_000
_NEEDED = ("pk", "estimates_file", "comparisons")
_COMPARED = ("fingerprint", "notes", "seed", *(f"rmse_{scheme}" for scheme in SCHEMES))


def current_contenders(results: QuerySet[Result], *fields: str, **expressions: Any) -> list[Contender]:
    """The results, which must be whole groups, compared with their best. Rows have the values asked for."""
    values = results.values(*dict.fromkeys([*_NEEDED, *_COMPARED, *fields]), **expressions)
    while True:
        ids = {_contender(row): row.pop("pk") for row in values.all()}
        try:
            changed = compare_with_best(list(ids), _student_errors)
        except FileNotFoundError:
            if Result.objects.filter(pk__in=ids.values()).count() == len(ids):
                raise
            continue  # A model was deleted meanwhile.
        if changed:
            _store({ids[each]: each for each in changed})
        return list(ids)


def _contender(row: dict[str, Any]) -> Contender:
    comparisons = {
        scheme: Comparison(rival, Difference(*figures) if figures else None)
        for scheme, (rival, *figures) in row.pop("comparisons").items()
    }
    return Contender(row.pop("estimates_file"), row, comparisons)


@transaction.atomic
def _store(contenders: dict[int, Contender]) -> None:
    # A row that is locked is being deleted or given the same figures, and waiting for it could deadlock.
    free = Result.objects.filter(pk__in=contenders).select_for_update(skip_locked=True)
    for pk in list(free.values_list("pk", flat=True)):
        stored = {
            scheme: [rival, *(astuple(difference) if difference else ())]
            for scheme, (rival, difference) in contenders[pk].comparisons.items()
        }
        Result.objects.filter(pk=pk).update(comparisons=stored)


def _size(errors: StudentErrors) -> int:
    return errors.squared_errors.nbytes + errors.observations.nbytes


# Apart from `registry.memory`, where hundreds of these would push out the logs.
@cached(LRUCache(_BYTES_IN_MEMORY, _size), lock=Lock())
def _student_errors(file_name: str) -> StudentErrors:
    with default_storage.open(file_name) as file:
        estimates = load_estimates(file)
    return StudentErrors(estimates.student_squared_errors, estimates.student_observations)
