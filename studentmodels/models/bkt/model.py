"""Bayesian Knowledge Tracing as a student model, with or without forgetting."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.fitting.contract import Likelihood, Mask, Tables, Traits, Work
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Course, OnlineStudent
from studentmodels.models.bkt import statuses
from studentmodels.models.bkt.parameters import FORGET, LEAST, MOST_GUESS_OR_SLIP, NAMES, starting_points
from studentmodels.models.bkt.search import Maxima, best_maxima
from studentmodels.models.bkt.sequences import training_sequences
from studentmodels.models.bkt.tracing import chances, known_before_and_after, student_starter
from studentmodels.support.grouping import Integers


@dataclass(frozen=True)
class KnowledgeTracing:
    forgetting: bool = False
    starts: int = 32
    """How many starting points each KC is fitted from."""

    def __post_init__(self) -> None:
        if not isinstance(self.starts, int) or self.starts < 1:
            raise InputError("BKT needs a whole number of starting points, at least 1.")

    @property
    def name(self) -> str:
        return "bkt_forgetting" if self.forgetting else "bkt"

    @property
    def traits(self) -> Traits:
        variant = " with forgetting" * self.forgetting
        return Traits(
            label=f"BKT{variant}",
            title=f"Bayesian Knowledge Tracing{variant}",
            uses_outcomes=True,
            likelihood="sequential",
            on_request=self.forgetting,
            citation="The model follows Corbett and Anderson (1995).",
            cost=1.7 if self.forgetting else 1.1,
        )

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return NAMES if self.forgetting else NAMES[:FORGET]

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> list["TracingFit"]:
        """No fold starts from the full fit, whose choice of maximum would carry held-out outcomes over."""
        starts, shares = starting_points(self.starts, len(self.parameter_names)), [0.0] * len(trainings)

        def fit(place: int) -> TracingFit:
            def report(share: float) -> None:
                shares[place] = share
                work.progress(sum(shares) / len(shares))

            training = trainings[place]
            found = best_maxima(training_sequences(data, training), starts, report)
            report(1.0)
            rate = np.count_nonzero(data.correct & training) / max(int(np.count_nonzero(training)), 1)
            return TracingFit(self, found.parameters, float(rate), found, len(data.data.counts) > len(data))

        return list(work.pool.map(fit, range(len(trainings))))

    def load(self, tables: Tables) -> "TracingFit":
        parameters = np.column_stack([tables["kcs"][name] for name in self.parameter_names])
        return TracingFit(self, parameters, tables["overall"]["success_rate"].item())


@dataclass(frozen=True, eq=False)
class TracingFit:
    model: KnowledgeTracing
    parameters: NDArray[np.float64]
    """By KC. NaN for a KC with no training row."""
    success_rate: float
    """Of the training rows. It stands in where no KC of a row was trained."""
    found: Maxima | None = None
    has_rows_of_several_kcs: bool = False

    @property
    def converged(self) -> bool:
        return self.found is None or bool(self.found.converged.all())

    @property
    def likelihood(self) -> Likelihood:
        """The sum over KCs, in which a row counts once for each of its KCs."""
        assert self.found, "A fit that was loaded has only its parameters."
        value = float(self.found.log_likelihoods.sum())
        caveat = "BKT counts a row once for each of its KCs, so compare it by the next answer."
        parameters = int(np.count_nonzero(~np.isnan(self.parameters)))
        return Likelihood(value, parameters, value, caveat * self.has_rows_of_several_kcs)

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        return chances(data, rows, self.parameters, self.success_rate)

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        return student_starter(self.parameters, self.success_rate)

    def knowledge(self, data: Design) -> NDArray[np.float64]:
        return known_before_and_after(data, self.parameters)

    def tables(self) -> Tables:
        return {
            "kcs": dict(zip(self.model.parameter_names, self.parameters.T, strict=True)),
            "overall": {"success_rate": np.array([self.success_rate])},
        }

    def examine(self, data: Design, thorough: bool = True) -> tuple[Tables, tuple[str, ...]]:
        """The table of KCs with each value's status and standard error, and no notes."""
        return {"kcs": statuses.examine(data, self.parameters)}, ()

    def support(self, data: Design) -> Mapping[str, NDArray[np.bool_]]:
        """Only a student's later rows of a KC inform `learn`, or tell `prior` from `guess` and `slip`."""
        return dict.fromkeys(self.model.parameter_names, data.data.counts > 0)

    def describe(self) -> str:
        model = self.model
        changes = "learning and of forgetting it" if model.forgetting else "learning it"
        return (
            f"We fitted {model.traits.title} ({model.traits.label}), in which each KC has chances of being "
            f"known at first, of a student's {changes} after an opportunity, of guessing and of slipping. "
            f"{'' if model.forgetting else 'There was no forgetting. '}"
            f"Each chance was at least {LEAST:g} from 0 and 1, and guess and slip were at most "
            f"{MOST_GUESS_OR_SLIP:g}. Each KC was fitted to all rows that have it, by maximum likelihood "
            f"from {model.starts} starting points, and the reported log-likelihood is the sum over KCs. "
            "A row's prediction was the mean over its KCs, given the student's earlier answers."
        )


BKT, BKT_FORGETTING = KnowledgeTracing(), KnowledgeTracing(forgetting=True)
