import pytest
from django.core.files import File
from rest_framework.test import APIClient

from evaluation.datasets import uploads
from registry.credentials import Kind, issue
from studentmodels.simulation import simulate_log, write_student_steps


@pytest.fixture
def api(owner):
    """The owner, with a token for the API and a session for the pages."""
    client = APIClient(headers={"Authorization": f"Token {issue(owner, Kind.API_TOKEN)}"})
    client.force_login(owner)
    return client


@pytest.fixture
def simulated_dataset(owner, run_jobs, tmp_path):
    """Call it with `simulate_log`'s sizes for a dataset whose models are fitted."""

    def make(**sizes):
        write_student_steps(simulate_log(**sizes).log, tmp_path / "log.txt")
        with (tmp_path / "log.txt").open("rb") as file:
            dataset = uploads.create_dataset(owner, File(file))
        run_jobs()
        dataset.refresh_from_db()
        return dataset

    return make
