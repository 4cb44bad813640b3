from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluation.analyses import service as analyses
from evaluation.comparisons.refit import RefitSettings
from evaluation.datasets import tasks, uploads
from evaluation.models import Run
from evaluation.runs import asking
from evaluation.runs.tasks import queue_runs
from jobs import presence, queue
from jobs.attempts import claim
from jobs.models import Job
from kcboard.status.queue import MOST_LISTED
from kcboard.templatetags.status import duration_since
from registry.models import KCModel, KCModelUpload, Role, Share
from studentmodels.elo import EloSettings
from studentmodels.search import SearchSettings
from tests.small_files import log_file


@pytest.fixture
def busy(owner, run_jobs):
    """A dataset with a waiting job of every kind but its import."""
    dataset = uploads.create_dataset(owner, log_file(), name="Secret <b>study</b>")
    run_jobs(most=1)
    dataset.refresh_from_db()
    dataset.refresh_from_db()
    job = queue.submit(tasks.import_kc_models, [0])[0]
    KCModelUpload.objects.create(dataset=dataset, job=job, file_name="late.txt")
    for settings in (EloSettings(), SearchSettings(), RefitSettings(1, 2, "afm")):
        analyses.start(dataset, settings)
    return dataset


def seen_by(client, user):
    client.force_login(user)
    return client.get("/queue/").text, client.get("/api/queue/").json()


def test_only_editors_see_whose_jobs_they_are(client, busy, owner, outsider):
    uploads.create_dataset(owner, log_file(), name="Secret too")
    presence.expect(1)
    attempt = claim(busy.kc_models.first().runs.get().job_id)
    attempt.report(0.25)
    attempt.renew()
    page, answer = seen_by(client, owner)
    assert "Secret &lt;b&gt;study" in page
    assert "25%" in page
    (running,) = answer["running"]["listed"]
    assert (running["kind"], running["name"], running["progress"]) == ("AFM fit", "Parity", 0.25)
    assert (answer["waiting"]["count"], answer["waiting"]["others"], len(answer["waiting"]["listed"])) == (
        7,
        0,
        7,
    )

    share = Share.objects.create(dataset=busy, user=outsider, role=Role.VIEWER)
    type(busy).objects.update(published=True)
    page, answer = seen_by(client, outsider)
    assert not any(name in page + str(answer) for name in ("Secret", "Parity", "late.txt", "tiny.txt"))
    assert "7 jobs of other people are waiting" in page
    assert [(answer[state]["others"], answer[state]["listed"]) for state in ("running", "waiting")] == [
        (1, []),
        (7, []),
    ]

    share.role = Role.EDITOR
    share.save()
    waiting = seen_by(client, outsider)[1]["waiting"]
    assert (waiting["others"], {job["dataset_id"] for job in waiting["listed"]}) == (1, {busy.pk})


def test_the_queue_needs_a_sign_in(client, db):
    assert (client.get("/queue/").status_code, client.get("/api/queue/").status_code) == (302, 401)


def test_pages_say_when_no_worker_is_alive(client, busy, owner):
    def warnings():
        pages = seen_by(client, owner)[0], client.get(f"/datasets/{busy.pk}/").text
        return ["No worker is alive" in page for page in pages]

    assert warnings() == [True, True]
    presence.expect(1)
    assert warnings() == [False, False]


def test_a_retried_job_waits_from_its_retry(client, busy, owner):
    Job.objects.update(created_at=timezone.now() - timedelta(hours=2, minutes=5))
    assert "2 h 5 min" in seen_by(client, owner)[0]
    queue.cancel(Job.objects.values_list("pk", flat=True))
    queue.retry(Job.objects.all())
    assert seen_by(client, owner)[1]["waiting"]["longest_seconds"] < 3600


def test_thousands_of_jobs_take_no_more_queries_and_few_rows(client, busy, owner):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get("/queue/")
        return len(captured)

    client.force_login(owner)
    usual = queries()
    models = KCModel.objects.bulk_create(
        KCModel(dataset=busy, version=busy.version, name=str(number)) for number in range(3000)
    )
    queue_runs(
        [
            (Run(dataset=busy, version=busy.version, kc_model=model, statistical_model="afm"), 0)
            for model in models
        ]
    )
    assert queries() == usual
    page, answer = seen_by(client, owner)
    assert (answer["waiting"]["count"], len(answer["waiting"]["listed"])) == (3007, MOST_LISTED)
    assert "2,957 more of your jobs are waiting" in page


@pytest.mark.parametrize("sign", ["no worker", "a lapsed lease"])
def test_a_dead_workers_job_is_shown_as_waiting(client, busy, owner, sign):
    presence.expect(1)
    claim(Job.objects.waiting().first().pk)
    Job.objects.filter(state="running").update(progress=0.5, state_since=timezone.now() - timedelta(hours=1))
    assert seen_by(client, owner)[1]["running"]["count"] == 1
    if sign == "no worker":
        presence.forget(1)
    else:
        Job.objects.filter(state="running").update(lease_until=timezone.now() - timedelta(minutes=1))
    page, answer = seen_by(client, owner)
    assert "Nothing is running" in page
    assert (answer["running"]["count"], answer["waiting"]["count"]) == (0, 7)
    assert answer["waiting"]["longest_seconds"] < 3600
    assert not any(job["progress"] for job in answer["waiting"]["listed"])


def test_each_job_leads_to_a_page_that_shows_it(client, busy, owner):
    asking.fit_board(busy, "pfa")
    page, answer = seen_by(client, owner)
    pages = {job["kind"]: job["page"] for job in answer["waiting"]["listed"]}
    assert pages["Refit on shared rows"] == f"/datasets/{busy.pk}/compare/?a=1&b=2&statistical_model=afm"
    for kind, words in {
        "Elo study": "Waiting to start",
        "Search": "Waiting to start",
        "PFA fit": 'aria-current="true">PFA',
    }.items():
        assert f'href="{pages[kind]}"' in page
        assert words in client.get(pages[kind]).text


@pytest.mark.parametrize(
    ("hours", "shown"), [(0.5, "30 min"), (25, "25 h 0 min"), (80, "3 days"), (-1, "0 s")]
)
def test_a_workers_age_is_shown_like_a_jobs(hours, shown):
    assert duration_since(timezone.now() - timedelta(hours=hours)) == shown
