import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from registry.models import Dataset, KCModelUpload


def test_the_list_invites_a_first_upload(signed_in):
    assert "kcboard serve --demo" in signed_in.get("/").text


def test_a_log_is_uploaded_without_javascript(signed_in, simulated_log, run_jobs):
    with simulated_log.open("rb") as file:
        response = signed_in.post("/datasets/new/", {"file": file})
    dataset = Dataset.objects.get(name="tutor")
    assert response.url == f"/datasets/{dataset.pk}/"
    assert "Importing" in signed_in.get("/").text
    run_jobs()
    assert "400 rows read" in signed_in.get(f"{response.url}imports/").text


@pytest.mark.parametrize("accept", ["text/html", "application/json"])
def test_an_empty_or_missing_file_is_refused(signed_in, accept):
    for data, message in [
        ({"file": SimpleUploadedFile("a.txt", b"")}, "a.txt is empty."),
        ({}, "Choose a file."),
    ]:
        response = signed_in.post("/datasets/new/", data, headers={"Accept": accept})
        assert response.status_code == 400
        assert response["Content-Type"].startswith(accept)
        assert message in response.text
    assert not Dataset.objects.exists()


def test_added_models_are_reported_and_pointed_out(signed_in, dataset, kc_file, run_jobs):
    with kc_file("True").open("rb") as file:
        url = signed_in.post(f"/datasets/{dataset.pk}/kc-models/new/", {"file": file, "author": "Ada"}).url
    run_jobs()
    page = signed_in.get(url).text
    assert "added 1 KC model." in page
    assert "12 of 12 steps" in page
    assert page.count(">New<") == 1
    assert dataset.kc_models.get(name="True-2").author == "Ada"


def test_a_bad_file_sent_during_the_import_can_be_removed(signed_in, importing, run_jobs):
    file = SimpleUploadedFile("bad.txt", b"Step ID\tKC (A)\nunknown\ta\n")
    url = signed_in.post(f"/datasets/{importing.pk}/kc-models/new/", {"file": file}).url
    assert "will be read once the log is imported" in signed_in.get(url).text
    run_jobs()
    remove_url = f"/kc-model-uploads/{KCModelUpload.objects.get().pk}/delete/"
    assert remove_url in signed_in.get(url).text
    assert "bad.txt" not in signed_in.post(remove_url, follow=True).text


def test_a_name_in_use_is_refused(signed_in, dataset):
    model = dataset.kc_models.get(name="True")
    response = signed_in.post(f"/kc-models/{model.pk}/edit/", {"name": "Single-KC"})
    assert response.status_code == 400
    assert "already has a KC model named" in response.text


def test_users_text_stays_text(signed_in, dataset, add_models, run_jobs):
    text = '<i title="x">'
    model = add_models(text).kc_models.get()
    run_jobs()
    signed_in.post(f"/datasets/{dataset.pk}/edit/", {"name": text, "description": text})
    signed_in.post(f"/kc-models/{model.pk}/edit/", {"name": text, "description": text, "author": text})
    subjects = (f"/datasets/{dataset.pk}/", f"/kc-models/{model.pk}/")
    urls = [subject + page for subject in subjects for page in ("", "edit/", "delete/")]
    for url in ["/", *urls, f"{subjects[0]}imports/", f"{subjects[0]}?upload={model.upload_id}"]:
        page = signed_in.get(url).text
        assert "&lt;i title=&quot;x&quot;&gt;" in page, url
        assert "<i title" not in page, url


def test_deleting_says_first_what_will_go(signed_in, dataset):
    url = f"/datasets/{dataset.pk}/delete/"
    page = signed_in.get(url).text
    for loss in ("400 rows from 6 students", "3 KC models", "Unique-step", "3 results", "tutor.txt"):
        assert loss in page
    assert "Deleted the dataset" in signed_in.post(url, follow=True).text
    assert not Dataset.objects.exists()
