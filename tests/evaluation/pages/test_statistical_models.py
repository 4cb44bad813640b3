"""PFA and IFA on the server: fitted on demand, and never mistaken for AFM."""

import pytest

import studentmodels
from evaluation.boards import service as boards
from evaluation.datasets import deletion
from evaluation.elo import study as elo
from evaluation.models import Run
from evaluation.runs import asking
from evaluation.runs.results import load_result
from jobs.models import Job
from studentmodels.fitting.schemes import USES_OUTCOMES
from studentmodels.reading import read_log


def board(client, dataset, kind="afm"):
    return client.get(f"/api/datasets/{dataset.pk}/leaderboard/", {"statistical_model": kind}).json()


def test_a_board_is_fitted_on_demand_and_then_kept_up(
    signed_in, dataset, add_models, run_jobs, simulated_log
):
    afm, url = board(signed_in, dataset), f"/api/datasets/{dataset.pk}/fits/"
    empty = {"unfitted": 3, "pending": 0, "results": [], "note": USES_OUTCOMES}
    assert board(signed_in, dataset, "pfa").items() >= empty.items()
    assert [signed_in.post(url, {"statistical_model": "pfa"}).json()["queued"] for _ in range(2)] == [3, 0]
    assert board(signed_in, dataset, "pfa")["pending"] == 3
    assert board(signed_in, dataset) == afm
    run_jobs()
    assert board(signed_in, dataset) == afm
    log = read_log(simulated_log)
    rows = board(signed_in, dataset, "pfa")["results"]
    assert {row["name"]: row["rmse_student"] for row in rows} == {
        name: studentmodels.evaluate(log, name, statistical_model="pfa").rmse_student
        for name in log.kc_models
    }
    add_models("Later")
    assert [board(signed_in, dataset, kind)["pending"] for kind in ("afm", "pfa", "ifa")] == [1, 1, 0]
    run_jobs()
    download = signed_in.get(f"/api/datasets/{dataset.pk}/leaderboard/csv/?statistical_model=pfa")
    assert download.text.count(",pfa,") == 4
    assert signed_in.post(url, {"statistical_model": "dkt"}).status_code == 400


def test_one_model_gets_other_student_models_and_the_rest_still_reads_afm(
    signed_in, dataset, run_jobs, add_models, few_models
):
    model = dataset.kc_models.get(name="True")
    url, aic = f"/api/kc-models/{model.pk}/fits/", model.runs.get().figures.aic
    assert [each["state"] for each in signed_in.get(url).json()["fits"]] == ["done", None, None, None, "done"]
    assert "Compare student models" in signed_in.get(f"/kc-models/{model.pk}/").text
    assert signed_in.post(url, {"statistical_model": "pfa"}).json() == {"queued": 1}
    assert signed_in.post(url).json() == {"queued": 3}, "Elo also runs without KCs"
    run_jobs()
    assert [each["figures"]["statistical_model"] for each in signed_in.get(url).json()["fits"]] == few_models
    page = signed_in.get(f"/kc-models/{model.pk}/").text
    assert all(f"{run.figures.rmse_next_answer:.4f}" in page for run in model.runs.all())
    assert load_result(model).aic == aic
    assert elo._candidates(dataset.version)[1] == {"True": aic}
    assert add_models("Later").kc_models.get().runs.count() == 1
    jobs = Job.objects.count()
    deletion.delete_kc_model(model)
    assert (Job.objects.count(), Run.objects.count()) == (jobs - 4, 5)


def test_pfa_does_not_stand_in_for_a_missing_afm_fit(signed_in, dataset, add_models, run_jobs):
    asking.fit_board(dataset, "pfa")
    model = add_models("Mine").kc_models.get()
    signed_in.post(f"/datasets/{dataset.pk}/cancel/")
    run_jobs()
    assert model.runs.finished().get().statistical_model == "pfa"
    with pytest.raises(studentmodels.InputError, match="not been fitted"):
        load_result(model)
    for tab in ("", "curves/", "values/"):
        assert signed_in.get(f"/kc-models/{model.pk}/{tab}").status_code == 200


def test_cancelling_and_running_again_keep_to_one_board(signed_in, dataset):
    for kind in ("pfa", "ifa"):
        signed_in.post(f"/datasets/{dataset.pk}/?statistical_model={kind}")
        signed_in.post(f"/datasets/{dataset.pk}/cancel/", {"statistical_model": kind})
    signed_in.post(f"/datasets/{dataset.pk}/retry/", {"statistical_model": "ifa"})
    waiting = Run.objects.filter(job__state=Job.State.WAITING)
    assert [fit.statistical_model for fit in waiting] == ["ifa"] * 3


def test_the_page_leaves_out_schemes_that_never_apply(signed_in, dataset, run_jobs):
    asking.fit_board(dataset, "ifa")
    run_jobs()
    query = "?statistical_model=ifa&ordering=rmse_item&columns=auc_item&columns=auc_student"
    page = signed_in.get(f"/datasets/{dataset.pk}/{query}")
    assert [each.column.field for each in page.context["table"].headings][-2:] == [
        "rmse_student",
        "auc_student",
    ]
    assert "earlier outcomes" in page.text
    assert "leaderboard.csv?statistical_model=ifa" in page.text
    assert USES_OUTCOMES in signed_in.get(f"/datasets/{dataset.pk}/leaderboard.tex{query}").text


def test_a_model_found_by_search_is_marked(signed_in, dataset):
    dataset.kc_models.filter(name="True").update(found_by_search=True)
    (row,) = (row for row in board(signed_in, dataset)["results"] if row["found_by_search"])
    assert signed_in.get(f"/datasets/{dataset.pk}/").text.count("Found by search") == 1
    assert "Found by search" in signed_in.get(f"/kc-models/{row['id']}/").text
    assert len(boards.leaderboard(dataset).kc_models) == 3
