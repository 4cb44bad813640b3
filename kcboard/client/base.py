"""What every part of the client rests on: any request by its path, and answers as frames."""

import os
from pathlib import Path
from typing import Any, Self

import pandas as pd

from kcboard.client.connection import Connection, KCBoardError
from kcboard.client.waiting import Answer

DEFAULT_URL = "http://127.0.0.1:8000"


class BaseClient:
    def __init__(self, url: str | None = None, token: str | None = None, timeout: float = 120) -> None:
        """`timeout` is the seconds for which the server may stay silent in one request."""
        self._connection = Connection(
            url or os.environ.get("KCBOARD_URL") or DEFAULT_URL,
            os.environ.get("KCBOARD_TOKEN", "") if token is None else token,
            timeout,
        )

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def get(self, path: str, /, **query: Any) -> Any:
        """The JSON at a path under `/api/`."""
        return self._connection.json("GET", path, params=query)

    def post(self, path: str, /, **body: Any) -> Any:
        return self._connection.json("POST", path, json=body)

    def patch(self, path: str, /, **changes: Any) -> Any:
        return self._connection.json("PATCH", path, json=changes)

    def download(self, path: str, file: str | Path, /, **query: Any) -> Path:
        """Saves what is at a path under `/api/`."""
        self._connection.save(path, Path(file), query)
        return Path(file)

    def model_id(self, dataset: int, model: str | int, version: int | None = None) -> int:
        listed = self.get(f"datasets/{dataset}/kc-models/", version=version)
        ids = {each["name"]: each["id"] for each in listed}
        if model in ids:
            return ids[model]
        if model in ids.values():
            return int(model)
        known = ", ".join(map(repr, ids)) or "none"
        raise KCBoardError(f"Dataset {dataset} has no KC model {model!r}. It has {known}.")

    def _id_of(self, dataset: int, model: str | int | None) -> int | None:
        return None if model is None else self.model_id(dataset, model)

    def _model_path(self, dataset: int, model: str | int, version: int | None = None) -> str:
        return f"kc-models/{self.model_id(dataset, model, version)}/"

    def _send(self, path: str, file: str | Path, fields: dict[str, Any]) -> Answer:
        """Uploads a file, with the fields that are not None."""
        form = {
            name: value if isinstance(value, list) else str(value)
            for name, value in fields.items()
            if value is not None
        }
        with Path(file).open("rb") as content:
            return self._connection.json("POST", path, data=form, files={"file": content})


def frame_of(answer: Answer, key: str) -> pd.DataFrame:
    """The rows under `key`, with the rest of the answer as `attrs`."""
    frame = pd.DataFrame(answer[key])
    # A missing id would turn the others into floats, which no path accepts.
    frame = frame.astype({column: "Int64" for column in ("id", "external_id") if column in frame})
    frame.attrs = {name: value for name, value in answer.items() if name != key}
    return frame
