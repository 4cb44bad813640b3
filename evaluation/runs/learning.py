"""The evidence of learning for a stored KC model."""

from typing import Any

from evaluation.runs.results import load_result, run_of
from jobs.models import Job
from registry.memory import is_remembered, remembered
from registry.models import KCModel
from studentmodels.fitting.contract import Table
from studentmodels.models import AFM_STEPS
from studentmodels.runs.learning import learning_evidence, untested

_MOST_COST_IN_A_REQUEST = 2.0
"""Of the KC model's AFM run, in estimated seconds. Past it, the test waits for a run of `afm_steps`."""
_MOST_ROWS_UNNOTICED = 20_000


def evidence_key(model: KCModel) -> str:
    """Changes when the evidence does."""
    run = run_of(model, AFM_STEPS.name)
    return str(run.estimates_file.name) if run and run.finished_at else ""


def evidence_of(model: KCModel, statistical_model: str) -> Table:
    """`statistical_model` is one with which the KC model has been fitted."""
    design = load_result(model, statistical_model).design
    if evidence_key(model):
        return learning_evidence(design, load_result(model, AFM_STEPS.name).fitted)
    if not _is_tested_at_once(model):
        return untested(design.data.kcs)
    return remembered(_memory_key(model), lambda: learning_evidence(design), lambda _: 100 * design.data.kcs)


def evidence_is_slow(model: KCModel) -> bool:
    """Whether `evidence_of` would now make a fit that a reader would notice."""
    run = run_of(model)
    is_large = bool(run and run.finished_at and run.figures.observations > _MOST_ROWS_UNNOTICED)
    is_at_hand = bool(evidence_key(model)) or is_remembered(_memory_key(model))
    return is_large and _is_tested_at_once(model) and not is_at_hand


def learning_notice(model: KCModel) -> dict[str, Any]:
    """For `components/learning_notice.html`."""
    if _is_tested_at_once(model) or evidence_key(model):
        return {}
    run = run_of(model, AFM_STEPS.name)
    return {"untested": True, "pending": bool(run and run.job and run.job.state in Job.UNFINISHED)}


def _memory_key(model: KCModel) -> tuple[str, str | None]:
    return "learning", model.file.name


def _is_tested_at_once(model: KCModel) -> bool:
    run = run_of(model)
    return bool(run and run.job and run.job.cost <= _MOST_COST_IN_A_REQUEST)
