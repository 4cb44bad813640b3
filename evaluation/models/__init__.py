from evaluation.models.analyses import Analysis
from evaluation.models.comparisons import SharedRefit
from evaluation.models.elo import EloStudy
from evaluation.models.results import FIGURES, Fit, Result
from evaluation.models.searches import Search

__all__ = ["FIGURES", "Analysis", "EloStudy", "Fit", "Result", "Search", "SharedRefit"]
