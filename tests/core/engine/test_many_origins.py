"""What is worked out for many origins at once is what each would get alone, from the facts known by then."""

from dataclasses import asdict, fields, replace

import numpy as np
import pytest
from markets import walk

from freight.core import Frequency
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.task import Task
from freight.core.history.history import History
from freight.core.history.leaps import Leap
from freight.core.history.series import Revisions, Series
from freight.core.spec.keys import Model
from freight.plugins.calibrators.adaptive import Adaptive

HOUR = np.timedelta64(1, "h")


def restated(dates, random):
    """With revisions, a leap and a spike."""
    series = Series.of("", Frequency.DAILY, dates, random.uniform(50, 60, len(dates)))
    when = np.sort(random.choice(np.arange(10, len(dates)), 6, replace=False))
    revisions = Revisions(
        dates[when - random.integers(0, 9, 6)], series.known_at[when] + HOUR, random.uniform(50, 60, 6)
    )
    leap, spike = random.integers(5, 60), random.integers(70, 140)
    return replace(series, revisions=revisions, leaps=(Leap(leap), Leap(spike, spike + 3)))


@pytest.mark.parametrize("seed", range(3))
def test_each_window_is_the_last_of_a_history_that_ends_at_its_origin(seed):
    random, days = np.random.default_rng(seed), np.datetime64("2023-11-01") + np.arange(260)
    # Saturdays come halfway, so that the calendar changes too.
    dates = np.append(days[:100][np.is_busday(days[:100])], days[100:][np.is_busday(days[100:], "1111110")])[:170]
    plan = Series.of("", Frequency.DAILY, days, random.normal(size=len(days)))
    announced = plan.known_at[np.arange(len(days)) // 20 * 20] - random.integers(0, 2, len(days)) * 240 * HOUR
    covariates = {"other": restated(days[5:], random), "plan": replace(plan, ahead=True, known_at=announced)}
    history, origins = History(restated(dates, random), covariates), range(1, len(dates))

    def pipeline(known):
        return Pipeline(Model(), Inputs(known), Task(origins, 5))

    for origin, window in zip(origins, pipeline(history).windows(origins, Fitted("")), strict=True):
        alone = pipeline(history.at(origin)).window(origin, Fitted(""))
        for field in fields(window):
            np.testing.assert_equal(
                getattr(window, field.name), getattr(alone, field.name), f"{field.name} at {origin}"
            )


def test_weighted_sums_are_those_of_the_paths_themselves():
    random, values, steps = np.random.default_rng(0), walk(500), 40
    target = Series.of("", Frequency.DAILY, np.datetime64("2000-01-01") + np.arange(len(values)), values)
    past = PastForecasts(0, 300, steps, values[:, np.newaxis].repeat(steps, axis=1))
    distribution = calibrated(Adaptive(), past, target, 0)
    places = np.sort(random.integers(0, 200, 60))  # They cross a new year, at which the paths' order is renewed.
    first, last = np.sort(random.integers(0, steps + 1, (2, len(places), 1)), axis=0)
    weights = random.normal(size=(len(places), steps)) * (first <= np.arange(steps)) * (np.arange(steps) < last)
    weights[7] = 0
    expected = [row @ distribution.paths(place) for place, row in zip(places, weights, strict=True)]
    np.testing.assert_allclose(distribution.sums(places, weights), expected, atol=1e-9)


def test_a_stack_is_the_same_whatever_was_cut_before_and_whatever_comes_later():
    random, dates = np.random.default_rng(0), np.datetime64("2023-11-01") + np.arange(170)
    plan = Series.of("", Frequency.DAILY, dates[40:], random.normal(size=130))  # It is announced after the first rows.
    history = History(restated(dates, random), {"plan": replace(plan, ahead=True, known_at=plan.known_at - 240 * HOUR)})
    walking, alone = (Pipeline(Model(), Inputs(known), Task(range(1, 170), 5)) for known in (history, history.at(119)))
    for stop in range(10, 170, 7):
        walking.windows(range(1, stop), Fitted(""))
    walked, fresh = (asdict(pipeline.windows(range(20, 120), Fitted(""))) for pipeline in (walking, alone))
    np.testing.assert_equal(walked, fresh)
