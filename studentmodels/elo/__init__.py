"""Elo models with response times and skips, and the study that compares them."""

from studentmodels.elo.settings import EloSettings, elo_options
from studentmodels.elo.study import EloStudy, elo_study
from studentmodels.models.elo.answers import ELO_COLUMNS

__all__ = ["ELO_COLUMNS", "EloSettings", "EloStudy", "elo_options", "elo_study"]
