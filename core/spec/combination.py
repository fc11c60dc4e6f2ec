"""Refuses a spec whose stages cannot work together, and points out what in it does nothing."""

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import plugins_by_key, plugins_in
from freight.core.contract.stages import Aggregator, Forecaster, Fusion, Layout, Plugin, Scorer
from freight.core.contract.views import CURVE, VIEW
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.spec.scores import check_scores, scorers_of

SEE_THE_LIST = "`freight plugins list` shows them all."
RESERVED = ("date", "target")
MOST_NESTED, MOST_MEMBERS = 6, 100  # of the plugins that make up one stage, with itself
MOST_PATH_STEPS = 100_000  # the targets times their steps. A run holds all their paths at once, at 8 kB a step.


def checked_spec(file: SpecFile) -> Spec:
    with file.locating():
        spec = file.spec()
        check_scorer(spec)
        check_size_of_paths(len(spec.data.targets_by_key), spec.backtest.horizon or 1)
        _check_nesting(spec)
        _check_curves(spec)
        _check_signals(spec)
        _check_groups(spec)
        _check_plugins(spec)
        _check_baselines(spec)
        _check_tuning(spec)
    return spec


def check_scorer(spec: Spec) -> None:
    if spec.model.aggregators and not spec.data.news and not spec.model.scorers_by_key:
        raise InputError("an aggregator needs headlines. Set data.news, or remove it.", "model.aggregators")
    for key, scorer in spec.model.scorers_by_key.items():
        if not spec.data.news:
            raise InputError("a scorer needs headlines. Set data.news, or remove it.", key)
        if isinstance(scorer, Scorer) and scorer.learns and not spec.data.labels:
            raise InputError(f'"{scorer.use}" learns from labelled texts. Set data.labels.', key)
    check_scores(spec)


class TooManyPathsError(InputError):
    """It is no one target's fault, so the others need not be read."""


def check_size_of_paths(targets: int, steps: int) -> None:
    """`steps` are those of any one target. So the first file that is read settles it, and the refusal is quick."""
    if targets * steps > MOST_PATH_STEPS:
        raise TooManyPathsError(
            f"the sample paths of {targets:,} targets with up to {steps:,} steps make {targets * steps:,}, and the "
            f"limit is {MOST_PATH_STEPS:,}. Shorten the horizon, remove the furthest contracts, or divide the targets "
            "between several specs.",
            "backtest",
        )


def _check_nesting(spec: Spec) -> None:
    """Each level multiplies the fits by its folds."""
    for key, plugin in plugins_by_key({"model": spec.model, "backtest.baselines": spec.backtest.baselines}):
        if (depth := _depth(plugin)) > MOST_NESTED:
            raise InputError(
                f"its plugins are nested {depth} deep, and the limit is {MOST_NESTED}. Remove a level.", key
            )
        if (count := len(list(plugins_in(plugin)))) > MOST_MEMBERS:
            raise InputError(f"it is made of {count:,} plugins, and the limit is {MOST_MEMBERS}. Remove some.", key)


def _depth(plugin: Plugin) -> int:
    return 1 + max((_depth(member) for _, member in plugins_by_key(dict(plugin))), default=0)


def _check_curves(spec: Spec) -> None:
    if spec.backtest.contracts and VIEW in (spec.name, *spec.baselines):
        raise InputError(f"\"{VIEW}\" is what the contracts' tables call a desk's view. Choose another name.", "name")
    for key, source in spec.data.targets_by_key.items():
        if CURVE in spec.model.forecaster.reads and not (source.curve or source.tracks):
            raise InputError(
                f'the forecaster "{spec.model.forecaster.use}" needs forward quotes. Set `curve` here.', f"data.{key}"
            )


def _check_signals(spec: Spec) -> None:
    model = spec.model
    taken = (*RESERVED, CURVE) if spec.data.has_curve else RESERVED
    for name in spec.signals:
        if name in taken or spec.signals.count(name) > 1:
            key = "data.covariates" if name in spec.data.covariates else "model.aggregators"
            raise InputError(f'the name "{name}" is taken. Give the signal another, with `name`.', key)
    if model.fusion and not spec.signals:
        raise InputError(
            "there is no signal to fuse. Add an aggregator, a covariate or a curve, or remove it.", "model.fusion"
        )
    if model.aggregators or spec.data.covariates or model.fusion:  # A curve is a baseline, whoever reads it.
        if not model.fusion:
            needed, key = "signals", "model.aggregators" if model.aggregators else "data.covariates"
        else:
            needed, key = "gates" if model.fusion.gates else "groups", "model.fusion"
        _require_reading(spec, needed, key)


def _check_groups(spec: Spec) -> None:
    model = spec.model
    if not model.decomposer:
        if "decompose" in spec.backtest.hindsight:
            raise InputError("there is no decomposer to see the future. Set one, or remove this.", "backtest.hindsight")
        for kind in ("regrouper", "splitter"):
            if getattr(model, kind):
                raise InputError(f"a {kind} works on modes. Set model.decomposer, or remove it.", f"model.{kind}")
        return
    if not model.forecaster.reads & {"groups", "components"}:
        raise InputError(
            f'the forecaster "{model.forecaster.use}" cannot use a decomposition. Remove `decomposer`, or wrap the '
            f"forecaster in one that forecasts each component. {SEE_THE_LIST}",
            "model.decomposer",
        )
    if model.decomposer.window < model.history:
        raise InputError(
            f"its window of {model.decomposer.window} periods is shorter than the {model.history} that the "
            "forecaster looks back. Lengthen the window.",
            "model.decomposer",
        )


