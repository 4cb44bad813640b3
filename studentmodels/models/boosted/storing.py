"""A predictor as tables of numbers, and back."""

import numpy as np
import pandas as pd

from studentmodels.fitting.contract import Table, Tables
from studentmodels.models.boosted.inputs import MEASURES, Floats, Scope
from studentmodels.models.boosted.links import LINK_VALUES, Links
from studentmodels.models.boosted.norms import STEP_VALUES, Layout, Norms
from studentmodels.models.boosted.predictor import EVERYONE, Predictor
from studentmodels.models.boosted.stack import Regression, Stack
from studentmodels.models.boosted.trees import Trees


def to_tables(predictor: Predictor) -> Tables:
    layout, norms, stack = predictor.layout, predictor.norms, predictor.stack
    folds, names = np.array(list(norms), np.int8), STEP_VALUES + layout.measures
    values = np.array([each.steps for each in norms.values()])
    steps, inner = values.shape[1] - 1, values[folds != EVERYONE, :-1]
    links = Links(*map(np.concatenate, zip(*(each.links for each in norms.values()), strict=True)))
    students = np.flatnonzero(predictor.inner_fold != EVERYONE)
    return {
        # Only one column of a table is carried to another log by name, so a link's other end is a number.
        "steps": {
            "number": np.arange(steps, dtype=np.float64),
            **_columns(names, norms[EVERYONE].steps[:-1]),
        },
        "inner_steps": {
            "inner_fold": folds[folds != EVERYONE].repeat(steps),
            "step": np.tile(np.arange(steps, dtype=np.int32), len(inner)),
            **_columns(names, inner.reshape(-1, len(names))),
        },
        "other_steps": {"inner_fold": folds, **_columns(names, values[:, -1])},
        "links": {
            "inner_fold": folds.repeat([len(each.links.step) for each in norms.values()]),
            "step": links.step,
            "earlier_number": links.earlier,
            **_columns(LINK_VALUES, links.values),
        },
        "inner_folds": {"student": students, "inner_fold": predictor.inner_fold[students]},
        "regression": stack.regression._asdict(),
        "trees": stack.trees._asdict(),
        "overall": {
            "intercept": np.array([stack.intercept]),
            "share_of_trees": np.array([stack.share_of_trees]),
            **{f"uses_{scope.name.lower()}": np.array([scope in layout.scopes]) for scope in Scope},
            **{f"uses_{name}": np.array([name in layout.measures]) for name in MEASURES},
        },
    }


def from_tables(tables: Tables) -> Predictor:
    overall = {name: column.item() for name, column in tables["overall"].items()}
    layout = Layout(
        tuple(scope for scope in Scope if overall[f"uses_{scope.name.lower()}"]),
        tuple(name for name in MEASURES if overall[f"uses_{name}"]),
    )
    students, folds = tables["inner_folds"]["student"], tables["other_steps"]["inner_fold"].tolist()
    inner_fold = np.full(students.max(initial=-1) + 2, EVERYONE)
    inner_fold[students] = tables["inner_folds"]["inner_fold"]
    regression = Regression(*(tables["regression"][name] for name in Regression._fields))
    trees = Trees(*(np.array(tables["trees"][name]) for name in Trees._fields))
    return Predictor(
        layout,
        {fold: Norms(_step_values(tables, layout, fold), _links(tables, fold)) for fold in folds},
        inner_fold,
        Stack(regression, overall["intercept"], trees, overall["share_of_trees"]),
    )


def _step_values(tables: Tables, layout: Layout, fold: int) -> Floats:
    names, numbers = STEP_VALUES + layout.measures, tables["steps"]["number"]
    values = _matrix(names, _of_fold(tables["other_steps"], fold)).repeat(len(numbers) + 1, axis=0)
    if fold == EVERYONE:
        known = np.flatnonzero(~np.isnan(numbers))
        values[known] = _matrix(names, tables["steps"])[known]
    else:
        inner = _of_fold(tables["inner_steps"], fold)
        values[inner["step"]] = _matrix(names, inner)
    return values


def _links(tables: Tables, fold: int) -> Links:
    links, numbers = _of_fold(tables["links"], fold), tables["steps"]["number"]
    known = np.flatnonzero(~np.isnan(numbers))
    places = pd.Index(numbers[known].astype(np.int32)).get_indexer(pd.Index(links["earlier_number"]))
    kept = np.flatnonzero(places >= 0)
    kept = kept[np.argsort(links["step"][kept], kind="stable")]
    return Links(
        links["step"][kept].astype(np.int32),
        known[places[kept]].astype(np.int32),
        _matrix(LINK_VALUES, links)[kept],
    )


def _of_fold(table: Table, fold: int) -> Table:
    own = table["inner_fold"] == fold
    return {name: column[own] for name, column in table.items()}


def _columns(names: tuple[str, ...], matrix: Floats) -> Table:
    return dict(zip(names, matrix.T, strict=True))


def _matrix(names: tuple[str, ...], table: Table) -> Floats:
    return np.column_stack([table[name] for name in names]).astype(np.float32)
