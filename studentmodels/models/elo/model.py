"""Elo as a student model: one skill for each student or, with a KC model, one for each student and KC."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask, Table, Tables, Traits, Work
from studentmodels.fitting.design import Design
from studentmodels.fitting.folds import shuffled
from studentmodels.fitting.online import Course, OnlineStudent
from studentmodels.models.elo.answers import Answers, answers_of, in_time_order
from studentmodels.models.elo.passes import USUAL_RATES, EloStudent, Start, run_pass
from studentmodels.models.elo.skills import Domain, build_domain
from studentmodels.models.elo.tuning import ALPHAS, BETAS, Grid, tuned_rates
from studentmodels.support.grouping import Integers

_ORDER_COLUMNS = ("time", "order")
_PLAIN = 0  # The lane of the variant with no response times and no skips.


class _Practice(NamedTuple):
    answers: Answers
    domain: Domain
    answer_of_row: NDArray[np.intp]
    skills: NDArray[np.int64]
    """Each skill's student and KC as one number."""


def _practice(data: Design) -> _Practice:
    def make() -> _Practice:
        answers = answers_of(data.log, rows=_in_order(data))
        answer_of_row = np.empty(len(data.log.rows), np.intp)
        answer_of_row[answers.rows] = np.arange(len(data))
        models = [data.model] if data.model else []
        domain = build_domain("concept" if models else "basic", data.log, answers, models)
        return _Practice(
            answers, domain, answer_of_row[data.rows], _keys(domain.student_of_skill, domain.node_of_skill)
        )

    return data.derived("Elo", make)


def _in_order(data: Design) -> NDArray[np.int32]:
    """Of time. Without times the students take turns at random, since a file may list the weakest last."""
    if not set(_ORDER_COLUMNS).isdisjoint(data.log.rows.column_names):
        rows = in_time_order(data.log)
        return rows[np.isin(rows, data.rows, kind="table")]
    turns = np.zeros(len(data.log.students), np.int32)
    turns[shuffled(data.student, 1)] = np.arange(data.students)
    return data.rows[np.argsort(turns[data.student], kind="stable")]


def _keys(students: Integers, kcs: Integers | int) -> NDArray[np.int64]:
    return students.astype(np.int64) << 32 | kcs


@dataclass(frozen=True, eq=False)
class EloFit:
    difficulties: NDArray[np.float64]
    skills: Table
    """`student`, `skill` and, in the concept model, `kc`."""
    alpha: float
    beta: float

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        practice = _practice(data)
        skills = np.zeros(len(practice.skills))
        if not adapt:
            fitted = _keys(self.skills["student"], self.skills.get("kc", 0))
            _, theirs, ours = np.intersect1d(practice.skills, fitted, assume_unique=True, return_indices=True)
            skills[theirs] = self.skills["skill"][ours]
        start = Start(np.nan_to_num(self.difficulties), skills, adapt)
        rates = np.ones_like(USUAL_RATES) * [[self.alpha], [self.beta]]
        done = run_pass(
            practice.answers, practice.domain, practice.answer_of_row[rows], len(rows), rates, start=start
        )
        return done.predicted[:, _PLAIN].copy()

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        if not all(0 <= rate < np.inf for rate in (self.alpha, self.beta)):
            raise ValueError("Elo's rates must be finite and not negative")
        domain, difficulties = "concept" if course.has_kc_model else "basic", np.nan_to_num(self.difficulties)
        return lambda: EloStudent(domain, difficulties, course.kcs, self.alpha, self.beta)

    def tables(self) -> Tables:
        rates = {"alpha": np.array([self.alpha]), "beta": np.array([self.beta])}
        return {"steps": {"difficulty": self.difficulties}, "skills": self.skills, "overall": rates}

    def describe(self) -> str:
        skills = "a skill for each student" + " and KC, averaged over a step's KCs" * ("kc" in self.skills)
        return (
            f"We fitted an Elo model with a difficulty for each step and {skills}. After each answer, in "
            "order of time or else with students in random order, they moved by α / (1 + β·n) times the "
            "error, where n counts the parameter's earlier updates. Each fit tuned α and β on its "
            "training rows; the full fit chose "
            f"α = {self.alpha:g} and β = {self.beta:g}. Difficulties were fixed for held-out rows, and so "
            "were skills, except in next-answer prediction."
        )


@dataclass(frozen=True)
class Elo:
    name: str = "elo"
    traits: Traits = Traits(  # noqa: RUF009
        label="Elo",
        title="Elo ratings of students and steps",
        citation="The model follows Pelánek (2016).",
        kcs="optional",
        uses_outcomes=True,
        learns_online=True,
        columns=_ORDER_COLUMNS,
        cost=3,
    )

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> Iterable[EloFit]:
        answers, domain, answer_of_row, _ = _practice(data)

        def fit(place: int) -> EloFit:
            work.progress(place / len(trainings))
            known = np.zeros(len(data), np.bool_)
            known[answer_of_row] = trainings[place]
            students = shuffled(answers.stream.student[known], 0)
            rates = tuned_rates(answers, domain, students, Grid(ALPHAS, BETAS), [_PLAIN], among=known)
            done = run_pass(answers, domain, np.flatnonzero(known), rates=rates)
            met = done.skill_answers > 0
            skills = {"student": domain.student_of_skill[met], "skill": done.skills[met, _PLAIN]}
            if data.model:
                skills["kc"] = domain.node_of_skill[met]
            difficulties = np.where(done.item_answers > 0, done.difficulties[:, _PLAIN], np.nan)
            return EloFit(difficulties, skills, *rates[:, _PLAIN].tolist())

        return work.pool.map(fit, range(len(trainings)))

    def load(self, tables: Tables) -> EloFit:
        alpha, beta = (tables["overall"][rate].item() for rate in ("alpha", "beta"))
        return EloFit(tables["steps"]["difficulty"], tables["skills"], alpha, beta)
