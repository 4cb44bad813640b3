"""Excel needs a byte order mark to read UTF-8, and programs such as `csv.DictReader` trip over one."""

import re
from codecs import BOM_UTF8

from tests.access.routes import LEAST_ROLES

OTHER_CSV = [
    "datasets/<int:pk>/leaderboard.csv",
    "api/datasets/<int:pk>/leaderboard/csv/",
    "api/datasets/<int:pk>/observations/",
    "kc-models/<int:pk>/export/q-matrix/",
    "kc-models/<int:pk>/export/pairs/",
]


def download(lab, route):
    url = re.sub(r"([\w-]+)/<int:pk>", lambda match: f"{match[1]}/{lab.ids[match[1]]}", route)
    response = lab.clients["owner"].get(f"/{url}".replace("<slug:table>", "kcs"))
    assert response.status_code == 200, route
    return response.getvalue()


def test_each_csv_from_a_page_has_one_mark_and_the_apis_have_none(lab):
    routes = [route for route in LEAST_ROLES if route.endswith(".csv")] + OTHER_CSV
    marks = {route: download(lab, route).count(BOM_UTF8, 0, 6) for route in routes}
    assert marks == {route: int(not route.startswith("api/")) for route in routes}
    assert download(lab, OTHER_CSV[0]) == BOM_UTF8 + download(lab, OTHER_CSV[1])
    for other in ("leaderboard.json", "leaderboard.tex"):
        assert not download(lab, f"datasets/<int:pk>/{other}").startswith(BOM_UTF8)
