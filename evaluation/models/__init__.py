from evaluation.models.analyses import Analysis
from evaluation.models.comparisons import SharedRefit
from evaluation.models.elo import EloStudy
from evaluation.models.results import FIGURES, Fit, Result

__all__ = ["FIGURES", "Analysis", "EloStudy", "Fit", "Result", "SharedRefit"]
