"""Read tutor logs and KC models, and evaluate them. Needs no server."""

from studentmodels.batch import evaluate_models
from studentmodels.errors import InputError
from studentmodels.evaluation import evaluate, warm_up
from studentmodels.kc_model import KCModel
from studentmodels.leaderboard import rank_models
from studentmodels.log import Log
from studentmodels.result import Result

__all__ = ["InputError", "KCModel", "Log", "Result", "evaluate", "evaluate_models", "rank_models", "warm_up"]
