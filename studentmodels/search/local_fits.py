"""Kernels that refit only the KCs that a move touches, on their own rows, with all else held fixed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver import Observations
from studentmodels.support.compiled import kernel, subroutine

Floats = NDArray[np.float64]
Positions = NDArray[np.int64]

_ROWS_ENOUGH = 20_000
_FEWEST_STUDENTS_SAMPLED = 30
_MOST_STEPS = 25
_NEGLIGIBLE_GAIN, _NEARLY_QUADRATIC, _LONGEST_STEP = 0.01, 0.15, 3.0
_LARGEST_GUESS, _LARGEST_LOGIT = 3.0, 30.0
_DAMPING = 1e-6
_OFFSET, _COUNT, _CORRECT = range(3)


class Rows(NamedTuple):
    """One fit, laid out by KC."""

    students: NDArray[np.int32]
    steps: NDArray[np.uint32]
    correct: NDArray[np.uint8]
    training: NDArray[np.bool_]
    """Which rows are fitted. The others still count as practice."""
    logits: Floats
    losses: Floats
    kc_starts: Positions
    kc_rows: NDArray[np.int32]
    shares: Floats
    """For each entry of `kc_rows`, what that KC adds to the row's logit."""
    parameters: Floats


@kernel
def lay_out(data: Observations, rows: Rows, cursors: Positions) -> None:
    entry = 0
    for row in range(len(rows.steps)):
        step, logit = rows.steps[row], rows.parameters[2 * data.kcs + rows.students[row]]
        for place in range(data.set_starts[step], data.set_starts[step + 1]):
            kc = data.set_kcs[place]
            share = rows.parameters[2 * kc] + rows.parameters[2 * kc + 1] * data.counts[entry]
            rows.kc_rows[cursors[kc]], rows.shares[cursors[kc]] = row, share
            cursors[kc] += 1
            logit += share
            entry += 1
        rows.logits[row] = logit
        against = -logit if rows.correct[row] else logit
        rows.losses[row] = rows.training[row] * (max(against, 0.0) + math.log1p(math.exp(-abs(against))))


@kernel
def screen_splits(
    rows: Rows,
    kc: int,
    cut_starts: Positions,
    cut_steps: Positions,
    marks: NDArray[np.uint8],
    sample: Positions,
    scratch: Floats,
    out: Floats,
) -> None:
    """For each cut: the gain in log-likelihood, then the coefficients of the rest and of the moved part."""
    size = rows.kc_starts[kc + 1] - rows.kc_starts[kc]
    stride, sampled, before = _stride(rows, size), 0, 0.0
    for entry in range(rows.kc_starts[kc], rows.kc_starts[kc + 1]):
        if stride == 1 or rows.students[rows.kc_rows[entry]] % stride == 0:
            sample[sampled] = entry
            sampled += 1
            before += rows.losses[rows.kc_rows[entry]]
    for cut in range(len(out)):
        for place in range(cut_starts[cut], cut_starts[cut + 1]):
            marks[cut_steps[place]] = 1
        after = 0.0
        for side in range(2):
            filled, student, earlier = 0, -1, 0
            for at in range(sampled):
                row = rows.kc_rows[sample[at]]
                if marks[rows.steps[row]] == side:
                    earlier = earlier + 1 if rows.students[row] == student else 0
                    student = rows.students[row]
                    scratch[filled, _OFFSET] = rows.logits[row] - rows.shares[sample[at]]
                    scratch[filled, _COUNT], scratch[filled, _CORRECT] = earlier, rows.correct[row]
                    filled += rows.training[row]
            loss, out[cut, 1 + 2 * side], out[cut, 2 + 2 * side] = _fit_kc(
                scratch, filled, rows.parameters[2 * kc], rows.parameters[2 * kc + 1]
            )
            after += loss
        # Scale the sample's gain up to all rows, except for the 1 that two more parameters gain by chance.
        out[cut, 0] = (before - after - 1) * size / max(sampled, 1) + 1
        for place in range(cut_starts[cut], cut_starts[cut + 1]):
            marks[cut_steps[place]] = 0


