from dataclasses import dataclass, replace

import numpy as np
import pytest

from studentmodels import InputError, check_student_model, evaluate, register
from studentmodels.models import STUDENT_MODELS
from studentmodels.simulation import TRUE_MODEL, simulate_log
from tests.own_model import SOURCE, KCAverage, KCRates


@pytest.mark.parametrize("name", STUDENT_MODELS)
def test_every_model_conforms(name):
    check_student_model(name)


def test_the_example_conforms_and_is_short():
    check_student_model(KCAverage())
    assert len(SOURCE.splitlines()) < 40


def predicting(change, **traits):
    """The example, with `change(chances, data, rows)` applied to its predictions."""

    class Changed(KCRates):
        def predict(self, data, rows, adapt):
            return change(super().predict(data, rows, adapt), data, rows)

    class Model(KCAverage):
        def fit_many(self, data, trainings, work):
            return [Changed(fit.rates) for fit in super().fit_many(data, trainings, work)]

        def load(self, tables):
            return Changed(super().load(tables).rates)

    Model.traits = replace(KCAverage.traits, **traits)
    return Model()


def neighbour(data, rows, offset):
    """The outcome of the same student's row at this distance, or a half."""
    others = np.clip(rows.astype(int) + offset, 0, len(data) - 1)
    return np.where(
        (data.student[others] == data.student[rows]) & (others != rows), data.correct[others], 0.5
    )


class TrainsOnEverything(KCAverage):
    def fit_many(self, data, trainings, work):
        return super().fit_many(data, [trainings[0]] * len(trainings), work)


class Unseeded(KCAverage):
    def fit_many(self, data, trainings, work):
        return [
            KCRates(fit.rates * np.random.default_rng().uniform(0.9, 1))
            for fit in super().fit_many(data, trainings, work)
        ]


class LosesDigits(KCAverage):
    def load(self, tables):
        return KCRates(tables["kcs"]["success_rate"].round(3))


@dataclass(frozen=True)
class KnowsOnlyTrainedKCs(KCRates):
    def predict(self, data, rows, adapt):
        return data.kcs[rows] @ self.rates / data.kcs[rows].sum(axis=1)


class NoFallback(KCAverage):
    def fit_many(self, data, trainings, work):
        return [KnowsOnlyTrainedKCs(fit.rates) for fit in super().fit_many(data, trainings, work)]


FAULTS = {
    "its own outcome": predicting(
        lambda p, data, rows: 0.99 * p + 0.01 * data.correct[rows], uses_outcomes=True
    ),
    "a later one": predicting(lambda p, data, rows: (p + neighbour(data, rows, 1)) / 2, uses_outcomes=True),
    "unless the traits say": predicting(lambda p, data, rows: (p + neighbour(data, rows, -1)) / 2),
    "on a sample": predicting(lambda p, data, rows: p * 0.99 ** data.student[rows]),
    "only its training rows": TrainsOnEverything(),
    "Seed what is random": Unseeded(),
    "after `tables` and `load`": LosesDigits(),
    "never saw": NoFallback(),
}


@pytest.mark.parametrize("promise", FAULTS)
def test_a_broken_promise_is_named(promise):
    with pytest.raises(AssertionError, match=promise):
        check_student_model(FAULTS[promise])


def test_earlier_outcomes_may_be_used_once_declared():
    check_student_model(
        predicting(lambda p, data, rows: (p + neighbour(data, rows, -1)) / 2, uses_outcomes=True)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"statistical_model": KCAverage}, "not its class"),
        ({"statistical_model": object()}, "lacks name, traits"),
        ({"statistical_model": predicting(lambda p, data, rows: p + 1)}, "from 0 to 1"),
        ({"statistical_model": predicting(lambda p, data, rows: p[:-1])}, "for each row"),
        ({"statistical_model": "pfa", "schemes": ["item"]}, "would leak"),
        ({"schemes": ["students"]}, "no scheme"),
        ({"model": None}, "AFM needs a KC model"),
    ],
)
def test_misuse_is_refused_in_words(options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(simulate_log(rows=500).log, **{"model": TRUE_MODEL} | options)


@pytest.mark.parametrize("name", ["afm", "all", "external", "My model"])
def test_a_name_that_cannot_be_chosen_is_not_registered(name):
    with pytest.raises(InputError):
        register(type("Named", (KCAverage,), {"name": name})())
