import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

import studentmodels
from evaluation.models import Run
from jobs.models import Job, LooseFile
from registry.contents import open_stored
from registry.models import Dataset, KCModel, KCModelUpload
from studentmodels.reading import read_log
from studentmodels.runs.estimates import load_estimates
from tests.small_files import kc_file, log_file, text_file


def upload(api, file=None):
    response = api.post("/api/datasets/", {"file": file or log_file()})
    assert response.status_code == 202, response.json()
    return f"/api/datasets/{response.json()['id']}/"


@pytest.fixture
def dataset(api, run_jobs):
    url = upload(api)
    run_jobs()
    return url


def board(api, dataset, **query):
    return api.get(f"{dataset}leaderboard/", query).json()


def names(api, dataset):
    return {row["name"] for row in board(api, dataset)["results"]}


def test_an_upload_goes_from_importing_to_a_full_board(api, run_jobs):
    dataset = upload(api)
    assert api.get(dataset).json()["status"] == "importing"
    states = []
    for _ in range(5):
        now = board(api, dataset)
        states.append((now["pending"], len(now["results"])))
        run_jobs(1)
    assert states == [(1, 0), (3, 0), (2, 1), (1, 2), (0, 3)]
    expected = {"name": "tiny", "status": "ready", "rows": 144, "students": 12, "steps": 6, "kc_models": 3}
    assert api.get(dataset).json().items() >= expected.items()
    assert api.get(dataset).json()["report"]["file"] == "tiny.txt"
    assert api.get(f"{dataset}original/").getvalue() == log_file().read()


def test_the_stored_figures_and_estimates_are_those_of_python(api, dataset, tmp_path):
    (tmp_path / "log.txt").write_bytes(log_file().read())
    log = read_log(tmp_path / "log.txt")
    rows = {row["name"]: row for row in board(api, dataset)["results"]}
    for name in log.kc_models:
        expected = studentmodels.evaluate(log, name)
        assert rows[name].items() >= expected.as_row().items()
        with open_stored(Run.objects.get(kc_model=rows[name]["id"]).estimates_file) as file:
            assert (
                load_estimates(file, expected).whole.coefficients.tolist()
                == expected.fitted.coefficients.tolist()
            )


def test_the_board_sorts_and_downloads_in_the_same_order(api, dataset):
    rows = board(api, dataset, ordering="-kcs")["results"]
    assert [row["kcs"] for row in rows] == [6, 2, 1]
    assert api.get(f"{dataset}leaderboard/json/?ordering=-kcs").json() == rows
    text = api.get(f"{dataset}leaderboard/csv/?ordering=-kcs", headers={"Accept": "text/csv"}).text
    assert [float(row["aic"]) for row in csv.DictReader(io.StringIO(text))] == [row["aic"] for row in rows]
    assert "Cannot order by “nope”" in board(api, dataset, ordering="nope")["detail"]


@pytest.mark.parametrize("path", ["{}leaderboard/", "{}kc-models/", "{}kc-model-uploads/", "/api/datasets/"])
def test_the_number_of_queries_does_not_grow(api, dataset, run_jobs, path):
    counts = []
    for _ in range(2):
        for _ in range(3):
            api.post(f"{dataset}kc-models/", {"file": kc_file()})
        run_jobs(2)
        upload(api)
        api.get(path.format(dataset))  # The first reader makes the last few comparisons.
        with CaptureQueriesContext(connection) as queries:
            assert api.get(path.format(dataset)).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_added_models_never_overwrite(api, dataset, run_jobs):
    response = api.post(f"{dataset}kc-models/", {"file": kc_file("Parity", steps=4), "author": "Ada"})
    assert response.status_code == 202
    (model,) = response.json()["kc_models"]
    assert (model["name"], model["matched_steps"], model["author"]) == ("Parity-2", 4, "Ada")
    run_jobs()
    groups = {row["name"]: row["group"] for row in board(api, dataset)["results"]}
    assert (groups["Parity"], groups["Parity-2"]) == (1, 2)


@pytest.mark.parametrize(
    "file", [kc_file(problem="other"), text_file("", "models.txt"), text_file("a\tb\n", "models.txt")]
)
def test_a_bad_kc_file_is_refused_by_name_and_leaves_nothing(api, dataset, stored_files, file):
    before = stored_files()
    response = api.post(f"{dataset}kc-models/", {"file": file})
    assert response.status_code == 400
    assert "models.txt" in response.json()["detail"]
    assert (stored_files(), KCModelUpload.objects.count()) == (before, 0)


def test_models_posted_during_the_import_are_applied_after_it(api, run_jobs):
    dataset = upload(api)
    for file in (kc_file(), kc_file(problem="other")):
        assert api.post(f"{dataset}kc-models/", {"file": file}).status_code == 202
    assert board(api, dataset)["pending"] == 3
    run_jobs()
    assert "Thirds" in names(api, dataset)
    (failed,) = board(api, dataset)["jobs"]
    assert (failed["kind"], failed["state"], board(api, dataset)["pending"]) == ("kc-models", "failed", 0)
    good, bad = api.get(f"{dataset}kc-model-uploads/").json()
    assert "models.txt" in bad["error"]
    assert api.delete(f"/api/kc-model-uploads/{good['id']}/").status_code == 400
    assert api.delete(f"/api/kc-model-uploads/{bad['id']}/").status_code == 204
    assert board(api, dataset)["jobs"] == []


