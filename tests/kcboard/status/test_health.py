import fcntl
import socket
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import CHROMIUM_NAMES, PATIENCE_SECONDS, QUIET_CHROMIUM, free_port, wait_for
from tests.small_files import log_file

ALL_WELL = {"status": "ok", "database": True, "broker": True, "storage": True, "disk": True, "worker": True}


def health(server, query=""):
    answer = httpx.get(f"{server.url}/health/{query}", trust_env=False, timeout=PATIENCE_SECONDS)
    return answer.status_code, answer.json()


@pytest.mark.slow
def test_health_and_the_open_queue_page_follow_a_worker_from_start_to_stop(own_server, program, tmp_path):
    server = own_server
    server.environment |= {"KCBOARD_WORKERS": "0", "KCBOARD_LOG_LEVEL": "INFO"}
    (tmp_path / "tiny.txt").write_bytes(log_file().read())
    server.start().upload(tmp_path / "tiny.txt")
    no_worker = ALL_WELL | {"status": "degraded", "worker": False}
    assert (health(server), health(server, "?require=worker,disk")) == ((200, no_worker), (503, no_worker))
    assert health(server, "?require=wroker")[0] == 400
    assert server.run("health", "--port", str(urlsplit(server.url).port)).returncode == 0
    assert server.run("health", "--port", str(free_port())).returncode == 1
    refusal = server.run("health", "--worker")
    assert (refusal.returncode, "No worker is alive" in refusal.stderr) == (1, True)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program(*CHROMIUM_NAMES), args=QUIET_CHROMIUM)
        page = browser.new_page()
        page.goto(server.sign_in_link)
        page.goto(f"{server.url}/queue/")
        expect(page.get_by_role("heading", name="No worker is alive")).to_be_visible()
        expect(page.locator("#waiting")).to_contain_text("Import: tiny.txt")
        with (server.data_folder / "compiling.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)  # The worker stays where it compiles.
            worker = server.spawn("celery", "-A", "kcboard", "worker")
            expect(page.locator("#workers")).to_contain_text("Starting", timeout=120_000)
            expect(page.locator("#no-worker")).to_have_count(0)
            assert health(server, "?require=worker") == (200, ALL_WELL)
            assert server.run("health", "--worker").returncode == 0
        expect(page.locator("#waiting")).to_contain_text("Nothing is waiting", timeout=120_000)

    worker.terminate()
    worker.wait(60)
    assert health(server) == (200, no_worker)
    log = server.output.read_text()
    for line in (
        f"Worker {worker.pid} is ready.",
        "POST /api/datasets/ 202 ",
        "GET /sign-in/ 302 ",
        "Job 1 (import_log, attempt 1) started.",
        "Job 1 (import_log, attempt 1) ended after ",
        f"Worker {worker.pid} has stopped.",
    ):
        assert log.count(line) == 1, line
    assert (log.count(urlsplit(server.sign_in_link).query), log.count(server.token)) == (1, 0)  # As printed.


def test_a_laptop_has_a_worker_from_its_first_answer_and_health_outlasts_a_silent_broker(laptop):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        broker = f"redis://127.0.0.1:{silent.getsockname()[1]}/0"
        laptop.environment |= {"KCBOARD_WORKERS": "1", "CELERY_BROKER_URL": broker}
        laptop.environment["KCBOARD_LEASE_SECONDS"] = str(PATIENCE_SECONDS)
        assert len(laptop.start().api("queue/")["workers"]) == 1
        # A part counts as down for as long as the busy machine keeps its check from ending.
        wait_for(lambda: health(laptop) == (200, ALL_WELL | {"status": "degraded", "broker": False}))


@pytest.mark.usefixtures("db")
def test_a_missing_folder_of_files_is_reported(client, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "unmounted"
    answer = client.get("/health/?require=storage")
    assert (answer.status_code, answer.json()["storage"]) == (503, False)
    settings.MEDIA_ROOT.mkdir()
    wait_for(lambda: client.get("/health/?require=storage").status_code == 200)
