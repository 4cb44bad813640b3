"""What a viewer or the public could work out from figures that are harmless one by one."""

import hashlib
import importlib
import itertools
import re

import numpy as np
import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client

from evaluation.analyses import service as analyses
from evaluation.datasets import uploads
from evaluation.samples import service as samples
from registry import sharing
from registry.models import Dataset, Role, Share
from studentmodels import InputError
from studentmodels.elo import EloSettings
from studentmodels.search import SearchSettings
from tests.external_analyses import add_coin_flips
from tests.small_files import text_file

STEPS = 8


def school(students=33):
    """Two classes of 15 and the rest in a third. Each student tries each step once, in two problems."""
    outcomes = np.random.default_rng(0).choice(["correct", "incorrect"], (students, STEPS))
    lines = [
        f"s{student}\tp{step // 4}\tstep{step}\t{outcomes[student, step]}\tclass{student // 15}\tkc{step % 2}"
        for student in range(students)
        for step in range(STEPS)
    ]
    heading = "Anon Student Id\tProblem Name\tStep Name\tFirst Attempt\tClass\tKC (Parity)"
    return text_file("\n".join([heading, *lines]), "school.txt")


@pytest.fixture
def upload(owner, run_jobs):
    def make(**sizes):
        dataset = uploads.create_dataset(owner, school(**sizes), name="School")
        run_jobs()
        return Dataset.objects.get(pk=dataset.pk)

    return make


@pytest.fixture
def whole(upload):
    return upload()


@pytest.fixture
def sample(whole, run_jobs):
    def make(keep=None, **drop):
        made = samples.create_sample(whole, keep=keep or {}, drop=drop, name="Part")
        run_jobs()
        return Dataset.objects.get(pk=made.pk)

    return make


@pytest.fixture
def viewer(db):
    client = Client()
    client.force_login(User.objects.create_user("viewer"))
    return client


def first(count):
    return [f"s{student}" for student in range(count)]


def everything_about(client, dataset):
    model = dataset.kc_models.get(name="Parity").pk
    paths = [
        f"datasets/{dataset.pk}/{each}" for each in ("", "leaderboard/", "external-analyses/", "compare/")
    ]
    paths += [f"datasets/{dataset.pk}/leaderboard/{each}/" for each in ("csv", "json", "latex")]
    paths += [f"kc-models/{model}/{each}" for each in ("", "fits/", "provenance/", "values/", "curves/")]
    paths += [
        f"datasets/{dataset.pk}/{each}" for each in ("student-models/", "leaderboard/?statistical_model=all")
    ]
    paths += [f"runs/{each.pk}/" for each in dataset.runs.all()]
    paths += [f"external-analyses/{each.pk}/" for each in dataset.runs.external()]
    paths += [f"searches/{each.number}/" for each in dataset.analyses.filter(kind="search")]
    paths += [f"elo-studies/{each.number}/" for each in dataset.analyses.filter(kind="elo-study")]
    paths += [f"datasets/{dataset.pk}/{each}/" for each in ("searches", "elo", "elo-studies")]
    answers = [client.get(f"{prefix}/{path}") for path in paths for prefix in ("", "/api")]
    assert max(answer.status_code for answer in answers) < 500
    return " ".join(answer.text for answer in answers)


def test_trying_hashes_gives_an_editor_one_students_outcomes_and_nobody_else(sample, owner, client, viewer):
    one = sample({"student": ["s3"]})
    add_coin_flips(one, "unstratified")
    sharing.publish(one, True)
    sharing.share(one, "viewer", Role.VIEWER)
    guesses = {
        hashlib.sha256(np.packbits([[True] * STEPS, outcomes]).tobytes()).hexdigest()
        for outcomes in itertools.product([False, True], repeat=STEPS)
    }
    client.force_login(owner)
    assert len(guesses & set(re.findall("[0-9a-f]{64}", everything_about(client, one)))) == 1
    for reader in (viewer, Client()):
        assert re.findall("[0-9a-f]{64}", everything_about(reader, one)) == []


def test_shown_hashes_are_keyed_and_still_tell_the_groups_apart(whole, upload, viewer):
    again = upload()
    add_coin_flips(whole)
    shown = []
    for dataset in (whole, again):
        sharing.share(dataset, "viewer", Role.VIEWER)
        (keyed,) = set(re.findall("[0-9a-f]{64}", everything_about(viewer, dataset)))
        assert keyed not in (dataset.checksum, dataset.kc_models.first().runs.get().figures.fingerprint)
        assert viewer.get(f"/api/datasets/{dataset.pk}/").json()["file_size"] is None
        shown.append(keyed)
    assert shown[0] != shown[1]


