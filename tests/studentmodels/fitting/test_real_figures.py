"""Figures on real logs, against DataShop's engine and the SciPy baseline."""

import pandas as pd
import pytest

from benchmarks.baseline import load_baseline
from studentmodels import evaluate, rank_models, read_log
from studentmodels.fitting.schemes import CLASSIC_SCHEMES

SCHEMES = [scheme.name for scheme in CLASSIC_SCHEMES]


@pytest.fixture(scope="module")
def geometry(real_data):
    return read_log(real_data / "geometry/student-steps.txt.gz")


def board(log):
    return pd.DataFrame(rank_models(evaluate(log, name).as_row() for name in log.kc_models)).set_index("name")


def test_geometry_matches_datashops_engine(real_data, geometry):
    ours = board(read_log(real_data / "geometry/transactions.txt.gz"))
    theirs = pd.read_csv(real_data / "geometry/datashop-engine.tsv", sep="\t", index_col="name").loc[
        ours.index
    ]
    counts = ["kcs", "observations", "parameters"]
    assert ours["group"].value_counts().tolist() == [55, 2, 2]
    assert ours["converged"].all()
    assert ours[counts].equals(theirs[counts])
    assert (ours["log_likelihood"] - theirs["optimum"]).abs().max() < 1e-5
    assert (ours["rmse_student_step"] - theirs["rmse_student_step"])[ours["group"] == 1].abs().max() < 0.004
    assert ours.loc["Original", ["aic", "bic"]].tolist() == pytest.approx(
        [5180.022725, 5761.885129], abs=1e-5
    )
    pd.testing.assert_frame_equal(ours, board(geometry))


@pytest.mark.parametrize(
    "model", ["Textbook", "Item", "new", pytest.param("Lasso Model", marks=pytest.mark.slow)]
)
def test_rmses_match_the_exact_baseline(real_data, geometry, model):
    script = real_data.parent / "tools/scipy_baseline.py"
    if not script.exists():
        pytest.skip("the SciPy baseline is not beside the real data")
    baseline, result = load_baseline(script), evaluate(geometry, model)
    design = baseline.build_design(baseline.read_steps(real_data / "geometry/student-steps.txt.gz", model))
    folds = {scheme: result.predictions[f"fold_{scheme}"].to_numpy() for scheme in SCHEMES}
    exact = baseline.evaluate(design, folds, exact=True)
    for field in (f"rmse_{scheme}" for scheme in SCHEMES):
        assert getattr(result, field) == pytest.approx(exact[field], abs=1e-6)


@pytest.mark.parametrize(
    ("file", "model", "expected"),
    [
        ("geometry/student-steps.txt.gz", "Original", [0.41028, 0.70843, 0.41007, 0.70862]),
        ("statics.txt.gz", "Skills", [0.40680, 0.68322, 0.37826, 0.78659]),
        ("assistments09.txt.gz", "Skills", [0.43822, 0.72248, 0.45091, 0.69086]),
    ],
)
def test_next_answer_figures_match_the_references(real_data, file, model, expected):
    log = read_log(real_data / file)
    results = [
        evaluate(log, model, statistical_model=kind, schemes=["next_answer"])
        for kind in ("afm", "step_average")
    ]
    figures = [figure for result in results for figure in (result.rmse_next_answer, result.auc_next_answer)]
    assert figures == pytest.approx(expected, abs=2e-5)
