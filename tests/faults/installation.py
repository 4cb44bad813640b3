"""A web server and its workers as real processes, with a view of their database, files and logs."""

import re
from pathlib import Path

import httpx

from kcboard import data_folder
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import Server, free_port, wait_for

LEASE_SECONDS = 3
_JOB_LINE = re.compile(r"Job \d+ \((\w+), attempt \d+\) (started|ended)")


def simulated_log(folder, rows, seed=0, **options):
    path = folder / f"log-{rows}-{seed}.txt"
    write_student_steps(simulate_log(rows=rows, seed=seed, **options).log, path)
    return path


class Process(Server):
    """One process, which may be killed and started again. Its log spans all its lives."""

    def __init__(self, folder, environment):
        folder.mkdir(parents=True)
        super().__init__(folder, **environment)
        self.data_folder = Path(environment["KCBOARD_DATA_DIR"])
        self.output.touch()
        self._earlier = self.folder / "earlier-output.txt"
        self._earlier.touch()

    def kill(self):
        super().kill()
        self._earlier.write_text(self.log)
        self.output.write_text("")

    @property
    def log(self):
        return self._earlier.read_text() + self.output.read_text()


class Worker(Process):
    def start(self):
        self.process = self.spawn("celery", "-A", "kcboard", "worker")
        return self

    @property
    def running(self):
        """The kind of job that it is in the middle of, by its log."""
        kind, event = (_JOB_LINE.findall(self.output.read_text()[-2000:]) or [(None, None)])[-1]
        return kind if event == "started" else None


class Installation:
    """`services` has the variables of PostgreSQL and Redis, if it uses them. `with` starts the web server."""

    def __init__(self, folder, services, workers=1, data=None):
        self.data, self.database_url = data or folder / "data", services.get("DATABASE_URL")
        environment = services | {
            "KCBOARD_DATA_DIR": str(self.data),
            "KCBOARD_LEASE_SECONDS": str(LEASE_SECONDS),
            "KCBOARD_LOG_LEVEL": "INFO",
            "KCBOARD_UPLOADS_PER_HOUR": "1000000",
        }
        self.web = Process(folder / "web", environment | {"KCBOARD_WORKERS": "0"})
        environment["KCBOARD_WORKERS"] = str(workers)
        self.workers = [Worker(folder / f"worker-{number}", environment) for number in range(workers)]
        self._port = free_port()

    def __enter__(self):
        try:
            self.start_web()
            options = {"base_url": self.web.url, "trust_env": False, "timeout": 60}
            self.api = httpx.Client(headers={"Authorization": f"Token {self.web.token}"}, **options)
            self.browser = httpx.Client(headers={"Accept": "text/html"}, **options)
            self.browser.get(self.web.sign_in_link)
        except BaseException:
            self.web.kill()
            raise
        return self

    def __exit__(self, *error):
        for process in (self.web, *self.workers):
            process.kill()
        self.api.close()
        self.browser.close()

    def start_web(self):
        self.web.start("--port", str(self._port))

    def sql(self, query):
        return self.web.sql(query)

    def unfinished_jobs(self):
        return self.sql("SELECT count(*) FROM jobs_job WHERE state IN ('waiting', 'running')")[0][0]

    def board(self, dataset, statistical_model="afm"):
        """Once nothing is pending."""
        address = f"/api/datasets/{dataset}/leaderboard/?statistical_model={statistical_model}"

        def finished():
            answer = self.api.get(address).raise_for_status().json()
            return answer["pending"] == 0 and answer

        return wait_for(finished)

    def upload(self, log):
        with log.open("rb") as file:
            return self.api.post("/api/datasets/", files={"file": file}).raise_for_status().json()["id"]

    def post(self, path, **fields):
        return self.api.post(f"/api/{path}", json=fields).raise_for_status().json()

    @property
    def files(self):
        return self.data / data_folder.FILES

    @property
    def log(self):
        return "".join(process.log for process in (self.web, *self.workers))
