"""Small cases worked by hand, and a plain loop that shares no code with the kernel."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import mannwhitneyu, spearmanr

from studentmodels import InputError, read_log
from studentmodels.elo.guessing import guessing_floors
from studentmodels.fitting.metrics import auc, standard_ranks
from studentmodels.models.elo.answers import answers_of, rewards
from studentmodels.models.elo.passes import run_pass
from studentmodels.models.elo.skills import build_domain
from studentmodels.models.elo.variants import DOMAINS, Variant


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


@pytest.fixture
def read(tmp_path):
    def read(*lines, headings="student,item,correct,duration,top,low"):
        (tmp_path / "log.csv").write_text("\n".join([headings, *lines, ""]))
        mapping = {"skip_value": "skip", "duration_unit": "s"} | (
            {"kcs": ["top", "low"]} if "top" in headings else {}
        )
        return read_log(tmp_path / "log.csv", mapping=mapping)

    return read


def one_pass(log, domain, options=None):
    answers = answers_of(log, 10, guesses=guessing_floors(log, options))
    models = {"concept": ["low"], "hierarchical": ["top", "low"]}.get(domain, [])
    built = build_domain(domain, log, answers, [log.kc_models[name] for name in models])
    return run_pass(answers, built, np.arange(len(answers.rows)), len(answers.rows), variants=range(10))


def predictions(log, domain, time="none", skips=False, options=None):
    return one_pass(log, domain, options).predicted[:, Variant(domain, time, skips).code].tolist()


def test_item_average(read):
    log = read("a,x,1,,t,k", "b,x,0,,t,k", "c,x,0,,t,k", "a,y,1,,t,k", "b,y,1,,t,k")
    assert predictions(log, "item_average") == pytest.approx([0.5, 1, 0.5, 1 / 3, 1])


def test_basic(read):
    log = read("a,x,1,,t,k", "a,y,0,,t,k", "b,x,1,,t,k", "a,x,1,,t,k")
    skill = 0.5 - sigmoid(0.5) / 1.1
    difficulty = -0.5 - (1 - sigmoid(0.5)) / 1.1
    assert predictions(log, "basic") == pytest.approx(
        [0.5, sigmoid(0.5), sigmoid(0.5), sigmoid(skill - difficulty)]
    )


def test_concepts_are_independent_and_averaged(read):
    log = read("a,x,1,,t,k", "a,y,0,,t,j", "a,z,1,,t,k~~j~~i", "a,w,1,,t,k~~i", "a,v,1,,t,")
    assert predictions(log, "concept") == pytest.approx(
        [0.5, 0.5, 0.5, sigmoid((0.5 + 0.5 / 1.1 + 0.5) / 2), 0.5]
    )


def test_hierarchy_updates_from_the_root_down(read):
    root = 0.5
    top = 1 - sigmoid(root)
    low = 1 - sigmoid(root + top)
    for path, skill in (("t,k", root + top + low), ("t,j", root + top), ("u,k", root), ("t,", root + top)):
        log = read("a,x,1,,t,k", f"a,y,1,,{path}")
        assert predictions(log, "hierarchical") == pytest.approx([0.5, sigmoid(skill)])


def test_time_models(read):
    seconds = np.array([5, 10, 15, 30, 1e12, np.nan])
    expected = [[1, 1, 0.75], [1, 1, 0.5], [0.5, 0.9**0.5, 0.25], [0.5, 0.81, 0], [0.5, 0, 0], [1, 1, 1]]
    assert rewards(seconds, 10) == pytest.approx(np.array(expected))
    log = read("a,x,1,15,t,k", "b,x,0,1,t,k", "a,y,1,0,t,k", "b,y,1,-3,t,k", "c,y,1,1,t,k")
    for time, r in (("none", 1), ("threshold", 0.5), ("exponential", 0.9**0.5), ("linear", 0.25)):
        assert predictions(log, "item_average", time) == pytest.approx([0.5, r, r / 2, 1, 1])
        assert predictions(log, "basic", time)[1] == pytest.approx(sigmoid(r - 0.5))


def test_runs_of_skips_lower_the_prediction_and_the_update(read):
    log = read(
        "a,x,skip,,t,k",
        "b,p,1,,t,k",
        "a,y,skip,,t,k",
        "a,z,1,,t,k",
        "c,q,skip,,t,k",
        "c,r,1,,t,k",
        "a,w,1,,t,k",
    )
    second = sigmoid(-0.5) / 2
    third = sigmoid(-0.5 - second / 1.1) / 2
    last = sigmoid(-0.5 - second / 1.1 + (1 - third) / 1.2)
    assert predictions(log, "basic", skips=True) == pytest.approx(
        [0.5, 0.5, second, third, 0.5, sigmoid(-0.5) / 3, last]
    )
    assert predictions(log, "basic")[2] == pytest.approx(sigmoid(-0.5))


def random_lines(seed):
    rng = np.random.default_rng(seed)
    return [
        f"s{rng.integers(5)},i{item},{rng.choice(['1', '1', '0', 'skip'])},"
        f"{rng.integers(30)},t{item % 2},k{item % 4}"
        for item in rng.integers(12, size=150)
    ]


def expected_score(lead):
    return 1 / math.tanh(lead) - 1 / lead if abs(lead) > 1e-4 else lead / 3


def plain_loop(lines, domain, time, skips, guess):
    """With τ = 10, and the linear or the high-stakes time model."""
    values, updates, runs, cases, expected = defaultdict(float), Counter(), Counter(), Counter(), []

    def move(key, by):
        values[key] += by / (1 + 0.1 * updates[key])
        updates[key] += 1

    def chance_and_error(nodes, item, answering, correct, seconds):
        lead, left = sum(values[node] for node in nodes) - values[item], max(0, 1 - seconds / 20)
        chance = (guess + (1 - guess) * sigmoid(lead)) * answering
        if time == "hshs":
            return chance, (left if seconds else 0.5) * (1 if correct else -1) - expected_score(lead)
        return chance, correct * left - chance

    for student, item, outcome, seconds, top, low in (line.split(",") for line in lines):
        run = runs[student] * skips
        answering = (cases[run, False] + 1) / (cases[run, False] + cases[run, True] + 2) if run else 1
        path = {
            "basic": [(student,)],
            "concept": [(student, low)],
            "hierarchical": [(student,), (student, top), (student, top, low)],
        }[domain]
        answer = item, answering, outcome == "1", int(seconds)
        chance, error = chance_and_error(path, *answer)
        expected.append(chance)
        for depth, node in enumerate(path, start=1):
            move(node, chance_and_error(path[:depth], *answer)[1])
        move(item, -error)
        cases[run, outcome == "skip"] += 1
        runs[student] = run + 1 if outcome == "skip" else 0
    return expected


@pytest.mark.parametrize("domain", DOMAINS[1:])
@pytest.mark.parametrize(("options", "guess"), [(None, 0), ("4", 0.25)])
def test_every_aspect_combines_with_the_others(read, domain, options, guess):
    lines = random_lines(0)
    log = read(*lines)
    for time, skips in product(("linear", "hshs"), (False, True)):
        expected = plain_loop(lines, domain, time, skips, guess)
        assert predictions(log, domain, time, skips, options) == pytest.approx(expected, abs=1e-9)


def test_high_stakes_scores_and_their_item_average(read):
    log = read("a,x,1,5,t,k", "b,x,0,5,t,k", "c,x,0,25,t,k", "d,x,1,,t,k", "e,x,skip,0,t,k")
    assert answers_of(log, 10).stream.score.tolist() == [0.75, -0.75, 0, 0.5, -0.5]
    assert predictions(log, "item_average", "hshs") == pytest.approx([0.5, 0.875, 0.5, 0.5, 0.5625])
    assert predictions(log, "basic", "hshs")[:2] == pytest.approx([0.5, sigmoid(0.75)])


def test_a_custom_field_gives_each_answer_its_floor(read):
    lines = [f"s{n},q{n},1,{options}" for n, options in enumerate(["2", "4.0", "", "0", "open", "1"])]
    log = read(*lines, headings="student,item,correct,CF (Options)")
    for name in ("Options", "CF (Options)"):
        assert predictions(log, "basic", options=name) == pytest.approx([0.75, 0.625, 0.5, 0.5, 0.5, 0.5])
    assert predictions(log, "item_average", options="Options") == predictions(log, "item_average")
    with pytest.raises(InputError, match="never holds"):
        guessing_floors(read(*lines[2:], headings="student,item,correct,CF (Options)"), "Options")


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("seed", range(5))
def test_an_answer_never_changes_its_own_or_an_earlier_prediction(read, domain, seed):
    lines, at = random_lines(seed), 20 + 20 * seed
    cells = lines[at].split(",")
    cells[2:4] = "skip" if cells[2] == "1" else "1", "2"
    before, after = (
        one_pass(read(*each), domain).predicted
        for each in (lines, [*lines[:at], ",".join(cells), *lines[at + 1 :]])
    )
    assert np.array_equal(before[: at + 1], after[: at + 1])
    assert not np.array_equal(before, after)


@pytest.mark.parametrize(("heading", "turns"), [("timestamp", "2024-01-01 10:0{}"), ("order_id", "{}")])
def test_answers_follow_time_or_attempt_ids_across_students(read, heading, turns):
    lines = [f"{who},{turn},1,{turns.format(turn)}" for who, turn in (("a", 3), ("a", 0), ("b", 2), ("b", 1))]
    log = read(*lines, headings=f"student,item,correct,{heading}")
    assert answers_of(log).stream.item.tolist() == [0, 1, 2, 3]


def test_the_first_attempts_time_comes_before_the_steps(read):
    log = read("a,x,1,4,t,k", "a,y,1,6,t,k")
    first = pa.array([1, None], pa.float32())
    log = replace(log, rows=log.rows.drop_columns("first_duration").append_column("first_duration", first))
    assert answers_of(log).seconds.tolist() == [1, 6]


@pytest.mark.parametrize("seed", range(5))
def test_auc_and_spearman_match_scipy_ties_included(seed):
    rng = np.random.default_rng(seed)
    series, correct = rng.integers(8, size=(2, 300)) / 8, rng.random(300) < 0.6
    wins = mannwhitneyu(series[0, correct], series[0, ~correct]).statistic
    assert auc(series[0], correct.view(np.uint8)) == pytest.approx(wins / correct.sum() / (~correct).sum())
    assert np.dot(*standard_ranks(series)) == pytest.approx(spearmanr(*series).statistic)
