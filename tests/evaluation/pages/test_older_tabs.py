"""A page that was opened before a change does not undo it."""

import pytest

from registry import sharing
from registry.models import Role
from tests.browser_forms import fields_of
from tests.external_analyses import add_coin_flips


def test_an_edit_keeps_or_shows_what_changed_meanwhile(signed_in, dataset):
    subjects = {
        "datasets": dataset,
        "kc-models": dataset.kc_models.get(name="True"),
        "external-analyses": add_coin_flips(dataset),
    }
    for path, subject in subjects.items():
        address, row = f"/{path}/{subject.pk}/edit/", type(subject).objects.filter(pk=subject.pk)
        row.update(description="Two\nlines")
        older = fields_of(signed_in.get(address))
        assert signed_in.post(address, older | {"description": "Newer"}).status_code == 302

        assert signed_in.post(address, older | {"name": "Renamed"}).status_code == 302
        assert row.values_list("name", "description").get() == ("Renamed", "Newer")

        refusal = signed_in.post(address, older | {"name": "Renamed", "description": "Mine"})
        assert (refusal.status_code, refusal.text.count("Since you opened this page")) == (400, 1)
        assert "“Newer”" in refusal.text
        assert row.get().description == "Newer"
        assert signed_in.post(address, fields_of(refusal)).status_code == 302
        assert row.get().description == "Mine"


@pytest.mark.parametrize("is_removed", [False, True])
def test_changing_a_role_does_not_bring_back_someone_removed(signed_in, importing, outsider, is_removed):
    address = f"/datasets/{importing.pk}/sharing/"
    sharing.share(importing, "mallory", Role.EDITOR)
    assert 'name="was" value="editor"' in signed_in.get(address).text
    if is_removed:
        sharing.unshare(importing, "mallory")
    page = signed_in.post(address, {"user": "mallory", "was": "editor", "role": "viewer"}, follow=True)
    assert ("was removed after you opened the page" in page.text) == is_removed
    assert [share.role for share in importing.shares.all()] == ([] if is_removed else [Role.VIEWER])
