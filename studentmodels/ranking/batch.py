"""Evaluate many KC models of one log, with one student model or with all."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.fitting.contract import StudentModel
from studentmodels.fitting.folds import deal_folds
from studentmodels.fitting.schemes import SCHEMES, STUDENT_MODEL_SCHEMES, chosen_schemes
from studentmodels.fitting.scoring import UnitErrors
from studentmodels.models import EVERY_MODEL, STEP_AVERAGE, STUDENT_MODELS, student_model
from studentmodels.ranking.choosing import best_kc_model, is_tried_without_kcs, left_out, usual_models
from studentmodels.ranking.leaderboard import Row, rank_models
from studentmodels.ranking.leads import Contender, compare_with_best, rows_with_leads
from studentmodels.ranking.winners import with_findings
from studentmodels.runs.evaluation import ROWS_WORTH_A_THREAD, evaluate
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.threads import thread_pool, usable_cores

_Run = tuple[StudentModel, KCModel, bool]
"""The last says whether the KC model gives the KCs, or only the rows."""


def evaluate_models(
    log: Log,
    names: Iterable[str] | None = None,
    *,
    statistical_model: str | StudentModel | Sequence[str | StudentModel] = "afm",
    schemes: Iterable[str] | None = None,
    seed: int = 0,
    progress: Progress = ignore_progress,
    on_skipped: Callable[[str], None] = warnings.warn,
) -> list[Row]:
    """The leaderboard of the named KC models, or of all that can be fitted, as rows for a data frame.

    With a list of student models, or `all`, it ranks them together, beside the step average.
    """
    names = [names] if isinstance(names, str) else names
    models = [log.kc_model(name) for name in dict.fromkeys(names or log.kc_models)]
    if isinstance(statistical_model, str) and statistical_model.lower() == EVERY_MODEL:
        statistical_model = usual_models(log.rows.column_names)
        for kind in STUDENT_MODELS.values():
            if objection := kind.traits.objection(log.rows.column_names):
                on_skipped(objection)
    is_all = isinstance(statistical_model, list | tuple)
    chosen: Any = [*statistical_model, STEP_AVERAGE] if is_all else [statistical_model]  # type: ignore[misc]
    kinds = list({kind.name: kind for kind in map(student_model, chosen)}.values())
    schemes = schemes if schemes is None or isinstance(schemes, str) else list(schemes)
    for kind in kinds:
        chosen_schemes(schemes, kind.traits)
    deal_folds(log, seed)
    runs = _runs(log, models, kinds)
    shares = [0.0] * len(runs)
    # A large log spreads each model's folds over the cores, which needs less memory.
    small = len(log.rows) * max(kind.traits.cost for kind in kinds) < 2 * ROWS_WORTH_A_THREAD
    errors: dict[str, dict[str, UnitErrors]] = {}

    def contender(number: int, run: _Run) -> Contender | None:
        def report(share: float) -> None:
            shares[number] = share
            progress(float(np.average(shares, weights=[each.traits.cost for each, *_ in runs])))

        kind, model, gives_kcs = run
        options: dict[str, Any] = {"model": model} if gives_kcs else {"model": None, "rows_of": model}
        try:
            result = evaluate(
                log, **options, statistical_model=kind, schemes=schemes, seed=seed, progress=report
            )
        except InputError as error:
            if names or log.covered_by(model).any():
                raise
            if kind is kinds[0] and (gives_kcs or kind.traits.kcs == "unused"):
                on_skipped(str(error))
            return None
        key = f"{result.name} {number}"
        errors[key] = result.estimates.errors
        return Contender(key, result.as_row())

    with thread_pool(min(usable_cores(), len(runs)) if small else 1) as pool:
        contenders = list(filter(None, pool.map(contender, count(), runs)))
    compared = [scheme.name for scheme in STUDENT_MODEL_SCHEMES] if is_all else SCHEMES

    def errors_of(key: str, scheme: str) -> UnitErrors | None:
        return errors[key].get(scheme)

    compare_with_best(contenders, errors_of, compared)
    rows = rows_with_leads(contenders, compared)
    return rank_models(with_findings(rows, contenders, errors_of) if is_all else rows)


def compare_student_models(
    log: Log,
    model: str | None = None,
    *,
    seed: int = 0,
    progress: Progress = ignore_progress,
    on_skipped: Callable[[str], None] = lambda reason: None,
) -> list[Row]:
    """Ranks the student models that the log supports, with this KC model or else the best."""
    if model is None:
        best = best_kc_model(evaluate_models(log, schemes=[], seed=seed, on_skipped=on_skipped))
        if best is None:
            raise InputError("This log has no KC model that can be fitted.")
        model = best["name"]
    for reason in left_out(log.rows.column_names).values():
        on_skipped(reason)
    kinds = usual_models(log.rows.column_names)
    return evaluate_models(log, [model], statistical_model=kinds, seed=seed, progress=progress)


def _runs(log: Log, models: Sequence[KCModel], kinds: Sequence[StudentModel]) -> list[_Run]:
    """A student model that needs no KCs runs once on each set of rows that the KC models cover."""
    runs = [(kind, model, True) for kind in kinds if kind.traits.kcs != "unused" for model in models]
    if without_kcs := [
        kind
        for kind in kinds
        if kind.traits.kcs != "needed" and (len(kinds) == 1 or is_tried_without_kcs(kind.traits))
    ]:
        by_rows = {hashlib.sha256(log.covered_by(model).tobytes()).digest(): model for model in models}
        runs += [(kind, model, False) for kind in without_kcs for model in by_rows.values()]
    return runs
