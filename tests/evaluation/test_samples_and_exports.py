import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.datasets import uploads
from evaluation.exports.service import DATASET_EXPORTS, KC_MODEL_EXPORTS
from tests.small_files import log_file, text_file


@pytest.fixture
def dataset(owner, run_jobs):
    dataset = uploads.create_dataset(owner, log_file())
    run_jobs()
    dataset.kc_models.update(author="A lab", description="Mine")
    return dataset


def board(api, pk):
    return {row["name"]: row for row in api.get(f"/api/datasets/{pk}/leaderboard/").json()["results"]}


def test_a_sample_inherits_the_models_and_outlives_its_parent(
    api, dataset, run_jobs, stored_files, django_capture_on_commit_callbacks
):
    url, filters = f"/api/datasets/{dataset.pk}/", {"drop": {"student": ["s0", "s1"]}}
    assert api.get(f"{url}samples/filters/").json()["filters"]["student"]["s0"] == 12
    counts = api.post(f"{url}samples/preview/", filters, format="json").json()
    assert counts == {"rows": 120, "observations": 120, "students": 10, "steps": 6}
    sample = api.post(f"{url}samples/", filters, format="json").json()["id"]
    run_jobs()
    assert [each["id"] for each in api.get(f"{url}samples/").json()] == [sample]
    assert api.get(f"{url}deletion/").json()["samples"] == ["Sample of tiny"]
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(url)
    parity = board(api, sample)["Parity"]
    assert (parity["observations"], parity["author"], parity["description"]) == (120, "A lab", "Mine")
    assert api.get(f"/api/kc-models/{parity['id']}/export/student-steps/").getvalue().count(b"\n") == 121
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(f"/api/datasets/{sample}/")
    assert stored_files() == set()


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({}, "at least one"),
        ({"exclude": {}}, "no field “exclude”"),
        ({"keep": {"student": []}}, "No graded row"),
        ({"drop": {"student": ["x"]}}, "no student"),
    ],
)
def test_a_useless_sample_is_refused(api, dataset, filters, cause):
    response = api.post(f"/api/datasets/{dataset.pk}/samples/", filters, format="json")
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)


def test_the_sample_form_counts_then_creates(client, owner, dataset, run_jobs):
    client.force_login(owner)
    url, form = (
        f"/datasets/{dataset.pk}/samples/new/",
        {"mode:student": "keep", "ticked:student": ["s2", "s3"]},
    )
    assert "<strong>24</strong> of 144 rows" in client.post(url, form).text
    assert not dataset.samples.exists()
    client.post(url, form | {"create": "", "name": "Two"})
    run_jobs()
    assert dataset.samples.values_list("name", "version__students").get() == ("Two", 2)


@pytest.mark.parametrize("kind", ["kc-model", "q-matrix", "pairs"])
def test_an_exported_model_uploads_as_itself(api, dataset, run_jobs, kind):
    original = board(api, dataset.pk)["Parity"]
    content = api.get(f"/api/kc-models/{original['id']}/export/{kind}/").getvalue()
    added = api.post(
        f"/api/datasets/{dataset.pk}/kc-models/", {"file": SimpleUploadedFile("back.txt", content)}
    ).json()
    run_jobs()
    again = board(api, dataset.pk)[added["kc_models"][0]["name"]]
    assert (again["aic"], again["rmse_item"]) == (original["aic"], original["rmse_item"])


def test_exports_wait_for_the_import_and_the_fit(api, owner, run_jobs):
    dataset = uploads.create_dataset(owner, log_file())
    for path in (*(f"export/{kind}/" for kind in DATASET_EXPORTS), "samples/filters/"):
        assert api.get(f"/api/datasets/{dataset.pk}/{path}").status_code == 400
    run_jobs(1)
    model = dataset.kc_models.first()
    statuses = [api.get(f"/api/kc-models/{model.pk}/export/{kind}/").status_code for kind in KC_MODEL_EXPORTS]
    assert statuses == [200, 200, 200, 400]
    assert api.get(f"/api/kc-models/{model.pk}/export/other/").status_code == 404


def test_a_log_without_times_has_no_filter_by_date(api, client, owner, dataset):
    client.force_login(owner)
    url = f"/datasets/{dataset.pk}/samples/"
    assert api.get(f"/api{url}filters/").json()["dates"] is None
    assert 'type="date"' not in client.get(f"{url}new/").text
    refused = api.post(f"/api{url}", {"dates": {"from": "2024-01-01"}}, format="json")
    assert (refused.status_code, "no times" in refused.json()["detail"]) == (400, True)


def test_a_sample_by_date_says_so_in_its_methods(api, client, owner, run_jobs):
    lines = ["student,item,correct,time"] + [
        f"s{student},q{day % 3},{(student + day) % 2},2024-03-0{day} 23:59:59"
        for student in range(12)
        for day in range(1, 7)
    ]
    dataset = uploads.create_dataset(owner, text_file("\n".join(lines), "days.csv"))
    run_jobs()
    client.force_login(owner)
    url = f"/datasets/{dataset.pk}/samples/"
    assert api.get(f"/api{url}filters/").json()["dates"] == {"from": "2024-03-01", "until": "2024-03-06"}
    assert "<strong>24</strong> of 72 rows" in client.post(f"{url}new/", {"from": "2024-03-05"}).text
    assert client.post(f"{url}new/", {"from": "soon"}).status_code == 400
    sample = api.post(f"/api{url}", {"dates": {"until": "2024-03-04"}}, format="json").json()["id"]
    run_jobs()
    model = board(api, sample)["Single-KC"]
    assert model["observations"] == 48
    provenance = api.get(f"/api/kc-models/{model['id']}/provenance/").text
    assert "keeps only the rows up to and including 2024-03-04" in provenance


def test_samples_get_different_default_names(api, dataset):
    url, filters = f"/api/datasets/{dataset.pk}/samples/", {"drop": {"student": ["s0"]}}
    names = [api.post(url, filters, format="json").json()["name"] for _ in range(3)]
    assert names == ["Sample of tiny", "Sample 2 of tiny", "Sample 3 of tiny"]
