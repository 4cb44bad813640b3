import pytest
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from rest_framework.test import APIClient

from evaluation.datasets import deletion, remapping, uploads
from kcboard.backups.restoring import _rebuild_tables, _upgrade
from registry import contents, services
from registry.models import Dataset, KCModel, StepIds, Version
from studentmodels import InputError
from studentmodels.reading import ColumnMapping
from tests.small_files import text_file

QUIZ = "student,a,b,c\n" + "".join(f"s{n},{n % 3 // 2},{n % 5 % 2},{n % 7 % 2}\n" for n in range(12))


@pytest.fixture
def dataset(owner, run_jobs):
    uploads.create_dataset(owner, text_file(QUIZ, "quiz.csv"))
    run_jobs(1)
    return Dataset.objects.get()


def test_an_import_makes_version_one(owner, run_jobs):
    api = APIClient()
    api.force_authenticate(owner)
    url = f"/api/datasets/{uploads.create_dataset(owner, text_file(QUIZ, 'quiz.csv')).pk}/"
    fields = ("version", "rows", "students", "steps")
    assert [api.get(url).json()[field] for field in fields] == [None] * 4
    run_jobs(1)
    assert [api.get(url).json()[field] for field in fields] == [1, 36, 12, 3]
    version = Version.objects.get()
    assert {model.version for model in KCModel.objects.all()} == {version}
    assert contents.shared_log(version) is contents.shared_log(version.dataset)


def test_deleting_a_dataset_removes_its_versions_files(
    dataset, stored_files, django_capture_on_commit_callbacks
):
    assert dataset.version.rows_file.name in stored_files()
    with django_capture_on_commit_callbacks(execute=True):
        deletion.delete_dataset(dataset)
    assert (stored_files(), Version.objects.count()) == (set(), 0)


def test_an_edit_of_rows_that_were_read_again_meanwhile_is_refused(dataset, run_jobs):
    parent = dataset.kc_models.first()
    edited = contents.load_kc_model(parent)
    remapping.import_again(dataset, ColumnMapping.from_dict({"ignore": ["a"]}))
    run_jobs(1)
    with pytest.raises(InputError, match="read again"):
        services.record_edited_model(parent, edited, "file", "Late")


def test_the_migration_moves_each_imported_dataset_to_version_one(transactional_db):
    graph = MigrationLoader(None).graph
    before = [list(key) for key in graph.forwards_plan(("registry", "0008_versions"))[:-1]]
    held = {"rows_file": "r", "steps_file": "t", "students_file": "s", "rows": 6, "students": 3, "steps": 2}
    # In one transaction, as a restore is, so that a failure leaves today's tables for the other tests.
    with connection.constraint_checks_disabled(), transaction.atomic():
        old = _rebuild_tables(before).get_model
        owner = old("auth.User").objects.create(username="ada")
        waiting, imported = (
            old("registry.Dataset").objects.create(
                owner=owner, job=old("jobs.Job").objects.create(), file_size=1, **fields
            )
            for fields in ({}, held | {"report": {"ungraded": 1}})
        )
        old("registry.KCModel").objects.create(dataset=imported, name="Skills")
        old("registry.StepIds").objects.create(dataset=imported, ids=["a", None])
        connection.check_constraints()
        _upgrade()

    assert Dataset.objects.get(pk=waiting.pk).version is None
    version = Dataset.objects.get(pk=imported.pk).version
    assert Version.objects.values(*held).get() == held
    assert (version.dataset_id, version.number, version.created_at) == (imported.pk, 1, imported.created_at)
    assert version.dataset.ungraded_rows == 1
    assert KCModel.objects.get().version == version
    assert StepIds.objects.get(version=version).ids == ["a", None]
