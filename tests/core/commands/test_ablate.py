import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import BDI_SYSTEM, run_spec, walk, write_news, write_prices, write_spec
from strangers import Counting, Faulty, Spy

from freight import ablate
from freight.core import Decomposer, Splitter, notice
from freight.core.commands.demo import write_demo

NO_NEWS = {"model.scorer": None, "model.aggregators": [], "model.fusion": None}
AR = {"forecaster": "ar"}


@pytest.fixture(autouse=True)
def market(scratch):
    write_news(write_prices(walk()))


def ablated(model, **ablation):
    return ablate(write_spec(model, ablation=ablation), Path("ablation")).table.set_index("variant")


def test_a_row_is_the_mean_and_spread_of_its_seeds_runs():
    base = ablated(BDI_SYSTEM, seeds=[0, 1]).loc["base"]
    runs = pd.DataFrame(run_spec(BDI_SYSTEM, seed=seed).metrics.iloc[3] for seed in (0, 1))
    assert list(base[["rmse", "u", "u_sd"]]) == pytest.approx([runs["rmse"].mean(), runs["u"].mean(), runs["u"].std()])
    assert base["mase"] == pytest.approx(runs["mase"].mean())
    of_paths = ["crps", "coverage_80", "coverage_95", "interval_score_80"]
    assert list(base[of_paths]) == pytest.approx(list(runs[of_paths].mean()))
    assert list(pd.read_csv("ablation/ablation.csv"))[:7] == ["variant", "rmse", "mae", "r2", "u", "u_sd", "p_value"]


def test_shared_stages_are_computed_once(offer):
    offer("counting", Counting)
    Counting.seen.clear()
    model = {**BDI_SYSTEM, "scorer": "counting", "fusion": None, **AR}
    assert (
        len(ablated(model, seeds=[0, 1], grid={"model.forecaster.lags": [1, 2], "model.aggregators.0.window": [1, 2]}))
        == 5
    )
    assert len(Counting.seen) == 3
    assert json.loads(Path("ablation/run.json").read_text())["windows"] == 200 - 32 + 1


def test_it_resumes_and_a_new_variant_leaves_the_old_rows_unchanged(offer):
    offer("spy", Spy)
    Spy.fits.clear()
    variants = {"short": {"model.forecaster": {"use": "ar", "lags": 1}}}
    before = ablated({"forecaster": "spy"}, variants={"short": variants["short"]})
    after = ablated({"forecaster": "spy"}, variants={"long": {"model.forecaster": "ar"}, "short": variants["short"]})
    assert len(Spy.fits) == 2  # for the backtest, and before it to size the first intervals
    errors = ["rmse", "mae", "r2", "u", "u_sd"]
    assert after.loc[before.index, errors].equals(before[errors])


def test_a_failed_variant_shows_as_failed_and_has_no_figures(freight, offer):
    offer("faulty", Faulty)
    variants = {"nan": {"model.forecaster": {"use": "faulty", "fault": "nan"}}, "long": {"model.forecaster.lags": 190}}
    result = freight("ablate", write_spec(AR, ablation={"variants": variants}), "--out", "out")
    table = pd.read_csv("out/ablation.csv")
    assert result.exit_code == 1
    assert list(table["rmse"].isna()) == list(table["failure"].notna()) == [False, True, True]
    assert "long failed: " in result.stdout


@pytest.mark.parametrize(
    ("ablation", "message"),
    [
        ({"variants": {"x": {"model.forecaster.lag": 2}}}, 'variant "x": model.forecaster has no setting "lag"'),
        ({"variants": {"x": {"model.fusion": "gate"}}}, "no signal to fuse"),
        ({"variants": {"base": {}}}, "is taken"),
        ({"grid": {"backtest.horizon": [1, 2]}}, "several horizons in ablation.horizons"),
        ({"grid": {"backtest.contracts": [["M+0"]]}}, "contracts and levels"),
        ({"grid": {"backtest.levels": [[50]]}}, "contracts and levels"),
        ({"placebo": True}, "no aggregator reads any"),
    ],
)
def test_a_mistake_in_a_variant_stops_it_before_any_work(freight, ablation, message):
    result = freight("ablate", write_spec(AR, ablation=ablation))
    assert result.exit_code == 2
    assert message in result.stderr


def test_on_the_demo_market_the_news_wins_and_its_placebo_does_not():
    changes = {"model": {"scorer": "lexicon", "aggregators": "csi", **AR}, "ablation.seeds": [0]}
    result = ablate(write_demo(Path("demo")), changes=changes)
    table, verdict = result.table.set_index("variant"), " ".join(result.verdict)
    assert "base adds to no-news. What it adds holds information (Clark-West" in verdict
    assert "Diebold-Mariano asks whether" in verdict
    assert table["u"]["base"] < 0.98 * table["u"][["no-news", "placebo"]].min()
    assert table["u"]["placebo"] > 0.99 * table["u"]["no-news"]
    assert table["p_clark_west"].dropna().to_dict() == {"no-news": pytest.approx(0, abs=0.01)}


