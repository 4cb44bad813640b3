"""No address ignores a parameter that would change the meaning of its answer."""

import json
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from evaluation.runs.afm_only import is_afm_only
from tests.access.routes import routes_of
from tests.access.test_every_url import operations, url_of

ABOUT_THE_API = ("api/schema/", "api/docs/")
BODIES = {
    "application/json": json.dumps({"stray": 1}),
    "application/x-www-form-urlencoded": "stray=1",
    MULTIPART_CONTENT: encode_multipart(BOUNDARY, {"stray": SimpleUploadedFile("log.txt", b"1")}),
}


def api_operations():
    """Viewsets route PUT only to answer 405."""
    unanswered = {(route, "PUT") for route, view in routes_of() if hasattr(view, "actions")}
    return [
        (route, method)
        for route, method in operations()
        if route.startswith("api/") and route not in ABOUT_THE_API and (route, method) not in unanswered
    ]


def refusal(response):
    assert response.status_code == 400, response.request
    return response.json()["detail"]


def listed_in(detail):
    return set(detail.partition(" are: ")[2].removesuffix(".").split(", ")) - {""}


def documented(schema, route, method):
    """The query parameters and the body's fields that the OpenAPI reference lists."""
    path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).replace("{pk}", "{id}")
    operation = schema["paths"][re.sub(r"export/[\w-]+", "export/{kind}", path)][method.lower()]
    query = {each["name"] for each in operation.get("parameters", []) if each["in"] == "query"}
    bodies = operation.get("requestBody", {}).get("content", {}).values()
    names = {body["schema"]["$ref"].rpartition("/")[2] for body in bodies}
    return query, {field for name in names for field in schema["components"]["schemas"][name]["properties"]}


def test_every_endpoint_refuses_what_it_does_not_read_and_lists_what_it_does(lab):
    client = lab.clients["owner"]
    schema = client.get("/api/schema/?format=json").json()
    assert len(api_operations()) > 70
    for route, method in api_operations():
        url, (query, fields) = url_of(route, lab.ids), documented(schema, route, method)
        detail = refusal(client.generic(method, f"{url}?stray=1"))
        assert ("“stray”" in detail, listed_in(detail)) == (True, query), (method, url)
        for content_type, body in BODIES.items():
            detail = refusal(client.generic(method, url, body, content_type))
            assert ("“stray”" in detail, listed_in(detail)) == (True, fields), (method, url, content_type)


def test_no_address_gives_afms_answer_for_pfa(lab):
    client, answered = lab.clients["owner"], set()
    for route, method in api_operations():
        with transaction.atomic():
            response = client.generic(method, f"{url_of(route, lab.ids)}?statistical_model=pfa")
            transaction.set_rollback(True)
        if response.status_code == 400:
            assert re.search("statistical_model|fitted with PFA|two fitted KC models", refusal(response))
        else:
            answered.add(route.removeprefix("api/datasets/<int:pk>/"))
    boards = {"leaderboard/", "leaderboard/csv/", "leaderboard/json/", "leaderboard/latex/", "api/agreement/"}
    assert answered == boards | {
        f"api/kc-models/<int:pk>/export/{kind}/" for kind in ("kc-model", "q-matrix", "pairs")
    }


def test_what_only_afm_has_is_given_for_afm_and_refused_for_others(lab):
    client = lab.clients["owner"]
    routes = {route for route, method in operations() if method == "GET" and is_afm_only(route)}
    assert {"kc-models/<int:pk>/", "kc-models/<int:pk>/editor/", "datasets/<int:pk>/searches/"} < routes
    for route in routes:
        url = url_of(route, lab.ids)
        usual, for_afm = client.get(url), client.get(f"{url}?statistical_model=afm")
        assert for_afm.status_code == usual.status_code != 400, url
        if route.startswith("api/"):
            assert for_afm.getvalue() == usual.getvalue(), url
        refused = client.get(f"{url}?statistical_model=pfa&statistical_model=afm")
        assert (refused.status_code, "statistical_model cannot be “pfa”" in refused.text) == (400, True), url


def test_a_refused_page_escapes_the_name_and_leads_on_to_afm(lab):
    client, board = lab.clients["owner"], f"/datasets/{lab.dataset.pk}/"
    curves = f"/kc-models/{lab.ids['kc-models']}/curves/"
    page = client.get(curves, {"kc": "kc0", "statistical_model": "<b>"}).text
    assert "“&lt;b&gt;”" in page
    assert f'href="{curves}?kc=kc0"' in page
    for url in (board, f"{board}leaderboard.csv"):
        assert client.get(url, {"statistical_model": "PFA"}).status_code == 200
        refused = client.get(url, {"statistical_model": "pfaa"})
        assert (refused.status_code, "Choose from: afm, pfa, ifa" in refused.text) == (400, True)


def test_a_value_that_would_be_dropped_is_refused(lab):
    client = lab.clients["owner"]
    dataset, model = f"/api/datasets/{lab.dataset.pk}/", f"/api/kc-models/{lab.ids['kc-models']}/"

    def send(url, body, method="POST"):
        return client.generic(method, url, json.dumps(body), "application/json")

    files = [SimpleUploadedFile(name, b"1") for name in "ab"]
    for response, cause in (
        (client.get(f"{dataset}leaderboard/?ordering=aic&ordering=bic"), "“ordering” takes one value"),
        (client.post("/api/datasets/", {"file": files}), "“file” takes one value"),
        (client.post(f"{dataset}cancel/?job=1"), "“job” belongs in the body"),
        (client.post(f"{dataset}samples/preview/", {"drop": '{"student": ["s1"]}'}), "send the body as JSON"),
        (send(dataset, {"published": True}, "PATCH"), "no field “published”"),
        (send(f"{model}fits/", ["pfa"]), "must be an object"),
        (send(f"{dataset}fits/outdated/", {"\ud800": 1}), "takes no fields"),
        (send(f"{model}draft/", {"kcs": {"limt": 1}}), "no field “limt”"),
        (send(f"{model}draft/", {"statistical_model": "pfa"}), "only AFM's answer"),
        (client.get(f"{dataset}leaderboard/?format=csv"), "no query parameter “format”"),
        (client.get(f"{dataset}leaderboard/csv/?format=json"), "no query parameter “format”"),
        (client.get(f"{model}curves/?kc=kc0&category=Good"), "cannot go with “category”"),
        (client.get(f"{model}curves/steps/?group=arm0"), "both or neither"),
        (client.get(f"{model}curves/steps/?split=condition"), "both or neither"),
    ):
        assert cause in refusal(response)
    for response in (
        client.get(f"{dataset}leaderboard/?format=json"),
        client.get(f"{model}curves/?kc=kc0&kc=kc1"),
        client.get(f"{model}curves/steps/?split=condition&group=arm0"),
        client.head(f"{dataset}leaderboard/?ordering=bic"),
        client.options(f"{dataset}leaderboard/"),
        client.post(f"{dataset}cancel/", {"csrfmiddlewaretoken": "sent by a form"}),
        send(f"{model}draft/", {"statistical_model": "afm"}),
    ):
        assert response.status_code == 200, response.request
