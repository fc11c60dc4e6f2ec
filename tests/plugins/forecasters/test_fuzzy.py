import sys

import numpy as np
import pytest
from markets import examples_of, walk, window_of
from sklearn.ensemble import RandomForestClassifier

from freight.core.store.state import as_saved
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


@pytest.mark.parametrize("method", ["id3", "cart"])
def test_between_the_training_points_a_tree_splits_halfway(method):
    # 12 is followed by 31, whose nearest centre is 30, and 18 by 44, whose nearest is 40.
    model = FuzzyTree(method=method, **SETS)
    predict = model.bind(model.fit(examples_of([12, 31, 18, 44] * 6)))
    assert [predict(window_of([price]))[0] for price in (10.5, 14.9, 15.1, 17)] == [30, 30, 40, 40]


@pytest.mark.parametrize(
    ("method", "forest"),
    [
        ("id3", RandomForestClassifier(1, criterion="entropy", max_features=None, bootstrap=False, random_state=0)),
        ("cart", RandomForestClassifier(1, max_features=None, bootstrap=False, random_state=0)),
        ("forest", RandomForestClassifier(7, random_state=0)),
    ],
    ids=["id3", "cart", "forest"],
)
def test_on_unseen_rows_the_saved_trees_forecast_what_scikit_learns_do(method, forest):
    prices, mood = np.random.default_rng(0).uniform(10, 50, (2, 200))
    centres = np.arange(10, 51, 10)
    # The membership in each set or a higher one, from the highest down, is a ramp up to that set's centre.
    grades = np.hstack([((values[:, np.newaxis] - centres[::-1]) / 10 + 1).clip(0, 1) for values in (prices, mood)])
    forest.fit(grades[:79], centres[np.abs(prices[1:80, np.newaxis] - centres).argmin(axis=1)])
    sets = {"partitions": {"target": 5, "mood": 5}, "bounds": {"target": (10, 50), "mood": (10, 50)}}
    model = FuzzyTree(method=method, trees=7, **sets)
    predict = model.bind(as_saved(model.fit(examples_of(prices[:80], mood=mood[:80]))))
    ours = [predict(window_of([price], mood=[signal]))[0] for price, signal in zip(prices[80:], mood[80:], strict=True)]
    np.testing.assert_allclose(ours, forest.predict_proba(grades[80:]) @ centres)
