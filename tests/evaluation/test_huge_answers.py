"""Answers that would grow with a log are thinned out, refused or counted. The limits here are small."""

import pytest
from django.test import Client


@pytest.fixture
def model(simulated_dataset):
    """One KC, which each of 12 students meets about 700 times."""
    return simulated_dataset(students=12, steps=20, kcs=1, rows=8400).kc_models.get(name="True")


def test_only_huge_curves_are_thinned_out_and_keep_exact_points(api, model, monkeypatch):
    address = f"/api/kc-models/{model.pk}/curves/"
    (whole,) = api.get(address).json()["results"]
    assert whole["stride"] == 1
    assert sum(point["observations"] for point in whole["points"]) == whole["observations"] == 8400

    monkeypatch.setattr("studentmodels.curves.curve_set.MOST_LATE_POINTS", 100)
    monkeypatch.setattr("studentmodels.curves.curve_set._LATE_POINTS_ONCE_THINNED", 40)
    answer = api.get(address).json()
    (thin,), stride = answer["results"], answer["overall"]["stride"]
    kept = [
        each for each in whole["points"] if each["opportunity"] <= 500 or not each["opportunity"] % stride
    ]
    assert thin == whole | {"stride": stride, "points": kept}
    assert 500 < len(kept) == len(answer["overall"]["points"]) <= 520
    assert api.get(address, {"max_opportunity": 550}).json()["overall"]["stride"] == 1

    page = api.get(address.removeprefix("/api"))
    assert f"only one point in {stride} is drawn" in page.text
    assert page.context["drawn"]["grid"][0]["points"] == kept
    compared = api.get(f"/api/datasets/{model.dataset_id}/compare/curves/", {"a": model.pk}).json()
    assert len(compared["a"][0]["points"]) <= 540


def test_curves_have_a_rate_limit_for_those_not_signed_in(api, model, settings):
    settings.PUBLIC_CURVES_PER_MINUTE = 2
    assert api.put(f"/api/datasets/{model.dataset_id}/sharing/", {"published": True}).status_code == 200
    page, visitor = f"/kc-models/{model.pk}/curves/", Client()
    answers = [visitor.get(path) for path in (page, f"/api{page}", page, f"/api{page}", f"/api{page}steps/")]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 429, 429]
    assert all("2 a minute" in answer.text and answer["Retry-After"] for answer in answers[2:])
    assert Client(REMOTE_ADDR="192.0.2.2").get(page).status_code == api.get(page).status_code == 200


def test_the_list_of_pairs_stands_in_for_a_huge_q_matrix(api, model, monkeypatch):
    unique = model.dataset.kc_models.get(name="Unique-step")
    tab = f"/kc-models/{unique.pk}/export/"
    monkeypatch.setattr("evaluation.exports.service.MOST_MATRIX_CELLS", 400)
    assert f"{tab}q-matrix/" in api.get(tab).text
    assert api.get(f"/api{tab}q-matrix/").status_code == 200

    monkeypatch.setattr("evaluation.exports.service.MOST_MATRIX_CELLS", 399)
    page, refusal = api.get(tab).text, api.get(f"/api{tab}q-matrix/")
    assert f"{tab}pairs/" in page
    assert f"{tab}q-matrix/" not in page
    assert "400 cells" in page
    assert refusal.status_code == 400
    assert "export/pairs/" in refusal.json()["detail"]
    assert len(api.get(f"/api{tab}pairs/").getvalue().splitlines()) == 1 + 20
