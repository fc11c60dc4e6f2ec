"""Calibrators other than the default, on simulated series."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from markets import walk, write_prices

import freight
from freight.core import Calibrator, InputError, Spread
from freight.core.contract.errors import PluginError
from freight.core.kit.check import check_plugin
from freight.plugins.calibrators.conformal import Conformal


class Recent(Calibrator):
    def quantiles(self, record, step, shares):
        errors = record.errors(step)[-40:]
        return np.quantile(errors, shares) if len(errors) >= 20 else None


class Fixed(Calibrator):
    """The 80% interval reaches 2 to either side for each step."""

    sign: int = 1

    def quantiles(self, record, step, shares):
        return self.sign * step * np.array([-3, -2, -1, 1, 2, 3])


class Silent(Calibrator):
    records: ClassVar[list] = []

    def quantiles(self, record, step, shares):
        self.records.append(record)


class AllAtOnce(Calibrator):
    """Each origin's width is the move that is published so many periods later."""

    lead: int

    def spread(self, record):
        moves = pd.Series(record.target).diff().abs().shift(-self.lead).fillna(1).to_numpy()[record.start :] + 0.1
        distances = moves[:, None, None, None] * np.ones((len(record.steps), 2, 1)) * [1, 2, 3]
        return Spread(distances, np.zeros((len(moves), record.forecasts.shape[1])))


def spec_with(calibrator, data=None, **keys):
    model = {"forecaster": "naive", "calibrator": calibrator}
    return {"data": data or {"target": "prices.csv"}, "model": model, "backtest": {"horizon": 3}} | keys


@pytest.fixture(autouse=True)
def values(scratch):
    write_prices(values := walk(240))
    return values


def test_the_bounds_lie_as_far_apart_as_the_quantiles_of_the_errors_seen_by_each_origin(values):
    rows = freight.run(spec_with(Recent())).forecasts.query("model == 'spec' and step == 1")
    errors = pd.Series(values).diff().rolling(40)
    origins = np.abs(rows["forecast"].to_numpy()[:, None] - values).argmin(axis=1)
    for level, tail in ((80, 0.1), (95, 0.025)):
        widths = (errors.quantile(1 - tail) - errors.quantile(tail))[origins]
        np.testing.assert_allclose(rows[f"upper_{level}"] - rows[f"lower_{level}"], widths, rtol=0.02)


def test_conformal_bounds_are_the_ranked_sizes_of_the_errors_seen():
    check_plugin(Conformal())
    write_prices(values := np.random.default_rng(0).normal(size=300).cumsum() - 100)
    coming = freight.run(spec_with(Conformal(window=39), backtest={"horizon": 2, "test": 0.02})).next
    for step, row in enumerate(coming.itertuples(), 1):
        sizes = np.sort(np.abs(values[step:] - values[:-step])[-39:])
        # 80% of 40 is the 32nd, and 95% the 38th.
        reaches = np.array([row.lower_95, row.lower_80, row.upper_80, row.upper_95]) - values[-1]
        np.testing.assert_allclose(reaches, [-sizes[37], -sizes[31], sizes[31], sizes[37]], rtol=0.01)


def test_it_serves_the_baselines_an_index_and_the_morning(values):
    write_prices(values, "all.csv")
    write_prices(walk(240, seed=1), "other.csv")
    write_prices(values[:-2])
    targets = {"one": "prices.csv", "two": "other.csv", "index": {"path": "all.csv", "tracks": {"one": 1}}}
    run = freight.run(spec_with(Fixed(), {"targets": targets}))
    write_prices(values)
    assert set(run.forecasts["model"]) == {"spec", "naive", "ar"}
    for rows in (run.forecasts, run.next, run.forecast(dry_run=True).next):
        assert set(rows["series"]) == set(targets)
        np.testing.assert_allclose((rows["upper_80"] - rows["lower_80"]) / rows["step"], 4, rtol=0.01)


def test_without_quantiles_the_paths_spread_as_a_random_walk_and_no_record_shows_a_later_value():
    write_prices(values := 1000 + np.random.default_rng(0).normal(size=1000).cumsum())
    coming = freight.run(spec_with(Silent(), backtest={"horizon": 4, "test": 0.01})).next
    np.testing.assert_allclose(coming["upper_80"] - coming["forecast"], 1.2816 * np.sqrt([1, 2, 3, 4]), rtol=0.06)
    assert len({len(record.target) for record in Silent.records}) > 5
    for record in Silent.records:
        assert record.target.base is record.forecasts.base is None
        assert np.isnan(record.outcomes(np.array([2]))[-2:]).all()
        np.testing.assert_allclose(record.target, values[: len(record.target)], atol=0.01)


def test_the_kit_and_the_audit_catch_one_that_looks_ahead():
    check_plugin(Recent())
    check_plugin(AllAtOnce(lead=0))
    with pytest.raises(AssertionError, match="no look-ahead"):
        check_plugin(AllAtOnce(lead=1))
    found = [finding for finding in freight.audit(spec_with(AllAtOnce(lead=1))) if finding.stage]
    assert {(finding.stage, finding.plugins) for finding in found} == {("calibrator", ("AllAtOnce",))}


def test_quantiles_out_of_order_never_become_an_interval():
    with pytest.raises(PluginError, match=r'calibrator "Fixed" failed.*fall as the share rises'):
        freight.run(spec_with(Fixed(sign=-1)))


def test_tuning_cannot_choose_one():
    with pytest.raises(InputError, match="Compare calibrators in an ablation"):
        freight.run(spec_with("adaptive", tuning={"grid": {"model.calibrator": ["adaptive", Recent()]}}))


def test_a_variant_with_another_calibrator_has_its_own_interval_scores_and_fails_alone():
    calibrators = {"fixed": Fixed(), "same": "adaptive", "broken": Fixed(sign=-1)}
    variants = {name: {"model.calibrator": calibrator} for name, calibrator in calibrators.items()}
    result = freight.ablate(spec_with("adaptive", ablation={"variants": variants}))
    table, rows = result.table.set_index("variant"), result.forecasts.query("model == 'fixed'")
    misses = ((rows["actual"] - rows["forecast"]).abs() - 2 * rows["step"]).clip(lower=0)
    assert table["interval_score_80"]["fixed"] == pytest.approx((4 * rows["step"] + 10 * misses).mean(), rel=0.02)
    assert table["copy_of"].fillna("").to_dict() == {"base": "", "fixed": "", "same": "base", "broken": ""}
    assert "fall as the share rises" in table["failure"]["broken"]
    assert any("fixed has the points of base with other intervals" in sentence for sentence in result.verdict)
