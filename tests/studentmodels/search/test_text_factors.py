from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from studentmodels import read_log
from studentmodels.data.texts import step_texts, with_texts
from studentmodels.search import SearchSettings, search, suggest_splits
from studentmodels.search.text_factors import MOST_TERMS, TEXT_SOURCE, text_factors
from tests.search_logs import simulated, step_sets, with_coin_flips, with_planted_split

NAMES = ["Ann", "Bob", "Cleo", "Dev"]


def with_last_ten_saying(log, usual, last_ten):
    return with_texts(log, [f"{NAMES[at % 4]}: {last_ten if at >= 30 else usual}" for at in range(40)])


def without_factors(log):
    return replace(with_coin_flips(log, 0, fields=0), kc_models={"Single-KC": log.kc_model("Single-KC")})


def shuffled(log, seed):
    return with_texts(log, np.random.default_rng(seed).permutation(step_texts(log)).tolist())


@pytest.fixture(scope="module")
def planted():
    return with_planted_split()


@pytest.mark.parametrize(
    ("usual", "last_ten", "ending"),
    [
        ("find it", "find its radius", "“circle × radius”: steps that mention “radius”."),
        ("find it", "find it, 3x + 5 = 8", "“circle × Nx+N=N”: steps that have the shape “Nx+N=N”."),
    ],
)
def test_a_skill_that_only_the_text_shows_is_found_and_suggested(planted, usual, last_ten, ending):
    log = with_last_ten_saying(planted, usual, last_ten)
    log = replace(log, kc_models={"Coarse": log.kc_model("Coarse")})
    result = search(log, SearchSettings(moves="split"))
    assert step_sets(result.winner.model) == step_sets(planted.kc_model("True"))
    assert result.winner.moves[0].sentence == f"Split 10 steps out of “circle” into {ending}"
    assert suggest_splits(log, "Coarse", "circle")[0].sentence.endswith(ending)


def test_text_is_a_factor_unless_the_factors_are_named_or_there_are_only_names(planted):
    def uses_text(log, **settings):
        return (
            TEXT_SOURCE in search(log, SearchSettings("Coarse", **settings), should_stop=lambda: True).factors
        )

    log = with_last_ten_saying(planted, "area", "radius")
    assert uses_text(log)
    assert uses_text(log, factors=["Direction"], text_factors=True)
    assert not uses_text(log, factors=["Direction"])
    assert not uses_text(log, text_factors=False)
    assert not uses_text(planted)


def test_equal_texts_give_no_factor_and_a_note(planted):
    settings = SearchSettings("Coarse", [], text_factors=True)
    result = search(with_texts(planted, ["The same"] * 40), settings, should_stop=lambda: True)
    assert (result.factors, result.notes[0]) == ((), "No word, shape or text group tells the steps apart.")


def test_the_factors_are_bounded_however_many_words_there_are(planted):
    words, random = list(map("".join, product("bcdfghklmnpr", repeat=3))), np.random.default_rng(0)
    factors = text_factors(with_texts(planted, [" ".join(random.choice(words, 200)) for _ in range(40)]))
    assert sum(each.description.startswith("the word") for each in factors.listed) == MOST_TERMS


def test_no_factor_holds_a_word_that_few_students_met():
    log = simulated()
    rare = np.isin(log.column("step"), [38, 39]) & (log.column("student") >= 4)
    texts = ["square area"] * 20 + ["circle radius"] * 18 + ["circle radius secret"] * 2

    def words(log):
        return " ".join(str(vars(each)) for each in text_factors(with_texts(log, texts)).listed)

    assert "secret" in words(log)
    hidden = words(replace(log, rows=log.rows.filter(~rare)))
    assert ("secret" in hidden, "radius" in hidden) == (False, True)


def test_geometrys_names_earn_a_gain_and_shuffled_they_earn_nothing(real_data):
    log = without_factors(read_log(real_data / "geometry/transactions.txt.gz"))
    settings = SearchSettings(moves="split")
    assert search(log, settings).honest_gain.rmse_found < 0.415
    assert search(shuffled(log, 0), settings).found == ()
