import json
from io import BytesIO

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.takeaway import service
from studentmodels import load_model


@pytest.fixture
def dataset(simulated_dataset):
    return simulated_dataset(students=12, steps=12, kcs=3, rows=400)


@pytest.fixture
def run(dataset):
    return dataset.runs.get(kc_model__name="True", statistical_model="afm").pk


def test_the_api_follows_a_history_as_the_downloaded_model_does(api, run, monkeypatch):
    assert f'href="/runs/{run}/model/"' in api.get(f"/runs/{run}/").text
    download = api.get(f"/runs/{run}/model/")
    file = download.getvalue()
    assert download["Content-Disposition"] == 'attachment; filename="afm-true-model.json"'
    assert api.get(f"/api/runs/{run}/model/").getvalue() == file

    model = load_model(BytesIO(file))
    steps, student = list(model.steps), model.new_student()
    history = [
        {"step": steps[0], "correct": False, "time": "2025-03-01T09:30:00Z", "duration": 3.5, "hints": None},
        {"step": "new", "correct": 1, "kcs": [model.kcs[0], "other"]},
    ]
    earlier = []
    for answer in history:
        earlier.append(student.predict(answer["step"], kcs=answer.get("kcs")))
        student.observe(**answer)
    body = {"history": [*history, {"step": steps[1], "correct": "study"}], "candidates": steps, "target": 0.4}
    with CaptureQueriesContext(connection) as queries:
        answer = api.post(f"/api/runs/{run}/predict/", body, format="json").json()
    assert answer == {
        "predictions": {step: student.predict(step) for step in steps},
        "next_step": student.next_step(steps, 0.4),
        "mastery": student.mastery(),
        "history_predictions": [*earlier, None],
        "unknown_steps": ["new"],
        "unknown_kcs": ["other"],
        "notes": [],
    }
    assert all(each["sql"].startswith("SELECT") for each in queries)
    again = api.post(f"/api/runs/{run}/predict/", {}, format="json").json()
    assert (again["mastery"], again["next_step"]) == (model.new_student().mastery(), None)

    monkeypatch.setattr(service, "MOST_STEPS_FOR_MASTERY", len(steps) - 1)
    whole, part = (
        api.post(f"/api/runs/{run}/predict/", body, format="json").json()
        for body in ({}, {"kcs": model.kcs[:1]})
    )
    assert (whole["mastery"], len(whole["notes"]), len(part["mastery"])) == (None, 1, 1)


def test_a_run_without_kcs_has_a_model_but_no_mastery(api, dataset):
    run = dataset.runs.get(statistical_model="step_average").pk
    step = next(iter(load_model(BytesIO(api.get(f"/api/runs/{run}/model/").getvalue())).steps))
    answer = api.post(f"/api/runs/{run}/predict/", {"candidates": [step]}, format="json").json()
    assert (answer["next_step"], answer["mastery"], answer["unknown_steps"]) == (step, {}, [])


def test_a_bad_request_is_refused_in_words(api, run):
    good = {"step": "s", "correct": True}
    for body, cause in [
        ({"history": [good] * 5001}, "no more than 5000"),
        ({"candidates": ["s"] * 1001}, "no more than 1000"),
        ({"history": [good, good | {"correct": 0.5}]}, "Answer 2 of the history: `correct`"),
        ({"history": [good | {"time": [1]}]}, "A time is"),
        ({"history": [good | {"kcs": ["k"] * 51}]}, "no more than 50"),
        ({"history": [good | {"kcs": {"k": 1}}]}, "Expected a list"),
        ({"history": [good | {"kcs": "k~~\ud800"}]}, "Surrogate"),
        ({"history": [good | {"seconds": 3}]}, "no field “seconds”"),
        ({"history": [good, {"step": "s"}]}, "[correct] This field is required"),
        ({"history": "s"}, "Expected a list"),
        ({"target": 75}, "target"),
        ({"time": "Monday"}, "A time is"),
    ]:
        response = api.post(f"/api/runs/{run}/predict/", json.dumps(body), content_type="application/json")
        assert response.status_code == 400
        assert cause in response.json()["detail"]
