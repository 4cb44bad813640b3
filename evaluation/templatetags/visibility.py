from django import template

from registry.models import Dataset, Role, Visitor

register = template.Library()


@register.filter
def parent_for(sample: Dataset, user: Visitor) -> Dataset | None:
    return Dataset.objects.visible_to(user, Role.PUBLIC).filter(samples=sample).first()
