import pytest

from evaluation.datasets import deletion
from evaluation.models import Analysis
from jobs import sweeper
from jobs.attempts import Attempt
from jobs.models import LooseFile
from registry.services import edit_kc_model

FROM_ONE_KC = {"start": "Single-KC", "factors": ["True"]}


@pytest.fixture
def dataset(simulated_dataset):
    return simulated_dataset(students=40, steps=24, kcs=3, rows=2400)


@pytest.fixture
def start(api, dataset):
    def post(**settings):
        answer = api.post(f"/api/datasets/{dataset.pk}/searches/", settings, format="json")
        assert answer.status_code == 202, answer.text
        return f"/api/searches/{answer.json()['id']}/"

    return post


def found_in(dataset):
    return dataset.kc_models.filter(found_by_search=True)


def test_found_models_join_the_board_with_the_claimed_figures(api, dataset, start, run_jobs):
    edit_kc_model(dataset.kc_models.get(name="Unique-step"), name="Search-1")
    url = start(**FROM_ONE_KC)
    assert Analysis.objects.get().job.is_long
    run_jobs()
    search = api.get(url).json()
    summary, winner = search["summary"], search["summary"]["found"][0]
    assert winner["name"] == "Search-2"
    for row, model in zip(summary["found"], found_in(dataset), strict=True):
        assert (model.pk, model.parent.name) == (row["id"], "Single-KC")
        assert model.runs.get().figures.aic == pytest.approx(row["aic"], abs=0.01)
    assert search["best_so_far"]["score"] == winner["aic"]
    assert search["best_so_far"]["gain"] == pytest.approx(sum(move["gain"] for move in winner["moves"]))
    assert summary["honest_gain"]["estimate"] == search["best_so_far"]["honest_gain"] > 0


def test_a_crash_and_a_second_search_add_no_model_twice(api, dataset, start, run_jobs, monkeypatch):
    first = start(**FROM_ONE_KC)

    def die(*models):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr("evaluation.searches.finding.start_runs", die)
        with pytest.raises(SystemExit):
            run_jobs()
    assert not found_in(dataset)
    sweeper.resume_all()
    second = start(**FROM_ONE_KC)
    run_jobs()
    for url in (first, second):
        ids = [row["id"] for row in api.get(url).json()["summary"]["found"]]
        assert ids == [model.pk for model in found_in(dataset)] != []


def test_stopping_keeps_the_best_so_far(api, dataset, start, run_jobs, monkeypatch):
    url, shown = start(**FROM_ONE_KC), []

    def stop_at_the_first_score(attempt, share):
        if not shown and (best := api.get(url).json()["best_so_far"]):
            shown.append(best)
            assert "is the best so far" in api.get(url.removeprefix("/api")).text
            api.post(f"{url}stop/")

    monkeypatch.setattr("studentmodels.search.clock.SECONDS_BETWEEN_ASKING", 0)
    monkeypatch.setattr(Attempt, "report", stop_at_the_first_score)
    run_jobs()
    summary = api.get(url).json()["summary"]
    assert summary["ended"] == "stopped"
    assert summary["found"][0]["aic"] <= shown[0]["score"] < summary["start"]["aic"]
    assert found_in(dataset).count() == len(summary["found"])
    assert "stopped early" in api.get(url.removeprefix("/api")).text


def test_a_search_stopped_before_it_began_can_run_again(api, start, run_jobs):
    url = start(**FROM_ONE_KC)
    assert api.post(f"{url}stop/").json()["status"] == "cancelled"
    api.post(url.removeprefix("/api"))
    run_jobs()
    assert api.get(url).json()["summary"]["ended"] == "finished"


def test_if_nothing_beats_the_start_nothing_is_added(api, dataset, start, run_jobs):
    url = start(start="Single-KC", factors=[])
    run_jobs()
    assert "Nothing found" in api.get(url.removeprefix("/api")).text
    assert not found_in(dataset)
    assert api.get(f"{url}curves/").status_code == 400


def test_only_a_named_found_model_is_used_and_the_page_warns_of_it(api, start, run_jobs):
    start(**FROM_ONE_KC)
    run_jobs()
    by_default, named = start(), start(start="Single-KC", factors=["Search-1"])
    run_jobs()
    summary = api.get(by_default).json()["summary"]
    assert summary["start"]["name"] == "True"
    assert "Search-1" not in summary["factors"]
    assert "an earlier search chose" not in api.get(by_default).text
    assert "an earlier search chose" in api.get(named.removeprefix("/api")).text


def test_a_search_outlives_its_models(api, dataset, start, run_jobs):
    url = start(**FROM_ONE_KC, honest_gain=False)
    edit_kc_model(dataset.kc_models.get(name="Single-KC"), name="One")
    run_jobs()
    winner, second, *_ = found_in(dataset)
    assert winner.parent.name == "One"
    deletion.delete_kc_model(winner.parent)
    deletion.delete_kc_model(winner)
    edit_kc_model(second, name="<b>Mine</b>")
    summary = api.get(url).json()["summary"]
    assert (summary["start"]["id"], summary["found"][0]["id"]) == (None, None)
    page = api.get(url.removeprefix("/api")).text
    assert "&lt;b&gt;Mine" in page
    assert f"/kc-models/{summary['found'][1]['id']}/" in page
    for number, move in enumerate(summary["found"][0]["moves"], 1):
        curves = api.get(f"{url}curves/", {"move": number}).json()
        for side in ("before", "after"):
            assert [curve["kc"] for curve in curves[side]] == move[side]
    copy = Analysis.objects.get().file("start").name
    assert api.delete(url).status_code == 204
    assert LooseFile.objects.filter(name=copy).exists()
    assert found_in(dataset).contains(second)


def test_a_model_deleted_while_the_search_waits_is_named(api, dataset, start, run_jobs):
    url = start(**FROM_ONE_KC)
    deletion.delete_kc_model(dataset.kc_models.get(name="True"))
    run_jobs()
    assert "“True” was deleted" in api.get(url).json()["error"]


@pytest.mark.parametrize(
    "body",
    [
        {"start": "None"},
        {"factors": ["None"]},
        {"seconds": 0},
        {"seconds": 3601},
        {"critrion": "bic"},
        {"moves": "add"},
    ],
)
def test_bad_settings_are_refused(api, dataset, body):
    assert api.post(f"/api/datasets/{dataset.pk}/searches/", body, format="json").status_code == 400
    assert not dataset.analyses.exists()


def test_an_empty_form_asks_for_the_defaults(api, dataset, start):
    from_form = api.post(f"/api/datasets/{dataset.pk}/searches/", {}, format="multipart").json()
    assert from_form["settings"] == api.get(start()).json()["settings"]


def test_a_suggested_split_changes_the_draft_as_it_says(api, dataset):
    url = f"/api/kc-models/{dataset.kc_models.get(name='Single-KC').pk}/"
    edits = [{"op": "rename", "kc": "Single-KC", "name": "All"}]
    best, *_ = api.post(f"{url}suggested-splits/", {"edits": edits, "kc": "All"}, format="json").json()
    draft = api.post(f"{url}draft/", {"edits": [*edits, best["edit"]]}, format="json").json()
    assert draft["change"]["aic"] == pytest.approx(best["aic_change"], abs=0.01)
    assert api.post(f"{url}suggested-splits/", {"kc": "All"}, format="json").status_code == 400
