import re
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from evaluation.datasets.uploads import create_dataset
from registry import sharing
from registry.models import Dataset, Role
from tests.small_files import log_file


@pytest.fixture
def user(db, monkeypatch):
    """Runs `kcboard user`, and returns what it prints."""
    monkeypatch.setattr("kcboard.management.commands.user.migrate", lambda: None)

    def run(*arguments, **options):
        call_command("user", *arguments, stdout=(output := StringIO()), **options)
        return output.getvalue()

    return run


def test_the_list_shows_each_state(user):
    User.objects.create_user("ada", "ada@example.edu", "seven green otters")
    for arguments in (["add", "bo"], ["add", "cy"], ["disable", "cy"], ["link"]):
        user(*arguments)
    assert [re.split("  +", line) for line in user("list").splitlines()[1:]] == [
        ["ada", "ada@example.edu", "active", "never", "0"],
        ["bo", "-", "no password yet", "never", "0"],
        ["cy", "-", "disabled", "never", "0"],
        ["owner", "-", "local owner", "never", "0"],
    ]


def test_a_new_address_ends_the_links_sent_to_the_old_one(user, client):
    link = re.search(r"/account/reset/\S+", user("add", "ada", email="old@example.edu"))[0]
    assert Client().get(link).status_code == 302
    with pytest.raises(CommandError, match="valid email"):
        user("email", "ada", email="no address")
    user("email", "Ada", email=" new@example.edu ")
    assert User.objects.get().email == "new@example.edu"
    assert client.get(link).status_code != 302
    assert "no address" in user("email", "ada", email="")


def test_the_owners_link_works_once(user):
    link = re.search(r"/sign-in/\S+", user("link"))[0]
    assert [Client().get(link).status_code for _ in range(2)] == [302, 403]


def test_the_datasets_of_someone_who_left_can_be_handed_over(user, owner, outsider):
    dataset = create_dataset(owner, log_file())
    sharing.share(dataset, "mallory", Role.VIEWER)
    assert "still owns 1 dataset" in user("disable", "ada")
    with pytest.raises(CommandError, match="not a disabled one"):
        user("hand-over", "mallory", to="ada")
    assert "mallory now owns the 1 dataset" in user("hand-over", "ada", to="Mallory")
    assert Dataset.objects.visible_to(outsider, Role.OWNER).get().shares.count() == 0
    assert not Dataset.objects.visible_to(owner, Role.PUBLIC)
