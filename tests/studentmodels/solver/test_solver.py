"""The solver against dense, independent calculations on simulated problems."""

import numba
import numpy as np
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit

from studentmodels import evaluate
from studentmodels.errors import InputError
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.solver import (
    Goal,
    Observations,
    Solver,
    direction,
    fits,
    logistic,
    preconditioner,
    structure,
)
from studentmodels.solver.lanes import lane_arrays, load_as_is, store
from studentmodels.support.threads import thread_pool


def simulate(seed, students, kcs, rows, most_kcs, spread=1.0, slopes=(-0.05, 0.3), steps=None):
    """Observations, and their dense matrix with the columns in the solver's order."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, min(most_kcs, kcs) + 1, steps or 2 * kcs)
    sets = [np.sort(rng.choice(kcs, size, replace=False)) for size in sizes]
    student, row_sets = np.sort(rng.integers(students, size=rows)), rng.integers(len(sets), size=rows)
    x, seen, counts = np.zeros((rows, 2 * kcs + students)), np.zeros((students, kcs)), []
    for row, (who, kc_set) in enumerate(zip(student, row_sets, strict=True)):
        own = sets[kc_set]
        x[row, 2 * own], x[row, 2 * own + 1], x[row, 2 * kcs + who] = 1, seen[who, own], 1
        counts.extend(seen[who, own])
        seen[who, own] += 1
    truth = np.column_stack([rng.normal(0, spread, kcs), rng.uniform(*slopes, kcs)])
    correct = rng.random(rows) < expit(x @ np.append(truth, rng.normal(0, 0.7, students)))
    starts = np.searchsorted(student, np.arange(students + 1))
    layout = (starts, row_sets, np.append(0, np.cumsum(sizes)), np.concatenate(sets))
    columns = (correct.astype(np.uint8), np.array(counts, np.float32), kcs, (False, True))
    return Observations(*(each.astype(np.uint32) for each in layout), *columns), x


def awkward(seed):
    """Small, and often separated, collinear or both."""
    rng = np.random.default_rng([seed, 1])
    kcs = int(rng.integers(1, 25))
    return simulate(
        seed,
        students=int(rng.integers(1, 15)),
        kcs=kcs,
        rows=int(rng.integers(1, 400)),
        most_kcs=int(rng.choice([1, 2, 4, 8])),
        spread=rng.choice([0.3, 1, 4]),
        steps=int(rng.integers(1, 3 * kcs + 1)),
    )


def loss_and_gradient(weights, x, y, kcs, kc_ridge):
    ridge = np.where(np.arange(len(weights)) < 2 * kcs, kc_ridge, 1.0)
    z = x @ weights
    return np.sum(np.logaddexp(0, z) - y * z) + ridge @ weights**2 / 2, x.T @ (expit(z) - y) + ridge * weights


def fit_all(data, student_ridge=1.0, kc_ridge=0.0):
    every_row = np.ones(len(data.correct), bool)
    return Solver(data, student_ridge).fit([every_row], kc_ridge=kc_ridge, tolerance=1e-5)[0]


@pytest.mark.parametrize("most_kcs", [1, 2])
def test_matches_statsmodels_without_the_student_penalty(most_kcs):
    data, x = simulate(1, students=20, kcs=4, rows=1200, most_kcs=most_kcs, spread=0.5, slopes=(0.05, 0.08))
    # With one KC a step the design is singular, so one student's proficiency is fixed at 0.
    columns = x[:, :-1] if most_kcs == 1 else x
    expected = sm.GLM(data.correct, columns, family=sm.families.Binomial()).fit(tol=1e-12)
    assert (expected.params[1:8:2] > 0).all(), "the case needs every slope off its bound"
    fit = fit_all(data, student_ridge=1e-9)
    assert -fit.loss == pytest.approx(expected.llf, abs=1e-6)
    assert expit(x @ fit.parameters) == pytest.approx(expected.fittedvalues, abs=1e-5)


@pytest.mark.parametrize("seed", [*range(60), 988, 2208])
def test_reaches_the_supremum_of_awkward_problems(seed):
    data, x = awkward(seed)
    fit = fit_all(data)
    problem = (x, data.correct, data.kcs, 0.0)
    bounds = [(None, None), (0, None)] * data.kcs + [(None, None)] * (x.shape[1] - 2 * data.kcs)
    options = {"ftol": 1e-15, "gtol": 1e-10, "maxiter": 500}
    polished = minimize(loss_and_gradient, fit.parameters, problem, jac=True, bounds=bounds, options=options)
    assert fit.converged
    assert (fit.parameters[1 : 2 * data.kcs : 2] >= 0).all()
    assert fit.loss == pytest.approx(loss_and_gradient(fit.parameters, *problem)[0], abs=1e-6)
    assert fit.loss - polished.fun < 1e-5


def leave_pairs_out(monkeypatch):
    monkeypatch.setattr(structure, "_PAIRS_PER_ENTRY", 0)
    monkeypatch.setattr(structure, "_FREE_PAIRS", 0)


@pytest.mark.parametrize("hessian", ["exact factor", "rough factor", "no pairs"])
@pytest.mark.parametrize("seed", range(30))
def test_every_lane_meets_the_optimality_conditions(seed, hessian, monkeypatch):
    if hessian == "no pairs":
        leave_pairs_out(monkeypatch)
    if hessian == "rough factor":
        monkeypatch.setattr(preconditioner, "_FREE_WORK", 0)
        monkeypatch.setattr(preconditioner, "_PRODUCTS_PER_FACTORISATION", seed % 2)
    data, x = awkward(seed)
    rng = np.random.default_rng(seed)
    subsets = list(rng.random((8, len(x))) < np.linspace(0, 1, 8)[:, None])
    far_away = np.abs(rng.normal(0, 2, x.shape[1]))
    found = Solver(data).fit(subsets, kc_ridge=0.01, tolerance=1e-5, start=far_away)
    is_slope = np.isin(np.arange(x.shape[1]), np.arange(1, 2 * data.kcs, 2))
    for subset, fit in zip(subsets, found, strict=True):
        _, gradient = loss_and_gradient(fit.parameters, x[subset], data.correct[subset], data.kcs, 0.01)
        held = is_slope & (fit.parameters == 0) & (gradient > 0)
        assert fit.converged
        assert np.abs(gradient[~held]).max() < 1e-4
        assert (fit.trained == x[subset, : 2 * data.kcs : 2].any(axis=0)).all()


def coin_flips(seed, **shape):
    """Four of five answers are right, whatever the step. With many KCs, that is nearly separable."""
    data, x = simulate(seed, **shape)
    return data._replace(correct=(np.random.default_rng(seed).random(len(x)) < 0.8).astype(np.uint8)), x


@pytest.mark.parametrize("seed", range(6))
def test_converges_where_many_kcs_together_separate_the_answers(seed):
    data, x = coin_flips(seed, students=30, kcs=400, rows=1300, most_kcs=9, steps=1000)
    fit, problem = fit_all(data), (sp.csr_array(x), data.correct, data.kcs, 0.0)
    bounds = [(None, None), (0, None)] * data.kcs + [(None, None)] * 30
    theirs = minimize(
        loss_and_gradient, np.zeros(x.shape[1]), problem, jac=True, bounds=bounds, options={"maxiter": 300}
    )
    assert np.abs(fit.parameters).max() > 50, "the case must be separated"
    assert fit.converged
    assert fit.loss == pytest.approx(loss_and_gradient(fit.parameters, *problem)[0], abs=1e-6)
    assert fit.loss < theirs.fun + 1e-5


def fit_with_folds(data, threads=1):
    folds = np.random.default_rng(0).integers(10, size=(3, len(data.correct)))
    subsets = [np.ones(len(data.correct), bool), *(each != fold for each in folds for fold in range(10))]
    goals = [Goal(0.0, 1e-5)] + [Goal(0.01, 0.02)] * 30
    with thread_pool(threads) as pool:
        return subsets, Solver(data).fit_folds(subsets, goals, pool, lambda share: None)


@pytest.mark.parametrize("has_pairs", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_folds_in_single_precision_match_tight_fits_in_double(seed, has_pairs, monkeypatch):
    monkeypatch.setattr(fits, "ROWS_WORTH_SINGLES", 0)
    if not has_pairs:
        leave_pairs_out(monkeypatch)
    data, x = awkward(seed)
    subsets, found = fit_with_folds(data)
    tight = Solver(data).fit(subsets[1:], kc_ridge=0.01, tolerance=1e-7)
    assert found[0].loss == pytest.approx(fit_all(data).loss, abs=1e-5)
    for fit, expected in zip(found[1:], tight, strict=True):
        assert fit.converged
        assert (fit.trained == expected.trained).all()
        assert expit(x @ fit.parameters) == pytest.approx(expit(x @ expected.parameters), abs=5e-4)


def test_a_fit_does_not_depend_on_its_lane_or_its_neighbours():
    data, _ = simulate(3, students=40, kcs=30, rows=fits.ROWS_WORTH_SINGLES, most_kcs=4, spread=3)
    subsets, alone = fit_with_folds(data)
    for fit, shared in zip(alone, fit_with_folds(data, threads=3)[1], strict=True):
        assert np.array_equal(fit.parameters, shared.parameters)
    forwards, backwards = (
        Solver(data).fit(each, kc_ridge=0.0, tolerance=1e-5) for each in (subsets, subsets[::-1])
    )
    for fit, other in zip(forwards, backwards[::-1], strict=True):
        assert (fit.loss, fit.parameters.tolist()) == (other.loss, other.parameters.tolist())


@pytest.mark.parametrize("rows_of_a_student", [3, 40])
def test_a_rough_first_round_changes_no_optimum_and_ties_no_lanes_together(rows_of_a_student):
    data, x = simulate(5, students=4200 // rows_of_a_student, kcs=30, rows=4200, most_kcs=5, steps=300)
    solver = Solver(data)
    assert direction.begins_roughly.py_func(solver.pairs, solver.pattern, solver.size.allocate(np.float64))
    subsets, found = fit_with_folds(data)
    for subset, fit in zip(subsets[1::6], found[1::6], strict=True):
        (tight,) = solver.fit([subset], kc_ridge=0.01, tolerance=1e-7)
        _, gradient = loss_and_gradient(tight.parameters, x[subset], data.correct[subset], data.kcs, 0.01)
        assert np.abs(gradient[tight.parameters != 0]).max() < 1e-5
        assert expit(x @ fit.parameters) == pytest.approx(expit(x @ tight.parameters), abs=5e-4)
    for fit, shared in zip(found, fit_with_folds(data, threads=3)[1], strict=True):
        assert np.array_equal(fit.parameters, shared.parameters)


def test_converges_where_the_kcs_undo_a_change_in_two_very_busy_students():
    log = simulate_log(rows=400_000, students=2, steps=40, kcs=2, times=False).log
    assert evaluate(log, TRUE_MODEL).converged


def test_a_fold_that_stalls_in_single_precision_is_finished_in_double(monkeypatch):
    monkeypatch.setattr(fits, "_MOST_SINGLE_STEPS", 1)
    data, _ = simulate(3, students=40, kcs=30, rows=fits.ROWS_WORTH_SINGLES, most_kcs=2)
    assert all(fit.converged for fit in fit_with_folds(data)[1])


def test_recovers_from_a_start_at_which_a_long_run_of_answers_is_very_unlikely():
    data, x = simulate(0, students=1, kcs=1, rows=3000, most_kcs=1, steps=1)
    data = data._replace(correct=(np.arange(3000) > 200).astype(np.uint8))
    point = np.array([15.0, 0.0, 0.0])
    work = Solver(data).survey([point], [np.ones(3000, bool)])
    loss, gradient = loss_and_gradient(point, x, data.correct, 1, 0.0)
    assert work.gradient[:, 0] == pytest.approx(gradient[:2])
    (fit,) = Solver(data).fit([np.ones(3000, bool)], kc_ridge=0.0, tolerance=1e-5, start=point)
    assert fit.converged
    assert fit.loss == pytest.approx(loss_and_gradient(fit.parameters, x, data.correct, 1, 0.0)[0], abs=1e-6)
    assert fit.loss < loss


@pytest.mark.parametrize("has_twins", [False, True])
def test_a_costly_exact_factor_is_kept_for_kcs_that_are_alike(has_twins):
    data, _ = simulate(0, students=10, kcs=60, rows=2000, most_kcs=5, steps=600)
    if has_twins:
        sets = [[*each, 60] if 0 in each else each for each in np.split(data.set_kcs, data.set_starts[1:-1])]
        sizes = np.array([len(each) for each in sets])
        data = data._replace(
            set_starts=np.append(0, sizes.cumsum()).astype(np.uint32),
            set_kcs=np.concatenate(sets).astype(np.uint32),
            counts=np.ones(sizes[data.row_sets].sum(), np.float32),
            kcs=61,
        )
    assert (Solver(data).size.factor > data.kcs) == has_twins


def test_says_when_it_did_not_converge(monkeypatch):
    monkeypatch.setattr(fits, "MOST_STEPS", 2)
    data, x = simulate(0, students=10, kcs=3, rows=300, most_kcs=1)
    fit = fit_all(data)
    assert not fit.converged
    assert fit.loss == pytest.approx(loss_and_gradient(fit.parameters, x, data.correct, 3, 0.0)[0])


def test_refuses_too_many_pairs_of_kcs(monkeypatch):
    monkeypatch.setattr(structure, "MOST_KC_PAIRS", 5)
    with pytest.raises(InputError, match="too many KCs together"):
        Solver(simulate(0, students=3, kcs=10, rows=30, most_kcs=4)[0])


@pytest.mark.parametrize(("precision", "error"), [(np.float64, 2e-14), (np.float32, 4e-6)])
def test_vector_exponential_is_accurate(precision, error):
    exp = logistic.exp_as_ratio

    @numba.njit
    def apply(values):
        for index in range(len(values)):
            above, below = exp(load_as_is(values, index))
            store(values, index, above / below)

    (values,) = lane_arrays(1000, dtype=precision)
    values[:] = x = np.linspace(-50, 50, values.size, dtype=precision).reshape(values.shape)
    apply(values)
    np.testing.assert_allclose(values, np.exp(x.astype(float)), rtol=error)


@pytest.mark.parametrize("sets", [300, structure._CACHED_SETS + 300])
def test_grouping_by_set_keeps_each_row_whole(sets):
    rng, rows, kcs = np.random.default_rng(sets), 50_000, 400
    sizes = rng.integers(1, 4, sets)
    set_starts = np.append(0, np.cumsum(sizes))
    set_kcs = np.repeat(rng.integers(kcs - 2, size=sets) - set_starts[:-1], sizes) + np.arange(sizes.sum())
    student, row_sets = np.sort(rng.integers(50, size=rows)), rng.integers(sets, size=rows)
    correct, entry_rows = rng.integers(2, size=rows, dtype=np.uint8), np.repeat(range(rows), sizes[row_sets])
    layout = (np.searchsorted(student, range(51)), row_sets, set_starts, set_kcs)
    # Each entry's count is the number of its row, which shows where the entry went.
    columns = (correct, entry_rows.astype(np.float32), kcs, (False, True))
    grouped = structure.group_by_set(Observations(*(each.astype(np.uint32) for each in layout), *columns))
    sources = grouped.sources
    assert np.array_equal(np.sort(sources), range(rows))
    assert np.array_equal(row_sets[sources], np.repeat(range(sets), np.diff(grouped.row_starts)))
    assert np.array_equal(grouped.students, student[sources])
    assert np.array_equal(grouped.correct, correct[sources])
    assert np.array_equal(grouped.counts[: len(entry_rows)], np.repeat(sources, sizes[row_sets[sources]]))
