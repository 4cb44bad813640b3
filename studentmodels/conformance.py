"""The test that every student model must pass, on a small simulated log."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.log import Log, Outcome
from studentmodels.data.samples import take_sample
from studentmodels.fitting.contract import Fitted, Mask, StudentModel, Work
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.online import DETAILS, OnlineFit
from studentmodels.fitting.schemes import SCHEMES, Scheme
from studentmodels.fitting.tables import KEYS, by_name, by_position, names_in
from studentmodels.models import student_model
from studentmodels.runs.estimates import load_estimates, write_estimates
from studentmodels.runs.evaluation import evaluate
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.predictions import held_out_chances
from studentmodels.runs.result import Result
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.support.threads import thread_pool
from studentmodels.takeaway.model import Model, load_model, model_of

_ROUNDING = 1e-9
_NEW_STUDENTS = 5
_WARM_START = 1e-3
"""A fold's fit may start from the full fit, if it leaves no more trace in a prediction than this."""


def check_student_model(model: str | StudentModel) -> None:
    """Raises `AssertionError`, naming the first promise of the protocol that the model breaks."""
    model = student_model(model)
    log = simulate_log(students=30, steps=40, kcs=5, kcs_per_step=(1, 2), rows=1500, seed=1).log
    with_kcs, without = [log.kc_model(TRUE_MODEL)], [None]
    choices: dict[str, list[KCModel | None]] = {
        "needed": [*with_kcs],
        "unused": [*without],
        "optional": [*with_kcs, *without],
    }
    for kc_model in choices[model.traits.kcs]:
        result = evaluate(log, kc_model, statistical_model=model)
        _require(bool(result.fitted.describe().strip()), "`describe` must give a sentence.")
        _check_tables(result)
        _check_saving(result)
        _check_unseen(model, result.design)
        _check_threads(model, result.design)
        if isinstance(result.fitted, OnlineFit):
            check_online(model, result.design)
        for scheme in SCHEMES.values():
            if scheme.allows(model.traits):
                _check_outcomes_unused(model, result.design, scheme)


def check_online(model: StudentModel, design: Design) -> None:
    """A saved fit must follow students that it never saw as it predicts them in a batch."""
    new = design.student < _NEW_STUDENTS
    fit, file = _fit(model, design, ~(new | _unseen_content(design))), BytesIO()
    model_of(FullFit(design=design, student_model=model, fitted=fit)).save(file)
    file.seek(0)
    loaded = load_model(file, statistical_model=model)
    followed = [chance for student in range(_NEW_STUDENTS) for chance in _follow(loaded, design, student)]
    _require(
        _agree(fit.predict(design, np.flatnonzero(new), True), np.array(followed)),
        "One answer at a time, a saved and loaded fit must predict as `predict` does with `adapt`.",
    )


def _follow(model: Model, design: Design, student: int) -> list[float]:
    """Also asks about an unknown step and for mastery, neither of which may change a later prediction."""
    log, kc_model, followed, chances = design.log, design.model, model.new_student(), []
    steps, observed = names_in(design, "step"), set(design.rows.tolist())
    rows = np.flatnonzero(log.column("student") == student)
    sets = kc_model.row_sets(log.column("step")) if kc_model else np.zeros(len(log.rows), np.int32)
    names = kc_model.set_names() if kc_model else [()]
    for at, row in zip(rows.tolist(), log.rows.take(rows).to_pylist(), strict=True):
        if at not in observed and (row["outcome"] != Outcome.STUDY or sets[at] == NO_KC):
            continue
        step = steps[row["step"]]
        known = {"time": row.get("time"), "start_time": row.get("start_time"), "kcs": names[sets[at]]}
        followed.predict("an unknown step", row.get("time"))
        if at in observed:
            chances.append(followed.predict(step, **known))
        details = {name: row[name] for name in DETAILS if name in row}
        followed.observe(step, Outcome(row["outcome"]).name.lower(), **known, **details)
        if len(chances) == 2:
            mastery = followed.mastery().values()
            _require(all(0 <= each <= 1 for each in mastery), "Mastery must be a chance from 0 to 1.")
    return chances


def _check_tables(result: Result) -> None:
    for name, table in result.fitted.tables().items():
        is_numeric = all(
            isinstance(each, np.ndarray) and each.ndim == 1 and each.dtype.kind in "biuf"
            for each in table.values()
        )
        _require(
            is_numeric and len({len(each) for each in table.values()}) == 1,
            f"The table “{name}” must have one-dimensional arrays of numbers, all of one length.",
        )
        if name in KEYS:
            rows = len(names_in(result.design, KEYS[name]))
            _require(
                all(len(each) == rows for each in table.values()),
                f"The table “{name}” must have a row for each of the data's {name}.",
            )