@pytest.mark.parametrize(("students", "is_shown"), [(9, False), (10, True)])
def test_figures_of_fewer_than_ten_students_are_withheld(upload, viewer, run_jobs, students, is_shown):
    dataset = upload(students=students)
    analysis = add_coin_flips(dataset)
    search, study = (
        analyses.start(dataset, SearchSettings("Single-KC", [])),
        analyses.start(dataset, EloSettings()),
    )
    run_jobs()
    sharing.share(dataset, "viewer", Role.VIEWER)
    text, result = everything_about(viewer, dataset), dataset.kc_models.get(name="Parity").runs.get().figures
    study.refresh_from_db()
    figures = [result.aic, result.log_likelihood, result.rmse_student, analysis.figures.log_loss_student]
    for figure in (*figures, study.summary["rows"][0]["rmse"]):
        assert (repr(figure)[:8] in text) == is_shown
    assert (f"{result.aic:.2f}" in text) == is_shown
    assert (f"{study.summary['rows'][0]['auc']:.4f}" in text) == is_shown
    for path in (
        f"searches/{search.number}/",
        *(f"elo-studies/{study.number}/{end}" for end in ("", "table.csv")),
    ):
        assert viewer.get(f"/api/{path}").status_code == (200 if is_shown else 403)
    board = viewer.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()
    assert (len(board["results"]), board["withheld"], board["pending"]) == (
        (4, 0, 0) if is_shown else (0, 4, 0)
    )


@pytest.mark.parametrize("students", [9, 10])
def test_afm_beside_elo_is_withheld_if_its_model_covers_few_students(whole, viewer, run_jobs, students):
    study = analyses.start(whole, EloSettings())
    run_jobs()
    study.refresh_from_db()
    assert study.summary["beside_afm"]["students"] == whole.students
    study.summary["beside_afm"]["students"] = students
    study.save()
    sharing.share(whole, "viewer", Role.VIEWER)
    shown = viewer.get(f"/api/elo-studies/{study.number}/").json()["summary"]["beside_afm"]
    assert (shown is None) == (students == 9)
    assert ("too few students" in viewer.get(f"/elo-studies/{study.number}/").text) == (students == 9)


def test_a_bar_of_response_times_needs_ten_students(owner, viewer, run_jobs):
    rows = (
        f"s{n},q{k},{(n + k) % 2},{20 + 20 * (n > 19) if n else 1}\n" for n in range(30) for k in range(6)
    )
    dataset = uploads.create_dataset(
        owner, text_file("student,item,correct,duration\n" + "".join(rows), "a.csv")
    )
    run_jobs()
    dataset.refresh_from_db()
    study = analyses.start(dataset, EloSettings())
    run_jobs()
    study.refresh_from_db()
    sharing.share(dataset, "viewer", Role.VIEWER)
    shown = viewer.get(f"/api/elo-studies/{study.number}/").json()["summary"]["times"]
    counts = [
        [bar["correct"] for bar in each["histogram"] if bar["correct"]]
        for each in (study.summary["times"], shown)
    ]
    assert counts == [[3, 57, 30], [57]]  # With the last bar, the total would give the first away.


def errors_by_step(client, dataset):
    answer = client.get(f"/api/kc-models/{dataset.kc_models.get(name='Unique-step').pk}/curves/")
    if answer.status_code != 200:
        return None
    points = [curve["points"][0] for curve in answer.json()["results"]]
    return np.round([point["error_rate"] * point["observations"] for point in points])


def test_the_subtraction_that_gives_an_editor_one_students_answers_is_refused(whole, sample, owner, client):
    part = sample(student=["s3"])
    client.force_login(owner)
    answers = [
        line.split("\t")[3] for line in school().read().decode().splitlines() if line.startswith("s3\t")
    ]
    subtracted = errors_by_step(client, whole) - errors_by_step(client, part)
    assert subtracted.tolist() == [each == "incorrect" for each in answers]
    for shown, other in ((whole, part), (part, whole)):
        sharing.publish(shown, True)
        refusal = client.put(f"/api/datasets/{other.pk}/sharing/", {"published": True}, "application/json")
        assert (refusal.status_code, "the answers of 1 student" in refusal.text) == (400, True)
        assert (errors_by_step(Client(), shown) is None, errors_by_step(Client(), other) is None) == (
            False,
            True,
        )
        sharing.publish(shown, False)


