import csv
import io

import pytest

from studentmodels import InputError, evaluate_models, metric_agreement, rank_models
from studentmodels.exporting import to_csv, to_latex
from studentmodels.fitting.figures import FIGURE_FIELDS, SCORE_FIELDS
from studentmodels.ranking.leaderboard import is_close_to_best, show_gap
from tests.search_logs import simulated, with_noise, with_step_difficulties


def row(name, aic, *, rows="all", observations=100, **figures):
    blank = dict.fromkeys([*FIGURE_FIELDS, *SCORE_FIELDS], 1) | {
        "notes": {},
        "found_by_search": False,
        "one_outcome": False,
    }
    return blank | {"name": name, "aic": aic, "fingerprint": rows, "observations": observations} | figures


BOARD = [
    row("tiny", 5, rows="few", observations=10),
    row("b", 120, bic=130, rmse_item=None, log_likelihood=-40),
    row("a", 100, bic=140, rmse_item=0.4, log_likelihood=-45),
    row("same count, other rows", 1, rows="other"),
    row("C", 100 + 1e-9, bic=150, rmse_item=0.3, log_likelihood=-50),
]


def column(field, ordering="aic"):
    return [line[field] for line in rank_models(BOARD, ordering)]


def test_groups_stay_together_largest_first():
    assert column("name") == ["a", "C", "b", "same count, other rows", "tiny"]
    assert column("group") == [1, 1, 1, 2, 3]
    assert column("delta_aic") == pytest.approx([0, 0, 20, 0, 0], abs=1e-6)


def test_rounding_error_does_not_break_a_tie():
    assert column("rank") == [1, 1, 3, 1, 1]


@pytest.mark.parametrize(
    ("ordering", "names", "ranks"),
    [
        ("bic", ["b", "a", "C"], [1, 2, 3]),
        ("-bic", ["C", "a", "b"], [3, 2, 1]),
        ("-log_likelihood", ["b", "a", "C"], [1, 2, 3]),
        ("name", ["a", "b", "C"], [1, 3, 1]),
        ("rmse_item", ["C", "a", "b"], [1, 2, None]),
        ("-rmse_item", ["a", "C", "b"], [2, 1, None]),
    ],
)
def test_sorts_and_ranks_within_a_group(ordering, names, ranks):
    assert column("name", ordering) == [*names, "same count, other rows", "tiny"]
    assert column("rank", ordering)[:3] == ranks


def test_best_marks_need_a_rival():
    assert ["bic" in best for best in column("best")] == [False, False, True, False, False]


def test_unknown_ordering_lists_the_choices():
    with pytest.raises(InputError, match="rmse_student"):
        rank_models(BOARD, "rmse")


def test_csv_keeps_digits_and_defuses_formulas():
    (line,) = csv.DictReader(io.StringIO(to_csv(rank_models([row("=1+1", 1 / 3, log_likelihood=-2.5)]))))
    assert (line["name"], float(line["aic"]), line["log_likelihood"]) == ("'=1+1", 1 / 3, "-2.5")


def test_no_figure_is_starred_where_nothing_carries_over_between_steps():
    log = with_noise(with_step_difficulties(simulated(), seed=1))
    rows = evaluate_models(log, ["Unique-step", "Noise 0", "Noise 1"])
    guess = min(rows, key=lambda line: line["rmse_item"])
    assert (guess["name"], "aic" in guess["best"]) == ("Unique-step", True)
    assert not any({"rmse_item", "auc_item", "log_loss_item"} & set(line["best"]) for line in rows)
    assert (is_close_to_best(guess, "rmse_item"), show_gap(guess, "rmse_item")) == (False, "")
    assert all(show_gap(line, "rmse_item") for line in rows if line is not guess)
    (group,) = metric_agreement(rows)
    assert "rmse_item" not in group.aic_pick.also_best
    assert (group.pair("aic", "rmse_item").same_pick, group.pair("aic", "rmse_student").same_pick) == (
        False,
        True,
    )
    assert rf"\textbf{{{guess['rmse_item']:.4f}}}" not in to_latex(rows)
