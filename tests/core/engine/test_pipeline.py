import numpy as np
import pytest
from markets import BDI_SYSTEM, run_spec, walk, write_news, write_prices
from strangers import FarSighted, Faulty, Halves, Spy

from freight.core.contract.errors import PluginError


@pytest.fixture
def spy(offer):
    offer("spy", Spy)
    Spy.fits.clear()
    Spy.windows.clear()
    return Spy


def test_examples_end_at_the_origin_of_each_fit(spy):
    write_prices(np.arange(100.0))
    run_spec({"forecaster": "spy"}, backtest={"horizon": 3, "refit": 10})
    assert {examples.targets.max() for examples in spy.fits} >= {79, 89, 99}
    for examples in spy.fits:
        assert list(examples.span.target) == list(range(int(examples.targets.max()) + 1))
        assert (examples.targets - examples.latest == [1, 2, 3]).all()


def test_a_window_is_the_same_in_training_and_in_the_backtest(spy):
    write_news(write_prices(walk(100)))
    run_spec({**BDI_SYSTEM, "regrouper": None, "splitter": None, "fusion": None, "forecaster": "spy"})
    trained_on = {window.dates[-1]: window for window in spy.fits[-1].windows}
    for window in spy.windows[:-3]:
        np.testing.assert_equal(vars(window), vars(trained_on[window.dates[-1]]))


def test_arrays_are_read_only_and_show_nothing_through_their_base(spy):
    write_news(write_prices(walk(100)))
    run_spec({**BDI_SYSTEM, "fusion": None, "forecaster": "spy"})
    window, examples = spy.windows[0], spy.fits[0]
    for array in (window.dates, window.target, *window.groups.values(), *window.signals.values(), examples.targets):
        assert array.base is None
        assert not array.flags.writeable


def test_the_residual_joins_the_fastest_component(spy, offer):
    offer("halves", Halves)
    write_prices(walk(100))
    run_spec({"decomposer": {"use": "halves", "window": 8}, "forecaster": "spy"})
    window = spy.windows[0]
    np.testing.assert_allclose(window.groups["all"], np.column_stack([window.target / 2] * 2))


@pytest.mark.parametrize(
    ("fault", "reason"), [("nan", "NaN"), ("shape", r"shape \(99,\)"), ("write", "read-only"), ("state", "JSON")]
)
def test_a_faulty_plugin_is_named_with_the_origin_and_leaves_no_folder(offer, fault, reason, tmp_path):
    offer("faulty", Faulty)
    write_prices(walk(100))
    with pytest.raises(PluginError, match=rf'"faulty" failed .*origin 2020-\d\d-\d\d.*{reason}'):
        run_spec({"forecaster": {"use": "faulty", "fault": fault}})
    assert not (tmp_path / "out").exists()


def test_a_decomposers_window_does_not_shorten_the_forecasters(offer):
    offer("halves", Halves)
    offer("far", FarSighted)
    write_prices(walk(100))
    run_spec({"decomposer": {"use": "halves", "window": 8}, "forecaster": "far"})
    window = FarSighted.windows[-1]
    assert len(window.target) == 30
    np.testing.assert_allclose(window.channels.sum(axis=1), window.target)
    np.testing.assert_allclose(window.channels[-8:, 0], window.target[-8:] / 2)


def test_a_series_that_was_never_negative_gets_no_negative_forecast_or_bound():
    write_prices(np.linspace(300, 2, 300) + np.random.default_rng(0).normal(0, 0.1, 300))
    rows = run_spec({"forecaster": "arima"}, backtest={"horizon": 10}).next
    assert rows[["forecast", "lower_80", "lower_95"]].min(axis=None) == 0
    write_prices(np.linspace(300, -2, 300) + np.random.default_rng(0).normal(0, 0.1, 300))
    assert run_spec({"forecaster": "arima"}, backtest={"horizon": 10}).next["forecast"].min() == pytest.approx(
        -12, abs=1
    )


def test_a_fits_stack_holds_nothing_after_its_last_example(spy):
    write_prices(walk(100))
    run_spec({"forecaster": "spy"}, backtest={"horizon": 3, "refit": 5})
    rows = [examples.stack.rows for examples in spy.fits]
    assert [held.dates.max() for held in rows] == [examples.span.dates[-4] for examples in spy.fits]
    assert {(held.target.base, len(held.future)) for held in rows} == {(None, 0)}
