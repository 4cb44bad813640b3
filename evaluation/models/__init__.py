from evaluation.models.analyses import Analysis
from evaluation.models.comparisons import SharedRefit
from evaluation.models.elo import EloStudy
from evaluation.models.external import ExternalAnalysis
from evaluation.models.results import FIGURES, Fit, Result, WantedBoard
from evaluation.models.searches import Search

__all__ = [
    "FIGURES",
    "Analysis",
    "EloStudy",
    "ExternalAnalysis",
    "Fit",
    "Result",
    "Search",
    "SharedRefit",
    "WantedBoard",
]