def _require_reading(spec: Spec, needed: str, key: str) -> None:
    forecaster = spec.model.forecaster
    if needed not in forecaster.reads:
        unused = {"gates": "has no gate", "groups": "cannot use channels", "signals": "cannot use signals"}[needed]
        inside = "inside " if any(plugins_by_key(dict(forecaster))) else ""
        raise InputError(
            f'the forecaster {inside}"{forecaster.use}" {unused}, so this would do nothing. '
            f"Remove it, or choose another forecaster. {SEE_THE_LIST}",
            key,
        )


def _check_plugins(spec: Spec) -> None:
    model = spec.model
    aside = not model.fusion or model.fusion.gates
    for key, plugin in plugins_by_key({"model": model, "backtest.metrics": spec.backtest.metrics}):
        layout = Layout(
            signals=spec.signals if aside or plugin is not model.forecaster else (),
            decomposed=model.decomposer is not None,
            modes=model.decomposer.count if model.decomposer else None,
            groups=model.group_names,
        )
        _check_plugin(plugin, layout, key)


def _check_baselines(spec: Spec) -> None:
    for place, baseline in enumerate(spec.backtest.baselines):
        key = f"backtest.baselines.{place}"
        if baseline.reads & {CURVE, "components"}:
            raise InputError(
                f'a baseline sees the target alone, and "{baseline.use}" needs more. Test it as a variant of an '
                "ablation.",
                key,
            )
        _check_plugin(baseline, Layout(signals=(), decomposed=False, modes=None), key)


def _check_tuning(spec: Spec) -> None:
    if spec.tuning and any(key.startswith("model.calibrator") for key in spec.tuning.grid):
        raise InputError(
            "tuning judges the points, which no calibrator changes. Compare calibrators in an ablation.", "tuning.grid"
        )


def _check_plugin(plugin: Plugin, layout: Layout, key: str) -> None:
    """And each plugin inside it, under its own key."""
    if (
        isinstance(plugin, Forecaster | Fusion)
        and plugin.tells_groups_apart
        and len(layout.groups) > plugin.most_groups
    ):
        raise InputError(
            f'the {plugin.kind} "{plugin.use}" knows only {plugin.most_groups} groups, and the splitter makes '
            f"{len(layout.groups)}. Let it make fewer, or choose another {plugin.kind}.",
            key,
        )
    try:
        plugin.check(layout)
    except ValueError as error:
        raise InputError(str(error), key) from error
    for inner_key, inner in plugins_by_key(dict(plugin), key):
        if isinstance(inner, Aggregator) and (
            inner.its_sources or inner.its_scores or inner.its_keywords or inner.its_weights
        ):
            raise InputError(
                f'it reads what "{plugin.use}" hands it. Set `news`, `score`, `include` and `weight` there.', inner_key
            )
        _check_plugin(inner, plugin.layout_for(inner, layout), inner_key)


def point_out_idle_splitter(spec: Spec) -> None:
    """It is no error, since a run's table of components still shows the groups."""
    if spec.model.splits_in_vain:
        notice(
            f'The splitter is idle: the forecaster "{spec.model.forecaster.use}" does not tell its groups apart. '
            f"Remove it, or choose one that treats each group in its own way. {SEE_THE_LIST}"
        )


def point_out_unused(spec: Spec) -> None:
    """Files that nothing reads are no error: an ablation takes stages away and leaves the data."""
    model, news = spec.model, spec.data.news_by_key
    point_out_idle_splitter(spec)
    for source in news.values():
        if not any(aggregator.reads_source(source.called) for aggregator in model.aggregators):
            named = f' "{source.called}"' if len(news) > 1 else ""
            notice(f"No aggregator uses the news{named}, so it plays no part in the forecast.")
    for _, scorer in scorers_of(spec) if model.aggregators else ():
        if not model.reads_scorer(scorer):
            notice(f'No aggregator uses its scores, so the scorer "{scorer.scorer_name}" was not run.')
    if spec.scores_headlines and spec.sources is not spec.data:
        notice(f'The scorer\'s scores take the place of the column "{news["news"].score}".')
    if not model.aggregators and any(source.include for source in spec.data.targets_by_key.values()):
        notice("No aggregator reads headlines, so a target's `include` plays no part.")
    if spec.data.has_curve and not spec.backtest.contracts:
        notice("To test the forecast against the quotes themselves, set backtest.contracts, such as [M+0, M+1].")
    if any(source.view for source in spec.data.targets_by_key.values()) and not spec.backtest.contracts:
        notice("To score the view, set backtest.contracts, such as [M+0, M+1].")
    if spec.data.labels and not any(isinstance(one, Scorer) and one.learns for one in model.scorers_by_key.values()):
        notice("No scorer learns from the labels, so they play no part in the forecast.")
