"""Writes a case of simulated students with all that a release can store, unfinished jobs included:

pg_virtualenv -t env DATABASE_URL=postgres:///postgres python -m tests.stored.every_feature RELEASE

RELEASE is a checkout of 0.2.0, whose code does all the work. The archive holds its data folder, its backup, a
dump of the same on PostgreSQL, and what it answered once it had finished the jobs.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path

import pandas as pd

from kcboard.data_folder import DATABASE, FILES
from studentmodels.exporting import kc_model_file
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import Server
from tests.services import find_program, new_database
from tests.stored.folders import ANSWERS, HERE, pack
from tests.stored.visits import Visitor

ARCHIVE = HERE / "cases" / "0.2.0-every-feature.tar.xz"
BACKUP, DUMP = "backup.zip", "postgresql.sql"
CARDS = {"student": "who", "item": "card", "outcome": "ok"}
ELO = {"concepts": "True"}
SEARCH = {"start": "Single-KC", "factors": ["True"], "field_factors": False}

_OF_A_DATASET = """
    /api/datasets/{}/ + leaderboard/ kc-models/ kc-model-uploads/ samples/ sharing/ deletion/
    /datasets/{}/ + imports/
"""
_OF_THE_FINISHED_DATASET = """
    /api/datasets/{}/ + leaderboard/?statistical_model=pfa leaderboard/?statistical_model=ifa
    /api/datasets/{}/leaderboard/ + ?ordering=rmse_item csv/ json/ latex/
    /api/datasets/{}/ + original/ observations/ external-analyses/ searches/ elo-studies/ elo-options/
    /api/datasets/{}/ + search-options/ export/template/ export/kc-models/ compare/
    /datasets/{}/ + ?statistical_model=pfa ?statistical_model=ifa leaderboard.csv leaderboard.json
    /datasets/{}/ + leaderboard.tex compare/ searches/ elo/ samples/ sharing/ export/ observations.csv
    public /api/datasets/{}/ + leaderboard/ external-analyses/ searches/
    public /datasets/{}/
"""
_OF_A_KC_MODEL = """
    /api/kc-models/{}/ + fits/ curves/ values/ proficiencies/ provenance/ children/ steps-without-kc/
    /api/kc-models/{}/export/kc-model/
    /kc-models/{}/ + curves/ values/ values.csv proficiencies/ provenance/ editor/ export/
    /kc-models/{}/provenance/ + ?statistical_model=pfa
    public /api/kc-models/{}/ + curves/ provenance/
"""
_OF_A_PAIR = """
    /api/datasets/{0}/compare/?a={1}&b={2}
    /api/datasets/{0}/compare/kcs/?a={1}&b={2}
    /api/datasets/{0}/compare/curves/?a={1}&b={2}
    /datasets/{0}/compare/?a={1}&b={2}
"""
_OF_A_STUDY = """
    /api/elo-studies/{}/ + items/ table.csv difficulties.csv skills.csv
    /elo-studies/{}/ + table.csv
"""
_OF_A_SEARCH = """
    /api/searches/{}/ + curves/?model=1&move=1
    /searches/{}/
"""
_OF_AN_EXTERNAL_ANALYSIS = """
    /api/external-analyses/{}/ + original/
    /external-analyses/{}/
    public /api/external-analyses/{}/
"""
# These depend on when the unfinished jobs run, in which order, and under which release.
_UNSETTLED = {"id", "created_at", "version", "seconds", "job"}

_CLAIM = """
from jobs.attempts import Job, claim
for job in Job.objects.filter(pk__gt={}):
    claim(job.pk)