@kernel
def screen_merges(rows: Rows, pairs: Positions, scratch: Floats, out: Floats) -> None:
    """For each pair of KCs: the gain in log-likelihood, then the merged KC's coefficients."""
    beyond = len(rows.steps)
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        i, i_end = rows.kc_starts[one], rows.kc_starts[one + 1]
        j, j_end = rows.kc_starts[other], rows.kc_starts[other + 1]
        larger = one if i_end - i >= j_end - j else other
        stride = _stride(rows, i_end - i + j_end - j)
        size, sampled, filled, student, earlier, before = 0, 0, 0, -1, 0, 0.0
        while i < i_end or j < j_end:
            row = min(rows.kc_rows[i] if i < i_end else beyond, rows.kc_rows[j] if j < j_end else beyond)
            offset = rows.logits[row]
            if i < i_end and rows.kc_rows[i] == row:
                offset -= rows.shares[i]
                i += 1
            if j < j_end and rows.kc_rows[j] == row:
                offset -= rows.shares[j]
                j += 1
            size += 1
            if stride == 1 or rows.students[row] % stride == 0:
                earlier = earlier + 1 if rows.students[row] == student else 0
                student = rows.students[row]
                scratch[filled, _OFFSET] = offset
                scratch[filled, _COUNT], scratch[filled, _CORRECT] = earlier, rows.correct[row]
                filled += rows.training[row]
                sampled += 1
                before += rows.losses[row]
        after, out[pair, 1], out[pair, 2] = _fit_kc(
            scratch, filled, rows.parameters[2 * larger], rows.parameters[2 * larger + 1]
        )
        out[pair, 0] = (before - after + 1) * size / max(sampled, 1) - 1


@subroutine
def _stride(rows: Rows, size: int) -> int:
    """Screening uses one student in this many, so that a KC with very many rows stays quick."""
    return max(min(size // _ROWS_ENOUGH, rows.students[-1] // _FEWEST_STUDENTS_SAMPLED), 1)


@subroutine
def _fit_kc(scratch: Floats, size: int, intercept: float, slope: float) -> tuple[float, float, float]:
    """Newton's method for one intercept and one slope ≥ 0. Returns the loss and both."""
    if abs(intercept) > _LARGEST_GUESS or slope > _LARGEST_GUESS:
        intercept, slope = min(max(intercept, -_LARGEST_GUESS), _LARGEST_GUESS), 0.0
    best, move, tilt = math.inf, 0.0, 0.0
    for _ in range(_MOST_STEPS):
        loss, product, g0, g1, h00, h01, h11 = 0.0, 1.0, 0.0, 0.0, _DAMPING, 0.0, _DAMPING
        for at in range(size):
            count, correct = scratch[at, _COUNT], scratch[at, _CORRECT]
            logit = min(scratch[at, _OFFSET] + intercept + move + (slope + tilt) * count, _LARGEST_LOGIT)
            odds = math.exp(logit)
            chance = odds / (1 + odds)
            weight = chance * (1 - chance)
            loss -= correct * logit
            product *= 1 + odds  # One logarithm serves many rows.
            if product > 1e250:
                loss, product = loss + math.log(product), 1.0
            g0, g1 = g0 + correct - chance, g1 + (correct - chance) * count
            h00, h01, h11 = h00 + weight, h01 + weight * count, h11 + weight * count * count
        loss += math.log(product)
        if loss > best:
            move, tilt = move * 0.3, tilt * 0.3
            continue
        best, intercept, slope = loss, intercept + move, slope + tilt
        tilt = max((h00 * g1 - h01 * g0) / (h00 * h11 - h01 * h01), -slope)
        move = (g0 - h01 * tilt) / h00
        curvature = h00 * move * move + 2 * h01 * move * tilt + h11 * tilt * tilt
        gain, length = g0 * move + g1 * tilt - curvature / 2, math.sqrt(max(curvature, 0.0) / h00)
        if length < _NEARLY_QUADRATIC:
            return best - gain, intercept + move, slope + tilt
        if gain < _NEGLIGIBLE_GAIN:
            break
        shrink = min(_LONGEST_STEP / length, 1.0)
        move, tilt = move * shrink, tilt * shrink
    return best, intercept, slope
