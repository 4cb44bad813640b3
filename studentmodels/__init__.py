"""Read tutor logs and KC models, and evaluate them. Needs no server."""

from studentmodels.batch import evaluate_models
from studentmodels.errors import InputError
from studentmodels.evaluation import evaluate, warm_up
from studentmodels.fitted import Fitted, fit_afm
from studentmodels.kc_model import KCModel
from studentmodels.leaderboard import rank_models
from studentmodels.log import Log
from studentmodels.parameters import model_values
from studentmodels.reading import ColumnMapping, Limits, add_kc_models, preview_log, read_log
from studentmodels.result import Result
from studentmodels.samples import sample_fields, take_sample

__all__ = [
    "ColumnMapping",
    "Fitted",
    "InputError",
    "KCModel",
    "Limits",
    "Log",
    "Result",
    "add_kc_models",
    "evaluate",
    "evaluate_models",
    "fit_afm",
    "model_values",
    "preview_log",
    "rank_models",
    "read_log",
    "sample_fields",
    "take_sample",
    "warm_up",
]
