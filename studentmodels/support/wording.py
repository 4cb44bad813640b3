"""Parts of messages."""


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str) -> str:
    """A user's text in a message, cut short if it is long."""
    return f"“{text if len(text) <= 80 else text[:80] + '…'}”"
