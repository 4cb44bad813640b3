"""The mark of a model that a search found, wherever the model goes and wherever it is shown."""

import csv
import io
import re

import pytest
from django.core.files import File
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.datasets import uploads
from registry.contents import shared_log
from registry.models import Dataset
from studentmodels.simulation import write_student_steps
from tests.search_logs import with_planted_split

PAGES = ["", "curves/", "editor/", "values/", "proficiencies/", "export/", "provenance/"]
ANSWERS = ["", "fits/", "curves/", "values/", "proficiencies/"]
DOWNLOADS = ["export/kc-model/", "export/q-matrix/", "export/pairs/", "export/student-steps/"]


@pytest.fixture
def upload_log(owner, run_jobs, tmp_path):
    log = with_planted_split()
    write_student_steps(log, tmp_path / "log.txt")

    def upload(content=None):
        with (tmp_path / "log.txt").open("rb") as file:
            dataset = uploads.create_dataset(owner, File(io.BytesIO(content) if content else file, "log.txt"))
        run_jobs()
        return Dataset.objects.get(pk=dataset.pk)

    return upload


@pytest.fixture
def post(api, run_jobs):
    def send(path, form="json", **body):
        answer = api.post(f"/api/{path}", body, format=form)
        assert answer.status_code == 202, answer.text
        run_jobs()
        return answer.json()

    return send


def download(api, path):
    return b"".join(api.get(f"/api/{path}").streaming_content)


def assert_marked_everywhere(api, pk, nested):
    model = api.get(f"/api/kc-models/{pk}/").json()
    dataset = f"datasets/{model['dataset']}"
    for page in PAGES:
        assert "Found by search" in api.get(f"/kc-models/{pk}/{page}").text, page
    for answer in ANSWERS:
        assert api.get(f"/api/kc-models/{pk}/{answer}").json()["found_by_search"], answer
    for path in DOWNLOADS:
        assert "found-by-search" in api.get(f"/api/kc-models/{pk}/{path}")["Content-Disposition"], path
    for kind in ("kc-models", "student-steps"):
        assert f"Found by search ({model['name']})".encode() in download(api, f"{dataset}/export/{kind}/")

    for rows in (
        api.get(f"/api/{dataset}/leaderboard/").json()["results"],
        api.get(f"/api/{dataset}/leaderboard/json/").json(),
    ):
        (row,) = (each for each in rows if each["id"] == pk)
        assert (row["mark"], row["rank"], row["nested"]) == ("found by search", None, nested)
        assert ("rmse_item" not in row["unearned"], "aic" in row["unearned"]) == (nested, True)
        assert set(row["best"]) <= {"rmse_item", "auc_item", "log_loss_item"}
    table = csv.DictReader(io.StringIO(api.get(f"/api/{dataset}/leaderboard/csv/").text))
    assert [each["caveat"] for each in table if each["name"] == model["name"]] == [row["caveat"]]
    latex = api.get(f"/api/{dataset}/leaderboard/latex/").text
    assert f"{model['name']} (found by search)" in latex
    assert row["caveat"] in latex
    assert row["caveat"] in api.get(f"/api/kc-models/{pk}/provenance/").json()[0]["methods"]
    line = api.get(f"/{dataset}/").text.partition(f'id="model-{pk}"')[2].partition("</tr>")[0]
    assert ("Found by search" in line, "(optimistic)" in line) == (True, True)

    comparison = api.get(f"/api/{dataset}/compare/?a={pk}").json()
    assert (comparison["a"]["found_by_search"], comparison["b"]["found_by_search"]) == (True, False)
    assert (comparison["verdict"]["winner"], comparison["differences"]["aic"]["favours"]) == (None, None)
    assert "Found by search" in api.get(f"/{dataset}/compare/?a={pk}").text
    assert pk not in [
        row["id"] for group in api.get("/api/agreement/").json()["groups"] for row in group["models"]
    ]


def test_the_mark_follows_a_model_through_rename_edit_copy_sample_and_upload(api, upload_log, post):
    dataset, other = upload_log(), upload_log()
    search = post(f"datasets/{dataset.pk}/searches/", start="Coarse", factors=["Direction"])
    summary = api.get(f"/api/searches/{search['id']}/").json()["summary"]
    pk = summary["found"][0]["id"]
    form = api.get(f"/api/kc-models/{pk}/").json()
    assert (
        api.post(f"/kc-models/{pk}/edit/", {"name": "Mine", "description": form["description"]}).status_code
        == 302
    )
    assert_marked_everywhere(api, pk, nested=True)
    stored = dataset.kc_models.get(pk=pk).runs.get().figures
    assert stored.rmse_item == pytest.approx(summary["honest_gain"]["rmse_found"])
    assert f"{stored.rmse_item:.4f}" in api.get(f"/api/kc-models/{pk}/provenance/").json()[0]["methods"]

    rename, move = {"op": "rename", "kc": "circle", "name": "round"}, {"op": "set", "kc": "odd", "steps": [0]}
    assert_marked_everywhere(
        api, post(f"kc-models/{pk}/children/", name="Renamed", edits=[rename])["id"], True
    )
    edited = post(f"kc-models/{pk}/children/", name="Edited", edits=[move])["id"]
    assert_marked_everywhere(api, edited, nested=False)

    (copy,) = post(f"datasets/{other.pk}/kc-models/copy/", kc_models=[edited])["kc_models"]
    assert_marked_everywhere(api, copy["id"], nested=False)
    sample = post(
        f"datasets/{dataset.pk}/samples/", drop={"student": [shared_log(dataset).students[0].as_py()]}
    )
    inherited = Dataset.objects.get(pk=sample["id"]).kc_models
    assert {model.name for model in inherited.filter(found_by_search=True)} == {"Mine", "Renamed", "Edited"}
    assert_marked_everywhere(api, inherited.get(name="Mine").pk, nested=False)

    # These files have lost their mark, and have other names for their KCs too.
    for name, source, nested in (("Again", pk, True), ("Edited again", edited, False)):
        matrix = download(api, f"kc-models/{source}/export/q-matrix/").replace(b"circle", b"disc")
        matrix = re.sub(rb"Found by search [^,]*", b"Notes", matrix)
        if not nested:
            api.delete(f"/api/kc-models/{source}/")
        file = SimpleUploadedFile(f"{name}.csv", matrix)
        (added,) = post(f"datasets/{dataset.pk}/kc-models/", "multipart", file=file)["kc_models"]
        assert_marked_everywhere(api, added["id"], nested)

    # Of a log without the marks, the edited model is known again. `True` was there before the search.
    table = download(api, f"datasets/{dataset.pk}/export/student-steps/").replace(b"Found by search", b"Note")
    marked = {model.name for model in upload_log(table).kc_models.filter(found_by_search=True)}
    assert marked == {"Edited again"}


def test_a_description_at_its_limit_survives_the_edit_form(api, upload_log):
    model = upload_log().kc_models.first()
    typed = "\r\n".join(["123456789"] * 1000)
    assert api.post(f"/kc-models/{model.pk}/edit/", {"name": "New", "description": typed}).status_code == 302
