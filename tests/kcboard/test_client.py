import re
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from kcboard.client import Client, KCBoardError
from studentmodels.exporting import kc_model_file, save
from studentmodels.simulation import demo_log, write_student_steps
from tests.processes import free_port

PAGE = (Path(__file__).parents[2] / "docs/reference/client.md").read_text()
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
    assert got["advice"]["next_step"] in got["steps"][:10]
    assert set(got["advice"]["mastery"]) == set(got["values"].kc)
    frame = pd.DataFrame(
        {"step": got["steps"][:1], "correct": 0, "time": pd.Timestamp(0), "hints": float("nan")}
    )
    assert client.predict(got["run"], frame, got["steps"][:10], time=frame.time[0]) == got["advice"]
    assert got["curves"].opportunity.max() == 10
    assert (set(got["practice"].kc), got["practice"].attrs["threshold"]) == (set(got["values"].kc), 0.85)
    assert got["stuck"].student.nunique() == got["stuck"].attrs["students"] > 0
    aic = got["board"].set_index("name").aic
    assert got["comparison"].difference["aic"] == pytest.approx(aic["True skills"] - aic["Too coarse"])
    assert got["variants"].auc.is_monotonic_decreasing
    assert got["found"].aic.min() < aic["Too coarse"]
    assert dataset in set(got["pairs"].dataset) & set(got["datasets"].id)
    assert "groups_correlated" in got["means"]
    assert Path("board.csv").read_text().count("True skills") >= 1
    assert got["understood"]["rows"] == 72
    assert len(got["students"]) == len(log.students)
    assert got["draft"].attrs["figures"]["aic"] == pytest.approx(aic["True skills"])
    assert "Borrow" in set(got["draft"].name)
    assert client.suggest_splits(dataset, "Hidden difficulty", got["kc"]).edit[0]["op"] == "split"
    assert client.samples(dataset).rows.tolist() == [got["counts"]["rows"]]
    assert len(got["copied"]["kc_models"]) == 1
    pfa = got["pfa"].set_index("name").loc["True skills"]
    assert (got["mine"]["rmse_student"], got["mine"]["aic"]) == pytest.approx((pfa.rmse_student, pfa.aic))
    assert got["average"]["rmse_student"] > pfa.rmse_student
    split = client.curves(dataset, "True skills", overall=True, split="condition")
    assert split.group.nunique() > 1

    model, other = (client.model_id(dataset, name) for name in ("True skills", "Too coarse"))
    ids = {"DATASET": dataset, "MODEL": model, "OTHER": other, "STUDY": got["study"], "SEARCH": got["search"]}
    for name, value in (ids | {"RUN": got["run"]}).items():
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


def test_kc_models_are_listed_changed_exported_and_deleted(client, monkeypatch):
    dataset, other = (client.upload("answers.csv", MAPPING) for _ in range(2))
    Path("models.csv").write_text("Step Name,KC (Half)\nc0,a\nc1,a\nc2,a\n")
    client.upload_kc_models(dataset, "models.csv")
    client.wait(dataset, statistical_model="all")  # The step average on Half's rows comes after its fit.
    assert client.update_dataset(dataset, citation="Ours")["citation"] == client.dataset(dataset)["citation"]
    assert client.update_kc_model(dataset, "Half", name="Part")["name"] == "Part"
    assert client.steps_without_kc(dataset, "Part").problem.tolist() == ["c3", "c4", "c5"]
    assert "AFM" in client.provenance(dataset, "Part").methods[0]
    assert "KC (Part)" in client.export(dataset, "kc-model", "one.txt", "Part").read_text()
    assert "KC (Part)" in client.export(dataset, "kc-models", "all.txt").read_text()
    assert (client.cancel(dataset), client.retry(dataset), client.sharing(dataset)["shares"]) == (0, 0, [])

    monkeypatch.setattr("kcboard.client.kc_models._LARGEST_PAGE", 3)
    assert client.draft_steps(dataset, "Part").position.tolist() == list(range(6))
    assert client.draft_steps(dataset, "Part", search="absent").empty
    with pytest.raises(KCBoardError, match="no KC 'b'"):
        client.draft_steps(dataset, "Part", kc="b")
    (kc,) = client.draft(dataset, "Single-KC").name
    assert client.suggest_splits(dataset, "Single-KC", kc).edit.empty

    client.wait(other)
    assert [each["name"] for each in client.copy_kc_models(other, dataset, "Part")["kc_models"]] == ["Part"]
    assert len(client.copy_kc_models(other, dataset)["kc_models"]) == len(client.kc_models(dataset))
    client.delete_kc_model(dataset, "Part")
    assert "Part" not in set(client.kc_models(dataset).name)


def test_a_local_result_covers_the_rows_of_the_model_with_its_name(client):
    dataset = client.upload("answers.csv", MAPPING)
    Path("models.csv").write_text("Step Name,KC (Half)\nc0,NA\nc1,NA\nc2,007\n")
    client.upload_kc_models(dataset, "models.csv")
    client.wait(dataset)
    half, whole = (client.observations(dataset, model) for model in ("Half", None))
    assert set(half.kcs) == {"NA", "007"}

    def upload(rows, model, **options):
        predictions = rows.set_index("observation").assign(held_out_student=0.5, held_out_item=np.nan)
        result = SimpleNamespace(
            title="Coin",
            rows_of=None,
            predictions=predictions,
            log_likelihood=None,
            parameters=None,
            model=model and SimpleNamespace(name=model),
        )
        return client.upload_result(dataset, result, **options)

    coin = upload(half, "Half")
    assert [coin[key] for key in ("name", "observations", "rmse_student", "rmse_item")] == [
        "Coin",
        36,
        0.5,
        None,
    ]
    assert upload(half, "Only here", kc_model="Half")["kc_model"] == coin["kc_model"]
    assert upload(whole, "Only here")["observations"] == upload(whole, None)["observations"] == 72
    with pytest.raises(KCBoardError, match="no prediction for 36"):
        upload(half, "Only here")
    with pytest.raises(KCBoardError, match="fold_student differs"):
        upload(whole.assign(fold_student=0), None)
    sent = client.download(f"external-analyses/{coin['id']}/original/", "sent.csv")
    assert sent.read_text().splitlines()[0] == "observation,correct,fold_student,held_out_student"
    assert client.upload_predictions(dataset, sent, "File", "Half")["rmse_student"] == 0.5

    client.update_external_analysis(coin["id"], author="Ada")
    assert client.external_analysis(coin["id"])["author"] == "Ada"
    client.delete_external_analysis(coin["id"])
    assert coin["id"] not in set(client.external_analyses(dataset).id)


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
