import pytest


def test_the_api(signed_in, dataset):
    url = f"/api/kc-models/{dataset.kc_models.get(name='True').pk}/curves/"
    everything = signed_in.get(url).json()
    second = everything["results"][1]
    assert everything["categories"]["Too little data"] == everything["count"] == 3
    assert everything["overall"]["observations"] == 400
    assert signed_in.get(url, {"kc": second["kc"]}).json()["results"] == [second]
    following = signed_in.get(signed_in.get(url, {"limit": 1}).json()["next"]).json()
    assert following["results"] == [second]
    assert signed_in.get(url, {"min_students": 2, "category": "Too little data"}).json()["count"] == 0
    steps = signed_in.get(f"{url}steps/", {"kc": second["kc"], "opportunity": 2}).json()["results"]
    assert sum(step["observations"] for step in steps) == second["points"][1]["observations"]


@pytest.mark.parametrize("prefix", ["", "/api"])
def test_bad_queries_are_refused(signed_in, dataset, prefix):
    url = f"{prefix}/kc-models/{dataset.kc_models.get(name='True').pk}/curves/"
    for query in (
        "kc=nope",
        "category=nope",
        "split=school",
        "max_opportunity=0",
        "low_error=20",
        "student=x",
    ):
        assert signed_in.get(f"{url}?{query}").status_code == 400, query
    assert signed_in.get(f"{url}?kc=&measure=&split=&max_opportunity=&search=").status_code == 200
