"""Importing a dataset again, with another mapping."""

import pytest
from django.core.files.storage import default_storage

from evaluation.analyses import service as analyses
from evaluation.datasets import uploads
from registry import sharing
from registry.models import Dataset, Role, Share
from studentmodels.elo import EloSettings
from tests.small_files import text_file

MATRIX = "student,girl,a,b,c\n" + "".join(
    f"s{n},{n % 2},{n % 3 // 2},{n % 5 % 2},{n % 7 % 2}\n" for n in range(30)
)
WITHOUT_GIRL = {"mapping": {"ignore": ["girl"]}}


@pytest.fixture
def dataset(owner, run_jobs):
    dataset = uploads.create_dataset(owner, text_file(MATRIX, "quiz.csv"))
    run_jobs()
    dataset.refresh_from_db()
    uploads.add_kc_models(dataset, text_file("item,skill\na,x\nb,x\nc,y\n", "mine.csv"), author="Ada")
    run_jobs()
    return dataset


def board(api, pk):
    return {row["name"]: row for row in api.get(f"/api/datasets/{pk}/leaderboard/").json()["results"]}


def test_the_board_is_that_of_a_fresh_import_and_the_old_one_is_kept(api, dataset, run_jobs):
    study = analyses.start(dataset, EloSettings())
    run_jobs()
    before = board(api, dataset.pk)
    assert api.post(f"/api/datasets/{dataset.pk}/import/", WITHOUT_GIRL, format="json").status_code == 202
    run_jobs()
    upload = {"file": text_file(MATRIX, "quiz.csv"), "mapping": '{"ignore": ["girl"]}'}
    fresh = api.post("/api/datasets/", upload).json()["id"]
    run_jobs()
    after = board(api, dataset.pk)
    assert after["Single-KC"]["aic"] == board(api, fresh)["Single-KC"]["aic"] != before["Single-KC"]["aic"]
    assert (after["mine"]["author"], after["mine"]["observations"]) == ("Ada", 90)
    earlier = Dataset.objects.get(name="quiz (earlier reading)")
    assert board(api, earlier.pk) == before
    assert api.get(f"/api/elo-studies/{study.number}/").json()["dataset"] == earlier.pk


@pytest.mark.parametrize("gone", ["quiz", "quiz (earlier reading)"])
def test_either_reading_outlives_the_other(api, dataset, run_jobs, gone):
    api.post(f"/api/datasets/{dataset.pk}/import/", WITHOUT_GIRL, format="json")
    run_jobs()
    assert api.delete(f"/api/datasets/{Dataset.objects.get(name=gone).pk}/").status_code == 204
    run_jobs()
    left = Dataset.objects.get()
    assert all(
        default_storage.exists(each.name) for each in (left.version.rows_file, *filter(None, [left.file]))
    )
    assert api.get(f"/kc-models/{board(api, left.pk)['mine']['id']}/").status_code == 200


def test_a_mapping_that_cannot_work_changes_nothing(api, dataset):
    before = board(api, dataset.pk)
    answer = api.post(f"/api/datasets/{dataset.pk}/import/", {"mapping": {"item": "absent"}}, format="json")
    assert (answer.status_code, board(api, dataset.pk), Dataset.objects.count()) == (400, before, 1)


def test_work_under_way_must_end_first(api, dataset):
    analyses.start(dataset, EloSettings())
    answer = api.post(f"/api/datasets/{dataset.pk}/import/", WITHOUT_GIRL, format="json")
    assert "under way" in answer.json()["detail"]


@pytest.mark.parametrize("audience", ["viewer", "public"])
def test_nobody_below_editor_gets_two_readings_to_subtract(api, dataset, outsider, audience):
    if audience == "viewer":
        sharing.share(dataset, outsider.username, Role.VIEWER)
    else:
        sharing.publish(dataset, True)
    answer = api.post(f"/api/datasets/{dataset.pk}/import/", WITHOUT_GIRL, format="json")
    assert ("unpublish" in answer.json()["detail"], Dataset.objects.count()) == (True, 1)


def test_a_removed_editor_loses_the_earlier_readings_and_their_samples(api, dataset, run_jobs, outsider):
    sharing.share(dataset, outsider.username, Role.EDITOR)
    sample = {"name": "Most", "drop": {"student": ["s1"]}}
    assert api.post(f"/api/datasets/{dataset.pk}/samples/", sample, format="json").status_code == 202
    for mapping in (WITHOUT_GIRL, {"mapping": {"ignore": ["a"]}}):
        run_jobs()
        api.post(f"/api/datasets/{dataset.pk}/import/", mapping, format="json")
    assert Share.objects.filter(user=outsider).count() == 4
    sharing.unshare(dataset, outsider.username)
    assert not Share.objects.exists()


def test_the_preview_asks_what_the_import_asks(api, run_jobs):
    file = text_file("student,a,b\n" + "s1,1,9\ns2,0,1\ns3,1,0\n", "codes.csv")
    url = f"/api/datasets/{api.post('/api/datasets/', {'file': file}).json()['id']}/"
    run_jobs()
    (question,) = api.get(f"{url}preview/").json()["understanding"]["questions"]
    assert question["key"] == "outcomes"
    assert question["text"] in api.get(url).json()["error"]


def test_the_board_keeps_the_count_of_rows_left_out(api, run_jobs):
    file = text_file("student,item,correct\n" + "s,,1\n" * 4 + "s,a,1\ns,b,0\n", "gaps.csv")
    pk = api.post("/api/datasets/", {"file": file, "mapping": '{"accept_left_out": true}'}).json()["id"]
    run_jobs()
    assert "<strong>4</strong> of the file's 6 rows left out" in api.get(f"/datasets/{pk}/").text