def test_a_bad_log_fails_with_its_cause_and_nothing_stays_pending(api, run_jobs, stored_files):
    dataset = upload(api, text_file(log_file().read().decode().replace("Step Name", "Other"), "bad.txt"))
    api.post(f"{dataset}kc-models/", {"file": kc_file()})
    run_jobs()
    answer = api.get(dataset).json()
    assert (answer["status"], answer["kc_models"], board(api, dataset)["pending"]) == ("failed", 0, 0)
    assert "bad.txt" in answer["error"]
    assert "Step Name" in answer["error"]
    assert len(stored_files()) == 2
    assert api.post(f"{dataset}kc-models/", {"file": kc_file()}).status_code == 400


def test_uploads_that_are_missing_empty_or_too_large_are_refused_at_once(api, settings, stored_files):
    settings.MAX_UPLOAD_BYTES = 100
    cases = {
        "file: ": {},
        "a.txt is empty": {"file": text_file("", "a.txt")},
        "limit is 100": {"file": log_file()},
    }
    for cause, form in cases.items():
        response = api.post("/api/datasets/", form)
        assert response.status_code == 400
        assert cause in response.json()["detail"]
    assert (Dataset.objects.count(), stored_files()) == (0, set())


def test_a_failed_fit_is_retried_only_through_its_own_dataset(api, dataset, run_jobs):
    other = upload(api)
    run_jobs(1)
    job = Job.objects.filter(state="waiting").first()
    Job.objects.filter(pk=job.pk).update(state="failed", error="Out of memory.")
    run_jobs()
    assert [each["error"] for each in board(api, other)["jobs"]] == ["Out of memory."]
    assert api.post(f"{dataset}retry/", {"job": job.pk}).json() == {"retried": 0}
    assert api.post(f"{other}retry/").json() == {"retried": 1}
    run_jobs()
    assert len(names(api, other)) == 3


def test_editing(api, dataset):
    assert api.patch(dataset, {"name": "New", "rows": 1}).status_code == 400
    assert api.patch(dataset, {"name": "New"}).status_code == 200
    assert api.get(dataset).json().items() >= {"name": "New", "rows": 144}.items()
    model = f"/api/kc-models/{KCModel.objects.get(name='Parity').pk}/"
    for refused in ("Single-KC", " ", "x" * 256):
        assert api.patch(model, {"name": refused}).status_code == 400
    assert api.patch(model, {"name": "Parity", "author": "Ada"}).json()["author"] == "Ada"
    api.patch(model, {"name": "Odd or even"})
    assert names(api, dataset) == {"Odd or even", "Single-KC", "Unique-step"}


def test_deleting_a_model_takes_its_result_and_files(
    api, dataset, run_jobs, stored_files, django_capture_on_commit_callbacks
):
    before = stored_files()
    (added,) = api.post(f"{dataset}kc-models/", {"file": kc_file()}).json()["kc_models"]
    run_jobs()
    model = f"/api/kc-models/{added['id']}/"
    expected = {
        "kc_models": ["Thirds"],
        "results": 1,
        "uploads": ["models.txt"],
        "unfinished_jobs": 0,
        "samples": [],
        "analyses": [],
        "shares": [],
        "published": False,
    }
    assert api.get(f"{model}deletion/").json() == expected
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(model).status_code == 204
    assert (stored_files(), len(names(api, dataset)), Job.objects.count()) == (before, 3, 5)


@pytest.mark.parametrize("jobs_run", [0, 1, 3, None])
def test_deleting_a_dataset_at_any_stage_leaves_nothing(
    api, run_jobs, stored_files, django_capture_on_commit_callbacks, jobs_run
):
    dataset = upload(api)
    api.post(f"{dataset}kc-models/", {"file": kc_file()})
    run_jobs(jobs_run)
    assert api.get(f"{dataset}deletion/").json()["uploads"] == ["tiny.txt", "models.txt"]
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(dataset).status_code == 204
    assert stored_files() == set()
    assert not any(table.objects.exists() for table in (Dataset, KCModel, Run, Job, LooseFile))


def test_a_wrong_token_is_refused_even_where_none_is_needed(dataset):
    Dataset.objects.update(published=True)
    assert APIClient().get(dataset).status_code == 200
    assert APIClient(headers={"Authorization": "Token wrong"}).get(dataset).status_code == 401


def test_a_browser_session_needs_a_csrf_token_to_change_anything(owner, dataset):
    browser = APIClient(enforce_csrf_checks=True)
    browser.force_login(owner)
    assert browser.get(dataset).status_code == 200
    assert browser.delete(dataset).status_code == 403


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        ("[" * 100_000, "application/json", "nested too deeply"),
        ('{"keep": ' + "[" * 300 + "]" * 300 + "}", "application/json", "keep: Expected a dict"),
        ('{"keep": {"class": [[]]}}', "application/json", "keep: [class] [0] Not a valid string"),
        ('{"name": "' + "x" * 30_000_000 + '"}', "application/json", "over the limit"),
        ("a=1&" * 50_000, "application/x-www-form-urlencoded", "over the limit"),
    ],
    ids=["bottomless", "deep", "inner", "long", "many fields"],
)
def test_a_malformed_or_outsize_body_is_refused_in_words(api, dataset, body, kind, cause):
    response = api.post(f"{dataset}samples/", body, content_type=kind)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
