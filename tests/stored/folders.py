"""Data folders of simulated students, as releases wrote them. Add this release's, and keep the others:

python -m tests.stored.folders
"""

import json
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from importlib.metadata import version
from pathlib import Path

from django.conf import settings

from kcboard.data_folder import DATABASE, FILES
from studentmodels.exporting import kc_model_file, save
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import Server, wait_for

HERE = Path(__file__).parent
ARCHIVES = sorted(HERE.glob("*.tar.xz"))
ANSWERS = "answers.json"
RECORDED = [
    "datasets/1/leaderboard/",
    "datasets/1/leaderboard/?statistical_model=pfa",
    "datasets/2/leaderboard/",
    "datasets/1/external-analyses/",
    "datasets/1/export/kc-models/",
    "kc-models/1/curves/",
    "kc-models/1/values/",
    "kc-models/1/export/student-steps/",
    "elo-studies/1/",
    "elo-studies/1/difficulties.csv",
    "searches/1/",
    "datasets/1/sharing/",
    "datasets/2/",
]


def unpack(archive, server):
    """Gives a server that is not yet started the folder, and returns the answers recorded with it."""
    with tarfile.open(archive) as packed:
        for member in packed:
            path = server.data_folder / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(packed.extractfile(member).read())
    return json.loads((server.data_folder / ANSWERS).read_text())


def answer(server, path):
    """JSON as it is, and a table as rows of cells."""
    text = server.fetch(path).decode()
    if text.startswith(("{", "[")):
        return json.loads(text)
    return [list(map(_cell, line.split("\t" if "\t" in line else ","))) for line in text.splitlines()]


def _cell(text):
    try:
        return float(text)
    except ValueError:
        return text


def _post_json(server, path, **body):
    headers = {"Authorization": f"Token {server.token}", "Content-Type": "application/json"}
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("POST", f"/api/{path}", json.dumps(body), headers)
        response = connection.getresponse()
        assert response.status == 202, response.read()


def _fill(server):
    log = simulate_log(rows=400, students=20, steps=24, kcs=3).log
    log_file, models, predictions = (server.folder / name for name in ("log.txt", "models.txt", "coin.csv"))
    write_student_steps(log, log_file)
    server.upload(log_file, name="Simulated students")
    server.finished_board(1)
    start = next(iter(log.kc_models))
    save(kc_model_file(log, [log.kc_model(start)]), models)
    models.write_text(models.read_text().replace(f"KC ({start})", "KC (Uploaded)"))
    server.api("datasets/1/kc-models/", "POST", models)
    server.api("datasets/1/fits/", "POST", statistical_model="pfa")
    server.finished_board(1)
    heading, *rows = server.fetch("datasets/1/observations/").decode().splitlines()
    predictions.write_text("\n".join([f"{heading},held_out_student", *(f"{row},0.5" for row in rows)]))
    server.api("datasets/1/external-analyses/", "POST", predictions, name="Coin")
    server.run("user", "add", "colleague")
    server.api("datasets/1/sharing/colleague/", "PUT", role="editor")
    server.api("datasets/1/sharing/", "PUT", published="true")
    _post_json(server, "datasets/1/samples/", name="Sample", drop={"student": [log.students[0].as_py()]})
    _post_json(server, "datasets/1/elo-studies/", seed=0)
    _post_json(server, "datasets/1/searches/", start=start)
    with closing(sqlite3.connect(server.data_folder / DATABASE)) as database:
        states = "SELECT DISTINCT state FROM jobs_job WHERE state IN ('waiting', 'running')"
        wait_for(lambda: not database.execute(states).fetchall())
        assert not database.execute("SELECT error FROM jobs_job WHERE state != 'done'").fetchall()


def _pack(folder, archive):
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        emptied = (
            "registry_credential",
            "django_session",
            "jobs_worker",
        )  # They hold secrets or a host name.
        database.executescript("".join(f"DELETE FROM {table};" for table in emptied) + "VACUUM;")
    pack(archive, folder, [folder / DATABASE, folder / ANSWERS, *sorted((folder / FILES).iterdir())])


def pack(archive, folder, paths):
    with tarfile.open(archive, "w:xz") as packed:
        for path in paths:
            assert str(folder.parent).encode() not in path.read_bytes()
            member = tarfile.TarInfo(path.relative_to(folder).as_posix())  # It names no user.
            member.size = path.stat().st_size
            with path.open("rb") as content:
                packed.addfile(member, content)


def main():
    settings.configure()  # Encoding a form needs some.
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), KCBOARD_WORKERS="1")
        try:
            _fill(server.start())
            answers = {path: answer(server, path) for path in RECORDED}
        finally:
            server.kill()
        (server.data_folder / ANSWERS).write_text(json.dumps(answers))
        _pack(server.data_folder, HERE / f"{version('kcboard')}.tar.xz")


if __name__ == "__main__":
    main()
