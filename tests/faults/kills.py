"""Uploads keep coming while a worker, the web server, Redis and PostgreSQL are killed in turn."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice

from studentmodels.simulation import simulate_log
from tests.faults import checks
from tests.faults.installation import LEASE_SECONDS, Installation, simulated_log
from tests.faults.uploaders import Uploaders
from tests.processes import wait_for
from tests.services import Postgres, Redis

_SLOWEST_UPLOAD_SECONDS = 3


@contextmanager
def trial(folder, seed, uploads=20, most_rows=30_000):
    with (
        Postgres(folder) as postgres,
        Redis(folder) as redis,
        Installation(folder, postgres.environment | redis.environment, workers=2) as site,
    ):
        for worker in site.workers:
            worker.start()
        chance = random.Random(seed)
        # Mostly small, and a few that Waitress and Django both spool to the disk.
        sizes = [int(1000 * (most_rows / 1000) ** chance.random() ** 2) for _ in range(uploads - 1)]
        logs = [simulated_log(folder, rows, seed + n) for n, rows in enumerate([most_rows, *sizes])]
        yield Trial(site, postgres, redis, Uploaders(site, logs, seed), chance)


class Trial:
    def __init__(self, site, postgres, redis, uploaders, chance):
        self.site, self.uploaders, self._postgres, self._redis = site, uploaders, postgres, redis
        self._chance, self._victims, self._outage_faults = chance, cycle(site.workers), []
        uploaders.round()
        self.undisturbed = dict(checks.outcomes(self._when_idle()).values())
        assert all(len(outcome["board"]) == 3 for outcome in self.undisturbed.values())

    def kill(self, times):
        turns = cycle([self._kill_worker, self._kill_web_server, self._kill_redis, self._kill_postgres])
        with ThreadPoolExecutor(1) as background:
            uploading = background.submit(self.uploaders.keep_coming, _SLOWEST_UPLOAD_SECONDS)
            try:
                for kill in islice(turns, times):
                    kill()
            finally:
                self.uploaders.stop()
            uploading.result()
        site = self._when_idle()
        # The file of a request that was cut off is kept for six hours, in case the request is merely slow.
        site.sql("UPDATE jobs_loosefile SET keep_until = keep_until - interval '6 hours'")
        with suppress(AssertionError):  # The checks name whatever is left.
            wait_for(lambda: not site.sql("SELECT 1 FROM jobs_loosefile"), 5 * LEASE_SECONDS)

    def faults(self):
        site, students = self.site, simulate_log().log.students.to_pylist()
        return [
            *self.uploaders.faults,
            *self._outage_faults,
            *checks.unfinished_jobs(site),
            *checks.stray_or_missing_files(site),
            *checks.wrong_results(site, self.uploaders.accepted, self.undisturbed),
            *checks.bad_log_lines(site.log, [site.web.token, *students]),
        ]

    def summary(self):
        again = dict(self.site.sql("SELECT task, count(*) FROM jobs_job WHERE attempt > 1 GROUP BY task"))
        (jobs,), (datasets,) = (
            self.site.sql(f"SELECT count(*) FROM {table}")[0] for table in ("jobs_job", "registry_dataset")
        )
        ((taken_back,),) = self.site.sql("SELECT count(*) FROM jobs_job WHERE interruptions > 0")
        accepted, imports = len(self.uploaders.accepted), again.get("import_log", 0)
        return (
            f"{accepted} uploads accepted in {self.uploaders.rounds} rounds, and {datasets - accepted} stored"
            f" whose answer was lost. {len(self.uploaders.cut_off)} tries were cut off or refused."
            f" Of {jobs} jobs, {imports} imports and {sum(again.values()) - imports} fits were interrupted,"
            f" {taken_back} of them by losing their worker."
        )

    def _when_idle(self):
        wait_for(lambda: not self.site.unfinished_jobs(), pause=0.2)
        return self.site

    def _wait_for_work(self, workers, kinds=("import_log", "fit")):
        """Until the server is storing an upload, and one of the workers is in the middle of a job."""

        def is_busy():
            assert all(each.process.poll() is None for each in self.site.workers), "a worker ended by itself"
            return self.uploaders.being_stored and any(worker.running in kinds for worker in workers)

        wait_for(is_busy, seconds=60, pause=0.003)
        time.sleep(self._chance.uniform(0, 0.015))

    def _kill_worker(self):
        worker = next(self._victims)
        self._wait_for_work([worker], [self._chance.choice(["import_log", "fit"])])
        worker.kill()
        worker.start()

    def _kill_web_server(self):
        self._wait_for_work(self.site.workers)
        self.site.web.kill()
        self.site.start_web()

    def _kill_redis(self):
        self._wait_for_work(self.site.workers)
        self._redis.kill()
        health = self.site.api.get("/health/")
        if (health.status_code, health.json()["broker"]) != (200, False):
            self._outage_faults.append(f"Without Redis, /health/ says {health.status_code} {health.text}")
        time.sleep(self._chance.uniform(0, 0.5))
        self._redis.start()

    def _kill_postgres(self):
        self._wait_for_work(self.site.workers)
        self._postgres.kill()
        for client, path, words in (
            (self.site.browser, "/queue/", "<h1>The database is not answering"),
            (self.site.api, "/api/datasets/", '"detail": "The database is not answering'),
            (self.site.api, "/health/", '"database": false'),
        ):
            answer = client.get(path)
            if answer.status_code != 503 or words not in answer.text:
                self._outage_faults.append(f"Without PostgreSQL, {path} gives no clear 503: {answer}")
        # Now and then for longer than a lease, so that all of them expire.
        time.sleep(self._chance.choice([0, 0, 0.3, 0.3, LEASE_SECONDS + 0.5]))
        self._postgres.start()
