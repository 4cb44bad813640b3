import re
from html import unescape
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.db import connection, reset_queries, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from evaluation.analyses import service as analyses
from evaluation.comparisons.service import find_pair, start_refit
from evaluation.datasets import uploads
from evaluation.editor import service as editor
from evaluation.exports import service as exports
from evaluation.models import Analysis, Run
from evaluation.runs import asking
from jobs.models import Job
from registry import sharing
from registry.models import KCModelUpload, Role
from studentmodels.search import SearchSettings
from tests.access.conftest import MARKER, marked_log
from tests.access.routes import ANYONE, LEAST_ROLES, SIGNED_IN, least_role, routes_of
from tests.small_files import kc_file, text_file

KINDS = {"datasets": exports.DATASET_EXPORTS, "kc-models": exports.KC_MODEL_EXPORTS}
BELOW_EDITOR = ("viewer", "outsider", "anonymous")
ROLES = {"owner": Role.OWNER, "editor": Role.EDITOR, "viewer": Role.VIEWER}


def operations():
    """Each route and method. A route with a choice of export counts once for each."""
    for route, view in routes_of():
        methods = ["get", "post"]
        if hasattr(view, "cls"):
            offered = getattr(view, "actions", None) or dir(view.cls)
            methods = [each for each in ("get", "post", "put", "patch", "delete") if each in offered]
        for kind in KINDS[route.split("/")[1]] if "<slug:kind>" in route else [""]:
            yield from ((route.replace("<slug:kind>", kind), method.upper()) for method in methods)


def url_of(route, ids):
    subject = route.lstrip("^").removeprefix("api/").split("/")[0]
    values = {"pk": ids.get(subject, 0), "job_id": 1, "extension": "csv", "user": "viewer", "table": "kcs"}
    values["number"] = values["student_number"] = 1
    filled = re.sub(
        r"\(\?P<(\w+)>.*?\)|<(?:\w+:)?(\w+)>", lambda at: str(values.get(at[1] or at[2], "x")), route
    )
    return "/" + re.sub(r"^[/^]|[$\\]", "", filled)


