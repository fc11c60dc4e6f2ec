"""Forecasts of freight indices and commodity prices, from their history and the news."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = ["Ablation", "Comparison", "Forecast", "InputError", "Notice", "PluginError", "Run"]
__all__ += ["ablate", "audit", "compare", "load", "run", "trust"]

# pandas 2 announces how pandas 3 joins empty columns. freight is right with both, and a user could do nothing about it.
warnings.filterwarnings("ignore", r"The behavior of \w+ concatenation with empty", FutureWarning, r"freight\.")

if TYPE_CHECKING:
    from freight.core.api import ablate, audit, compare, load, run, trust
    from freight.core.commands.ablate import Ablation
    from freight.core.commands.comparisons import Comparison
    from freight.core.commands.forecast.command import Forecast
    from freight.core.commands.results import Run
    from freight.core.contract.errors import InputError, Notice, PluginError
else:
    _HOMES = {
        "Ablation": "commands.ablate",
        "Comparison": "commands.comparisons",
        "Forecast": "commands.forecast.command",
        "Notice": "contract.errors",
        "Run": "commands.results",
    }

    def __getattr__(name: str) -> object:
        """The API loads large libraries, so it waits until it is asked for."""
        if name not in __all__:
            raise AttributeError(f"module 'freight' has no attribute {name!r}")
        return getattr(import_module(f"freight.core.{_HOMES.get(name, 'api')}"), name)
