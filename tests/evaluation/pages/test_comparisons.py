import pytest
from django.core.files import File
from playwright.sync_api import expect

from evaluation.datasets import deletion, uploads
from evaluation.models import Analysis
from evaluation.runs.results import load_result
from jobs.models import Job
from studentmodels import InputError
from studentmodels.comparison.pair import compare


@pytest.fixture
def models(dataset, add_models, run_jobs):
    add_models("Part", steps=7)
    run_jobs()
    return {model.name: model for model in dataset.kc_models.all()}


@pytest.fixture
def url(dataset):
    return f"/datasets/{dataset.pk}/compare/"


@pytest.fixture
def uneven(models):
    return {"a": models["Part"].pk, "b": models["True"].pk}


def test_the_top_two_are_compared_by_default(signed_in, dataset, url):
    board = signed_in.get(f"/api/datasets/{dataset.pk}/leaderboard/").json()["results"]
    answer = signed_in.get(f"/api{url}").json()
    assert [answer["a"]["id"], answer["b"]["id"]] == [row["id"] for row in board[:2]]
    assert answer["differences"]["aic"]["difference"] == board[0]["aic"] - board[1]["aic"]
    assert answer["verdict"]["headline"] in signed_in.get(url).text
    assert signed_in.get(f"/api{url}", {"a": board[2]["id"]}).json()["b"]["id"] == board[0]["id"]


def test_the_api_gives_kcs_steps_and_curves(signed_in, url, models):
    def get(part, **query):
        return signed_in.get(
            f"/api{url}{part}/", {"a": models["Single-KC"].pk, "b": models["True"].pk} | query
        )

    (match,) = get("kcs").json()["matches"]
    assert (match["relation"], match["a"], len(match["b"])) == ("split", {"Single-KC": 400}, 3)
    assert get("kcs", relation="merged").json()["count"] == 0
    assert [step["kcs_a"] for step in get("steps", limit=2).json()] == [["Single-KC"]] * 2
    assert [curve["kc"] for curve in get("curves", kc="Single-KC").json()["b"]] == list(match["b"])
    assert "no KC" in get("curves", kc="Single-KC", side="b").json()["detail"]


def test_a_refit_is_stored_once_and_goes_with_a_model(
    signed_in, url, models, uneven, run_jobs, stored_files, django_capture_on_commit_callbacks
):
    before = signed_in.get(f"/api{url}", uneven).json()
    assert (before["status"], before["differences"]) == ("different_rows", None)
    assert signed_in.get(f"/api{url}steps/", uneven).status_code == 400
    files, swapped = stored_files(), {"a": uneven["b"], "b": uneven["a"]}
    for pair in (uneven, swapped):
        assert signed_in.post(f"/api{url}refit/", pair).json()["status"] == "refitting"
    run_jobs()
    expected = compare(load_result(models["Part"]), load_result(models["True"])).differences
    for pair, sign in ((uneven, 1), (swapped, -1)):
        found = signed_in.get(f"/api{url}", pair).json()["differences"]
        assert found["aic"]["difference"] == sign * expected["aic"].difference
        assert found["rmse_item"]["low" if sign > 0 else "high"] == sign * expected["rmse_item"].low
    job, added = Analysis.objects.get().job_id, stored_files() - files
    assert len(added) == 2
    with django_capture_on_commit_callbacks(execute=True):
        deletion.delete_kc_model(models["True"])
    assert not added & stored_files()
    assert not Analysis.objects.exists()
    assert not Job.objects.filter(pk=job).exists()


def test_a_failed_refit_gives_its_cause_and_is_retried(signed_in, url, uneven, run_jobs, monkeypatch):
    def fail(*_):
        raise InputError("The disk is full.")

    address = f"{url}?a={uneven['a']}&b={uneven['b']}"
    assert "Waiting to refit" in signed_in.post(address, follow=True).text
    with monkeypatch.context() as patch:
        patch.setattr("evaluation.comparisons.refit.on_shared_rows", fail)
        run_jobs()
    assert "The disk is full." in signed_in.get(address).text
    signed_in.post(address)
    run_jobs()
    assert "Both models were refitted" in signed_in.get(address).text


def test_models_with_no_shared_rows_are_not_refitted(signed_in, dataset, url, models, kc_file, run_jobs):
    path = kc_file("Rest")
    heading, *lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([heading, *lines[7:]]))
    with path.open("rb") as file:
        rest = uploads.add_kc_models(dataset, File(file)).kc_models.get()
    pair = {"a": models["Part"].pk, "b": rest.pk}
    assert "has not been fitted yet" in signed_in.get(url, pair).text
    run_jobs()
    assert "share no rows" in signed_in.get(url, pair).text
    assert "share no observation" in signed_in.post(f"/api{url}refit/", pair).json()["detail"]


def test_both_models_must_be_the_datasets(signed_in, owner, url, models, simulated_log, run_jobs):
    with simulated_log.open("rb") as file:
        other = uploads.create_dataset(owner, File(file), name="Other")
    run_jobs()
    own = models["True"].pk
    for stranger in (other.kc_models.first().pk, 10**30):
        for address in (url, f"/api{url}"):
            assert signed_in.get(address, {"a": own, "b": stranger}).status_code == 404
    assert "two different" in signed_in.get(url, {"a": own, "b": own}).text


def test_one_click_refits_and_compares_in_chromium(page, server, simulated_log, kc_file):
    dataset = server.upload(simulated_log)
    server.finished_board(dataset)
    server.api(f"datasets/{dataset}/kc-models/", "POST", kc_file("<b>Part</b>", steps=7))
    server.finished_board(dataset)
    page.goto(f"/datasets/{dataset}/compare/")
    expect(page.locator(".forest circle")).to_have_count(6)
    page.get_by_label("Model A").select_option(label="Single-KC")
    page.get_by_label("Model B").select_option(label="<b>Part</b>")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("heading", name="These models cover different rows")).to_be_visible()
    page.get_by_role("button", name="Refit on").click()
    expect(page.locator("#verdict")).to_contain_text("“<b>Part</b>”")
    expect(page.locator("#comparison .chart-plot svg")).to_have_count(5)
    page.locator("#kcs").get_by_role("link", name="kc1").click()
    expect(page.locator("#kc-curves h3")).to_have_text(["A: Single-KC", "B: kc1"])
