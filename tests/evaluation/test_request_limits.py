"""A request does bounded work, and its refusal is short."""

import gzip
from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework import serializers

from evaluation.datasets import deletion, uploads
from evaluation.web import fields
from registry.memory import forget_all
from studentmodels.solver import Solver
from tests.small_files import STEPS, log_file, text_file


@pytest.fixture
def dataset(owner, run_jobs):
    made = uploads.create_dataset(owner, log_file())
    run_jobs()
    made.refresh_from_db()
    return made


@pytest.fixture
def edit(api, dataset):
    url = f"/api/kc-models/{dataset.kc_models.get(name='Parity').pk}"
    return lambda route, environ={}, **body: api.post(f"{url}/{route}/", body, format="json", **environ)


def additions(number):
    return [{"op": "add", "kc": f"more{each}", "steps": [0]} for each in range(number)]


def refusal(response, status=400):
    assert response.status_code == status, response.text[:500]
    return response.json()["detail"]


def test_no_draft_gives_a_step_more_kcs_than_the_limit(edit, dataset):
    for route, more in (
        ("draft", {}),
        ("suggested-splits", {"kc": "kc0"}),
        ("suggested-kcs", {}),
        ("children", {"name": "Wide"}),
    ):
        assert "101 KCs, more than the limit of 100" in refusal(edit(route, edits=additions(100), **more))
    assert edit("children", name="Wide", edits=additions(99)).status_code == 202


def test_a_draft_too_large_to_fit_in_a_request_can_still_be_saved(edit, monkeypatch):
    monkeypatch.setattr("evaluation.editor.size.MOST_DIFFERENT_PAIRS", 6)
    assert edit("draft", edits=additions(3)).status_code == 200
    for route in ("draft", "suggested-splits"):
        assert "10 pairs of KCs" in refusal(edit(route, edits=additions(4), kc="kc0"))
    assert edit("children", name="Wide", edits=additions(4)).status_code == 202


@pytest.mark.parametrize("route", ["draft", "suggested-splits"])
@pytest.mark.parametrize("cause", ["limit of 0 seconds", "Nobody is waiting", "deleted"])
def test_a_fit_ends_with_the_step_in_which_its_request_should(
    edit, dataset, settings, monkeypatch, route, cause
):
    steps, take_step = [], Solver._step

    def step(*arguments):
        steps.append(take_step(*arguments))
        if cause == "deleted":
            deletion.delete_dataset(dataset)
        if "limit" in cause:
            settings.REQUEST_SECONDS = 0
        return steps[-1]

    forget_all()
    monkeypatch.setattr(Solver, "_step", step)
    monkeypatch.setattr("time.thread_time", count().__next__)  # Each look at the clock takes a second.
    settings.REQUEST_SECONDS = 10**6
    environ = {"waitress.client_disconnected": lambda: "Nobody" in cause and bool(steps)}
    response = edit(route, environ, edits=additions(2), kc="kc0")
    assert cause in refusal(response, 404 if cause == "deleted" else 400)
    assert len(steps) == 1


def packed(heading, line, times):
    """It ends in bytes that are not text, which a reader that went on to its end would report."""
    millions = gzip.compress(line * (times // 100), 1) * 100
    return SimpleUploadedFile("big.csv.gz", gzip.compress(heading) + millions + gzip.compress(b"\0"))


@pytest.mark.parametrize(
    ("route", "heading", "more"),
    [
        ("kc-models", b"Step,KC", {}),
        ("texts", b"Step,Text", {}),
        ("external-analyses", b"observation,held_out_student", {"name": "Trees"}),
    ],
)
def test_a_file_far_larger_than_its_log_is_refused_unread(api, dataset, route, heading, more):
    wide = heading + b"".join(b",c%d" % column for column in range(98))
    for file, limit in (
        (packed(heading + b"\n", b"0,1\n", 5_000_000), "2,000,888 lines"),
        (packed(wide + b"\n", b"0,1,1,1,1\n", 1_900_000), "25,134,400 cells"),  # Short lines are padded.
    ):
        detail = refusal(api.post(f"/api/datasets/{dataset.pk}/{route}/", {"file": file, **more}))
        assert f"limit of {limit} for a log of 6 steps and 144 rows" in detail


def test_a_whole_item_bank_is_read_for_a_small_log(api, dataset):
    bank = "Step,KC\n" + "".join(f"step{step},kc{step % 3}\n" for step in range(30_000))
    added = api.post(f"/api/datasets/{dataset.pk}/kc-models/", {"file": text_file(bank, "bank.csv")})
    assert added.json()["kc_models"][0]["matched_steps"] == STEPS


def test_a_preview_gives_up_on_a_blank_file(api, owner):
    blank = uploads.create_dataset(owner, packed(b"\n", b" " * 99_999 + b"\n", 1100))
    assert "limit of 100 MB of text for a preview" in refusal(api.get(f"/api/datasets/{blank.pk}/preview/"))


def test_an_error_is_short_whatever_was_sent(api, dataset):
    long, url = "x" * 100_000, f"/api/datasets/{dataset.pk}"
    nulls = api.post(f"{url}/samples/preview/", {"keep": {"student": [None] * 200_000}}, format="json")
    assert nulls.json()["by_field"]["keep"][0] == "[student] [0] This field may not be null."
    for response in (
        nulls,
        api.post(
            f"{url}/samples/preview/", {"keep": {f"{long}{key}": 0 for key in range(50)}}, format="json"
        ),
        api.post(f"{url}/samples/preview/", {"keep": {long: ["a"]}}, format="json"),
        api.post(f"{url}/fits/", {"statistical_model": long}, format="json"),
        api.post(f"{url}/fits/", "{}", content_type=f"text/{long}"),
    ):
        assert (response.status_code // 100, len(response.content) < 12_000) == (4, True)


def test_checking_a_list_stops_at_its_first_faults():
    with pytest.raises(serializers.ValidationError) as raised:
        fields.DictField(child=fields.ListField(child=serializers.CharField())).run_validation(
            dict.fromkeys(range(50), [None] * 50)
        )
    assert list(map(len, raised.value.detail.values())) == [fields.MOST_FAULTS] * fields.MOST_FAULTS