def test_a_variants_name_stays_text_in_every_format():
    ablated(AR, variants={"=50% & _up_ | <b>": {"model.forecaster.lags": 1}})
    assert "'=50% & _up_ | <b>," in Path("ablation/ablation.csv").read_text()
    assert r"| =50% \& \_up\_ \| \<b\> |" in Path("ablation/ablation.md").read_text()
    assert r"=50\% \& \_up\_ \textbar{} \textless{}b\textgreater{} &" in Path("ablation/ablation.tex").read_text()


def test_tuning_leaves_alone_what_a_variant_sets_or_removes():
    variants = {
        "no-news": NO_NEWS,
        "seven": {"model.forecaster.lags": 7},
        "naive one": {"model": {"forecaster": "naive"}},
    }
    tuning = {"grid": {"model.forecaster.lags": [1, 2], "model.aggregators.0.window": [1, 2]}}
    ablate(
        write_spec({"scorer": "lexicon", "aggregators": ["csi"], **AR}, tuning=tuning, ablation={"variants": variants}),
        "out",
    )
    made = {arm["variant"]: arm for arm in json.loads(Path("out/run.json").read_text())["variants"]}
    assert made["seven"]["spec"]["model"]["forecaster"]["lags"] == 7
    assert [len(arm["tuning"]) for arm in made.values()] == [4, 2, 2, 0]


def test_an_arm_with_hindsight_does_not_push_the_honest_ones_out_of_the_set():
    model = {"decomposer": {"use": "vmd", "window": 32}, **AR}
    table = ablated(model, variants={"leaky": {"backtest.hindsight": ["decompose"]}})
    assert list(table["p_confidence_set"].isna()) == [False, True]


class Shuffling(Splitter):
    def split(self, components):
        return ["high", "low", "high"]


def test_a_splitter_that_nothing_reads_is_idle_and_no_variant_even_where_it_shuffles_the_channels(offer):
    offer("shuffling", Shuffling)
    model = {"decomposer": {"use": "vmd", "modes": 3, "window": 32}, "splitter": "shuffling", **AR}
    each = {"use": "per-component", **AR}
    variants = {
        "unsplit": {"model.splitter": None},
        "each": {"model.forecaster": each},
        "each unsplit": {"model.forecaster": each, "model.splitter": None},
        "each regrouped": {"model.forecaster": each, "model.regrouper": {"use": "fcm", "clusters": 3}},
        "by group": {"model.forecaster": each | {"per": "group"}},
    }
    result = ablate(write_spec(model, ablation={"variants": variants}))
    assert list(result.table["copy_of"]) == ["", "base", "", "each", "each", ""]
    idle = [sentence.partition("once. ")[2] for sentence in result.verdict if "is a copy" in sentence]
    assert idle == [f"The {stage} is idle there." for stage in ("splitter", "splitter", "regrouper")]
    assert any(notice.startswith('The splitter is idle: the forecaster "ar"') for notice in result.notices)


def test_each_target_and_horizon_has_the_figures_of_a_run_of_its_own():
    write_prices(walk(seed=1), "other.csv")
    data = {"target": None, "news": None, "targets": {"one": "prices.csv", "two": "other.csv"}}
    result = ablate(
        write_spec(AR, data, ablation={"horizons": [4, 2], "variants": {"x": {"model.forecaster.lags": 1}}})
    )
    assert result.table.iloc[:, :3].to_numpy().tolist() == [
        [series, horizon, variant] for series in ("one", "two") for horizon in (2, 4) for variant in ("base", "x")
    ]
    alone = run_spec({"forecaster": {"use": "ar", "lags": 1}}, {"target": "other.csv"}, backtest={"horizon": 4})
    steps, columns = result.by_step.query("series == 'two' and horizon == 4 and variant == 'x'"), ["rmse", "u", "crps"]
    np.testing.assert_allclose(steps[columns], alone.metrics[columns][:4])
    assert set(result.forecasts.groupby("horizon")["step"].max().items()) == {(2, 2), (4, 4)}


class FailsOnOne(Spy):
    def predict(self, state, window):
        return np.full(len(window.future), np.nan if window.series == "one" else window.target[-1])


def test_a_variant_that_fails_on_one_target_keeps_its_figures_on_the_others():
    write_prices(walk(seed=1), "other.csv")
    data = {"target": None, "news": None, "targets": {"two": "other.csv", "one": "prices.csv"}}
    spec = {"data": data, "model": AR, "ablation": {"variants": {"odd": {"model.forecaster": FailsOnOne()}}}}
    result = ablate(spec)
    assert list(result.table["rmse"].isna()) == [False, False, False, True]
    assert "| odd | 1.000 | failed |" in repr(result)


