from typing import Any

import pandas as pd

from kcboard.client.analyses import Analyses
from kcboard.client.base import frame_of
from kcboard.client.connection import KCBoardError
from kcboard.client.datasets import Datasets
from kcboard.client.external import ExternalAnalyses
from kcboard.client.kc_models import KCModels
from kcboard.client.results import Results
from kcboard.client.takeaway import Takeaway
from kcboard.client.texts import Texts
from kcboard.client.versions import Versions
from kcboard.client.waiting import poll, refit_share


class Client(Datasets, Versions, KCModels, Results, Texts, Analyses, ExternalAnalyses, Takeaway):
    """Datasets, studies and searches go by id. A KC model goes by name (text) or by id (a number)."""

    def compare(self, dataset: int, a: str | int, b: str | int, timeout: float | None = None) -> pd.DataFrame:
        """A row for each figure. Models that cover different rows are first refitted on those they share."""
        path = f"datasets/{dataset}/compare/"
        pair = {"a": self.model_id(dataset, a), "b": self.model_id(dataset, b)}
        answer = self.get(path, **pair)
        if answer["status"] in ("different_rows", "refitting", "refit_failed"):
            self.post(f"{path}refit/", **pair)
            answer = poll("The refit", lambda: self.get(path, **pair), refit_share, timeout)
        if answer["status"] != "ready":
            cause = answer["refit"]["error"] if answer["refit"] else "They share no row."
            raise KCBoardError(f"{a!r} and {b!r} cannot be compared. {cause}")
        rows = [{"figure": figure} | each for figure, each in answer["differences"].items()]
        return frame_of(answer | {"differences": rows}, "differences").set_index("figure")

    def start_elo_study(self, dataset: int, **settings: Any) -> int:
        return self.start_analysis("elo-studies", dataset, **settings)

    def elo_study(
        self, study: int, ordering: str | None = None, timeout: float | None = None
    ) -> pd.DataFrame:
        """Waits for the study, and gives a row for each variant."""
        answer = self._finished(f"Elo study {study}", f"elo-studies/{study}/", timeout, ordering=ordering)
        return frame_of(answer, "results")

    def start_search(self, dataset: int, **settings: Any) -> int:
        return self.start_analysis("searches", dataset, **settings)

    def search(self, search: int, timeout: float | None = None) -> pd.DataFrame:
        """Waits for the search, and gives a row for each model found."""
        return frame_of(
            self._finished(f"Search {search}", f"searches/{search}/", timeout)["summary"], "found"
        )
