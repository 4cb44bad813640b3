"""Parts of messages."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(text: str) -> str:
    """A user's text in a message, cut short if it is long."""
    return f"“{text if len(text) <= 80 else text[:80] + '…'}”"


def first_of(shown: Sequence[object], total: int) -> str:
    """Such as "a, b and 12 more", given the first few of `total`."""
    return ", ".join(map(str, shown)) + (f" and {total - len(shown):,} more" if total > len(shown) else "")


def listed(items: Sequence[str]) -> str:
    """Such as "a and b" or "a, b, and c"."""
    *others, last = items
    return f"{', '.join(others)}{',' if len(others) > 1 else ''} and {last}" if others else last