"""
# 0.2.0 checks foreign keys too early to restore an earlier reading on PostgreSQL, so this defers them.
_RESTORE = """
from kcboard.backups import restoring
load = restoring._load_rows
restoring._load_rows = lambda *arguments: (restoring.connection.check_constraints(), load(*arguments))
restoring.restore_backup({!r}, replace_accounts=False)
"""


def _addresses(listed, *ids):
    """Each line is an address, then after `+` any endings that make further ones."""
    lines = (line.strip().format(*ids).partition(" + ") for line in listed.strip().splitlines())
    return [start + ending for start, _, endings in lines for ending in ["", *endings.split()]]


class Case:
    """Fills a server, and lists the addresses to ask once all its jobs are done."""

    def __init__(self, server):
        self.server, self.settled, self.unsettled, self.ids = server, [], [], {}
        self.log = simulate_log(rows=400, students=24, steps=20, kcs=3, seed=2).log
        write_student_steps(self.log, server.folder / "log.txt")
        self.log_file = "log.txt", (server.folder / "log.txt").read_bytes()
        # It leaves out some steps, so comparing it takes a refit. It also brings DataShop's Step IDs.
        models = pd.read_csv(
            BytesIO(b"".join(kc_model_file(self.log, [self.log.kc_model("True")]))), sep="\t"
        )
        models["Step ID"] = [f"{step:032x}" for step in range(len(models))]
        part = models.rename(columns={"KC (True)": "KC (Part)"}).iloc[4:]
        self.models_file = "part.txt", part.to_csv(sep="\t", index=False).encode()
        rows = [f"s{who},c{card},{int((who + card) % 3 > 0)}\n" for who in range(12) for card in range(6)]
        self.cards_file = "cards.csv", ("who,card,ok\n" + "".join(rows)).encode()

    def add_finished_work(self, visitor):
        api = visitor.api
        dataset = self.ids["finished"] = self._imported(visitor, "Finished")
        path = f"datasets/{dataset}/"
        models = self._models(visitor, dataset)
        edits = [{"op": "merge", "kcs": list(self.log.kc_model("True").kcs[:2]), "name": "Both"}]
        api("POST", f"kc-models/{models['True']}/children/", name="Edited", edits=edits)
        for kind in ("pfa", "ifa"):
            api("POST", f"{path}fits/", statistical_model=kind)
        visitor.wait_for_jobs()
        study = api("POST", f"{path}elo-studies/", **ELO)["id"]
        search = api("POST", f"{path}searches/", **SEARCH)["id"]
        api("POST", f"{path}compare/refit/", a=models["True"], b=models["Part"])
        external = [
            self._add_external(visitor, "Coin"),
            self._add_external(visitor, "Partly", kc_model=models["Part"], log_likelihood=-400, parameters=3),
        ]
        for user, role in (("colleague", "editor"), ("reader", "viewer")):
            self.server.run("user", "add", user)
            api("PUT", f"{path}sharing/{user}/", role=role)
        api("PUT", f"{path}sharing/", published=True)
        visitor.wait_for_jobs()
        sample = self._add_sample(visitor)
        mapped = api("POST", "datasets/", self.cards_file, name="Mapped twice", mapping=json.dumps(CARDS))[
            "id"
        ]
        failed = api("POST", "datasets/", self.cards_file, name="Failed", mapping='{"item": "absent"}')["id"]
        visitor.wait_for_jobs()
        api("POST", f"datasets/{mapped}/import/", mapping=CARDS | {"student": "card", "item": "who"})
        earlier = max(each["id"] for each in api("GET", "datasets/"))
        awaiting = self.ids["awaiting"] = self._upload_by_page(visitor)
        self.ids["busy"] = [self._imported(visitor, name) for name in ("Waiting", "Running")]

        for each in (dataset, sample, mapped, earlier, failed, awaiting):
            self.settled += _addresses(_OF_A_DATASET, each)
        self.settled += _addresses(_OF_THE_FINISHED_DATASET, dataset)
        self.settled += [
            "/",
            "/agreement/",
            f"/datasets/{awaiting}/columns/",
            f"/api/datasets/{awaiting}/preview/",
        ]
        for name in ("True", "Search-1"):
            self.settled += _addresses(_OF_A_KC_MODEL, self._models(visitor, dataset)[name])
        self.settled.append(f"/api/kc-models/{models['True']}/export/student-steps/")
        for other in ("Part", "Single-KC"):
            self.settled += _addresses(_OF_A_PAIR, dataset, models["True"], models[other])
        self.settled += _addresses(_OF_A_STUDY, study) + _addresses(_OF_A_SEARCH, search)
        self.settled += [
            address for each in external for address in _addresses(_OF_AN_EXTERNAL_ANALYSIS, each)
        ]

    def add_unfinished_work(self, visitor):
        """With no worker. Each task gets a job that waits, and one that a killed worker had claimed."""
        api, finished = visitor.api, self.ids["finished"]
        for dataset in self.ids["busy"]:
            (before,) = self.server.sql("SELECT max(id) FROM jobs_job")[0]
            path, models = f"datasets/{dataset}/", self._models(visitor, dataset)
            pair = {"a": models["True"], "b": models["Part"]}
            api("POST", f"{path}fits/", statistical_model="pfa")
            api("POST", f"{path}compare/refit/", **pair)
            study = api("POST", f"{path}elo-studies/", **ELO)["id"]
            search = api("POST", f"{path}searches/", **SEARCH)["id"]
            sample = self._add_sample(visitor)
            early, late = (
                api("POST", "datasets/", self.log_file, name=name)["id"] for name in ("Early", "Late")
            )
            # A file of KC models becomes a job when the import that it came during ends.
            api("POST", f"datasets/{early}/kc-models/", self.models_file)
            ((job,),) = self.server.sql("SELECT job_id FROM registry_dataset WHERE id = %s", early)
            _in_the_release(self.server, f"from evaluation.tasks import import_log; import_log({job})")
            if dataset == self.ids["busy"][-1]:
                _in_the_release(self.server, _CLAIM.format(before))
            self.unsettled += [
                *(f"/api/datasets/{each}/leaderboard/" for each in (dataset, sample, early, late)),
                f"/api/{path}leaderboard/?statistical_model=pfa",
                f"/api/{path}compare/?a={pair['a']}&b={pair['b']}",
                f"/api/elo-studies/{study}/",
                f"/api/searches/{search}/",
            ]
        states = self.server.sql(
            "SELECT DISTINCT task, state FROM jobs_job WHERE state IN ('waiting', 'running')"
        )
        assert len(states) == 2 * len(self.server.sql("SELECT DISTINCT task FROM jobs_job")) == 14, states

        # One that has not begun is cancelled by stopping it.
        cancelled = api("POST", f"datasets/{finished}/searches/", **SEARCH)["id"]
        api("POST", f"searches/{cancelled}/stop/")
        self.settled += [f"/api/searches/{cancelled}/", f"/searches/{cancelled}/"]
        # The newest of each kind is deleted, and its address must never come to mean another.
        self.ids["deleted"] = [
            f"elo-studies/{api('POST', f'datasets/{finished}/elo-studies/', **ELO)['id']}/",
            f"searches/{api('POST', f'datasets/{finished}/searches/', **SEARCH)['id']}/",
            f"external-analyses/{self._add_external(visitor, 'Deleted')}/",
        ]
        for path in self.ids["deleted"]:
            api("DELETE", path)
            self.settled.append(f"/api/{path}")

    def answers(self, visitor):
        unsettled = {address: _without(visitor.answer(address), _UNSETTLED) for address in self.unsettled}
        return {address: visitor.answer(address) for address in self.settled} | unsettled

    def _imported(self, visitor, name):
        dataset = visitor.api("POST", "datasets/", self.log_file, name=name)["id"]
        visitor.api("POST", f"datasets/{dataset}/kc-models/", self.models_file, author="Ada")
        visitor.wait_for_jobs()
        return dataset

    def _models(self, visitor, dataset):
        return {each["name"]: each["id"] for each in visitor.api("GET", f"datasets/{dataset}/kc-models/")}

    def _add_sample(self, visitor):
        half = {"student": self.log.students.to_pylist()[:12]}
        return visitor.api("POST", f"datasets/{self.ids['finished']}/samples/", name="Half", keep=half)["id"]

    def _add_external(self, visitor, name, **fields):
        path = f"datasets/{self.ids['finished']}/"
        chosen = {key: fields[key] for key in fields.keys() & {"kc_model"}}
        rows = pd.read_csv(BytesIO(visitor.owner.get(f"/api/{path}observations/", params=chosen).content))
        chances = 0.4 + rows.observation % 3 / 10
        predictions = rows[["observation"]].assign(held_out_student=chances, held_out_item=1 - chances)
        file = "predictions.csv", predictions.to_csv(index=False).encode()
        return visitor.api("POST", f"{path}external-analyses/", file, name=name, **fields)["id"]

    def _upload_by_page(self, visitor):
        """Unlike the API, the page holds a log of unknown layout until its columns are chosen."""
        visitor.owner.get("/datasets/new/")
        (token,) = (value for name, value in visitor.owner.cookies.items() if name.endswith("csrf"))
        form = {"name": "Awaiting", "csrfmiddlewaretoken": token}
        page = visitor.owner.post("/datasets/new/", data=form, files={"file": self.cards_file})
        return int(re.fullmatch(r"/datasets/(\d+)/columns/", page.url.path)[1])


def _in_the_release(server, statements):
    command = [
        sys.executable,
        "-c",
        f"import django; from kcboard.celery import app; django.setup()\n{statements}",
    ]
    subprocess.run(command, cwd=server.folder, env=server.environment, check=True)


def _without(answer, keys):
    if isinstance(answer, dict):
        return {key: _without(value, keys) for key, value in answer.items() if key not in keys}
    return [_without(item, keys) for item in answer] if isinstance(answer, list) else answer


def _serve(server, workers, work):
    server.environment["KCBOARD_WORKERS"] = str(workers)
    try:
        with Visitor(server.start()) as visitor:
            if workers:
                visitor.wait_for_jobs()
            return work(visitor)
    finally:
        server.kill()


def _dump(server, backup, release):
    """The release restores its backup into tables of its own making, and the jobs are claimed again."""
    url = new_database(os.environ["DATABASE_URL"])
    (folder := server.folder / "team").mkdir()
    team = Server(folder, PYTHONPATH=release, DATABASE_URL=url)
    _in_the_release(team, _RESTORE.format(str(backup)))
    for job, lease in server.sql("SELECT id, lease_until FROM jobs_job WHERE state = 'running'"):
        team.sql("UPDATE jobs_job SET state = 'running', lease_until = %s WHERE id = %s", lease, job)
    command = [find_program("pg_dump"), "--inserts", "--no-owner", "--no-privileges", url]
    return re.sub(
        r"(?m)^\\(un)?restrict .*\n", "", subprocess.check_output(command, text=True)
    )  # Only for psql.


def _write(folder, release):
    server, kept = Server(folder, PYTHONPATH=release), folder / "kept"
    case = Case(server)
    _serve(server, 1, case.add_finished_work)
    _serve(server, 0, case.add_unfinished_work)
    # Whatever the clock says where the case is opened, the leases have run out.
    server.sql("UPDATE jobs_job SET lease_until = '2020-01-01 00:00:00' WHERE state = 'running'")
    for table in (
        "registry_credential",
        "django_session",
        "jobs_worker",
    ):  # They hold secrets or a host name.
        server.sql(f"DELETE FROM {table}")
    shutil.copytree(server.data_folder / FILES, kept / FILES)
    server.sql("VACUUM INTO %s", str(kept / DATABASE))
    server.run("backup", kept / BACKUP).check_returncode()
    (kept / DUMP).write_text(_dump(server, kept / BACKUP, release), encoding="utf-8")
    server._token = None
    answers = _serve(server, 1, case.answers)
    (kept / ANSWERS).write_text(json.dumps({"ids": case.ids, "answers": answers}), encoding="utf-8")
    pack(ARCHIVE, kept, sorted(filter(Path.is_file, kept.rglob("*"))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch), str(Path(sys.argv[1]).resolve()))