def ask(client, method, url):
    """The response, all of its text, and whether it wrote to the database. What it wrote is undone."""
    cookies = dict(client.cookies)
    reset_queries()  # Once the log is full, nothing more would be captured.
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        response = client.generic(method, url)
        text = f"{response.headers} {response.getvalue().decode(errors='replace')}"
        transaction.set_rollback(True)
    client.cookies.update(cookies)
    return response, text, any(each["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for each in queries)


def outcome(response):
    if response.status_code == 401 or response.get("Location", "").startswith("/sign-in/?next="):
        return "sign in"
    return {403: "refused", 404: "not found", 405: "no such method"}.get(response.status_code, "allowed")


def expected(route, method, visitor, published):
    least = SIGNED_IN if route == "/" and not published else least_role(route, method)
    role = ROLES.get(visitor, Role.PUBLIC if published else 0)
    if least == ANYONE or (visitor != "anonymous" if least == SIGNED_IN else role >= least):
        return "allowed"
    return "sign in" if visitor == "anonymous" else "refused" if role else "not found"


def dead_ends(page, visitor, published):
    """What a page offers that this visitor may not use."""
    links = {urlsplit(unescape(url)).path for url in re.findall(r'(?:href|action|data-url)="(/[^"]*)', page)}
    routes = {resolve(link).route or "/" for link in links if not link.startswith("/static/")}
    dead = {route for route in routes if expected(route, "GET", visitor, published) != "allowed"}
    posts = [form for form in re.findall(r'<form[^>]*method="post"[^>]*>', page) if "/sign-out/" not in form]
    return dead | set(posts if visitor in BELOW_EDITOR and "<button" in page else ())


def test_every_url_has_a_listed_role():
    assert {route for route, _ in operations()} == LEAST_ROLES.keys()


@pytest.mark.parametrize("lab", [2], indirect=True)
@pytest.mark.parametrize(
    "published", [pytest.param(False, marks=pytest.mark.slow), True], ids=["private", "published"]
)
@pytest.mark.one_database
def test_each_visitor_reaches_what_their_role_allows(lab, published):
    sharing.publish(lab.dataset, published)
    wrong, marked = [], set()
    for route, method in operations():
        least, url = least_role(route, method), url_of(route, lab.ids)
        for visitor, client in lab.clients.items():
            response, text, wrote = ask(client, method, url)
            found, wanted = outcome(response), expected(route, method, visitor, published)
            if route.startswith("account/") and found == "not found":
                found = wanted  # These users have no password or token, and there is no mail server.
            if found not in (wanted, "no such method") or response.status_code >= 500:
                wrong.append(f"{visitor}: {method} {url} is {found} ({response.status_code}), not {wanted}")
            if wrote and wanted != "allowed":
                wrong.append(f"{visitor}: {method} {url} wrote to the database")
            if MARKER in text:
                marked.add((visitor, route))
            if method == "GET" and found == "allowed" and isinstance(least, Role):
                if response.status_code != 200:
                    wrong.append(f"{visitor}: {url} answers {response.status_code}")
                if "text/html" in response["Content-Type"]:
                    assert "default-src 'self'" in response["Content-Security-Policy"]
                    wrong += [
                        f"{visitor}: {url} offers {each}" for each in dead_ends(text, visitor, published)
                    ]
    assert wrong == []
    assert {visitor for visitor, _ in marked} == {"owner", "editor"}
    assert len({route for visitor, route in marked if visitor == "editor"}) > 25


def leaks(lab, ids, asked=None):
    """Who finds the marker in some answer about these subjects, with where. URLs in `asked` are skipped."""
    found, asked = {}, set() if asked is None else asked
    for route, method in operations():
        url = url_of(route, ids)
        if (
            method == "GET"
            and LEAST_ROLES[route] in (SIGNED_IN, Role.PUBLIC, Role.VIEWER)
            and url not in asked
        ):
            asked.add(url)
            for visitor in ("editor", *BELOW_EDITOR):
                response, text, _ = ask(lab.clients[visitor], "GET", url)
                assert response.status_code < 500
                if MARKER in text:
                    found.setdefault(visitor, []).append(url)
    return found


@pytest.mark.one_database
@pytest.mark.slow
def test_what_one_student_met_is_not_named_through_found_edited_or_copied_models(lab, run_jobs):
    sharing.publish(lab.dataset, True)
    parity = lab.dataset.kc_models.get(name="Parity")
    editor.save(parity, [{"op": "merge", "kcs": ["kc1", f"{MARKER} kc"], "name": "odd"}], name="Edited")
    second = analyses.start(lab.dataset, SearchSettings("Unique-step", moves="merge", honest_gain=False))
    run_jobs()
    for search in (lab.ids["searches"], second.number):
        assert MARKER in lab.clients["editor"].get(f"/api/searches/{search}/").text
    asked = set()
    for model in lab.dataset.kc_models.exclude(name="Thirds"):
        found = leaks(lab, lab.ids | {"kc-models": model.pk, "searches": second.number}, asked)
        assert found.keys() == {"editor"}, (model.name, found)
        assert f"/api/kc-models/{model.pk}/export/q-matrix/" in found["editor"]

    # The viewer has a log with the same steps, and the marker nowhere but in their names.
    text = marked_log().read().decode().replace(f"{MARKER} kc", "x").replace(f"{MARKER} bare", "other")
    own = uploads.create_dataset(User.objects.get(username="viewer"), text_file(text, "own.txt"))
    run_jobs()
    body = {"kc_models": [parity.pk, lab.dataset.kc_models.get(name="Edited").pk]}
    copy = lab.clients["viewer"].post(f"/api/datasets/{own.pk}/kc-models/copy/", body, "application/json")
    assert (copy.status_code, MARKER in copy.text) == (202, False)
    assert [model["matched_steps"] for model in copy.json()["kc_models"]] == [6, 6]


@pytest.mark.one_database
def test_errors_are_for_editors(lab):
    sharing.publish(lab.dataset, True)
    thirds = lab.dataset.kc_models.get(name="Thirds")
    start_refit(find_pair(lab.dataset, lab.ids["kc-models"], thirds.pk))
    asking.fit_board(lab.dataset, "pfa")
    failed = {"state": Job.State.FAILED, "error": f"Line 2 has {MARKER}."}
    Job.objects.exclude(dataset=lab.dataset).exclude(run__statistical_model="afm").update(**failed)
    KCModelUpload.objects.update(report=None, job=Job.objects.create(**failed))
    Analysis.objects.update(summary=None)
    pair = f"datasets/{lab.dataset.pk}/compare/?a={lab.ids['kc-models']}&b={thirds.pk}"
    for url in (f"/{pair}", f"/api/{pair}"):
        assert MARKER in lab.clients["editor"].get(url).text
        assert "Only editors can see the cause" in lab.clients["viewer"].get(url).text
    assert leaks(lab, lab.ids).keys() == {"editor"}

    Run.objects.all().delete()
    Job.objects.exclude(dataset=lab.dataset).update(**failed)
    assert leaks(lab, lab.ids).keys() == {"editor"}


@pytest.mark.parametrize("state", [Job.State.WAITING, Job.State.FAILED])
@pytest.mark.one_database
def test_an_unfinished_import_is_for_editors(lab, owner, state):
    dataset = uploads.create_dataset(owner, marked_log(), name="Later")
    file = kc_file()
    file.name = f"{MARKER}.txt"
    uploads.add_kc_models(dataset, file)
    Job.objects.filter(dataset=dataset).update(state=state, error=MARKER * (state == Job.State.FAILED))
    lab.share(dataset)
    assert leaks(lab, lab.ids | {"datasets": dataset.pk}).keys() == {"editor"}


@pytest.mark.one_database
def test_a_samples_filters_and_parent_are_for_editors(lab, run_jobs):
    type(lab.dataset).objects.update(name=MARKER)
    sample = lab.add_sample()
    type(sample).objects.filter(pk=sample.pk).update(name="Cleaned", published=True)
    sharing.unshare(lab.dataset, "viewer")
    lab.share(sample)
    run_jobs()
    ids = {"datasets": sample.pk, "kc-models": sample.kc_models.get(name="Parity").pk}
    assert leaks(lab, ids).keys() == {"editor"}
