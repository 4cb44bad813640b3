"""Datasets: their uploads, their samples, and who may see them."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from kcboard.client.base import BaseClient
from kcboard.client.connection import KCBoardError
from kcboard.client.waiting import Answer

Filters = Mapping[str, str | Iterable[str]]
"""By field, a value or several."""
Dates = Mapping[str, str | date | None]
"""The first and last day, as `from` and `until`."""


class Datasets(BaseClient):
    def upload(self, file: str | Path, mapping: dict[str, Any] | None = None, **fields: str) -> int:
        """Uploads a log, with any `name` and `description`. Gives the dataset's id."""
        if mapping is not None:
            fields["mapping"] = json.dumps(mapping)
        return self._send("datasets/", file, fields)["id"]

    def preview(self, dataset: int, mapping: dict[str, Any] | None = None) -> Answer:
        """The upload's first rows, a `proposal` for a mapping, and the `understanding` of it."""
        as_text = None if mapping is None else json.dumps(mapping)
        return self.get(f"datasets/{dataset}/preview/", mapping=as_text)

    def import_again(self, dataset: int, mapping: dict[str, Any]) -> None:
        """Reads the stored upload with another mapping."""
        self.post(f"datasets/{dataset}/import/", mapping=mapping)

    def datasets(self, **query: Any) -> pd.DataFrame:
        """Lists the datasets that you can see. Takes the filters `search` and `published`."""
        return pd.DataFrame(self.get("datasets/", **query))

    def dataset(self, dataset: int) -> Answer:
        """Gives the dataset's status, counts and import report."""
        return self.get(f"datasets/{dataset}/")

    def update_dataset(self, dataset: int, **changes: str) -> Answer:
        """Changes the dataset's `name`, `description` or `citation`."""
        return self.patch(f"datasets/{dataset}/", **changes)

    def delete(self, dataset: int) -> None:
        """Deletes a dataset with its KC models, results and files."""
        self._connection.json("DELETE", f"datasets/{dataset}/")

    def cancel(self, dataset: int, job: int | None = None) -> int:
        """Stops every unfinished job, or one. Gives the number stopped."""
        return self.post(f"datasets/{dataset}/cancel/", **_one_job(job))["cancelled"]

    def retry(self, dataset: int, job: int | None = None) -> int:
        """Queues every failed or cancelled job again, or one. Gives the number queued."""
        return self.post(f"datasets/{dataset}/retry/", **_one_job(job))["retried"]

    def sample_fields(self, dataset: int) -> pd.DataFrame:
        """A row for each `field` and `value` that a sample can filter on, with its number of `rows`."""
        fields = self.get(f"datasets/{dataset}/samples/filters/")["filters"]
        listed = [(field, *counted) for field, values in fields.items() for counted in values.items()]
        return pd.DataFrame(listed, columns=["field", "value", "rows"])

    def preview_sample(
        self,
        dataset: int,
        keep: Filters | None = None,
        drop: Filters | None = None,
        *,
        dates: Dates | None = None,
    ) -> Answer:
        """The counts that a sample would have."""
        return self.post(f"datasets/{dataset}/samples/preview/", **_filters(keep, drop, dates))

    def create_sample(
        self,
        dataset: int,
        keep: Filters | None = None,
        drop: Filters | None = None,
        name: str = "",
        *,
        dates: Dates | None = None,
    ) -> int:
        """Makes a dataset of the rows that pass the filters. Gives its id."""
        return self.post(f"datasets/{dataset}/samples/", **_filters(keep, drop, dates), name=name)["id"]

    def samples(self, dataset: int) -> pd.DataFrame:
        return pd.DataFrame(self.get(f"datasets/{dataset}/samples/"))

    def sharing(self, dataset: int) -> Answer:
        """Gives the dataset's `owner`, its `shares`, and whether it is `published`."""
        return self.get(f"datasets/{dataset}/sharing/")

    def share(self, dataset: int, user: str, role: str = "viewer") -> None:
        """Gives the user a `role` in the dataset: `viewer`, `editor` or `owner`."""
        self._connection.json("PUT", _share_path(dataset, user), json={"role": role})

    def unshare(self, dataset: int, user: str) -> None:
        self._connection.json("DELETE", _share_path(dataset, user))

    def publish(self, dataset: int, published: bool = True) -> None:
        """Shows the leaderboard and curves to anyone, or withdraws them."""
        self._connection.json("PUT", f"datasets/{dataset}/sharing/", json={"published": published})


def _one_job(job: int | None) -> dict[str, int]:
    return {} if job is None else {"job": job}


def _filters(keep: Filters | None, drop: Filters | None, dates: Dates | None) -> dict[str, Any]:
    days = {end: day.isoformat()[:10] if isinstance(day, date) else day for end, day in (dates or {}).items()}
    return {"keep": _lists(keep), "drop": _lists(drop), "dates": days}


def _lists(filters: Filters | None) -> dict[str, list[str]]:
    return {
        field: [values] if isinstance(values, str) else list(values)
        for field, values in (filters or {}).items()
    }


def _share_path(dataset: int, user: str) -> str:
    # A name such as ".." would make this the address of the dataset itself.
    if not re.fullmatch(r"[\w.@+-]+", user) or not user.strip("."):
        raise KCBoardError(f"{user!r} is not a username.")
    return f"datasets/{dataset}/sharing/{user}/"
