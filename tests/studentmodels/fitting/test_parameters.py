import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from studentmodels import fit_afm, learning_curves, read_log
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.models.logistic import curvature, statuses
from studentmodels.models.logistic.curvature import Hessian, decompose, variances
from studentmodels.runs.values import examined, model_values
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.solver import Solver


def parameters_of(full_fit):
    return np.append(full_fit.fitted.coefficients, full_fit.fitted.proficiencies)


def dense_design(fitted):
    data = fitted.design.data
    students = np.repeat(np.arange(len(data.student_starts) - 1), np.diff(data.student_starts))
    x, counts = np.zeros((len(students), len(parameters_of(fitted)))), iter(data.counts)
    for row, kc_set in enumerate(data.row_sets):
        x[row, 2 * data.kcs + students[row]] = 1
        for kc in data.set_kcs[data.set_starts[kc_set] : data.set_starts[kc_set + 1]]:
            x[row, 2 * kc : 2 * kc + 2] = 1, next(counts)
    return x


def fit(**shape):
    log = simulate_log(times=False, **shape).log
    return fit_afm(log, log.kc_models[TRUE_MODEL])[0]


def test_standard_errors_match_statsmodels_without_the_penalty():
    fitted = fit(students=12, steps=20, kcs=3, rows=1500, seed=1)
    data = fitted.design.data
    expected = sm.GLM(data.correct, dense_design(fitted)[:, :-1], family=sm.families.Binomial()).fit(
        tol=1e-12
    )
    assert (expected.params[1:6:2] > 0).all(), "the case needs every slope off its bound"
    solver, rows = Solver(data, student_ridge=1e-9), [np.ones(len(data.correct), bool)]
    (optimum,) = solver.fit(rows, kc_ridge=0.0, tolerance=1e-6)
    whole = Hessian.of_lane(solver, solver.survey([optimum.parameters], rows), 0)
    last_student_fixed = replace(
        whole, coupling=whole.coupling[:-1], inverse_root_d=whole.inverse_root_d[:-1]
    )
    found = variances(last_student_fixed, decompose(whole.kcs, np.ones(6, bool), 2))
    assert np.sqrt(found) == pytest.approx(expected.bse, rel=1e-5)


@pytest.mark.parametrize("students", [6, 60])
@pytest.mark.parametrize("kcs_per_step", [(1, 1), (1, 3)])
def test_standard_errors_invert_the_penalised_hessian_over_the_free_parameters(students, kcs_per_step):
    fitted = fit(students=students, steps=60, kcs=14, kcs_per_step=kcs_per_step, rows=1200, seed=2)
    values, x, p = model_values(fitted), dense_design(fitted), fitted.predicted
    free = np.append(values.kcs[["intercept_status", "slope_status"]] == "estimated", [True] * students)
    assert set(values.kcs["slope_status"]) == {"estimated", "held at 0"}
    hessian = (x.T * p * (1 - p)) @ x + np.diag(np.arange(x.shape[1]) >= 28)
    errors = np.append(values.kcs[["intercept_se", "slope_se"]], values.students["proficiency_se"])
    assert errors[free] == pytest.approx(np.sqrt(np.linalg.inv(hessian[free][:, free]).diagonal()), rel=1e-4)
    assert np.isnan(errors[~free]).all()


@pytest.mark.parametrize("students", [6, 150])
@pytest.mark.parametrize("has_twins", [True, False])
def test_a_large_cluster_gets_the_same_values_without_eigenvectors(monkeypatch, students, has_twins):
    log = simulate_log(students=students, steps=100, kcs=40, kcs_per_step=(1, 3), rows=1500).log
    model = log.kc_models[TRUE_MODEL]
    lists = [list(model.set_names()[each]) for each in model.assigned]
    if has_twins:
        lists = [kcs + ["twin"] * (model.kcs[0] in kcs) for kcs in lists]
    fitted = fit_afm(log, model_from_lists("m", lists))[0]
    expected = examined(fitted)[0]
    assert ("not unique" in expected["kcs"]["intercept_status"]) == has_twins
    sizes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda blocks: sizes.append(blocks.shape[-1]) or eigh(blocks))
    monkeypatch.setattr("studentmodels.models.logistic.curvature._LARGEST_BY_EIGENVECTORS", 10)
    for name, table in examined(fitted)[0].items():
        pd.testing.assert_frame_equal(pd.DataFrame(table), pd.DataFrame(expected[name]), rtol=1e-5)
    assert max(sizes, default=0) <= 10


