"""The board of all student models, on the server."""

import csv
import io
import json

import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.test import Client
from typer.testing import CliRunner

import studentmodels
from evaluation.datasets import deletion, uploads
from evaluation.models import Run
from evaluation.runs import asking
from jobs import LONG_QUEUE
from jobs.models import Job
from kcboard.cli import app
from registry.memory import forget_all
from registry.models import Dataset
from studentmodels.models import STUDENT_MODELS
from studentmodels.simulation import simulate_log, write_student_steps
from tests.own_model import KCAverage


def board(client, dataset):
    return client.get(f"/api/datasets/{dataset.pk}/leaderboard/?statistical_model=all").json()


def text_of(response):
    assert response.status_code == 200
    return b"".join(response).decode("utf-8-sig")


def test_the_server_ranks_all_runs_as_python_does(signed_in, dataset, run_jobs, simulated_log, few_models):
    assert [row["statistical_model"] for row in board(signed_in, dataset)["results"]].count(
        "step_average"
    ) == 1
    assert signed_in.post(f"/datasets/{dataset.pk}/student-models/", {"fit": "all"}).status_code == 302
    run_jobs()
    ours = studentmodels.evaluate_models(studentmodels.read_log(simulated_log), statistical_model="all")
    theirs = board(signed_in, dataset)["results"]
    fields = (
        "statistical_model",
        "name",
        "rank",
        "rmse_next_answer",
        "rmse_future",
        "gap_next_answer",
        "finding",
    )
    assert sorted([row[field] for field in fields] for row in theirs) == sorted(
        [row[field] for field in fields] for row in ours
    )
    for row in theirs:
        assert f"{row['rmse_next_answer']:.4f}" in signed_in.get(f"/runs/{row['run_id']}/").text
        bins = signed_in.get(f"/api/runs/{row['run_id']}/").json()["calibration"]
        assert sum(each["observations"] for each in bins) == row["observations"]


@pytest.mark.parametrize("kind", ["pfa", "ifa", "elo", "step_average"])
def test_each_feature_gives_the_chosen_models_own_answer(signed_in, dataset, run_jobs, simulated_log, kind):
    model, query = dataset.kc_models.get(name="True"), f"?statistical_model={kind}"
    asking.fit_board(dataset, kind)
    run_jobs()
    result = studentmodels.evaluate(studentmodels.read_log(simulated_log), "True", statistical_model=kind)
    curves = signed_in.get(f"/api/kc-models/{model.pk}/curves/{query}").json()
    assert curves["overall"]["points"][0]["predicted"] == pytest.approx(
        studentmodels.overall_curve(result).points[0].predicted
    )
    steps = pd.read_csv(
        io.StringIO(text_of(signed_in.get(f"/kc-models/{model.pk}/export/student-steps/{query}"))), sep="\t"
    )
    errors = 1 - result.predictions["held_out_next_answer"]
    assert steps["Held-out Error Rate (next_answer)"].tolist() == pytest.approx(errors.tolist())
    values = signed_in.get(f"/api/kc-models/{model.pk}/values/{query}")
    if result.likelihood:
        assert [row["failure_slope"] for row in values.json()["results"]] == pytest.approx(
            studentmodels.model_values(result).kcs["failure_slope"].tolist()
        )
    else:
        assert "no parameters by KC" in values.json()["detail"]
    compared = signed_in.get(f"/api/datasets/{dataset.pk}/compare/{query}&a={model.pk}").json()
    if kind == "step_average":
        assert "uses no KCs" in compared["detail"]
    else:
        assert compared["differences"]["rmse_next_answer"]["a"] == result.rmse_next_answer
    assert signed_in.get(f"/api/agreement/{query}").status_code == (200 if result.likelihood else 400)
    for page in ("curves", "values", "proficiencies", "export"):
        assert signed_in.get(f"/kc-models/{model.pk}/{page}/{query}").status_code == 200
    for page in ("", "compare/", "leaderboard.tex"):
        assert signed_in.get(f"/datasets/{dataset.pk}/{page}{query}").status_code == 200


