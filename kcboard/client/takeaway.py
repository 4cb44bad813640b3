"""A run's fitted model: its file, and its predictions for one student's history."""

import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from kcboard.client.base import BaseClient
from kcboard.client.waiting import Answer


class Takeaway(BaseClient):
    def download_model(self, run: int, file: str | Path) -> Path:
        """Saves the file that `studentmodels.load_model` reads. `run` is a board's `run_id`."""
        return self.download(f"runs/{int(run)}/model/", file)

    def predict(
        self,
        run: int,
        history: pd.DataFrame | Iterable[dict[str, Any]] = (),
        candidates: Iterable[str] = (),
        target: float | None = None,
        time: datetime | str | float | None = None,
        kcs: Iterable[str] | None = None,
    ) -> Answer:
        """`predictions`, `next_step` and `mastery`, after answers that each have a `step` and `correct`."""
        # pandas knows how to write times, NumPy's numbers and blanks as JSON.
        answers = pd.DataFrame(history, dtype=object).to_json(
            orient="records", date_format="iso", date_unit="us", double_precision=15
        )
        body = {
            "history": json.loads(answers),
            "candidates": _listed(candidates),
            "target": target,
            "time": time.isoformat() if isinstance(time, datetime) else time,
            "kcs": None if kcs is None else _listed(kcs),
        }
        given = {name: value for name, value in body.items() if value is not None}
        return self.post(f"runs/{int(run)}/predict/", **given)


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
