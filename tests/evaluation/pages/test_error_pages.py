from django.test import Client
from django.views.defaults import server_error


def test_anonymous_visitors_are_told_how_to_sign_in(client, db):
    assert "kcboard serve" in client.get("/", follow=True).text


def test_a_form_without_its_token_is_explained(owner, dataset):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    response = client.post(f"/datasets/{dataset.pk}/delete/")
    assert response.status_code == 403
    assert "This form has expired" in response.text


def test_the_error_page_needs_no_request(rf):
    assert "Something went wrong" in server_error(rf.get("/")).text
