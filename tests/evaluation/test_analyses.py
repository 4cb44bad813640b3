"""What every analysis gets, shown on one that is registered here and nowhere else."""

from dataclasses import dataclass
from types import ModuleType

import pytest
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.urls import include, path
from typer import Typer
from typer.testing import CliRunner

import kcboard.urls
from evaluation.analyses import api as analysis_api
from evaluation.analyses import pages as analysis_pages
from evaluation.analyses import service as analyses
from evaluation.analyses.kinds import Kind
from evaluation.analyses.running import Outcome
from evaluation.datasets import deletion, uploads
from evaluation.models import Analysis
from jobs.models import Job
from kcboard.backups.restoring import _rebuild_tables, _upgrade
from kcboard.cli.settings import GivenSettings, with_settings
from registry import contents
from registry.models import Dataset, Role, Share
from studentmodels.elo import EloSettings
from studentmodels.fitting.figures import FIGURE_FIELDS, SCORE_FIELDS
from studentmodels.search import SearchSettings
from studentmodels.support.settings import KC_MODELS, setting
from tests.small_files import log_file


@dataclass(frozen=True)
class CountSettings:
    model: str | None = setting(None, "Whose KCs to count.", one_of=KC_MODELS)
    times: int = setting(1, "What to multiply by.", least=1, most=9)


def count(running, settings):
    kcs = sum(len(contents.load_kc_model(model).kcs) for model in running.named_models().values())
    summary = {"kcs": kcs * settings.times, "stopped": running.should_stop()}
    return Outcome(summary, {"note": lambda file: file.write(b"Counted.")})


COUNT = Kind("count", "KC count", CountSettings, count, path="counts", tab="Count", stops_early=True)


@pytest.fixture
def dataset(owner, run_jobs, settings):
    settings.ANALYSES = [*settings.ANALYSES, f"{__name__}.COUNT"]
    # The site's URLs were listed when it started, so they lack this kind's.
    settings.ROOT_URLCONF = urls = ModuleType("urls")
    urls.urlpatterns = [
        *kcboard.urls.urlpatterns,
        *analysis_pages.routes(COUNT),
        path("api/", include(analysis_api.routes(COUNT))),
    ]
    uploads.create_dataset(owner, log_file())
    run_jobs()
    return Dataset.objects.get()


def test_it_gets_a_tab_a_form_a_list_and_a_page(api, dataset, run_jobs):
    tab = f"/datasets/{dataset.pk}/counts/"
    assert f'href="{tab}">Count</a>' in api.get(f"/datasets/{dataset.pk}/").text
    assert "What to multiply by." in api.get(tab).text
    assert api.post(tab, {"times": 10}).status_code == 400
    assert api.post(tab, {"model": "Parity", "times": 7}).url == "/counts/1/"
    assert "Waiting to start" in api.get("/counts/1/").text
    assert "KC count" in api.get("/queue/").text
    run_jobs()
    assert "<td>14</td>" in api.get("/counts/1/").text
    assert 'href="/counts/1/"' in api.get(tab).text
    assert "Delete this KC count?" in api.get("/counts/1/delete/").text
    assert api.post("/counts/1/delete/").url == tab
    assert api.get("/counts/1/").status_code == 404


def test_it_gets_an_api(api, dataset, run_jobs, stored_files, django_capture_on_commit_callbacks):
    url, before = f"/api/datasets/{dataset.pk}/counts/", stored_files()
    assert "Parity" in api.get(f"/api/datasets/{dataset.pk}/count-options/").json()["kc_models"]
    for bad in ({"times": 0}, {"model": "Nope"}, {"tims": 2}):
        assert api.post(url, bad, format="json").status_code == 400
    assert api.post(url, {"model": "Parity"}).json()["settings"] == {"model": "Parity", "times": 1}
    assert api.post("/api/counts/1/stop/").json()["status"] == "cancelled"
    assert api.post("/api/counts/1/retry/").json()["status"] == "waiting"
    run_jobs()
    assert api.get("/api/counts/1/").json()["summary"]["kcs"] == 2
    assert [(each["id"], each["status"]) for each in api.get(url).json()] == [(1, "done")]
    assert stored_files() - before == {Analysis.objects.get().file("note").name}
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete("/api/counts/1/").status_code == 204
    assert (stored_files(), Job.objects.filter(task="run_analysis").count()) == (before, 0)
    assert api.post(url).json()["id"] == 2  # An old link must not lead to a new analysis.


def test_it_gets_a_commands_options():
    app, received = Typer(), []

    @app.command()
    @with_settings(CountSettings)
    def command(given: GivenSettings):
        received.append(given.resolved(()))

    assert "What to multiply by." in CliRunner().invoke(app, "--help").output
    assert CliRunner().invoke(app, "--times 0").exit_code
    CliRunner().invoke(app, "--model Parity --times 3")
    assert received == [CountSettings("Parity", 3)]


