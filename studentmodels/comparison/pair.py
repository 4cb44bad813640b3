"""Two KC models side by side. Every difference is A's figure minus B's."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from studentmodels.comparison.kcs import KCMapping, has_students
from studentmodels.comparison.rows import Coverage, coverage, on_shared_rows
from studentmodels.comparison.verdict import FigureDifference, Verdict, verdict
from studentmodels.curves import Curve, CurveSet
from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.kc_sets import single_kc_model
from studentmodels.data.log import Log
from studentmodels.data.small_groups import students_in
from studentmodels.errors import InputError
from studentmodels.fitting.figures import EXTERNAL
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.ranking.earned import is_earned
from studentmodels.ranking.leaderboard import EVERY_RMSE
from studentmodels.ranking.uncertainty import paired_difference
from studentmodels.runs.evaluation import evaluate
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.learning import untested
from studentmodels.runs.result import Result
from studentmodels.support.caching import cached_property

MIN_STUDENTS = 10
_CRITERIA, _COUNTS = ("aic", "bic", "log_likelihood"), ("parameters", "kcs")
_OTHER_LIKELIHOOD = "These likelihoods are of different kinds, so they cannot be compared."
_MOST_COUNTERPARTS = 4


@dataclass(frozen=True)
class ComparedCurves:
    a: list[Curve]
    b: list[Curve]
    counterparts: dict[str, int]
    """All of the chosen KC's, with the observations that each shares with it. The first few have curves."""

    def as_dict(self) -> dict[str, Any]:
        a, b = ([curve.as_dict() for curve in curves] for curves in (self.a, self.b))
        return {"a": a, "b": b, "counterparts": self.counterparts}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Made by `compare`. `a` and `b` cover the same rows; `coverage` counts those of the original models."""

    a: Result
    b: Result
    coverage: Coverage
    fewest_students: int = 1
    """No KC, step or point is given that rests on fewer students than this."""

    @property
    def refitted(self) -> bool:
        return not self.coverage.same_rows

    @cached_property
    def differences(self) -> dict[str, FigureDifference]:
        """By leaderboard field. The RMSEs have unadjusted 95% intervals."""
        return {field: self._difference(field) for field in (*_CRITERIA, *_COUNTS, *EVERY_RMSE)}

    @property
    def verdict(self) -> Verdict:
        return verdict(self.a, self.b, self.differences)

    @cached_property
    def mapping(self) -> KCMapping:
        return KCMapping(self.a, self.b, self.fewest_students)

    def steps(self, limit: int = 20, min_students: int = MIN_STUDENTS) -> pd.DataFrame:
        """The steps whose mean predicted error rates differ most, indexed by position in `log.steps`.

        Steps that fewer than `min_students` tried are left out, unless no step had that many.
        """
        every = self._every_step[self._every_step["students"] >= self.fewest_students]
        enough = every[every["students"] >= min_students]
        top = (enough if len(enough) else every).head(limit)
        steps = top.index.to_numpy()
        frame = self.a.log.step_names(steps).to_pandas().set_index(top.index)
        kcs = {
            f"kcs_{side}": _kcs_of_steps(getattr(self, side), steps, self.fewest_students) for side in "ab"
        }
        return frame.join(top).assign(**kcs)

    def curves(self, kc: str = "", side: str = "a") -> ComparedCurves:
        """Both overall curves or, given a KC of the model on `side`, its curve and its counterparts'."""
        if not kc:
            a, b = ([curves.overall(curves.stride_for([]))] for curves in self._curves.values())
            return ComparedCurves(a, b, {})
        counterparts = self.mapping.counterparts(kc, side)
        chief = list(islice(counterparts, _MOST_COUNTERPARTS))

        def drawn(each: str, fit: FullFit) -> list[Curve]:
            positions = [fit.kc_model.kcs.index(name) for name in ([kc] if each == side else chief)]
            stride = self._curves[each].stride_for(positions)
            return [self._curves[each].curve(position, stride) for position in positions]

        return ComparedCurves(drawn("a", self.a), drawn("b", self.b), counterparts)

    @cached_property
    def _curves(self) -> dict[str, CurveSet]:
        return {
            side: CurveSet(fit, fewest_students=self.fewest_students, learning=untested(fit.design.data.kcs))
            for side, fit in (("a", self.a), ("b", self.b))
        }

    @cached_property
    def _every_step(self) -> pd.DataFrame:
        log, design = self.a.log, self.a.design
        step = log.column("step")[design.rows]
        students = students_in(step, log.column("student")[design.rows])
        observations = np.bincount(step)
        seen = np.flatnonzero(observations)
        successes: dict[str, NDArray[Any]] = {
            "observed": design.data.correct,
            "predicted_a": self.a.predicted,
            "predicted_b": self.b.predicted,
        }
        frame = pd.DataFrame(
            {"observations": observations[seen], "students": students[seen]}
            | {
                name: 1 - np.bincount(step, rows)[seen] / observations[seen]
                for name, rows in successes.items()
            },
            index=seen,
        )
        frame["difference"] = frame["predicted_a"] - frame["predicted_b"]
        return frame.sort_values("difference", key=abs, ascending=False, kind="stable")

    def _difference(self, field: str) -> FigureDifference:
        a, b = getattr(self.a, field), getattr(self.b, field)
        if a is None or b is None:
            return FigureDifference(
                field, a, b, None, note=(self.a if a is None else self.b).as_row()["notes"].get(field, "")
            )
        if field in _COUNTS:
            return FigureDifference(field, a, b, a - b)
        fits = {"A": self.a, "B": self.b}
        if flattered := [side for side, fit in fits.items() if not is_earned(fit.as_row(), field)]:
            note = f"Optimistic for {' and '.join(flattered)}."
            return FigureDifference(field, a, b, a - b, note=note, comparable=False)
        if field in _CRITERIA:
            if self.a.likelihood == self.b.likelihood:
                return FigureDifference(field, a, b, a - b)
            return FigureDifference(field, a, b, a - b, note=_OTHER_LIKELIHOOD, comparable=False)
        scheme = field.removeprefix("rmse_")
        errors_a, errors_b = self.a.resampled_errors(scheme), self.b.resampled_errors(scheme)
        assert errors_a
        assert errors_b
        paired = paired_difference(errors_a.squared_errors, *errors_b, seed=self.a.seed)
        notes = {side: fit.notes.get(field, "") for side, fit in fits.items()}
        differing = " ".join(f"{side}: {note}" for side, note in notes.items() if note)
        note = notes["A"] if notes["A"] == notes["B"] else differing
        if paired is None:
            units = SCHEMES[scheme].resamples
            return FigureDifference(
                field, a, b, a - b, note=f"Too few {units} for an interval. {note}".strip()
            )
        return FigureDifference(field, a, b, a - b, paired.low, paired.high, paired.p_value, note)

    def __repr__(self) -> str:
        rows = f"{self.coverage.shared:,} {'shared ' if self.refitted else ''}observations"
        return f"<Comparison of “{self.a.name}” and “{self.b.name}” on {rows}: {self.verdict.headline}>"


