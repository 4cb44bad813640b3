from django import template

from jobs.presence import any_worker_alive

register = template.Library()
register.simple_tag(any_worker_alive)


@register.filter
def duration(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min" if minutes else f"{seconds} s"
