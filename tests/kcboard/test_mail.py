"""Password resets through a real SMTP server on loopback."""

import email
import email.policy
import re
import runpy
import socket
import ssl
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.contrib.auth.models import User
from django.test import Client

from tests.processes import PATIENCE_SECONDS, free_port, wait_for

ADDRESS = "ada@example.edu"


class Mailbox:
    def __init__(self, refuses=""):
        self.messages, self._refuses = [], refuses

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return "550 No such mailbox" if self._refuses == "recipient" else "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if self._refuses == "content":
            return f"554 Spam: {link_in(message)}"
        self.messages.append(message)
        return "250 OK"


@pytest.fixture
def use_mail_server(db, settings, monkeypatch):
    """Call it with a value of EMAIL_URL."""
    User.objects.create_user("ada", ADDRESS)

    def use(url):
        monkeypatch.setenv("EMAIL_URL", url)
        for name, value in runpy.run_path(str(Path(__file__).parents[2] / "kcboard/settings.py")).items():
            if "EMAIL" in name:
                setattr(settings, name, value)
        settings.EMAIL_TIMEOUT *= 10  # For a busy machine.

    return use


@pytest.fixture
def mail_server(use_mail_server, monkeypatch, tmp_path):
    """Call it to start a server that needs TLS and a password, and to point KCBoard at it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    def check_password(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"p@ss", handled=False)

    with ExitStack() as stack:

        def start(scheme="smtp+tls", password="p%40ss", certified="127.0.0.1", refuses=""):
            mailbox, port, context = Mailbox(refuses), free_port(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(certified).configure_cert(context)
            starttls = {"tls_context": context, "require_starttls": True, "auth_required": True}
            tls = starttls if scheme == "smtp+tls" else {"ssl_context": context, "auth_require_tls": False}
            server = Controller(
                mailbox, "127.0.0.1", port, server_hostname="test", authenticator=check_password, **tls
            )
            server.ready_timeout = PATIENCE_SECONDS
            server.start()
            stack.callback(server.stop)
            use_mail_server(f"{scheme}://kcboard:{password}@127.0.0.1:{port}")
            return mailbox

        yield start


def link_in(message):
    return re.search(r"http://\S+", message.get_content())[0]


def ask_for_a_link(address=ADDRESS):
    """All that the visitor sees."""
    answer = Client().post("/account/reset/", {"email": address}, follow=True)
    return answer.redirect_chain, answer.status_code, answer.text


def logged_failure(caplog):
    return wait_for(lambda: re.search("Could not send the reset e-mail.*", caplog.text))[0]


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_the_link_arrives_and_works(mail_server, client, scheme):
    mailbox = mail_server(scheme)
    ask_for_a_link()
    (message,) = wait_for(lambda: mailbox.messages)
    assert (message["To"], message["From"]) == (ADDRESS, "kcboard@127.0.0.1")
    assert client.get(link_in(message)).url.endswith("/set-password/")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"refuses": "recipient"}, "No such mailbox"),
        ({"refuses": "content"}, "Spam"),
        ({"password": "wrong"}, "credentials invalid"),
        ({"certified": "another.example.edu"}, "certificate verify failed"),
    ],
)
def test_a_refusal_is_logged_and_the_visitor_sees_none(mail_server, caplog, fault, cause):
    mailbox = mail_server(**fault)
    assert ask_for_a_link() == ask_for_a_link("nobody@example.edu")
    line = logged_failure(caplog)
    assert cause in line
    assert not re.search("[0-9a-f]{32}", line)  # The link's token.
    assert mailbox.messages == []


def test_a_silent_server_holds_up_no_request(use_mail_server, settings, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_mail_server(f"smtp://127.0.0.1:{silent.getsockname()[1]}")
        assert ask_for_a_link() == ask_for_a_link("nobody@example.edu")
        silent.settimeout(PATIENCE_SECONDS)
        with silent.accept()[0] as sender:
            sender.sendall(b"220 At last\r\n")
            assert sender.recv(100).lower().startswith(b"ehlo")  # So the answer did not wait for the sender.
        assert "closed" in logged_failure(caplog)
        caplog.clear()
        settings.EMAIL_TIMEOUT /= 1000
        ask_for_a_link()
        assert "timed out" in logged_failure(caplog)
