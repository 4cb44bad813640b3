from datetime import datetime

from django import template
from django.utils import timezone

from jobs.presence import any_worker_alive

register = template.Library()
register.simple_tag(any_worker_alive)


@register.filter
def duration(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    if hours >= 48:
        return f"{hours // 24} days"
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min" if minutes else f"{seconds} s"


@register.filter
def duration_since(moment: datetime) -> str:
    return duration(max(int((timezone.now() - moment).total_seconds()), 0))  # Hosts' clocks may differ.
