"""The KC editor's drafts. The server keeps none: every call brings the whole list of edits."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from django.conf import settings

import studentmodels
from evaluation.editor import draft_lists
from evaluation.editor.size import fittable
from evaluation.runs.tasks import start_runs
from jobs.files import storing
from registry import contents, found_models
from registry import services as registry
from registry.memory import remembered
from registry.models import LONGEST_DESCRIPTION, KCModel
from studentmodels import InputError, Log
from studentmodels.curves import learning_curves
from studentmodels.data.kc_sets import by_step, steps_without_kc
from studentmodels.data.labels import step_fields
from studentmodels.data.texts import given_texts
from studentmodels.editing.drafts import Draft
from studentmodels.editing.edits import Edit, apply_edits, changed_kcs, describe_edit
from studentmodels.fitting.design import build_design
from studentmodels.runs.full_fit import FullFit, fit_afm
from studentmodels.runs.learning import untested
from studentmodels.search import Suggestion, suggest_splits
from studentmodels.search.factor_sets import Factors
from studentmodels.search.text_factors import text_factors
from studentmodels.support.coded import Coded
from studentmodels.support.wording import counted

_BYTES_PER_ROW, _BYTES_PER_STEP, _BYTES_PER_PAIR = 40, 200, 9
_MOST_CURVES, _MOST_OPPORTUNITIES = 6, 100


def preview(
    parent: KCModel, edits: Sequence[Edit], kc: str | None, kcs: dict[str, Any], steps: dict[str, Any]
) -> dict[str, Any]:
    """`kc` narrows the steps and leads the curves, if the draft has it. `kcs` and `steps` are queries."""
    draft, start, ranked = _draft(parent, edits), _draft(parent, []), _as_on_the_board(parent)
    kc = kc if kc in draft.fitted.kc_model.kcs else None
    # Not the draft's own, since a remembered draft may be older than the texts.
    step_texts = given_texts(contents.shared_log(parent.dataset).steps)
    changed = changed_kcs(start.fitted.kc_model, draft.fitted.kc_model)
    return {
        "figures": draft.figures,
        "parent_figures": ranked.figures,
        "change": draft.change_from(ranked),
        "last_edit": _last_edit(parent, edits, draft) if edits else None,
        "kc": kc,
        "kcs": draft_lists.kc_page(draft, **kcs),
        "steps": draft_lists.step_page(draft, fields_of(parent), step_texts, kc, **steps),
        "steps_without_kc": len(steps_without_kc(draft.fitted.kc_model, draft.fitted.log)),
        "changed_kcs": len(changed),
        "max_opportunity": _MOST_OPPORTUNITIES,
        "curves": {
            side: curves_of(each.fitted, _curve_order(each, kc, edits, changed))
            for side, each in (("before", start), ("after", draft))
        },
    }


def save(
    parent: KCModel, edits: Sequence[Edit], *, name: str, description: str = "", author: str = ""
) -> KCModel:
    """Adds the draft as a new model and queues its evaluation, or raises `InputError` and adds nothing."""
    if not edits:
        raise InputError("This draft has no edits, so there is nothing to save.")
    log = contents.shared_log(parent.dataset)
    model = edited(parent, edits)
    build_design(log, None, rows_of=model)  # Refuses a model that cannot be fitted.
    (model,) = found_models.recognised(parent.dataset, [model], log.steps)
    description = _description(parent, edits, description)
    matched = len(log.steps) - len(steps_without_kc(model, log))
    with storing(contents.kc_model_contents([model])) as (file,):
        child = registry.record_edited_model(
            parent, model, file, name, description=description, author=author, matched_steps=matched
        )
        start_runs([child], [model])
    return child


def suggest(parent: KCModel, edits: Sequence[Edit], kc: str) -> list[Suggestion]:
    """The best single splits of a draft's KC, by the dataset's KC models, custom fields and texts."""
    log = contents.shared_log(parent.dataset, None)
    draft = fittable(log, edited(parent, edits))
    models = {model.name: contents.load_kc_model(model) for model in parent.dataset.kc_models.all()}
    key = "text factors", contents.log_key(parent.dataset)

    def read_text(log: Log) -> Factors:
        return remembered(key, lambda: text_factors(log), lambda made: made.of_steps.nnz * _BYTES_PER_PAIR)

    return suggest_splits(replace(log, kc_models=models), draft, kc, read_text=read_text)


def edited(parent: KCModel, edits: Sequence[Edit]) -> studentmodels.KCModel:
    log = contents.shared_log(parent.dataset)
    return apply_edits(log, contents.load_kc_model(parent), edits, settings.READING_LIMITS)


def curves_of(fitted: FullFit, kcs: list[str], fewest_students: int = 1) -> list[dict[str, Any]]:
    options = {"max_opportunity": _MOST_OPPORTUNITIES, "fewest_students": fewest_students}
    curves = (
        learning_curves(fitted, kcs=kcs, learning=untested(fitted.design.data.kcs), **options) if kcs else []
    )
    return [curve.as_dict() for curve in curves if curve.points]


def fields_of(model: KCModel) -> dict[str, Coded]:
    return remembered(
        ("step fields", contents.log_key(model.version)),
        lambda: step_fields(contents.shared_log(model.dataset, None)),
        lambda fields: sum(field.codes.nbytes + field.values.nbytes for field in fields.values()),
    )


def rows_changed_by_editing(parent: KCModel) -> int:
    """The rows whose KCs are not their step's commonest set, which every draft replaces."""
    model = contents.load_kc_model(parent)
    return 0 if model.by_step else by_step(model, contents.shared_log(parent.dataset))[1]


