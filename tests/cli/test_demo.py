from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from freight.core import api
from freight.core.sources.simulated_desk import simulate_desk


@pytest.fixture
def short_desk(monkeypatch):
    monkeypatch.setattr("freight.core.commands.demo.simulate_desk", partial(simulate_desk, periods=170))


def test_the_desk_demo_says_that_it_is_simulated_and_scores_each_class_against_its_quotes(freight, short_desk):
    result = freight("demo", "--desk", "mine")
    assert result.exit_code == 0
    for text in (result.stdout.splitlines()[0], Path("mine/spec.yaml").read_text().splitlines()[0]):
        assert all(word in text for word in ("simulated", "lags", "by design"))
    scored = pd.read_csv("mine/run/contract_metrics.csv").dropna(subset="u_curve")
    assert set(scored["series"]) == {"large", "medium", "small", "spread"}
    assert set(scored["series"][scored["model"] == "view"]) == {"large"}


def test_the_desk_demo_writes_the_same_files_again_and_overwrites_none_of_the_users(freight, short_desk):
    first, second = (api.write_demo(Path(name), desk=True).parent for name in ("one", "two"))
    assert [path.read_bytes() for path in sorted(first.iterdir())] == [
        path.read_bytes() for path in sorted(second.iterdir())
    ]
    Path("one/small_ffa.csv").write_text("mine")
    assert freight("demo", "--desk", "one").exit_code == 2
    assert Path("one/small_ffa.csv").read_text() == "mine"


def test_the_simulated_index_follows_its_classes_but_for_one_jump():
    spot, _ = simulate_desk(100)
    offset = spot["basket"] - 0.04 * spot["large"] - 0.03 * spot["medium"] - 0.03 * spot["small"]
    assert (offset.diff().abs() > 0.11).sum() == 1


@pytest.mark.parametrize(("catching_up", "low", "high"), [(1, -0.15, 0.15), (0.1, 0.6, 1)])
def test_a_quotes_move_foretells_its_next_only_where_the_market_lags(catching_up, low, high):
    quotes = simulate_desk(400, catching_up)[1]["large"]
    moves = np.log(quotes["price"]).groupby(quotes["contract"]).diff()
    assert low < moves.corr(moves.groupby(quotes["contract"]).shift()) < high
