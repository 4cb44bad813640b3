import hashlib

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from evaluation.datasets import uploads
from evaluation.runs import asking
from evaluation.samples import service as samples
from tests.small_files import log_file


@pytest.fixture
def dataset(owner, client, run_jobs):
    client.force_login(owner)
    dataset = uploads.create_dataset(
        owner, log_file(), description="Fractions (a+b)", citation="Élan Lab <2020>"
    )
    run_jobs()
    dataset.refresh_from_db()
    return dataset


def provenance(client, dataset, name="Parity"):
    return client.get(f"/api/kc-models/{dataset.kc_models.get(name=name).pk}/provenance/").json()


def test_each_result_has_its_own_methods_and_a_link_that_survives_renaming(
    client, dataset, run_jobs, few_models
):
    asking.fit_kc_model(dataset.kc_models.get(name="Parity"))
    run_jobs()
    afm, pfa, ifa, elo = provenance(client, dataset)
    assert afm["checksum"] == hashlib.sha256(log_file().read()).hexdigest()
    for words in (
        "144 observations of 12 students and 2 KCs",
        "students (10 folds)",
        "steps (6 folds)",
        "½ Σ θ²",
    ):
        assert words in afm["methods"]
    assert "without a penalty" in pfa["methods"]
    assert "steps (" not in pfa["methods"]
    assert "successes and failures." in ifa["methods"]
    assert "18 parameters" in ifa["methods"]
    assert "a skill for each student and KC" in elo["methods"]
    assert "search" not in afm["methods"]
    dataset.kc_models.filter(name="Parity").update(name="New", found_by_search=True)
    renamed = provenance(client, dataset, "New")[0]
    assert renamed["link"] == afm["link"]
    assert "A search chose this model" in renamed["methods"]
    assert "Data source: Élan Lab &lt;2020&gt;" in client.get(afm["link"]).text


def test_a_sample_names_its_filters_but_no_student(client, owner, dataset, run_jobs):
    sample = samples.create_sample(dataset, keep={}, drop={"student": ["s10", "s11", "s3"]})
    run_jobs()
    (afm,) = provenance(client, sample)
    assert afm["checksum"] == dataset.checksum
    assert "leaves out the rows of 3 selected students" in afm["methods"]
    assert "students (9 folds)" in afm["methods"]
    assert "s10" not in afm["methods"]


@pytest.mark.parametrize(
    ("search", "found"), [("TINY", True), ("élan (a+b)", True), ("tiny x", False), (".*", False)]
)
def test_search_finds_only_ones_own_datasets(client, dataset, outsider, search, found):
    for user, expected in ((dataset.owner, found), (outsider, False)):
        client.force_login(user)
        assert ("Fractions" in client.get("/api/datasets/", {"search": search}).text) == expected
        assert ("Fractions (a+b)" in client.get(reverse("dataset-list"), {"search": search}).text) == expected


def test_the_citation_can_be_edited(client, dataset):
    client.patch(f"/api/datasets/{dataset.pk}/", {"citation": "First"}, content_type="application/json")
    assert provenance(client, dataset)[0]["methods"].endswith("Data source: First")
    page = client.post(
        reverse("dataset-edit", args=[dataset.pk]), {"name": "a", "citation": "Second"}, follow=True
    )
    assert "Cite as: <bdi>Second" in page.text


def test_the_methods_say_when_a_fit_stopped_short(client, dataset):
    run = dataset.kc_models.get(name="Parity").runs.get()
    run.other_figures |= {"converged": False, "notes": {"converged": "The fit stopped short of its optimum."}}
    run.save()
    assert "stopped short" in provenance(client, dataset)[0]["methods"]


def test_the_methods_count_ungraded_rows_and_those_without_a_kc(client, owner, dataset, run_jobs):
    lines = [
        f"s{student}\tp\tstep{step}\t{'correct' if step % 2 else 'hint'}\tk"
        for student in range(3)
        for step in range(4)
    ]
    lines += ["s0\tp\tread\tstudy\tk", "s1\tp\tread\tunknown\tk", "s1\tp\tbare\tcorrect\t"]
    text = "\n".join(["Anon Student Id\tProblem Name\tStep Name\tFirst Attempt\tKC (Parity)", *lines])
    other = uploads.create_dataset(owner, ContentFile(text.encode(), "log.txt"))
    run_jobs()
    expected = "after leaving out 2 rows with no graded outcome and 1 row without a KC."
    assert expected in provenance(client, other)[0]["methods"]
