"""Any combination of built-in stages gives finite forecasts, or is refused when the spec is read."""

import random

import numpy as np
import pytest
from markets import run_spec, walk, write_news, write_prices, write_spec
from tiny import QUICK, labelled, tiny_models

from freight.core import InputError
from freight.core.contract.registry import entries
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import read_spec

pytestmark = pytest.mark.charts


def draw(chance):
    def one(kind, share):
        name = chance.choice([entry.name for entry in entries() if entry.kind == kind])
        return {"use": name, **QUICK.get(name, {})} if chance.random() < share else None

    shares = {"scorer": 0.8, "decomposer": 0.6, "regrouper": 0.5, "splitter": 0.5, "fusion": 0.5, "forecaster": 1}
    model = {kind: one(kind, share) for kind, share in shares.items()}
    return model | {"aggregators": chance.sample(["csi", "hfwa", "count"], chance.randint(0, 2))}


@pytest.mark.parametrize("seed", range(40))
def test_a_random_combination_runs_or_is_refused_when_read(seed):
    chance = random.Random(seed)
    prices = walk(130, seed) - chance.choice([0, 100])
    write_news(write_prices(prices, frequency=chance.choice(["B", "W", "MS"])))
    tiny_models()
    labelled(start="2000-01-01")
    for _ in range(100):
        model = draw(chance)
        try:
            checked_spec(read_spec(write_spec(model, {"labels": "labels.csv"})))
        except InputError:
            continue
        result = run_spec(model, {"labels": "labels.csv"})
        assert np.isfinite(result.forecasts.select_dtypes("number")).all(axis=None)
        assert np.isfinite(result.next.select_dtypes("number")).all(axis=None)
        return
    pytest.fail("Every combination was refused.")
