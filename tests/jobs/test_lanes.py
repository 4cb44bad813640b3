import os
import sqlite3
from contextlib import closing

from kcboard import data_folder
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import wait_for


def test_one_worker_finishes_a_small_upload_beside_a_stuck_long_one(laptop, tmp_path):
    server = laptop
    server.environment["KCBOARD_WORKERS"] = "0"
    log = tmp_path / "log.txt"
    write_student_steps(simulate_log(rows=2000, students=30, steps=60, kcs=5).log, log)
    long = server.start().upload(log)
    server.spawn("celery", "-A", "kcboard", "worker")
    server.finished_board(long)
    # One fit runs again as a long job that cannot end: opening a pipe blocks until someone writes.
    with closing(sqlite3.connect(server.data_folder / data_folder.DATABASE)) as database, database:
        model, file, job = database.execute(
            "SELECT model.id, file, job_id FROM registry_kcmodel model"
            " JOIN evaluation_fit ON kc_model_id = model.id"
        ).fetchone()
        stored = server.data_folder / data_folder.FILES / file
        stored.unlink()
        os.mkfifo(stored)
        database.execute("DELETE FROM evaluation_result WHERE kc_model_id = ?", [model])
        database.execute("UPDATE jobs_job SET cost = 60, state = 'waiting' WHERE id = ?", [job])

    def states():
        return [job["state"] for job in server.api(f"datasets/{long}/leaderboard/")["jobs"]]

    wait_for(lambda: states() != ["waiting"])
    assert server.finished_board(server.upload(log))["results"]
    assert states() == ["running"]
    assert server.api(f"datasets/{long}/cancel/", "POST") == {"cancelled": 1}
    assert states() == ["cancelled"]
    assert server.api(f"datasets/{long}/retry/", "POST") == {"retried": 1}
