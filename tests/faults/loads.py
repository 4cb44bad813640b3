"""The heaviest requests known, each sent to a new web process while another visitor uses the site."""

import gzip
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

from tests.faults.installation import Installation, simulated_log
from tests.processes import wait_for

MOST_SECONDS, MOST_BYTES = 1.0, 10**9
_AT_ONCE = 16
_PAUSE_SECONDS = 20


class Site:
    """An installation with the datasets that the loads share."""

    def __init__(self, installation, folder):
        self.installation, self.folder, self.api = installation, folder, installation.api
        self.api.timeout = 300
        self.tiny = self.dataset(1000, steps=20, kcs=4)
        self.ordinary = self.dataset(20_000, steps=2000, kcs=50)
        self.long = self.dataset(600_000, students=12, kcs=1)
        self.tangled = self.dataset(100_000, students=300, steps=4000, kcs=1900, kcs_per_step=(3, 3))
        self.wide = self.dataset(60_000, steps=17_700)

    def dataset(self, rows, **shape):
        return self.installation.upload(simulated_log(self.folder, rows, times=False, **shape))

    def model(self, dataset, name="True"):
        return next(row["id"] for row in self.installation.board(dataset)["results"] if row["name"] == name)

    def at_once(self, *requests, expect=(200,)):
        with ThreadPoolExecutor(len(requests)) as pool:
            answers = list(pool.map(lambda request: request(), requests))
        for answer in answers:
            assert answer.status_code in expect, f"{answer.url}: {answer.status_code} {answer.text[:300]}"
        statuses = Counter(answer.status_code for answer in answers)
        counts = ", ".join(f"{count} × {status}" for status, count in statuses.items())
        if answers[0].is_error:
            counts += f" (“{answers[0].json()['detail'][:100]}”)"
        return f"{counts}, of up to {max(len(answer.content) for answer in answers):,} bytes"

    def getting(self, *paths):
        return self.at_once(*(partial(self.api.get, f"/api/{path}") for path in paths))

    def uploading(self, path, name, heading, lines, times):
        content = gzip.compress(heading.encode()) + gzip.compress(lines.encode()) * times
        return partial(self.api.post, f"/api/{path}", files={"file": (name, content)})


def paused_downloads(site):
    web, path = site.installation.web, f"/api/kc-models/{site.model(site.long)}/export/student-steps/"
    address = urlsplit(web.url)
    request = f"GET {path} HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Token {web.token}\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(_AT_ONCE):
            reader = stack.enter_context(socket.create_connection((address.hostname, address.port)))
            reader.sendall(request.encode())
        time.sleep(_PAUSE_SECONDS)
    return f"paused for {_PAUSE_SECONDS} s, and then " + site.getting(path.removeprefix("/api/"))


def long_curves_signed_out(site):
    site.api.put(f"/api/datasets/{site.long}/sharing/", json={"published": True}).raise_for_status()
    url = f"{site.installation.web.url}/kc-models/{site.model(site.long)}/curves/"
    with httpx.Client(trust_env=False, timeout=300) as visitor:
        return site.at_once(*[partial(visitor.get, url)] * _AT_ONCE)


def values_of_1900_kcs(site):
    return site.getting(*[f"kc-models/{site.model(site.tangled)}/values/"] * _AT_ONCE)