def compare(a: Result, b: Result) -> Comparison:
    """Compares two results of one log. If they cover different rows, both are refitted on the shared ones."""
    if EXTERNAL in (a.statistical_model, b.statistical_model):
        raise InputError(
            "A self-reported analysis has no fit to compare. A leaderboard shows its gap to the best."
        )
    if not _same_log(a.log, b.log):
        raise InputError("These results come from different logs. Evaluate both models on one log.")
    if a.seed != b.seed:
        raise InputError(f"These results have different folds (seeds {a.seed} and {b.seed}). Use one seed.")
    models = _covering(a), _covering(b)
    covered = coverage(a.log, *models)
    if not covered.same_rows:
        a, b = (
            _refitted(fit, model) for fit, model in zip((a, b), on_shared_rows(a.log, *models), strict=True)
        )
    return Comparison(a, b, covered)


def _covering(result: Result) -> KCModel:
    """Its KC model, or else one with a single KC on the rows that it covers."""
    if result.model:
        return result.model
    log, sets = result.log, np.full(len(result.log.rows), NO_KC, np.int32)
    sets[result.design.rows] = 0
    return replace(single_kc_model(log.steps), name=result.name, assigned=sets, by_step=False)


def _refitted(result: Result, shared: KCModel) -> Result:
    model, rows_of = (shared, None) if result.model else (None, shared)
    return evaluate(
        result.log, model, rows_of=rows_of, statistical_model=result.student_model, seed=result.seed
    )


def _same_log(a: Log, b: Log) -> bool:
    columns = ["student", "step", "view", "outcome"]
    return a is b or (a.students.equals(b.students) and a.rows.select(columns).equals(b.rows.select(columns)))


def _kcs_of_steps(result: Result, steps: NDArray[np.int64], fewest: int) -> list[list[str]]:
    if not result.model:
        return [[] for _ in steps]
    shown, (owners, kcs) = has_students(result, fewest), result.observed_pairs(steps)
    names: dict[int, list[str]] = {step: [] for step in steps.tolist()}
    for kc, step in sorted(zip(kcs.tolist(), owners.tolist(), strict=True)):
        if shown[kc]:
            names[step].append(result.kc_model.kcs[kc])
    return list(names.values())
