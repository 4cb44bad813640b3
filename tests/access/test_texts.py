"""The steps' text is for viewers. The walk of every URL checks that of steps which few students met."""

from registry import sharing
from registry.models import Role
from tests.access.conftest import MARKER, TEXT_MARKER
from tests.access.routes import LEAST_ROLES
from tests.access.test_every_url import ask, operations, url_of


def test_viewers_see_the_text_and_the_public_does_not(lab):
    sharing.publish(lab.dataset, True)
    proposed = lab.dataset.kc_models.exclude(text_methods="").get()
    child = lab.dataset.all_kc_models.create(
        version=proposed.version, name="Child", file=proposed.file, parent=proposed, quotes_text=True
    )
    run = proposed.runs.first()
    urls = {
        url_of(route, lab.ids | ids)
        for route, method in operations()
        for ids in ({}, {"kc-models": proposed.pk, "runs": run.pk}, {"kc-models": child.pk})
        if method == "GET" and LEAST_ROLES[route] == Role.PUBLIC
    }
    parity, dataset = lab.ids["kc-models"], lab.dataset.pk
    pair = f"a={parity}&b={lab.dataset.kc_models.get(name='Halves').pk}"
    lists = [
        f"/kc-models/{parity}/curves/?opportunity=1",
        f"/api/kc-models/{parity}/curves/steps/",
        f"/kc-models/{proposed.pk}/curves/",
        f"/kc-models/{parity}/practice/steps/",
        f"/api/kc-models/{parity}/practice/steps/",
        f"/datasets/{dataset}/compare/?{pair}",
        f"/api/datasets/{dataset}/compare/steps/?{pair}",
    ]
    for url in lists:  # First, so that what is remembered for a viewer would show below.
        text = ask(lab.clients["viewer"], "GET", url)[1]
        assert TEXT_MARKER in text, url
        assert MARKER not in text, url
    assert [
        url for url in {*urls, *lists} if TEXT_MARKER in ask(lab.clients["anonymous"], "GET", url)[1]
    ] == []
    curves = lab.clients["anonymous"].get(f"/api/kc-models/{proposed.pk}/curves/").json()["results"]
    steps = lab.clients["anonymous"].get(
        f"/api/kc-models/{proposed.pk}/curves/steps/", {"kc": curves[0]["kc"]}
    )
    assert curves[0]["kc"].startswith("KC ")
    assert {step["text"] for step in steps.json()["results"]} == {None}
