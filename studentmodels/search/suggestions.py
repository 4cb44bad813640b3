"""The best single splits of one KC, for a person who is editing a model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import by_step
from studentmodels.data.labels import step_fields
from studentmodels.data.log import Log
from studentmodels.editing.edits import Edit
from studentmodels.errors import InputError
from studentmodels.search.factor_sets import Factors
from studentmodels.search.factors import gather_factors, splits_by_text, suits_by_default
from studentmodels.search.naming import name_partition
from studentmodels.search.partitions import Change, Space
from studentmodels.search.screening import Screen
from studentmodels.search.text_factors import text_factors
from studentmodels.support.wording import quoted

_MOST_FITS, _MOST_ROWS_FITTED = 40, 1_000_000


@dataclass(frozen=True)
class Suggestion:
    sentence: str
    edit: Edit
    factor: str
    aic_change: float
    """From a full fit. Below 0 is better."""
    bic_change: float


def suggest_splits(
    log: Log,
    model: str | KCModel,
    kc: str,
    factor_models: Iterable[str | KCModel] | None = None,
    *,
    fields: bool = True,
    text: bool | None = None,
    most: int = 5,
    read_text: Callable[[Log], Factors] = text_factors,
) -> list[Suggestion]:
    """Best first, whether or not they beat the model. By default the log's KC models give the factors.

    `text` is as a search's `text_factors`. A caller that keeps a log's text factors gives `read_text`.
    """
    start = by_step(_model(log, model), log)[0]
    if kc not in start.kcs:
        raise InputError(f"There is no KC named {quoted(kc)}.")
    named = factor_models is not None
    if factor_models is None:
        factor_models = [each for each in log.kc_models.values() if suits_by_default(log, each)]
    models = [_model(log, each) for each in factor_models]
    factors = gather_factors(log, models, step_fields(log) if fields else {})
    if text is None:
        text = not named and splits_by_text(log, any(name != start.name for name in factors.sources))
    space = Space(log, start, factors.followed_by(read_text(log)) if text else factors)
    parent, data = space.fit_start(_go_on)
    screen, at = Screen(space, "aic"), start.kcs.index(kc)
    fits = max(most, min(_MOST_FITS, _MOST_ROWS_FITTED // len(space.row_steps)))
    children = [
        (space.fit_child(parent, data, Change((at,), guess, factor), _go_on)[0], factor)
        for _, factor, guess in screen.splits(screen.rows(parent, data), at, parent.kcs[at], fits, _go_on)
    ]
    suggestions = []
    for child, factor in sorted(children, key=lambda each: each[0].figures["aic"])[:most]:
        (move,) = name_partition(space, child, start.name, "aic").moves
        changes = move.aic - parent.figures["aic"], move.bic - parent.figures["bic"]
        suggestions.append(
            Suggestion(move.sentence, move.edit, space.factors.listed[factor].description, *changes)
        )
    return suggestions


def _model(log: Log, model: str | KCModel) -> KCModel:
    return log.kc_model(model) if isinstance(model, str) else model


def _go_on() -> None:
    """A check that never stops the work, since suggestions have no time budget."""
