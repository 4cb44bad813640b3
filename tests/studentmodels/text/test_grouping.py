import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import adjusted_mutual_info_score

from studentmodels import InputError, group_texts
from studentmodels.simulation.question_bank import SCRIPTS, formula_bank, word_bank
from studentmodels.text import neighbours, tree, vectors


def same_groups(one, other):
    return np.array_equal(pd.factorize(np.asarray(one))[0], pd.factorize(np.asarray(other))[0])


@pytest.mark.parametrize("script", SCRIPTS)
def test_topics_are_found_in_any_script(script):
    texts, topics = word_bank(120, 6, script)
    assert adjusted_mutual_info_score(topics, group_texts(texts, 6)) > 0.9


def test_formulas_are_grouped_by_shape_whatever_the_wording():
    texts, shapes = formula_bank(240)
    assert same_groups(group_texts(texts, len(set(shapes))), shapes)


def test_order_plays_no_part():
    texts = np.array(word_bank(150, 5)[0] + formula_bank(50)[0])
    order = np.random.default_rng(0).permutation(len(texts))
    labels = group_texts(texts, 37)
    assert sorted(set(labels)) == list(range(37))
    assert same_groups(labels[order], group_texts(texts[order], 37))


def test_the_methods_for_many_texts_find_the_same_topics(monkeypatch):
    monkeypatch.setattr(vectors, "_MOST_EXACT", 50)
    monkeypatch.setattr(vectors, "_GRAMS_AT_ONCE", 50_000)
    monkeypatch.setattr(neighbours, "_MOST_COMPARED", 100)
    monkeypatch.setattr(tree, "_MOST_JOINED", 60)
    texts, topics = word_bank(400, 6)
    assert adjusted_mutual_info_score(topics, group_texts(texts, 6)) > 0.9
    assert len(set(group_texts(texts, 90))) == 90


def test_texts_that_read_the_same_have_one_vector_in_whichever_batch(monkeypatch):
    monkeypatch.setattr(vectors, "_GRAMS_AT_ONCE", 3_000)
    texts, shapes = formula_bank(400)
    formulas = [f"{number}x + 1 = 2 is an equation" for number in range(100)]
    assert len(np.unique(vectors.text_vectors(formulas + texts)[:100], axis=0)) == 1
    assert adjusted_mutual_info_score(shapes, group_texts(texts, len(set(shapes)))) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_weighted_linkage_is_scipys_on_repeated_points(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(40, 3)).astype(np.float32)[random.integers(40, size=150)]
    for count, labels in zip(range(1, 30), tree.cut_into(points, range(1, 30)), strict=True):
        assert same_groups(labels, fcluster(ward(points), count, "maxclust"))


@pytest.mark.parametrize(
    ("texts", "groups", "labels"),
    [
        ([], 3, []),
        (["one"], 3, [0]),
        (["", " ", None, float("nan")], 2, [0, 0, 0, 0]),
        (["same"] * 3, 2, [0, 0, 0]),
        (["area", "", "Area!", "ratio"], 10**30, [0, 1, 0, 2]),
        (["🍎", "🍌", "🍎"], 2, [0, 1, 0]),
        (["3x + 5 = 8", "1/2 + 1/3", "2x + 1 = 7"], 2, [0, 1, 0]),
        (["7 × 8", "2 × 3", "7 × 9", "2 × 4"], 2, [0, 1, 0, 1]),
    ],
)
def test_few_empty_and_identical_texts(texts, groups, labels):
    assert group_texts(texts, groups).tolist() == labels


def test_embeddings_take_the_place_of_words():
    embeddings = [[1, 0], [0, 1], [9, 1], [0.1, 2]]
    assert group_texts(["a", "a", "b", "b"], 2, embeddings=embeddings).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("texts", "groups", "embeddings", "message"),
    [
        (["a"], 0, None, "at least 1"),
        (["a"], 1.5, None, "whole number"),
        ("one text", 2, None, "list of texts"),
        ({"q1": "a", "q2": "b"}, 2, None, "list of texts"),
        (["a", 3], 2, None, "Item 2 is not a text"),
        (["a", "b"], 2, [[1]], "each of the 2 texts"),
        (["a", "b"], 2, [[1], [1, 2]], "one length"),
        (["a", "b"], 2, [[1], [np.nan]], "missing"),
    ],
)
def test_bad_input(texts, groups, embeddings, message):
    with pytest.raises(InputError, match=message):
        group_texts(texts, groups, embeddings=embeddings)


def test_agreement_with_a_courses_instructors(real_data):
    questions = pd.read_csv(real_data / "elearning/questions.csv")
    assert adjusted_mutual_info_score(questions["expert_kc"], group_texts(questions["text"], 99)) >= 0.52
