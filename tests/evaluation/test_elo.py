import csv
import io

import pytest

from evaluation.datasets import uploads
from evaluation.elo import results
from evaluation.models import Analysis
from registry import contents
from registry.models import KCModel
from studentmodels import read_log
from studentmodels.elo import EloSettings, elo_study
from tests.evaluation.test_api import upload
from tests.small_files import kc_file, log_file, text_file


@pytest.fixture
def dataset(api, run_jobs):
    url = upload(api)
    run_jobs()
    return url


def start(api, dataset, **settings):
    response = api.post(f"{dataset}elo-studies/", settings, format="json")
    assert response.status_code == 202, response.json()
    return f"/api/elo-studies/{response.json()['id']}/"


def downloaded(api, url):
    return list(csv.DictReader(io.StringIO(api.get(url).getvalue().decode())))


def test_a_study_gives_what_python_gives(api, dataset, run_jobs, tmp_path):
    study = start(api, dataset, seed=3)
    waiting = api.get(study).json()
    assert (waiting["status"], waiting["results"], waiting["summary"]) == ("waiting", [], None)
    assert "not finished" in api.get(f"{study}skills.csv").json()["detail"]
    run_jobs()
    (path := tmp_path / "log.txt").write_bytes(log_file().read())
    expected, done = elo_study(read_log(path), EloSettings(seed=3)), api.get(study).json()
    assert (done["status"], done["progress"], bool(done["version"])) == ("done", 1, True)
    assert done["summary"] | {"rows": done["results"]} == expected.summary
    assert [each["id"] for each in api.get(f"{dataset}elo-studies/").json()] == [done["id"]]
    by_rmse = [row["rmse"] for row in api.get(study, {"ordering": "rmse"}).json()["results"]]
    assert by_rmse == sorted(row["rmse"] for row in expected.rows)
    assert [float(row["auc"]) for row in downloaded(api, f"{study}table.csv")] == [
        row["auc"] for row in expected.rows
    ]
    found = [float(row["basic/none"]) for row in downloaded(api, f"{study}difficulties.csv")]
    assert found == expected.difficulties["basic/none"].to_pylist()


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"concepts": "Nope"}, "Nope"),
        ({"levels": ["Parity", "Nope"]}, "Nope"),
        ({"afm_model": "Nope"}, "Nope"),
        ({"fast_seconds": 0}, "fast_seconds"),
        ({"protocol": "online", "tune": True}, "Tuning"),
        ({"alpha": 0}, "Alpha"),
        ({"beta": -1}, "beta"),
        ({"answer_options": 1}, "from 2 to"),
        ({"answer_options": "Nope"}, "no custom field “Nope”"),
        ({"seed": -1}, "seed"),
        ({"concept": "Parity"}, "no field"),
    ],
)
def test_bad_settings_are_refused_at_once(api, dataset, asked, cause):
    response = api.post(f"{dataset}elo-studies/", asked, format="json")
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert not Analysis.objects.exists()


def test_an_empty_form_leaves_every_choice_to_the_study(api, dataset):
    asked = api.post(f"{dataset}elo-studies/", {"seed": 0}, format="multipart").json()["settings"]
    assert EloSettings(**asked) == EloSettings()


def test_given_rates_are_used(api, dataset, run_jobs):
    study = start(api, dataset, alpha=0.4, beta=0)
    run_jobs()
    rows = api.get(study).json()["results"]
    assert {(row["alpha"], row["beta"]) for row in rows if not row["baseline"]} == {(0.4, 0)}


@pytest.mark.parametrize("options", [4, "Options"])
def test_a_guessing_floor_is_a_number_or_a_custom_field(api, run_jobs, tmp_path, options):
    text = "student,item,correct,CF (Options)\n" + "".join(
        f"{n % 7},{n % 5},{n % 3 % 2},4\n" for n in range(90)
    )
    dataset = upload(api, text_file(text, "log.csv"))
    run_jobs()
    study = start(api, dataset, answer_options=options, protocol="online")
    run_jobs()
    (path := tmp_path / "log.csv").write_text(text)
    without, floored = (
        elo_study(read_log(path), EloSettings(protocol="online", answer_options=each)).rows
        for each in (None, 4)
    )
    assert api.get(study).json()["results"] == floored != without


def test_a_waiting_study_from_before_rates_could_be_given_runs_as_it_was_asked(api, dataset, run_jobs):
    study = start(api, dataset, tune=False)
    asked = Analysis.objects.get().settings
    Analysis.objects.update(settings={name: asked[name] for name in asked.keys() - {"alpha", "beta"}})
    assert api.get(study).json()["settings"]["alpha"] is None
    run_jobs()
    used = api.get(study).json()["summary"]["settings"]
    assert (used["tune"], used["alpha"], used["beta"]) == (False, 1, 0.1)


