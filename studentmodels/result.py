from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from studentmodels.cross_validation import Scheme
from studentmodels.design import build_design, predict
from studentmodels.estimates import Estimates
from studentmodels.figures import Figures
from studentmodels.folds import SCHEMES, deal_folds
from studentmodels.kc_model import KCModel
from studentmodels.log import Log


@dataclass(frozen=True, eq=False)
class Result(Figures):
    """A KC model's figures, with the parameters and predictions behind them."""

    estimates: Estimates = field(repr=False)
    log: Log = field(repr=False)
    model: KCModel = field(repr=False)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each observation, in practice order, indexed by its position in `log.rows`."""
        return predictions_frame(self.log, self.model, self.estimates, self.seed)


def predictions_frame(log: Log, model: KCModel, estimates: Estimates, seed: int) -> pd.DataFrame:
    design = build_design(log, model)
    rows, data = design.rows, design.data
    step_names = pc.binary_join_element_wise(
        *(log.steps[name] for name in ("hierarchy", "problem", "name")), ";"
    )
    columns = {
        "student": log.students.take(log.column("student")[rows]).to_pandas().array,
        "step": step_names.take(log.column("step")[rows]).to_pandas().array,
        "correct": data.correct.astype(np.int64),
        "fitted": predict(data, estimates.parameters[None], np.zeros(len(rows), np.uint8), np.zeros(1))[0],
    }
    for name, fold_parameters in zip(SCHEMES, estimates.fold_parameters, strict=True):
        scheme = Scheme(name, deal_folds(log, seed)[name], design)
        columns[f"fold_{name}"] = scheme.fold_of_row.astype(np.int64)
        columns[f"held_out_{name}"] = scheme.held_out(fold_parameters).predicted if scheme.folds else np.nan
    return pd.DataFrame(columns, index=rows.astype(np.int64)).sort_index()
