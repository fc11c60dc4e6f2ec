"""`freight plugins check`: what every plugin must do, whoever wrote it."""

import random
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from freight.core.audit.alteration import SCORE_TOLERANCE, Finding, audit
from freight.core.contract.errors import BadResult, InputError
from freight.core.contract.events import tracked
from freight.core.contract.registry import BUILT_IN, create, packages_of, plugins_in, stage_of
from freight.core.contract.stages import Metric, Plugin, Scorer
from freight.core.contract.views import ReadOnlyError, State
from freight.core.engine.desk import Desk
from freight.core.history.headlines import score_column
from freight.core.kit.companions import smallest_spec
from freight.core.kit.exercises import HORIZON, Exercise, exercise, simulated_curve, simulated_history
from freight.core.spec.file import plain, validated
from freight.core.spec.keys import Backtest
from freight.core.store.cache import digest
from freight.core.store.estimators import is_estimator
from freight.core.store.saved_states import load_state, save_state


class FailedCheck(Exception):
    """A failed check, whose message says what to change."""


class CheckResult(NamedTuple):
    check: str
    failure: str = ""


def check_plugin(plugin: str | Plugin, **settings: Any) -> None:
    """For pytest or a notebook: fails with what to change, unless the plugin passes every check with these settings.

    Give a registered plugin's name, or an object.
    """
    written = plain(plugin)
    settings = ({"use": written} if isinstance(written, str) else written) | settings
    if (last := run_checks(settings["use"], settings)[-1]).failure:
        raise AssertionError(f'"{settings["use"]}" fails the check "{last.check}": {last.failure}')


def run_checks(name: str, settings: Mapping[str, Any]) -> list[CheckResult]:
    """The results up to the first failure, since the later checks would only echo it."""
    results: list[CheckResult] = []
    plugin = validated({**settings, "use": name}, lambda given: create(stage_of(name), given), "--set")
    if isinstance(plugin, Metric):  # Its column may be taken.
        validated({"metrics": [plain(plugin)]}, Backtest.model_validate, "--set")
    # The plugins inside it come first, so that it takes no blame for them. The built-in ones are known to pass.
    inside = [inner for inner in plugins_in(dict(plugin)) if packages_of(inner)[inner.use] != BUILT_IN]
    # A metric is there to see the outcomes.
    checks = [pair for pair in CHECKS.items() if not (isinstance(plugin, Metric) and _check_look_ahead in pair)]
    for title, check in tracked(f"Checking {name}", checks):
        for checked in (*inside[::-1], plugin):
            try:
                check(checked)
            except InputError:
                raise
            except Exception as error:
                where = "" if checked is plugin else f'in "{checked.use}" inside it, '
                return [*results, CheckResult(title, where + _advice(error))]
        results.append(CheckResult(title))
    return results


def _advice(error: Exception) -> str:
    if isinstance(error, FailedCheck):
        return str(error)
    if isinstance(error, BadResult):
        advice = "Return finite numbers, in the shape that the stage's docstring gives."
        return f"{error}. {advice} A forecaster's window has as many periods as its `history` says."
    if _is_a_write(error):
        return f"{CHANGES_INPUT} {_raised(error)}"
    return f"{_raised(error)} {WANTS_WRITABLE}" if READ_ONLY.search(str(error)) else _raised(error)


def _raised(error: Exception) -> str:
    """The exception, at the plugin's own line. A built-in base class, and the loop that trains it, may come first."""
    frames = list(traceback.walk_tb(error.__traceback__))
    authors = ((frame, line) for frame, line in frames if not frame.f_globals.get("__name__", "").startswith(CALLERS))
    frame, line = next(authors, frames[-1])
    return f"{Path(frame.f_code.co_filename).name}:{line} raised {type(error).__name__}: {str(error).rstrip('.')}."


