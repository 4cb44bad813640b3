"""A dataset can be deleted just after a request has been let in to it."""

import shutil
from copy import deepcopy

import pytest
from django.db import connection

from evaluation.datasets import uploads
from evaluation.datasets.deletion import delete_dataset
from registry import access
from registry.memory import forget_all
from registry.models import Dataset
from tests.access.conftest import marked_log, marked_texts
from tests.access.test_every_url import operations, url_of
from tests.small_files import kc_file

EDITS = [{"op": "rename", "kc": "kc0", "name": "even"}]
FILTERS = {"keep": {"class": ["large"]}}
JSON_BODIES = {
    "children": {"name": "Renamed", "edits": EDITS},
    "draft": {"edits": EDITS},
    "suggested-splits": {"kc": "kc0"},
    "samples": FILTERS,
    "preview": FILTERS,
    "searches": {"start": "Parity"},
    "fits": {"statistical_model": "pfa"},
}
FILES = {"kc-models": kc_file, "texts": marked_texts, "versions": marked_log}


def send(client, method, url):
    """With a body that takes the request past its validation, where an empty one would not."""
    names = [name for name in url.split("/") if name not in ("", "new")]
    if method == "POST" and names[-1] in FILES:
        return client.post(url, {"file": FILES[names[-1]]()})
    if method == "POST" and names[0] == "api" and names[1] + names[-1] != "kc-modelsfits":
        return client.post(url, JSON_BODIES.get(names[-1], {}), "application/json")
    return client.generic(method, url)


@pytest.fixture
def dataset(client, owner, run_jobs):
    made = uploads.create_dataset(owner, marked_log())
    run_jobs(most=2)
    client.force_login(owner)
    client.raise_request_exception = False
    return Dataset.objects.visible_to(owner).for_listing().get(pk=made.pk)


def test_no_request_fails_because_its_dataset_has_just_gone(
    client, dataset, monkeypatch, django_capture_on_commit_callbacks
):
    model, run = dataset.kc_models.get(name="Parity"), dataset.runs.finished().get()
    assert all([model.version, run.version, run.kc_model])  # Loaded while they exist.
    ids, statuses = {"datasets": dataset.pk, "kc-models": model.pk, "runs": run.pk}, {}
    with django_capture_on_commit_callbacks(execute=True):  # Which removes the files.
        delete_dataset(dataset)
    forget_all()
    found_before = {type(row): row for row in (dataset, model, run)}
    monkeypatch.setattr(access, "_found", lambda rows, pk: deepcopy(found_before[rows.model]))
    for route, method in operations():
        if method != "GET" and "pk>" in route and route.removeprefix("api/").split("/")[0] in ids:
            statuses[method, route] = send(client, method, url_of(route, ids)).status_code
    connection.check_constraints()  # As a commit would.
    assert [request for request, status in statuses.items() if status >= 500] == []
    for route in (
        "kc-models/<int:pk>/children",
        "datasets/<int:pk>/elo-studies",
        "datasets/<int:pk>/samples",
    ):
        assert statuses["POST", f"api/{route}/"] == 404


def test_a_fault_is_not_taken_for_a_deletion(client, dataset, settings):
    shutil.rmtree(settings.MEDIA_ROOT)
    forget_all()
    assert send(client, "POST", f"/api/datasets/{dataset.pk}/samples/").status_code >= 500
