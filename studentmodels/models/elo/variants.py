"""The three aspects of an Elo model."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

DOMAINS = ("item_average", "basic", "concept", "hierarchical")
TIME_MODELS = ("none", "threshold", "exponential", "linear", "hshs")
HIGH_STAKES = "hshs"
"""High speed, high stakes: the one time model that learns from a signed score, and not from r − p."""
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
    def code(self) -> int:
        """Its time model and skip handling as one number, which is how a pass is told of them."""
        return TIME_MODELS.index(self.time) * 2 + self.skips

    @property
    def name(self) -> str:
        return f"{self.domain}/{self.time}{'/skips' if self.skips else ''}"

    @property
    def time_in_words(self) -> str:
        return {"none": "no", HIGH_STAKES: "high-stakes"}.get(self.time, self.time)

    @property
    def in_words(self) -> str:
        return f"{self.domain.replace('_', ' ')}, {self.time_in_words} time{', skips' if self.skips else ''}"

    def plainest_in(self, aspect: str) -> "Variant":
        return self._replace(**{aspect: PLAINEST[aspect]})

    def as_row(self) -> dict[str, str | bool]:
        return {"variant": self.name, **self._asdict()}


def codes_of(variants: Iterable[Variant]) -> list[int]:
    """What each domain model runs, in the order of a pass's columns."""
    return sorted({variant.code for variant in variants})


def learns_like(code: int) -> int:
    """The first variant with the same updates. Skips change p, which the high-stakes update does not use."""
    return code - code % 2 if TIME_MODELS[code // 2] == HIGH_STAKES else code
