import pytest

from evaluation.datasets import deletion
from evaluation.models import Analysis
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
    settings = Analysis.objects.get().summary["settings"]
    assert (settings["seed"], settings["fast_seconds"], settings["levels"]) == (3, 7, ["Single-KC", "True"])
    text = signed_in.get(url).text
    assert 'class="interval"' not in text
    assert "the online protocol holds none out" in text


def test_rmse_is_ranked_within_each_time_model(signed_in, start, run_jobs):
    url = start(protocol="online").url
    run_jobs()
    lines = signed_in.get(url, {"ordering": "rmse"}).context["lines"]
    firsts = {line["group"] for line in lines if line["rank"] == 1}
    assert firsts == {"No time", "Threshold", "Exponential", "Linear", "High-stakes"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"protocol": "online", "tune": "yes"}, "Tuning needs training students"),
        ({"level_1": "True", "level_2": "True"}, "each once"),
        ({"level_2": "True"}, "Choose Level 1 too"),
        ({"fast_seconds": 0}, "greater than or equal to 0.001"),
        ({"alpha": 0}, "Alpha must be a number above 0"),
        ({"concepts": "Unknown"}, "Select a valid choice"),
    ],
)
def test_bad_settings_are_explained(start, dataset, fields, cause):
    response = start(**fields)
    assert response.status_code == 400
    assert cause in response.text
    assert not dataset.analyses.exists()


def test_a_failure_shows_its_cause_and_can_be_retried(signed_in, dataset, start, run_jobs):
    url = start(concepts="True").url
    deletion.delete_kc_model(dataset.kc_models.get(name="True"))
    run_jobs()
    assert "was deleted before this ran" in signed_in.get(url).text
    signed_in.post(url)
    assert Analysis.objects.get().job.state == Job.State.WAITING


@pytest.mark.parametrize(
    ("fields", "rates"),
    [
        ({}, "α and β tuned on each run"),
        ({"tune": "yes"}, "α and β are the pair that most runs chose"),
        ({"beta": 0}, "β = 0, and α tuned on each run"),
        ({"alpha": 0.4, "tune": "no"}, "α = 0.4 and β = 0.1, not tuned"),
    ],
)
def test_a_study_says_where_its_rates_came_from(signed_in, start, run_jobs, fields, rates):
    url = start(**fields).url
    run_jobs()
    assert rates in signed_in.get(url).text


def test_a_study_stored_without_the_speed_model_and_histograms_still_shows(signed_in, start, run_jobs):
    url = start(protocol="online", answer_options="4").url
    run_jobs()
    parts = ("1 in 4", "Speed apart from accuracy", "Answers per student")
    assert all(part in signed_in.get(url).text for part in parts)
    summary = Analysis.objects.get().summary
    del summary["speed"], summary["answers_per_student"], summary["runs_of_skips"]
    del summary["settings"]["answer_options"]
    Analysis.objects.update(summary=summary)
    text = signed_in.get(url).text
    assert "The highest AUC" in text
    assert not any(part in text for part in parts)


def test_a_found_model_is_marked_and_takes_no_star(signed_in, dataset, start, run_jobs):
    dataset.kc_models.filter(name="True").update(found_by_search=True)
    url = start(concepts="True").url
    run_jobs()
    page = signed_in.get(url)
    marked = [line for line in page.context["lines"] if line["optimistic"]]
    assert {line["domain"] for line in marked} == {"Concept"}
    assert not any("mark" in figure for line in marked for figure in line["figures"])
    assert page.text.count(">optimistic</span>") == len(marked) + 1  # Once more beside AFM.
    assert "Concept (optimistic)" in page.context["charts"]["labels"]["domain"]


def test_a_stored_gain_over_the_item_average_is_not_shown_as_the_domain_models(
    signed_in, dataset, start, run_jobs
):
    url = start(tune="no").url
    run_jobs()
    summary = Analysis.objects.get().summary
    lead, best = summary.pop("baseline"), summary["rows"][0]
    for row in summary["rows"]:
        del row["baseline"], row["optimistic"], row["runs_at_bound"]
    summary["effects"] = [
        {field: best[field] for field in ("variant", "domain", "time", "skips")}
        | {
            "aspect": "domain",
            "measure": "auc",
            "gain": 0.04,
            "gain_low": 0.03,
            "gain_high": 0.05,
            "clear": 1,
        }
    ]
    summary["findings"] = [summary["findings"][0], "The domain model matters most: it gains.", "The rest."]
    Analysis.objects.update(summary=summary)
    for page in (url, f"/datasets/{dataset.pk}/elo/"):
        text = signed_in.get(page).text
        assert "matters most" not in text
        assert f"{lead['gain']:+.4f} ({lead['gain_low']:+.4f} to {lead['gain_high']:+.4f})" in text
        assert "The rest." in text
    assert signed_in.get(url).context["charts"]["gains"] == []
