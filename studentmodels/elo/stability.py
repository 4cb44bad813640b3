"""How alike the item difficulties are: between variants, and between disjoint samples of students."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.folds import shuffled
from studentmodels.fitting.metrics import standard_ranks
from studentmodels.models.elo.answers import Answers
from studentmodels.models.elo.passes import run_pass
from studentmodels.models.elo.skills import Domain
from studentmodels.solver.lanes import LaneArray

REPEATS = 10
_SIZES = 8
_FEWEST_ANSWERS = 50
_FEWEST_ITEMS = 5


def sample_sizes(answers: Answers) -> list[int]:
    """The sample sizes to try. They double, up to the most that two disjoint sets of students can supply."""
    by_student = np.bincount(answers.stream.student)
    most = (int(by_student.sum()) - int(by_student.max())) // 2
    return [most >> halvings for halvings in reversed(range(_SIZES)) if most >> halvings >= _FEWEST_ANSWERS]


def two_samples(answers: Answers, seed: int, repeat: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each of two samples, each answer's place in the queue. A sample of K takes the places below K.

    Students stand in random order with their answers, and the samples fill from the two ends of that line.
    """
    student = answers.stream.student
    line, counts = shuffled(student, seed, 1, repeat), np.bincount(student)
    own_turn = answers.turn_of_student
    places = []
    for students in (line, line[::-1]):
        first = np.zeros(len(counts), np.int64)
        first[students] = np.cumsum(counts[students]) - counts[students]
        places.append(first[student] + own_turn)
    return places[0], places[1]


def stability(
    answers: Answers,
    domain: Domain,
    rates: LaneArray,
    codes: list[int],
    sizes: list[int],
    seed: int,
    repeat: int,
) -> NDArray[np.float64]:
    """Spearman's correlation by size and variant, over the items that both samples saw."""
    queues, found = two_samples(answers, seed, repeat), np.full((len(sizes), len(codes)), np.nan)
    for at, size in enumerate(sizes):
        one, other = (
            run_pass(answers, domain, np.flatnonzero(queue < size), rates=rates, variants=codes)
            for queue in queues
        )
        both = (one.item_answers > 0) & (other.item_answers > 0)
        if np.count_nonzero(both) >= _FEWEST_ITEMS:
            found[at] = (
                standard_ranks(one.difficulties[both].T) * standard_ranks(other.difficulties[both].T)
            ).sum(axis=1)
    return found
