"""The real web server, around an application whose slow requests end when the test says so."""

import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead

import pytest
from waitress import wasyncore

from kcboard.serving import pausing, pools
from kcboard.serving.web_server import web_server
from kcboard.serving.weights import Weight, weight_of
from tests.access.routes import LEAST_ROLES
from tests.processes import wait_for

VALUES, EXPORT = "/api/kc-models/1/values/", "/api/kc-models/1/export/student-steps/"


class Site:
    def __init__(self, stack):
        self.stack, self.started, self.may_end = stack, [], threading.Event()

    def __call__(self, environment, start_response):
        self.started.append(path := environment["PATH_INFO"])
        start_response("200 OK", [])
        if path == EXPORT:
            return iter(lambda: bytes(2**20), None)
        if path == VALUES and environment["REMOTE_ADDR"] == "192.0.2.1":
            self.may_end.wait(60)
        return [b"done"]

    def ask(self, path, visitor="192.0.2.1"):
        """`visitor` is only the address that the proxy would report."""
        connection = self.stack.enter_context(closing(HTTPConnection("127.0.0.1", self.port, timeout=60)))
        connection.request("GET", path, headers={"X-Forwarded-For": visitor})
        return connection


@pytest.fixture
def site(settings, caplog):
    settings.HTTPS = True
    with ExitStack() as stack:
        site, listener = Site(stack), socket.create_server(("127.0.0.1", 0))
        server, site.port = web_server(site, listener), listener.getsockname()[1]
        server.adj.asyncore_loop_timeout = 0.01
        (loop := threading.Thread(target=server.run, daemon=True)).start()
        yield site
        site.may_end.set()
    wait_for(lambda: not server.active_channels, pause=0.01)
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
    loop.join()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


def test_paused_downloads_leave_threads_for_everything_else(site):
    for _ in range(20):
        site.ask(EXPORT)
    wait_for(lambda: site.started.count(EXPORT) == 2)
    assert site.ask("/health/").getresponse().read() == b"done"
    assert site.ask("/kc-models/1/curves/").getresponse().read() == b"done"
    assert site.ask("/kc-models/1/values.csv", "192.0.2.2").getresponse().read() == b"done"
    assert site.started.count(EXPORT) == 2


def test_a_paused_download_is_cut_off_once_another_waits(site, monkeypatch):
    monkeypatch.setattr(pausing, "LONGEST_PAUSE_SECONDS_WHILE_OTHERS_WAIT", 0.05)
    for _ in range(2):
        site.ask(EXPORT)
    wait_for(lambda: site.started.count(EXPORT) == 2)
    assert site.ask("/kc-models/1/values.csv").getresponse().read() == b"done"


def test_a_download_that_is_cut_off_does_not_look_whole(site, monkeypatch):
    response = site.ask(EXPORT).getresponse()
    monkeypatch.setattr(pausing, "LONGEST_PAUSE_SECONDS", -1)
    with pytest.raises((IncompleteRead, ConnectionError)):
        wait_for(lambda: not response.read(2**20), pause=0.01)


def test_heavy_requests_take_turns_and_too_many_are_refused(site):
    waiting = [site.ask(VALUES) for _ in range(pools.MOST_REQUESTS_OF_ONE_ADDRESS)]
    # Connections are accepted in order, so the server has read those once it has answered this one.
    assert site.ask("/health/").getresponse().read() == b"done"
    wait_for(lambda: site.started.count(VALUES) == 2)
    refusal = site.ask(VALUES).getresponse()
    assert (refusal.status, refusal.headers["Retry-After"]) == (429, "10")
    assert b"Try again" in refusal.read()
    assert site.ask(VALUES, "192.0.2.2").getresponse().read() == b"done"
    assert site.started.count(VALUES) == 3
    site.may_end.set()
    assert {connection.getresponse().read() for connection in waiting} == {b"done"}


def test_a_request_is_dropped_if_its_client_left_while_it_waited(site):
    running = [site.ask(VALUES) for _ in range(2)]
    wait_for(lambda: site.started.count(VALUES) == 2)
    site.ask("/kc-models/1/curves/").close()
    assert site.ask("/health/").getresponse().read() == b"done"
    last = site.ask(VALUES)
    site.may_end.set()
    assert {connection.getresponse().read() for connection in (*running, last)} == {b"done"}
    assert "/kc-models/1/curves/" not in site.started


@pytest.mark.parametrize(
    ("weight", "method", "routes"),
    [
        (
            Weight.LIGHT,
            "GET",
            """health/ sign-in/ datasets/<int:pk>/ datasets/<int:pk>/leaderboard.tex api/queue/
            api/datasets/<int:pk>/leaderboard/csv/ datasets/<int:pk>/export/original/
            api/datasets/<int:pk>/kc-models/""",
        ),
        (
            Weight.HEAVY,
            "GET",
            """kc-models/<int:pk>/curves/ api/kc-models/<int:pk>/values/ kc-models/<int:pk>/practice/steps/
            datasets/<int:pk>/compare/ api/datasets/<int:pk>/compare-student-models/ agreement/""",
        ),
        (
            Weight.HEAVY,
            "POST",
            """api/kc-models/<int:pk>/draft/ api/datasets/<int:pk>/kc-models/ datasets/<int:pk>/kc-models/new/
            api/datasets/<int:pk>/external-analyses/ api/datasets/<int:pk>/samples/preview/""",
        ),
        (
            Weight.DOWNLOAD,
            "GET",
            """kc-models/<int:pk>/export/pairs/ runs/<int:pk>/predictions/ api/runs/<int:pk>/model/
            api/datasets/<int:pk>/observations/ api/kc-models/<int:pk>/practice/mastery.csv""",
        ),
    ],
    ids=["light", "heavy", "heavy to post", "download"],
)
def test_the_weights_of_routes(weight, method, routes):
    for route in routes.split():
        assert route in LEAST_ROLES
        assert weight_of(method, "/" + route.replace("<int:pk>", "1")) == weight, route
