import re
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from kcboard.client import Client, KCBoardError
from studentmodels.exporting import kc_model_file, save
from studentmodels.simulation import demo_log, write_student_steps
from tests.processes import free_port

PAGE = (Path(__file__).parents[2] / "docs" / "client.md").read_text()
MAPPING = {"student": "who", "item": "card", "outcome": "ok"}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    rows = [f"s{who},c{card},{int((who + card) % 3 > 0)}\n" for who in range(12) for card in range(6)]
    Path("answers.csv").write_text("who,card,ok\n" + "".join(rows))


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("KCBOARD_URL", server.url)
    monkeypatch.setenv("KCBOARD_TOKEN", server.token)
    with Client() as connected:
        before = {each["id"] for each in connected.get("datasets/")}
        yield connected
        for dataset in {each["id"] for each in connected.get("datasets/")} - before:
            connected.delete(dataset)


def test_the_examples_run_as_written(client, server, program, monkeypatch, capsys):
    log = demo_log()
    write_student_steps(log, "log.txt")
    save(kc_model_file(log, [log.kc_model("Too fine")]), "my-models.txt")
    got = {}
    for example in blocks("py"):
        exec(example, got)
    got["client"].close()
    dataset, printed = got["dataset"], capsys.readouterr()

    assert printed.out.startswith("404 ")
    assert f"Dataset {dataset}" in printed.err
    assert len(got["board"]) == len(got["pfa"]) == len(got["by_bic"]) > 2
    assert got["pfa"].attrs["statistical_model"] == "pfa"
    assert got["by_bic"].query("group == group.min()").bic.is_monotonic_increasing
    assert set(got["curves"].kc) == set(got["values"].kc)
    assert got["curves"].opportunity.max() == 10
    aic = got["board"].set_index("name").aic
    assert got["comparison"].difference["aic"] == pytest.approx(aic["True skills"] - aic["Too coarse"])
    assert got["variants"].auc.is_monotonic_decreasing
    assert got["found"].aic.min() < aic["Too coarse"]
    assert dataset in set(got["pairs"].dataset) & set(got["datasets"].id)
    assert "groups_correlated" in got["means"]
    assert Path("board.csv").read_text().count("True skills") >= 1
    split = client.curves(dataset, "True skills", overall=True, split="condition")
    assert split.group.nunique() > 1

    model, other = (client.model_id(dataset, name) for name in ("True skills", "Too coarse"))
    ids = {"DATASET": dataset, "MODEL": model, "OTHER": other, "STUDY": got["study"], "SEARCH": got["search"]}
    for name, value in ids.items():
        monkeypatch.setenv(name, str(value))
    strict = f'curl() {{ {program("curl")} --fail-with-body -sS "$@"; }}\n'
    shell = subprocess.run(["sh", "-ec", strict + "".join(blocks("sh"))], capture_output=True, text=True)
    assert shell.returncode == 0, shell.stderr + shell.stdout[-500:]
    assert dataset not in set(client.datasets().id)


def test_names_stay_text_and_models_on_different_rows_are_refitted(client):
    dataset = client.upload("answers.csv", MAPPING)
    client.wait(dataset)
    rows = [f"c{card},{'NA' if card % 2 else '007'},{'k' if card else ''}\n" for card in range(6)]
    Path("models.csv").write_text("Step Name,KC (007),KC (NA)\n" + "".join(rows))
    client.upload_kc_models(dataset, "models.csv")
    ids = client.wait(dataset).set_index("name").id

    assert set(client.model_values(dataset, "007").kc) == {"NA", "007"}
    assert set(client.curves(dataset, ids["007"], kc=["NA"]).kc) == {"NA"}
    assert client.compare(dataset, "007", "NA").attrs["shared_observations"] == 60
    with pytest.raises(KCBoardError, match=r"no KC model '7'.*'007'"):
        client.curves(dataset, "7")
    with pytest.raises(KCBoardError, match="nonsense") as refusal:
        client.leaderboard(dataset, ordering="nonsense")
    assert refusal.value.status == 400


def test_a_failed_import_raises_its_cause(client):
    dataset = client.upload("answers.csv", MAPPING | {"item": "absent"})
    with pytest.raises(KCBoardError, match=r"not imported.*absent"):
        client.wait(dataset)


def test_a_failed_fit_warns_and_a_wait_can_time_out(monkeypatch):
    job = {"kind": "fit", "name": "Big", "state": "failed", "progress": 0, "error": "Out of memory."}
    board = {"pending": 0, "results": [], "jobs": [job]}
    monkeypatch.setattr(Client, "get", lambda *_, **__: board)
    with Client() as client:
        with pytest.warns(UserWarning, match="Big has no result. Out of memory"):
            client.wait(1)
        board["pending"] = 1
        with pytest.raises(KCBoardError, match="has not finished after 0 s"):
            client.wait(1, timeout=0)


def test_a_refused_download_keeps_the_file(client):
    Path("board.csv").write_text("kept")
    with pytest.raises(KCBoardError):
        client.download("datasets/999999/leaderboard/csv/", "board.csv")
    assert Path("board.csv").read_text() == "kept"


@pytest.mark.parametrize("token", ["secret", "secret\nline", "secreté", ""])
def test_a_wrong_token_is_explained_and_never_shown(server, token):
    with pytest.raises(KCBoardError, match="KCBOARD_TOKEN") as refusal, Client(server.url, token) as client:
        client.datasets()
    assert "secret" not in repr(refusal.value) + repr(Client(server.url, "secret"))


def test_a_server_that_is_down_or_silent():
    with pytest.raises(KCBoardError, match="Is the server running"):
        Client(f"http://127.0.0.1:{free_port()}", "secret").datasets()
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(KCBoardError, match="not answer"):
        Client(f"http://127.0.0.1:{silent.getsockname()[1]}", "secret", timeout=0.1).datasets()


def test_a_redirect_is_not_followed(server):
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307)
            self.send_header("Location", f"{server.url}/api/datasets/")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirect) as front:
        threading.Thread(target=front.handle_request, daemon=True).start()
        with pytest.raises(KCBoardError, match="redirects to"):
            Client(f"http://127.0.0.1:{front.server_port}", server.token).datasets()


@pytest.mark.parametrize("name", ["..", "../..", "", "a?b"])
def test_a_name_cannot_turn_unsharing_into_deleting(client, name):
    with pytest.raises(KCBoardError, match="is not a username"):
        client.unshare(1, name)
