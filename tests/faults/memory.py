"""A fit that needs more memory than its worker may have, beside an innocent job in the other slot."""

from contextlib import ExitStack, closing

import psutil
import psycopg

from tests.faults import checks
from tests.faults.installation import Installation, simulated_log
from tests.processes import wait_for

_ROWS = 2_000_000  # For the long queue.
_SPARE_BYTES = 60 * 2**20


def run(folder, services):
    """Raises if anything goes wrong."""
    with Installation(folder, services) as site:
        (worker,) = site.workers
        worker.start()
        dataset = site.upload(simulated_log(folder, _ROWS, students=2000, kcs_per_step=(2, 4), times=False))
        undisturbed = checks.figures(site.board(dataset))
        small = simulated_log(folder, 1000)
        for limited in (_with_little_address_space, _under_a_killer):
            worker.kill()
            hog = _forget_a_fit(site, dataset)
            limited(site, dataset, hog, small)
            (job,) = site.board(dataset)["jobs"]
            assert (job["id"], job["state"], "memory" in job["error"]) == (hog, "failed", True), job
            assert job["error"] in site.browser.get(f"/datasets/{dataset}/").raise_for_status().text
            site.post(f"datasets/{dataset}/retry/")
            assert checks.figures(site.board(dataset)) == undisturbed
        faults = checks.unfinished_jobs(site) + checks.stray_or_missing_files(site)
        assert not faults, faults


def _forget_a_fit(site, dataset):
    """Leaves one fit as if it had been cancelled, and returns its job's id."""
    ((job, result, file),) = site.sql(
        "SELECT job_id, run.id, estimates_file FROM evaluation_run run"
        " JOIN registry_kcmodel model ON model.id = kc_model_id"
        f" WHERE run.dataset_id = {dataset} AND model.name = 'True'"
    )
    site.sql(f"UPDATE evaluation_run SET finished_at = NULL, estimates_file = '' WHERE id = {result}")
    site.sql(f"UPDATE jobs_job SET state = 'cancelled' WHERE id = {job}")
    (site.files / file).unlink()
    return job


def _state(site, job):
    return site.sql(f"SELECT state FROM jobs_job WHERE id = {job}")[0][0]


def _with_little_address_space(site, dataset, hog, small):
    """Allocations fail, so the worker sees a MemoryError and lives on."""
    (worker,) = site.workers
    worker.start()
    site.board(site.upload(small))  # Its threads and libraries are in place after this.
    usual = worker.process.rlimit(psutil.RLIMIT_AS)
    worker.process.rlimit(psutil.RLIMIT_AS, (worker.process.memory_info().vms + _SPARE_BYTES, usual[1]))
    site.post(f"datasets/{dataset}/retry/")
    (job,) = site.board(dataset)["jobs"]
    assert "ran out of memory" in job["error"], job
    assert len(site.board(site.upload(small))["results"]) == 3
    worker.process.rlimit(psutil.RLIMIT_AS, usual)


def _under_a_killer(site, dataset, hog, small):
    """SIGKILL whenever the worker's resident memory passes a limit, as from earlyoom or a container."""
    (worker,) = site.workers
    beside = site.upload(small)
    ((innocent,),) = site.sql(f"SELECT job_id FROM registry_dataset WHERE id = {beside}")
    with ExitStack() as held:
        # The innocent import cannot end while this lock is held, so it is running whenever the fit is.
        database = held.enter_context(closing(psycopg.connect(site.database_url)))
        database.execute(f"SELECT 1 FROM registry_dataset WHERE id = {beside} FOR UPDATE")
        worker.start()
        wait_for(lambda: worker.running)
        limit, kills = worker.process.memory_info().rss + _SPARE_BYTES, []
        site.post(f"datasets/{dataset}/retry/")

        def has_failed():
            if worker.process.memory_info().rss > limit:
                worker.kill()
                kills.append(_state(site, innocent))
                assert site.browser.get(f"/datasets/{dataset}/").status_code == 200
                worker.start()
            log = worker.output.read_text()
            if "has failed" in log or (len(kills) > 1 and worker.running == "import_log" and _is_alone(site)):
                held.close()
            assert f"Job {hog} (fit" not in "".join(line for line in log.splitlines() if "done" in line)
            return "has failed" in log

        wait_for(has_failed, pause=0.005)
    assert kills[0] == "running"
    assert len(site.board(beside)["results"]) == 3, "the innocent job failed"


def _is_alone(site):
    """Whether the worker has left its other slot empty for a second, although a job waits for it."""
    return site.sql(
        "SELECT count(*) = 1 AND min(state_since) < now() - interval '1 second'"
        " FROM jobs_job WHERE state = 'running'"
    )[0][0]