def test_a_found_model_is_used_only_where_it_is_named(api, dataset, run_jobs):
    api.post(f"{dataset}kc-models/", {"file": kc_file("Partial", steps=5)})
    run_jobs()
    KCModel.objects.filter(name="Parity").update(found_by_search=True)
    default, named = start(api, dataset), start(api, dataset, concepts="Parity", levels=["Parity"])
    run_jobs()
    used = api.get(default).json()["summary"]["settings"]
    assert (used["concepts"], used["afm_model"], "Parity" in used["levels"]) == ("Partial", "Partial", False)
    summary = api.get(named).json()["summary"]
    assert summary["settings"]["afm_model"] == "Partial"
    assert "A search found “Parity”" in summary["findings"][-1]
    marked = [row for row in downloaded(api, f"{named}table.csv") if row["optimistic"] == "true"]
    assert [(row["domain"], row["rank"]) for row in sorted(marked, key=lambda row: row["domain"])] == [
        ("concept", ""),
        ("hierarchical", ""),
    ]


def test_a_study_outlives_its_kc_model(api, dataset, run_jobs):
    study = start(api, dataset, concepts="Parity")
    model = f"/api/kc-models/{KCModel.objects.get(name='Parity').pk}/"
    assert api.patch(model, {"name": "Renamed"}, format="json").status_code == 200
    run_jobs()
    before = api.get(study).json(), api.get(f"{study}items/").json()
    assert before[0]["summary"]["settings"]["concepts"] == "Parity"
    too_late = start(api, dataset, concepts="Renamed")
    for each in KCModel.objects.all():
        assert api.delete(f"/api/kc-models/{each.pk}/").status_code == 204
    bare = start(api, dataset)
    run_jobs()
    assert (api.get(study).json(), api.get(f"{study}items/").json()) == before
    assert "was deleted" in api.get(too_late).json()["error"]
    assert api.get(bare).json()["summary"]["beside_afm"]["model"] == "Unique-step"


def test_a_capped_scatter_keeps_the_highlighted_family(api, dataset, run_jobs, monkeypatch):
    study = start(api, dataset)
    run_jobs()
    monkeypatch.setattr(results, "MOST_ITEMS", 2)
    found = api.get(f"{study}items/", {"x": "basic/none", "y": "concept/none", "highlight": "STEP5"}).json()
    assert (found["count"], found["highlighted"]) == (6, 1)
    shown = [(item["step"], item["kcs"], item["highlighted"]) for item in found["items"]]
    assert shown == [("step0", ["kc0"], False), ("step5", ["kc1"], True)]
    assert api.get(f"{study}items/", {"highlight": "kc1"}).json()["highlighted"] == 3
    assert "no variant" in api.get(f"{study}items/", {"x": "basic/linear"}).json()["detail"]


def test_downloads_come_in_parts_and_hold_no_formulas(api, run_jobs, monkeypatch):
    dataset = upload(api, text_file(log_file().read().decode().replace("\ns", "\n=s"), "log.txt"))
    run_jobs()
    study = start(api, dataset, protocol="online")
    run_jobs()
    monkeypatch.setattr("studentmodels.data.storage._ROWS_IN_A_PART", 5)
    assert {row["student"] for row in downloaded(api, f"{study}skills.csv")} == {f"'=s{n}" for n in range(12)}
    assert {row["auc_low"] for row in downloaded(api, f"{study}table.csv")} == {""}


def test_only_the_best_kc_models_are_loaded(api, dataset, run_jobs, monkeypatch):
    for name in "AB":
        api.post(f"{dataset}kc-models/", {"file": kc_file(name, steps=5)})
    run_jobs()
    loaded, load = [], contents.load_kc_model
    monkeypatch.setattr("evaluation.elo.study._MOST_CANDIDATES", 1)
    monkeypatch.setattr(contents, "load_kc_model", lambda model: loaded.append(model.name) or load(model))
    start(api, dataset)
    run_jobs()
    assert loaded == ["Parity"]


def test_deleting_a_study_takes_its_files(
    api, dataset, run_jobs, stored_files, django_capture_on_commit_callbacks
):
    before, study = stored_files(), start(api, dataset)
    run_jobs()
    assert len(stored_files() - before) == 2
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(study).status_code == 204
    assert (api.get(study).status_code, stored_files()) == (404, before)


def test_the_demo_gets_one_finished_study(owner, run_jobs):
    for _ in range(2):
        demo = uploads.load_demo(owner)
        run_jobs()
    (study,) = demo.analyses.all()
    assert len(results.summary(study)["rows"]) == 40
