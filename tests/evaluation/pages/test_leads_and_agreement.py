import csv
import io

import pytest
from django.core.files import File

from evaluation.agreement import service as agreement
from evaluation.boards import leads
from evaluation.boards import service as boards
from evaluation.boards.downloads import download
from evaluation.datasets import deletion, uploads
from evaluation.models import Run
from evaluation.samples import service as samples
from registry.models import KCModel
from studentmodels import evaluate_models, read_log
from studentmodels.fitting.figures import SCORE_FIELDS
from studentmodels.ranking.leaderboard import LEAD_FIELDS, RMSE_FIELDS
from studentmodels.simulation import simulate_log, write_student_steps
from tests.external_analyses import add_coin_flips


@pytest.fixture
def opened(monkeypatch):
    """The names of the estimate files that comparisons read."""
    names, load = [], leads.errors_of
    monkeypatch.setattr(leads, "errors_of", lambda name, scheme: names.append(name) or load(name, scheme))
    return names


def leads_of(rows):
    return {(row["name"], field): row[field] for row in rows for field in LEAD_FIELDS}


def assert_as_in_python(dataset, path):
    expected = evaluate_models(read_log(path), dataset.kc_models.values_list("name", flat=True))
    assert leads_of(boards.leaderboard(dataset).results) == pytest.approx(leads_of(expected), abs=1e-6)


def test_workers_leave_nothing_for_the_board_to_compare(dataset, simulated_log, opened):
    assert_as_in_python(dataset, simulated_log)
    assert opened == []


def test_while_runs_wait_a_worker_compares_them_in_batches(dataset, add_models, run_jobs, monkeypatch):
    monkeypatch.setattr(leads, "_RUNS_IN_A_BATCH", 3)
    add_models(*"ABCDE")
    uncompared = []
    for _ in range(5):
        run_jobs(most=1)
        uncompared.append(Run.objects.finished().filter(statistical_model="afm", comparisons={}).count())
    assert uncompared == [1, 2, 0, 1, 0]


def test_a_model_that_leads_nothing_is_compared_with_the_best_alone(dataset, add_models, run_jobs, opened):
    add_models(*"ABCDEF")
    run_jobs()
    add_models("Late")
    opened.clear()
    run_jobs()
    assert 2 <= len(set(opened)) <= 5 < Run.objects.count()


def test_the_board_makes_good_a_deletion_and_a_crash(dataset, simulated_log, opened):
    before = dict(Run.objects.values_list("pk", "comparisons"))
    deletion.delete_kc_model(
        min(Run.objects.exclude(kc_model=None), key=lambda run: run.figures.rmse_student).kc_model
    )
    assert_as_in_python(dataset, simulated_log)
    for pk, late_write in before.items():
        Run.objects.filter(pk=pk).update(comparisons=late_write)
    assert_as_in_python(dataset, simulated_log)
    Run.objects.update(comparisons={})
    assert_as_in_python(dataset, simulated_log)
    opened.clear()
    boards.leaderboard(dataset)
    assert opened == []


def test_a_deletion_during_the_comparison_is_survived(
    dataset, monkeypatch, django_capture_on_commit_callbacks
):
    load = leads.errors_of
    load.cache_clear()

    def delete_then_load(*key):
        with django_capture_on_commit_callbacks(execute=True):
            for model in KCModel.objects.filter(name="True"):
                deletion.delete_kc_model(model)
        return load(*key)

    Run.objects.update(comparisons={})
    monkeypatch.setattr(leads, "errors_of", delete_then_load)
    assert {row["name"] for row in boards.leaderboard(dataset).results} == {"Single-KC", "Unique-step"}


def test_the_page_the_api_and_the_download_show_the_same_leads(signed_in, dataset):
    rows = boards.leaderboard(dataset).results
    close = sum(
        row[field] is False and field.replace("told_apart", "rmse") not in row["best"]
        for row in rows
        for field in (each.replace("rmse", "told_apart") for each in RMSE_FIELDS)
    )
    plain, detailed = (
        signed_in.get(f"/datasets/{dataset.pk}/?{query}").text for query in ("", "intervals=1")
    )
    assert plain.count("(cannot be told from the best)") == close > 0
    bound = f"{max(row['gap_high_student'] for row in rows):+.4f}]"
    assert (bound in plain, bound in detailed) == (False, True)
    assert "?ordering=bic&amp;intervals=1" in detailed
    answer = signed_in.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()
    assert leads_of(answer["results"]) == leads_of(rows)
    lines = csv.DictReader(io.StringIO(download(dataset, "csv").text.lstrip("\ufeff")))
    assert [float(line["gap_item"]) for line in lines] == [row["gap_item"] for row in rows]


@pytest.fixture
def add_large(owner, run_jobs, tmp_path):
    def add(name, seed=0, **fields):
        write_student_steps(
            simulate_log(students=12, steps=20, rows=1200, seed=seed).log, tmp_path / "large.txt"
        )
        with (tmp_path / "large.txt").open("rb") as file:
            dataset = uploads.create_dataset(owner, File(file), name=name)
        run_jobs()
        type(dataset).objects.filter(pk=dataset.pk).update(**fields or {"name": name})
        dataset.refresh_from_db()
        return dataset

    return add


