import re

import pytest
from playwright.sync_api import expect

from studentmodels.simulation.demo import write_demo_log

HIDDEN = '=Subtract <b>"parts"</b> & more'


@pytest.fixture(scope="module")
def curves_url(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("curves") / "demo.txt"
    write_demo_log(path)
    path.write_text(path.read_text().replace("Subtract fraction parts", HIDDEN))
    models = server.finished_board(server.upload(path))["results"]
    return f"/kc-models/{next(each['id'] for each in models if each['name'] == 'Hidden difficulty')}/curves/"


def test_from_the_worst_curve_to_its_steps_and_files(page, curves_url):
    page.goto(curves_url)
    first = page.locator(".curve-grid li").first
    expect(first.locator("h3")).to_have_text(HIDDEN)
    first.scroll_into_view_if_needed()  # small curves are drawn as they come into view
    first.locator(".mark-symbol.role-mark path").nth(3).click()
    expect(page.locator("#steps-heading")).to_contain_text("at opportunity 4")
    page.reload()
    expect(page.locator("#curve-heading")).to_have_text(HIDDEN)
    page.locator(".mark-symbol.role-mark path").first.hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Students120")

    page.get_by_role("button", name="Table").click()
    page.locator(".chart-table").get_by_role("button", name="2", exact=True).press("Enter")
    expect(page.locator("#steps-heading")).to_contain_text("at opportunity 2")
    for kind, content in {"SVG": b"=Subtract &lt;b&gt;", "PNG": b"\x89PNG", "CSV": b'"Opportunity",'}.items():
        with page.expect_download() as download:
            page.get_by_role("button", name=kind).click()
        assert content in download.value.path().read_bytes()


def test_options_are_kept_in_the_address(page, curves_url):
    page.goto(curves_url)
    page.get_by_role("checkbox", name="Still high").check()
    expect(page.locator("#kcs-heading")).to_have_text("1 KC")
    page.get_by_label("Split by").select_option("condition")
    expect(page.locator("#main-curve")).to_contain_text("Worked examples")
    page.get_by_label("Measure").select_option("duration")
    expect(page.locator("#main-curve")).to_contain_text("Step duration (s)")

    student = page.locator("#students option").nth(1).get_attribute("value")
    page.get_by_label("One student").fill(student)
    page.keyboard.press("Enter")
    expect(page).to_have_url(
        re.compile(r"\?category=Still\+high&split=condition&measure=duration&student_number=2$")
    )
    expect(page.locator("#curve-heading")).to_contain_text(student)
    page.wait_for_load_state()  # Choosing a student loads a new page, whose script applies the next field.
    page.get_by_label("Name contains").fill("no such KC")
    expect(page.locator("#kcs-heading")).to_have_text("0 KCs")


def test_a_charts_csv_holds_no_formula(page, curves_url):
    page.goto(curves_url)
    csv = page.evaluate(
        """async name => (await import("/static/js/chart-data.js"))
            .csvOf({rows: [{name, value: -1}], columns: [{field: "name"}, {field: "value"}]})""",
        '=1+"2"',
    )
    assert csv.splitlines()[1] == '"\'=1+""2""",-1'


def test_controls_agree_with_the_page_after_back_or_a_bad_value(page, curves_url):
    page.goto(curves_url)
    page.get_by_text("Category thresholds").click()
    page.locator("#low_error").fill("7")
    page.locator("#low_error").press("Tab")
    expect(page.locator("#low_error-error")).to_contain_text("Not applied")
    page.get_by_label("Measure").select_option("duration")
    expect(page.locator("#main-curve")).to_contain_text("Step duration (s)")
    expect(page.locator("#low_error")).to_have_value("0.2")

    page.locator("#main-curve .mark-symbol.role-mark path").first.click()
    expect(page.locator("#steps-heading")).to_be_visible()
    page.get_by_label("Measure").select_option("assistance")
    page.get_by_label("Last opportunity").fill("3")
    page.get_by_label("Last opportunity").press("Enter")
    expect(page.locator("#main-curve .mark-symbol.role-mark path")).to_have_count(3)
    page.go_back()
    expect(page.locator("#main-curve")).to_contain_text("Step duration (s)")
    expect(page.get_by_label("Measure")).to_have_value("duration")
    expect(page.get_by_label("Last opportunity")).to_have_value("")

    page.goto(
        page.locator("a[href^='/datasets/']").first.get_attribute("href").split("?")[0] + "samples/new/"
    )
    page.locator("[name='ticked:student']").first.check()
    expect(page.locator("#counts")).to_contain_text("119 of 120 students")
    page.get_by_role("link", name="Cancel").click()
    page.go_back()
    expect(page.locator("[name='ticked:student']").first).to_be_checked()
    expect(page.locator("#counts")).to_contain_text("119 of 120 students")
