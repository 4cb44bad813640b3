"""Which requests do work that grows with a log, told from the address alone, for pages and the API alike."""

import re
from enum import Enum, auto


class Weight(Enum):
    LIGHT = auto()
    HEAVY = auto()
    DOWNLOAD = auto()
    """Made while it is sent, so it holds a thread for as long as its reader takes."""


_LIGHT = re.compile(r"^/+static/|/leaderboard[./]|/original/$")
_DOWNLOAD = re.compile(r"\.csv$|/export/.|/(predictions|observations|model)/$")
_HEAVY = re.compile(
    r"/(curves|values|proficiencies|practice|compare[\w-]*|agreement|editor|draft|suggested-\w+|predict"
    r"|steps-without-kc|export|preview|samples/(new|filters))/"
)
_HEAVY_TO_POST = re.compile(r"/(kc-models|external-analyses)/(new/|copy/)?$|/(children|texts|samples)/$")


def weight_of(method: str, path: str) -> Weight:
    if _LIGHT.search(path):
        return Weight.LIGHT
    if _DOWNLOAD.search(path):
        return Weight.DOWNLOAD
    is_heavy = _HEAVY.search(path) or (method == "POST" and _HEAVY_TO_POST.search(path))
    return Weight.HEAVY if is_heavy else Weight.LIGHT
