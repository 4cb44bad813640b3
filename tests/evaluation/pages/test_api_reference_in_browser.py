from playwright.sync_api import expect

from tests.small_files import log_file


def test_the_reference_uploads_as_it_stands_and_then_goes_by_the_token_alone(new_page, server):
    page = new_page()
    page.goto(server.sign_in_link)
    page.goto("/api/docs/")
    upload = page.locator('.opblock-post:has([data-path="/api/datasets/"])')
    upload.locator(".opblock-summary-control").click()
    upload.get_by_role("button", name="Try it out").click()
    file = {"name": "tried.txt", "mimeType": "text/plain", "buffer": log_file().read()}
    upload.locator("input[type=file]").set_input_files(file)
    status = upload.locator(".live-responses-table tbody .response-col_status")
    upload.get_by_role("button", name="Execute").click()
    expect(status).to_contain_text("202")

    page.locator(".auth-wrapper .authorize").click()
    form = page.locator(".auth-container", has_text="tokenAuth")
    form.locator("input").fill("Bearer revoked")
    form.locator(".authorize").click()
    form.get_by_role("button", name="Close").click()
    upload.get_by_role("button", name="Execute").click()
    expect(status).to_contain_text("401")
