"""KC models: adding, editing and exporting them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from kcboard.client.base import BaseClient, frame_of
from kcboard.client.connection import KCBoardError
from kcboard.client.waiting import Answer

Edits = Iterable[Mapping[str, Any]]
_LARGEST_PAGE = 1000


class KCModels(BaseClient):
    def upload_kc_models(self, dataset: int, file: str | Path, **fields: str) -> Answer:
        """Adds a file's KC models.

        Takes `description`, `author`, `kind`, `kc_separator`, `sheet` and `encoding`.

        The answer's `report` is None while the log imports.
        """
        return self._send(f"datasets/{dataset}/kc-models/", file, fields)

    def copy_kc_models(
        self, dataset: int, source: int, models: str | int | Iterable[str | int] | None = None
    ) -> Answer:
        """Adds the `source` dataset's `models`, or all of them. Answers as `upload_kc_models` does."""
        if models is None:
            ids = [each["id"] for each in self.get(f"datasets/{source}/kc-models/")]
        else:
            several = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
            ids = [self.model_id(source, model) for model in several]
        return self.post(f"datasets/{dataset}/kc-models/copy/", kc_models=ids)

    def kc_models(self, dataset: int) -> pd.DataFrame:
        """Lists the dataset's KC models, whether or not they have been fitted."""
        return pd.DataFrame(self.get(f"datasets/{dataset}/kc-models/"))

    def update_kc_model(self, dataset: int, model: str | int, **changes: str) -> Answer:
        """Changes the KC model's `name`, `description` or `author`."""
        return self.patch(self._model_path(dataset, model), **changes)

    def delete_kc_model(self, dataset: int, model: str | int) -> None:
        self._connection.json("DELETE", self._model_path(dataset, model))

    def steps_without_kc(self, dataset: int, model: str | int) -> pd.DataFrame:
        path = f"{self._model_path(dataset, model)}steps-without-kc/"
        page = self.get(path)
        steps = page["steps"]
        while page["next"]:
            page = self.get(path, offset=len(steps))
            steps += page["steps"]
        return pd.DataFrame(steps, columns=["hierarchy", "problem", "name", "text"])

    def draft(self, dataset: int, model: str | int, edits: Edits = ()) -> pd.DataFrame:
        """Fits the model with the edits, and stores nothing. Gives a row for each KC.

        Its `attrs` have the `figures`, and their `change` from the model's own.
        """
        return self._draft_list("kcs", dataset, model, {"edits": list(edits)}, {})

    def draft_steps(
        self, dataset: int, model: str | int, edits: Edits = (), kc: str | None = None, **filters: Any
    ) -> pd.DataFrame:
        """A row for each step, with the `position` that edits name it by.

        Takes `search`, `values`, `without_kc` and `ordering`.
        """
        body = {"edits": list(edits), "kc": kc}
        steps = self._draft_list("steps", dataset, model, body, {"ordering": "position"} | filters)
        # For an unknown KC the server lists every step, which an edit could mistake for this KC's.
        if steps.attrs["kc"] != kc:
            raise KCBoardError(f"{model!r} has no KC {kc!r} after these edits.")
        return steps

    def suggest_splits(self, dataset: int, model: str | int, kc: str, edits: Edits = ()) -> pd.DataFrame:
        """The best ways to cut a KC in two, each with the `edit` that does it."""
        path = f"{self._model_path(dataset, model)}suggested-splits/"
        columns = ["sentence", "factor", "edit", "aic_change", "bic_change"]
        return pd.DataFrame(self.post(path, kc=kc, edits=list(edits)), columns=columns)

    def suggest_kcs(self, dataset: int, model: str | int, edits: Edits = ()) -> pd.DataFrame:
        """KCs for the steps that have none, each with the `similar` steps and the `edit` that accepts it."""
        path, edits = f"{self._model_path(dataset, model)}suggested-kcs/", list(edits)
        rows: list[Answer] = []
        offset = 0
        while offset is not None:
            answer = self.post(path, edits=edits, offset=offset)
            rows += answer["results"]
            offset = answer["next_offset"]
        step = ["position", "hierarchy", "problem", "name", "text"]
        return pd.DataFrame(rows, columns=[*step, "kcs", "similarity", "agreement", "similar", "edit"])

    def edit_accepting(self, suggestions: pd.DataFrame) -> Answer:
        """One edit that accepts these rows of `suggest_kcs`. It sends nothing: pass it to `save_edits`."""
        steps = suggestions.explode("kcs").groupby("kcs")["position"]
        return {"op": "assign", "steps_by_kc": {kc: positions.tolist() for kc, positions in steps}}

    def save_edits(self, dataset: int, model: str | int, edits: Edits, name: str, **fields: str) -> int:
        """Adds the edited model, with any `description` and `author`, and queues its fits. Gives its id."""
        path = f"{self._model_path(dataset, model)}children/"
        return self.post(path, edits=list(edits), name=name, **fields)["id"]

    def export(self, dataset: int, kind: str, file: str | Path, model: str | int | None = None) -> Path:
        """Saves one of the dataset's exports, such as `kc-models`, or a `model`'s, such as `q-matrix`."""
        subject = f"datasets/{dataset}/" if model is None else self._model_path(dataset, model)
        return self.download(f"{subject}export/{kind}/", file)

    def _draft_list(
        self, key: str, dataset: int, model: str | int, body: Answer, query: dict[str, Any]
    ) -> pd.DataFrame:
        """Every page of a draft's `kcs` or `steps`."""
        path = f"{self._model_path(dataset, model)}draft/"
        rows: list[Answer] = []
        while True:
            answer = self.post(path, **body, **{key: query | {"offset": len(rows), "limit": _LARGEST_PAGE}})
            rows += answer[key]["results"]
            if len(rows) >= answer[key]["count"]:
                break
        del answer["kcs"], answer["steps"]
        return frame_of(answer | {key: rows}, key)
