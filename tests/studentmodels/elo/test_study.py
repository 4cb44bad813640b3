import json
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit
from scipy.stats import spearmanr, t

from studentmodels import EloSettings, InputError, add_kc_models, elo_study, read_log
from studentmodels.elo.intervals import over_runs
from studentmodels.elo.listing import order_rows
from studentmodels.elo.stability import sample_sizes, two_samples
from studentmodels.models.elo.answers import answers_of
from studentmodels.simulation import demo_log, simulate_log


def simulate(folder, *, informative, seed=0, students=300, each=40):
    """Students skip in runs. If `informative`, they are also faster where they are more able."""
    rng = np.random.default_rng(seed)
    student, item = np.repeat(np.arange(students), each), rng.integers(100, size=students * each)
    ease = rng.normal(size=students)[student] - rng.normal(size=100)[item] + 0.7
    skipping = np.zeros(len(student), bool)
    for row, chance in enumerate(rng.random(len(student))):
        skipping[row] = chance < (0.7 if row % each and skipping[row - 1] else 0.03)
    outcome = np.where(skipping, "skip", (rng.random(len(student)) < expit(ease)).astype(int))
    seconds = 8 * np.exp(
        rng.normal(0, 0.3, len(student)) - 0.5 * (ease if informative else rng.permutation(ease))
    )
    columns = {"student": student, "item": item, "correct": outcome, "duration": seconds, "skill": item // 10}
    pd.DataFrame(columns).to_csv(folder / "log.csv", index=False)
    return read_log(folder / "log.csv", mapping={"skip_value": "skip"})


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("elo"), informative=True)


@pytest.fixture(scope="module")
def study(log):
    return elo_study(log)


def test_finds_that_time_and_skips_help_where_they_do(study):
    said = " ".join(study.summary["findings"])
    assert len(study.rows) == 40
    for claim in (
        "Response time improves AUC",
        "Response time improves the stability",
        "Skip handling improves AUC",
    ):
        assert claim in said


@pytest.mark.parametrize("seed", range(5))
def test_claims_no_gain_from_times_that_are_noise(tmp_path, seed):
    summary = elo_study(simulate(tmp_path, informative=False, seed=seed)).summary
    assert "Response time improves AUC" not in " ".join(summary["findings"])
    assert all(
        each["clear"] <= 0
        for each in summary["effects"]
        if (each["aspect"], each["measure"]) == ("time", "auc")
    )


def test_a_guessing_floor_helps_where_students_guess(tmp_path):
    rng = np.random.default_rng(0)
    student, item, options = (
        np.repeat(np.arange(100), 40),
        rng.integers(30, size=4000),
        rng.choice([0, 2], 4000),
    )
    knows = rng.random(4000) < expit(rng.normal(size=100)[student] - rng.normal(size=30)[item] - 1)
    correct = knows | ((options == 2) & (rng.random(4000) < 0.5))
    columns = {"student": student, "item": item, "correct": correct.astype(int), "CF (Options)": options}
    pd.DataFrame(columns).to_csv(tmp_path / "log.csv", index=False)
    log = read_log(tmp_path / "log.csv")
    without, floored = (
        elo_study(log, EloSettings(answer_options=each)).rows[0] for each in (None, "Options")
    )
    assert floored["rmse_high"] < without["rmse_low"]


def test_the_histograms_match_a_plain_count(log, study):
    rows = list(zip(*(log.column(name).tolist() for name in ("student", "skipped")), strict=True))
    runs = [(student, len(list(run))) for (student, skipped), run in groupby(rows) if skipped]
    totals = Counter(student for student, _ in rows).items()
    for name, sizes in (("runs_of_skips", runs), ("answers_per_student", totals)):
        assert sum(bar["count"] for bar in study.summary[name]) == len(sizes)
        for bar in study.summary[name]:
            inside = [student for student, size in sizes if bar["from"] <= size <= bar["to"]]
            assert (bar["count"], bar["students"]) == (len(inside), len(set(inside)))
    times = [round(seconds, 4) for seconds in log.column("duration").tolist()]
    skips = [(student, seconds) for (student, skipped), seconds in zip(rows, times, strict=True) if skipped]
    for bar in study.summary["times"]["histogram"]:
        inside = [student for student, seconds in skips if bar["from"] <= seconds < bar["to"]]
        assert (bar["skips"], bar["students_skipping"]) == (len(inside), len(set(inside)))


def test_the_seed_alone_decides_the_figures(log, study):
    assert elo_study(log, threads=1).summary == study.summary
    assert elo_study(log, EloSettings(seed=1)).rows != study.rows


