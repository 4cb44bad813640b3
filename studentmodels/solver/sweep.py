"""One pass over the rows: the loss, its gradient and the whole Hessian, in every lane."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import (
    LaneArray,
    Lanes,
    absolute,
    add_to,
    load,
    log,
    maximum,
    prefetch,
    spread,
    sqrt,
    store,
    where,
)
from studentmodels.solver.logistic import lesser_odds
from studentmodels.solver.structure import Observations, Structure, feature
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

LONGEST_STEP = 4.0
"""In logits. Where predictions are saturated, the curvature alone would allow a wild step."""

_ROWS_PER_LOGARITHM = 512  # A product of this many factors up to 2 cannot overflow.
_LEAST_CURVATURE = 1e-14
_CACHED_VALUES, _AHEAD = 16_384, 8  # Beyond a megabyte of blocks, rows mostly wait for memory.


@subroutine
def clear(array: LaneArray) -> None:
    for index in range(len(array)):
        store(array, index, 0.0)


@subroutine
def sweep(
    data: Observations,
    structure: Structure,
    work: Workspace,
    training: NDArray[np.uint8],
    student_ridge: float,
) -> Lanes:
    """Returns minus the log-likelihood at `work.trial`, plus the students' penalty."""
    student_starts, row_sets, set_starts, set_kcs, correct, counts, kcs, bounded = data
    cell_starts, cell_parameters, set_pair_starts, set_pairs, _, _ = structure
    trial, gradient, blocks, scratch = work.trial, work.gradient, work.blocks, work.scratch
    downhill, cells, inverse_root_d = work.downhill, work.cells, work.inverse_root_d
    width = len(bounded)
    clear(gradient)
    clear(blocks)
    clear(downhill)
    loss, linear_part, logistic_part = spread(0.0), spread(0.0), spread(1.0)
    entry, is_large = 0, len(blocks) > _CACHED_VALUES
    for student in range(len(student_starts) - 1):
        theta = load(trial, kcs * width + student)
        theta_gradient, curvature = theta * student_ridge, spread(student_ridge)
        loss += theta * theta_gradient * 0.5
        for row in range(student_starts[student], student_starts[student + 1]):
            if is_large and row + _AHEAD < len(row_sets):
                kc_set = row_sets[row + _AHEAD]
                for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
                    for parameter in range(set_kcs[place] * width, (set_kcs[place] + 1) * width):
                        prefetch(trial, parameter)
                        prefetch(gradient, parameter)
                        prefetch(scratch, parameter)
                        prefetch(blocks, parameter * width + parameter % width)
                for place in range(set_pair_starts[kc_set], set_pair_starts[kc_set + 1]):
                    for f in range(width * width):
                        prefetch(blocks, (kcs + set_pairs[place]) * width * width + f)
            kc_set = row_sets[row]
            first = np.uint64(set_starts[kc_set])
            size = int(np.int64(set_starts[kc_set + 1] - first))
            z = theta
            for a in range(size):
                for f in range(width):
                    coefficient = load(trial, set_kcs[first + np.uint64(a)] * width + f)
                    z += coefficient * feature(counts, width, entry + a, f)

            # With e = exp(-|z|): loss = max(wrongness, 0) + ln(1 + e), and weight = e / (1 + e)².
            sign = 1.0 - 2.0 * correct[row]
            wrongness = where(training[row], z * sign, 0.0)
            e = where(training[row], lesser_odds(z), 0.0)
            likelier = 1.0 / (1.0 + e)
            error = where(wrongness > 0.0, likelier, e * likelier) * sign
            weight = e * likelier * likelier
            linear_part += maximum(wrongness, 0.0)
            logistic_part *= 1.0 + e
            if row % _ROWS_PER_LOGARITHM == 0:
                loss += linear_part + log(logistic_part)
                linear_part, logistic_part = spread(0.0), spread(1.0)

            theta_gradient += error
            curvature += weight
            pair = np.uint64(set_pair_starts[kc_set])
            for a in range(size):
                base = set_kcs[first + np.uint64(a)] * width
                for f in range(width):
                    x = feature(counts, width, entry + a, f)
                    add_to(gradient, base + f, error * x)
                    add_to(scratch, base + f, weight * x)
                    for g in range(1, f + 1):
                        add_to(
                            blocks, (base + f) * width + g, weight * x * feature(counts, width, entry + a, g)
                        )
                for b in range(a):
                    block = (kcs + set_pairs[pair]) * width * width
                    pair += np.uint64(1)
                    for f in range(width):
                        weighted = weight * feature(counts, width, entry + a, f)
                        for g in range(width):
                            add_to(
                                blocks, block + f * width + g, weighted * feature(counts, width, entry + b, g)
                            )
            entry += size

        # Eliminate the student. A cell is also the student's share of the first column of a KC's block.
        scale = 1.0 / sqrt(maximum(curvature, absolute(theta_gradient) * (1 / LONGEST_STEP)))
        store(gradient, kcs * width + student, theta_gradient)
        store(inverse_root_d, student, scale)
        for cell in range(cell_starts[student], cell_starts[student + 1]):
            if is_large and cell + 2 * _AHEAD < len(cell_parameters):
                prefetch(downhill, cell_parameters[cell + 2 * _AHEAD])
            parameter = cell_parameters[cell]
            value = load(scratch, parameter)
            store(scratch, parameter, 0.0)
            store(cells, cell, value * scale)
            add_to(blocks, parameter * width, value)
            add_to(downhill, parameter, value * (scale * scale * theta_gradient))
    return loss + linear_part + log(logistic_part)


@subroutine
def add_kc_penalty(data: Observations, work: Workspace, ridge: float) -> Lanes:
    """Completes the gradient after a sweep, and returns the penalty."""
    trial, gradient, downhill = work.trial, work.gradient, work.downhill
    squares = spread(0.0)
    for parameter in range(data.kcs * len(data.bounded)):
        value = load(trial, parameter)
        squares += value * value
        add_to(gradient, parameter, value * ridge)
        add_to(downhill, parameter, 0.0 - load(gradient, parameter))
    return squares * (ridge / 2)


@subroutine
def complete_blocks(data: Observations, work: Workspace, ridge: float, damping: Lanes) -> None:
    """Mirrors each KC's own block after a sweep, and makes its diagonal safe to step by."""
    blocks, gradient, reaches, trained = work.blocks, work.gradient, work.reach, work.trained
    width = len(data.bounded)
    for kc in range(data.kcs):
        total_weight = load(blocks, kc * width * width)
        trained[kc] = total_weight > 0.0
        for f in range(width):
            parameter = kc * width + f
            for g in range(f):
                store(blocks, (kc * width + g) * width + f, load(blocks, parameter * width + g))
            curvature = load(blocks, parameter * width + f)
            reach = sqrt(maximum(curvature / (total_weight + _LEAST_CURVATURE), 1.0))
            store(reaches, parameter, reach)
            least = absolute(load(gradient, parameter)) * reach * (1 / LONGEST_STEP)
            curvature = maximum(curvature + ridge, least) * (1.0 + damping) + _LEAST_CURVATURE
            store(blocks, parameter * width + f, curvature)
