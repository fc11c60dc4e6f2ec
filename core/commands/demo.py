"""`freight demo`: writes a simulated market or desk, and a spec for it."""

from pathlib import Path

from freight.core.contract.errors import InputError
from freight.core.sources.simulated import simulate
from freight.core.sources.simulated_desk import simulate_desk, simulate_view
from freight.core.spec.demos import DESK_SPEC, SPEC
from freight.core.store.csv_files import csv_text


def write_demo(folder: Path, desk: bool = False) -> Path:
    """Write the market, or the desk, and its spec. Return the spec's path."""
    if desk:
        spot, curves = simulate_desk()
        tables = {"spot.csv": spot} | {f"{name}_ffa.csv": quotes for name, quotes in curves.items()}
        tables["large_view.csv"] = simulate_view(curves["large"])
    else:
        tables = dict(zip(("prices.csv", "headlines.csv"), simulate(), strict=True))
    files = {name: csv_text(table) for name, table in tables.items()} | {"spec.yaml": DESK_SPEC if desk else SPEC}
    try:
        for name, text in files.items():
            if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
                raise InputError(f"{folder / name} is not the demo's own file. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"Could not write the demo in {folder}: {error.strerror}.") from error
    return folder / "spec.yaml"
