"""One KC's log-likelihood and its gradient, for eight choices of the parameters at once.

An outcome multiplies the chances of (not knowing, knowing) by a 2 × 2 matrix. A table holds the product for
every word, so a pass over a sequence takes several outcomes in each step.
"""

from typing import NamedTuple

import numpy as np

from studentmodels.models.bkt.parameters import FORGET, GUESS, LEARN, LEAST_BELIEF, NAMES, PRIOR, SLIP
from studentmodels.models.bkt.sequences import Sequences
from studentmodels.solver.lanes import (
    LaneArray,
    Lanes,
    add_to,
    lane_arrays,
    load,
    log,
    maximum,
    spread,
    store,
)
from studentmodels.support.compiled import subroutine

Matrix = tuple[Lanes, Lanes, Lanes, Lanes]
"""Row by row."""

_WRONG, _RIGHT = 0b10, 0b11
_WORDS_BETWEEN_SCALINGS = 4
_SMALLEST_PRODUCT = 1e-200


class Pass(NamedTuple):
    chances: LaneArray
    """The parameters, which the caller sets."""
    gradient: LaneArray
    trials: LaneArray
    """For each parameter, the expected number of times that its chance is taken."""
    matrices: LaneArray
    derivatives: LaneArray
    """Of the log-likelihood, by each entry of `matrices`."""
    trail: LaneArray
    """For each word of a sequence: the two chances before it, and the scaling after it."""


def new_pass(sequences: Sequences) -> Pass:
    table = 4 * 2 ** (int(sequences.word_lengths.max()) + 1)
    longest = int(np.diff(sequences.word_starts).max(initial=0))
    return Pass(*lane_arrays(*[len(NAMES)] * 3, table, table, 3 * longest))


@subroutine
def log_likelihood(sequences: Sequences, kc: int, work: Pass) -> Lanes:
    """Also sets `gradient` and `trials`."""
    chances, gradient, trials, matrices, derivatives, _ = work
    learn, forget = load(chances, LEARN), load(chances, FORGET)
    guess, slip = load(chances, GUESS), load(chances, SLIP)
    words = 2 << sequences.word_lengths[kc]
    for word in range(_WRONG, words):
        if word <= _RIGHT:
            unknown, known = (guess, 1.0 - slip) if word == _RIGHT else (1.0 - guess, slip)
            matrix = (1.0 - learn) * unknown, forget * known, learn * unknown, (1.0 - forget) * known
        else:
            matrix = _times(_matrix(matrices, _WRONG + (word & 1)), _matrix(matrices, word >> 1))
        for place in range(4):
            store(matrices, 4 * word + place, matrix[place])
            store(derivatives, 4 * word + place, 0.0)

    value = _sum_sequences(sequences, kc, work)

    # The chain rule, from each word to its last outcome and the word before that.
    for word in range(words - 1, _RIGHT, -1):
        own, last, rest = _matrix(derivatives, word), _WRONG + (word & 1), word >> 1
        _add_matrix(derivatives, last, _times(own, _transposed(_matrix(matrices, rest))))
        _add_matrix(derivatives, rest, _times(_transposed(_matrix(matrices, last)), own))
    wrong, right = _matrix(derivatives, _WRONG), _matrix(derivatives, _RIGHT)
    for column in range(2):
        # Not knowing and knowing are alike: each has a chance to change, and one of the unexpected outcome.
        change, surprise = (FORGET, SLIP) if column else (LEARN, GUESS)
        usual, unusual = (right, wrong) if column else (wrong, right)
        changes, surprises, stay, leave = (
            load(chances, change),
            load(chances, surprise),
            3 * column,
            2 - column,
        )
        by_usual = usual[stay] + changes * (usual[leave] - usual[stay])
        by_unusual = unusual[stay] + changes * (unusual[leave] - unusual[stay])
        by_change = (1.0 - surprises) * (usual[leave] - usual[stay])
        store(gradient, change, by_change + surprises * (unusual[leave] - unusual[stay]))
        store(gradient, surprise, by_unusual - by_usual)
        visits = by_usual + surprises * (by_unusual - by_usual)
        store(trials, change, visits)
        store(trials, surprise, visits)
    return value


@subroutine
def _sum_sequences(sequences: Sequences, kc: int, work: Pass) -> Lanes:
    """The forward and backward passes of a hidden Markov model, which fill `derivatives`."""
    kc_starts, word_starts, words, students, _, _ = sequences
    chances, gradient, trials, matrices, derivatives, trail = work
    prior, value, product, by_prior = load(chances, PRIOR), spread(0.0), spread(1.0), spread(0.0)
    everyone, end = 0, kc_starts[kc + 1]
    for sequence in range(kc_starts[kc], end):
        first, weight = word_starts[sequence], students[sequence]
        last = word_starts[sequence + 1] - first - 1
        weight_changes = sequence + 1 == end or students[sequence + 1] != weight
        unknown, known = 1.0 - prior, prior
        for at in range(last + 1):
            store(trail, 3 * at, unknown)
            store(trail, 3 * at + 1, known)
            a, b, c, d = _matrix(matrices, words[np.uint64(first + at)])
            unknown, known = a * unknown + b * known, c * unknown + d * known
            if (last - at) & (_WORDS_BETWEEN_SCALINGS - 1) == 0:
                total = unknown + known
                scaling = 1.0 / total
                store(trail, 3 * at + 2, scaling)
                unknown, known = maximum(unknown * scaling, LEAST_BELIEF), known * scaling
                # Logarithms are slow, so sequences of one weight share them.
                product *= total
                if product < _SMALLEST_PRODUCT or (weight_changes and at == last):
                    value, product = value + weight * log(product), spread(1.0)
        by_unknown = by_known = spread(weight)
        for at in range(last, -1, -1):
            if (last - at) & (_WORDS_BETWEEN_SCALINGS - 1) == 0:
                scaling = load(trail, 3 * at + 2)
                by_unknown, by_known = by_unknown * scaling, maximum(by_known * scaling, LEAST_BELIEF)
            word, unknown, known = words[np.uint64(first + at)], load(trail, 3 * at), load(trail, 3 * at + 1)
            own = by_unknown * unknown, by_unknown * known, by_known * unknown, by_known * known
            _add_matrix(derivatives, word, own)
            a, b, c, d = _matrix(matrices, word)
            by_unknown, by_known = a * by_unknown + c * by_known, b * by_unknown + d * by_known
        by_prior, everyone = by_prior + by_known - by_unknown, everyone + weight
    store(gradient, PRIOR, by_prior)
    store(trials, PRIOR, everyone)
    return value


@subroutine
def _matrix(table: LaneArray, word: int) -> Matrix:
    first = 4 * word
    return load(table, first), load(table, first + 1), load(table, first + 2), load(table, first + 3)


@subroutine
def _add_matrix(table: LaneArray, word: int, matrix: Matrix) -> None:
    add_to(table, 4 * word, matrix[0])
    add_to(table, 4 * word + 1, matrix[1])
    add_to(table, 4 * word + 2, matrix[2])
    add_to(table, 4 * word + 3, matrix[3])


@subroutine
def _times(left: Matrix, right: Matrix) -> Matrix:
    (a, b, c, d), (e, f, g, h) = left, right
    return a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h


@subroutine
def _transposed(matrix: Matrix) -> Matrix:
    return matrix[0], matrix[2], matrix[1], matrix[3]
