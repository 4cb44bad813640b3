"""A predictor as tables of numbers, and back."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from studentmodels.fitting.contract import Table, Tables
from studentmodels.models.boosted.features import columns_of
from studentmodels.models.boosted.inputs import MEASURES, Floats, Scope
from studentmodels.models.boosted.links import LINK_VALUES, Links
from studentmodels.models.boosted.norms import STEP_VALUES, Layout, Norms
from studentmodels.models.boosted.predictor import EVERYONE, INNER_FOLDS, Predictor
from studentmodels.models.boosted.stack import Regression, Stack
from studentmodels.models.boosted.trees import MOST_LEAVES, Nodes, Trees

_LARGEST = 1e18  # The product of two such values still fits in single precision.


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
        "trees": stack.trees.nodes._asdict(),
        "overall": {
            "intercept": np.array([stack.intercept]),
            "share_of_trees": np.array([stack.share_of_trees]),
            **{f"uses_{scope.name.lower()}": np.array([scope in layout.scopes]) for scope in Scope},
            **{f"uses_{name}": np.array([name in layout.measures]) for name in MEASURES},
        },
    }


def from_tables(tables: Tables) -> Predictor:
    """Kernels check no bounds, so tables that no fit could have given raise `ValueError`."""
    _require(all(len(each) == 1 for each in tables["overall"].values()), "“overall” must have one row")
    overall = {name: column.item() for name, column in tables["overall"].items()}
    layout = Layout(
        tuple(scope for scope in Scope if overall[f"uses_{scope.name.lower()}"]),
        tuple(name for name in MEASURES if overall[f"uses_{name}"]),
    )
    _require({Scope.OVERALL, Scope.STEP} <= {*layout.scopes}, "“overall” lacks a scope that every fit has")
    intercept, share = float(overall["intercept"]), float(overall["share_of_trees"])
    _require(math.isfinite(intercept) and 0 <= share <= 1, "“overall” has a value that is out of range")
    numbers, folds = tables["steps"]["number"], tables["other_steps"]["inner_fold"].tolist()
    _require(pd.Index(numbers).dropna().is_unique, "two steps have one number")
    _require(
        EVERYONE in folds and len(folds) == len({*folds} & {EVERYONE, *range(INNER_FOLDS)}),
        "“other_steps” must have one row for all students, and at most one for each inner fold",
    )
    features = len(columns_of(layout)[0])
    return Predictor(
        layout,
        {fold: Norms(_step_values(tables, layout, fold), _links(tables, fold)) for fold in folds},
        _inner_folds(tables["inner_folds"], folds),
        Stack(
            _regression(tables["regression"], features), intercept, _trees(tables["trees"], features), share
        ),
    )


def _inner_folds(table: Table, folds: list[int]) -> NDArray[np.int64]:
    students = _positions(table, "student", np.iinfo(np.int32).max - 1)
    _require(np.isin(table["inner_fold"], folds).all(), "a student's inner fold is not there")
    inner_fold = np.full(students.max(initial=-1) + 2, EVERYONE)
    inner_fold[students] = table["inner_fold"]
    return inner_fold


def _regression(table: Table, features: int) -> Regression:
    weight, (lowest, highest) = table["weight"].astype(np.float64), _matrix(("lowest", "highest"), table).T
    _require(len(weight) == len(lowest) == features, f"“regression” must have {features} rows")
    _require(np.isfinite(weight).all(), "a value of “weight” is missing or out of range")
    return Regression(weight, lowest.copy(), highest.copy())


def _trees(table: Table, features: int) -> Trees:
    count = len(_matrix(("threshold", "value"), table))
    nodes = Nodes(
        _positions(table, "depth", MOST_LEAVES),
        _positions(table, "feature", features + 1),  # The last is the regression's logit.
        table["threshold"].astype(np.float64),
        _positions(table, "left", count),
        _positions(table, "right", count),
        table["value"].astype(np.float64),
    )
    _require(all(len(each) == count for each in nodes), "the columns of “trees” differ in length")
    own = np.arange(count)
    is_leaf = (nodes.left == own) & (nodes.right == own)
    descends = (nodes.depth[nodes.left] == nodes.depth + 1) & (nodes.depth[nodes.right] == nodes.depth + 1)
    _require(count > 0 and nodes.depth[0] == 0 and (is_leaf | descends).all(), "its nodes do not form trees")
    return Trees(nodes)


def _step_values(tables: Tables, layout: Layout, fold: int) -> Floats:
    names, numbers = STEP_VALUES + layout.measures, tables["steps"]["number"]
    values = _matrix(names, _of_fold(tables["other_steps"], fold)).repeat(len(numbers) + 1, axis=0)
    if fold == EVERYONE:
        known = np.flatnonzero(~np.isnan(numbers))
        values[known] = _matrix(names, {name: tables["steps"][name][known] for name in names})
    else:
        inner = _of_fold(tables["inner_steps"], fold)
        values[_positions(inner, "step", len(numbers))] = _matrix(names, inner)
    return values


def _links(tables: Tables, fold: int) -> Links:
    links, numbers = _of_fold(tables["links"], fold), tables["steps"]["number"]
    known = np.flatnonzero(~np.isnan(numbers))
    places = pd.Index(numbers[known]).get_indexer(pd.Index(links["earlier_number"]))
    kept = np.flatnonzero(places >= 0)
    kept = kept[np.argsort(links["step"][kept], kind="stable")]
    return Links(
        _positions(links, "step", len(numbers))[kept],
        known[places[kept]].astype(np.int32),
        _matrix(LINK_VALUES, links)[kept],
    )


def _of_fold(table: Table, fold: int) -> Table:
    own = table["inner_fold"] == fold
    return {name: column[own] for name, column in table.items()}


def _columns(names: tuple[str, ...], matrix: Floats) -> Table:
    return dict(zip(names, matrix.T, strict=True))


def _matrix(names: tuple[str, ...], table: Table) -> Floats:
    matrix = np.column_stack([table[name] for name in names])
    for name, in_range in zip(names, (np.abs(matrix) < _LARGEST).all(axis=0), strict=True):
        _require(in_range, f"a value of “{name}” is missing or out of range")
    return matrix.astype(np.float32)


def _positions(table: Table, name: str, limit: int) -> NDArray[np.int32]:
    column = table[name]
    in_range = column.dtype.kind in "iu" and ((column >= 0) & (column < limit)).all()
    _require(in_range, f"a value of “{name}” is not a whole number from 0 to {limit - 1}")
    return column.astype(np.int32)


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
