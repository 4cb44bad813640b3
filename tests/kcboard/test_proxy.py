"""KCBoard behind deploy/nginx.conf."""

from urllib.parse import urlsplit

import psutil
import pytest

from tests.kcboard.nginx import HOST, behind_nginx
from tests.processes import Server, free_port, wait_for


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    limits = {"KCBOARD_MAX_UPLOAD_BYTES": "1000", "KCBOARD_WORKERS": "0"}
    server = Server(tmp_path_factory.mktemp("web"), KCBOARD_ALLOWED_HOSTS=HOST, **limits)
    try:
        yield server.start()
    finally:
        server.kill()


@pytest.fixture(scope="module")
def proxied(web, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    with behind_nginx(program("nginx"), urlsplit(web.url).port, folder) as (client, _):
        yield client


def test_the_proxy_redirects_to_https_and_logs_no_link_even_while_kcboard_is_down(program, tmp_path):
    link = "/sign-in/?key=still-unused"
    with behind_nginx(program("nginx"), free_port(), tmp_path) as (client, plain):
        assert client.get(plain + link).headers["Location"] == f"https://{HOST}{link}"
        assert client.get(link).status_code == 502
        client.get("/")  # By now, nginx has logged the request before.
    assert "still-unused" not in (tmp_path / "nginx.log").read_text()


@pytest.mark.parametrize("states_its_length", [True, False])
def test_an_oversized_upload_always_gets_413_and_leaves_no_connection(web, proxied, states_its_length):
    chunks = [bytes(2**18)] * 32

    def upload():
        body = b"".join(chunks) if states_its_length else iter(chunks)
        return proxied.post("/api/datasets/", content=body).status_code

    assert [upload() for _ in range(40)] == [413] * 40
    wait_for(lambda: {each.status for each in web.process.net_connections()} == {psutil.CONN_LISTEN})


@pytest.mark.parametrize(
    ("query", "status"),
    [("a" * 8000, 302), ("&" * 5000, 302), ("&" * 8000, 400), ("a" * 9000, 414)],
    ids=lambda value: str(value)[:3],
)
def test_a_long_query_is_never_a_bad_gateway(proxied, query, status):
    assert proxied.get(f"/queue/?q={query}").status_code == status  # The way to sign in repeats the query.
