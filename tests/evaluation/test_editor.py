import pytest
from django.core.files.base import ContentFile

from evaluation.datasets import deletion, uploads


@pytest.fixture
def parent(simulated_dataset):
    return simulated_dataset(students=12, steps=12, kcs=3, rows=600).kc_models.get(name="Single-KC")


@pytest.fixture
def post(api, parent):
    return lambda route, **body: api.post(f"/api/kc-models/{parent.pk}/{route}/", body, format="json")


SPLIT = {"op": "split", "kc": "Single-KC", "steps": [0, 1, 2], "name": "Early"}


def test_a_saved_draft_has_the_previewed_figures_and_leaves_its_parent_alone(
    post, parent, run_jobs, client, owner
):
    stored = parent.file.read()
    edits = [SPLIT, {"op": "add", "kc": "Extra", "steps": [2, 3]}]
    preview = post("draft", edits=edits).json()
    saved = post("children", edits=edits, name=" Better ", author="Ada", description="Why.")
    assert saved.status_code == 202
    run_jobs()
    child = parent.children.get()
    assert (child.name, child.author) == ("Better", "Ada")
    assert child.description.splitlines() == [
        "Why.",
        "Edited from “Single-KC”:",
        "1. Split 3 steps out of “Single-KC” into “Early”.",
        "2. Added “Extra” to 2 steps.",
    ]
    assert child.runs.get().figures.rmse_student is not None
    for figure in ("aic", "bic"):
        own, parents = getattr(child.runs.get().figures, figure), getattr(parent.runs.get().figures, figure)
        assert preview["figures"][figure] == pytest.approx(own, abs=1e-3)
        assert preview["change"][figure] == pytest.approx(own - parents, abs=1e-3)
    first = post("draft", edits=edits[:1]).json()["change"]["aic"]
    assert first + preview["last_edit"]["change"]["aic"] == pytest.approx(preview["change"]["aic"])
    assert [curve["kc"] for curve in preview["curves"]["before"]] == ["Single-KC"]
    assert [curve["kc"] for curve in preview["curves"]["after"]] == ["Extra", "Single-KC", "Early"]
    assert parent.file.open().read() == stored
    client.force_login(owner)
    assert f'href="/kc-models/{child.pk}/"' in client.get(f"/kc-models/{parent.pk}/").text
    assert f'href="/kc-models/{parent.pk}/"' in client.get(f"/kc-models/{child.pk}/").text
    deletion.delete_kc_model(parent)
    assert "Edited from a model that has been deleted" in client.get(f"/kc-models/{child.pk}/").text


def test_lists_are_filtered_sorted_and_paged(post):
    query = {"ordering": "-error_rate", "limit": 2, "positions": True}
    answer = post("draft", edits=[SPLIT], kc="Early", kcs={"search": "EAR"}, steps=query).json()
    assert [(kc["name"], kc["steps"]) for kc in answer["kcs"]["results"]] == [("Early", 3)]
    assert (answer["steps"]["count"], answer["steps"]["positions"]) == (3, [0, 1, 2])
    last = post("draft", edits=[SPLIT], kc="Early", steps=query | {"offset": 99}).json()["steps"]
    rates = [step["error_rate"] for step in answer["steps"]["results"] + last["results"]]
    assert (len(rates), last["offset"], rates) == (3, 2, sorted(rates, reverse=True))
    assert post("draft", kc="Early").json()["kc"] is None
    assert post("draft", steps={"search": "no such step"}).json()["steps"]["results"] == []


def test_dropping_rows_is_not_shown_as_a_gain(post):
    edits = [{"op": "remove", "kc": "Single-KC", "steps": [4]}]
    answer = post("draft", edits=edits, steps={"without_kc": True}).json()
    assert (answer["change"], answer["last_edit"]["change"]) == (None, None)
    assert [step["position"] for step in answer["steps"]["results"]] == [4]


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("children", {"edits": [SPLIT], "name": "True"}, "already has a KC model named “True”"),
        ("children", {"name": "New"}, "no edits"),
        ("children", {"edits": [SPLIT, SPLIT], "name": "New"}, "Edit 2: "),
        ("draft", {"steps": {"serach": "x"}}, "no field “serach”"),
        ("draft", {"steps": {"values": {"CF (x)": "y"}}}, "no field “CF (x)”"),
    ],
)
def test_a_refusal_is_explained_and_adds_nothing(post, parent, route, body, message):
    response = post(route, **body)
    assert response.status_code == 400
    assert message in response.json()["detail"]
    assert parent.dataset.kc_models.count() == 3


