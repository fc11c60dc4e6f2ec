"""The migration from format 1, which no other module knows. Only its model differs from format 2's."""

from pathlib import Path

from freight.core.contract.frequency import Frequency
from freight.core.contract.views import State
from freight.core.history.series import Series
from freight.core.runs.ledger import foreign_entries
from freight.core.runs.ledger_file import read_ledger


def migrated_model(state: State, folder: Path) -> State:
    fit, target, decomposer = state.pop("fitted"), state["target"], state["decomposer"]
    series = Series.of("", Frequency(target["frequency"]), target["dates"].astype("datetime64[D]"), target["values"])
    ledger = read_ledger(folder)
    # Earlier runs in the folder may have entered forecasts of other series. Those after this fit are its own.
    since = ledger[(ledger["fitted"] == fit["origin"]) & (ledger["origin"] > ledger["fitted"])]
    past = state.pop("record")
    shared = {key: state.pop(key) for key in ("spec", "home")}
    only = state | {
        "name": "target",
        "key": "target",
        "tenors": (),
        # It cut every window to the decomposer's, so the forecaster knows no longer ones.
        "fit": fit | {"longest_window": decomposer["window"] if decomposer else None},
        "second_fit": None,
        "past": past | {"horizon": past["forecasts"].shape[1], "shapes": None},
        # It took no date for the start of its week, which is what a missing "stamped" says.
        "habits": {"target": {"frequency": target["frequency"]}},
        "foreign": foreign_entries(ledger, series, since),
    }
    return shared | {"settings": [], "series": [only]}