class FailsOnLarge(Decomposer):
    def decompose(self, values):
        assert values.max() < 1000
        return values[np.newaxis]


def test_a_variant_whose_inputs_fail_on_the_last_target_fails_on_all():
    write_prices(100 * walk(seed=1), "weekly.csv", frequency="W")
    data = {"targets": {"daily": "prices.csv", "weekly": "weekly.csv"}}
    variants = {"modes": {"model.decomposer": FailsOnLarge(window=16)}}
    result = ablate({"data": data, "model": AR, "ablation": {"variants": variants}})
    assert list(result.table["rmse"].isna()) == [False, True, False, True]
    assert list(result.table)[:2] == ["series", "variant"]  # Each has its frequency's horizon, and only that one.


def test_a_desks_ablation_prints_each_targets_coverage(freight):
    write_prices(walk(seed=1), "other.csv")
    data = {"target": None, "news": None, "targets": {"one": "prices.csv", "two": "other.csv"}}
    printed = " ".join(freight("ablate", write_spec(AR, data), "--out", "out").stdout.split())
    rows = pd.read_csv("out/forecasts.csv").query("model == 'base'")
    for level in (80, 95):
        one, two = 100 * rows.eval(f"lower_{level} <= actual <= upper_{level}").groupby(rows["series"]).mean()
        table = printed.partition(f"inside the {level}% interval")[2].partition("naive")[0]
        assert table.endswith(f"base {one:.1f} {two:.1f} ")


def test_a_variant_that_needs_more_data_than_one_target_has_fails_on_that_one_alone():
    write_prices(walk(130, seed=1), "short.csv")
    data = {"target": None, "news": None, "targets": {"long": "prices.csv", "short": "short.csv"}}
    result = ablate(write_spec(AR, data, ablation={"variants": {"deep": {"model.forecaster.lags": 110}}}))
    assert list(result.table["rmse"].isna()) == [False, False, False, True]


def test_the_documents_give_a_variants_own_value_of_a_key_that_the_command_line_set_too():
    spec = write_spec(AR, ablation={"variants": {"short": {"backtest.window": 60}}})
    text = (ablate(spec, changes={"backtest.window": 120}).folder / "ablation.md").read_text()
    assert "newest 120 periods" in text
    assert "base has forecaster ar.\n\nThe model short has forecaster ar. It also sets backtest.window=60." in text


def test_a_variants_documents_name_its_settings_but_no_folder_and_its_record_has_its_defaults():
    Path("private").mkdir()
    shutil.copy("news.csv", "private/news.csv")
    changes = {"data.news.path": "private/news.csv", "data.news.timezone": "UTC"}
    ablated({"scorer": "lexicon", "aggregators": "csi", **AR}, variants={"other": changes})
    assert "It also sets data.news.path and data.news.timezone=UTC." in Path("ablation/ablation.md").read_text()
    variants = json.loads(Path("ablation/run.json").read_text())["variants"]
    assert {arm["spec"]["model"]["aggregators"][0]["window"] for arm in variants} == {7}


@pytest.mark.parametrize(("seeds", "is_said"), [({}, True), ({"seeds": [0]}, False), ({"seeds": [0, 1]}, False)])
def test_a_ranking_from_one_seed_that_nobody_chose_says_so(seeds, is_said):
    spec = write_spec(AR, ablation={"variants": {"short": {"model.forecaster.lags": 1}}, **seeds})
    result = ablate(spec, Path("ablation"))
    assert any("one seed" in notice for notice in result.notices) == is_said
    assert ("one seed" in result.report.html) == is_said


def test_a_variant_that_makes_an_index_of_a_part_that_began_late_fails_on_that_index():
    a, b = walk(300), walk(300, seed=1)
    dates = write_prices(a, "a.csv")
    write_prices(b[130:], "b.csv", start=dates[130])
    write_prices(a + b, "index.csv")
    data = {"target": None, "targets": {name: {"path": f"{name}.csv"} for name in ("a", "b", "index")}}
    ablation = {"variants": {"summed": {"data.targets.index.tracks": {"a": 1, "b": 1}}}}
    result = ablate(write_spec(AR, data, backtest={"horizon": 2, "test": 0.5}, ablation=ablation), "ablation")
    failures = result.table.set_index(["series", "variant"])["failure"].fillna("")
    assert list(failures[failures != ""].index) == [("index", "summed")]
    assert result.forecasts["forecast"].notna().all()


class Doubtful(Spy):
    def fit(self, examples):
        notice("It did not converge.")
        return super().fit(examples)


def test_a_resumed_ablation_keeps_what_its_fits_pointed_out(offer):
    offer("doubtful", Doubtful)
    spec = write_spec({"forecaster": "doubtful"})
    assert all("It did not converge." in ablate(spec, "ablation").notices for _ in range(2))
