import hashlib
import json
import random
import subprocess
import sys
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import cache
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from studentmodels import InputError, check_student_model, evaluate, fit_model, load_model, model_of, read_log
from studentmodels.conformance import check_online
from studentmodels.data.kc_sets import assign_rows
from studentmodels.data.log import Outcome
from studentmodels.fitting.design import build_design
from studentmodels.models import STUDENT_MODELS
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.takeaway import file as model_file
from studentmodels.takeaway.answers import moment_of
from tests.own_model import KCAverage, KCRates

LOG = simulate_log(students=12, steps=12, kcs=3, kcs_per_step=(1, 2), rows=500, seed=2).log
STEP = LOG.step_keys()[0].as_py()


@cache
def result_of(name):
    return evaluate(LOG, TRUE_MODEL, statistical_model=name, schemes=[])


@cache
def saved(name):
    file = BytesIO()
    model_of(result_of(name)).save(file)
    return file.getvalue()


def loaded(name):
    return load_model(BytesIO(saved(name)))


def rewritten(name, change):
    """A file whose checksum matches its changed contents."""
    document = json.loads(saved(name))
    change(document["model"])
    document["sha256"] = hashlib.sha256(
        json.dumps(document["model"], separators=(",", ":"), sort_keys=True).encode()
    ).hexdigest()
    return BytesIO(json.dumps(document).encode())


@pytest.mark.parametrize("name", STUDENT_MODELS)
def test_a_file_has_no_student_and_its_model_takes_unknown_names(name):
    assert not any(student.encode() in saved(name) for student in LOG.students.to_pylist())
    for title, table in json.loads(saved(name))["model"]["tables"].items():
        if title == "students" or "student" in table:
            assert not any(column["values"] for column in table.values())
    student = loaded(name).new_student()
    student.observe("new", False, kcs=["other"])
    assert 0 < student.predict("new") == student.predict("newer", kcs="another") < 1
    assert all(0 < each < 1 for each in student.mastery(["other", *loaded(name).kcs]).values())


def test_an_items_bare_name_is_not_taken_for_an_unknown_step():
    rows = pd.DataFrame({"student": [*"aabbcc"], "item": [*"xyxyxy"], "correct": [1, 0] * 3})
    student = fit_model(read_log(rows), "Unique-step").new_student()
    with pytest.raises(InputError, match="“;x;”, not “x”"):
        student.observe("x", True)
    assert student.predict(";x;") > student.predict("z") > student.predict(";y;")


def test_steps_are_named_as_in_the_predictions():
    result, model = result_of("bkt"), loaded("bkt")
    for _, rows in result.predictions.groupby("student"):
        student = model.new_student()
        for row in rows.itertuples():
            assert "~~".join(model.steps[row.step]) == row.kcs
            assert student.predict(row.step) == pytest.approx(row.fitted, abs=1e-12)
            student.observe(row.step, row.correct)


@pytest.mark.parametrize("name", ["ifa", "iafm", "bkt", "elo"])
def test_study_rows_and_kcs_that_vary_within_a_step_are_followed(name):
    chance, outcome = np.random.default_rng(0), LOG.column("outcome").copy()
    outcome[chance.random(len(outcome)) < 0.1] = Outcome.STUDY
    log = replace(
        LOG, rows=LOG.rows.set_column(LOG.rows.column_names.index("outcome"), "outcome", pa.array(outcome))
    )
    model = LOG.kc_model(TRUE_MODEL)
    sets = chance.integers(-1, len(model.set_starts) - 1, len(outcome))
    varying = assign_rows(model, sets, log.column("step"), len(log.steps))
    assert not varying.by_step
    check_online(STUDENT_MODELS[name], build_design(log, varying))


def test_a_student_who_strays_from_the_batch_does_not_conform():
    class Stray:
        def predict(self, task, moment):
            return 0.5

        def observe(self, task, answer):
            pass

    class Rates(KCRates):
        def online(self, course):
            return Stray

    class Model(KCAverage):
        def fit_many(self, data, trainings, work):
            return [Rates(fit.rates) for fit in super().fit_many(data, trainings, work)]

        def load(self, tables):
            return Rates(super().load(tables).rates)

    with pytest.raises(AssertionError, match="One answer at a time"):
        check_student_model(Model())


def test_a_model_without_the_method_cannot_be_taken_away():
    with pytest.raises(InputError, match="no method `online`"):
        fit_model(LOG, TRUE_MODEL, statistical_model=KCAverage())


def test_bkt_has_its_own_mastery():
    model = loaded("bkt")
    step, (kc,) = next(each for each in model.steps.items() if len(each[1]) == 1)
    prior, learn, guess, slip = result_of("bkt").tables()["kcs"].set_index("kc").loc[kc]
    student = model.new_student()
    assert student.mastery()[kc] == prior
    student.observe(step, True)
    known = prior * (1 - slip) / (prior * (1 - slip) + (1 - prior) * guess)
    assert student.mastery(kc) == {kc: pytest.approx(known + (1 - known) * learn)}
    assert model.new_student().mastery()[kc] == prior


def test_other_mastery_is_the_mean_chance_and_the_next_step_is_nearest_the_target():
    model = loaded("afm_steps")
    student = model.new_student()
    student.observe(STEP, "hint")
    chances = {step: student.predict(step) for step in model.steps}
    means = {
        kc: np.mean([chances[step] for step, kcs in model.steps.items() if kc in kcs]) for kc in model.kcs
    }
    assert student.mastery() == pytest.approx(means)
    assert [student.next_step(model.steps, each) for each in chances.values()] == list(chances)
    assert student.next_step(model.steps, 1) == max(chances, key=chances.get)


