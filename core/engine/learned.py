"""What each stage has learned, in its own words."""

from collections.abc import Iterable

from freight.core.contract.checks import blaming
from freight.core.contract.errors import PluginError
from freight.core.contract.events import notice
from freight.core.contract.registry import plugins_by_key
from freight.core.contract.stages import Plugin, Scorer
from freight.core.contract.views import State
from freight.core.engine.pipeline import Fitted
from freight.core.engine.target import Target

Said = list[tuple[str, str]]  # each stage's heading, and its words


def described(stages: Iterable[tuple[Plugin, State]]) -> Said:
    """Without those that have nothing to say. A plugin speaks for any inside it."""
    said = []
    for plugin, state in stages:
        try:
            with blaming(plugin, "to describe its state"):
                said.append((f"{plugin.kind} {plugin.use}", plugin.describe(state)))
        except PluginError as error:  # Its words are not worth a whole backtest.
            notice(f"learned.txt lacks a stage. {error}")
    return [(heading, text) for heading, text in said if text]


def learned_by(target: Target, fitted: Fitted) -> Said:
    """In that fit. The scorers are not among its stages, since all targets share them."""
    if not target.stages:
        terms = (f"{weight:g} × that of {part}" for part, weight in target.weights.items())
        return [("weighted sum", f"Its {'value' if target.source.is_sum else 'change'} is {' + '.join(terms)}.")]
    states = states_by_kind(target, fitted)
    plugins = (plugin for _, plugin in plugins_by_key(target.stages) if not isinstance(plugin, Scorer))
    return described((plugin, states.get(plugin.kind, {})) for plugin in plugins)


def states_by_kind(target: Target, fitted: Fitted) -> dict[str, State]:
    """The fit's, and the settings that the decomposer chose before the first fit."""
    decomposer = target.model.inputs.decomposer
    return ({decomposer.kind: decomposer.model_dump()} if decomposer else {}) | fitted.states


def as_text(said: Said, warning: str) -> str:
    """An only stage needs no heading."""
    text = "\n\n".join(f"-- {heading}\n{words}" if len(said) > 1 else words for heading, words in said)
    return f"{warning}\n{text}" if warning and text else text
