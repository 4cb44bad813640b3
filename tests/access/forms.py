"""Every page that takes a POST, with what a user would send. One that is not listed here fails the walk."""

from collections.abc import Callable
from dataclasses import dataclass, field

from celery import current_app
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.utils.http import urlsafe_base64_encode

from evaluation.datasets import uploads
from evaluation.external.service import download_observations
from evaluation.models import Analysis
from evaluation.versions.importing import add_data
from jobs.models import Job
from registry import credentials
from registry.models import Dataset
from tests.access.conftest import MARKER, marked_log, marked_texts
from tests.small_files import kc_file, log_file, text_file

PASSWORD, NEW_PASSWORD = "seven green otters", "nine yellow herons"


@dataclass
class Form:
    fields: dict = field(default_factory=dict)
    """A function among the values is called with the lab, each time that the form is sent."""
    prepare: Callable = lambda lab: None
    """Brings about the state in which the form is offered. It may return the form's address."""
    changes: bool = True


def jobs_are(state):
    def prepare(lab):
        Job.objects.exclude(dataset=lab.dataset).update(state=state)
        Analysis.objects.update(summary=None)

    return prepare


def one_job(state, action):
    def prepare(lab):
        jobs_are(state)(lab)
        return f"/datasets/{lab.dataset.pk}/{action}/{lab.dataset.runs.exclude(job=None).first().job_id}/"

    return prepare


def a_token(lab):
    credentials.issue(lab.dataset.owner, credentials.Kind.API_TOKEN)
    return f"/account/tokens/{credentials.tokens_of(lab.dataset.owner).get().pk}/revoke/"


def a_reset_link(lab):
    user = User.objects.get(pk=lab.dataset.owner_id)
    link = (
        f"/account/reset/{urlsafe_base64_encode(b'%d' % user.pk)}/{default_token_generator.make_token(user)}/"
    )
    return lab.clients["owner"].get(link)["Location"]


def a_failed_import(lab):
    dataset = uploads.create_dataset(lab.dataset.owner, text_file("who,card,ok\na,x,1\nb,x,0\n", "own.csv"))
    Job.objects.filter(dataset=dataset).update(state=Job.State.FAILED)
    return f"/datasets/{dataset.pk}/columns/"


def a_second_dataset(lab):
    other = uploads.create_dataset(lab.dataset.owner, log_file())
    current_app.tasks[other.job.task](other.job_id)
    return f"/datasets/{other.pk}/kc-models/copy/?source={lab.dataset.pk}"


def a_failed_addition(lab):
    add_data(Dataset.objects.get(pk=lab.dataset.pk), log_file(), "replace")
    Job.objects.filter(state=Job.State.WAITING).update(state=Job.State.FAILED)


def a_failed_kc_file(lab):
    dataset = uploads.create_dataset(lab.dataset.owner, log_file())
    upload = uploads.add_kc_models(dataset, kc_file())
    Job.objects.filter(state=Job.State.WAITING).update(state=Job.State.FAILED)
    return f"/kc-model-uploads/{upload.pk}/delete/"


def a_pair(lab):
    other = lab.dataset.kc_models.get(name="Thirds")
    return f"/datasets/{lab.dataset.pk}/compare/?a={lab.ids['kc-models']}&b={other.pk}"


def predictions(lab):
    heading, *rows = download_observations(lab.dataset).getvalue().decode().splitlines()
    return text_file("\n".join([f"{heading},held_out_student", *(f"{row},0.4" for row in rows)]), "mine.csv")


_NEW_PASSWORD = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
_RENAME = Form({"name": "Renamed"})
_DATASET = "datasets/<int:pk>/"

FORMS = {
    "sign-in/": Form({"username": "ada", "password": PASSWORD}),
    "sign-out/": Form(),
    "account/": Form({"name": "Notebook"}),
    "account/tokens/<int:pk>/revoke/": Form(prepare=a_token),
    "account/password/": Form({"old_password": PASSWORD, **_NEW_PASSWORD}),
    "account/reset/": Form({"email": "nobody@example.org"}),
    "account/reset/<uidb64>/<token>/": Form(_NEW_PASSWORD, a_reset_link),
    "datasets/new/": Form({"file": lambda lab: log_file()}),
    _DATASET: Form(prepare=lambda lab: f"/datasets/{lab.dataset.pk}/?statistical_model=pfa"),
    _DATASET + "student-models/": Form({"fit": lambda lab: f"pfa {lab.ids['kc-models']}"}),
    _DATASET + "edit/": _RENAME,
    _DATASET + "delete/": Form(),
    _DATASET + "columns/": Form({"student": "who", "item": "card", "outcome": "ok"}, a_failed_import),
    _DATASET + "retry/": Form(prepare=jobs_are(Job.State.FAILED)),
    _DATASET + "retry/<int:job_id>/": Form(prepare=one_job(Job.State.FAILED, "retry")),
    _DATASET + "cancel/": Form(prepare=jobs_are(Job.State.WAITING)),
    _DATASET + "cancel/<int:job_id>/": Form(prepare=one_job(Job.State.WAITING, "cancel")),
    _DATASET + "kc-models/new/": Form({"file": lambda lab: kc_file("Another")}),
    _DATASET + "kc-models/copy/": Form(
        {"kc_models": lambda lab: lab.ids["kc-models"]},
        a_second_dataset,
    ),
    _DATASET + "external-analyses/new/": Form({"name": "Mine", "file": predictions}),
    _DATASET + "samples/new/": Form({"ticked:student": MARKER, "create": ""}),
    _DATASET + "compare/": Form(prepare=a_pair),
    _DATASET + "texts/": Form({"file": lambda lab: marked_texts()}),
    _DATASET + "texts/remove/": Form(),
    _DATASET + "versions/new/": Form({"file": lambda lab: marked_log(), "mode": "replace"}),
    _DATASET + "versions/withdraw/": Form(prepare=a_failed_addition),
    _DATASET + "versions/<int:number>/delete/": Form(),
    _DATASET + "changes/": Form(prepare=jobs_are(Job.State.FAILED)),
    _DATASET + "sharing/": Form({"user": "mallory", "role": "viewer"}),
    _DATASET + "sharing/remove/": Form({"user": "viewer"}),
    _DATASET + "sharing/publish/": Form({"published": "true"}),
    _DATASET + "sharing/dismiss/": Form(),
    "kc-model-uploads/<int:pk>/delete/": Form(prepare=a_failed_kc_file),
    "kc-models/<int:pk>/": Form(),
    "kc-models/<int:pk>/edit/": _RENAME,
    "kc-models/<int:pk>/delete/": Form(),
    "kc-models/<int:pk>/curves/": Form({"student": "s1"}, changes=False),
    "kc-models/<int:pk>/practice/students/": Form({"student": "s1"}, changes=False),
    "external-analyses/<int:pk>/edit/": _RENAME,
    "external-analyses/<int:pk>/delete/": Form(),
}
for _tab, _path in {"searches": "searches", "elo": "elo-studies", "proposals": "proposals"}.items():
    FORMS |= {
        f"{_DATASET}{_tab}/": Form(),
        f"{_path}/<int:pk>/": Form(prepare=jobs_are(Job.State.FAILED)),
        f"{_path}/<int:pk>/stop/": Form(prepare=jobs_are(Job.State.WAITING)),
        f"{_path}/<int:pk>/delete/": Form(),
    }
