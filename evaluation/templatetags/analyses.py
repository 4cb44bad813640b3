from django import template

from evaluation.analyses.kinds import kinds_with_pages

register = template.Library()
register.simple_tag(kinds_with_pages)
