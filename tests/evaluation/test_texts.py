"""Texts for a dataset's steps, and the KC models that are proposed from them."""

import pytest
from django.test import Client

from evaluation.datasets import remapping, uploads
from evaluation.samples.service import create_sample
from evaluation.versions.importing import add_data
from registry import contents, sharing
from registry.models import Dataset
from studentmodels import ColumnMapping
from tests.small_files import text_file
from tests.text_logs import TEXTS, answers, questions


@pytest.fixture
def dataset(owner, run_jobs):
    dataset = uploads.create_dataset(owner, text_file(answers(), "answers.csv"))
    run_jobs()
    return Dataset.objects.get(pk=dataset.pk)


def add_texts(api, dataset, content=None):
    file = text_file(content or questions(), "questions.csv")
    return api.post(f"/api/datasets/{dataset.pk}/texts/", {"file": file}, format="multipart")


def texts_of(dataset):
    steps = contents.load_log(Dataset.objects.get(pk=dataset.pk)).steps
    return dict(zip(steps["problem"].to_pylist(), steps["text"].to_pylist(), strict=True))


def propose(api, dataset, run_jobs):
    started = api.post(f"/api/datasets/{dataset.pk}/proposals/", {}, format="json").json()
    run_jobs()
    return api.get(f"/api/proposals/{started['id']}/").json()["summary"]["models"]


def test_proposed_models_are_marked_and_ranked_and_added_once(api, dataset, run_jobs):
    assert 'id="propose"' in api.get(f"/datasets/{dataset.pk}/").text
    assert add_texts(api, dataset).json()["steps_with_text"] == len(TEXTS)
    first, again = propose(api, dataset, run_jobs), propose(api, dataset, run_jobs)
    assert [each["id"] for each in first] == [each["id"] for each in again]
    assert [each["is_new"] for each in first + again] == [True] * len(first) + [False] * len(first)
    board = api.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()["results"]
    assert {row["id"] for row in board if row["made_from_text"]} == {each["id"] for each in first}
    assert (board[0]["made_from_text"], board[0]["rank"], board[0]["unearned"]) == (True, 1, [])
    assert "by their text, without" in api.get(f"/api/kc-models/{board[0]['id']}/provenance/").text
    assert "Proposed from the steps’ text" in api.get(f"/kc-models/{board[0]['id']}/").text
    page = api.get(f"/datasets/{dataset.pk}/").text
    assert "Made from text" in page
    assert 'id="propose"' not in page


def test_texts_and_the_mark_follow_versions_and_samples(api, dataset, run_jobs):
    add_texts(api, dataset)
    model = propose(api, dataset, run_jobs)[0]["name"]
    more = "student,item,correct,question_text\ns0,new,1,<p>Is x &lt;b&gt; 3?</p>\ns1,new,0,\n"
    add_data(dataset, text_file(more, "more.csv"), overlap="none")
    run_jobs()
    dataset = Dataset.objects.get(pk=dataset.pk)
    sample = create_sample(dataset, keep={}, drop={"problem": ["q0"]})
    run_jobs()
    assert texts_of(dataset) == TEXTS | {"new": "Is x <b> 3?"}
    assert texts_of(sample) | {"q0": TEXTS["q0"]} == texts_of(dataset)
    for each in (dataset, sample):
        listed = {row["name"]: row for row in api.get(f"/api/datasets/{each.pk}/kc-models/").json()}
        assert (listed[model]["made_from_text"], listed["Single-KC"]["made_from_text"]) == (True, False)
    bare = api.get(f"/api/kc-models/{listed[model]['id']}/steps-without-kc/").json()["steps"]
    assert [step["text"] for step in bare] == ["Is x <b> 3?"]
    assert "Is x &lt;b&gt; 3?" in api.get(f"/datasets/{dataset.pk}/changes/").text


