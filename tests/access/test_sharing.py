import pytest
from django.contrib.auth.models import User

from evaluation.agreement import service as agreement
from evaluation.datasets import deletion, uploads
from evaluation.models import Run
from evaluation.samples import service as samples
from registry import sharing
from registry.models import Dataset, Role
from tests.access.conftest import MARKER
from tests.small_files import kc_file, log_file


def put(client, url, **body):
    return client.put(url, body, content_type="application/json")


def role_of(client, dataset):
    return client.get(f"/api/datasets/{dataset.pk}/").json().get("role")


def test_the_owner_shares_publishes_and_withdraws_through_the_api(lab):
    owner, outsider, url = (
        lab.clients["owner"],
        lab.clients["outsider"],
        f"/api/datasets/{lab.dataset.pk}/sharing/",
    )
    assert role_of(outsider, lab.dataset) is None
    assert outsider.get("/api/datasets/").json() == []
    for role in ("editor", "viewer"):
        assert {"user": "mallory", "role": role} in put(owner, f"{url}MALLORY/", role=role).json()["shares"]
        assert role_of(outsider, lab.dataset) == role
    assert put(owner, url, published=True).json()["published"]
    assert owner.delete(f"{url}mallory/").status_code == 204
    assert role_of(outsider, lab.dataset) == "public"
    anonymous = lab.clients["anonymous"]
    assert anonymous.get("/api/datasets/").status_code == 401
    (listed,) = anonymous.get("/api/datasets/?published=true&search=fract").json()
    assert (listed["name"], listed["owner"]) == ("Fractions", None)
    put(owner, url, published=False)
    assert role_of(outsider, lab.dataset) is None
    assert anonymous.get("/api/datasets/?published=true").json() == []


def test_an_editor_cannot_publish_by_editing(lab):
    url = f"/api/datasets/{lab.dataset.pk}/"
    editor = lab.clients["editor"]
    assert editor.patch(url, {"published": True, "owner": "editor"}, "application/json").status_code == 400
    answer = editor.get(url).json()
    assert (answer["published"], answer["owner"]) == (False, "ada")
    assert role_of(lab.clients["outsider"], lab.dataset) is None


def test_a_share_that_cannot_be_made_says_why(lab):
    User.objects.create_user("gone", is_active=False)
    for name, cause in {"nobody": "no account named", "ada": "owns this", "gone": "is disabled"}.items():
        url = f"/datasets/{lab.dataset.pk}/sharing/"
        assert cause in put(lab.clients["owner"], f"/api{url}{name}/", role="viewer").json()["detail"]
        assert cause in lab.clients["owner"].post(url, {"user": name, "role": "viewer"}).text
    assert lab.dataset.shares.count() == 2


def test_samples_follow_the_owner_and_editors_but_not_viewers_or_publishing(lab, run_jobs):
    sharing.publish(lab.dataset, True)
    made = lab.clients["editor"].post(
        f"/api/datasets/{lab.dataset.pk}/samples/", {"drop": {"student": ["s5"]}}, "application/json"
    )
    run_jobs()
    deeper = samples.create_sample(
        Dataset.objects.get(pk=made.json()["id"]), keep={}, drop={"student": ["s6"]}
    )

    run_jobs()
    deletion.delete_dataset(deeper.parent)

    def roles():
        return [role_of(client, deeper) for client in lab.clients.values()]

    assert list(lab.clients) == ["owner", "outsider", "editor", "viewer", "anonymous"]
    assert roles() == ["owner", None, "editor", None, None]
    sharing.share(lab.dataset, "editor", Role.VIEWER)
    sharing.share(lab.dataset, "viewer", Role.EDITOR)
    assert roles() == ["owner", None, None, "editor", None]
    sharing.unshare(lab.dataset, "viewer")
    sharing.share(lab.dataset, "mallory", Role.OWNER)
    assert roles() == ["editor", "owner", None, None, None]


def test_a_samples_editor_does_not_learn_who_was_left_out(lab, run_jobs):
    sample = lab.add_sample()
    run_jobs()
    url = f"/api/datasets/{sample.pk}/"
    assert lab.clients["owner"].get(url).json()["filters"]["drop"]["student"] == [MARKER]
    assert lab.clients["editor"].get(url).json()["filters"] is None


