"""The pages in Chromium, against a real `kcboard serve`."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser_pages import follow
from tests.small_files import own_log_file


@pytest.fixture
def board_url(server, simulated_log):
    dataset_id = server.upload(simulated_log)
    server.finished_board(dataset_id)
    return f"/datasets/{dataset_id}/"


def names(page):
    return page.locator("#board tbody th a")


def send(page, file):
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload and evaluate").click()


def test_from_a_dropped_file_to_a_sorted_leaderboard(page, simulated_log):
    follow(page, "Upload a log")
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "dropped.txt"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        simulated_log.read_text(),
    )
    expect(page.locator(".dropzone")).to_contain_text("dropped.txt")
    page.get_by_role("button", name="Upload and evaluate").click()
    expect(names(page)).to_have_count(3)
    page.wait_for_load_state()  # If the fits ended first, the rows came before the script that sorts them.

    page.locator("#sort-kcs").press("Enter")
    expect(names(page)).to_have_text(["Single-KC", "True", "Unique-step"])
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["Unique-step", "True", "Single-KC"])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#about-kcs")).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Columns").click()
    page.get_by_label("AICc").check()
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(re.compile(r"\?ordering=-kcs&columns=aicc$"))
    expect(page.locator("#sort-aicc")).to_be_visible()


def test_a_busy_server_leaves_the_page_in_place_and_says_so(page, board_url):
    page.goto(board_url)
    page.route("**/*ordering=*", lambda route: route.fulfill(status=429, body="Too many large requests."))
    page.locator("#sort-kcs").click()
    expect(page.locator("#offline")).to_be_visible()
    page.set_viewport_size({"width": 375, "height": 400})
    names(page).last.scroll_into_view_if_needed()
    expect(page.locator("#offline")).to_be_in_viewport()
    expect(names(page)).to_have_count(3)


def test_new_rows_disturb_no_menu_focus_or_scroll(page, server, board_url, kc_file):
    # Fits end too soon to be caught, so the first answer is marked as if one were under way.
    def mark_live(route):
        route.fulfill(
            response=(answer := route.fetch()), body=answer.text().replace('id="live"', 'id="live" data-live')
        )

    page.route(f"**{board_url}", mark_live)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(board_url)
    page.locator("#board").evaluate("frame => frame.scrollLeft = 200")
    page.get_by_role("button", name="Columns").click()
    page.get_by_label("AICc").check()

    server.api(f"{board_url[1:]}kc-models/", "POST", kc_file("Late"))
    expect(names(page)).to_have_count(4)
    page.unroute_all(behavior="wait")
    expect(page.locator("#announcer")).to_have_text("Background work has finished.")
    expect(page.get_by_label("AICc")).to_be_visible()
    expect(page.get_by_label("AICc")).to_be_checked()
    expect(page.get_by_label("AICc")).to_be_focused()
    assert page.locator("#board").evaluate("frame => frame.scrollLeft") == 200


def test_a_bad_log_shows_its_cause(page):
    page.goto("/datasets/new/")
    send(page, {"name": "bad.txt", "mimeType": "text/plain", "buffer": bytes(range(256)) * 9})
    expect(page.locator(".notice.error", has_text="Could not import")).to_contain_text("bad.txt:")


def test_add_rename_and_delete(page, board_url, kc_file):
    page.goto(board_url)
    follow(page, "Add KC models")
    page.get_by_label("Author").fill("Our lab")
    send(page, {"name": "bad.txt", "mimeType": "text/plain", "buffer": b"Step ID\tKC (A)\nunknown\ta\n"})
    expect(page.get_by_role("alert")).to_contain_text("bad.txt")
    send(page, kc_file("Mine"))
    expect(names(page)).to_have_count(4)

    follow(page, "Mine")
    expect(page.locator("aside")).to_contain_text("Our lab")
    follow(page, "Edit")
    page.get_by_label("Name").fill("Ours")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Ours")
    follow(page, "Delete")
    page.get_by_role("button", name="Delete KC model").click()
    expect(names(page)).to_have_count(3)
    follow(page, "Delete")
    page.get_by_role("button", name="Delete dataset").click()
    expect(page.locator("h1")).to_have_text("Datasets")
    expect(page.locator(f"a[href='{board_url}']")).to_have_count(0)


def test_pages_fit_a_phone(page, server, simulated_log, kc_file):
    long_name = "W" * 200
    dataset_id = server.upload(simulated_log, name=long_name, description=long_name)
    server.api(f"datasets/{dataset_id}/kc-models/", "POST", kc_file(long_name, "知识点模型" * 9, steps=5))
    model_id = next(
        row["id"] for row in server.finished_board(dataset_id)["results"] if row["name"] == long_name
    )
    board, model = f"/datasets/{dataset_id}/", f"/kc-models/{model_id}/"
    page.set_viewport_size({"width": 375, "height": 700})
    others = [board + part for part in ("imports/", "edit/", "delete/", "kc-models/new/", "columns/")]
    for url in ["/", "/datasets/new/", model, f"{model}delete/", *others, board]:
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, url

    assert page.locator("#sort-aic").bounding_box()["x"] < 300
    before = names(page).first.bounding_box()["x"]
    page.locator("#board").evaluate("frame => frame.scrollLeft = frame.scrollWidth")
    assert names(page).first.bounding_box()["x"] == before
    assert page.locator("#sort-rmse_unstratified").bounding_box()["x"] < 375


def test_an_unknown_layout_is_mapped_on_its_preview(page, tmp_path):
    (tmp_path / "answers.csv").write_bytes(own_log_file().read())
    page.goto("/datasets/new/")
    page.locator("input[type=file]").set_input_files(tmp_path / "answers.csv")
    page.get_by_role("button", name="Upload and evaluate").click()
    page.wait_for_url("**/columns/")
    expect(page.locator("#preview tbody tr").first).to_contain_text("place0")
    page.get_by_text("Step, duration, skips").click()
    choices = {"Student": "who", "Item": "place", "Outcome": "ok", "Duration": "took", "Skip column": "reply"}
    for label, heading in choices.items():
        page.get_by_label(label, exact=True).select_option(heading)
        expect(page.locator(f"th[data-heading={heading}] .badge")).to_have_text([label])
    page.get_by_label("Unit of duration").select_option("ms")
    page.get_by_label("Skip value").fill("-1")
    page.get_by_role("button", name="Import and evaluate").click()
    expect(names(page)).to_have_count(2)
    follow(page, "Data")
    expect(page.locator("#mapping")).to_contain_text("milliseconds")


def test_a_sample_is_counted_as_it_is_chosen_and_gets_its_own_board(page, board_url):
    page.goto(board_url)
    follow(page, "Data")
    follow(page, "Samples")
    follow(page, "New sample")
    page.locator("[name='ticked:student']").first.check()
    expect(page.locator("#counts")).to_contain_text("5 of 6 students")
    page.get_by_role("button", name="Create sample").click()
    expect(names(page)).to_have_count(3)
    expect(page.locator("#dataset-head")).to_contain_text("5 students")
