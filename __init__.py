"""Forecasts of freight indices and commodity prices, from their history and the news."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Ablation", "Forecast", "InputError", "Notice", "PluginError", "Run", "ablate", "load", "run"]

if TYPE_CHECKING:
    from freight.core.api import Ablation, Forecast, InputError, Notice, PluginError, Run, ablate, load, run
else:

    def __getattr__(name: str) -> object:
        """The API loads pandas, so it waits until it is asked for."""
        if name not in __all__:
            raise AttributeError(f"module 'freight' has no attribute {name!r}")
        return getattr(import_module("freight.core.api"), name)
