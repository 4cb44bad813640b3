"""From confirming a split to its new AIC on the page. Needs Chromium."""

from collections.abc import Iterator

from playwright.sync_api import Page

from benchmarks.harness import Bench, Timing, first_time
from benchmarks.inputs import COURSE
from benchmarks.serving import running_server, signed_in_page, uploaded
from studentmodels.simulation import TRUE_MODEL


def run(bench: Bench) -> Iterator[Timing]:
    logs = [(path, "Skills") for path in bench.real("statics.txt.gz")]
    logs.append((bench.simulated("course", **COURSE), TRUE_MODEL))
    with running_server(bench) as server, signed_in_page(server) as page:
        if page is None:
            return
        for path, model in logs:
            seconds = _time_split(page, uploaded(server, path)[1][model])
            yield Timing("an edit's new AIC", "page", f"{bench.label(path)}, {model}", seconds)


def _time_split(page: Page, model_id: int) -> float:
    page.goto(f"/kc-models/{model_id}/editor/")
    page.locator("#kcs tbody button").first.click()
    page.wait_for_selector("#curves-before svg")
    page.locator("#steps tbody tr").first.click()
    page.locator("[data-opens=split]").click()
    page.keyboard.type("Split off")

    def confirm() -> None:
        page.keyboard.press("Enter")
        page.evaluate(_UNTIL_PAINTED)

    return first_time(confirm)


# Playwright's own waiting polls at growing intervals, which would be timed too.
_UNTIL_PAINTED = """new Promise((done, fail) => {
  setTimeout(fail, 30000, new Error("The AIC never changed."));
  const look = () => requestAnimationFrame(document.querySelector("#draft-aic .badge") ? done : look);
  look();
})"""