def test_intervals_have_nadeau_and_bengios_width():
    values = np.random.default_rng(0).normal(size=20)
    margin = t.ppf(0.975, 19) * values.std(ddof=1) * np.sqrt(1 / 20 + 30 / 70)
    assert (over_runs(values).low, over_runs(values).high) == pytest.approx(
        (values.mean() - margin, values.mean() + margin)
    )


def test_impact_is_spearmans_correlation_of_the_difficulties(study):
    names = [each["variant"] for each in study.summary["impact"]["variants"]]
    expected = spearmanr(study.difficulties.select(names).to_pandas()).statistic
    assert np.array(study.summary["impact"]["spearman"]) == pytest.approx(expected)


def test_stability_samples_have_k_answers_and_share_no_student():
    answers = answers_of(simulate_log(students=30, rows=3000, skew=1.5).log)
    for size in sample_sizes(answers):
        one, other = (answers.stream.student[queue < size] for queue in two_samples(answers, 0, 3))
        assert (len(one), len(other), set(one) & set(other)) == (size, size, set())


def test_afm_and_elo_are_scored_on_the_same_rows():
    log = demo_log()
    whole, part = (
        elo_study(log, EloSettings(afm_model=name)).summary for name in ("True skills", "Adding unit only")
    )
    basic = next(row for row in whole["rows"] if row["variant"] == "basic/none")
    beside_whole, beside_part = (
        {row["variant"]: row for row in each["beside_afm"]["rows"]} for each in (whole, part)
    )
    assert beside_whole["basic/none"]["rmse"] == basic["rmse"] != beside_part["basic/none"]["rmse"]
    assert part["beside_afm"]["answers"] == 8309
    assert beside_whole[None]["rmse"] == pytest.approx(0.4189, abs=0.005)  # AFM's student-stratified RMSE
    assert whole["settings"]["levels"] == ["Level (Unit)", "Level (Section)"]
    assert sum(child["answers"] for child in whole["tree"]["children"]) == whole["report"]["answers"]


def test_rmse_is_never_ranked_across_time_models(study):
    listed = pd.DataFrame(order_rows(study.rows, "rmse"))
    assert (
        listed["time"].tolist()
        == np.repeat(["none", "threshold", "exponential", "linear", "hshs"], 8).tolist()
    )
    assert listed["rank"].tolist() == list(range(1, 9)) * 5
    assert [row["rank"] for row in study.rows] == list(range(1, 41))


def test_variants_that_the_data_cannot_support_are_left_out_with_the_reason(tmp_path):
    (tmp_path / "log.csv").write_text(
        "student,item,correct\n" + "".join(f"{n % 7},{n % 5},{n % 3 % 2}\n" for n in range(90))
    )
    study = elo_study(read_log(tmp_path / "log.csv"))
    assert {row["variant"] for row in study.rows} == {"item_average/none", "basic/none"}
    assert len(study.summary["left_out"]) == 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("protocol", ["split", "online"])
@pytest.mark.parametrize(("students", "rows", "all_correct"), [(2, 2, False), (3, 40, False), (9, 400, True)])
def test_odd_data_gives_what_exists(protocol, students, rows, all_correct):
    log = simulate_log(students=students, steps=2, kcs=2, rows=rows).log
    if all_correct:
        log = replace(log, rows=log.rows.set_column(3, "outcome", pa.array(np.ones(rows, np.int8))))
    summary = elo_study(log, EloSettings(protocol=protocol)).summary
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert summary["findings"]
    assert all(row["rmse"] is not None for row in summary["rows"])


@pytest.mark.parametrize(
    "settings",
    [
        {"protocol": "x"},
        {"protocol": "online", "tune": True},
        {"fast_seconds": 0},
        {"concepts": "x"},
        {"alpha": 0},
        *({"answer_options": options} for options in (1, 2.5, "nan", "0", "No such field")),
        {"alpha": np.nan},
        {"beta": -1},
        {"beta": np.inf},
        {"alpha": 1, "beta": 0.1, "tune": True},
    ],
)
def test_bad_settings_are_refused(log, settings):
    with pytest.raises(InputError):
        elo_study(log, EloSettings(**settings))


def test_geography_matches_the_papers_own_models(real_data):
    log = add_kc_models(
        read_log(real_data / "geography/answers.csv.gz"), real_data / "geography/concepts.csv"
    )
    study = elo_study(log, EloSettings(protocol="online", fast_seconds=7))
    rows, item = (
        {row["variant"]: row for row in study.rows},
        study.difficulties.to_pandas().set_index("problem").loc["167"],
    )
    for expected in pd.read_csv(real_data / "geography/elo-expected.tsv", sep="\t").itertuples(index=False):
        name = f"{expected.domain}/{expected.time}"
        found = [rows[name]["rmse"], rows[name]["rmse_ternary"], rows[name]["auc"], item[name]]
        assert found == pytest.approx(expected[2:], abs=1e-6)
