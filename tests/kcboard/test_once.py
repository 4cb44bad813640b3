"""Repeated requests. tests/access/test_every_form.py sends each form twice."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from evaluation.datasets import uploads
from kcboard import client as python_client
from registry import credentials
from registry.models import Credential, Dataset, Submission
from tests.browser_forms import fields_of, token_of
from tests.processes import PATIENCE_SECONDS
from tests.small_files import log_file


@pytest.fixture
def browser_of_owner(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    return browser


def script_of(user):
    return Client(headers={"Authorization": f"Token {credentials.issue(user, Credential.Kind.API_TOKEN)}"})


def upload(script, key=None, **fields):
    headers = {} if key is None else {"Idempotency-Key": key}
    return script.post("/api/datasets/", {"file": log_file(), **fields}, headers=headers)


def test_a_key_acts_once_for_one_request_of_one_sender(owner, outsider):
    script = script_of(owner)
    first, second = upload(script, "a"), upload(script, "a")
    assert (second.status_code, second.json(), second["Idempotent-Replayed"]) == (202, first.json(), "true")
    assert Dataset.objects.get().file.read() == log_file().read()

    changed = log_file()
    changed.file.write(b"a")
    changed.seek(0)
    assert [upload(script, "a", **other).status_code for other in ({"name": "x"}, {"file": changed})] == [
        422
    ] * 2
    assert upload(script_of(outsider), "a").json()["owner"] == "mallory"
    assert len({upload(script).json()["id"] for _ in range(2)}) == 2

    address = f"/api/datasets/{first.json()['id']}/"
    assert [script.delete(address, headers={"Idempotency-Key": "b"}).status_code for _ in range(2)] == [
        204
    ] * 2
    Submission.objects.update(expires_at=timezone.now())
    assert script.delete(address, headers={"Idempotency-Key": "b"}).status_code == 404

    upload(script, "c")
    Credential.objects.all().delete()
    assert upload(script, "c").status_code == 401


def test_refusals_are_in_json_and_leave_the_key_free(owner, settings):
    script = script_of(owner)
    assert "255 printable" in upload(script, "k" * 256).json()["detail"]
    assert upload(script, "a", colour="red").status_code == 400
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    assert "limit of 1,000 bytes" in upload(script, "a", name="x" * 2000).json()["detail"]
    assert upload(script, "a").status_code == 202


def test_a_repeat_does_not_wait_for_ever(owner, monkeypatch):
    script = script_of(owner)
    upload(script, "a")
    Submission.objects.update(answer=None)  # As if its server had died.
    monkeypatch.setattr("kcboard.once.submissions.WAIT_SECONDS", 0)
    assert (upload(script, "a").status_code, Dataset.objects.count()) == (409, 1)


def test_a_new_token_is_shown_again_only_to_its_browser_and_is_not_stored(browser_of_owner):
    form = {"csrfmiddlewaretoken": token_of(browser_of_owner.get("/account/")), "name": "Notebook"}
    shown = [
        re.search('new-token">(\\w+)', browser_of_owner.post("/account/", form).text)[1] for _ in range(2)
    ]
    assert shown[0] == shown[1]
    assert credentials.user_of_token(shown[0])
    stored = [bytes(Submission.objects.get().answer), Submission.objects.values().get()]
    stored += [Credential.objects.values().get(), Session.objects.get().get_decoded()]
    assert shown[0] not in str(stored)
    assert form["csrfmiddlewaretoken"] not in str(stored)

    del browser_of_owner.cookies[next(name for name in browser_of_owner.cookies if "session" in name)]
    answer = browser_of_owner.post("/account/", form, follow=True)
    assert "You were signed out, so nothing was changed" in answer.text


def test_the_form_of_a_revoked_token_makes_no_other(browser_of_owner, owner):
    form = fields_of(browser_of_owner.get("/account/")) | {"name": "Notebook"}
    page = browser_of_owner.post("/account/", form)
    revoke = f"/account/tokens/{credentials.tokens_of(owner).get().pk}/revoke/"
    browser_of_owner.post(revoke, {"csrfmiddlewaretoken": token_of(page)})
    refusal = browser_of_owner.post("/account/", form)
    assert "no token was made" in refusal.text
    assert not credentials.tokens_of(owner)
    browser_of_owner.post("/account/", fields_of(refusal))
    assert credentials.tokens_of(owner).get().name == "Notebook"


def test_a_page_may_send_its_form_again_after_a_refusal_or_another_form(browser_of_owner, owner, run_jobs):
    dataset = uploads.create_dataset(owner, log_file())
    address = f"/datasets/{dataset.pk}/sharing/"
    token = token_of(browser_of_owner.get(address))

    def publish(value):
        form = {"csrfmiddlewaretoken": token, "published": value}
        page = browser_of_owner.post(f"{address}publish/", form, follow=True)
        return "once its log is imported" in page.text, Dataset.objects.get().published

    assert publish("true") == publish("true") == (True, False)
    run_jobs()
    assert [publish(value)[1] for value in ("true", "false", "true")] == [True, False, True]


def test_a_script_that_sends_the_cookie_as_its_token_acts_each_time(browser_of_owner, settings):
    browser_of_owner.get("/account/")
    token = browser_of_owner.cookies[settings.CSRF_COOKIE_NAME].value
    for _ in range(2):
        browser_of_owner.post("/datasets/new/", {"csrfmiddlewaretoken": token, "file": log_file()})
    assert Dataset.objects.count() == 2


def test_copies_that_arrive_together_act_once(server):
    with (
        httpx.Client(base_url=server.url, trust_env=False, timeout=PATIENCE_SECONDS) as browser,
        ThreadPoolExecutor(4) as pool,
    ):
        browser.get(server.sign_in_link)

        def together(address, files=None):
            form = {"csrfmiddlewaretoken": token_of(browser.get(address)), "name": "Sent together"}
            answers = pool.map(lambda _: browser.post(address, data=form, files=files), range(4))
            ((status, location, text),) = {
                (each.status_code, each.headers.get("Location"), each.text) for each in answers
            }
            return status, location, text

        assert "Copy your new token" in together("/account/")[2]
        _, dataset, _ = together("/datasets/new/", {"file": ("log.txt", log_file().read())})
        assert len(server.api("datasets/?search=Sent+together")) == 1
        assert together(f"{dataset}delete/")[:2] == (302, "/")


def test_the_client_sends_an_upload_again_when_its_answer_is_lost(server, tmp_path):
    target = urlsplit(server.url)

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def relay(listener):
        for loses_answer in (True, False):
            with (
                listener.accept()[0] as near,
                socket.create_connection((target.hostname, target.port)) as far,
            ):
                threading.Thread(target=pump, args=(near, far), daemon=True).start()
                if loses_answer:
                    far.recv(1)
                    near.shutdown(socket.SHUT_RDWR)
                else:
                    pump(far, near)

    (log := tmp_path / "log.txt").write_bytes(log_file().read())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener,), daemon=True).start()
        with python_client.Client(
            f"http://127.0.0.1:{listener.getsockname()[1]}", token=server.token
        ) as client:
            dataset = client.upload(log, name="Answer lost")
    assert [each["id"] for each in server.api("datasets/?search=Answer+lost")] == [dataset]
    server.api(f"datasets/{dataset}/", "DELETE")
