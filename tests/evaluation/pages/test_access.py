import pytest
from django.test import Client
from django.urls import reverse
from django.views.defaults import server_error

from evaluation.elo import start_study
from evaluation.pages.urls import urlpatterns
from evaluation.searches import start_search
from registry.models import KCModel
from tests.external_analyses import add_coin_flips

POST_ONLY = {"dataset-retry", "dataset-cancel", "kc-model-upload-delete", "search-stop"}


@pytest.fixture
def private_urls(dataset, add_models, run_jobs):
    """Every page about something of the owner's, so that a new page is covered without being listed."""
    upload = add_models("Mine")
    study = start_study(dataset)
    run_jobs()
    subjects = {"datasets": dataset, "kc-models": upload.kc_models.get(), "kc-model-uploads": upload}
    subjects["elo-studies"] = study
    subjects["searches"] = start_search(dataset)
    subjects["external-analyses"] = add_coin_flips(dataset)
    urls = {}
    for route in urlpatterns:
        if parameters := route.pattern.regex.groupindex:
            subject = subjects[str(route.pattern).lstrip("^").split("/")[0]]
            values = {"pk": subject.pk, "extension": "csv", "job_id": dataset.job_id}
            urls[reverse(route.name, kwargs={name: values[name] for name in parameters})] = route.name
    return urls


def test_the_owner_opens_every_page_and_changes_nothing_by_looking(signed_in, private_urls):
    for url, name in private_urls.items():
        assert signed_in.get(url).status_code == (405 if name in POST_ONLY else 200), url
    assert KCModel.objects.count() == 4


def test_an_outsider_finds_nothing(client, outsider, private_urls):
    client.force_login(outsider)
    for url in private_urls:
        statuses = {client.get(url).status_code, client.post(url, {"name": "Taken"}).status_code}
        assert statuses - {405} == {404}, url
    assert "Fractions" not in client.get("/").text
    assert KCModel.objects.exclude(name="Taken").count() == 4


def test_anonymous_visitors_are_told_how_to_sign_in(client, private_urls):
    for url in ["/", "/datasets/new/", *private_urls]:
        for response in (client.get(url), client.post(url)):
            assert response.url.startswith("/sign-in/"), url
    assert "kcboard serve" in client.get("/", follow=True).text


def test_a_form_without_its_token_is_explained(owner, dataset):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    response = client.post(f"/datasets/{dataset.pk}/delete/")
    assert response.status_code == 403
    assert "This form has expired" in response.text


def test_the_error_page_needs_no_request(rf):
    assert "Something went wrong" in server_error(rf.get("/")).text
