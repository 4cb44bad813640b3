"""The sets of steps that a KC can be split by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from studentmodels.data.hierarchy import level_names
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import UNIQUE_STEP, by_step, step_kc_pairs, steps_without_kc
from studentmodels.data.labels import step_fields
from studentmodels.data.log import Log
from studentmodels.data.texts import has_texts
from studentmodels.errors import InputError
from studentmodels.search.factor_sets import Factor, Factors
from studentmodels.search.settings import SearchSettings
from studentmodels.search.text_factors import text_factors
from studentmodels.support.coded import Coded
from studentmodels.support.wording import quoted

_NEARLY_EVERY_STEP = 0.9
_MANY_SINGLE_STEPS = 20
_SHORTEST_TELLING_VALUE = 4


@dataclass(frozen=True)
class SearchOptions:
    fields: tuple[str, ...]
    """The custom fields that can be factors."""
    varying_fields: tuple[str, ...]
    """Those left out because they vary within a step."""


def search_options(log: Log) -> SearchOptions:
    usable = step_fields(log)
    others = [name for name in log.rows.column_names if name.startswith("CF (") and name not in usable]
    # A field with one value throughout tells no steps apart, but it does not vary either.
    return SearchOptions(tuple(usable), tuple(name for name in others if len(log.rows[name].unique()) > 1))


def suits_by_default(log: Log, model: KCModel) -> bool:
    """Whether a model may be the start or give factors, where the user has named none."""
    return len(model.kcs) > 1 and not model.found_by_search and not _names_single_steps(log, model)


def _names_single_steps(log: Log, model: KCModel) -> bool:
    """Like `Unique-step`, it gives many steps a KC of their own, and splits by those overfit."""
    steps = len(log.steps) - len(steps_without_kc(model, log))
    if model.name == UNIQUE_STEP:
        return True
    too_many = min(_NEARLY_EVERY_STEP * steps, max(steps / 4, _MANY_SINGLE_STEPS))
    if len(model.kcs) < too_many:
        return False
    sizes = np.bincount(step_kc_pairs(by_step(model, log)[0])[1])
    return int(np.count_nonzero(sizes == 1)) >= too_many


def choose_factors(log: Log, start: str, settings: SearchSettings) -> tuple[Factors, list[str]]:
    """The factors that the settings ask for, and notes on them."""
    if settings.moves == "merge":
        return gather_factors(log, [], {}), []
    if settings.factors is None:
        others = (model for model in log.kc_models.values() if model.name != start)
        models = [model for model in others if suits_by_default(log, model)]
    else:
        models = [log.kc_model(name) for name in settings.factors]
    fields: dict[str, Coded] = {}
    notes = []
    if settings.factors is None if settings.field_factors is None else settings.field_factors:
        fields = step_fields(log)
        if varying := search_options(log).varying_fields:
            notes.append(f"Left out, since they vary within a step: {', '.join(map(quoted, varying))}.")
    has_others = bool(models or fields)
    by_default = settings.factors is None and splits_by_text(log, has_others)
    by_text = by_default if settings.text_factors is None else settings.text_factors
    of_text = text_factors(log) if by_text else gather_factors(log, [], {})
    if by_text and not of_text.listed:
        notes.append("No word, shape or text group tells the steps apart.")
    if not has_others and settings.factors is None:
        # Texts say more than problems do, and reach the steps of new problems too.
        fields = _levels(log) or ({} if has_texts(log.steps) and of_text.listed else _problems(log))
    factors = gather_factors(log, models, fields).followed_by(of_text)
    if not factors.listed:
        only_merges = ", so the search can only merge KCs" if settings.moves == "both" else ""
        notes.append(
            f"There is no factor to split by{only_merges}. "
            f"To split off single steps, choose {quoted(UNIQUE_STEP)} as a factor."
        )
    elif not has_others and settings.factors is None:
        sources = [*map(quoted, fields), *of_text.sources]
        notes.append(f"With no other KC model or custom field, the factors are: {', '.join(sources)}.")
    return factors, notes


def splits_by_text(log: Log, has_other_factors: bool) -> bool:
    """Whether words are factors by default. Without texts, the steps' names serve only as a last resort."""
    return has_texts(log.steps) or not has_other_factors


def _levels(log: Log) -> dict[str, Coded]:
    """The levels of the hierarchy that tell steps apart."""
    levels = {name: Coded.of(texts).sorted() for name, texts in level_names(log.steps).items()}
    return {name: level for name, level in levels.items() if len(level.values) > 1}


def _problems(log: Log) -> dict[str, Coded]:
    """The problems as a field to split by. It is empty unless they group the steps."""
    problems = Coded.of(log.steps["problem"].combine_chunks()).sorted()
    return {"problem": problems} if 1 < len(problems.values) < _NEARLY_EVERY_STEP * len(log.steps) else {}


def gather_factors(log: Log, models: Sequence[KCModel], fields: Mapping[str, Coded]) -> Factors:
    """Joins all the factors, in the order given. If several cut a KC alike, the first names the split."""
    listed: list[Factor] = []
    steps, columns, sources = [np.empty(0, np.int64)], [np.empty(0, np.int64)], []
    for model in models:
        model = by_step(model, log)[0]
        if len(model.assigned) != len(log.steps):
            raise InputError(f"The KC model {quoted(model.name)} is of another log.")
        members, kcs = step_kc_pairs(model)
        steps.append(members.astype(np.int64))
        columns.append(kcs.astype(np.int64) + len(listed))
        listed += [_kc_factor(model.name, kc) for kc in model.kcs]
        sources.append(model.name)
    uses = Counter(value for field in fields.values() for value in field.values.to_pylist())
    for name, field in fields.items():
        steps.append(np.arange(len(log.steps)))
        # A blank is sorted first, and is the last choice for a name.
        values: Sequence[str] = field.values.to_pylist()[::-1]
        columns.append(len(listed) + len(values) - 1 - field.codes.astype(np.int64))
        listed += [_field_factor(name, value, uses[value] > 1) for value in values]
    pairs = np.concatenate(steps), np.concatenate(columns)
    of_steps = csr_array((np.ones(len(pairs[0]), np.bool_), pairs), shape=(len(log.steps), len(listed)))
    found = tuple(model.name for model in models if model.found_by_search)
    return Factors(listed, of_steps, (*sources, *fields), found)


def _kc_factor(model: str, kc: str) -> Factor:
    label = kc if any(map(str.isalpha, kc)) else f"{model}={kc}"
    return Factor(label, f"{quoted(kc)} of {quoted(model)}", source=model)


def _field_factor(heading: str, value: str, shared: bool) -> Factor:
    field = heading.partition("(")[2].removesuffix(")") or heading
    short = field.removeprefix("Factor ")  # As DataShop's exports name the fields that its search used.
    if not value:
        return Factor(f"no {short}", f"a blank {quoted(field)}")
    telling = not shared and sum(map(str.isalpha, value)) >= _SHORTEST_TELLING_VALUE
    label = short if value.lower() in ("1", "yes", "true") else value if telling else f"{short}={value}"
    return Factor(label, f"{quoted(field)} = {quoted(value)}", source=short)