def _draft(parent: KCModel, edits: Sequence[Edit]) -> Draft:
    key = hashlib.sha256(json.dumps(edits, sort_keys=True).encode()).digest()
    return _remembered_fit(parent, key, lambda log: _fit(log, edited(parent, edits)))


def _as_on_the_board(parent: KCModel) -> Draft:
    """Where KCs vary within a step, a draft with no edits is already another model, even on other rows."""

    def fit(log: Log) -> Draft:
        model = contents.load_kc_model(parent)
        return _draft(parent, []) if model.by_step else _fit(log, model)

    return _remembered_fit(parent, b"", fit)


def _fit(log: Log, model: studentmodels.KCModel) -> Draft:
    return Draft(*fit_afm(log, fittable(log, model)))


def _remembered_fit(parent: KCModel, key: bytes, fit: Callable[[Log], Draft]) -> Draft:
    log = contents.shared_log(parent.dataset)
    return remembered(
        ("draft", parent.file.name, key),
        lambda: fit(log),
        lambda _: len(log.rows) * _BYTES_PER_ROW + len(log.steps) * _BYTES_PER_STEP,
    )


def _last_edit(parent: KCModel, edits: Sequence[Edit], draft: Draft) -> dict[str, Any]:
    try:
        change = draft.change_from(_draft(parent, edits[:-1]) if edits[:-1] else _as_on_the_board(parent))
    except InputError:  # Until this edit, the draft could not be fitted.
        change = None
    return {"description": describe_edit(edits[-1]), "change": change}


def _curve_order(draft: Draft, kc: str | None, edits: Sequence[Edit], changed: list[str]) -> list[str]:
    """The chosen KC, then the changed ones, those of the latest edits first."""
    named = [
        name
        for edit in reversed(edits)
        for name in (edit.get("kc"), edit.get("name"), *edit.get("kcs", ()), *edit.get("steps_by_kc", ()))
    ]
    differing, present = set(changed), set(draft.fitted.kc_model.kcs)
    wanted = dict.fromkeys([kc, *(name for name in named if name in differing), *changed])
    return [name for name in wanted if name is not None and name in present][:_MOST_CURVES]


def _description(parent: KCModel, edits: Sequence[Edit], own_words: str) -> str:
    lines = [f"{number}. {describe_edit(edit)}." for number, edit in enumerate(edits, 1)]
    if rows := rows_changed_by_editing(parent):
        lines.insert(0, f"Each step took its commonest KCs, which changed {counted(rows, 'row')}.")
    text = "\n".join([own_words, f"Edited from “{parent.name}”:", *lines]).strip()
    return text if len(text) <= LONGEST_DESCRIPTION else text[: LONGEST_DESCRIPTION - 1] + "…"