def test_a_registered_model_is_everywhere_with_no_other_change(
    signed_in, dataset, run_jobs, simulated_log, request
):
    studentmodels.register(KCAverage())
    request.addfinalizer(lambda: STUDENT_MODELS.pop("kc_average"))
    model, query = dataset.kc_models.get(name="True"), "?statistical_model=kc_average"
    assert "Fit all with KC average" in signed_in.get(f"/datasets/{dataset.pk}/student-models/").text
    assert signed_in.post(
        f"/api/datasets/{dataset.pk}/fits/", {"statistical_model": "kc_average"}
    ).json() == {"queued": 3}
    run_jobs()
    rmse = studentmodels.evaluate(
        studentmodels.read_log(simulated_log), "True", statistical_model=KCAverage()
    ).rmse_next_answer
    (row,) = (
        row
        for row in board(signed_in, dataset)["results"]
        if (row["id"], row["statistical_model"]) == (model.pk, "kc_average")
    )
    assert row["rmse_next_answer"] == rmse
    for page in ("student-models/", query, f"leaderboard.tex{query}"):
        assert f"{rmse:.4f}" in signed_in.get(f"/datasets/{dataset.pk}/{page}").text
    assert str(rmse) in signed_in.get(f"/datasets/{dataset.pk}/leaderboard.csv?statistical_model=all").text
    assert "mean success rate of its step" in signed_in.get(f"/runs/{row['run_id']}/").text
    assert "Success rate" in signed_in.get(f"/kc-models/{model.pk}/values/{query}").text
    assert text_of(signed_in.get(f"/runs/{row['run_id']}/tables/kcs.csv")).startswith("kc,success_rate")
    assert "Held-out Error Rate (future)" in text_of(signed_in.get(f"/api/runs/{row['run_id']}/predictions/"))
    printed = CliRunner().invoke(app, ["evaluate", str(simulated_log), "--statistical-model", "kc_average"])
    assert f"{rmse:.4f}" in printed.stdout


@pytest.mark.one_database
def test_one_request_compares_every_student_model_and_each_has_its_pages(
    signed_in, owner, run_jobs, tmp_path
):
    write_student_steps(
        simulate_log(students=12, steps=12, kcs=3, rows=600, times=False).log, tmp_path / "log.txt"
    )
    dataset = uploads.create_dataset(owner, ContentFile((tmp_path / "log.txt").read_bytes(), "log.txt"))
    url = f"/api/datasets/{dataset.pk}/compare-student-models/"
    assert "not known yet" in signed_in.post(url).json()["detail"]
    run_jobs()
    answer, model = signed_in.post(url).json(), dataset.kc_models.get(name="True")
    assert (answer["kc_model"], answer["left_out"].keys()) == (model.pk, {"das3h", "bkt_forgetting"})
    costs = [run.job.cost for run in model.runs.filter(finished_at=None)]
    assert costs == sorted(costs)
    assert (
        "needs the time"
        in signed_in.post(f"/api/datasets/{dataset.pk}/fits/", {"statistical_model": "das3h"}).text
    )
    run_jobs()
    assert signed_in.post(url).json()["queued"] == 0
    rows = [row for row in board(signed_in, dataset)["results"] if row["id"] in (None, model.pk)]
    assert {row["statistical_model"] for row in rows} == STUDENT_MODELS.keys() - answer["left_out"].keys()
    assert answer["left_out"]["das3h"] in signed_in.get(f"/datasets/{dataset.pk}/student-models/").text
    for row in rows:
        run, query = (
            signed_in.get(f"/api/runs/{row['run_id']}/").json(),
            f"?statistical_model={row['statistical_model']}",
        )
        assert (
            STUDENT_MODELS[row["statistical_model"]].traits.citation.rstrip(".")
            in run["provenance"]["methods"]
        )
        pages = [
            f"runs/{run['id']}/{end}"
            for end in ("", "predictions/", *(f"tables/{name}.csv" for name in run["tables"]))
        ]
        pages += [f"kc-models/{model.pk}/{tab}/{query}" for tab in ("curves", "values", "proficiencies")]
        assert all(text_of(signed_in.get(f"/{page}")) for page in pages)

    printed = CliRunner().invoke(
        app, ["evaluate", str(tmp_path / "log.txt"), "--compare-student-models", "--format", "json"]
    )
    assert [row["rmse_next_answer"] for row in json.loads(printed.stdout)] == [
        row["rmse_next_answer"] for row in rows
    ]
    assert answer["left_out"]["das3h"] in printed.stderr