@pytest.fixture
def degenerate(tmp_path):
    rng = np.random.default_rng(0)
    answers = {
        "ordinary": lambda turn: rng.random() < 0.3 + 0.15 * turn,
        "worsening": lambda turn: rng.random() < 0.9 - 0.2 * turn,
        "always": lambda turn: True,
        "never": lambda turn: False,
        "mastered": lambda turn: turn > 0 or rng.random() < 0.5,
        "switch": lambda turn: turn > 1,
        "twin~~other twin": lambda turn: rng.random() < 0.3 + 0.15 * turn,
        "once": lambda turn: rng.random() < 0.5,
    }
    lines = [
        f"s{student},{kc} {turn},{int(answer(turn))},{kc}"
        for student in range(30)
        for kc, answer in answers.items()
        for turn in range(1 if kc == "once" else 4)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["student,item,correct,kc", *lines, ""]))
    log = read_log(tmp_path / "log.csv")
    return fit_afm(log, log.kc_models["kc"])[0]


def test_parameters_that_are_no_estimates_are_labelled(degenerate):
    kcs = model_values(degenerate).kcs.set_index("kc")
    assert dict(
        zip(kcs.index, zip(kcs["intercept_status"], kcs["slope_status"], strict=True), strict=True)
    ) == {
        "ordinary": ("estimated", "estimated"),
        "worsening": ("estimated", "held at 0"),
        "always": ("+infinite", "not unique"),
        "never": ("-infinite", "not unique"),
        "mastered": ("estimated", "+infinite"),
        "switch": ("-infinite", "+infinite"),
        "twin": ("not unique", "not unique"),
        "other twin": ("not unique", "not unique"),
        "once": ("estimated", "not unique"),
    }
    assert (kcs["intercept"].notna() == (kcs["intercept_status"] == "estimated")).all()
    assert (kcs["intercept_se"].notna() == kcs["intercept"].notna()).all()
    assert kcs.loc[["always", "never"], "probability"].tolist() == [1, 0]
    assert kcs.loc["twin", ["steps", "observations"]].tolist() == [4, 120]


def test_a_duplicated_kc_leaves_the_other_errors_as_they_are(degenerate):
    sets = degenerate.model.set_names()
    single = model_from_lists("single", [sets[each][:1] for each in degenerate.model.assigned])
    one, other = (model_values(each) for each in (degenerate, fit_afm(degenerate.log, single)[0]))
    assert one.students["proficiency_se"].tolist() == pytest.approx(
        other.students["proficiency_se"], rel=1e-5
    )


@pytest.mark.parametrize(
    ("limit", "note"), [("LARGEST_CLUSTER", "may not be unique"), ("LARGEST_INVERSE", "at most")]
)
def test_past_a_limit_the_errors_are_absent_with_the_reason(degenerate, monkeypatch, limit, note):
    for module in (curvature, statuses):
        monkeypatch.setattr(module, limit, 3)
    values = model_values(degenerate)
    assert note in values.notes[0]
    assert values.kcs["intercept_se"].isna().all()
    assert values.kcs.set_index("kc").loc["always", "intercept_status"] == "+infinite"


def test_geometry_matches_datashops_model_values(real_data):
    log = read_log(real_data / "geometry/student-steps.txt.gz")
    values = model_values(fit_afm(log, log.kc_models["Original"])[0])
    text = (real_data / "geometry/datashop-model-values-original.txt").read_text()
    kcs, students = (
        pd.read_csv(io.StringIO(text[text.index(start) :].split("\n\n")[0]), sep="\t", index_col=0)
        for start in ("KC Name", "Anon Student Id")
    )
    ours = values.kcs.set_index("kc").loc[
        kcs.index, ["steps", "observations", "intercept", "probability", "slope"]
    ]
    assert ours.to_numpy() == pytest.approx(kcs.to_numpy(), abs=1e-3)
    assert values.students.set_index("student")["proficiency"].to_dict() == pytest.approx(
        students["Intercept"].to_dict(), abs=1e-3
    )


def test_curves_label_their_slopes_the_same_way(degenerate):
    kcs = model_values(degenerate).kcs.set_index("kc")
    for curve in learning_curves(degenerate):
        assert curve.slope_status == kcs.loc[curve.kc, "slope_status"]
        assert (curve.slope is None) == np.isnan(kcs.loc[curve.kc, "slope"])
