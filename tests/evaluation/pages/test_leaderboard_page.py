import csv
import io
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.models import Run
from jobs.models import Job
from studentmodels.ranking.leaderboard import COLUMNS


@pytest.fixture
def board(signed_in, importing):
    return lambda query="": signed_in.get(f"/datasets/{importing.pk}/?{query}").text


def names(page):
    return re.findall(r'<tr id="model-.*?<bdi>(.*?)</bdi>', page)


def test_the_board_is_live_until_the_last_fit(board, run_jobs):
    assert "Waiting to import" in board()
    run_jobs(2)
    page = board()
    assert "data-live" in page
    assert "1 of 3 done" in page
    assert len(names(page)) == 1
    run_jobs()
    assert "data-live" not in board()
    assert len(names(board())) == 3


def test_figures_are_the_stored_ones(board, dataset):
    best = min(Run.objects.exclude(kc_model=None), key=lambda run: run.figures.aic)
    page = board()
    assert names(page)[0] == best.kc_model.name
    assert f'<span class="best">{best.figures.aic:,.2f}' in page
    assert f"{best.figures.rmse_item:.4f}" in page


def test_every_column_sorts_and_is_shown_when_it_does(board, dataset):
    for field in COLUMNS:
        assert re.search(
            f'aria-sort="descending">\\s*<div[^>]*>\\s*<a id="sort-{field}"', board(f"ordering=-{field}")
        )
    assert names(board("ordering=-kcs")) == ["Unique-step", "True", "Single-KC"]
    assert names(board("ordering=nonsense&columns=nonsense&upload=²")) == names(board())


def test_sort_links_keep_the_columns_and_put_the_best_first(board, dataset):
    page = board("columns=log_likelihood")
    assert "?ordering=-log_likelihood&amp;columns=log_likelihood" in page
    assert "?ordering=-aic&amp;columns=log_likelihood" in page
    assert "?ordering=bic&amp;columns=log_likelihood" in page
    assert "sort-log_likelihood" not in board()


def test_a_model_on_fewer_rows_is_set_apart(board, add_models, run_jobs):
    assert "Group 1" not in board()
    add_models("Partial", steps=4)
    run_jobs()
    assert names(board().partition("Group 2")[2]) == ["Partial"]


def test_absent_figures_and_unconverged_fits_say_so(signed_in, board, dataset):
    model = dataset.kc_models.get(name="True")
    notes = {"rmse_student": "Too <few> students.", "converged": "Stopped short."}
    run = model.runs.get()
    run.other_figures |= {"converged": False, "notes": notes}
    run.other_figures["scores"]["student"] = None
    run.save()
    for page in (board(), signed_in.get(f"/kc-models/{model.pk}/").text):
        assert "Too &lt;few&gt; students." in page
        assert page.count("Not converged") == 1


def test_a_failed_fit_shows_its_cause_and_can_be_retried(signed_in, board, dataset, add_models, run_jobs):
    job = add_models("Mine").kc_models.get().runs.get().job
    Job.objects.filter(pk=job.pk).update(state=Job.State.FAILED, error="Out of memory.")
    retry_url = f"/datasets/{dataset.pk}/retry/{job.pk}/"
    page = board()
    assert "Out of memory." in page
    assert retry_url in page
    assert "data-live" not in page
    signed_in.post(retry_url)
    run_jobs()
    assert "Mine" in names(board())


def test_downloads_follow_the_order(signed_in, dataset):
    url = f"/datasets/{dataset.pk}/leaderboard"
    table = csv.DictReader(io.StringIO(signed_in.get(f"{url}.csv?ordering=kcs").text))
    assert [row["name"] for row in table] == ["Single-KC", "True", "Unique-step"]
    assert [row["kcs"] for row in signed_in.get(f"{url}.json?ordering=-kcs").json()] == [12, 3, 1]


def test_queries_do_not_grow_with_the_models(signed_in, dataset, add_models, run_jobs):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for url in ("/", f"/datasets/{dataset.pk}/", f"/datasets/{dataset.pk}/imports/"):
                signed_in.get(url)
        return len(captured)

    add_models("First")
    before = queries()
    add_models(*"ABCDEFGH")
    run_jobs(5)
    queries()  # The first reader makes the last few comparisons.
    assert queries() == before
