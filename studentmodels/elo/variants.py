"""The three aspects of an Elo model. One pass of the kernel runs a domain model's eight variants."""

from typing import NamedTuple

DOMAINS = ("item_average", "basic", "concept", "hierarchical")
TIME_MODELS = ("none", "threshold", "exponential", "linear")


class Variant(NamedTuple):
    domain: str
    time: str
    skips: bool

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

    def as_row(self) -> dict[str, str | bool]:
        return {"variant": self.name, **self._asdict()}
