"""The arms of an ablation, each a changed copy of the spec."""

from typing import Any

from freight.core.contract.addresses import REDACTED
from freight.core.contract.errors import InputError
from freight.core.contract.stages import Aggregator
from freight.core.contract.views import VIEW
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile, written_settings
from freight.core.spec.keys import AblationSettings, Model, Spec, combinations
from freight.core.spec.scores import scorers_of
from freight.core.spec.sources import SeriesSource

BASE = "base"


def at_each_horizon(file: SpecFile, spec: Spec) -> list[SpecFile]:
    horizons = sorted(set(spec.ablation.horizons if spec.ablation else ()))
    return [file.changed({"backtest.horizon": horizon}, file.where("ablation.horizons")) for horizon in horizons] or [
        file
    ]


def variants_of(file: SpecFile, spec: Spec) -> dict[str, SpecFile]:
    """The variants by name, the spec itself first. Every one has been checked, and has the same task."""
    ablation = spec.ablation or AblationSettings()
    arms = [(name, changes, f"ablation.variants.{name}") for name, changes in ablation.variants.items()]
    for number, changes in enumerate(combinations(ablation.grid), start=1):
        name = label(changes)  # Two addresses may differ only in what is redacted.
        arms.append((f"{name} ({number})" if REDACTED in name else name, changes, "ablation.grid"))
    if ablation.placebo:
        if not (spec.model.aggregators and spec.data.news):
            raise InputError("a placebo shifts the news, and no aggregator reads any.", "ablation.placebo")
        late = {f"data.{key}.delay": news.delay + ablation.placebo_days for key, news in spec.data.news_by_key.items()}
        arms.append(("placebo", late, "ablation.placebo"))
    variants = {BASE: file}
    for name, changes, key in arms:
        if name in variants or name in spec.baselines or (name == VIEW and spec.backtest.contracts):
            raise InputError(f'the name "{name}" is taken. Give the variant another.', key)
        place = f'{file.where(key)}: variant "{name}"'
        variants[name] = file.changed({**_tuning_left(spec, changes), **changes}, place)
        try:
            variant = checked_spec(variants[name])
        except InputError as error:
            if place in map(variants[name].where, error.placed):
                raise
            raise InputError(f'{error}\nThis is in the variant "{name}".') from error
        if _task(variant) != _task(spec):
            raise InputError(
                "a variant must forecast the same values from the same origins, so it cannot change the target, "
                "the horizon, the origins or interpolation. List several targets in data.targets, and several "
                "horizons in ablation.horizons.",
                key,
            )
        if _yardsticks(variant) != _yardsticks(spec):
            same = "the same baselines and metrics, contracts and levels"
            raise InputError(f"all variants have {same}. Set them in `backtest`.", key)
        if variant.seed != spec.seed:
            raise InputError("list seeds in ablation.seeds, where every variant gets them.", key)
    return variants


def label(changes: dict[str, Any]) -> str:
    """The changes, as --set would write them."""
    return ", ".join(written_settings(changes))


def _tuning_left(spec: Spec, changes: dict[str, Any]) -> dict[str, Any]:
    """A variant tunes only the keys that it has not itself set, replaced or removed."""
    if not spec.tuning:
        return {}
    taken = [f"{key.removesuffix('.use')}." for key in changes]
    grid = {
        key: values
        for key, values in spec.tuning.grid.items()
        if not any(f"{key}.".startswith(other) or other.startswith(f"{key}.") for other in taken)
    }
    return {"tuning": spec.tuning.model_dump() | {"grid": grid} if grid else None}


def nested(small: Spec, large: Spec) -> bool:
    """Whether the second is the first with stages or signals added."""
    return _ingredients(small) < _ingredients(large)


def optional_stages(spec: Spec) -> tuple[str, ...]:
    """Those that it has, and its covariates, such as "splitter" and "aggregator csi"."""
    model = spec.model
    kinds = (kind for kind, field in Model.model_fields.items() if field.default is None and getattr(model, kind))
    aggregators = (f"aggregator {aggregator.signal}" for aggregator in model.aggregators)
    scorers = (f"scorer {scorer.scorer_name}" for _, scorer in scorers_of(spec) if model.scorers)
    return (*scorers, *kinds, *aggregators, *(f"covariate {name}" for name in spec.data.covariates))


def substance(spec: Spec) -> str:
    """Two tuned variants with the same share their points, though an idle splitter may shuffle one's channels."""
    model = spec.model.model_copy(update={"splitter": None}) if spec.model.splits_in_vain else spec.model
    return spec.model_copy(update={"model": model}).model_dump_json(
        include={"data": True, "model": set(dict(model)) - {"calibrator"}, "backtest": True, "seed": True}
    )


def _task(spec: Spec) -> object:
    """What every variant must share with the spec."""
    origins = spec.backtest.model_dump(include={"horizon", "start", "test", "skip", "end"})
    series = set(SeriesSource.model_fields) | {"series", "average"}  # A curve and an index's `tracks` are the model's.
    targets = {
        key: source.tracks if source.is_sum else source.model_dump(include=series)
        for key, source in spec.data.targets_by_key.items()
    }
    return targets, origins, "interpolate" in spec.backtest.hindsight


def _yardsticks(spec: Spec) -> object:
    return spec.backtest.model_dump(include={"baselines", "metrics", "levels"}), set(spec.backtest.contracts)


def _ingredients(spec: Spec) -> set[str]:
    model, data = spec.model, spec.data
    # A forecaster's settings for one signal come and go with that signal.
    forecaster = {
        key: {name: inner for name, inner in value.items() if name not in spec.signals}
        if isinstance(value, dict)
        else value
        for key, value in model.forecaster
    }
    stages = (model.decomposer, model.regrouper, model.splitter, model.fusion, forecaster, spec.backtest)
    signals = [_behind_the_signal(spec, aggregator) for aggregator in model.aggregators]
    curves = [(key, source.curve) for key, source in data.targets_by_key.items() if source.curve]
    ties = ("tracks", {key: (source.tracks, source.include) for key, source in data.targets_by_key.items()})
    return {repr(part) for part in (*stages, *signals, *data.covariates.items(), *curves, ties) if part}


def _behind_the_signal(spec: Spec, aggregator: Aggregator) -> object:
    """All that makes it what it is. Its name is none of that, nor whether its score has to be named."""
    settings = aggregator.model_dump(exclude={"name", "its_scores"})
    news = [source for source in spec.sources.news_by_key.values() if aggregator.reads_source(source.called)]
    scorers = [(spec.model.scorers_by_key[key], one) for key, one in scorers_of(spec) if aggregator.reads_scorer(one)]
    only = [name for _, scorer in scorers for name in scorer.score_names]
    only += [name for source in news for name in source.scores]
    scores = list(aggregator.its_scores) or only[: aggregator.needs_scores]
    return settings, scores, news, scorers, bool(scorers) and spec.data.labels
