"""What an import has to say: its notes, the rows that it leaves out, and the questions that stop it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.mapping import MappingNeededError
from studentmodels.support.wording import counted

_LARGEST_SHARE_UNASKED = 0.05
_FEWEST_ROWS_ASKED_ABOUT = 3


@dataclass(frozen=True)
class Question:
    key: str
    """The key of a mapping that answers it."""
    text: str
    """What is unclear about the file."""
    advice: str = ""
    """How to answer it in a mapping."""
    guess: dict[str, Any] = field(default_factory=dict)
    """The likeliest answer, as part of a mapping. A preview goes on with it."""


def in_words(questions: Iterable[Question]) -> str:
    return " ".join(f"{each.text} {each.advice}".strip() for each in questions)


@dataclass
class Account:
    goes_on: bool = False
    """Whether to go on with the guesses, as a preview does, where an import would stop to ask."""
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """The number of rows left out for each reason."""
    unasked_for: int = 0
    """How many of those the mapping did not ask to leave out."""
    questions: list[Question] = field(default_factory=list)
    noun: str = "row"
    """What the notes count: "row", or "answer" where a row of the file holds many."""

    def leave_out(self, count: int, why: str, *, as_told: bool = False, note: str = "") -> None:
        if count:
            self.left_out[why] = self.left_out.get(why, 0) + count
            self.unasked_for += 0 if as_told else count
            self.notes.append(note or f"Left out {counted(count, self.noun)} {why}.")

    def ask(self, key: str, text: object, advice: str, **guess: Any) -> None:
        self.questions.append(Question(key, str(text), advice, guess))

    def stop_for_questions(self) -> None:
        if self.questions and not self.goes_on:
            guess = {key: value for each in self.questions for key, value in each.guess.items()}
            raise MappingNeededError(in_words(self.questions), self.questions[0].key, guess)

    def ask_about_left_out(self, cells: Cells, offered: int) -> None:
        """A known export has its reasons, such as a tutor's own events. Any other table may be misread."""
        fields = cells.fields
        if is_many(self.unasked_for, offered) and not (
            fields.layout.is_known or fields.settings.accept_left_out
        ):
            causes = ", ".join(f"{count:,} {why}" for why, count in self.left_out.items())
            total = sum(self.left_out.values())
            cause = f"This would leave out {total:,} of {counted(offered, self.noun)}: {causes}."
            advice = "Check the columns, or set “accept_left_out” to true."
            self.ask("accept_left_out", cells.table.source.error(cause), advice)


def is_many(count: int, of: int) -> bool:
    """Whether so many rows could change a leaderboard, and are worth a question."""
    return count >= _FEWEST_ROWS_ASKED_ABOUT and count > _LARGEST_SHARE_UNASKED * of
