"""Fits, and what is read from them: leaderboards, curves and values."""

import warnings
from typing import Any

import pandas as pd

from kcboard.client.base import BaseClient, frame_of
from kcboard.client.connection import KCBoardError
from kcboard.client.waiting import Answer, board_share, poll

_PRACTICE_TABLES = {
    "kcs": "",
    "advice": "",
    "steps": "steps/",
    "students": "students/",
    "mastery": "mastery/",
    "wheel_spinning": "wheel-spinning/",
}


class Results(BaseClient):
    def fit(self, dataset: int, statistical_model: str) -> int:
        """Asks for a student model, or `all`, on every KC model. Gives the number of fits queued."""
        return self.post(f"datasets/{dataset}/fits/", statistical_model=statistical_model)["queued"]

    def wait(
        self, dataset: int, statistical_model: str = "afm", timeout: float | None = None
    ) -> pd.DataFrame:
        """Gives the finished leaderboard. A failed import raises, and any other failed job warns."""
        path = f"datasets/{dataset}/leaderboard/"
        board = poll(
            f"Dataset {dataset}",
            lambda: self.get(path, statistical_model=statistical_model),
            board_share,
            timeout,
        )
        for job in board["jobs"]:
            cause = job["error"] or f"It is {job['state']}."
            if job["kind"] == "import":
                raise KCBoardError(f"Dataset {dataset} was not imported. {cause}")
            warnings.warn(f"{job['name']} has no result. {cause}", stacklevel=2)
        return frame_of(board, "results")

    def leaderboard(
        self,
        dataset: int,
        ordering: str | None = None,
        statistical_model: str = "afm",
        version: int | None = None,
    ) -> pd.DataFrame:
        """The models that have finished so far, on the newest version or on this one."""
        path = f"datasets/{dataset}/leaderboard/"
        return frame_of(
            self.get(path, ordering=ordering, statistical_model=statistical_model, version=version), "results"
        )

    def compare_student_models(
        self, dataset: int, model: str | int | None = None, timeout: float | None = None
    ) -> pd.DataFrame:
        """Runs the student models that the log supports, with this KC model or the best, and ranks them."""
        self.wait(dataset, timeout=timeout)
        self.post(f"datasets/{dataset}/compare-student-models/", kc_model=self._id_of(dataset, model))
        return self.student_models(dataset, timeout)

    def student_models(self, dataset: int, timeout: float | None = None) -> pd.DataFrame:
        """Every run by next-answer RMSE, once all have finished. `finding` says what wins."""
        return self.wait(dataset, "all", timeout)

    def curves(
        self, dataset: int, model: str | int, overall: bool = False, version: int | None = None, **query: Any
    ) -> pd.DataFrame:
        """A row for each point of each KC's curve, or of the overall one. A `split` adds `group`."""
        answer = self.get(f"{self._model_path(dataset, model, version)}curves/", **query)
        _warn_if_all_withheld(answer)
        rows = []
        for curve in [answer["overall"]] if overall else answer["results"]:
            about = {key: curve[key] for key in ("kc", "learning", "category", "slope", "measure")}
            if query.get("split"):
                for group in curve["groups"]:
                    rows += [about | {"group": group["name"]} | point for point in group["points"]]
            else:
                rows += [about | point for point in curve["points"]]
        return pd.DataFrame(rows)

    def model_values(self, dataset: int, model: str | int, version: int | None = None) -> pd.DataFrame:
        """Each KC's intercept and slope."""
        answer = self.get(f"{self._model_path(dataset, model, version)}values/")
        _warn_if_all_withheld(answer)
        return frame_of(answer, "results")

    def proficiencies(self, dataset: int, model: str | int, version: int | None = None) -> pd.DataFrame:
        """Each student's proficiency, with its standard error."""
        return frame_of(self.get(f"{self._model_path(dataset, model, version)}proficiencies/"), "results")

    def practice(
        self, dataset: int, model: str | int, table: str = "kcs", version: int | None = None, **query: Any
    ) -> pd.DataFrame:
        """The practice report's `kcs`, `advice`, `steps`, `students`, `mastery` or `wheel_spinning`."""
        if table not in _PRACTICE_TABLES:
            raise KCBoardError(f"The practice report's tables are: {', '.join(_PRACTICE_TABLES)}.")
        answer = self.get(
            f"{self._model_path(dataset, model, version)}practice/{_PRACTICE_TABLES[table]}", **query
        )
        if table == "advice":
            return frame_of(answer, "advice").reindex(columns=["action", "kc", "text"])
        if table == "kcs":
            _warn_if_all_withheld(answer)
        return frame_of(answer, "results")

    def provenance(self, dataset: int, model: str | int, version: int | None = None) -> pd.DataFrame:
        """A row for each of the model's results, with its link and a paragraph of `methods` for a paper."""
        return pd.DataFrame(self.get(f"{self._model_path(dataset, model, version)}provenance/"))

    def agreement(self, average: bool = False) -> pd.DataFrame:
        """A row for each pair of metrics in each group of models, or on average over the groups."""
        study = self.get("agreement/")
        groups = study.pop("groups")
        study["pairs"] = [
            {key: group[key] for key in ("dataset", "dataset_name", "group")} | pair
            for group in groups
            for pair in group["pairs"]
        ]
        return frame_of(study, "average" if average else "pairs")


def _warn_if_all_withheld(answer: Answer) -> None:
    if answer["fewest_students"] > 1 and not answer["results"]:
        fewest = answer["fewest_students"]
        warnings.warn(f"No KC to show. Only editors see those with under {fewest} students.", stacklevel=3)