def test_only_an_imported_log_can_be_published(lab):
    sample = lab.add_sample()
    refused = put(lab.clients["owner"], f"/api/datasets/{sample.pk}/sharing/", published=True)
    assert "once its log is imported" in refused.json()["detail"]


def test_handing_over_on_the_page_asks_first(lab):
    owner, url = lab.clients["owner"], f"/datasets/{lab.dataset.pk}/sharing/"
    assert "Hand over" in owner.post(url, {"user": "viewer", "role": "owner"}).text
    assert role_of(owner, lab.dataset) == "owner"
    owner.post(url, {"user": "viewer", "role": "owner", "confirmed": ""})
    assert [role_of(client, lab.dataset) for client in (owner, lab.clients["viewer"])] == ["editor", "owner"]


def test_the_agreement_study_covers_what_each_may_see(lab, outsider):
    Run.objects.update(observations=10_000)
    assert agreement.study(User.objects.get(username="viewer")).groups
    assert not agreement.study(outsider).groups
    sharing.publish(lab.dataset, True)
    assert agreement.study(outsider).groups


@pytest.mark.parametrize(("visitor", "status"), [("viewer", 202), ("outsider", 400)])
def test_copying_a_model_takes_a_viewer(lab, run_jobs, visitor, status):
    sharing.publish(lab.dataset, True)
    own = lab.clients[visitor].post("/api/datasets/", {"file": log_file()}).json()["id"]
    run_jobs()
    copied = lab.clients[visitor].post(
        f"/api/datasets/{own}/kc-models/copy/", {"kc_models": lab.ids["kc-models"]}
    )
    assert copied.status_code == status


def test_uploads_and_searches_are_limited_for_each_user(lab, settings):
    settings.UPLOADS_PER_HOUR = settings.SEARCHES_PER_HOUR = 1
    dataset, editor = f"/datasets/{lab.dataset.pk}/", lab.clients["editor"]
    assert editor.post("/api/datasets/", {"file": log_file()}).status_code == 202
    assert editor.post(f"/api{dataset}searches/").status_code == 202
    counted = ("kc-models/", "kc-models/copy/", "samples/", "external-analyses/", "searches/", "elo-studies/")
    for url in ["/api/datasets/", *(f"/api{dataset}{each}" for each in counted)]:
        refused = editor.post(url)
        assert refused.status_code == 429, url
        assert 3000 < int(refused["Retry-After"]) <= 3600
        assert "is 1 an hour. Try again in" in refused.json()["detail"]
    for url, form in {
        "/datasets/new/": {"file": log_file()},
        f"{dataset}kc-models/new/": {"file": kc_file()},
        f"{dataset}external-analyses/new/": {"file": kc_file(), "name": "Mine"},
        f"{dataset}samples/new/": {"create": "", "ticked:student": "s5"},
    }.items():
        assert "is 1 an hour" in editor.post(url, form).text, url
    assert lab.clients["owner"].post("/api/datasets/", {"file": log_file()}).status_code == 202


@pytest.mark.parametrize("tab", ["searches", "elo"])
def test_an_analysis_tab_takes_only_reading_and_posting(client, owner, tab):
    client.force_login(owner)
    assert client.put(f"/datasets/1/{tab}/").status_code == 405


@pytest.mark.parametrize("role", [Role.VIEWER, Role.EDITOR])
def test_removing_a_viewer_leaves_the_role_that_a_sample_gave_them(owner, outsider, run_jobs, role):
    dataset = uploads.create_dataset(owner, log_file())
    run_jobs(most=1)
    dataset.refresh_from_db()
    sample = samples.create_sample(dataset, keep={"problem": ["p"]}, drop={})
    sharing.share(dataset, "mallory", Role.VIEWER)
    sharing.share(sample, "mallory", role)
    sharing.unshare(dataset, "mallory")
    assert (dataset.shares.count(), sample.shares.get().role) == (0, role)
