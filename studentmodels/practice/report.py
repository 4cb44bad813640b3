"""The practice report's tables, as people read them."""

from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import pandas as pd

from studentmodels.errors import InputError
from studentmodels.fitting.contract import Table
from studentmodels.fitting.tables import names_in
from studentmodels.practice.advice import advise
from studentmodels.practice.histories import NEVER, Histories, histories_of, traces_knowledge
from studentmodels.practice.mastery import by_history, by_kc
from studentmodels.practice.steps import named_steps, step_figures, without_rare_steps
from studentmodels.practice.wheel_spinning import WheelSpinning, wheel_spinning
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.learning import IMPROVES, learning_evidence
from studentmodels.runs.values import WITHHELD
from studentmodels.support.caching import cached_property

KNOWLEDGE_THRESHOLD, SUCCESS_THRESHOLD = 0.95, 0.8


@dataclass(frozen=True, eq=False, kw_only=True)
class PracticeReport:
    """`docs/reference/practice.md` defines each column."""

    fit: FullFit = field(repr=False)
    threshold: float
    fewest_students: int
    after_mastery: float | None
    """The share of the practice on the KCs in `kcs`. An observation counts once for each of its KCs."""
    time_after_mastery: float | None
    advice: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...]
    kcs: pd.DataFrame = field(repr=False)
    _histories: Histories = field(repr=False)
    _practice: pd.DataFrame = field(repr=False)

    @property
    def statistical_model(self) -> str:
        return self.fit.student_model.name

    @property
    def estimate(self) -> str:
        """What is compared with the threshold."""
        what = (
            "chance that the student knows the KC"
            if traces_knowledge(self.fit)
            else "predicted chance of success"
        )
        return f"{self.fit.student_model.traits.label}’s {what}"

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Each step's error rate beside AFM's, whichever model the rest of the report is from."""
        afm = self.fit.afm

        def listed() -> pd.DataFrame:
            figures = afm.design.derived("step figures", lambda: step_figures(afm))
            if self.fewest_students > 1:
                figures = without_rare_steps(afm, figures, self.fewest_students)
            return named_steps(afm, figures, names_in(afm.design, "kc").isin(self.kcs["kc"]))

        return afm.design.derived(("steps", self.fewest_students), listed).copy()

    @cached_property
    def mastery(self) -> pd.DataFrame:
        """A row for each student and each KC that they practised."""
        practice, spinning = self._practice, self._spinning
        return pd.DataFrame(
            self._students_at(practice["student"].to_numpy())
            | {
                "kc": names_in(self.fit.design, "kc").take(practice["kc"].to_numpy()),
                "opportunities": practice["opportunities"],
                "correct": practice["correct"],
                "mastery": practice["mastery"],
                "mastered": ~practice["short"],
                "opportunities_to_mastery": practice["to_mastery"].replace(np.inf, np.nan),
                "opportunities_after_mastery": practice["after"],
                "three_in_a_row_at": np.where(spinning.run_ends_at < NEVER, spinning.run_ends_at, np.nan),
                "wheel_spinning": spinning.spins,
            }
        )

    @cached_property
    def students(self) -> pd.DataFrame:
        groups = self._practice.assign(spins=self._spinning.spins, chance=self._spinning.chance).groupby(
            "student"
        )
        sums, kcs = groups[["short", "spins", "chance"]].sum(), groups.size()
        columns = self._students_at(kcs.index.to_numpy()) | {
            "kcs": kcs,
            "mastered": kcs - sums["short"],
            "mastery": groups["mastery"].mean(),
            "wheel_spinning": sums["spins"],
            "wheel_spinning_by_chance": sums["chance"],
            "beyond_chance": self._spinning.beyond_chance[kcs.index],
        }
        return pd.DataFrame(columns).reset_index(drop=True)

    @cached_property
    def wheel_spinning(self) -> pd.DataFrame:
        """The rows of `mastery` that spin: students beyond chance first, and then those with the most KCs."""
        cases = self.mastery[self.mastery["wheel_spinning"]].drop(columns="wheel_spinning")
        about = self.students[["student_number", "wheel_spinning", "beyond_chance"]]
        cases = cases.merge(about.rename(columns={"wheel_spinning": "kcs_spinning"}), on="student_number")
        return cases.sort_values(["beyond_chance", "kcs_spinning"], ascending=False, ignore_index=True)

    @property
    def wheel_spinning_by_chance(self) -> float:
        """The number of students who would be listed if all students were alike."""
        return self._spinning.students_by_chance

    def answers(self, row: int) -> list[bool]:
        """Whether each answer was right, in order, for this row of `mastery`."""
        self._require_everyone()
        start = self._histories.starts[row]
        return self._histories.correct[start : start + self._histories.lengths[row]].tolist()

    @cached_property
    def _spinning(self) -> WheelSpinning:
        self._require_everyone()
        return wheel_spinning(self._histories, len(self.fit.log.students), self.fit.design.data.kcs)

    def _students_at(self, positions: np.ndarray) -> dict[str, object]:
        return {
            "student": names_in(self.fit.design, "student").take(positions),
            "student_number": positions + 1,
        }

    def _require_everyone(self) -> None:
        if self.fewest_students > 1:
            raise InputError("A report that withholds small groups has nothing by student.")


def practice_report(
    result: FullFit,
    threshold: float | None = None,
    *,
    learning: Table | None = None,
    fewest_students: int = 1,
) -> PracticeReport:
    """Mastery is BKT's chance of knowing a KC (by default 0.95), or else the chance of success (0.8).

    `learning` spares the fit behind `learning_evidence`. What rests on under `fewest_students` is left out.
    """
    names, traces = np.array(result.kc_model.kcs, object), traces_knowledge(result)
    if threshold is None:
        threshold = KNOWLEDGE_THRESHOLD if traces else SUCCESS_THRESHOLD
    if not (isinstance(threshold, Real) and 0 < threshold < 1):
        raise InputError("The mastery threshold is a chance between 0 and 1, such as 0.8.")
    learning = learning or learning_evidence(result.design)
    histories = histories_of(result)
    practice = by_history(histories, threshold)
    kcs = by_kc(practice, threshold, learning["learning"] == IMPROVES, lag=0 if traces else 1)
    kcs = kcs.assign(kc=names[kcs.index], **{name: column[kcs.index] for name, column in learning.items()})
    advice, notes = advise(kcs, result.student_model.traits.label)
    kcs = _without_small_groups(kcs, fewest_students)
    return PracticeReport(
        fit=result,
        threshold=float(threshold),
        fewest_students=fewest_students,
        after_mastery=_share(kcs["after"], kcs["observations"]),
        time_after_mastery=_share(kcs["seconds_after"], kcs["seconds"]),
        advice=advice.reset_index(drop=True),
        notes=tuple(notes),
        kcs=_kc_table(kcs, advice),
        _histories=histories,
        _practice=practice,
    )


def _without_small_groups(kcs: pd.DataFrame, fewest: int) -> pd.DataFrame:
    def few(column: str) -> pd.Series:
        return kcs[column].between(1, fewest - 1)

    kcs = kcs[kcs["students"] >= fewest].copy()
    kcs.loc[few("repeaters"), "learning"] = WITHHELD
    kcs.loc[few("timed_before") | few("timed_after"), ["seconds", "seconds_after"]] = 0.0
    return kcs


def _share(parts: pd.Series, wholes: pd.Series) -> float | None:
    return float(parts.sum() / wholes.sum()) if wholes.sum() else None


def _kc_table(kcs: pd.DataFrame, advice: pd.DataFrame) -> pd.DataFrame:
    """In the order of the advice, and then by name."""
    columns = {
        "kc": kcs["kc"],
        "advice": advice["action"].reindex(kcs.index, fill_value=""),
        "students": kcs["students"],
        "observations": kcs["observations"],
        "opportunities": kcs["opportunities"].astype(np.int64),
        "opportunities_to_mastery": kcs["to_mastery"].replace(np.inf, np.nan),
        "projected": kcs["projected"],
        "after_mastery": kcs["after"] / kcs["observations"],
        "time_after_mastery": kcs["seconds_after"] / kcs["seconds"],
        "stopped_short": kcs["short"] / kcs["students"],
        "learning": kcs["learning"],
    }
    table = pd.DataFrame(columns).astype({"kc": str, "learning": str})
    order = advice.index.intersection(kcs.index, sort=False).append(kcs.index.difference(advice.index))
    return table.loc[order].reset_index(drop=True)
