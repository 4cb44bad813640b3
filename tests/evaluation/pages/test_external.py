import io

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.boards import leads
from evaluation.boards import service as boards
from evaluation.comparisons import service as comparisons
from evaluation.datasets import deletion
from evaluation.models import Run
from evaluation.runs import asking
from evaluation.runs.results import load_result
from studentmodels.fitting.schemes import SCHEMES
from tests.external_analyses import add_coin_flips


def observations(client, dataset, **query):
    answer = client.get(f"/api/datasets/{dataset.pk}/observations/", query)
    return pd.read_csv(io.BytesIO(answer.getvalue()))


def send(client, dataset, table, **fields):
    file = SimpleUploadedFile("mine.csv", table.to_csv(index=False).encode())
    return client.post(
        f"/api/datasets/{dataset.pk}/external-analyses/", {"file": file, "name": "Net", **fields}
    )


def stored(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def halves(signed_in, dataset):
    return observations(signed_in, dataset).assign(held_out_student=0.5, held_out_item=0.5)


def test_afms_own_predictions_reproduce_its_figures(signed_in, dataset, add_models, run_jobs):
    model = add_models("Part", "Same rows", steps=8).kc_models.first()
    run_jobs()
    result = load_result(model)
    held_out = result.predictions[[f"held_out_{scheme}" for scheme in SCHEMES]]
    table = observations(signed_in, dataset, kc_model=model.pk).join(held_out, on="observation")
    claims = {"log_likelihood": result.log_likelihood, "parameters": result.parameters}
    answer = send(signed_in, dataset, table, kc_model=model.pk, **claims)
    assert answer.status_code == 201, answer.json()
    rows = signed_in.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()["results"]
    own, theirs = (next(row for row in rows if row["name"] == name) for name in ("Part", "Net"))
    assert (theirs["id"], theirs["external_id"], own["external_id"]) == (None, answer.json()["id"], None)
    assert theirs["group"] == own["group"] == 2
    assert [theirs[f"gap_high_{scheme}"] for scheme in SCHEMES] == [0] * len(SCHEMES)
    for field in ("aic", "bic", *(f"{name}_{s}" for name in ("rmse", "log_loss") for s in SCHEMES)):
        assert theirs[field] == pytest.approx(own[field], abs=1e-9), field
    assert own["rmse_student"] is not None
    deletion.delete_kc_model(model)
    assert "has been deleted" in signed_in.get(f"/external-analyses/{theirs['external_id']}/").text


def test_it_is_compared_on_every_board_and_only_once(signed_in, dataset, halves, run_jobs, monkeypatch):
    asking.fit_board(dataset, "pfa")
    run_jobs()
    for chance in (0.5, 0.6):
        send(signed_in, dataset, halves.assign(held_out_student=chance))
    before = {kind: boards.leaderboard(dataset, statistical_model=kind) for kind in ("afm", "pfa", "ifa")}
    monkeypatch.setattr(leads, "errors_of", None)
    for kind, board in before.items():
        assert boards.leaderboard(dataset, statistical_model=kind) == board
        row = next(row for row in board.results if row["external_id"] and row["rmse_student"] == 0.5)
        best = min((row["rmse_student"] for row in board.kc_models), default=None)
        assert row["gap_student"] == (best and pytest.approx(0.5 - best))
        assert (row["rank"], row["best"], row["told_apart_student"], row["converged"]) == (
            None,
            [],
            None,
            None,
        )
        query = f"?statistical_model={kind}&intervals=1"
        assert signed_in.get(f"/datasets/{dataset.pk}/{query}").text.count(">Self-reported</span>") == 2
        assert "Net (self-reported)" in signed_in.get(f"/datasets/{dataset.pk}/leaderboard.tex{query}").text
        assert signed_in.get(f"/datasets/{dataset.pk}/leaderboard.csv{query}").text.count(",external,") == 2


def test_its_claims_move_no_other_row_and_enter_no_comparison(signed_in, dataset, halves):
    before = boards.leaderboard(dataset).results
    send(signed_in, dataset, halves.assign(held_out_student=halves.correct), log_likelihood=-1, parameters=1)
    *others, claimed = boards.leaderboard(dataset).results
    assert (others, claimed["rmse_student"], claimed["delta_aic"]) == (before, 0, None)
    assert "Converged" not in signed_in.get(f"/external-analyses/{claimed['external_id']}/").text
    assert comparisons.find_pair(dataset).status == "ready"
    for page in ("", "compare/"):
        assert ">Net</option>" not in signed_in.get(f"/datasets/{dataset.pk}/{page}").text


def test_bad_input_is_named_and_stores_nothing(signed_in, dataset, halves, tmp_path):
    files = stored(tmp_path)
    too_high = halves.copy()
    too_high.loc[3, "held_out_student"] = 1.5
    for table, fields, message in [
        (too_high, {}, "line 5"),
        (halves[1:], {}, "no prediction for 1 observation"),
        (pd.concat([halves[:1], halves]), {}, "line 2, 3"),
        (halves, {"kc_model": 10**30}, "no KC model"),
        (halves, {"log_likelihood": 3}, "A log-likelihood is a number from"),
    ]:
        answer = send(signed_in, dataset, table, **fields)
        assert answer.status_code == 400
        assert message in answer.json()["detail"]
    assert not Run.objects.external().exists()
    assert stored(tmp_path) == files


def test_nothing_is_scored_before_the_import_ends(signed_in, importing):
    assert signed_in.get(f"/api/datasets/{importing.pk}/observations/").status_code == 400
    assert send(signed_in, importing, pd.DataFrame({"observation": [0]})).status_code == 400


def test_it_keeps_its_file_until_it_is_deleted(
    signed_in, dataset, halves, tmp_path, django_capture_on_commit_callbacks
):
    files = stored(tmp_path)
    url = f"/api/external-analyses/{send(signed_in, dataset, halves).json()['id']}/"
    assert signed_in.patch(url, {"rmse_student": 0}, "application/json").status_code == 400
    changed = signed_in.patch(url, {"name": "<b>"}, "application/json").json()
    assert (changed["name"], changed["rmse_student"]) == ("<b>", 0.5)
    assert "<bdi>&lt;b&gt;</bdi>" in signed_in.get(f"/datasets/{dataset.pk}/").text
    assert signed_in.get(f"{url}original/").getvalue() == halves.to_csv(index=False).encode()
    assert "mine.csv" in deletion.dataset_deletion(dataset).uploads
    assert len(stored(tmp_path) - files) == 2
    with django_capture_on_commit_callbacks(execute=True):
        assert signed_in.delete(url).status_code == 204
    assert stored(tmp_path) == files
    send(signed_in, dataset, halves)
    with django_capture_on_commit_callbacks(execute=True):
        deletion.delete_dataset(dataset)
    assert not stored(tmp_path)


def test_it_is_for_the_owner_alone(signed_in, dataset, outsider):
    page = f"/external-analyses/{add_coin_flips(dataset).pk}/"
    urls = [page, f"{page}edit/", f"{page}delete/", f"/api{page}", f"/api{page}original/"]
    assert {signed_in.get(url).status_code for url in urls} == {200}
    signed_in.force_login(outsider)
    assert {signed_in.get(url).status_code for url in urls} == {404}
