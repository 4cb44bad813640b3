from evaluation.models.analyses import Analysis, AnalysisCounter, AnalysisFile
from evaluation.models.runs import Run, WantedBoard

__all__ = ["Analysis", "AnalysisCounter", "AnalysisFile", "Run", "WantedBoard"]
