"""A dataset's versions: adding data, and what changed."""

from pathlib import Path

import pandas as pd

from kcboard.client.base import BaseClient
from kcboard.client.connection import KCBoardError
from kcboard.client.waiting import UNFINISHED, Answer, poll

_TABLES = ("steps_without_kc", "new_rows", "ranks", "kcs")


class Versions(BaseClient):
    def add_data(
        self,
        dataset: int,
        file: str | Path,
        mode: str = "add",
        overlap: str | None = None,
        timeout: float | None = None,
    ) -> int:
        """Waits for the import, and gives the new version's number. Its fits go on in the background."""
        self._send(f"datasets/{dataset}/versions/", file, {"mode": mode, "overlap": overlap})

        def importing() -> Answer:
            jobs = self.get(f"datasets/{dataset}/leaderboard/")["jobs"]
            return next((job for job in jobs if job["kind"] == "version"), {})

        def share(job: Answer) -> float | None:
            return job["progress"] if job.get("state") in UNFINISHED else None

        if stopped := poll(Path(file).name, importing, share, timeout):
            self._connection.json("DELETE", f"datasets/{dataset}/versions/unimported/")
            raise KCBoardError(f"{stopped['name']} was not added. {stopped['error']}")
        return self.get(f"datasets/{dataset}/")["version"]

    def versions(self, dataset: int) -> pd.DataFrame:
        return pd.DataFrame(self.get(f"datasets/{dataset}/versions/"))

    def delete_version(self, dataset: int, version: int) -> None:
        self._connection.json("DELETE", f"datasets/{dataset}/versions/{version}/")

    def changes(
        self,
        dataset: int,
        since: int | None = None,
        version: int | None = None,
        model: str | int | None = None,
        timeout: float | None = None,
    ) -> Answer:
        """Waits, and gives the frames `counts`, `steps_without_kc`, `new_rows`, `ranks`, `kcs`."""
        path = f"datasets/{dataset}/changes/"
        kc_model = None if model is None else self.model_id(dataset, model, version)

        def ask() -> Answer:
            return self.get(path, since=since, version=version, kc_model=kc_model)

        first = ask()
        if first["status"] != "done" or first["unfinished_runs"]:
            self._connection.json("POST", path, params={"version": version}, json={"since": first["since"]})
        answer = poll("What changed", ask, lambda answer: 0 if answer["pending"] else None, timeout)
        if answer["error"]:
            raise KCBoardError(f"The versions were not compared. {answer['error']}")
        frames = {name: pd.DataFrame(answer[name]) for name in _TABLES}
        return answer | frames | {"counts": pd.DataFrame(answer["counts"]).T}