def test_the_public_never_sees_kc_names_that_came_from_the_text(api, dataset, run_jobs):
    def child_of(parent, edit, name):
        body = {"edits": [edit], "name": name}
        assert api.post(f"/api/kc-models/{parent}/children/", body, format="json").status_code == 202

    add_texts(api, dataset)
    single = dataset.kc_models.get(name="Single-KC").pk
    api.post(f"/api/datasets/{dataset.pk}/searches/", {"start": "Single-KC"}, format="json")
    run_jobs()
    split = {"op": "split", "kc": "Single-KC", "steps": [0, 1, 2], "name": "radius"}
    child_of(single, split | {"found_by_search": True}, "Suggested")
    child_of(single, split | {"steps": [3, 4]}, "By hand")
    proposed = propose(api, dataset, run_jobs)[0]["id"]
    kc = contents.load_kc_model(dataset.kc_models.get(pk=proposed)).kcs[0]
    child_of(proposed, {"op": "rename", "kc": kc, "name": "Mine"}, "Orphan")
    run_jobs()
    for model in dataset.kc_models.exclude(text_methods=""):
        api.delete(f"/api/kc-models/{model.pk}/")
    sample = create_sample(dataset, keep={}, drop={"problem": ["q23"]})
    run_jobs()
    sharing.publish(Dataset.objects.get(pk=sample.pk), True)
    hidden = {}
    for name in ("Search-1", "Suggested", "Orphan", "By hand"):
        model = Dataset.objects.get(pk=sample.pk).kc_models.get(name=name)
        curves = Client().get(f"/api/kc-models/{model.pk}/curves/").json()["results"]
        hidden[name] = {curve["kc"][:3] for curve in curves} == {"KC "}
    assert hidden == {"Search-1": True, "Suggested": True, "Orphan": True, "By hand": False}


def test_texts_survive_another_mapping(api, dataset, run_jobs):
    add_texts(api, dataset)
    remapping.import_again(dataset, ColumnMapping(kcs=()))
    run_jobs()
    assert texts_of(dataset) == TEXTS


def test_added_texts_still_replace_the_logs_own_after_another_mapping(api, owner, run_jobs):
    log = "student,item,correct,stem\ns0,a,1,Add\ns0,b,0,Halve\ns1,a,0,Add\ns1,b,1,Halve\n"
    dataset = uploads.create_dataset(owner, text_file(log, "log.csv"))
    run_jobs()
    add_texts(api, dataset, "item,text\na,Changed\n")
    remapping.import_again(Dataset.objects.get(pk=dataset.pk), ColumnMapping(kcs=()))
    run_jobs()
    assert texts_of(dataset) == {"a": "Changed", "b": "Halve"}


def test_replaced_removed_and_deleted_texts_leave_no_file(api, dataset, django_capture_on_commit_callbacks):
    def stored():
        return Dataset.objects.get(pk=dataset.pk).version.texts_file

    files = []
    with django_capture_on_commit_callbacks(execute=True):
        add_texts(api, dataset)
        files.append(stored())
        add_texts(api, dataset, "item,text\nq0,Changed\n")
        files.append(stored())
        assert texts_of(dataset) == TEXTS | {"q0": "Changed"}
        assert api.delete(f"/api/datasets/{dataset.pk}/texts/").status_code == 204
        assert api.get(f"/api/datasets/{dataset.pk}/texts/").json()["steps_with_text"] == 0
        add_texts(api, dataset)
        files.append(stored())
        assert files[-1].storage.exists(files[-1].name)
        api.delete(f"/api/datasets/{dataset.pk}/")
    assert [file.storage.exists(file.name) for file in files] == [False] * 3


def test_the_page_takes_a_custom_field_and_refuses_a_bad_file(api, owner, run_jobs):
    log = "student,item,correct,CF (Shown)\ns0,a,1,Add\ns0,b,0,Halve\ns1,a,0,Add\ns1,b,1,Halve\n"
    dataset = uploads.create_dataset(owner, text_file(log, "log.csv"))
    run_jobs()
    file = text_file("item,text\nother,Hello\n", "texts.csv")
    refused = api.post(f"/datasets/{dataset.pk}/proposals/", {"file": file}, format="multipart")
    assert refused.status_code == 400
    assert "No row matches a step" in refused.text
    assert not dataset.all_analyses.exists()
    page = api.post(f"/datasets/{dataset.pk}/texts/", {"field": "Shown"}, format="multipart", follow=True)
    assert "2 of 2 steps have text" in page.text
    assert texts_of(dataset) == {"a": "Add", "b": "Halve"}
    one_click = api.post(
        f"/datasets/{dataset.pk}/proposals/", "", content_type="application/x-www-form-urlencoded"
    )
    assert one_click.url == dataset.all_analyses.get().get_absolute_url()
