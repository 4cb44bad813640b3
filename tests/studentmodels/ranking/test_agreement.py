import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from studentmodels import evaluate_models, rank_models, read_log
from studentmodels.ranking.agreement import METRICS, average_agreement, metric_agreement
from studentmodels.ranking.leaderboard import COLUMNS


def board(models=4, observations=801, fingerprint="", **given):
    """A metric that is not given rises with the model's number."""
    figures = {metric: given.get(metric, range(models)) for metric in METRICS}
    common = dict.fromkeys(COLUMNS.keys() - {"name"}) | {"kcs": 2, "parameters": 9, "students": 5}
    common |= {"observations": observations, "fingerprint": fingerprint}
    return [
        {"name": f"m{place}", **common, **{metric: values[place] for metric, values in figures.items()}}
        for place in range(models)
    ]


def by_metrics(pairs):
    return {(pair.a, pair.b): pair for pair in pairs}


def assert_as_scipy(group):
    for pair in group.pairs:
        both = [(row[pair.a], row[pair.b]) for row in group.models]
        a, b = zip(*(values for values in both if None not in values), strict=True)
        assert pair.pearson == pytest.approx(pearsonr(a, b).statistic, abs=1e-12)
        assert pair.spearman == pytest.approx(spearmanr(a, b).statistic, abs=1e-12)


def test_geometry_favours_aic(real_data):
    (group,) = metric_agreement(evaluate_models(read_log(real_data / "geometry/transactions.txt.gz")))
    pairs = by_metrics(group.pairs)
    assert len(group.models) == 55
    assert pairs["aic", "rmse_student"].pearson > 0.98
    assert 0.10 < pairs["bic", "rmse_student"].pearson < 0.30
    assert_as_scipy(group)


def test_ties_and_gaps_are_treated_as_scipy_does():
    random = np.random.default_rng(0)
    figures = {metric: [random.choice([None, 1, 2, 3, 5, 8]) for _ in range(30)] for metric in METRICS[1:]}
    (group,) = metric_agreement(rank_models(board(30, **figures)))
    assert_as_scipy(group)
    assert "of 30 models" in group.pairs[0].note


def test_absent_and_constant_metrics_have_a_reason():
    (group,) = metric_agreement(rank_models(board(aicc=[None] * 4, rmse_item=[0.4, 0.4, 0.4, 0.4 + 1e-12])))
    absent, constant = (by_metrics(group.pairs)["aic", metric] for metric in ("aicc", "rmse_item"))
    assert (absent.pearson, absent.same_pick, constant.spearman) == (None, None, None)
    assert "Fewer than 3" in absent.note
    assert "same for every model" in constant.note


def test_small_groups_are_left_out_and_the_others_count_once_each():
    rows = board(2, fingerprint="few") + board(observations=800)
    rows += board(3, fingerprint="a", bic=[2, 1, 0]) + board(9, fingerprint="b", aicc=[None] * 9)
    groups = metric_agreement(rank_models(rows))
    average = by_metrics(average_agreement(groups))
    assert [(group.bic_pick.name, group.same_pick) for group in groups] == [("m2", False), ("m0", True)]
    assert (average["aic", "bic"].pearson, average["aic", "bic"].same_pick) == pytest.approx((0, 0.5))
    assert (average["aic", "aicc"].same_pick, average["aic", "aicc"].groups_correlated) == (1, 1)


def test_a_tie_counts_as_the_same_pick():
    (group,) = metric_agreement(
        rank_models(board(aic=[1, 1, 2, 3], bic=[2, 1, 3, 4], rmse_item=[4, 3, 2, 1]))
    )
    assert group.same_pick
    assert set(group.bic_pick.also_best) == set()
    assert set(group.aic_pick.also_best) == {"rmse_student", "rmse_student_step", "rmse_unstratified"}
