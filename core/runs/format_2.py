"""The migration from format 2, whose model kept verdicts as sentences, at most two fits, and no plugin's package."""

from pathlib import Path

from freight.core.contract.registry import BUILT_IN
from freight.core.contract.views import State
from freight.core.runs.provenance import plugin_settings_in

NOT_UPDATED = "NOT UPDATED:"
# No other package could have these names then.
BUILT_INS = (
    "ar arima auto bert bilstm chronos count csi curve direct dual-gated ensemble fasttext fcm fuzzy-tree gate "
    "granger hfwa lagged lexicon naive per-component pyfts recurrent roberta sample-entropy sklearn textcnn tfidf "
    "transformer vmd vmdpy wmvfts word2vec-mlp zero-shot "
)


def migrated_model(state: State) -> State:
    name = state["spec"]["name"]
    for target in state["series"]:
        past, second = target["past"], target.pop("second_fit")
        further: list[State] = (
            [_by_kind(second) | {"horizon": past["forecasts"].shape[1], "further": []}] if second else []
        )
        target["fit"] = _by_kind(target["fit"]) | {"horizon": past["horizon"], "further": further}
        target["habits"].setdefault(target["key"], {})["seen"] = "at once"  # by the other targets, even a monthly one
        target.pop("mix", None)  # Its paths moved with the others' by fixed weights.
        sentences = target.pop("verdict")
        target["beaten"] = [
            baseline
            for baseline in ("naive", "ar", "curve")
            if any(sentence.startswith(f"{name} beats {baseline}:") for sentence in sentences)
        ]
    used = {plugin["use"] for plugin in plugin_settings_in(state["spec"])}
    return state | {"packages": dict.fromkeys(used & set(BUILT_INS.split()), BUILT_IN)}


def _by_kind(fit: State) -> State:
    structure = {"regrouper": {"components": fit.pop("components")}, "splitter": {"groups": fit.pop("groups")}}
    states = structure | {kind: fit.pop(kind) for kind in ("fusion", "forecaster")}
    return fit | {"states": states}


def migrated_paths(state: State) -> State:
    """They had no points, and did not say how far the backtest had tested them."""
    caveat = "An earlier release saved these paths without their forecast, so their mean stands in for it."
    for target in state["series"]:
        target |= {"points": target["paths"].mean(axis=1), "tested_steps": len(target["paths"]), "caveat": caveat}
    return state


def migrated_summary(summary: State, note: Path) -> State:
    """A morning's forecast.json. Only words said whether a forecast was sound, and whether its note was out of date."""
    heading = note.read_text("utf-8").partition("\n")[0] if note.exists() else ""
    series = [{"sound": not row["status"].startswith(NOT_UPDATED)} | row for row in summary["series"]]
    warning = heading if heading.startswith(NOT_UPDATED) else ""
    return {"notices": [], "repeated": []} | summary | {"series": series, "warning": warning}