@pytest.mark.parametrize(
    ("drop", "is_refused"),
    [
        ({"student": first(9)}, True),
        ({"student": first(10)}, False),
        ({"problem": ["p0"]}, False),
        ({"problem": ["p0"], "student": ["s0"]}, True),
        ({"class": ["class2"]}, True),
    ],
)
def test_a_pair_may_be_shown_only_if_ten_students_differ(whole, sample, drop, is_refused):
    sharing.publish(whole, True)
    part = sample(**drop)
    try:
        sharing.publish(part, True)
    except InputError:
        part.refresh_from_db()
    assert part.published != is_refused


def test_sister_samples_and_what_the_classes_leave_over_are_refused_too(whole, sample):
    sharing.publish(sample(student=["s0"]), True)
    with pytest.raises(InputError, match="2 students"):
        sharing.publish(sample(student=["s1"]), True)
    Dataset.objects.update(published=False)
    for dataset in (whole, sample({"class": ["class0"]})):
        sharing.publish(dataset, True)
    with pytest.raises(InputError, match="3 students"):
        sharing.publish(sample({"class": ["class1"]}), True)


def test_one_audience_is_whoever_sees_both_by_any_route(whole, sample, upload, viewer, outsider):
    part = sample(student=["s0"])
    sharing.share(whole, "viewer", Role.VIEWER)
    sharing.share(part, outsider.username, Role.VIEWER)
    for refused in (
        lambda: sharing.publish(part, True),
        lambda: sharing.publish(whole, True),
        *(lambda role=role: sharing.share(part, "viewer", role) for role in sharing.GIVEN_ROLES.values()),
        lambda: sharing.share(upload(), outsider.username, Role.VIEWER),
    ):
        with pytest.raises(InputError, match="would see too much"):
            refused()
    assert (Share.objects.count(), Dataset.objects.filter(published=True).count()) == (2, 0)
    sharing.share(whole, "viewer", Role.EDITOR)


def test_a_sample_shared_before_its_rows_were_known_is_closed_when_they_are(whole, viewer, run_jobs):
    part = samples.create_sample(whole, keep={}, drop={"student": ["s0"]})
    for dataset in (whole, part):
        sharing.share(dataset, "viewer", Role.VIEWER)
    run_jobs()
    assert [viewer.get(f"/api/datasets/{each.pk}/").status_code for each in (whole, part)] == [200, 404]


def test_an_upgrade_closes_the_pairs_that_exist_and_tells_the_owner(whole, sample, owner, client, viewer):
    public, shared, harmless = sample(student=["s0"]), sample(student=first(2)), sample(student=first(20))
    Dataset.objects.filter(pk__in=[whole.pk, public.pk, harmless.pk]).update(published=True)
    Share.objects.create(dataset=shared, user=User.objects.get(username="viewer"), role=Role.VIEWER)
    importlib.import_module("registry.migrations.0005_close_subtractable_pairs").close_exposures(apps, None)
    assert set(Dataset.objects.filter(published=True)) == {whole, harmless}
    assert not Share.objects.exists()
    client.force_login(owner)
    assert client.get("/").text.count("Access was withdrawn") == 2
    assert (
        "“viewer” here was taken away" in client.get(f"/api/datasets/{shared.pk}/sharing/").json()["notice"]
    )
    assert "This dataset was unpublished. Subtracting" in client.get(f"/datasets/{public.pk}/").text
    assert "was unpublished" not in client.post(f"/datasets/{public.pk}/sharing/dismiss/", follow=True).text


def test_the_sharing_tab_shows_who_sees_the_data_through_samples(
    whole, sample, owner, client, viewer, outsider
):
    public, shared, given, _ = sample(student=["s0"]), *(sample(student=first(n)) for n in (11, 22, 23))
    sharing.publish(public, True)
    sharing.share(shared, "viewer", Role.VIEWER)
    sharing.share(given, outsider.username, Role.OWNER)
    client.force_login(owner)
    page = client.get(f"/datasets/{whole.pk}/sharing/").text
    assert ("Not published" in page, "Public through another dataset" in page) == (False, True)
    related = client.get(f"/api/datasets/{whole.pk}/sharing/").json()["related"]
    assert [(each["id"], each["published"], each["owner"], len(each["shares"])) for each in related] == [
        (public.pk, True, "ada", 0),
        (shared.pk, False, "ada", 1),
        (given.pk, False, "mallory", 1),
    ]
