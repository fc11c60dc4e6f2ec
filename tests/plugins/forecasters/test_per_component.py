import numpy as np
import pandas as pd
import pytest
from markets import forecasts_of, mean_u, run_desk, run_spec, walk, write_curve, write_prices, write_spec
from strangers import FarSighted, Spy

from freight.core import Decomposer, InputError, Splitter
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import read_spec

PRICES = walk(120)
VMD = {"use": "vmd", "window": 32, "modes": 3}


class Line(Decomposer):
    """The window's mean, and the line through its ends about that mean. Each origin rewrites all earlier periods."""

    def decompose(self, values):
        line = np.linspace(values[0], values[-1], len(values))
        return np.array([np.full(len(values), values.mean()), line - line.mean(), 0 * line])


class MiddleIsHigh(Splitter):
    def split(self, components):
        return ["low", "high", "low"]


class OneEach(Splitter):
    @property
    def group_names(self):
        return ("low", "mid", "high")

    def split(self, components):
        return ["high", "low", "mid"]


class Borrower(Spy):
    def borrows(self, examples):
        return True


def by_hand(prices):
    """The components of `Line` over 8 periods, each at the end of its own window: (periods, 3)."""
    mean, half_rise = pd.Series(prices).rolling(8).mean(), pd.Series(prices).diff(7) / 2
    return np.column_stack([mean, half_rise, prices - mean - half_rise])


def model(stages=None, **settings):
    forecaster = {"use": "per-component", "forecaster": "spy", **settings}
    return {"decomposer": {"use": "line", "window": 8}, "forecaster": forecaster, **(stages or {})}


@pytest.fixture(autouse=True)
def dates(scratch, offer):
    plugins = {"spy": Spy, "borrower": Borrower, "far": FarSighted, "line": Line, "middle": MiddleIsHigh}
    offer("three", OneEach)
    for name, plugin in plugins.items():
        offer(name, plugin)
    Spy.fits.clear()
    return write_prices(PRICES)


def test_with_naive_inside_it_is_naive():
    result = run_spec(model({"decomposer": VMD}, forecaster="naive"))
    np.testing.assert_array_equal(forecasts_of(result), forecasts_of(result, "naive"))


@pytest.mark.parametrize(("window", "first"), [(None, 7), (50, 77)])
def test_each_steps_change_is_read_in_the_decomposition_that_ends_there(window, first):
    run_spec(model(), backtest={"horizon": 3, "window": window})
    origins, steps = np.arange(first, 117)[:, None], np.arange(1, 4)
    mean, line, rest = (examples.targets - examples.latest for examples in Spy.fits[-3:])
    np.testing.assert_allclose(mean, 0, atol=1e-9)
    np.testing.assert_allclose(line, steps * (PRICES[origins + steps] - PRICES[origins + steps - 7]) / 7)
    np.testing.assert_allclose(line + rest, PRICES[origins + steps] - PRICES[origins])
    np.testing.assert_allclose(np.hstack([examples.latest for examples in Spy.fits[-3:]]), by_hand(PRICES)[first:117])


def test_a_step_beyond_the_decomposers_window_goes_to_that_periods_own_components():
    run_spec(model(), backtest={"horizon": 8})
    np.testing.assert_allclose(
        np.transpose([examples.targets[:, -1] for examples in Spy.fits[-3:]]), by_hand(PRICES)[15:]
    )


def test_windows_end_where_the_decomposition_does_and_a_folds_span_where_the_fold_begins():
    members = [model(forecaster="far")["forecaster"], "far"]
    run_spec(model({"forecaster": {"use": "ensemble", "members": members, "weights": "errors", "folds": 1}}))
    assert [len(examples.windows[-1].target) for examples in Spy.fits[-4:]] == [8, 8, 8, 30]
    *components, whole = (examples.span for examples in Spy.fits[-8:-4])
    np.testing.assert_allclose(sum(span.target for span in components), whole.target)


def test_a_group_is_the_sum_of_its_components_and_keeps_the_channels_of_a_fusion():
    write_prices(fuel := walk(120, seed=1), "fuel.csv")
    run_spec(model({"splitter": "middle", "fusion": "direct"}, per="group"), {"covariates": {"fuel": "fuel.csv"}})
    low, high = (examples.span.last(113) for examples in Spy.fits[-2:])
    components = by_hand(PRICES)[7:]
    np.testing.assert_allclose(low.target, components[:, 0] + components[:, 2])
    np.testing.assert_allclose(low.channels, np.column_stack([components[:, [0, 2]], fuel[7:]]), atol=1e-9)
    np.testing.assert_allclose(high.channels, np.column_stack([components[:, 1], fuel[7:]]), atol=1e-9)


