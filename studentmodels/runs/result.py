from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import pandas as pd

from studentmodels.data.kc_model import KC_SEPARATOR, KCModel
from studentmodels.fitting.contract import Exhibit
from studentmodels.fitting.design import Design
from studentmodels.fitting.figures import FIGURE_FIELDS, Figures
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.fitting.scoring import UnitErrors, score_held_out
from studentmodels.fitting.tables import for_reading, names_in
from studentmodels.runs.estimates import Estimates, load_estimates
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.predictions import held_out_chances, prediction_columns
from studentmodels.support.caching import cached_property


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(FullFit, Figures):
    """A run's figures, with the parameters and predictions behind them."""

    estimates: Estimates = field(repr=False)
    rows_of: KCModel | None = field(default=None, repr=False)
    """The KC model that chose the rows of a run without one."""

    @property
    def title(self) -> str:
        label = self.student_model.traits.label
        return label if self.kcs is None else f"{label} with {self.name}"

    def tables(self) -> dict[str, pd.DataFrame]:
        """The full fit's parameters, with the names of their KCs, steps and students."""
        return for_reading(self.fitted, self.fitted.tables(), self.design)

    def exhibits(self) -> list[Exhibit]:
        """What else the fit shows, such as how students differ or which features matter."""
        show = getattr(self.fitted, "exhibits", None)
        return list(show(self.design)) if show else []

    def resampled_errors(self, name: str) -> UnitErrors | None:
        """By the unit that the scheme's intervals resample. Those that were not stored are worked out."""
        if name in self.estimates.errors or not self.scores.get(name):
            return self.estimates.errors.get(name)
        scheme, design = SCHEMES[name], self.design
        predicted = held_out_chances(self.estimates, design, scheme, self.seed)
        return score_held_out(design, scheme, scheme.hold_out(design, self.seed), predicted)[1]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each observation, in practice order, indexed by its position in `log.rows`."""
        design = self.design
        sets = pd.Index(map(KC_SEPARATOR.join, self.model.set_names()) if self.model else [""])
        columns = {
            "student": names_in(design, "student").take(design.student),
            "step": names_in(design, "step").take(design.step),
            "kcs": sets.take(design.data.row_sets),
            "correct": design.correct.astype(np.int64),
            **prediction_columns(design, self.estimates, self.seed),
        }
        return pd.DataFrame(columns, index=design.rows.astype(np.int64)).sort_index()


def load_result(
    file: IO[bytes], figures: Figures, design: Design, find_afm: Callable[[], FullFit] | None = None
) -> Result:
    """From a file of its estimates."""
    estimates = load_estimates(file, figures, design)
    return Result(
        **{name: getattr(figures, name) for name in FIGURE_FIELDS},
        estimates=estimates,
        design=design,
        student_model=estimates.student_model,
        fitted=estimates.whole,
        find_afm=find_afm,
    )
