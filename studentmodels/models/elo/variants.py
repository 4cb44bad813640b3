"""The three aspects of an Elo model. One pass of the kernel runs a domain model's eight variants."""

from collections.abc import Mapping
from typing import Any, NamedTuple

DOMAINS = ("item_average", "basic", "concept", "hierarchical")
TIME_MODELS = ("none", "threshold", "exponential", "linear")
BASELINE = "item_average"
"""It has no skill, so it is what Elo must beat, and no choice of domain model."""
PLAINEST: dict[str, Any] = {"domain": "basic", "time": "none", "skips": False}
"""For each aspect, the choice that the others are measured against."""


class Variant(NamedTuple):
    domain: str
    time: str
    skips: bool

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Variant":
        return cls(row["domain"], row["time"], row["skips"])

    @property
    def is_baseline(self) -> bool:
        return self.domain == BASELINE

    @property
    def lane(self) -> int:
        return TIME_MODELS.index(self.time) * 2 + self.skips

    @property
    def name(self) -> str:
        return f"{self.domain}/{self.time}{'/skips' if self.skips else ''}"

    @property
    def in_words(self) -> str:
        time = "no time" if self.time == "none" else f"{self.time} time"
        return f"{self.domain.replace('_', ' ')}, {time}{', skips' if self.skips else ''}"

    def plainest_in(self, aspect: str) -> "Variant":
        return self._replace(**{aspect: PLAINEST[aspect]})

    def as_row(self) -> dict[str, str | bool]:
        return {"variant": self.name, **self._asdict()}
