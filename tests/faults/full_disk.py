"""A data folder on a small tmpfs, which fills up. The mount is in a namespace, and ends with the process."""

import errno
import gzip
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from jobs import reserve
from tests.faults import checks
from tests.faults.installation import Installation, simulated_log
from tests.processes import wait_for

_DISK_BYTES = 96 * 2**20
_MOUNT = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "kcboard-faults"]
_FULL = "disk is full"


class CannotMountError(Exception):
    pass


def run(folder, services):
    """Raises if anything goes wrong."""
    (folder / "disk").mkdir(parents=True)
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    try:
        subprocess.run([*unshare, *_MOUNT, folder / "disk"], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = str(getattr(error, "stderr", error)).strip()
        raise CannotMountError(f"it needs `unshare` and the right to mount a tmpfs ({cause})") from None
    command = [*unshare, sys.executable, "-m", __spec__.name, folder]
    subprocess.run(command, input=json.dumps(services), text=True, check=True)


class Disk:
    def __init__(self, folder, site):
        self._folder, self._filler, self._site = folder, folder / "filler", site

    @property
    def free(self):
        return shutil.disk_usage(self._folder).free

    def empty(self):
        self._filler.unlink(missing_ok=True)
        wait_for(lambda: self._site.api.get("/health/").json()["disk"])

    def fill(self, leaving=0):
        assert shutil.disk_usage(self._folder).total == _DISK_BYTES, "this is not the small disk"
        wait_for(lambda: not self._is_spooling())
        try:
            with self._filler.open("ab", buffering=0) as filler:
                filler.write(bytes(max(0, self.free - leaving)))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def _is_spooling(self):
        """Waitress frees an upload's copy, which has no name, a moment after it has answered."""
        with suppress(FileNotFoundError):
            named = sum(path.stat().st_blocks * 512 for path in self._folder.rglob("*"))
            return _DISK_BYTES - self.free - named > 2**16
        return True

    def fill_until_noticed(self):
        self.fill()
        wait_for(lambda: not self._site.api.get("/health/").json()["disk"])


def assert_readable(site, dataset, board):
    assert checks.figures(site.board(dataset)) == board
    for path in ("/", "/queue/", f"/datasets/{dataset}/", f"/datasets/{dataset}/imports/", "/health/"):
        assert site.browser.get(path).status_code == 200, path
    # Larger than Waitress would keep in memory.
    assert (
        len(site.api.get(f"/api/datasets/{dataset}/export/student-steps/").raise_for_status().content) > 2**20
    )


def _uploads(site, log):
    """As a script, a plain form and the page's script send it, with the status of success."""
    site.browser.get("/datasets/new/")
    token = next(value for name, value in site.browser.cookies.items() if name.endswith("_csrf"))
    files = {"file": (log.name, log.read_bytes())}
    form = {"url": "/datasets/new/", "files": files, "data": {"csrfmiddlewaretoken": token}}
    yield lambda: site.api.post("/api/datasets/", files=files), 202, "application/json"
    yield lambda: site.browser.post(**form), 302, "text/html"
    yield lambda: site.browser.post(**form, headers={"Accept": "application/json"}), 200, "application/json"


def _import_fails_then_succeeds(site, disk, log):
    dataset = site.upload(log)
    disk.fill(leaving=3 * 2**19)  # Enough to begin writing the rows.
    site.workers[0].start()
    (job,) = site.board(dataset)["jobs"]
    assert (job["kind"], job["state"]) == ("import", "failed"), job
    assert _FULL in job["error"]
    assert os.strerror(errno.ENOSPC) in site.workers[0].log
    assert _FULL in site.browser.get(f"/datasets/{dataset}/").text
    disk.empty()
    assert site.post(f"datasets/{dataset}/retry/") == {"retried": 1}
    assert len(site.board(dataset)["results"]) == 3
    site.api.delete(f"/api/datasets/{dataset}/").raise_for_status()


def _fit_fails_then_succeeds(site, disk, dataset, board):
    disk.fill_until_noticed()
    site.post(f"datasets/{dataset}/fits/", statistical_model="pfa")
    jobs = site.board(dataset, "pfa")["jobs"]
    assert [(job["state"], _FULL in job["error"]) for job in jobs] == [("failed", True)] * 3, jobs
    assert _FULL in site.browser.get("/queue/").text
    assert_readable(site, dataset, board)
    with httpx.Client(trust_env=False, follow_redirects=True) as newcomer:
        assert newcomer.get(site.web.sign_in_link).raise_for_status().url.path == "/"

    # Another program takes the reserve's room too, in mid-fit. SQLite cannot even record a failure then.
    site.post(f"datasets/{dataset}/retry/")
    wait_for(lambda: site.workers[0].running, pause=0.002)
    disk.fill()
    assert not (site.data / reserve.NAME).exists()
    wait_for(lambda: not site.workers[0].running)
    assert_readable(site, dataset, board)
    disk.empty()
    assert all(_FULL in job["error"] for job in site.board(dataset, "pfa")["jobs"])
    site.post(f"datasets/{dataset}/retry/")
    assert len(site.board(dataset, "pfa")["results"]) == 3


def _uploads_are_refused_then_accepted(site, disk, logs, dataset, board):
    large, small = logs
    size = large.stat().st_size
    assert size > 3 * 2**20, "Django spools only what is over 2.5 MB"
    # No room for Waitress's copy, none for Django's, and none for a file that both keep in memory.
    for log, room in ((large, size // 2), (large, size * 3 // 2), (small, 0)):
        for send, _, content_type in _uploads(site, log):
            disk.fill(leaving=room)
            answer = send()
            assert (answer.status_code, _FULL in answer.text) == (507, True), (room, answer, answer.text)
            assert answer.headers["Content-Type"].startswith(content_type)
            wait_for(lambda room=room: disk.free > room - 2**19, seconds=5)  # Its copies are gone.
            disk.empty()
    assert [each["id"] for each in site.api.get("/api/datasets/").json()] == [dataset]
    for send, success, _ in _uploads(site, large):
        assert send().status_code == success
    newer = [each["id"] for each in site.api.get("/api/datasets/").json() if each["id"] != dataset]
    assert [checks.figures(site.board(each)) for each in newer] == [board] * 3

    disk.fill_until_noticed()
    for each in newer:  # What the message advises.
        site.api.delete(f"/api/datasets/{each}/").raise_for_status()
    wait_for(lambda: site.api.get("/health/").json()["disk"], seconds=10)
    assert checks.figures(site.board(site.upload(large))) == board


def _main(folder, services):
    subprocess.run([*_MOUNT, folder / "disk"], check=True)
    logs = simulated_log(folder, 30_000), simulated_log(folder, 1000)
    packed = folder / "packed.txt.gz"
    packed.write_bytes(gzip.compress(simulated_log(folder, 250_000).read_bytes(), compresslevel=1))
    with Installation(folder, services, data=folder / "disk" / "data") as site:
        disk = Disk(folder / "disk", site)
        _import_fails_then_succeeds(site, disk, packed)
        dataset = site.upload(logs[0])
        board = checks.figures(site.board(dataset))
        _fit_fails_then_succeeds(site, disk, dataset, board)
        _uploads_are_refused_then_accepted(site, disk, logs, dataset, board)
        faults = [
            *checks.unfinished_jobs(site),
            *checks.stray_or_missing_files(site),
            *checks.bad_log_lines(site.log, [site.web.token]),
        ]
        assert not faults, faults


if __name__ == "__main__":
    _main(Path(sys.argv[1]), json.load(sys.stdin))