def test_the_study_needs_a_large_group(signed_in, dataset):
    assert "No group is large enough" in signed_in.get("/agreement/").text
    assert signed_in.get("/api/agreement/").json()["groups"] == []


def test_the_demo_and_its_samples_give_way_to_real_data(owner, add_large, run_jobs):
    samples.create_sample(add_large("Demo", is_demo=True), keep={}, drop={"student": ["sim-01"]})
    run_jobs()
    found = agreement.study(owner)
    assert (found.simulated, len(found.groups)) == (True, 2)
    real = add_large("Real")
    found = agreement.study(owner)
    assert (found.simulated, [group.dataset for group in found.groups]) == (False, [real])


def test_the_study_shows_only_what_the_viewer_may_see(signed_in, add_large, outsider):
    dataset = add_large("<Secret>")
    (group,) = signed_in.get("/api/agreement/").json()["groups"]
    assert (group["dataset"], len(group["models"]), len(group["pairs"])) == (dataset.pk, 3, 21)
    for query in ("", f"group={dataset.pk}-1&x=bic&y=bic", "group=0&x=nonsense&page=x"):
        page = signed_in.get(f"/agreement/?{query}").text
        assert "&lt;Secret&gt;" in page
        assert f"{group['pairs'][0]['spearman']:.2f}" in page
    signed_in.force_login(outsider)
    assert "Secret" not in signed_in.get("/agreement/").text + signed_in.get("/api/agreement/").text
    signed_in.logout()
    assert signed_in.get("/api/agreement/").status_code in {401, 403}


def set_figures(dataset, **figures):
    """Each is a list for True, Single-KC and Unique-step."""
    for place, name in enumerate(("True", "Single-KC", "Unique-step")):
        run = dataset.runs.get(kc_model__name=name)
        for field, values in figures.items():
            measure, scheme = SCORE_FIELDS.get(field, (field, None))
            (run.other_figures["scores"][scheme] if scheme else run.other_figures)[measure] = values[place]
        run.save()


RISING, FALLING = [1, 2, 3], [3, 2, 1]
RISING_RMSES = dict.fromkeys(RMSE_FIELDS, RISING)


def test_more_uploads_and_samples_of_a_file_add_no_weight(signed_in, add_large, run_jobs):
    def weighted():
        set_figures(other, aic=FALLING, bic=RISING, kcs=[2, 2, 2], **RISING_RMSES)
        for copy in copies:
            set_figures(copy, aic=RISING, bic=FALLING, kcs=[8, 4, 4], **RISING_RMSES)
        study = signed_in.get("/api/agreement/").json()
        (pair,) = (each for each in study["average"] if (each["a"], each["b"]) == ("aic", "rmse_student"))
        return study, (
            study["datasets"],
            sum(row["weight"] for row in study["table"]),
            pair["spearman"],
            study["pick_matches"][0]["aic_share"],
            study["average_picks"][0]["kcs"],
        )

    other, copies = add_large("Other", seed=1), [add_large("First")]
    assert weighted()[1] == pytest.approx((2, 2, 0, 0.5, 5))
    copies += [add_large("Again") for _ in range(4)]
    for student in ("sim-01", "sim-02"):  # The second is a sample of the first.
        copies.append(samples.create_sample(copies[-1], keep={}, drop={"student": [student]}))
        run_jobs()
        copies[-1].refresh_from_db()
    study, figures = weighted()
    assert figures == pytest.approx((2, 2, 0, 0.5, 5))
    assert [study["pick_matches"][0][key] for key in ("groups", "aic", "bic")] == [8, 7, 1]
    page = signed_in.get("/agreement/").text
    assert "8 groups of models from 2 datasets" in page
    assert '7 of 8<p class="muted">50% by weight' in page


def test_found_models_and_external_analyses_stay_out(owner, add_large):
    dataset = add_large("Real")
    add_coin_flips(dataset)
    assert [len(group.agreement.models) for group in agreement.study(owner).groups] == [3]
    dataset.kc_models.filter(name="True").update(found_by_search=True)
    assert agreement.study(owner).groups == []


def test_the_finding_follows_the_figures(signed_in, add_large):
    dataset = add_large("Real")
    for figures, finding in (
        ({"aic": RISING, "bic": FALLING}, "AIC follows cross-validation more closely than BIC in 4 of 4"),
        (
            {"aic": FALLING, "bic": RISING, "rmse_item": FALLING},
            "BIC follows cross-validation more closely than AIC in 3 of 4",
        ),
        ({"aic": RISING, "bic": RISING}, "AIC and BIC follow cross-validation equally"),
        (
            {"aic": RISING, "bic": FALLING, "rmse_item": FALLING, "rmse_student": FALLING},
            "Whether AIC or BIC",
        ),
        (dict.fromkeys(RMSE_FIELDS, [None] * 3), "These models cannot show"),
    ):
        set_figures(dataset, **RISING_RMSES | figures)
        assert f"<h2>{finding}" in signed_in.get("/agreement/").text