def practice_and_comparisons(site):
    model = site.model(site.tangled)
    paths = [f"kc-models/{model}/{part}/" for part in ("practice", "curves")]
    paths += [f"datasets/{site.tangled}/compare/{part}?a={model}" for part in ("", "kcs/")]
    return site.getting(*paths * (_AT_ONCE // len(paths)))


def huge_q_matrix(site):
    export = f"kc-models/{site.model(site.wide, 'Unique-step')}/export"
    refused = site.at_once(partial(site.api.get, f"/api/{export}/q-matrix/"), expect=[400])
    return f"{refused}; pairs: {site.getting(*[f'{export}/pairs/'] * _AT_ONCE)}"


def draft_of_1000_edits(site):
    path = f"/api/kc-models/{site.model(site.ordinary, 'Single-KC')}/draft/"
    edits = [{"op": "add", "kc": f"KC {edit}", "steps": list(range(edit, 2000, 20))} for edit in range(1000)]
    return site.at_once(partial(site.api.post, path, json={"edits": edits}))


def kc_file_of_49_million_rows(site):
    template = site.api.get(f"/api/datasets/{site.tiny}/export/template/").text
    lines = f"{template.splitlines()[1].split()[0]},a\n" * 100_000
    upload = site.uploading(f"datasets/{site.tiny}/kc-models/", "kcs.csv.gz", "Step ID,KC\n", lines, 490)
    return site.at_once(upload, expect=[400])


def predictions_of_20_million_rows(site):
    path, heading = f"datasets/{site.ordinary}/external-analyses/", "observation,held_out_student\n"
    upload = site.uploading(path, "predictions.csv.gz", heading, "1,0.5\n" * 100_000, 200)
    return site.at_once(partial(upload, data={"name": "Too long"}), expect=[400])


def sample_preview_of_nulls(site):
    path, filters = f"/api/datasets/{site.ordinary}/samples/preview/", {"keep": {"student": [None] * 200_000}}
    return site.at_once(partial(site.api.post, path, json=filters), expect=[400])


LOADS = (
    paused_downloads,
    long_curves_signed_out,
    values_of_1900_kcs,
    practice_and_comparisons,
    huge_q_matrix,
    draft_of_1000_edits,
    kc_file_of_49_million_rows,
    predictions_of_20_million_rows,
    sample_preview_of_nulls,
)


@contextmanager
def _watched(site):
    """Yields the slowest answer to each cheap request, which it keeps up to date."""
    paths = {"health": "/health/", "leaderboard": f"/api/datasets/{site.tiny}/leaderboard/"}
    slowest, done = dict.fromkeys(paths, 0.0), threading.Event()

    def watch(name):
        while True:
            started = time.monotonic()
            visitor.get(paths[name]).raise_for_status()
            slowest[name] = max(slowest[name], time.monotonic() - started)
            if done.wait(0.05):
                return

    options = {"base_url": site.api.base_url, "headers": site.api.headers, "trust_env": False, "timeout": 60}
    with httpx.Client(**options) as visitor, ThreadPoolExecutor(len(paths)) as pool:
        for path in paths.values():  # A new process imports libraries for its first answers.
            visitor.get(path)
        watchers = [pool.submit(watch, name) for name in paths]
        try:
            yield slowest
        finally:
            done.set()
        for watcher in watchers:
            watcher.result()


def _peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def run(folder, loads=LOADS):
    """Returns the faults, in words."""
    faults = []
    with Installation(folder, {}) as installation:
        installation.workers[0].start()
        site = Site(installation, folder)
        wait_for(lambda: not installation.unfinished_jobs(), seconds=600, pause=0.5)
        for load in loads:
            installation.web.kill()
            installation.start_web()
            wait_for(lambda: "kernels are loaded" in installation.web.output.read_text())
            with _watched(site) as slowest:
                started = time.monotonic()
                try:
                    outcome = load(site)
                except (AssertionError, httpx.HTTPError) as error:
                    faults.append(outcome := f"{load.__name__} failed: {error}")
                seconds = time.monotonic() - started
            peak = _peak_bytes(installation.web.process)
            waits = ", ".join(f"{name} {wait:.2f} s" for name, wait in slowest.items())
            print(f"  {load.__name__}: {outcome}, in {seconds:.1f} s")
            print(f"    {waits}, {peak / 1e6:,.0f} MB, load average {psutil.getloadavg()[0]:.1f}", flush=True)
            if max(slowest.values()) > MOST_SECONDS or peak > MOST_BYTES:
                faults.append(f"{load.__name__} passed {MOST_SECONDS:g} s or {MOST_BYTES / 1e9:g} GB.")
    return faults
