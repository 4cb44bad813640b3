"""Which headings stand over the text of a question."""

import re

from studentmodels.reading.tables.headings import heading_key, split_family

_QUESTION = re.compile(
    "(question|item|problem|step|task|exercise)(text|body|stem|prompt|wording|statement|html)|stem|prompt"
)
_MAY_BE_AN_ANSWER = re.compile("text|body|content|wording|statement|html")
_CHOICE = re.compile(r"(answer)?(option|choice|alternative|distractor)s?([a-h]|\d+)?(text)?")


def heads_a_question(heading: str) -> bool:
    """Even in a log, where a bare `text` could be what a student wrote."""
    family, name = split_family(heading)
    return bool(_QUESTION.fullmatch(heading_key(name if family == "cf" else heading)))


def heads_text(heading: str) -> bool:
    return heads_a_question(heading) or bool(_MAY_BE_AN_ANSWER.fullmatch(heading_key(heading)))


def heads_choices(heading: str) -> bool:
    return bool(_CHOICE.fullmatch(heading_key(heading)))
