"""The KC editor in Chromium. The first test is the story of docs/guides/improve-a-kc-model.md."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from kcboard.client import Client
from studentmodels.simulation import write_demo_log

HIDDEN = "Subtract fraction parts"


@pytest.fixture(scope="module")
def demo(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("editor") / "Demo (simulated).txt"
    write_demo_log(path)
    dataset_id = server.upload(path)
    return dataset_id, {row["name"]: row["id"] for row in server.finished_board(dataset_id)["results"]}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def answer(page, label, text):
    page.get_by_role("dialog").get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_find_the_hidden_difficulty_split_it_and_beat_the_parent(page, demo):
    page.goto(f"/datasets/{demo[0]}/")
    page.locator("#board").get_by_role("link", name="Hidden difficulty", exact=True).click()
    page.get_by_role("link", name="Curves", exact=True).click()
    worst = page.locator(".curve-grid > li").first
    expect(worst.get_by_role("heading")).to_have_text(HIDDEN)
    worst.scroll_into_view_if_needed()
    expect(worst.locator(".chart-plot svg")).to_be_visible()
    expect(worst).to_contain_text("No learning")
    worst.get_by_role("link", name=f"Edit {HIDDEN}").click()

    expect(page.locator("#steps-heading")).to_have_text(f"Steps of {HIDDEN}")
    page.get_by_label("Borrowing", exact=True).select_option("yes")
    expect(page.locator("#steps tbody tr")).to_have_count(8)
    page.get_by_label("Select all matching steps").click()
    expect(page.locator("#selection")).to_have_text("8 steps selected")
    press(page, "Split")
    answer(page, "Name of the new KC", "Subtract with borrowing")
    fall = re.compile(r"^−\d{3}\.\d\d$")
    expect(page.locator("#draft-aic .badge")).to_have_text(fall)
    expect(page.locator("#curves-after .chart-plot svg")).to_have_count(2)

    press(page, "Undo")
    expect(page.locator("#steps-heading")).to_have_text(f"Steps of {HIDDEN}")
    press(page, "Redo")
    page.reload()
    expect(page.locator("#draft-aic .badge")).to_have_text(fall)
    press(page, "Save as new model")
    answer(page, "Model name", "Borrowing split")
    expect(page.get_by_text("Saved “Borrowing split”")).to_be_visible()
    names = page.locator("#board tbody th a")
    expect(names.filter(has_text="Borrowing split")).to_be_visible()
    ranked = names.all_inner_texts()
    assert ranked.index("Borrowing split") < ranked.index("Hidden difficulty")

    page.goto(f"/kc-models/{demo[1]['Hidden difficulty']}/editor/")
    expect(page.locator("#draft-kcs dd")).to_have_text("10")


def test_every_kind_of_edit_with_undo_on_a_phone(page, demo):
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(f"/kc-models/{demo[1]['By unit']}/editor/")
    kcs, steps, count = (
        page.locator("#kcs tbody"),
        page.locator("#steps tbody tr"),
        page.locator("#draft-kcs dd"),
    )
    press(kcs, "Fraction basics")
    expect(page.locator("#steps-heading")).to_contain_text("Fraction basics")
    press(page, "Rename")
    answer(page, "New name", "Adding and subtracting")
    expect(page.get_by_role("dialog")).to_contain_text("There is already a KC named")
    answer(page, "New name", "<b>Basics</b>")
    expect(page.locator("#steps-heading")).to_have_text("Steps of <b>Basics</b>")

    kcs.get_by_role("checkbox").first.press("Space")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    press(page, "Merge")
    answer(page, "Name of the merged KC", "Both")
    expect(count).to_have_text("2−1")

    steps.nth(0).click()
    steps.nth(2).click(modifiers=["Shift"])
    expect(page.locator("#selection")).to_have_text("3 steps selected")
    press(page, "Reassign")
    page.get_by_label("Remove it").check()
    answer(page, "existing or new", "Both")
    expect(page.locator("#draft-aic .badge")).to_have_text("not comparable")
    assert page.evaluate("document.querySelector('main').scrollWidth") == 375

    for _ in range(2):
        page.keyboard.press("Control+z")
    expect(count).to_have_text("3")
    page.keyboard.press("Control+Shift+z")
    expect(count).to_have_text("2−1")
    press(page, "Discard")
    press(page.get_by_role("dialog"), "Discard")
    page.reload()
    expect(count).to_have_text("3")
    expect(page.locator("#edits li")).to_have_count(0)


def test_a_late_answer_does_not_replace_a_newer_one(page, demo):
    page.goto(f"/kc-models/{demo[1]['By unit']}/editor/")
    expect(page.locator("#kcs tbody tr")).to_have_count(3)
    held = []
    page.route("**/draft/", lambda route: held.append(route), times=1)
    press(page.locator("#kcs"), "Fraction basics")
    press(page.locator("#kcs"), "Adding and subtracting")
    expect(page.locator("#steps-heading")).to_have_text("Steps of Adding and subtracting")
    with page.expect_event("requestfinished", lambda request: request == held[0].request):
        held[0].continue_()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.locator("#steps-heading").inner_text() == "Steps of Adding and subtracting"


def test_steps_without_a_kc_get_suggestions_that_can_be_undone(page, server, demo):
    client = Client(server.url, token=server.token)
    removal = {"op": "remove", "kc": HIDDEN, "steps": [0, 6, 12]}
    partial = client.save_edits(demo[0], "Hidden difficulty", [removal], "Partial")
    accepting = client.edit_accepting(client.suggest_kcs(demo[0], partial))
    assert accepting == {"op": "assign", "steps_by_kc": {HIDDEN: [0, 6, 12]}}

    page.goto(f"/kc-models/{partial}/editor/")
    heading, suggestions = page.locator("#new-steps-heading"), page.locator("#kc-suggestions > li")
    expect(heading).to_have_text("3 steps have no KC")
    press(page, "Choose by hand")
    expect(page.locator("#steps .step-text")).to_have_count(3)
    press(page, "Clear filters")
    expect(page.get_by_label("No KC", exact=True)).not_to_be_checked()
    press(page, "Suggest KCs")
    suggestions.first.get_by_role("button").click()
    expect(heading).to_have_text("2 steps have no KC")
    press(page, "Accept all 2")
    expect(heading).to_be_hidden()
    press(page, "Undo")
    expect(suggestions).to_have_count(2)


def test_saving_after_the_session_has_ended_leads_back_to_the_draft(page, server, demo):
    editor = f"/kc-models/{demo[1]['Single-KC']}/editor/?kc=Single-KC"
    page.goto(editor)
    page.locator("[data-opens=rename]").click()
    answer(page, "name", "Everything")
    expect(page.locator("#steps-heading")).to_have_text("Steps of Everything")
    page.context.clear_cookies()
    page.locator("[data-opens=save]").click()
    answer(page, "name", "Renamed")
    page.get_by_role("dialog").get_by_role("link", name="Sign in").click()
    page.wait_for_url("**/sign-in/?next=*")
    page.goto(f"{server.sign_in_link}&{urlsplit(page.url).query}")
    expect(page.locator("#steps-heading")).to_have_text("Steps of Everything")
