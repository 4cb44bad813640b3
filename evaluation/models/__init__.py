from evaluation.models.analyses import Analysis
from evaluation.models.comparisons import SharedRefit
from evaluation.models.results import FIGURES, Fit, Result

__all__ = ["FIGURES", "Analysis", "Fit", "Result", "SharedRefit"]
