import re
from contextlib import ExitStack

import pytest
from django.core.files import File
from playwright.sync_api import expect, sync_playwright

from evaluation.datasets import uploads
from registry.models import Role
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import CHROMIUM_NAMES, PATIENCE_SECONDS, QUIET_CHROMIUM

PATIENCE_MS = 1000 * PATIENCE_SECONDS
expect.set_options(timeout=PATIENCE_MS)


# Playwright runs an event loop, beside which Django refuses to query. So it must end with each module.
@pytest.fixture(scope="module")
def browser(program):
    chromium = program(*CHROMIUM_NAMES)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)


@pytest.fixture
def new_page(browser, server):
    """Call it for a page with cookies of its own, on which nobody is signed in."""
    with ExitStack() as stack:

        def open_page():
            # A spinner is redrawn many times a second, which would slow the work that it waits for.
            context = stack.enter_context(browser.new_context(base_url=server.url, reduced_motion="reduce"))
            context.set_default_timeout(PATIENCE_MS)
            return context.new_page()

        yield open_page


@pytest.fixture
def page(new_page, server):
    """Signed in. The test fails on a script error, a breach of the security policy or a missing asset."""
    problems = []

    def note(message):
        # Chromium also logs a form's refusal, a request whose session has ended, and a busy server.
        if message.type == "error" and not re.search("status of (400|401|429)", message.text):
            problems.append(message.text)

    page = new_page()
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(server.sign_in_link)
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="session")
def simulated_log(tmp_path_factory):
    """Gives the models True, Single-KC and Unique-step. With 6 students, it has fewer than folds."""
    path = tmp_path_factory.mktemp("pages") / "tutor.txt"
    write_student_steps(simulate_log(students=6, steps=12, kcs=3, rows=400).log, path)
    return path


@pytest.fixture
def kc_file(simulated_log, tmp_path):
    """Call it for a file of the named KC models, which cover the first `steps` steps."""
    heading, *rows = (line.split("\t") for line in simulated_log.read_text().splitlines())
    key = ["Problem Hierarchy", "Problem Name", "Step Name"]
    all_steps = sorted({tuple(row[heading.index(column)] for column in key) for row in rows})

    def write(*names, steps=None):
        lines = [[*key, *(f"KC ({name})" for name in names)]]
        lines += [[*step, *[f"kc{place % 2}"] * len(names)] for place, step in enumerate(all_steps[:steps])]
        path = tmp_path / "models.txt"
        path.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")
        return path

    return write


@pytest.fixture
def importing(owner, simulated_log):
    with simulated_log.open("rb") as file:
        return uploads.create_dataset(owner, File(file), name="Fractions")


@pytest.fixture
def dataset(importing, run_jobs):
    run_jobs()
    importing.refresh_from_db()
    importing.role = Role.OWNER  # With no role, the figures of so few students are withheld.
    return importing


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def add_models(dataset, kc_file):
    def add(*names, steps=None):
        with kc_file(*names, steps=steps).open("rb") as file:
            return uploads.add_kc_models(dataset, File(file))

    return add