def test_learning_is_tested_at_once_or_else_on_request(signed_in, dataset, run_jobs, simulated_log):
    model = dataset.kc_models.get(name="True")
    expected = studentmodels.model_values(
        studentmodels.evaluate(studentmodels.read_log(simulated_log), "True")
    ).kcs

    def shown(field):
        values, curves = (
            signed_in.get(f"/api/kc-models/{model.pk}/{each}/").json()["results"]
            for each in ("values", "curves")
        )
        assert [row[field] for row in values] == [row[field] for row in curves]
        return [row[field] for row in values]

    assert shown("learning") == expected["learning"].tolist()
    Job.objects.update(cost=1000)
    forget_all()
    assert set(shown("learning")) == {"not tested"}
    assert "Test for learning" in signed_in.get(f"/kc-models/{model.pk}/curves/").text
    signed_in.post(f"/datasets/{dataset.pk}/student-models/", {"fit": f"afm_steps {model.pk}"})
    run_jobs()
    assert shown("learning_slope") == pytest.approx(expected["learning_slope"].tolist(), abs=1e-4)
    assert "Test for learning" not in signed_in.get(f"/kc-models/{model.pk}/values/").text


def test_each_set_of_rows_has_a_step_average_while_it_has_a_kc_model(
    signed_in, dataset, run_jobs, stored_files, django_capture_on_commit_callbacks
):
    files = stored_files()
    template = list(
        csv.DictReader(
            io.StringIO(text_of(signed_in.get(f"/datasets/{dataset.pk}/export/template/"))), delimiter="\t"
        )
    )
    half = pd.DataFrame(template[::2])[["Step ID"]].assign(**{"KC (A)": "a", "KC (B)": "b"})
    first, second = uploads.add_kc_models(
        dataset, ContentFile(half.to_csv(sep="\t", index=False).encode(), "half.txt")
    ).kc_models.all()
    run_jobs()
    rows = [row for row in board(signed_in, dataset)["results"] if row["group"] == 2]
    (line,) = (row for row in rows if row["statistical_model"] == "step_average")
    assert len(rows) == 3
    with django_capture_on_commit_callbacks(execute=True):
        deletion.delete_kc_model(first)
    assert "Predicted Error Rate (Step average)" in text_of(
        signed_in.get(f"/runs/{line['run_id']}/predictions/")
    )
    with django_capture_on_commit_callbacks(execute=True):
        deletion.delete_kc_model(second)
    assert {row["group"] for row in board(signed_in, dataset)["results"]} == {1}
    assert stored_files() == files


def test_an_external_analysis_joins_on_the_new_schemes(signed_in, dataset, simulated_log):
    result = studentmodels.evaluate(
        studentmodels.read_log(simulated_log), "True", statistical_model=KCAverage()
    )
    columns = result.predictions[["held_out_next_answer", "held_out_future"]].rename_axis("observation")
    sent = {"name": "Mine", "file": ContentFile(columns.to_csv().encode(), "mine.csv")}
    assert signed_in.post(f"/api/datasets/{dataset.pk}/external-analyses/", sent).status_code == 201
    row = board(signed_in, dataset)["results"][-1]
    assert (row["name"], row["rank"], row["rmse_student"]) == ("Mine", None, None)
    assert (row["rmse_next_answer"], row["rmse_future"]) == pytest.approx(
        (result.rmse_next_answer, result.rmse_future)
    )
    assert None not in (row["gap_low_next_answer"], row["gap_low_future"])
    assert "Self-reported" in signed_in.get(f"/datasets/{dataset.pk}/student-models/").text


def test_calibration_leaves_out_the_points_of_few_students(signed_in, dataset):
    run = dataset.runs.get(kc_model__name="True")
    bins = [
        {"predicted": 0.5, "observed": 0.5, "observations": 50, "students": count} for count in (3, 11, 12)
    ]
    run.other_figures["scores"]["next_answer"]["calibration"] = bins
    run.students = 12
    run.save()
    Dataset.objects.update(published=True)
    assert signed_in.get(f"/api/runs/{run.pk}/").json()["calibration"] == bins
    assert Client().get(f"/api/runs/{run.pk}/").json()["calibration"] == bins[2:]


@pytest.mark.parametrize(("kcs_a_step", "is_long"), [(3, False), (100, True)])
def test_the_queue_follows_the_cost_and_not_the_rows(owner, run_jobs, tmp_path, kcs_a_step, is_long):
    log = simulate_log(steps=200, kcs=120, kcs_per_step=(kcs_a_step, kcs_a_step), rows=1000, times=False).log
    write_student_steps(log, tmp_path / "log.txt")
    dataset = uploads.create_dataset(owner, ContentFile((tmp_path / "log.txt").read_bytes(), "log.txt"))
    run_jobs(most=1)
    asking.fit_board(dataset, "pfa")
    queues = {(run.kc_model.name, run.job.queue == LONG_QUEUE) for run in Run.objects.all()}
    assert queues == {("True", is_long), ("Single-KC", False), ("Unique-step", False)}
    assert Job.objects.count() == 7
