"""The addresses that give AFM's answer and no other statistical model's, for pages and the API alike."""

import re

from studentmodels import InputError
from studentmodels.fitting.statistical_models import AFM
from studentmodels.support.wording import quoted

PARAMETER = "statistical_model"

_FEATURES = {
    *("values", "proficiencies", "curves", "compare", "export"),
    *("editor", "draft", "suggested-splits", "searches", "agreement"),
}
_KC_MODEL_PAGE = "kc-models/<int:pk>/"


def is_afm_only(route: str) -> bool:
    """`route` is a URL pattern, such as `api/kc-models/<int:pk>/values/`."""
    return route == _KC_MODEL_PAGE or not _FEATURES.isdisjoint(re.split("[/.]", route))


def require_afm(asked: object) -> None:
    if str(asked).lower() not in ("", AFM.name):
        raise InputError(
            f"This address has only AFM's answer, so {PARAMETER} cannot be {quoted(str(asked))}. "
            "The leaderboard has the other statistical models' figures."
        )
