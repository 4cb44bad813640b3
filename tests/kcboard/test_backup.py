import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from evaluation.datasets.deletion import delete_dataset
from jobs import presence
from jobs.models import Job, LooseFile
from kcboard.data_folder import DATABASE
from registry.models import Credential, Dataset
from tests.processes import Server, wait_for
from tests.stored.folders import ARCHIVES, answer, unpack


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Of a laptop's running server, where a fit is under way."""
    laptop = Server(tmp_path_factory.mktemp("laptop"), KCBOARD_WORKERS="0")
    unpack(ARCHIVES[-1], laptop)
    try:
        laptop.start()
        with closing(sqlite3.connect(laptop.data_folder / DATABASE)) as database:
            database.executescript("""
                UPDATE evaluation_run SET finished_at = NULL, estimates_file = ''
                    WHERE kc_model_id = 1 AND statistical_model = 'pfa';
                UPDATE jobs_job SET state = 'running', lease_until = '2999-01-01' WHERE id =
                    (SELECT job_id FROM evaluation_run WHERE kc_model_id = 1 AND statistical_model = 'pfa');
                UPDATE sqlite_sequence SET seq = 70 WHERE name = 'jobs_job';
            """)
        made = laptop.run("backup", "lab.zip")
        assert made.returncode == 0, made.stderr
    finally:
        laptop.kill()
    return laptop.folder / "lab.zip"


@pytest.fixture
def empty(transactional_db, stored_files):
    """This process's installation, which is on PostgreSQL if DATABASE_URL says so."""
    return stored_files


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, contents, **changes):
    manifest = json.dumps(json.loads(contents["manifest.json"]) | changes)
    with ZipFile(path, "w") as archive:
        for name, content in (contents | {"manifest.json": manifest}).items():
            archive.writestr(name, content)
    return path


@pytest.mark.both_databases
def test_a_restored_installation_has_the_same_boards_and_resumes_work(backup, own_server, tmp_path_factory):
    recorded = unpack(ARCHIVES[-1], Server(tmp_path_factory.mktemp("recorded")))
    restored = own_server.run("restore", str(backup))
    assert restored.returncode == 0, restored.stderr
    own_server.environment["KCBOARD_WORKERS"] = "1"
    own_server.start().finished_board(1)
    assert answer(own_server, "datasets/2/leaderboard/") == recorded["datasets/2/leaderboard/"]
    pfa = "datasets/1/leaderboard/?statistical_model=pfa"
    wait_for(lambda: not own_server.api(pfa)["pending"], slow_down=True)
    now, before = (
        {row["name"]: row["aic"] for row in b["results"]} for b in (own_server.api(pfa), recorded[pfa])
    )
    assert now == pytest.approx(before)


def test_rows_and_files_come_back_exactly(backup, empty, tmp_path):
    def exact(path):
        return {
            name: content if name.startswith("files/") else list(map(json.loads, content.splitlines()))
            for name, content in members(path).items()
            if name not in ("manifest.json", "rows/jobs.job.jsonl")
        }

    assert backup.stat().st_mode & 0o777 == 0o600
    call_command("restore", backup)
    call_command("backup", tmp_path / "again.zip")
    assert exact(tmp_path / "again.zip") == exact(backup)
    assert not Credential.objects.exists()
    assert Job.objects.filter(state__in=Job.UNFINISHED).get().state == Job.State.WAITING
    assert Job.objects.create().pk == 71
    with pytest.raises(CommandError, match="has datasets"):
        call_command("restore", backup)
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", tmp_path / "again.zip")
    default_storage.delete(Dataset.objects.get(pk=1).file.name)
    with pytest.raises(CommandError, match="incomplete: the storage has no files for dataset 1\\."):
        call_command("backup", tmp_path / "third.zip")
    assert len(members(tmp_path / "third.zip")) == len(members(backup)) - 1
    assert {path.name for path in tmp_path.iterdir()} == {"stored", "again.zip", "third.zip"}


def test_a_dataset_deleted_during_a_backup_is_left_out(backup, empty, tmp_path, monkeypatch):
    call_command("restore", backup)

    def open_after_deleting(name):
        monkeypatch.undo()
        delete_dataset(Dataset.objects.get(pk=2))
        return default_storage.open(name)

    monkeypatch.setattr(default_storage, "open", open_after_deleting)
    call_command("backup", tmp_path / "later.zip")
    assert len(members(tmp_path / "later.zip")["rows/registry.dataset.jsonl"].splitlines()) == 1


def test_an_older_backup_is_migrated_forward(backup, empty, tmp_path):
    """Django's content types once had a required `name`, which today's model would reject."""
    contents, types = members(backup), "rows/contenttypes.contenttype.jsonl"
    contents[types] = contents[types].replace(b'"fields": {', b'"fields": {"name": "old", ')
    users = "rows/auth.user.jsonl"
    contents[users] = contents[users].replace(b'"last_login": null', b'"last_login": "2020-01-01T00:00Z"')
    applied = json.loads(contents["manifest.json"])["migrations"]
    earlier = [[app, name] for app, name in applied if app not in ("auth", "contenttypes") or name < "0002"]
    call_command("restore", rewritten(tmp_path / "old.zip", contents, migrations=earlier))
    assert sorted(map(list, MigrationRecorder(connection).applied_migrations())) == applied
    assert Dataset.objects.count() == 2


def test_a_refused_backup_leaves_nothing(backup, empty, outsider, tmp_path):
    whole, contents = backup.read_bytes(), members(backup)
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "holed").write_bytes(whole[: len(whole) // 2] + bytes(200) + whole[len(whole) // 2 + 200 :])
    causes = {
        tmp_path / "cut": "damaged",
        tmp_path / "holed": "damaged",
        tmp_path / "absent": "No such file",
        rewritten(tmp_path / "a", contents | {"rows/jobs.job.jsonl": b""}): "damaged",
        rewritten(tmp_path / "b", contents | {"files/../x": b"x"}, files=["../x"]): "not the name",
        rewritten(tmp_path / "c", contents, format=2): "newer release",
        rewritten(tmp_path / "d", contents, migrations=[["jobs", "9999_later"]]): "newer release",
    }
    for path, cause in causes.items():
        with pytest.raises(CommandError, match=cause):
            call_command("restore", path, replace_accounts=True)
        assert (empty(), Dataset.objects.count(), LooseFile.objects.count()) == (set(), 0, 0)
        assert User.objects.get() == outsider


def test_a_restore_spares_accounts_and_waits_for_the_workers_to_stop(backup, empty, outsider):
    with pytest.raises(CommandError, match="would delete this installation's 1 account"):
        call_command("restore", backup)
    presence.expect(1)
    with pytest.raises(CommandError, match="A worker is using"):
        call_command("restore", backup, replace_accounts=True)
    assert User.objects.get() == outsider