def test_each_group_has_its_own_forecaster_and_the_parts_add_up():
    result = run_spec(model({"splitter": "middle"}, low="naive", high="wmvfts"))
    parts = pd.read_csv("out/parts.csv").set_index(["origin", "step"])
    moving = parts.any().to_dict()
    assert (moving["component 1"], moving["component 2: learned rules"], moving["component 3"]) == (False, True, False)
    moves = (forecasts_of(result) - forecasts_of(result, "naive")).to_numpy().ravel()
    np.testing.assert_allclose(parts.sum(axis=1)[: len(moves)], moves, atol=1e-6)


def test_the_middle_of_three_groups_goes_to_its_own_forecaster():
    run_spec(model({"splitter": "three"}, per="group", low="naive", mid="spy", high="naive"))
    np.testing.assert_allclose(Spy.fits[-1].span.target[-113:], by_hand(PRICES)[7:, 2], atol=1e-9)


def test_a_leap_rescales_every_component(dates):
    write_prices(PRICES * np.where(np.arange(120) < 60, 20, 1))
    run_spec(model(), {"target": {"path": "prices.csv", "accept": [dates[60].date()]}})
    spans = np.column_stack([examples.span.target[-113:] for examples in Spy.fits[-3:]])
    np.testing.assert_allclose(spans[:53], by_hand(PRICES)[7:60] * PRICES[60] / PRICES[59], atol=1e-9)
    assert np.abs(Spy.fits[-3].targets / Spy.fits[-3].latest - 1).max() < 0.1  # No example crosses it.


def test_the_slowest_component_gets_the_curve_and_each_borrows_its_like(dates):
    write_curve(dates, lambda row, _: PRICES[row] + 2)
    write_prices(other := walk(120, seed=1), "other.csv")
    run_desk({"other": "other.csv", "own": {"path": "prices.csv", "curve": "curve.csv"}}, model(forecaster="borrower"))
    fits = [examples for examples in Spy.fits if examples.span.series == "own"][-3:]
    assert [examples.span.curve is not None for examples in fits] == [True, False, False]
    lent = np.column_stack([examples.others[0].span.target[-113:] for examples in fits])
    np.testing.assert_allclose(lent, by_hand(other)[7:], atol=1e-9)


def test_on_a_random_walk_only_hindsight_beats_naive():
    write_prices(walk(500))
    spec, backtest = model({"decomposer": VMD}, forecaster="ar"), {"horizon": 3, "test": 0.5}
    assert mean_u(run_spec(spec, backtest=backtest)) > 0.97
    assert mean_u(run_spec(spec, backtest=backtest | {"hindsight": "decompose"})) < 0.9


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (model({"decomposer": None}), "needs components. Set model.decomposer"),
        (model(per="group"), "`per: group` needs groups. Set model.splitter"),
        (model(high="naive"), "`high` needs groups"),
        (model({"splitter": "middle"}, mid="naive"), "`mid` needs three groups"),
        (model({"splitter": "three"}, low="spy", high="naive"), "Set `mid` too"),
        (model({"splitter": "three", "forecaster": "spy"}), '"spy" knows only 2 groups'),
        (
            model({"splitter": "three", "forecaster": {"use": "ensemble", "members": ["naive", "spy"]}}),
            "members.1: .*only 2",
        ),
        (model(forecaster="per-component"), "a component has none"),
        (model(forecaster="curve"), "needs quotes"),
        (model(forecaster="naive"), 'inside "per-component" cannot use signals'),
        (model({"fusion": "direct"}, forecaster="wmvfts"), 'inside "per-component" cannot use channels'),
        (model(forecaster={"use": "wmvfts", "partitions": {"feul": 3}}), 'Did you mean "fuel"'),
        (
            model({"forecaster": "wmvfts"}),
            "Remove `decomposer`, or wrap the forecaster in one that forecasts each component",
        ),
    ],
)
def test_what_cannot_work_is_refused_when_the_spec_is_read(spec, message):
    with pytest.raises(InputError, match=message):
        checked_spec(read_spec(write_spec(spec, {"covariates": {"fuel": "fuel.csv"}})))