def _check_saving(result: Result) -> None:
    model, design, file = result.student_model, result.design, BytesIO()
    write_estimates(result.estimates, file)
    file.seek(0)
    loaded = load_estimates(file, result, kind=model)
    for scheme in SCHEMES.values():
        before, after = (held_out_chances(each, design, scheme, 0) for each in (result.estimates, loaded))
        _require(_agree(before, after), "A fit must predict the same after `tables` and `load`.")
    # In a sample, students and steps have other positions, so only their names can carry a fit over.
    first_step = design.student[design.step == 0]
    dropped = result.log.students.take(np.union1d(first_step, [0, 1])[:-3]).to_pylist()
    sample = take_sample(result.log, drop={"student": dropped})
    theirs = build_design(sample, sample.kc_model(TRUE_MODEL) if design.model else None)
    carried = model.load(by_position(by_name(result.fitted.tables(), design), theirs))
    rows = np.flatnonzero(~names_in(design, "student").isin(dropped)[design.student])
    for adapt in (False, True):
        _require(
            _agree(
                result.fitted.predict(design, rows, adapt),
                carried.predict(theirs, np.arange(len(theirs)), adapt),
            ),
            "A fit must predict the same on a sample of the students. Keep what is by KC, step or student in "
            "tables or columns of those names, and predict each student apart from the others.",
        )


def _unseen_content(design: Design) -> Mask:
    """The rows of five steps and of one KC."""
    unseen = design.step < 5
    return unseen | (design.kcs[:, [0]].toarray().ravel() > 0) if design.model else unseen


def _check_unseen(model: StudentModel, design: Design) -> None:
    unseen = (design.student < _NEW_STUDENTS) | _unseen_content(design)
    fit = _fit(model, design, ~unseen)
    loaded = model.load(by_position(by_name(fit.tables(), design), design))
    for adapt in (False, True):
        chances, again = (each.predict(design, np.flatnonzero(unseen), adapt) for each in (fit, loaded))
        _require(
            bool(np.all((chances >= 0) & (chances <= 1))),
            "A student, step or KC that the fit never saw must get a chance from 0 to 1.",
        )
        _require(
            _agree(chances, again),
            "A student, step or KC that the fit never saw must get the same chance after `load`.",
        )


def _check_threads(model: StudentModel, design: Design) -> None:
    trainings, rows = [design.student % 10 != fold for fold in range(10)], np.arange(len(design))

    def chances(threads: int) -> list[NDArray[np.float64]]:
        with thread_pool(threads) as pool:
            return [fit.predict(design, rows, False) for fit in model.fit_many(design, trainings, Work(pool))]

    _require(
        np.array_equal(chances(1), chances(3)),
        "Fits must be the same each time, on any number of threads. Seed what is random.",
    )


def _check_outcomes_unused(model: StudentModel, design: Design, scheme: Scheme) -> None:
    """Reverses held-out outcomes, and looks at the predictions that may not have used them."""
    hold_out = scheme.hold_out(design, 0)
    training, rows = hold_out.training(hold_out.folds[0]), hold_out.test_rows()[0]
    fit, student = _fit(model, design, training), design.student[rows]
    chances = fit.predict(design, rows, scheme.adapts)
    may_use_earlier = scheme.adapts or model.traits.uses_outcomes
    for last in [0, len(rows) // 3, len(rows) // 2, len(rows) - 1] if may_use_earlier else [0]:
        watched = (
            (student == student[last]) & (rows <= rows[last])
            if may_use_earlier
            else np.ones(len(rows), np.bool_)
        )
        altered = _reversed(design, rows[~(watched & (rows < rows[last]))])
        used = (
            "its own outcome, a later one or another held-out student's"
            if may_use_earlier
            else "a held-out outcome, unless the traits say `uses_outcomes`"
        )
        _require(
            _agree(chances[watched], fit.predict(altered, rows, scheme.adapts)[watched]),
            f"Under the scheme “{scheme.name}”, a prediction must not use {used}.",
        )
    refit = _fit(model, _reversed(design, rows), training)
    _require(
        _agree(chances, refit.predict(design, rows, scheme.adapts), _WARM_START),
        f"Under the scheme “{scheme.name}”, a fit must use only its training rows' outcomes.",
    )


def _reversed(design: Design, rows: NDArray[np.integer]) -> Design:
    outcomes, table = design.log.column("outcome").copy(), design.log.rows
    outcomes[design.rows[rows]] = 1 - design.correct[rows]
    log: Log = replace(
        design.log, rows=table.set_column(table.column_names.index("outcome"), "outcome", pa.array(outcomes))
    )
    return build_design(log, design.model)


def _fit(model: StudentModel, design: Design, training: Mask) -> Fitted:
    """After the full fit, as `evaluate` asks for it."""
    return list(model.fit_many(design, [np.ones_like(training), training], Work()))[1]


def _agree(a: NDArray[np.float64], b: NDArray[np.float64], tolerance: float = _ROUNDING) -> bool:
    return np.allclose(a, b, rtol=0, atol=tolerance, equal_nan=True)


def _require(holds: bool, promise: str) -> None:
    if not holds:
        raise AssertionError(promise)
