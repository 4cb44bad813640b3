from evaluation.models.analyses import Analysis, AnalysisCounter, AnalysisFile
from evaluation.models.external import ExternalAnalysis
from evaluation.models.results import FIGURES, Fit, Result, WantedBoard

__all__ = [
    "FIGURES",
    "Analysis",
    "AnalysisCounter",
    "AnalysisFile",
    "ExternalAnalysis",
    "Fit",
    "Result",
    "WantedBoard",
]
