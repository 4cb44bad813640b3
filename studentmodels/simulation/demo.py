"""The demo: simulated students in a fractions tutor, with its true KC model and typical mistakes."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.hierarchy import levels_column, plain_spelling
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS, SINGLE_KC, UNIQUE_STEP, model_from_lists
from studentmodels.data.log import Log, Outcome
from studentmodels.data.report import ImportReport
from studentmodels.errors import InputError
from studentmodels.simulation import fractions_course as course
from studentmodels.simulation.fractions_course import Problem, Step
from studentmodels.simulation.students import (
    FIRST_DAY,
    TrueParameters,
    draw_attempts,
    draw_outcomes,
    numbered_names,
    required_columns,
    true_logits,
)
from studentmodels.simulation.writing import write_student_steps
from studentmodels.support.grouping import Integers, count_earlier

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
_LATECOMERS = 12
_REVISED = 3
_FIRST_LESSONS = (FIRST_DAY, FIRST_DAY + np.timedelta64(14, "D"))
"""The first file's lessons run into a second week, and the next file's begin about a week after them."""
_CLASSES = 4
_CONDITIONS = ("Problems only", "Worked examples")
_EXAMPLES_EFFECT = 0.3
_START_SKIPPING, _KEEP_SKIPPING = 0.012, 0.55
_PASS_OVER, _REVIEW = 0.15, 0.4


def write_demo_log(path: str | PathLike[str], seed: int = 0, *, week: int = 1) -> None:
    """As a DataShop student-step export. Week 2 has only the rows that follow those of week 1."""
    write_student_steps(demo_log(seed, week=week), path)


def demo_log(seed: int = 0, *, week: int = 1) -> Log:
    if week not in (1, 2):
        raise InputError("The demo has weeks 1 and 2.")
    random = np.random.default_rng(seed)
    sections = course.sections()
    steps = _sorted_steps(step for section in sections for problem in section for step in problem)
    paths = [_path_through(random, sections) for _ in range(_STUDENTS)]
    mislabels = _draw_mislabels(random, steps)
    abilities = _draw_abilities(random, _STUDENTS)
    if week == 1:
        return _practice(random, steps, paths, [0] * _STUDENTS, abilities, mislabels, _FIRST_LESSONS[0])

    done = [*map(len, paths), *[0] * _LATECOMERS]
    paths = [path + _revision(random, sections) for path in paths]
    paths += [_path_through(random, sections[:2]) for _ in range(_LATECOMERS)]
    abilities = np.append(abilities, _draw_abilities(random, _LATECOMERS))
    steps = _sorted_steps(step for path in paths for step in path)
    return _practice(random, steps, paths, done, abilities, mislabels, _FIRST_LESSONS[1])


def _practice(
    random: np.random.Generator,
    steps: list[Step],
    paths: list[list[Step]],
    done: list[int],
    abilities: NDArray[np.float64],
    mislabels: dict[Step, str],
    first_lesson: np.datetime64,
) -> Log:
    """The log of each student's path, after the steps that they have `done` and learned from."""
    positions = {step: position for position, step in enumerate(steps)}
    student = np.repeat(np.arange(len(paths)), list(map(len, paths)))
    step = np.array([positions[step] for path in paths for step in path])
    models = _kc_models(steps, mislabels)
    skills = sorted({each.skill for each in steps}, key=lambda skill: skill.name)
    truth = TrueParameters(
        abilities, np.array([skill.beta for skill in skills]), np.array([skill.gamma for skill in skills])
    )
    logits, view = true_logits(models[0], truth, student, step), count_earlier(student, step) + 1
    is_new = count_earlier(student) >= np.array(done)[student]
    student, step, logits, view = student[is_new], step[is_new], logits[is_new], view[is_new]

    skipped = _draw_skips(random, student)
    outcome = np.where(skipped, Outcome.INCORRECT, draw_outcomes(random, logits))
    rows = required_columns(student, step, outcome, 0) | {"view": pa.array(view)}
    rows |= draw_attempts(random, student, logits, outcome, skipped, first_lesson)
    rows["skipped"] = pa.array(skipped)
    labels = {
        "condition": pa.array(_CONDITIONS).take(student % len(_CONDITIONS)),
        "class": numbered_names("Simulated class ", _CLASSES).take(
            student * _CLASSES // _STUDENTS % _CLASSES
        ),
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
    students = numbered_names("simulated-student-", len(paths))
    return Log(pa.table(rows), students, table, {model.name: model for model in models}, report)


def _sorted_steps(steps: Iterable[Step]) -> list[Step]:
    return sorted(set(steps), key=lambda step: (plain_spelling(_levels(step)), step.problem, step.name))


def _draw_abilities(random: np.random.Generator, students: int) -> NDArray[np.float64]:
    condition = np.arange(students) % len(_CONDITIONS)
    return random.normal(_EXAMPLES_EFFECT * (condition - 0.5), 0.8)


def _revision(random: np.random.Generator, sections: list[list[Problem]]) -> list[Step]:
    """A few problems of each section again, and then the new ones."""
    again = [
        problems[number]
        for problems in sections
        for number in random.choice(len(problems), _REVISED, replace=False)
    ]
    return [step for problem in (*again, *course.later_problems()) for step in problem]


def _levels(step: Step) -> list[tuple[str, str]]:
    return [("Unit", step.unit), ("Section", step.section)]


def _step_table(steps: list[Step]) -> pa.Table:
    return pa.table(
        {
            "hierarchy": [plain_spelling(_levels(step)) for step in steps],
            "problem": [step.problem for step in steps],
            "name": [step.name for step in steps],
            "levels": levels_column(map(_levels, steps), np.arange(len(steps))),
            "text": [step.text for step in steps],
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


def _draw_mislabels(random: np.random.Generator, steps: list[Step]) -> dict[Step, str]:
    names, mislabels = sorted({step.skill.name for step in steps}), {}
    for position in random.choice(len(steps), len(steps) // 10, replace=False):
        others = [name for name in names if name != steps[position].skill.name]
        mislabels[steps[position]] = others[random.integers(len(others))]
    return mislabels


def _kc_models(steps: list[Step], mislabels: dict[Step, str]) -> list[KCModel]:
    """The true one first."""
    merged = {course.BORROW: course.SUBTRACT}
    kcs = {
        DEMO_TRUE_MODEL: [[step.skill.name] for step in steps],
        "Hidden difficulty": [[merged.get(step.skill, step.skill).name] for step in steps],
        "Too coarse": [[step.skill.operation] for step in steps],
        "Too fine": [[f"{step.skill.name}, denominator {step.denominator}"] for step in steps],
        "By unit": [[step.unit] for step in steps],
        "Operation and topic": [[step.skill.operation, f"Topic: {step.section}"] for step in steps],
        "Mislabelled": [[mislabels.get(step, step.skill.name)] for step in steps],
        "Adding unit only": [[step.skill.name] if step.unit == course.ADDING_UNIT else [] for step in steps],
    }
    return [model_from_lists(name, each) for name, each in kcs.items()]
