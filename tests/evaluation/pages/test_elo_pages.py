import pytest

from evaluation import deletion, elo
from evaluation.models import EloStudy
from jobs.models import Job


@pytest.fixture
def start(signed_in, dataset):
    return lambda **fields: signed_in.post(f"/datasets/{dataset.pk}/elo/", fields)


def test_a_study_shows_progress_then_findings_and_what_was_left_out(signed_in, dataset, start, run_jobs):
    url = start().url
    assert "Waiting to start" in signed_in.get(url).text
    assert "has not finished" in signed_in.get(f"{url}skills.csv", follow=True).text
    run_jobs()
    text = signed_in.get(url, {"ordering": "nonsense"}).text
    assert "data-live" not in text
    assert "the log marks no skips" in text
    assert "By skip handling" not in text
    assert "and AFM has not" in text
    assert "The highest AUC" in signed_in.get(f"/datasets/{dataset.pk}/elo/").text
    assert signed_in.get(f"{url}items/", {"x": "unknown"}).status_code == 400


def test_settings_reach_the_study_and_online_has_no_intervals(signed_in, start, run_jobs):
    url = start(protocol="online", seed=3, fast_seconds=7, level_1="Single-KC", level_3="True").url
    run_jobs()
    settings = EloStudy.objects.get().summary["settings"]
    assert (settings["seed"], settings["fast_seconds"], settings["levels"]) == (3, 7, ["Single-KC", "True"])
    text = signed_in.get(url).text
    assert 'class="interval"' not in text
    assert "the online protocol holds none out" in text


def test_rmse_is_ranked_within_each_time_model(signed_in, start, run_jobs):
    url = start(protocol="online").url
    run_jobs()
    lines = signed_in.get(url, {"ordering": "rmse"}).context["lines"]
    firsts = {line["group"] for line in lines if line["rank"] == 1}
    assert firsts == {"No time", "Threshold", "Exponential", "Linear"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"protocol": "online", "tune": "yes"}, "Tuning needs training students"),
        ({"level_1": "True", "level_2": "True"}, "each once"),
        ({"fast_seconds": 0}, "greater than or equal to 0.001"),
        ({"concepts": "Unknown"}, "Select a valid choice"),
    ],
)
def test_bad_settings_are_explained(start, dataset, fields, cause):
    response = start(**fields)
    assert response.status_code == 400
    assert cause in response.text
    assert not elo.studies_of(dataset)


def test_a_failure_shows_its_cause_and_can_be_retried(signed_in, dataset, start, run_jobs):
    url = start(concepts="True").url
    deletion.delete_kc_model(dataset.kc_models.get(name="True"))
    run_jobs()
    assert "was deleted before this study ran" in signed_in.get(url).text
    signed_in.post(url)
    assert EloStudy.objects.get().job.state == Job.State.WAITING


def test_a_tuned_study_lists_its_rates(signed_in, start, run_jobs):
    url = start(tune="yes").url
    run_jobs()
    assert "α and β are the pair that most runs chose" in signed_in.get(url).text
