"""External analyses: observations go out with their folds, and held-out predictions come back."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import pandas as pd

from kcboard.client.base import BaseClient
from kcboard.client.waiting import Answer

_TEXT_COLUMNS = ("student", "hierarchy", "problem", "step", "kcs")
_HELD_OUT = "held_out_"


class LocalResult(Protocol):
    """What `upload_result` reads of a result of `studentmodels.evaluate`, which is slow to import."""

    @property
    def title(self) -> str: ...
    @property
    def predictions(self) -> pd.DataFrame: ...
    @property
    def log_likelihood(self) -> float | None: ...
    @property
    def parameters(self) -> int | None: ...
    @property
    def model(self) -> Any:
        """A KC model with a `name`, or None."""

    @property
    def rows_of(self) -> Any:
        """The KC model whose rows the result covers, or None."""


class ExternalAnalyses(BaseClient):
    def observations(self, dataset: int, kc_model: str | int | None = None) -> pd.DataFrame:
        """The graded rows with their folds, or a KC model's rows with their `kcs`, in practice order."""
        with TemporaryDirectory() as folder:
            file = Path(folder, "observations.csv")
            self.download(f"datasets/{dataset}/observations/", file, kc_model=self._id_of(dataset, kc_model))
            # A student or a KC may be called "007" or "NA".
            numbers = pd.read_csv(file, nrows=0).columns.difference(list(_TEXT_COLUMNS))
            return pd.read_csv(
                file,
                dtype=dict.fromkeys(_TEXT_COLUMNS, str),
                keep_default_na=False,
                na_values={column: [""] for column in numbers},
            )

    def upload_predictions(
        self,
        dataset: int,
        predictions: pd.DataFrame | str | Path,
        name: str,
        kc_model: str | int | None = None,
        **fields: Any,
    ) -> Answer:
        """Adds a frame or a file of `observation` and `held_out_<scheme>`. Gives the analysis, as scored.

        It covers `kc_model`'s rows, or else all graded rows. Takes `description`, `author`,
        `log_likelihood` and `parameters`.
        """
        path = f"datasets/{dataset}/external-analyses/"
        fields |= {"name": name, "kc_model": self._id_of(dataset, kc_model)}
        if not isinstance(predictions, pd.DataFrame):
            return self._send(path, predictions, fields)
        with TemporaryDirectory() as folder:
            file = Path(folder, "predictions.csv")
            _to_upload(predictions).to_csv(file, index=False)
            return self._send(path, file, fields)

    def upload_result(
        self,
        dataset: int,
        result: LocalResult,
        name: str | None = None,
        kc_model: str | int | None = None,
        **fields: Any,
    ) -> Answer:
        """Adds the held-out predictions of a `studentmodels.evaluate` result, like `upload_predictions`.

        By default it covers the rows of the dataset's KC model with the name of the result's, if any.
        """
        if kc_model is None and (model := result.model or result.rows_of):
            names = {each["name"] for each in self.get(f"datasets/{dataset}/kc-models/")}
            kc_model = model.name if model.name in names else None
        of_the_fit = {"log_likelihood": result.log_likelihood, "parameters": result.parameters}
        known = {
            key: value for key, value in of_the_fit.items() if value is not None and math.isfinite(value)
        }
        return self.upload_predictions(
            dataset, result.predictions, name or result.title, kc_model, **known | fields
        )

    def external_analyses(self, dataset: int) -> pd.DataFrame:
        """Lists the dataset's external analyses with their figures. Intervals are on the leaderboard."""
        return pd.DataFrame(self.get(f"datasets/{dataset}/external-analyses/"))

    def external_analysis(self, analysis: int) -> Answer:
        return self.get(f"external-analyses/{analysis}/")

    def update_external_analysis(self, analysis: int, **changes: str) -> Answer:
        """Changes the analysis's `name`, `description` or `author`."""
        return self.patch(f"external-analyses/{analysis}/", **changes)

    def delete_external_analysis(self, analysis: int) -> None:
        self._connection.json("DELETE", f"external-analyses/{analysis}/")


def _to_upload(frame: pd.DataFrame) -> pd.DataFrame:
    """The schemes that have predictions, with the outcomes and folds by which the server checks the rows."""
    schemes = [
        str(column).removeprefix(_HELD_OUT)
        for column in frame
        if str(column).startswith(_HELD_OUT) and frame[column].notna().any()
    ]
    wanted = [
        "observation",
        "correct",
        *(kind + scheme for scheme in schemes for kind in ("fold_", _HELD_OUT)),
    ]
    numbered = frame if "observation" in frame else frame.assign(observation=frame.index)
    return numbered.filter(items=wanted)
