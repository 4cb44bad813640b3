"""The addresses that give AFM's answer and no other statistical model's, for pages and the API alike."""

import re

from studentmodels import InputError
from studentmodels.models import AFM
from studentmodels.support.wording import quoted

PARAMETER = "statistical_model"

_FEATURES = {"editor", "draft", "suggested-splits", "searches"}
_ROUTES = re.compile(r"kc-models/<int:pk>/$|(api/)?datasets/<int:pk>/export/")


def is_afm_only(route: str) -> bool:
    """`route` is a URL pattern, such as `api/kc-models/<int:pk>/draft/`."""
    return bool(_ROUTES.match(route)) or not _FEATURES.isdisjoint(re.split("[/.]", route))


def require_afm(asked: object) -> None:
    if str(asked).lower() not in ("", AFM.name):
        raise InputError(
            f"This address has only AFM's answer, so {PARAMETER} cannot be {quoted(str(asked))}. "
            "The leaderboard has the other statistical models' figures."
        )
