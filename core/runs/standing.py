"""Which forecast stands for each target. The ledger decides, live/latest holds it, and chances are read from there."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.runs.ledger import Account, is_entry_of
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.live import LATEST, Issued, LiveFolder, issued_from, readable_paths
from freight.core.runs.paths import load_paths, model_hash
from freight.core.runs.schema import SavedPaths
from freight.core.store.folder import recover


def standing_forecasts(
    run: Path,
    accounts: Mapping[str, Account],
    held: Mapping[str, Issued],
    fresh: Mapping[str, Issued],
    entries: bytes = b"",
) -> dict[str, Issued]:
    """By target, after new prices were read. One that has no account could not be read, and keeps what was `held`."""
    ledger, standing = read_ledger(run, entries), {name: held[name] for name in held if name not in accounts}
    for name, account in accounts.items():
        if forecast := _standing(
            run, account, account.upheld(account.entries(ledger)), held.get(name), fresh.get(name)
        ):
            standing[name] = forecast
    return standing


def _standing(
    run: Path, account: Account, entries: pd.DataFrame, held: Issued | None, fresh: Issued | None
) -> Issued | None:
    """That of the newest entry. One from a later origin was made before the cut-off, and stands in for its entry."""
    at_hand = [forecast for forecast in (fresh, held) if forecast]
    newer = (forecast for forecast in at_hand if (entries["origin"] < forecast.origin).all())
    if early := [forecast for forecast in newer if forecast.paths and _holds(forecast.paths, account)]:
        return max(early, key=lambda forecast: forecast.origin)
    # A replay does not see the later prices, so it must not bring back a forecast that those have withdrawn.
    reach = max(pd.Timestamp(account.target.dates[-1]), held.origin if held else pd.Timestamp.min)
    origin = entries["origin"][entries["origin"] <= reach].max()
    if (entry := entries[entries["origin"] == origin]).empty:
        return None
    candidates = chain(at_hand, issued_from(run, origin, account.name, account.names))
    return next((forecast for forecast in candidates if is_entry_of(entry, forecast.rows)), None)


def paths_to_keep(run: Path, accounts: Mapping[str, Account], standing: Mapping[str, Issued]) -> list[SavedPaths]:
    """For live/latest. The run's own forecast answers for a target that has no others, unless it is marked here."""
    kept = {name: paths for name, paths in readable_paths(run, run / LATEST).items() if name not in accounts}
    kept |= {name: forecast.paths for name, forecast in standing.items() if forecast.paths}
    lacking = accounts.keys() - kept.keys()
    for name, paths in readable_paths(run, run).items() if lacking else ():
        if name in lacking and not _holds(paths, accounts[name]):
            kept[name] = paths.model_copy(update={"withdrawn": True})
    return list(kept.values())


def latest_paths(run: Path) -> list[SavedPaths]:
    """Each target's, of the forecast that stands. Until a morning has made one with this model, that is the run's."""
    recover(run)
    model_hash(run)  # It refuses a folder that has no model.
    latest = LiveFolder.read(run)
    mornings = latest.paths()
    if not (paths := load_paths(run, run) | mornings):
        raise InputError(f"{run} holds no paths yet. Make a forecast first, with: freight forecast {run}")
    for name, status in latest.statuses.items():
        subject = f" of {name}" if len(paths) > 1 else ""
        if name not in paths or paths[name].withdrawn:
            continue
        if name not in mornings:
            notice(f"No morning has made a sound forecast{subject} with this model, so the run's own is used.")
        elif not status.sound:
            notice(f"The last morning gave no new forecast{subject}, so the one from {status.origin} is used.")
    return list(paths.values())


def _holds(paths: SavedPaths, account: Account) -> bool:
    lower, upper = np.quantile(paths.paths[0], [0.1, 0.9])
    first = {"step": 1, "latest": paths.values[-1], "lower_80": lower, "upper_80": upper}
    return not account.upheld(pd.DataFrame({"origin": paths.dates[-1:].astype("datetime64[D]")} | first)).empty
