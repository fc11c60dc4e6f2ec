import sys

import numpy as np
import pytest
from markets import examples_of, walk, window_of
from sklearn.tree import DecisionTreeClassifier

from freight.plugins.forecasters.fuzzy_tree import FuzzyTree
from freight.plugins.forecasters.pyfts import Pyfts
from freight.plugins.forecasters.wmvfts import Wmvfts

SETS = {"partitions": {"target": 5}, "bounds": {"target": (10, 50)}}
MODELS = [
    *(Pyfts(method=method, **SETS) for method in ("chen", "high-order", "pwfts", "wmvfts")),
    *(FuzzyTree(method=method, **SETS) for method in ("id3", "cart", "forest")),
]
EVERY = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.method)
CYCLE = examples_of([10, 30, 20, 40] * 12)


@EVERY
def test_a_cycle_is_continued_from_the_last_row_for_many_steps(model):
    window = window_of([40, 10, 30], horizon=5).last(model.history)
    np.testing.assert_allclose(model.predict(model.fit(CYCLE), window), [20, 40, 10, 30, 20])


@EVERY
@pytest.mark.parametrize("last", [50, 99], ids=["never seen", "outside"])
def test_where_no_rule_applies_the_forecast_is_the_last_value(model, last):
    assert model.predict(model.fit(CYCLE), window_of([last] * model.history)) == pytest.approx([last])


@pytest.mark.parametrize(("seed", "unit"), [(0, 1), (1, 1), (2, 1e-6)])
def test_our_wmvfts_agrees_with_the_mended_pyfts(seed, unit):
    prices, mood = unit * walk(150, seed), np.random.default_rng(seed).normal(size=150)
    sets = {"partitions": {"target": 30, "mood": 4}}
    examples = examples_of(prices[:100], mood=mood[:100])
    ours, theirs = (model.bind(model.fit(examples)) for model in (Wmvfts(**sets), Pyfts(method="wmvfts", **sets)))
    for stop in range(100, 150):
        window = window_of(prices[:stop], 3, mood=mood[:stop]).last(1)
        np.testing.assert_allclose(ours(window), theirs(window), rtol=1e-6)


def test_pyfts_leaves_the_recursion_limit_and_numpy_alone():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(4321)
    MODELS[0].bind(MODELS[0].fit(CYCLE))
    after = sys.getrecursionlimit()
    sys.setrecursionlimit(limit)
    assert (after, "int" in vars(np)) == (4321, False)


def test_the_saved_tree_is_scikit_learns():
    prices = np.random.default_rng(0).uniform(10, 50, 80)
    centres = np.arange(10, 51, 10)
    grades = np.maximum(0, 1 - np.abs(prices[:, np.newaxis] - centres) / 10)
    tree = DecisionTreeClassifier().fit(grades[:-1], centres[grades[1:].argmax(axis=1)])
    model = FuzzyTree(**SETS)
    predict = model.bind(model.fit(examples_of(prices)))
    assert [predict(window_of([price]))[0] for price in prices[:-1]] == list(tree.predict(grades[:-1]))
