from playwright.sync_api import expect

PHONE_WIDTH = 390


def test_a_points_figures_are_in_view_and_boxes_are_cleared_at_once(page, server, simulated_log):
    source, target = (server.upload(simulated_log) for _ in range(2))
    model = server.finished_board(source)["results"][0]["id"]
    page.goto(f"/datasets/{source}/")
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
    expect(page.locator("#sort-aic")).to_be_in_viewport(ratio=1)

    page.goto(f"/kc-models/{model}/curves/?opportunity=1")
    residual = page.locator("#steps td").last.bounding_box()
    assert residual["x"] + residual["width"] <= PHONE_WIDTH

    server.finished_board(target)
    page.goto(f"/datasets/{target}/kc-models/copy/?source={source}")
    for button, ticked in (("Select all", 3), ("Select none", 0)):
        page.get_by_role("button", name=button).click()
        expect(page.locator("input:checked")).to_have_count(ticked)
