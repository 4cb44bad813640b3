"""From a log with no KC model and a file of texts to a model in the editor, in Chromium."""

from playwright.sync_api import expect

from tests.text_logs import answers, questions


def test_a_file_of_texts_leads_to_a_ranked_named_model_in_the_editor(page, server, tmp_path):
    (tmp_path / "answers.csv").write_text(answers())
    (tmp_path / "questions.csv").write_text(questions())
    dataset_id = server.upload(tmp_path / "answers.csv")
    server.finished_board(dataset_id)
    page.goto(f"/datasets/{dataset_id}/")
    page.get_by_role("link", name="Add the questions’ text").click()
    page.get_by_label("File of texts").set_input_files(tmp_path / "questions.csv")
    page.get_by_role("button", name="Propose KC models").click()
    expect(page.get_by_text("Read the text of 24 of 24 steps")).to_be_visible()
    server.finished_board(dataset_id)
    page.get_by_role("link", name="See them on the leaderboard").click()
    best = page.locator(".board tr[id^=model-]").first
    expect(best).to_contain_text("Made from text")
    expect(best.locator(".rank")).to_have_text("1")
    best.get_by_role("link").first.click()
    page.get_by_role("link", name="KC editor").click()
    expect(
        page.get_by_role("button", name="circle").or_(page.get_by_role("button", name="radius")).first
    ).to_be_visible()
