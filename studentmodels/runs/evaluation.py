"""Fit a student model, and score it under each scheme that it allows."""

from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.fitting.contract import Fitted, Likelihood, StudentModel, Traits, Work
from studentmodels.fitting.design import Design, build_design, rows_by_kc
from studentmodels.fitting.figures import ONE_OUTCOME, Score, about_rows, criteria
from studentmodels.fitting.folds import deal_folds
from studentmodels.fitting.schemes import LEAKING_SCHEME, NEXT_ANSWER, Scheme, Trainings, chosen_schemes
from studentmodels.fitting.scoring import CONSTANT, UnitErrors, constant_errors, score_held_out, trained_rows
from studentmodels.models import student_model
from studentmodels.runs.estimates import Estimates
from studentmodels.runs.predictions import held_out_chances, nested_predictions
from studentmodels.runs.result import Result
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.threads import thread_pool, usable_cores

ROWS_WORTH_A_THREAD = 10_000
_NO_CRITERIA = "This student model has no information criteria."


def evaluate(
    log: Log,
    model: str | KCModel | None,
    *,
    statistical_model: str | StudentModel = "afm",
    schemes: Iterable[str] | None = None,
    rows_of: str | KCModel | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = ignore_progress,
) -> Result:
    """Fits a student model with a KC model of the log, and cross-validates it on the folds of `seed`.

    Without a KC model it covers every graded row, or those of the KC model `rows_of`. `schemes` defaults to
    all that the student model allows. `threads` defaults to the usable cores, and changes no figure.
    """
    kind = student_model(statistical_model)
    model, rows_of = (log.kc_model(each) if isinstance(each, str) else each for each in (model, rows_of))
    if model is None and kind.traits.kcs == "needed":
        raise InputError(f"{kind.traits.label} needs a KC model.")
    if objection := kind.traits.objection(log.rows.column_names):
        raise InputError(objection)
    if model and rows_of:
        raise InputError("A KC model brings its own rows, so `rows_of` goes only with none.")
    asked = chosen_schemes(schemes, kind.traits)
    with thread_pool(
        min(threads or usable_cores(), int(len(log.rows) * kind.traits.cost) // ROWS_WORTH_A_THREAD)
    ) as pool:
        dealing = pool.submit(deal_folds, log, seed)
        design = build_design(log, model, rows_of=rows_of)
        dealing.result()
        allowed = [scheme for scheme in asked if scheme.allows(kind.traits)]
        estimates = _fit(kind, design, allowed, seed, Work(pool, progress))

        def score(scheme: Scheme) -> tuple[Score, UnitErrors]:
            hold_out, trained = scheme.hold_out(design, seed), None
            if nested := nested_predictions(estimates, design, scheme, seed):
                trained = nested.trained_rows
            elif model and kind.traits.kcs != "unused":
                trained = trained_rows(design, hold_out)
            return score_held_out(
                design, scheme, hold_out, held_out_chances(estimates, design, scheme, seed), trained
            )

        scored = [scheme for scheme in allowed if estimates.folds[scheme.held_out]]
        scores: dict[str, Score | None] = dict.fromkeys(scheme.name for scheme in asked)
        for scheme, (scores[scheme.name], estimates.errors[scheme.name]) in zip(
            scored, pool.map(score, scored), strict=True
        ):
            if scheme is NEXT_ANSWER:
                estimates.errors[CONSTANT] = constant_errors(design)
    progress(1.0)
    likelihood = _likelihood(kind.traits, estimates.whole)
    figures = criteria(len(design), likelihood)
    no_criteria = likelihood.caveat if likelihood else _NO_CRITERIA
    stopped = _stopped_short(estimates)
    notes = _notes_on_schemes(design, kind.traits, asked, scores, seed) | _notes_on_criteria(
        design, no_criteria, figures
    )
    return Result(
        **figures,
        **about_rows(design, seed),
        name=model.name if model else kind.traits.label,
        statistical_model=kind.name,
        likelihood=None if no_criteria else kind.traits.likelihood,
        kcs=int(np.count_nonzero(rows_by_kc(design.data))) if model and kind.traits.kcs != "unused" else None,
        scores=scores,
        converged=not stopped,
        found_by_search=bool(model and model.found_by_search) and kind.traits.kcs != "unused",
        nested=any(nested_predictions(estimates, design, scheme, seed) for scheme in allowed),
        notes=notes | ({"converged": stopped} if stopped else {}),
        estimates=estimates,
        design=design,
        rows_of=rows_of,
        student_model=kind,
        fitted=estimates.whole,
    )


def _fit(kind: StudentModel, design: Design, schemes: list[Scheme], seed: int, work: Work) -> Estimates:
    sharing = {scheme.held_out: scheme for scheme in schemes}
    hold_outs = list(work.pool.map(lambda scheme: scheme.hold_out(design, seed), sharing.values()))
    trainings = Trainings(design, [(each, fold) for each in hold_outs for fold in each.folds])
    fits = list(kind.fit_many(design, trainings, work))
    if len(fits) != len(trainings):
        raise InputError(
            f"{kind.traits.label} gave {len(fits)} fits for {len(trainings)} sets of training rows."
        )
    rest = iter(fits[1:])
    folds = {each.held_out: list(islice(rest, len(each.folds))) for each in hold_outs}
    return Estimates(kind, fits[0], folds, {})


def _likelihood(traits: Traits, fit: Fitted) -> Likelihood | None:
    likelihood = getattr(fit, "likelihood", None)
    if traits.likelihood and not likelihood:
        raise InputError(f"{traits.label}'s traits name a likelihood, but its fit has none.")
    return likelihood if traits.likelihood or not likelihood else likelihood._replace(caveat=_NO_CRITERIA)


def _stopped_short(estimates: Estimates) -> str:
    fits: dict[str, list[Fitted]] = {
        "The fit": [estimates.whole],
        "A fold's fit": [fit for each in estimates.folds.values() for fit in each],
    }
    for which, each in fits.items():
        if not all(getattr(fit, "converged", True) for fit in each):
            return f"{which} stopped short of its optimum, so the figures are approximate."
    return ""


def _notes_on_schemes(
    design: Design, traits: Traits, schemes: list[Scheme], scores: Mapping[str, Score | None], seed: int
) -> dict[str, str]:
    notes = {}
    for scheme in schemes:
        said = [scheme.hold_out(design, seed).note if scheme.allows(traits) else LEAKING_SCHEME]
        if (score := scores[scheme.name]) and score.trained == 0:
            said.append(
                "No held-out row had a trained KC, so this figure says nothing about the model's KCs."
            )
        if any(said):
            notes[f"rmse_{scheme.name}"] = " ".join(filter(None, said))
    return notes


def _notes_on_criteria(design: Design, no_criteria: str, figures: Mapping[str, object]) -> dict[str, str]:
    notes = {}
    if no_criteria:
        notes = dict.fromkeys(("aic", "bic", "aicc"), no_criteria)
    elif figures["aicc"] is None:
        notes["aicc"] = "AICc needs at least two more observations than parameters."
    return notes | ({"aic": ONE_OUTCOME} if design.has_one_outcome else {})
