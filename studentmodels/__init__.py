"""Read tutor logs and KC models, and evaluate them. Needs no server."""

from studentmodels.errors import InputError
from studentmodels.kc_model import KCModel
from studentmodels.leaderboard import rank_models
from studentmodels.log import Log

__all__ = ["InputError", "KCModel", "Log", "rank_models"]
