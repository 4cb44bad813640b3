"""The page that shows what a simulated table will become."""

import pytest
from playwright.sync_api import expect

from tests.browser_pages import follow

MATRIX = "student,form,a,b,c\n" + "".join(
    f"s{n},{n + 4},{n % 2},{n % 3 // 2},{9 * (n < 3)}\n" for n in range(12)
)


@pytest.fixture
def upload(page, tmp_path):
    def upload(text):
        (path := tmp_path / "answers.csv").write_text(text)
        page.goto("/datasets/new/")
        page.locator("input[type=file]").set_input_files(path)
        page.get_by_role("button", name="Upload and evaluate").click()
        page.wait_for_url("**/columns/")

    return upload


def test_questions_are_answered_beside_the_counts_and_the_log_can_be_mapped_again(page, upload):
    upload(MATRIX)
    expect(page.locator("#items")).to_contain_text("“form” may not be an item")
    expect(page.locator("#items").get_by_label("form")).to_be_checked()
    follow(page, "Import and evaluate", "button")
    expect(page.locator("#outcomes")).to_contain_text("a code for no answer")
    page.get_by_label("9", exact=True).select_option("missing")
    expect(page.locator("#counts")).to_contain_text("33 rows")
    expect(page.locator(".question")).to_have_count(0)
    page.get_by_role("button", name="Import and evaluate").click()
    expect(page.locator("#dataset-head")).to_contain_text("33 student-step rows")

    page.goto(f"{page.url}imports/")
    follow(page, "See how it is read, or map it again")
    expect(page.get_by_label("9", exact=True)).to_have_value("missing")
    page.locator("#items").get_by_label("c", exact=True).check()
    expect(page.locator("#counts")).to_contain_text("24 rows")
    page.get_by_role("button", name="Import again").click()
    expect(page.locator("#dataset-head")).to_contain_text("24 student-step rows")


def test_a_chosen_item_and_outcome_overrule_a_proposed_matrix(page, upload):
    upload(
        "student,card,helped,won\n" + "".join(f"s{n},{n % 2},{n % 3 // 2},{n % 5 % 2}\n" for n in range(12))
    )
    expect(page.locator("#items")).to_contain_text("matrix with 3 items")
    page.get_by_label("Item", exact=True).select_option("card")
    page.get_by_label("Outcome", exact=True).select_option("won")
    expect(page.locator("#counts")).to_contain_text("12 rows")
    expect(page.locator("#items")).to_be_hidden()
