from playwright.sync_api import expect

from studentmodels.simulation import simulate_log, write_student_steps


def test_an_owner_shares_and_publishes_and_the_public_reads_the_curves(page, new_page, server, tmp_path):
    write_student_steps(simulate_log(students=30, steps=12, kcs=3, rows=900).log, tmp_path / "log.txt")
    dataset = server.upload(tmp_path / "log.txt", name="To publish")
    server.finished_board(dataset)
    server.run("user", "add", "colleague")
    page.goto(f"/datasets/{dataset}/")
    page.get_by_role("link", name="Sharing").click()
    page.get_by_label("Username").fill("Colleague")
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Make editor").click()
    expect(page.locator(".people li").last).to_contain_text("colleague Editor")
    page.get_by_role("button", name="Remove colleague").click()
    expect(page.locator(".people li")).to_have_count(1)
    page.get_by_role("button", name="Publish").click()
    link = page.locator("#public-link").inner_text()

    visitor = new_page()
    visitor.goto(link)
    visitor.get_by_role("link", name="True", exact=True).click()
    visitor.get_by_role("link", name="Curves").click()
    expect(visitor.locator("#main-curve svg").first).to_be_visible()
    expect(visitor.locator("#withheld")).to_contain_text("fewer than 10")
    page.get_by_role("button", name="Unpublish").click()
    expect(page.get_by_role("heading", name="Not published")).to_be_visible()
    visitor.reload()
    assert "/sign-in/" in visitor.url
