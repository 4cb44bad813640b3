from datetime import timedelta

from django.utils import timezone

from registry.credentials import Kind, issue, local_owner, user_of_sign_in_key, user_of_token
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
