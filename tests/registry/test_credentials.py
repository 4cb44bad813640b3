from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils import timezone

from kcboard.accounts import users
from registry.credentials import Kind, account_named, issue, local_owner, user_of_sign_in_key, user_of_token
from registry.models import Credential


def test_the_local_owner_is_one_account_with_no_password(db):
    assert local_owner() == local_owner()
    assert not local_owner().has_usable_password()


def test_the_database_holds_nothing_that_works_as_a_token(owner):
    token = issue(owner, Kind.API_TOKEN)
    assert user_of_token(token) == owner
    assert token not in str(Credential.objects.values())
    assert user_of_token(Credential.objects.get().digest) is None


def test_tokens_and_sign_in_keys_do_not_stand_in_for_each_other(owner):
    assert user_of_sign_in_key(issue(owner, Kind.API_TOKEN)) is None
    assert user_of_token(issue(owner, Kind.SIGN_IN)) is None


def test_a_deactivated_user_has_no_access(owner):
    token = issue(owner, Kind.API_TOKEN)
    owner.is_active = False
    owner.save()
    assert user_of_token(token) is None


def test_the_key_given_to_the_browser_works_once_and_briefly(owner):
    used, late = issue(owner, Kind.SIGN_IN_ONCE), issue(owner, Kind.SIGN_IN_ONCE)
    assert [user_of_sign_in_key(used), user_of_sign_in_key(used)] == [owner, None]
    Credential.objects.update(created_at=timezone.now() - timedelta(minutes=3))
    assert user_of_sign_in_key(late) is None


def test_names_ignore_letter_case_in_every_alphabet(db):
    first = users.add("Élodie")
    for spelling in ("élodie", "ÉLODIE", "e\u0301lodie"):
        assert account_named(spelling) == first
        with pytest.raises(ValidationError, match="already an account"):
            users.add(spelling)
    assert account_named("Elodie") is None
    from_an_earlier_release = User.objects.create_user("élodie")
    assert [account_named("Élodie"), account_named("élodie")] == [first, from_an_earlier_release]
