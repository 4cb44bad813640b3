"""Each run's stored comparison with the best of its group.

A comparison names the fit that it was made with, so whoever reads one can tell if it is still the wanted
one. Workers keep them current, and the next reader makes good what a deletion, a crash or a race left
undone. That needs no lock, and a late write can cost work but never a wrong figure.
"""

from contextlib import suppress
from dataclasses import astuple
from threading import Lock

from cachetools import LRUCache, cached
from django.core.files.storage import default_storage
from django.db import transaction

from evaluation.models import Run
from evaluation.runs.results import kc_models_of, load_run
from jobs.files import local_path
from jobs.models import Job
from registry import contents
from registry.models import Dataset
from studentmodels import InputError, score_predictions
from studentmodels.fitting.figures import EXTERNAL
from studentmodels.fitting.schemes import SCHEMES, STUDENT_MODEL_SCHEMES
from studentmodels.fitting.scoring import UnitErrors
from studentmodels.models import EVERY_MODEL, STUDENT_MODELS
from studentmodels.ranking.leads import Contender, GapToBest, compare_with_best
from studentmodels.ranking.uncertainty import Difference
from studentmodels.runs.estimates import load_errors

_BYTES_IN_MEMORY = 32_000_000
_RUNS_IN_A_BATCH = 10


def schemes_compared(board: str) -> list[str]:
    return [scheme.name for scheme in STUDENT_MODEL_SCHEMES] if board == EVERY_MODEL else list(SCHEMES)


def compare_ahead_of_readers(dataset: Dataset, board: str) -> None:
    """For a worker that has finished a run. While more are waiting, it lets a batch of them gather.

    Each new best has the whole board compared again, so doing this after every run would be wasteful.
    """
    runs = dataset.runs.filter(statistical_model=board)
    uncompared = runs.finished().exclude(comparisons__has_key=board)
    if not runs.filter(job__state=Job.State.WAITING).exists() or uncompared.count() >= _RUNS_IN_A_BATCH:
        current_contenders(dataset, board)


def current_contenders(dataset: Dataset, board: str) -> list[Contender]:
    """The lines of a board, compared with the best of their groups. Rows say whose they are."""
    names = [*(STUDENT_MODELS if board == EVERY_MODEL else [board]), EXTERNAL]
    runs = dataset.runs.finished().filter(statistical_model__in=names).select_related("kc_model")
    while True:
        contenders = [_contender(run, board) for run in runs.all()]
        try:
            changed = compare_with_best(contenders, errors_of, schemes_compared(board))
        except FileNotFoundError:
            if runs.filter(estimates_file__in=[each.key for each in contenders]).count() == len(contenders):
                raise
            continue  # One of them was deleted or computed again meanwhile.
        if changed:
            _store(changed, board)
        return contenders


def _contender(run: Run, board: str) -> Contender:
    comparisons = {
        scheme: GapToBest(rival, Difference(*figures) if figures else None)
        for scheme, (rival, *figures) in run.comparisons.get(board, {}).items()
    }
    described = run.kc_model or run
    row = run.figures.as_row() | {
        "run_id": run.pk,
        "id": run.kc_model_id,
        "external_id": run.pk if run.is_external else None,
        "description": described.description,
        "author": described.author,
        "made_from_text": bool(run.kc_model and run.kc_model.made_from_text),
        "lacks_schemes": run.lacks_schemes,
    }
    return Contender(str(run.estimates_file.name), row, comparisons)


@transaction.atomic
def _store(changed: list[Contender], board: str) -> None:
    by_id = {each.row["run_id"]: each for each in changed}
    # A row that is locked is being deleted or given the same figures, and waiting for it could deadlock.
    free = Run.objects.filter(pk__in=by_id).select_for_update(skip_locked=True)
    for pk, file, by_board in list(free.values_list("pk", "estimates_file", "comparisons")):
        if file == by_id[pk].key:
            by_board[board] = {
                scheme: [rival, *(astuple(difference) if difference else ())]
                for scheme, (rival, difference) in by_id[pk].comparisons.items()
            }
            Run.objects.filter(pk=pk).update(comparisons=by_board)


def _size(errors: UnitErrors | None) -> int:
    return errors.squared_errors.nbytes + errors.observations.nbytes if errors else 1


# Apart from `registry.memory`, where hundreds of these would push out the logs.
@cached(LRUCache(_BYTES_IN_MEMORY, _size), lock=Lock())
def errors_of(file_name: str, scheme: str) -> UnitErrors | None:
    with default_storage.open(file_name) as file:
        return load_errors(file, scheme) or _errors_worked_out(file_name, scheme)


def _errors_worked_out(file_name: str, scheme: str) -> UnitErrors | None:
    """The first storage format has no errors by step, but it has what they follow from."""
    if not (run := Run.objects.filter(estimates_file=file_name).first()):
        raise FileNotFoundError(file_name)
    if not run.is_external:
        return load_run(run).resampled_errors(scheme)
    # An analysis has no interval if its rows can no longer be told, or if its file would now be refused.
    with suppress(InputError), local_path(run.file) as path:
        log, model = contents.shared_log(run.version), kc_models_of(run)[1]
        return score_predictions(log, path, name=run.name, model=model, file_name=run.file_name).errors[
            scheme
        ]
    return None
