"""`rediss://`, against a real Redis with certificates made for the test."""

import httpx
import pytest
import trustme

from kcboard import environment
from tests.processes import wait_for
from tests.services import Redis


@pytest.fixture
def broker(program, tmp_path):
    program(Redis.program)
    with Redis(tmp_path) as service:
        yield service


@pytest.mark.slow
def test_the_server_and_a_worker_talk_only_to_a_redis_that_proves_its_name(laptop, broker, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    url = broker.serve_tls(authority.issue_cert("another.example.edu"))
    laptop.environment |= {"CELERY_BROKER_URL": f"{url}?ssl_ca_certs={tmp_path / 'ca.pem'}"}
    assert "IP address mismatch" in refusals(laptop)

    broker.serve_tls(authority.issue_cert("127.0.0.1"))
    wait_for(lambda: broker_works(laptop))
    wait_for(lambda: any(client["cmd"] == "brpop" for client in broker.client.client_list()))


@pytest.mark.slow
def test_a_bare_url_refuses_an_unknown_authority(laptop, broker):
    laptop.environment["CELERY_BROKER_URL"] = broker.serve_tls(trustme.CA().issue_cert("127.0.0.1"))
    assert "unable to get local issuer certificate" in refusals(laptop)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "ssl_cert_reqs=required&ssl_check_hostname=true"),
        ("?ssl_check_hostname=false", "ssl_cert_reqs=required&ssl_check_hostname=false"),
        ("?ssl_cert_reqs=CERT_NONE", "ssl_cert_reqs=CERT_NONE&ssl_check_hostname=false"),
    ],
)
def test_the_urls_own_options_win(query, expected):
    assert environment.broker(f"rediss://:p%40ss@host/0{query}") == f"rediss://:p%40ss@host/0?{expected}"


def broker_works(server):
    return httpx.get(f"{server.url}/health/", trust_env=False).json()["broker"]


def refusals(server):
    """Starts the server and a worker, and returns their log once both have refused the certificate."""
    server.start().spawn("celery", "-A", "kcboard", "worker")
    assert not broker_works(server)
    for line in ("Cannot connect to rediss://", "ssl_ca_certs in CELERY_BROKER_URL"):
        wait_for(lambda line=line: line in server.output.read_text(), seconds=60)
    return server.output.read_text()