@pytest.mark.parametrize(("odd_kc", "same_rows"), [("", False), ("b", True)])
def test_a_change_is_from_the_parent_on_the_board_where_kcs_vary_within_a_step(
    api, owner, run_jobs, odd_kc, same_rows
):
    lines = [
        f"s{who}\tp\tstep{step}\t{'hint' if who * step % 3 else 'correct'}\t{'a' if who else odd_kc}"
        for who in range(6)
        for step in range(6)
    ]
    text = "\n".join(["Anon Student Id\tProblem Name\tStep Name\tFirst Attempt\tKC (Varying)", *lines])
    dataset = uploads.create_dataset(owner, ContentFile(text.encode(), "log.txt"))
    run_jobs()
    parent = dataset.kc_models.get(name="Varying")
    body = {"edits": [SPLIT | {"kc": "a"}]}
    preview = api.post(f"/api/kc-models/{parent.pk}/draft/", body, format="json").json()
    api.post(f"/api/kc-models/{parent.pk}/children/", body | {"name": "Child"}, format="json")
    run_jobs()
    before, after = parent.runs.get().figures, parent.children.get().runs.get().figures
    assert (before.fingerprint == after.fingerprint) == same_rows
    change = {"aic": after.aic - before.aic, "bic": after.bic - before.bic}
    assert (
        preview["change"]
        == preview["last_edit"]["change"]
        == (pytest.approx(change, abs=1e-3) if same_rows else None)
    )


def test_texts_are_listed_filtered_split_by_and_give_new_steps_a_kc(api, owner, run_jobs):
    steps = [("Area of a circle", "a"), ("Area of a wide circle", "a"), ("Area of a square", "a")]
    steps += [
        ("Area of a wide square", "a"),
        ("Solve 3x + 5 = 8", "b"),
        ("Hamlet", ""),
        ("Solve 2x + 1 = 7", ""),
    ]
    lines = [
        f"s{who}\tp\tstep{step}\t{'hint' if who * step % 3 else 'correct'}\t{kc}\t{text}"
        for who in range(12)
        for step, (text, kc) in enumerate(steps)
    ]
    heading = "Anon Student Id\tProblem Name\tStep Name\tFirst Attempt\tKC (Part)\tQuestion Text"
    dataset = uploads.create_dataset(owner, ContentFile("\n".join([heading, *lines]).encode(), "log.txt"))
    run_jobs()
    parent = dataset.kc_models.get(name="Part")

    def post(route, **body):
        return api.post(f"/api/kc-models/{parent.pk}/{route}/", body, format="json").json()

    draft = post("draft", steps={"search": "HAMLET"})
    assert ([step["text"] for step in draft["steps"]["results"]], draft["steps_without_kc"]) == (
        ["Hamlet"],
        2,
    )
    assert "the word “wide”" in [each["factor"] for each in post("suggested-splits", kc="a")]
    assert post("suggested-kcs", limit=1) == {"steps_without_kc": 2, "next_offset": 1, "results": []}
    (suggestion,) = post("suggested-kcs", offset=1)["results"]
    assert (suggestion["position"], suggestion["kcs"]) == (6, ["b"])
    assert [step["text"] for step in suggestion["similar"]] == ["Solve 3x + 5 = 8"]
    edits = [suggestion["edit"]]
    assert post("suggested-kcs", edits=edits) == {"steps_without_kc": 1, "next_offset": None, "results": []}
    child = parent.children.get(pk=post("children", edits=edits, name="Whole")["id"])
    assert (child.matched_steps, child.found_by_search) == (6, False)
