"""Files in S3, against a real SeaweedFS."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.core.files import File
from django.core.files.base import ContentFile

from jobs.storage import StorageError
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import PATIENCE_SECONDS, Server, free_port, freeze, status_of, wait_for
from tests.services import Postgres, Redis
from tests.stored.folders import ARCHIVES, answer, unpack


@pytest.fixture
def host(s3, program, tmp_path):
    """Call it for a host of one team, with a data folder of its own."""
    for service in (Postgres, Redis):
        program(service.program)
    with Postgres(tmp_path) as database, Redis(tmp_path) as broker, ExitStack() as stack:
        shared = database.environment | broker.environment | s3.new_bucket()

        def new(name):
            (tmp_path / name).mkdir()
            server = Server(tmp_path / name, **shared, KCBOARD_LEASE_SECONDS="3")
            stack.callback(server.kill)
            return server

        yield new


def test_objects_are_private_and_have_no_url(s3_storage, s3):
    files = s3_storage()
    files.save("a", ContentFile(b"student"))
    with files.open("a") as file:
        assert (file.read(), file.size) == (b"student", 7)
    assert status_of(f"{files.endpoint_url}/{s3.bucket}/a") == 403
    with pytest.raises(NotImplementedError):
        files.url("a")
    with pytest.raises(FileNotFoundError):
        files.open("b")


def test_deleting_also_removes_the_parts_of_a_killed_write(s3_storage, s3):
    for name in ("a", "ab"):
        s3.client.create_multipart_upload(Bucket=s3.bucket, Key=name)
    s3_storage().delete("a")
    assert [each["Key"] for each in s3.client.list_multipart_uploads(Bucket=s3.bucket)["Uploads"]] == ["ab"]


def test_a_large_file_passes_through_the_data_folder_and_not_through_memory(s3_storage, settings, tmp_path):
    files, path, size = s3_storage(), tmp_path / "large", 300_000_000
    with path.open("wb") as file:
        file.seek(size - 3)
        file.write(b"end")
    files.check()
    tracemalloc.start()
    try:
        with path.open("rb") as file:
            files.save("large", File(file))
        with files.open("large") as stored:
            stored.seek(size - 3)
            assert stored.read() == b"end"
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "absent"
    with pytest.raises(FileNotFoundError, match="absent"):
        files.open("large")
    files.delete("large")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bucket_name": "mistyped"}, "no such bucket"),
        ({"secret_key": "wrong"}, "AWS_SECRET_ACCESS_KEY"),
        ({"access_key": "wrong"}, "AWS_ACCESS_KEY_ID"),
    ],
)
def test_a_wrong_setting_is_named_and_never_passes_for_a_missing_file(s3_storage, changes, cause):
    files = s3_storage(**changes)
    for use in (files.open, files.exists, files.delete, lambda name: files.save(name, ContentFile(b"x"))):
        with pytest.raises(StorageError, match=cause):
            use("a")


def test_a_bucket_that_goes_away_does_not_pass_for_a_missing_file(s3_storage, s3):
    files = s3_storage()
    files.check()
    s3.client.delete_bucket(Bucket=s3.bucket)
    with pytest.raises(StorageError, match="no such bucket"):
        files.open("a")


def test_a_server_with_a_mistyped_bucket_refuses_in_one_line(laptop, s3):
    laptop.environment |= s3.new_bucket() | {"KCBOARD_S3_BUCKET": "mistyped", "KCBOARD_WORKERS": "0"}
    assert laptop.spawn("kcboard", "serve", "--port", str(free_port())).wait(PATIENCE_SECONDS) == 1
    (line,) = laptop.output.read_text().splitlines()
    assert "no such bucket" in line


@pytest.mark.slow
def test_a_worker_host_needs_only_the_three_services_and_an_outage_loses_nothing(host, s3, tmp_path):
    web, worker, log = host("web").start(), host("worker"), tmp_path / "log.txt"
    write_student_steps(simulate_log(rows=500).log, log)
    early = web.upload(log)
    worker.spawn("celery", "-A", "kcboard", "worker")
    expected = {row["name"]: row["aic"] for row in web.finished_board(early)["results"]}
    assert len(expected) == 3
    (process,) = worker.processes
    freeze(process)
    late = web.upload(log)

    s3.kill()
    try:
        process.resume()
        with pytest.raises(AssertionError, match=r"503.*file storage.*is not answering"):
            web.upload(log)
        wait_for(lambda: "is not answering" in worker.output.read_text())
    finally:
        s3.start()

    assert {row["name"]: row["aic"] for row in web.finished_board(late)["results"]} == expected
    assert web.fetch(f"datasets/{late}/original/") == log.read_bytes()
    assert len(web.api("datasets/")) == 2
    assert not [*tmp_path.glob("*/data/kcboard-files/*")]
    assert s3.names()
    for dataset in (early, late):
        web.api(f"datasets/{dataset}/", "DELETE")
    web.sql("UPDATE jobs_loosefile SET keep_until = now()")  # Of writes that timed out in the outage.
    wait_for(lambda: s3.names() == set(), seconds=20)


@pytest.mark.slow
def test_a_backup_moves_from_a_laptop_to_a_team_and_back(laptop, host, s3, tmp_path):
    def run(server, command, name):
        done = server.run(command, str(tmp_path / name))
        assert done.returncode == 0, done.stderr

    def answers(server):
        server.environment["KCBOARD_WORKERS"] = "0"
        server.start()
        return {path: answer(server, path) for path in paths}

    def files(server):
        return {path.name: path.read_bytes() for path in server.data_folder.glob("kcboard-files/*")}

    paths = unpack(ARCHIVES[-1], laptop)
    team, back = host("team"), host("back")
    back.environment = laptop.environment | {"KCBOARD_DATA_DIR": str(back.data_folder)}
    run(laptop, "backup", "there.zip")
    run(team, "restore", "there.zip")
    run(team, "backup", "back.zip")
    run(back, "restore", "back.zip")
    assert s3.names() == set(files(laptop))
    assert files(back) == files(laptop)
    assert answers(team) == answers(back) == answers(laptop)


def test_while_s3_hangs_only_one_caller_waits_for_it(s3_storage, s3, monkeypatch):
    monkeypatch.setattr("jobs.s3_storage._SILENT_SECONDS", 1)
    files = s3_storage()
    wait_for(lambda: not _failure(files))
    failures = []

    def time_out_last(**_):
        """Otherwise a caller that starts late would find the first one's wait over, and wait in its turn."""
        wait_for(lambda: len(failures) == 5)

    freeze(s3.process)
    try:
        assert "not answering" in str(_failure(files))
        files.bucket.meta.client.meta.events.register("before-send.s3", time_out_last)
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda _: failures.append(_failure(files)), range(6)))
        files.bucket.meta.client.meta.events.unregister("before-send.s3", time_out_last)
    finally:
        s3.process.resume()
    assert [failure.__cause__ is not None for failure in failures].count(True) == 1
    wait_for(lambda: not _failure(files))


def _failure(files):
    try:
        files.exists("a")
    except StorageError as error:
        return error
    return None
