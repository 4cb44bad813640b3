"""Factors, wherever they come from: named sets of steps."""

from dataclasses import dataclass

from scipy.sparse import csr_array, hstack


@dataclass(frozen=True)
class Factor:
    label: str
    """What it adds to a KC's name."""
    description: str
    steps_in_words: str = ""
    """As in “steps that mention …”, where that reads better than the description."""
    source: str = "text"
    """The KC model or field that it comes from. It stands in for a label that would repeat the KC's name."""


@dataclass(frozen=True, eq=False)
class Factors:
    listed: list[Factor]
    of_steps: csr_array
    """A row for each step of the log, and a column for each factor."""
    sources: tuple[str, ...]
    """The models, fields, levels and text that they come from."""
    found_by_search: tuple[str, ...]
    """Those of the models that a search found."""

    def followed_by(self, others: "Factors") -> "Factors":
        return Factors(
            self.listed + others.listed,
            hstack([self.of_steps, others.of_steps], format="csr"),
            self.sources + others.sources,
            self.found_by_search + others.found_by_search,
        )
