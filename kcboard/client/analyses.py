"""The client's methods for every kind of analysis."""

from typing import Any

import pandas as pd

from kcboard.client.base import BaseClient
from kcboard.client.connection import KCBoardError
from kcboard.client.waiting import Answer, analysis_share, poll


class Analyses(BaseClient):
    """A `kind` is spelled as in the API's addresses, such as `elo-studies` or `searches`."""

    def start_analysis(self, kind: str, dataset: int, /, **settings: Any) -> int:
        return self.post(f"datasets/{dataset}/{kind}/", **settings)["id"]

    def analyses(self, kind: str, dataset: int) -> pd.DataFrame:
        """Lists the dataset's analyses of this kind, newest first, without their results."""
        return pd.DataFrame(self.get(f"datasets/{dataset}/{kind}/"))

    def analysis(self, kind: str, analysis: int, timeout: float | None = None, **query: Any) -> Answer:
        """Waits for the analysis, and gives the API's answer."""
        return self._finished(f"Analysis {analysis}", f"{kind}/{analysis}/", timeout, **query)

    def stop_analysis(self, kind: str, analysis: int) -> None:
        """A search keeps what it has found. An analysis that cannot stop early is cancelled."""
        self.post(f"{kind}/{analysis}/stop/")

    def retry_analysis(self, kind: str, analysis: int) -> None:
        """Runs it again if it failed or was cancelled."""
        self.post(f"{kind}/{analysis}/retry/")

    def delete_analysis(self, kind: str, analysis: int) -> None:
        self._connection.json("DELETE", f"{kind}/{analysis}/")

    def _finished(self, label: str, path: str, timeout: float | None, **query: Any) -> Answer:
        answer = poll(label, lambda: self.get(path, **query), analysis_share, timeout)
        if answer["status"] != "done":
            raise KCBoardError(f"{label} ended as {answer['status']}. {answer['error']}".strip())
        return answer
