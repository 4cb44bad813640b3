"""Figures on real logs, against DataShop's engine and the SciPy baseline."""

import pandas as pd
import pytest

from benchmarks.baseline import load_baseline
from studentmodels import evaluate, rank_models, read_log
from studentmodels.fitting.folds import SCHEMES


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


@pytest.mark.parametrize("model", ["Textbook", "Item", "new", "Lasso Model"])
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
