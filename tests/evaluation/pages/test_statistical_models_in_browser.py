import pandas as pd
from playwright.sync_api import expect

from tests.browser_pages import follow


def test_from_pfa_to_an_external_analysis_on_its_board(page, server, simulated_log, tmp_path):
    dataset_id = server.upload(simulated_log)
    server.finished_board(dataset_id)
    page.goto(f"/datasets/{dataset_id}/")
    page.get_by_role("link", name="PFA", exact=True).click()
    page.get_by_role("button", name="Fit all with PFA").click()
    expect(page.locator("#board tbody th a")).to_have_count(3)
    page.get_by_role("button", name="Columns").click()
    page.get_by_role("checkbox", name="AUC: Student").check()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#sort-auc_student")).to_be_visible()
    expect(page.locator("#uses-outcomes")).to_be_visible()

    page.get_by_role("link", name="True", exact=True).click()
    expect(page.locator("#side-by-side tbody th")).to_have_text(["AFM", "PFA", "Step average"])

    page.goto(f"/datasets/{dataset_id}/")
    follow(page, "Score a model run elsewhere")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download with folds").click()
    table, file = pd.read_csv(download.value.path()), tmp_path / "predictions.csv"
    page.get_by_label("Name", exact=True).fill("Constant")
    for chance in (7, 0.7):
        table.assign(held_out_student=chance).to_csv(file, index=False)
        page.locator("input[type=file]").set_input_files([])
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Upload and evaluate").click()
        if chance > 1:
            expect(page.locator("[data-upload-errors]")).to_contain_text("not between 0 and 1")
    expect(page.get_by_role("heading", name="Constant")).to_be_visible()
    page.get_by_role("link", name="See it on the board").click()
    expect(page.locator("#board tr", has_text="Constant")).to_contain_text("Self-reported")


def test_from_afm_and_the_step_average_to_a_ranking_of_student_models(page, server, simulated_log):
    dataset_id = server.upload(simulated_log)
    server.finished_board(dataset_id)  # The tabs move when the import ends, and a click could miss.
    page.goto(f"/datasets/{dataset_id}/")
    page.get_by_role("link", name="Student models").click()
    expect(page.locator("#board .line-to-beat")).to_contain_text("Step average")
    expect(page.locator("#board tbody tr")).to_have_count(4)
    page.get_by_role("button", name="Fit all with PFA").click()
    expect(page.locator("#grid td a")).to_have_count(7)
    page.get_by_role("button", name="Compare student models").click()
    expect(page.locator("#grid td a")).to_have_count(17)
    expect(page.locator("#calibration-chart .role-legend-label")).to_have_count(6)
    page.locator("#board").get_by_role("link", name="iAFM").click()
    expect(page.locator("#exhibit-0 svg")).to_be_visible()
    expect(page.locator("#calibration-chart svg")).to_be_visible()
