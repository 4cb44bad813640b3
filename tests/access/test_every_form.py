import re
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, reset_queries, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.access.forms import FORMS, PASSWORD
from tests.access.routes import ANYONE, LEAST_ROLES, routes_of
from tests.access.test_every_url import ask, url_of
from tests.browser_forms import fields_of, token_of


@pytest.fixture
def lab_with_passwords(lab, settings):
    settings.SENDS_EMAIL = True
    lab.dataset.owner.set_password(PASSWORD)
    lab.dataset.owner.save()
    return lab


class Tab:
    """The owner's browser, with a form filled in."""

    def __init__(self, lab, route):
        self.lab, self.form = lab, FORMS[route]
        self.browser = lab.clients["owner"] = Client(enforce_csrf_checks=True)
        self.browser.force_login(lab.dataset.owner)
        self.action = self.form.prepare(lab) or url_of(route, lab.ids)
        self.page = self.action
        if (page := self.browser.get(self.page)).status_code == 405 or route == "sign-in/":
            page = self.browser.get("/account/")
            self.page = "/account/"
        self.fields = (
            {"csrfmiddlewaretoken": token_of(page)} | fields_of(page, self.action) | self.form.fields
        )

    def send(self, **headers):
        """The answer, and the tables that were written."""
        fields = {name: each(self.lab) if callable(each) else each for name, each in self.fields.items()}
        reset_queries()
        with CaptureQueriesContext(connection) as queries:
            response = self.browser.post(self.action, fields, headers=headers)
        writes = (re.match(r'(?:INSERT INTO|UPDATE|DELETE FROM) "(\w+)"', each["sql"]) for each in queries)
        return response, {each[1] for each in writes if each} - {"registry_submission"}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def faults_when_sent_twice(tab, route):
    cookies = {name: cookie.value for name, cookie in tab.browser.cookies.items()}
    first, written = tab.send()
    if not route.startswith(("sign-", "account/")):
        written -= {"django_session", "registry_usage"}  # A refusal writes these too.
    if first.status_code != (200 if route == "account/" else 302) or bool(written) != tab.form.changes:
        yield f"the listed fields did not act: {first.status_code}, {written}"
    session = tab.browser.cookies[settings.SESSION_COOKIE_NAME].value
    for when in ("after the first answer", "with the first answer dropped"):
        second, written = tab.send()
        if written:
            yield f"acted again {when}: {written}"
        ends = [(each.status_code, each.get("Location"), each.content) for each in (first, second)]
        if ends[0] != ends[1] or tab.browser.cookies[settings.SESSION_COOKIE_NAME].value != session:
            yield f"ended elsewhere {when}: {second}"
        tab.browser.cookies.load(cookies)


def faults_after_the_session(tab):
    Session.objects.all().delete()
    token = tab.fields["csrfmiddlewaretoken"] = token_of(tab.browser.get("/sign-in/"))
    for headers, page in (({}, "/"), ({"Referer": f"http://testserver{tab.page}"}, tab.page)):
        response, written = tab.send(**headers)
        if written or parse_qs(urlsplit(response.get("Location", "")).query).get("next") != [page]:
            yield f"with no session, it wrote {written} and led to {response}"
            return
    fields = {"csrfmiddlewaretoken": token, **FORMS["sign-in/"].fields}
    if (landing := tab.browser.post(response["Location"], fields, follow=True)).status_code != 200:
        yield f"signing in again led to {landing}"


@pytest.mark.parametrize("lab", [2], indirect=True)
@pytest.mark.one_database
def test_every_form_acts_once_and_survives_the_end_of_its_session(lab_with_passwords):
    lab, wrong = lab_with_passwords, []
    owner = lab.clients["owner"]
    owner.force_login(lab.dataset.owner)
    pages = {route for route, _ in routes_of() if not route.startswith("api/")}
    unlisted = [each for each in pages - FORMS.keys() if "<slug:kind>" not in each]
    posted_to = [each for each in unlisted if ask(owner, "POST", url_of(each, lab.ids))[0].status_code != 405]
    assert not FORMS.keys() - pages
    for route in FORMS:
        with undone():
            tab = Tab(lab, route)
            with undone():
                wrong += [f"{route}: {fault}" for fault in faults_when_sent_twice(tab, route)]
            if LEAST_ROLES[route] != ANYONE:
                wrong += [f"{route}: {fault}" for fault in faults_after_the_session(tab)]
    wrong += [f"{route} takes a POST: list it in forms.py, or use require_safe" for route in posted_to]
    assert not wrong, "\n".join(wrong)


def test_every_posted_form_has_the_token_that_identifies_it():
    templates = (Path(__file__).parents[2] / "templates").rglob("*.html")
    pattern = re.compile(r'<form[^>]*method="post".*?</form>', re.DOTALL)
    forms = [form for path in templates for form in pattern.findall(path.read_text(encoding="utf-8"))]
    assert len(forms) > 30
    assert [form for form in forms if "{% csrf_token %}" not in form] == []
