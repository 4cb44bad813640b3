"""The steps' texts, and the KC models that are made from them."""

from pathlib import Path

import pandas as pd

from kcboard.client.analyses import Analyses
from kcboard.client.base import frame_of
from kcboard.client.waiting import Answer


class Texts(Analyses):
    def add_texts(
        self,
        dataset: int,
        file: str | Path | None = None,
        *,
        columns: str | list[str] | None = None,
        **fields: str,
    ) -> Answer:
        """Gives the steps their text, from a file or a custom `field`, and returns the report.

        Takes `sheet` and `encoding`.
        """
        path = f"datasets/{dataset}/texts/"
        if file is None:
            return self._connection.json("POST", path, data=fields)
        return self._send(path, file, fields | {"columns": columns})

    def remove_texts(self, dataset: int) -> None:
        self._connection.json("DELETE", f"datasets/{dataset}/texts/")

    def propose_kc_models(self, dataset: int, most: int = 3, timeout: float | None = None) -> pd.DataFrame:
        """Waits for models that group the steps by their text, and lists them. Their fits follow."""
        proposal = self.start_analysis("proposals", dataset, most=most)
        return frame_of(self.analysis("proposals", proposal, timeout)["summary"], "models")
