"""Read tutor logs and KC models, and evaluate them. Needs no server."""

from studentmodels.batch import evaluate_models
from studentmodels.errors import InputError
from studentmodels.evaluation import evaluate, warm_up
from studentmodels.kc_model import KCModel
from studentmodels.leaderboard import rank_models
from studentmodels.log import Log
from studentmodels.reading import Limits, add_kc_models, read_log
from studentmodels.result import Result

__all__ = [
    "InputError",
    "KCModel",
    "Limits",
    "Log",
    "Result",
    "add_kc_models",
    "evaluate",
    "evaluate_models",
    "rank_models",
    "read_log",
    "warm_up",
]