def test_its_results_are_for_editors_until_it_says_otherwise(client, dataset, outsider, run_jobs):
    analyses.start(dataset, CountSettings("Parity"))
    run_jobs()
    client.force_login(outsider)
    assert client.get("/api/counts/1/").status_code == 404
    Share.objects.create(dataset=dataset, user=outsider, role=Role.VIEWER)
    assert client.get("/api/counts/1/").json()["summary"] is None
    assert "Only editors" in client.get("/counts/1/").text
    assert client.post("/api/counts/1/retry/").status_code == 403


@pytest.mark.parametrize(
    "route", ["/counts/1/", "/api/counts/1/retry/", "/api/datasets/{0}/retry/", "/datasets/{0}/retry/{1}/"]
)
def test_every_retry_forgets_a_request_to_stop(api, dataset, run_jobs, route):
    analysis = analyses.start(dataset, CountSettings())
    job = Job.objects.filter(pk=analysis.job_id)
    job.update(attempt=1, state=Job.State.RUNNING)
    assert api.post("/api/counts/1/stop/").json()["stop_requested"]
    job.update(state=Job.State.FAILED)
    api.post(route.format(dataset.pk, analysis.job_id))
    run_jobs()
    assert Analysis.objects.get().summary["stopped"] is False


def test_deleting_the_dataset_takes_its_files_and_job(
    dataset, run_jobs, stored_files, django_capture_on_commit_callbacks
):
    analyses.start(dataset, CountSettings())
    run_jobs()
    with django_capture_on_commit_callbacks(execute=True):
        deletion.delete_dataset(dataset)
    assert (stored_files(), Job.objects.count()) == (set(), 0)


def _store_old_analyses(old):
    """Of each kind, number 1 stays. The second study and two more searches were deleted."""

    def job(task):
        return old("jobs.Job").objects.create(task=task)

    owner = old("auth.User").objects.create(username="ada")
    dataset = old("registry.Dataset").objects.create(owner=owner, job=job("import_log"), file_size=1)
    dataset.version = dataset.versions.create(number=1, rows=6, students=3, steps=2, report={})
    dataset.save()
    first, second = (dataset.kc_models.create(name=name, version=dataset.version) for name in "AB")
    tables = {
        ("EloStudy", "run_study", 2): {"settings": {"seed": 3}, "summary": [1], "skills_file": "skills"},
        ("Search", "run_search", 3): {"settings": {}, "stop_requested": True, "version": "0.2.0"},
    }
    for (table, task, made), fields in tables.items():
        rows = old("evaluation", table).objects
        for _ in range(made):
            rows.create(dataset=dataset, job=job(task), **fields)
        rows.exclude(pk=1).delete()
        rows.update(created_at="2026-01-02T00:00Z")
    flat = dict.fromkeys([*FIGURE_FIELDS, *SCORE_FIELDS]) | {"notes": {}}
    refit = {
        "first": first,
        "second": second,
        "figures": [flat | {"kcs": kcs} for kcs in (1, 2)],
        "second_estimates_file": "estimates",
    }
    old("evaluation.SharedRefit").objects.create(dataset=dataset, job=job("refit_on_shared_rows"), **refit)


def test_the_migration_keeps_every_id_and_gives_none_again(transactional_db):
    before = MigrationLoader(None).graph.forwards_plan(("evaluation", "0004_analyses"))[:-1]
    # In one transaction, as a restore is, so that a failure leaves today's tables for the other tests.
    with connection.constraint_checks_disabled(), transaction.atomic():
        _store_old_analyses(_rebuild_tables([list(key) for key in before]).get_model)
        connection.check_constraints()
        _upgrade()
    study, search, refit = (
        Analysis.objects.get(kind=kind, number=1) for kind in ("elo-study", "search", "refit")
    )
    assert (study.settings, study.summary, study.created_at.year) == ({"seed": 3}, [1], 2026)
    assert (search.stop_requested, search.release, search.summary) == (True, "0.2.0", None)
    assert (study.file("skills").name, refit.file("second").name) == ("skills", "estimates")
    assert ([refit.summary[side]["kcs"] for side in ("first", "second")], refit.subjects.count()) == (
        [1, 2],
        2,
    )
    assert {each.job.task for each in (study, search, refit)} == {"run_analysis"}
    with transaction.atomic():
        new = [analyses.queue_analysis(study.dataset, each()) for each in (EloSettings, SearchSettings)]
    assert [each.number for each in new] == [3, 4]