CALLERS = ("freight.", "torch.", "pytorch_lightning.", "lightning_", "pydantic.", "contextlib")
CHANGES_INPUT = "it changes its input, which other stages share. Work on a copy, as in values = values.copy()."
WANTS_WRITABLE = (
    "Every array that a plugin is handed is read-only, and some libraries refuse those even though they write "
    "nothing. Give the library a copy, as in np.array(values)."
)
READ_ONLY = re.compile(r"read-?only|write?able", re.IGNORECASE)
# How NumPy refuses a write, as opposed to a library's refusal of the array.
WRITING = re.compile(r"(assignment destination|(output|sort|partition) array) is read-only")


def _is_a_write(error: Exception) -> bool:
    return isinstance(error.__cause__ or error, ReadOnlyError) or bool(WRITING.search(str(error)))


def _answer(trial: Exercise) -> Any:
    return trial.ask(trial.fit(), trial.questions[0])


def _check_inputs_unchanged(plugin: Plugin) -> None:
    """An error alone does not tell a write from a library's demand, so the plugin then gets writable arrays."""
    refusal = None
    for writable in (False, True):
        trial = exercise(plugin, "ordinary")
        inputs = [trial.training, trial.questions]
        before = _hash(inputs)
        if writable:
            _make_writable(inputs)
        try:
            _answer(trial)
        except Exception as error:
            if _is_a_write(error):
                raise
            refusal = refusal or error
        if _hash(inputs) != before:
            raise FailedCheck(f"{CHANGES_INPUT} {_raised(refusal)}" if refusal else CHANGES_INPUT)
        if not refusal:
            return


def _make_writable(value: Any) -> None:
    if isinstance(value, np.ndarray):
        value.flags.writeable = True
    elif isinstance(value, Mapping):
        _make_writable(list(value.values()))
    elif is_dataclass(value):
        _make_writable(vars(value))
    elif isinstance(value, list | tuple):
        for item in value:
            _make_writable(item)


def _check_shapes(plugin: Plugin, case: str = "ordinary") -> None:
    trial = exercise(plugin, case)
    state = trial.fit()
    for question in trial.questions:
        trial.ask(state, question)
    _check_description(plugin, trial.learned(state))


def _check_description(plugin: Plugin, state: State) -> None:
    if not isinstance(words := plugin.describe(state), str):
        raise FailedCheck(f'describe returned a {type(words).__name__}. Return text, or "" for nothing.')


def _check_global_random_state(plugin: Plugin) -> None:
    # A draw first, so that seeding the generator cannot leave it as an earlier check did.
    torch = sys.modules.get("torch")
    random.random()
    np.random.random()  # noqa: NPY002
    if torch:
        torch.rand(1)

    def states() -> str:
        return digest(random.getstate(), np.random.get_state(), torch and torch.get_rng_state().numpy())  # noqa: NPY002

    trial = exercise(plugin, "ordinary")
    before = states()
    _answer(trial)
    if states() != before:
        raise FailedCheck(
            "it seeds or draws from the global random state, which every other plugin shares. Make a generator of "
            "its own from the seed that `fit` is given, as in np.random.default_rng(examples.seed)."
        )


def _check_no_memory(plugin: Plugin) -> None:
    trial = exercise(plugin, "ordinary")
    state = trial.fit()
    before = _hash(state)
    first, _, again, repeated = (_hash(trial.ask(state, trial.questions[place])) for place in (0, 1, 0, 0))
    if not first == again == repeated or _hash(state) != before:
        raise FailedCheck(
            "it remembers earlier calls, or draws without a seed: the same input gave two answers, or changed the "
            "state. Keep nothing on the class, in the module or in the state once `fit` has returned."
        )
    trial.cross_check(state)  # only now, since a memory would make any two calls differ


def _check_seed(plugin: Plugin) -> None:
    if _hash(_answer(exercise(plugin, "ordinary"))) != _hash(_answer(exercise(plugin, "ordinary"))):
        raise FailedCheck("two fits with the same seed differ. Take all chance from the seed that `fit` is given.")