@pytest.mark.parametrize("name", ["afm", "pfa", "bkt", "step_average"])
def test_an_unknown_step_starts_at_the_overall_rate(name):
    assert loaded(name).new_student().predict("new") == pytest.approx(result_of(name).design.correct.mean())


@pytest.mark.parametrize("name", ["afm", "rasch", "bkt", "elo"])
def test_a_log_of_successes_gives_a_model_that_outlasts_many_failures(name):
    rows = pd.DataFrame({"student": [*"aabbcc"], "item": [*"xyxyxy"], "correct": 1})
    file = BytesIO()
    fit_model(read_log(rows), "Single-KC", statistical_model=name).save(file)
    student = load_model(BytesIO(file.getvalue())).new_student()
    for _ in range(1000):
        student.observe("new", False)
    assert 0 <= student.predict("new") <= 1


def test_every_spelling_of_a_time_is_the_same_moment():
    time = datetime(2025, 3, 1, 9, 30, 0, 250_000)
    zoned = time.replace(hour=11, tzinfo=timezone(timedelta(hours=2)))
    for each in (time, zoned, zoned.isoformat(), pd.Timestamp(time), np.datetime64(time), 1740821400.25):
        assert moment_of(each, None).time == 1740821400.25
    assert np.isnan([moment_of(each, None).time for each in (pd.NaT, np.datetime64("NaT"), np.nan)]).all()


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda student: student.observe(STEP, 0.5), "true or false"),
        (lambda student: student.observe(STEP, None), "true or false"),
        (lambda student: student.observe(STEP, 1, "Monday"), "A time is"),
        (lambda student: student.observe(STEP, 1, 1.7e12), "A time is"),
        (lambda student: student.observe(STEP, 1, hint=1), "no `hint`"),
        (lambda student: student.observe(STEP, 1, duration=-1), "not negative"),
        (lambda student: student.observe(STEP, 1, kcs=[3]), "KCs are named"),
        (lambda student: student.predict(3), "A step is named"),
        (lambda student: student.next_step([]), "at least one"),
        (lambda student: student.next_step(STEP), "a list"),
        (lambda student: student.next_step([STEP], 75), "from 0 to 1"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(misuse, cause):
    model = loaded("afm")
    student = model.new_student()
    with pytest.raises(InputError, match=cause):
        misuse(student)
    assert student.predict(STEP) == model.new_student().predict(STEP)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: b"", "not a KCBoard model"),
        (lambda text: b"\x80\x04 a pickle", "not a KCBoard model"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace(b"0.", b"1.", 1), "checksum"),
        (lambda text: text.replace(b'"version":1', b'"version":2'), "newer KCBoard"),
        (lambda text: b'{"kcboard-model":' + b"[" * 100_000, "damaged"),
        (lambda text: b'{"format": "another"}', "not a KCBoard model"),
    ],
)
def test_a_spoilt_file_is_refused_in_words(spoil, cause):
    with pytest.raises(InputError, match=cause):
        load_model(BytesIO(spoil(saved("bkt"))))


@pytest.mark.parametrize("name", STUDENT_MODELS)
@pytest.mark.parametrize("backwards", [False, True])
def test_a_file_whose_keys_were_put_in_another_order_gives_the_same_chances(name, backwards):
    def reordered(pairs):
        return dict(sorted(pairs, key=lambda pair: pair[0], reverse=backwards))

    text = json.dumps(json.loads(saved(name), object_pairs_hook=reordered), indent=2)
    chances = []
    for model in (model_of(result_of(name)), load_model(BytesIO(text.encode()))):
        student = model.new_student()
        student.observe(STEP, True)
        chances.append([student.predict(step) for step in LOG.step_keys().to_pylist()])
    assert chances[0] == chances[1]


def test_a_missing_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot be read"):
        load_model(tmp_path / "model.json")
    loaded("afm").save(tmp_path / "model.json")
    monkeypatch.setattr(model_file, "MOST_BYTES", 1100)
    for source in (tmp_path / "model.json", BytesIO(saved("afm"))):
        with pytest.raises(InputError, match="at most"):
            load_model(source)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: model["steps"]["kcs"][0].append(3), "positions among the KCs"),
        (lambda model: model["tables"]["steps"]["difficulty"]["values"].pop(), "wrong number of rows"),
        (lambda model: model["tables"].pop("overall"), "lacks 'overall'"),
        (lambda model: model.update(statistical_model="other"), "no statistical model"),
    ],
)
def test_contents_are_checked_even_if_the_checksum_matches(change, cause):
    with pytest.raises(InputError, match=cause):
        load_model(rewritten("elo", change))


@pytest.mark.parametrize("name", STUDENT_MODELS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_wrong_value_gives_an_input_error_or_chances(name):
    chance, refused = random.Random(0), 0

    def change(part):
        key = chance.choice(list(part) if isinstance(part, dict) else range(len(part)))
        if part[key] and isinstance(part[key], dict | list) and chance.random() < 0.9:
            change(part[key])
        else:
            part[key] = chance.choice([None, -1, 0, 10**6, 10**30, 1e300, "inf", "x", [], [[1]], {}])

    for trial in range(30):
        try:
            model = load_model(
                rewritten(name, change if trial < 10 else lambda model: change(model["tables"]))
            )
            student = model.new_student()
            for turn, step in enumerate(model.steps):
                student.observe(step, turn % 2, turn)
                assert 0 <= student.predict(step) <= 1
        except InputError:
            refused += 1
    assert refused


def test_loading_needs_no_django(tmp_path):
    loaded("bkt").save(tmp_path / "model.json")
    script = (
        "import sys; sys.modules['django'] = None; import studentmodels; "
        "print(studentmodels.load_model(sys.argv[1]).new_student().predict(sys.argv[2]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model.json", STEP])
    assert float(printed) == loaded("bkt").new_student().predict(STEP)
