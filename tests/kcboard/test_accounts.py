import http.client
import re
import subprocess
import sys
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from kcboard.accounts import attempts
from kcboard.accounts.sign_in import sign_in_path
from registry.credentials import Kind, issue, local_owner, tokens_of, user_of_token
from tests.processes import free_port, wait_for

PASSWORD = "seven green otters"


@pytest.fixture(autouse=True)
def commands_that_skip_migrating(monkeypatch):
    for command in ("user", "token"):
        monkeypatch.setattr(f"kcboard.management.commands.{command}.migrate", lambda: None)


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada", "ada@example.edu", PASSWORD)


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()


def choose(text, password=PASSWORD):
    client = Client()
    form = client.get(re.search(r"/account/reset/\S+", text)[0]).url
    return client.post(form, {"new_password1": password, "new_password2": password})


def sign_in(name="ada", password=PASSWORD, address="127.0.0.1"):
    return Client(REMOTE_ADDR=address).post("/sign-in/", {"username": name, "password": password})


def test_a_link_sets_a_good_password_once_and_the_form_then_appears(db, client):
    printed = run("user", "add", "grace")
    assert "too common" in choose(printed, "password").text
    assert 'type="password"' not in client.get("/sign-in/").text
    assert choose(printed).url == "/"
    assert "has been used" in client.get(printed.split()[-1], headers={"Host": "localhost"}).text
    assert 'type="password"' in client.get("/sign-in/").text
    assert sign_in("Grace").url == "/"
    assert client.get(sign_in_path("wrong")).status_code == 403
    assert client.get(sign_in_path(issue(local_owner(), Kind.SIGN_IN))).url == "/"
    assert client.get("/account/password/").status_code == 404


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["user", "add", "ADA"], "already"),
        (["user", "add", "a b"], "valid username"),
        (["user", "add", "b", "--email", "b"], "valid email"),
        (["user", "add", "Owner"], "local owner"),
        (["user", "reset", "nobody"], "no account"),
        (["token", "--name", "x" * 101], "at most 100"),
    ],
)
def test_commands_explain_refusals(ada, arguments, message):
    with pytest.raises(CommandError, match=message):
        run(*arguments)


def test_disabling_ends_every_way_in_and_enabling_revives_none(ada, client):
    client.force_login(ada)
    token, link = issue(ada, Kind.API_TOKEN), run("user", "reset", "ada").split()[-1]
    run("user", "disable", "ada")
    assert client.get("/account/").status_code == 302
    printed = run("user", "enable", "ada")
    assert client.get("/account/").status_code == 302
    assert user_of_token(token) is None
    assert "has been used" in Client().get(link).text
    assert choose(printed).url == "/"


def test_guesses_at_a_name_are_limited_for_a_while(ada, monkeypatch):
    for guess in range(attempts.PER_NAME):
        assert "is wrong" in sign_in("ADA", "guess", f"192.0.2.{guess}").text
        sign_in(password="")
    assert "for this account. Try again in 15 minutes" in sign_in().text
    later = timezone.now() + attempts.WINDOW
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert sign_in().url == "/"


def test_guesses_from_an_address_are_limited_and_successes_do_not_count(ada):
    for guess in range(attempts.PER_ADDRESS):
        assert sign_in().url == "/"
        sign_in(f"name{guess}")
    assert "from your address" in sign_in().text
    assert sign_in(address="192.0.2.1").url == "/"


def test_changing_the_password_needs_the_old_one(ada, client):
    client.force_login(ada)
    new = {"new_password1": "nine red herons", "new_password2": "nine red herons"}
    assert "incorrectly" in client.post("/account/password/", new | {"old_password": "no"}).text
    assert client.post("/account/password/", new | {"old_password": PASSWORD}).url == "/account/"
    assert sign_in(password="nine red herons").url == "/"


def test_reset_by_email_needs_a_mail_server(ada, client, settings, mailoutbox):
    assert client.get("/account/reset/").status_code == 404
    settings.SENDS_EMAIL, settings.SITE_URL = True, "https://lab.example.edu"
    ada.set_unusable_password()  # As when the first link has expired.
    ada.save()
    for _ in range(attempts.PER_NAME + 1):
        response = client.post("/account/reset/", {"email": ada.email})
    assert "Too many attempts" in response.text
    assert wait_for(lambda: len(mailoutbox) == attempts.PER_NAME)
    assert "https://lab.example.edu/account/reset/" in mailoutbox[0].body
    assert choose(mailoutbox[0].body).url == "/"


def test_a_token_is_shown_once_and_revoked_by_its_owner_alone(ada, outsider, client):
    client.force_login(ada)
    secret = client.post("/account/", {"name": "<b>Notebook"}).context["secret"]
    assert user_of_token(secret) == ada
    page = client.post("/account/", {"name": "<b>Notebook"}).text
    assert "&lt;b&gt;Notebook" in page
    assert secret not in page
    revoke = f"/account/tokens/{tokens_of(ada).get().pk}/revoke/"
    client.force_login(outsider)
    assert client.post(revoke).status_code == 404
    client.force_login(ada)
    client.post(revoke)
    assert user_of_token(secret) is None


def test_the_token_command_takes_a_name(db):
    run("token", "--name", "Laptop")
    assert tokens_of(local_owner()).get().name == "Laptop"


def test_the_deployment_check_is_clean_with_https(own_server):
    command = [sys.executable, "-m", "django", "check", "--deploy", "--settings", "kcboard.settings"]
    environment = own_server.environment | {"KCBOARD_HTTPS": "true"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "no issues (0 silenced)" in done.stdout, done.stderr


@pytest.mark.parametrize(("proxy", "status"), [("127.0.0.1", 200), ("192.0.2.1", 301)])
@pytest.mark.slow
def test_only_the_proxy_can_say_that_a_request_is_secure(own_server, proxy, status):
    own_server.environment |= {
        "KCBOARD_HTTPS": "true",
        "KCBOARD_TRUSTED_PROXY": proxy,
        "KCBOARD_WORKERS": "0",
    }
    port = free_port()
    own_server.spawn("kcboard", "serve", "--port", str(port))
    wait_for(lambda: "https://" in own_server.output.read_text())
    assert "key=" not in own_server.output.read_text()  # Others may read a lab server's log.
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/sign-in/", headers={"X-Forwarded-Proto": "https"})
    response = connection.getresponse()
    connection.close()
    assert (response.status, "Strict-Transport-Security" in response.headers) == (status, status == 200)