def _check_saving(plugin: Plugin) -> None:
    trial = exercise(plugin, "ordinary")
    state = trial.fit()
    expected = _hash(trial.ask(state, trial.questions[0]))
    # Another fit in between shows whatever it keeps outside its state.
    exercise(plugin, "negative").fit()
    try:
        with TemporaryDirectory() as folder:
            save_state(path := Path(folder, "state.json"), state, 1)
            same = _hash(trial.ask(loaded := load_state(path)[0], trial.questions[0])) == expected
    except TypeError as error:
        raise FailedCheck(
            f"its state does not survive saving: {error}. Return arrays, lists, dicts and numbers."
        ) from error
    if not same:
        raise FailedCheck(
            "its answer changes once its state is saved and loaded. Put all that `fit` learns in the state."
        )
    _check_description(plugin, trial.learned(loaded))


def _check_look_ahead(plugin: Plugin) -> None:
    if isinstance(plugin, Scorer):
        trial = exercise(plugin, "ordinary")
        state = trial.fit()
        alone, together = (trial.ask(state, texts) for texts in trial.questions)
        if np.abs(alone - together[: len(alone)]).max() > SCORE_TOLERANCE:
            raise FailedCheck(
                "a text's score depends on the other texts, later ones among them. Score each on its own."
            )
    elif any(finding.stage for finding in _audited(plugin)):
        raise FailedCheck("altering the data after an origin changes its work before it. Use only what it is handed.")


def _audited(plugin: Plugin) -> list[Finding]:
    """The audit's findings on the smallest spec that uses the plugin."""
    spec = smallest_spec(plugin)
    periods = 40 + spec.model.earliest_origin(0) + spec.model.forecaster.fewest_examples(HORIZON)
    history = simulated_history(periods)
    target = history.target
    times = {"known_at": target.known_at, "day": target.dates, "stated": target.dates}
    news = pd.DataFrame(times | {"prompt": True, "text": "", "written": "", "source": "news"})
    news[score_column("score")] = np.sin(np.arange(periods))
    histories = {
        history.name: replace(history, news=news, curve=simulated_curve(target) if spec.data.has_curve else None)
    }
    spec = spec.model_copy(update={"backtest": Backtest(horizon=HORIZON, start=target.dates[-10].item())})
    return audit(Desk.of(spec, histories), histories, lambda alter: Desk.of(spec, alter(histories)), count=2)


def _check_odd_inputs(plugin: Plugin) -> None:
    for case, description in ODD_INPUTS.items():
        try:
            with np.errstate(all="ignore"):
                _check_shapes(plugin, case)
        except InputError:
            raise
        except Exception as error:
            raise FailedCheck(f"on {description}: {_advice(error)}") from error


ODD_INPUTS = {
    "short": "one step, from the shortest input that it allows (raise `history` or `fewest_examples` for more)",
    "constant": "constant input (guard each division by a spread)",
    "negative": "five steps, from input with negative values (take no logarithm or ratio of a price unguarded)",
    "empty": "no news, errors or quotes, unknown words or an empty group (give the neutral answer there)",
}


def _hash(value: Any) -> str:
    """A hash that is equal for equal inputs, states and answers."""

    def hashable(item: Any) -> Any:
        if is_dataclass(item):  # By its fields, since it may also keep what it has worked out from them.
            return {member.name: hashable(getattr(item, member.name)) for member in fields(item)}
        if isinstance(item, Mapping):
            return {str(key): hashable(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return list(map(hashable, item))
        numeric = isinstance(item, np.ndarray) and item.dtype.kind in "biuf"
        return item if numeric or is_estimator(item) else repr(item)

    return digest(hashable(value))


CHECKS: dict[str, Callable[[Plugin], None]] = {
    "unchanged inputs": _check_inputs_unchanged,
    "shapes and finite values": _check_shapes,
    "no global random state": _check_global_random_state,
    "no memory between calls": _check_no_memory,
    "the same result from the same seed": _check_seed,
    "state survives saving": _check_saving,
    "no look-ahead": _check_look_ahead,
    "short, constant, negative and empty input": _check_odd_inputs,
}
