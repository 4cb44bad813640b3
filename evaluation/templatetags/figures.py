from django import template
from django.utils.html import format_html

from evaluation.elo.figures import in_words
from evaluation.practice.heat_map import whole_percent
from studentmodels.ranking.leaderboard import Column
from studentmodels.support.wording import counted, first_of, listed

register = template.Library()
register.filter(counted)
register.filter("in_a_list", listed)
register.filter("variant_in_words", in_words)


@register.filter
def thousands(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@register.filter
def mastery_percent(mastery: float | None) -> str:
    return "–" if mastery is None else f"{whole_percent(mastery)}%"


@register.filter
def points(difference: float) -> str:
    """Of two shares, in percentage points."""
    return f"{round(100 * difference):+d}".replace("-", "−")


@register.filter
def some_names(names: list[str], most: int = 12) -> str:
    return first_of(names[:most], len(names))


@register.filter
def full_label(column: Column) -> str:
    return column.full_label


@register.filter
def heading(whole: str) -> str:
    """A label with its bracketed part on a second line, which keeps the column narrow."""
    label, bracket, rest = whole.partition("(")
    return format_html("{}<small>({}</small>", label, rest) if bracket else label
