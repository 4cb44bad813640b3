"""Pages name what an action touches, and lead to what it made."""

import re

import pytest
from django.utils.html import strip_tags

from evaluation.analyses import service as analyses
from evaluation.datasets import uploads
from evaluation.samples.service import create_sample
from jobs.models import Job
from registry.models import Dataset, Role
from studentmodels.elo import EloSettings
from studentmodels.search import SearchSettings
from tests.external_analyses import add_coin_flips
from tests.small_files import log_file, text_file


def words(response):
    return " ".join(strip_tags(response.text).split())


@pytest.fixture
def imported(owner, run_jobs):
    """Call it with a log. Its fits are left out, which saves time."""

    def make(file):
        dataset = uploads.create_dataset(owner, file)
        run_jobs(most=1)
        Job.objects.filter(state="waiting").update(state="cancelled")
        return Dataset.objects.visible_to(owner).get(pk=dataset.pk)

    return make


def test_deleting_a_dataset_lists_all_that_goes_with_it(api, dataset, outsider):
    page = f"/datasets/{dataset.pk}/delete/"
    assert not re.search("search|stud(y|ies)|access|published", words(api.get(page)))
    for settings in (SearchSettings(), SearchSettings(), EloSettings()):
        analyses.start(dataset, settings)
    add_coin_flips(dataset)
    dataset.shares.create(user=outsider, role=Role.VIEWER)
    Dataset.objects.update(published=True)
    text = words(api.get(page))
    assert "2 searches, 1 Elo study, and 1 external analysis" in text
    assert "the access of 1 other user: mallory its published page" in text
    answer = api.get(f"/api/datasets/{dataset.pk}/deletion/").json()
    assert (answer["analyses"][0], answer["shares"], answer["published"]) == ("2 searches", ["mallory"], True)


def test_a_viewer_is_told_which_items_are_missing(client, imported, owner, outsider, run_jobs):
    rare = b"s0\tUnit 1\tp\trare\t1\tcorrect\tkc0\n"
    dataset = imported(text_file((log_file().read() + rare).decode(), "log.txt"))
    dataset.shares.create(user=outsider, role=Role.VIEWER)
    page = analyses.start(dataset, EloSettings(protocol="online")).get_absolute_url()
    run_jobs()
    for user, items, limit in ((owner, 7, ""), (outsider, 6, " with answers from at least 10 students")):
        client.force_login(user)
        assert f"Each item{limit} under every variant" in client.get(page).text
        assert client.get(f"{page}items/").json()["note"] == f"{items} items{limit}."
        assert client.get(f"{page}difficulties.csv").getvalue().count(b"\n") == items + 1


def test_a_default_study_takes_the_top_of_a_deep_hierarchy(imported, run_jobs):
    def deepened(found):
        return ", ".join(f"(L{level}) n{int(found[1]) % 2}" for level in range(11)) + f"\tp\tstep{found[1]}"

    dataset = imported(
        text_file(re.sub(r"Unit 1\tp\tstep(\d)", deepened, log_file().read().decode()), "a.txt")
    )
    study = analyses.start(dataset, EloSettings(protocol="online"))
    run_jobs()
    study.refresh_from_db()
    assert study.summary["settings"]["levels"] == [f"Level (L{level})" for level in range(10)]


def test_lists_show_how_analyses_differ_and_which_were_stopped(signed_in, imported, run_jobs):
    dataset = imported(log_file())
    searches, studies = (f"/datasets/{dataset.pk}/{tab}/" for tab in ("searches", "elo"))
    signed_in.post(searches)
    stopped = analyses.start(dataset, SearchSettings(criterion="bic", seconds=5, factors=["Parity"]))
    Job.objects.filter(pk=stopped.job_id).update(attempt=1)
    stopped.job.refresh_from_db()
    analyses.stop(stopped)
    run_jobs()
    text = words(signed_in.get(searches))
    assert "Stopped early KC models to split by: Parity · Criterion: BIC · Time budget in seconds: 5 " in text
    assert (text.count("Stopped early"), text.count("Default settings")) == (1, 1)
    signed_in.post(studies, {"alpha": 0.5, "seed": 3, "protocol": "split"})
    assert "UTC Seed: 3 · α: 0.5 " in words(signed_in.get(studies))


def test_the_board_leads_to_the_rows_of_new_models(api, dataset, add_models, run_jobs):
    upload, true = add_models("Mine"), dataset.kc_models.get(name="True")
    edits = [{"op": "merge", "kcs": ["kc0", "kc1"], "name": "Both"}]
    mine = upload.kc_models.get().pk
    child = api.post(f"/api/kc-models/{mine}/children/", {"name": "Child", "edits": edits}, format="json")
    child = child.json()["id"]
    run_jobs()
    for address, pk in {
        f"/datasets/{dataset.pk}/?upload={upload.pk}": mine,
        f"/kc-models/{mine}/editor/?saved={child}": child,
    }.items():
        page = api.get(address, follow=True).text
        assert re.findall(r'href="#model-(\d+)"', page) == [str(pk)]
        assert f'<tr id="model-{pk}"' in page
    assert f'/datasets/{dataset.pk}/#model-{true.pk}"' in api.get(f"/kc-models/{true.pk}/").text


def test_only_the_owner_sees_whom_a_sample_left_out(client, imported, owner, outsider, run_jobs):
    parent = imported(log_file())
    parent.shares.create(user=outsider, role=Role.EDITOR)
    page = f"/datasets/{create_sample(parent, keep={}, drop={'student': ['s10', 's11']}).pk}/imports/"
    run_jobs(most=1)
    client.force_login(owner)
    assert "Left out: student (2) s10, s11" in words(client.get(page))
    client.force_login(outsider)
    text = words(client.get(page))
    assert "Only the owner can see" in text
    assert "s10" not in text


def test_external_analyses_never_share_a_name(api, dataset):
    first, second = add_coin_flips(dataset), add_coin_flips(dataset)
    rows = api.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()["results"]
    assert {row["name"] for row in rows if row["external_id"]} == {first.name, f"{first.name}-2"}
    address = f"/api/external-analyses/{second.pk}/"
    assert [api.patch(address, {"name": each.name}).status_code for each in (first, second)] == [400, 200]
