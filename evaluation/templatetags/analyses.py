from django import template

from evaluation.analyses.kinds import Kind, kinds_with_pages

register = template.Library()
register.simple_tag(kinds_with_pages)
register.filter(Kind.changed_settings)
