"""Adding data to a dataset, on a simulated course."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from django.contrib.auth.models import User
from django.test import Client
from scipy.special import expit

from evaluation.datasets import deletion, uploads
from evaluation.editor import service as editor
from evaluation.runs import asking
from evaluation.versions import carrying
from registry import services, sharing
from registry.memory import forget_all
from registry.models import Dataset, Role
from tests.small_files import text_file


def course(students=24, days=9):
    """Everyone answers 8 steps a day, in two KCs. From day 6 on there are two more steps."""
    random = np.random.default_rng(0)
    student, day, step = (each.ravel() for each in np.indices((students, days, 10)))
    time = pd.Timestamp("2026-01-01") + pd.to_timedelta(day * 1440 + step, "min")
    correct = random.random(len(step)) < expit(0.2 * day - step % 2)
    columns = {"student": student, "item": step, "time": time, "kc": step % 2, "correct": correct.astype(int)}
    return (
        pd.DataFrame(columns).assign(day=day).query("day >= 6 or item < 8").sort_values("time", kind="stable")
    )


ROWS = course()


def file_of(rows, name="log.csv"):
    return text_file(rows.drop(columns="day").to_csv(index=False), name)


@pytest.fixture
def api(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def dataset(owner, run_jobs):
    made = uploads.create_dataset(owner, file_of(ROWS.query("day < 4")))
    run_jobs()
    return Dataset.objects.visible_to(owner).get(pk=made.pk)


@pytest.fixture
def add(api, dataset, run_jobs):
    def post(rows, **fields):
        file = file_of(rows, "more.csv") if isinstance(rows, pd.DataFrame) else rows
        answer = api.post(f"/api/datasets/{dataset.pk}/versions/", {"file": file, **fields})
        assert answer.status_code == 202, answer.text
        run_jobs()
        dataset.refresh_from_db()

    return post


def get(client, dataset, path="", **query):
    answer = client.get(f"/api/datasets/{dataset.pk}/{path}", query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def figures(board):
    return [{key: row[key] for key in row if key not in ("id", "run_id")} for row in board["results"]]


@pytest.mark.parametrize(("mode", "first_days"), [("add", (3, 5)), ("replace", (0, 0))])
def test_overlapping_parts_give_the_whole_files_board(api, owner, dataset, add, run_jobs, mode, first_days):
    first = get(api, dataset, "leaderboard/")
    add(ROWS.query(f"{first_days[0]} <= day < 7"), mode=mode)
    add(ROWS.query(f"{first_days[1]} <= day"), mode=mode)
    whole = uploads.create_dataset(owner, file_of(ROWS))
    run_jobs()
    assert figures(get(api, dataset, "leaderboard/")) == figures(get(api, whole, "leaderboard/"))
    assert get(api, dataset, "leaderboard/", version=1) == first
    described = [get(api, dataset, **query) for query in ({}, {"version": 1})]
    assert [(each["version"], each["steps"], each["kc_models"]) for each in described] == [
        (3, 10, 3),
        (1, 8, 3),
    ]
    assert [each["mode"] for each in get(api, dataset, "versions/")] == [None, mode, mode]
    assert len(api.get("/api/datasets/").json()) == 2


def test_models_and_choices_carry_over_and_changes_are_listed(api, dataset, add, run_jobs):
    kc = dataset.kc_models.get(name="kc")
    kc.dataset = dataset
    editor.save(kc, [{"op": "merge", "kcs": ["0", "1"], "name": "both"}], name="Edited")
    services.edit_kc_model(kc, name="Renamed", author="Our lab")
    deletion.delete_kc_model(dataset.kc_models.get(name="Unique-step"))
    asking.fit_board(dataset, "pfa")
    asking.fit_kc_model(kc, "elo")
    run_jobs()
    add(ROWS.query("day >= 4").rename(columns={"kc": "KC"}))

    renamed, edited = (dataset.kc_models.get(name=name) for name in ("Renamed", "Edited"))
    assert set(dataset.kc_models.values_list("name", flat=True)) == {"Renamed", "Edited", "Single-KC"}
    assert (renamed.author, edited.parent, edited.matched_steps) == ("Our lab", renamed, 8)
    assert [model.runs.finished().count() for model in (renamed, edited)] == [3, 2]
    assert dataset.runs.finished().filter(statistical_model="elo", kc_model=None).count() == 2, (
        "one for each set of rows"
    )
    assert renamed.runs.first().observations == len(ROWS)

    changes, new = get(api, dataset, "changes/"), ROWS.query("day >= 4")
    assert changes["counts"]["rows"] == {
        "before": len(ROWS) - len(new),
        "after": len(ROWS),
        "new": len(new),
        "gone": 0,
    }
    assert [
        (each["name"], [step["step"] or step["problem"] for step in each["steps"]])
        for each in changes["steps_without_kc"]
    ] == [("Edited", ["8", "9"])]
    scored = {
        (row["name"], row["label"]): row["observations"] for row in changes["new_rows"] if row["group"] == 1
    }
    assert scored.keys() >= {("Renamed", "AFM"), ("Renamed", "Elo"), (None, "Step average")}
    assert set(scored.values()) == {len(new)}
    assert [changes["ranks"][0][key] for key in ("name", "rank_before", "rank_after")] == ["Renamed", 1, 1]
    page = api.get(f"/datasets/{dataset.pk}/changes/").text
    assert 'aria-current="page">Versions' in page
    assert "Give them KCs in the editor" in page
    assert changes["notes"][-1].startswith("Added")
    assert changes["notes"][-1] in page


def test_a_model_that_is_added_during_the_import_carries_over_too(dataset, add, monkeypatch):
    load = carrying.ModelsToCarry.load

    def load_and_edit(models):
        if not dataset.kc_models.filter(name="Late").exists():
            editor.save(
                dataset.kc_models.get(name="kc"), [{"op": "rename", "kc": "0", "name": "x"}], name="Late"
            )
        return load(models)

    monkeypatch.setattr(carrying.ModelsToCarry, "load", load_and_edit)
    add(ROWS.query("day == 4"))
    assert dataset.kc_models.get(name="Late").version.number == 2


def test_a_bad_file_changes_nothing(api, dataset, add, stored_files, django_capture_on_commit_callbacks):
    before, files = get(api, dataset, "leaderboard/"), stored_files()
    add(text_file("what,is\nthis,file\n", "bad.csv"))
    after = get(api, dataset, "leaderboard/")
    assert [(job["kind"], job["state"]) for job in after["jobs"]] == [("version", "failed")]
    assert "Add a file again" in api.get(f"/datasets/{dataset.pk}/changes/").text
    assert "cannot have its own" in after["jobs"][0]["error"]
    assert (after["results"], get(api, dataset)["status"]) == (before["results"], "ready")
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(f"/api/datasets/{dataset.pk}/versions/unimported/")
    assert (get(api, dataset, "leaderboard/"), stored_files()) == (before, files)


def test_without_times_it_asks_and_takes_one_file_at_a_time(api, owner, run_jobs):
    untimed = ROWS.drop(columns="time").query("day < 2")
    dataset = uploads.create_dataset(owner, file_of(untimed))
    run_jobs()

    def post(**fields):
        return api.post(f"/api/datasets/{dataset.pk}/versions/", {"file": file_of(untimed), **fields})

    assert "Set overlap" in post().json()["detail"]
    assert "are some already there" in api.get(f"/datasets/{dataset.pk}/versions/new/").text
    assert post(overlap="none").status_code == 202
    assert "still being added" in post(overlap="none").json()["detail"]
    assert get(api, dataset, "leaderboard/")["pending"] == 1
    run_jobs()
    assert get(api, dataset)["rows"] == 2 * len(untimed)


@pytest.mark.one_database
def test_an_earlier_version_keeps_its_links_and_cannot_change(api, dataset, add):
    old = dataset.kc_models.get(name="kc")
    paths = [f"/api/kc-models/{old.pk}/{each}" for each in ("", "values/", "curves/", "provenance/", "fits/")]
    before = [api.get(path).json() for path in paths]
    add(ROWS.query("day >= 4"))
    assert [api.get(path).json() for path in paths] == before
    assert api.delete(paths[0]).status_code == 403
    assert api.delete(f"/api/datasets/{dataset.pk}/?version=1").status_code == 400
    assert {
        api.get(f"/api/datasets/{dataset.pk}/?version={each}").status_code for each in (3, "x", 10**30)
    } == {404}

    # Every page that version 1 leads to is of version 1, but for the ways out.
    ways_out = re.compile(r'<p id="earlier-version".*?</p>|<li id="version">.*?</li>')
    waiting, seen = [f"/datasets/{dataset.pk}/?version=1"], set()
    while waiting:
        page = api.get(url := waiting.pop())
        if "text/html" in page["Content-Type"]:
            assert (page.status_code, "This is version 1" in page.text) == (200, True), url
            for link in re.findall(
                r'href="((?:/(?:datasets|kc-models|runs)/\d|\?)[^"#]*)', ways_out.sub("", page.text)
            ):
                target = unescape(url.partition("?")[0] * link.startswith("?") + link)
                assert "version=1" in target or not target.startswith("/datasets/"), (url, target)
                if (route := re.sub(r"\d+|\?.*", "", target)) not in seen and "versions" not in route:
                    seen.add(route)
                    waiting.append(target)
    assert len(seen) > 15


def test_deleting_a_version(api, dataset, add, stored_files, django_capture_on_commit_callbacks):
    def delete(number):
        with django_capture_on_commit_callbacks(execute=True):
            return api.delete(f"/api/datasets/{dataset.pk}/versions/{number}/")

    first, files = get(api, dataset, "leaderboard/"), stored_files()
    assert "only version" in delete(1).json()["detail"]
    add(ROWS.query("day == 4"))
    assert delete(2).status_code == 204
    assert (get(api, dataset, "leaderboard/"), stored_files()) == (first, files)
    add(ROWS.query("day == 4"))
    third = get(api, dataset, "leaderboard/")
    assert delete(1).status_code == 204
    assert [each["number"] for each in get(api, dataset, "versions/")] == [3]
    assert get(api, dataset, "leaderboard/") == third
    assert not stored_files() & files


ONE_ANSWER_CORRECTED = ROWS.query("day < 4").pipe(
    lambda rows: rows.assign(correct=rows["correct"] ^ (rows.index == 0))
)


@pytest.mark.parametrize(
    ("rows", "mode"),
    [(ROWS.query("day == 4 and student < 3"), "add"), (ONE_ANSWER_CORRECTED, "replace")],
    ids=["three students", "a correction"],
)
def test_viewers_cannot_subtract_versions(api, dataset, add, rows, mode):
    viewer, public = Client(), Client()
    viewer.force_login(User.objects.create_user("vera"))
    sharing.share(dataset, "vera", Role.VIEWER)
    sharing.publish(dataset, True)

    def seen():
        paths = ("", "leaderboard/", "versions/", "kc-models/")
        answers = [get(each, dataset, path) for each in (viewer, public) for path in paths]
        return [*answers, viewer.get("/api/datasets/").json(), viewer.get("/api/agreement/").json()]

    before = seen()
    add(rows, mode=mode)
    assert seen() == before
    assert get(api, dataset)["version"] == 2
    held = dataset.kc_models.get(name="kc")
    for path in (
        f"datasets/{dataset.pk}/leaderboard/?version=2",
        f"kc-models/{held.pk}/",
        f"runs/{held.runs.get().pk}/",
    ):
        assert (viewer.get(f"/api/{path}").status_code, api.get(f"/api/{path}").status_code) == (404, 200)
    assert api.delete(f"/api/datasets/{dataset.pk}/versions/1/").status_code == 400

    add(ROWS.query("day == 5"))
    assert [each["number"] for each in get(public, dataset, "versions/")] == [1, 3]


def test_a_version_that_nobody_has_seen_gives_way(dataset, add):
    add(ROWS.query("day == 4 and student < 3"))
    sharing.publish(dataset, True)
    assert [each["number"] for each in get(Client(), dataset, "versions/")] == [2]


def test_an_earlier_versions_model_predicts_as_it_did(api, dataset, add):
    run = dataset.runs.filter(statistical_model="afm").first().pk

    def model_and_prediction():
        answer = api.post(f"/api/runs/{run}/predict/", {"candidates": ["new"]}, "application/json")
        assert answer.status_code == 200, answer.text
        return api.get(f"/api/runs/{run}/model/").getvalue(), answer.json()

    before = model_and_prediction()
    add(ROWS.query("day >= 4"), mode="add")
    forget_all()
    assert model_and_prediction() == before
