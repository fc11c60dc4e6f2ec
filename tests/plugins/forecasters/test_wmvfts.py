import numpy as np
import pytest
from markets import examples_of, walk, window_of

from freight.plugins.forecasters.wmvfts import Wmvfts

# Sets at 0, 10 and 20. The rows 0, 10, 5, 20 give 0 -> {10, 20}, and 10 -> {0, 10, 20}.
MODEL = Wmvfts(partitions={"target": 3}, bounds={"target": (0, 20)})
STATE = MODEL.fit(examples_of([0, 10, 5, 20]))


@pytest.mark.parametrize(
    ("last", "expected"),
    [(0, [15, 15]), (2, [0.8 * 15 + 0.2 * 10, 14]), (16, [0.4 * 10 + 0.6 * 20, 16]), (31, [31, 31])],
    ids=["one rule", "two rules", "an unseen set", "outside the sets"],
)
def test_forecasts_equal_sums_by_hand(last, expected):
    np.testing.assert_allclose(MODEL.predict(STATE, window_of([last], horizon=2)), expected)


def test_the_rules_read_as_text():
    assert "IF target ≈ 0 THEN next ≈ 15 (from 1 × 10, 1 × 20)" in MODEL.describe(STATE)


def test_an_alpha_cut_drops_weak_memberships():
    assert MODEL.model_copy(update={"alpha_cut": {"target": 0.3}}).predict(STATE, window_of([2])) == [15]


def test_sets_reach_a_tenth_of_each_magnitude_beyond_the_data():
    state = Wmvfts(partitions={"target": 3}).fit(examples_of([-10, 0, 30]))
    np.testing.assert_allclose(state["centres"][0], [-11, 11, 33])


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_add_up_to_the_move(seed):
    prices, mood, model = walk(60, seed), walk(60, seed + 9), Wmvfts(partitions={"target": 8})
    state, window = model.fit(examples_of(prices[:50], mood=mood[:50])), window_of(prices, 4, mood=mood)
    np.testing.assert_allclose(
        sum(model.explain(state, window).values()), model.predict(state, window) - prices[-1], atol=1e-9
    )
