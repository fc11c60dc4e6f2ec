import math

import numpy as np
import pytest

from freight.core import News
from freight.plugins.aggregators.csi import CumulativeSentiment
from freight.plugins.aggregators.hfwa import HesitantFuzzyAverage


def news(scores, ages):
    return News(np.array(scores, dtype=float), np.array(ages, dtype=int), np.ones(len(ages), dtype=bool))


def test_csi_sums_ages_zero_to_the_window_inclusive():
    index = CumulativeSentiment().aggregate(news([1, -0.5, 0.25, 0.25], [8, 7, 0, 0]))
    assert index == pytest.approx(-0.5 * math.exp(-0.7) + 0.5)


def test_no_news_is_neutral():
    assert CumulativeSentiment().aggregate(news([], [])) == 0
    assert HesitantFuzzyAverage().aggregate(news([], [])) == 0.5


def test_hfwa_gives_table_4_of_the_iron_ore_paper():
    scores = np.array([0.30201486, 0.61859, 0.19472954, 0.33379474, 0.20920986, 0.35044497])
    assert HesitantFuzzyAverage().aggregate(news(2 * scores - 1, [0] * 6)) == pytest.approx(0.35299, abs=5e-6)


@pytest.mark.parametrize(("exponent", "n"), [("days", 2), ("texts", 3)])
def test_hfwa_aggregates_each_day_and_then_the_days(exponent, n):
    # On [0, 1] the scores are 0.9 and 0.6 on one day, which give 0.8, and 0.5 on another.
    index = HesitantFuzzyAverage(exponent=exponent).aggregate(news([0.8, 0.2, 0], [3, 3, 1]))
    assert index == pytest.approx(1 - (0.2 * 0.5) ** (1 / n))


def test_one_saturated_score_does_not_pin_the_index():
    assert HesitantFuzzyAverage().aggregate(news([1, -1], [0, 0])) == pytest.approx(0.9)


def test_one_wholly_positive_headline_lifts_the_hesitant_average_only_to_its_ceiling():
    headline = News(np.array([1.0]), np.array([0]), np.array([True]))
    assert HesitantFuzzyAverage(ceiling=0.8).aggregate(headline) == pytest.approx(0.8)
