"""The demo: simulated students in a fractions tutor, with its true KC model and typical mistakes."""

from os import PathLike

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.hierarchy import levels_column, plain_spelling
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS, SINGLE_KC, UNIQUE_STEP, model_from_lists
from studentmodels.data.log import Log, Outcome
from studentmodels.data.report import ImportReport
from studentmodels.simulation import fractions_course as course
from studentmodels.simulation.fractions_course import Problem, Step
from studentmodels.simulation.students import (
    TrueParameters,
    draw_attempts,
    draw_outcomes,
    numbered_names,
    required_columns,
    true_logits,
)
from studentmodels.simulation.writing import write_student_steps
from studentmodels.support.grouping import Integers

DEMO_TRUE_MODEL = "True skills"
DEMO_DESCRIPTIONS = {
    DEMO_TRUE_MODEL: "The skills that the simulated students really learn.",
    "Hidden difficulty": (
        "Misses that borrowing is a skill of its own, so the learning curve of “Subtract fraction parts” "
        "jumps when those steps begin."
    ),
    "Too coarse": "One KC for each kind of arithmetic, which lumps easy skills with hard ones.",
    "Too fine": "Splits each skill by denominator, although practice carries over between denominators.",
    "By unit": "One KC for each unit of the course, whatever the step asks for.",
    "Operation and topic": "Two KCs on every step: its kind of arithmetic and its section.",
    "Mislabelled": "The true skills, with one step in ten given the wrong one.",
    "Adding unit only": "The true skills in one unit. It covers fewer rows, so it is ranked apart.",
    SINGLE_KC: "One KC for everything: the coarsest possible model.",
    UNIQUE_STEP: "A KC for every step: the finest possible model, in which no practice carries over.",
}
_STUDENTS = 120
_CLASSES = 4
_CONDITIONS = ("Problems only", "Worked examples")
_EXAMPLES_EFFECT = 0.3
_START_SKIPPING, _KEEP_SKIPPING = 0.012, 0.55
_PASS_OVER, _REVIEW = 0.15, 0.4


def write_demo_log(path: str | PathLike[str], seed: int = 0) -> None:
    """As a DataShop student-step export."""
    write_student_steps(demo_log(seed), path)


def demo_log(seed: int = 0) -> Log:
    random = np.random.default_rng(seed)
    sections = course.sections()
    steps = [step for section in sections for problem in section for step in problem]
    steps.sort(key=lambda step: (plain_spelling(_levels(step)), step.problem, step.name))
    positions = {step: position for position, step in enumerate(steps)}
    paths = [[positions[step] for step in _path_through(random, sections)] for _ in range(_STUDENTS)]
    student, step = np.repeat(np.arange(_STUDENTS), list(map(len, paths))), np.concatenate(paths)

    models = _kc_models(random, steps)
    skills = sorted({each.skill for each in steps}, key=lambda skill: skill.name)
    condition = np.arange(_STUDENTS) % len(_CONDITIONS)
    truth = TrueParameters(
        random.normal(_EXAMPLES_EFFECT * (condition - 0.5), 0.8),
        np.array([skill.beta for skill in skills]),
        np.array([skill.gamma for skill in skills]),
    )
    logits = true_logits(models[0], truth, student, step)
    skipped = _draw_skips(random, student)
    outcome = np.where(skipped, Outcome.INCORRECT, draw_outcomes(random, logits))
    rows = required_columns(student, step, outcome, 0) | draw_attempts(
        random, student, logits, outcome, skipped
    )
    rows["skipped"] = pa.array(skipped)
    labels = {
        "condition": pa.array(_CONDITIONS).take(condition[student]),
        "class": numbered_names("Simulated class ", _CLASSES).take(student * _CLASSES // _STUDENTS),
        "school": pa.repeat("Simulated school", len(student)),
        "CF (Borrowing)": pa.array(["yes" if each.skill is course.BORROW else "no" for each in steps]).take(
            step
        ),
        "CF (Denominator)": pa.array([str(each.denominator) for each in steps]).take(step),
    }
    rows |= {name: column.dictionary_encode() for name, column in labels.items()}
    table = _step_table(steps)
    models += [build(table) for build in BUILT_IN_MODELS.values()]
    report = ImportReport("demo", "Simulated log", len(step))
    students = numbered_names("simulated-student-", _STUDENTS)
    return Log(pa.table(rows), students, table, {model.name: model for model in models}, report)


def _levels(step: Step) -> list[tuple[str, str]]:
    return [("Unit", step.unit), ("Section", step.section)]


def _step_table(steps: list[Step]) -> pa.Table:
    return pa.table(
        {
            "hierarchy": [plain_spelling(_levels(step)) for step in steps],
            "problem": [step.problem for step in steps],
            "name": [step.name for step in steps],
            "levels": levels_column(map(_levels, steps), np.arange(len(steps))),
        }
    )


def _path_through(random: np.random.Generator, sections: list[list[Problem]]) -> list[Step]:
    """Roughly in the course's order, passing over some problems and going back to a few."""
    path: list[Problem] = []
    for problems in sections:
        order = np.argsort(np.arange(len(problems)) + random.normal(0, 0.8, len(problems)))
        done = [problems[number] for number in order if random.random() > _PASS_OVER]
        path += done
        if random.random() < _REVIEW:
            path.append(done[random.integers(len(done))])
    return [step for problem in path for step in problem]


def _draw_skips(random: np.random.Generator, student: Integers) -> NDArray[np.bool_]:
    """A student who has just skipped is likely to skip again."""
    chance, skipped = random.random(len(student)), np.zeros(len(student), np.bool_)
    for row in range(1, len(student)):
        in_run = skipped[row - 1] and student[row] == student[row - 1]
        skipped[row] = chance[row] < (_KEEP_SKIPPING if in_run else _START_SKIPPING)
    return skipped


def _kc_models(random: np.random.Generator, steps: list[Step]) -> list[KCModel]:
    """The true one first."""
    names = sorted({step.skill.name for step in steps})
    mislabelled = [[step.skill.name] for step in steps]
    for position in random.choice(len(steps), len(steps) // 10, replace=False):
        others = [name for name in names if name != steps[position].skill.name]
        mislabelled[position] = [others[random.integers(len(others))]]
    merged = {course.BORROW: course.SUBTRACT}
    kcs = {
        DEMO_TRUE_MODEL: [[step.skill.name] for step in steps],
        "Hidden difficulty": [[merged.get(step.skill, step.skill).name] for step in steps],
        "Too coarse": [[step.skill.operation] for step in steps],
        "Too fine": [[f"{step.skill.name}, denominator {step.denominator}"] for step in steps],
        "By unit": [[step.unit] for step in steps],
        "Operation and topic": [[step.skill.operation, f"Topic: {step.section}"] for step in steps],
        "Mislabelled": mislabelled,
        "Adding unit only": [[step.skill.name] if step.unit == course.ADDING_UNIT else [] for step in steps],
    }
    return [model_from_lists(name, each) for name, each in kcs.items()]
