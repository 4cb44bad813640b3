"""Inputs that several suites share."""

from dataclasses import replace

import numpy as np

from studentmodels import KCModel, Log
from studentmodels.data.kc_sets import model_from_lists

GEOMETRY = "geometry/student-steps.txt.gz"
COURSE = {"students": 300, "steps": 600, "kcs": 60, "rows": 60_000}
LARGE = {"students": 3000, "steps": 3000, "kcs": 200, "kcs_per_step": (1, 3), "rows": 500_000}


def random_models(log: Log, count: int, kcs: int) -> list[KCModel]:
    """Each gives every step one of `kcs` KCs."""
    drawn = np.random.default_rng(0).integers(kcs, size=(count, len(log.steps)))
    return [model_from_lists(f"Random-{at}", [[f"kc{kc}"] for kc in each]) for at, each in enumerate(drawn)]


def with_models(log: Log, total: int, kcs: int) -> Log:
    """With random models added, up to `total` in all."""
    added = random_models(log, total - len(log.kc_models), kcs)
    return replace(log, kc_models={**log.kc_models, **{model.name: model for model in added}})
