"""The search and the editor's suggestions in Chromium, on the demo's planted split."""

import re

from playwright.sync_api import expect

from studentmodels.simulation import write_demo_log

HIDDEN = "Subtract fraction parts"


def test_the_editor_and_the_search_both_find_the_planted_split(page, server, tmp_path):
    write_demo_log(tmp_path / "demo.txt")
    dataset = server.upload(tmp_path / "demo.txt")
    models = {row["name"]: row["id"] for row in server.finished_board(dataset)["results"]}

    page.goto(f"/kc-models/{models['Hidden difficulty']}/editor/?kc={HIDDEN}")
    page.get_by_role("button", name="Suggest splits").click()
    best = page.locator("#suggestion-list li").first
    expect(best).to_contain_text(re.compile(r"8 steps by .*AIC −\d{3}\."))
    promised = best.locator(".badge").first.inner_text()
    best.get_by_role("button").click()
    expect(page.locator("#edits .badge")).to_have_text(promised)
    expect(page.locator("#suggestions")).to_be_hidden()

    page.goto(f"/datasets/{dataset}/")
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Start from").select_option("Hidden difficulty")
    page.get_by_label("Split by", exact=True).select_option("Custom fields only")
    page.get_by_label("Criterion").select_option("BIC")
    page.get_by_role("button", name="Start the search").click()
    expect(page.locator("#winner")).to_contain_text("Search-1")
    expect(page.locator("#honest-gain")).to_contain_text("Holds on unseen steps")
    expect(page.locator("#score-chart svg")).to_be_visible()
    expect(page.locator("#move-1 summary")).to_contain_text(re.compile(f"{HIDDEN}.*Borrowing"))
    expect(page.locator("#move-1 .badge")).to_have_text("10 of 10 folds")
    expect(page.locator("#final-kcs tbody tr")).to_have_count(2)
    expect(page.locator("#move-1 .chart-plot svg")).to_have_count(3)

    page.get_by_role("link", name="New or earlier search").click()
    expect(page.locator("#analyses tbody tr")).to_contain_text("Honest gain")
    page.get_by_role("link", name="Leaderboard", exact=True).click()
    expect(page.locator("#board")).to_contain_text("Search-1")
