"""Built-in stages are refused where one would do nothing, and else give finite forecasts.

FUZZ sets how many times at least each built-in is run, among stages that are drawn at random.
"""

import os
import random
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from markets import made_once, run_spec, walk, write_curve, write_news, write_prices
from tiny import QUICK, labelled, tiny_models

from freight.core import InputError
from freight.core.contract.registry import entries
from freight.core.spec.combination import checked_spec, point_out_unused
from freight.core.spec.file import SpecFile

DRAWN = pytest.mark.charts("svg")
OPTIONAL = ("scorer", "aggregator", "decomposer", "regrouper", "splitter", "fusion")
BUILT_INS = {kind: [entry.name for entry in entries() if entry.kind == kind] for kind in (*OPTIONAL, "forecaster")}
# One of each sort that the rules tell apart.
SORTS = BUILT_INS | {
    "scorer": ["lexicon"],
    "aggregator": ["csi", "count"],
    "decomposer": ["vmd"],
    "fusion": ["gate", "lagged"],
}
# What a forecaster uses besides the target, unless that is groups and signals.
USES = {
    **dict.fromkeys(["naive", "curve", "pyfts"], ()),
    **dict.fromkeys(["wmvfts", "fuzzy-tree", "chronos", "arima"], ("signals",)),
    **dict.fromkeys(["dual-gated", "recurrent"], ("groups", "signals", "gates")),
}


@made_once
def tiny_models_in_place():
    tiny_models()
    labelled(start="2000-01-01")


def combinations(names):
    choices = [*([None, *names[kind]] for kind in OPTIONAL), names["forecaster"]]
    return [dict(zip(names, chosen, strict=True)) for chosen in product(*choices)]


def refusals_of(stages):
    """For each stage that would do nothing or lacks its input, a pattern that the message must match."""
    scorer, aggregator, decomposer, regrouper, splitter, fusion, forecaster = stages.values()
    uses = USES.get(forecaster, ("groups", "signals"))
    faults = {
        "aggregators: .*no scores": aggregator in ("csi", "hfwa") and not scorer,
        "aggregators: .*cannot use signals": aggregator and not fusion and "signals" not in uses,
        "decomposer: .*cannot use a decomposition": decomposer and "groups" not in uses,
        "regrouper: .*works on modes": regrouper and not decomposer,
        "splitter: .*works on modes": splitter and not decomposer,
        "fusion: .*no signal to fuse": fusion and not aggregator and forecaster != "curve",
        "fusion: .*has no gate": fusion == "gate" and "gates" not in uses,
        "fusion: .*cannot use channels": fusion not in (None, "gate") and "groups" not in uses,
        "forecaster: .*needs components": forecaster == "per-component" and not decomposer,
    }
    return [rf"model\.{pattern}" for pattern, found in faults.items() if found]


def model_and_data(stages):
    model = {kind: {"use": name, **QUICK.get(name, {})} for kind, name in stages.items() if name}
    model["aggregators"] = [model.pop("aggregator")] if stages["aggregator"] else []
    curve = {"curve": "curve.csv"} if stages["forecaster"] == "curve" else {}
    return model, {"target": {"path": "prices.csv", **curve}, "news": "news.csv", "labels": "labels.csv"}


@pytest.mark.parametrize("forecaster", BUILT_INS["forecaster"])
def test_a_spec_is_refused_only_for_a_stage_that_is_idle_or_lacks_its_input_and_that_one_is_named(forecaster):
    tiny_models_in_place()
    for stages in combinations(SORTS | {"forecaster": [forecaster]}):
        model, data = model_and_data(stages)
        file = SpecFile(Path("spec.yaml"), {"data": data, "model": model})
        if refusals := refusals_of(stages):
            with pytest.raises(InputError, match="|".join(refusals)):
                checked_spec(file)
        else:
            assert checked_spec(file).model.forecaster.use == forecaster


@pytest.mark.parametrize(
    ("model", "idle"),
    [
        *(({"forecaster": name}, True) for name in ("auto", "ar", "sklearn", "recurrent", "ensemble", "per-component")),
        ({"forecaster": "recurrent", "fusion": "gate"}, True),
        ({"forecaster": {"use": "per-component", "forecaster": "dual-gated"}}, True),
        ({"forecaster": {"use": "per-component", "low": "ar", "high": "ar"}}, True),
        ({"forecaster": {"use": "ensemble", "members": ["naive", "per-component"]}}, True),
        ({"forecaster": "dual-gated"}, False),
        ({"forecaster": "per-component", "fusion": "granger"}, False),
        ({"forecaster": {"use": "per-component", "low": "ar"}}, False),
        ({"forecaster": {"use": "ensemble", "members": ["ar", {"use": "per-component", "per": "group"}]}}, False),
    ],
)
def test_a_splitter_is_said_to_be_idle_where_no_stage_tells_its_groups_apart(model, idle, notices):
    data = {"target": "prices.csv", "covariates": {"oil": "oil.csv"}}
    model = {"decomposer": "vmd", "splitter": "sample-entropy", **model}
    point_out_unused(checked_spec(SpecFile(Path("spec.yaml"), {"data": data, "model": model})))
    assert any("splitter is idle" in notice for notice in notices) == idle


def sound_sample(times):
    """It holds every built-in so many times, and every way to set or leave out the stages after the aggregators."""
    sound, seen = [stages for stages in combinations(BUILT_INS) if not refusals_of(stages)], Counter()
    random.Random(0).shuffle(sound)
    for stages in sound:
        used = [name for name in stages.values() if name]
        if not stages["aggregator"] or stages["aggregator"] == "count":  # The scorer is not run.
            used = [name for name in used if name != stages["scorer"]]
        traits = [*used, tuple(bool(stages[kind]) for kind in OPTIONAL[2:])]
        if any(seen[trait] < times for trait in traits):
            seen.update(traits)
            yield stages


@pytest.mark.parametrize(
    ("seed", "stages"),
    [
        pytest.param(seed, stages, id=" ".join(filter(None, stages.values())), marks=() if seed % 3 else DRAWN)
        for seed, stages in enumerate(sound_sample(int(os.environ.get("FUZZ", "1"))))
    ],
)
@pytest.mark.slow
def test_a_sound_combination_gives_finite_forecasts(seed, stages):
    chance = random.Random(seed)
    prices = walk(130, seed) - chance.choice([0, 100])
    write_news(dates := write_prices(prices, frequency=chance.choice(["B", "W", "MS"])))
    write_curve(dates, lambda row, _: 1.01 * prices[row])
    tiny_models_in_place()
    result = run_spec(*model_and_data(stages))
    assert np.isfinite(result.forecasts.select_dtypes("number")).all(axis=None)
    assert np.isfinite(result.next.select_dtypes("number")).all(axis=None)
