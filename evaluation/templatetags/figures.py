from django import template
from django.template.defaultfilters import pluralize

register = template.Library()


@register.filter
def thousands(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


@register.filter
def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 step" or "5,104 steps"."""
    return f"{count:,} {noun}{pluralize(count)}"


@register.filter
def some_names(names: list[str], most: int = 12) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed
