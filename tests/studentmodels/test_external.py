import math

import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, evaluate, observations_file, rank_models, score_predictions
from studentmodels.exporting import save
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.simulation import TRUE_MODEL, simulate_log


@pytest.fixture(scope="module")
def result():
    log = simulate_log(students=15, steps=30, kcs=4, rows=600).log
    log.kc_models[TRUE_MODEL].assigned[:2] = -1
    return evaluate(log, TRUE_MODEL)


@pytest.fixture
def table(result, tmp_path):
    save(observations_file(result.log, result.model), tmp_path / "observations.csv")
    table = pd.read_csv(tmp_path / "observations.csv")
    return table.join(result.predictions.filter(like="held_out"), on="observation")


@pytest.fixture
def score(result, tmp_path):
    def score(table, index=False, **options):
        table.to_csv(tmp_path / "mine.csv", index=index)
        return score_predictions(
            result.log, tmp_path / "mine.csv", name="Mine", **{"model": result.model} | options
        )

    return score


def test_afms_own_predictions_give_its_figures(result, table, score):
    external = score(
        table.sample(frac=1, random_state=0),
        log_likelihood=result.log_likelihood,
        parameters=result.parameters,
    )
    fields = [
        "aic",
        "bic",
        "aicc",
        *(f"{name}_{scheme}" for name in ("rmse", "auc", "log_loss") for scheme in SCHEMES),
    ]
    assert [getattr(external, field) for field in fields] == pytest.approx(
        [getattr(result, field) for field in fields], rel=1e-12
    )
    assert (external.fingerprint, external.statistical_model) == (result.fingerprint, "external")
    assert all(np.allclose(external.errors[scheme], result.resampled_errors(scheme)) for scheme in SCHEMES)
    assert score(result.predictions, index=True).rmse_item == pytest.approx(result.rmse_item)


def test_one_scheme_is_enough_and_ranks_beside_afm(result, table, score):
    external = score(table[["observation"]].assign(held_out_student=1))
    assert (external.rmse_item, external.aic) == (None, None)
    assert external.rmse_student == pytest.approx(math.sqrt(1 - table["correct"].mean()))
    assert math.isfinite(external.log_loss_student)
    board = rank_models([external.as_row(), result.as_row()])
    assert [(row["name"], row["group"], row["rank"]) for row in board] == [("True", 1, 1), ("Mine", 1, None)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.drop(index=[3, 4]), "no prediction for 2 observations"),
        (lambda t: pd.concat([t.iloc[:2], t.iloc[1:]]), "repeated in 2 rows.*line 3, 4"),
        (
            lambda t: t.assign(held_out_item=t["held_out_item"].mask(t.index == 5, 1.2)),
            "held_out_item.*“1.2”. See line 7",
        ),
        (lambda t: t.assign(held_out_item=t["held_out_item"].mask(t.index < 12)), "12 rows.*11 and 2 more"),
        (lambda t: t.assign(observation=t["observation"] + 10**6), "not one of those"),
        (lambda t: t.assign(correct=1 - t["correct"]), "correct differs"),
        (lambda t: t.assign(fold_student=0), "fold_student differs"),
        (lambda t: t.drop(columns="observation"), "no column “observation”"),
        (lambda t: t[["observation", "correct"]], "held_out_student"),
    ],
)
def test_bad_predictions_are_refused_with_their_rows(table, score, spoil, cause):
    with pytest.raises(InputError, match=cause):
        score(spoil(table))


def test_without_a_model_every_graded_row_is_due(table, score):
    with pytest.raises(InputError, match="name that model"):
        score(table, model=None)
