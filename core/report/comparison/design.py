"""Says what an ablation compared and how, so that its results can be read without the spec."""

from collections.abc import Mapping, Sequence

from freight.core.engine.desk import Desk
from freight.core.evaluation.formatting import listed
from freight.core.history.history import UNNAMED
from freight.core.report.outlook import stages_in_words
from freight.core.report.verdict import about_baselines, skipped
from freight.core.spec.file import SpecFile, written_settings
from freight.core.spec.keys import Backtest, Model
from freight.core.spec.sources import CovariateSource, CurveSource, NewsSource
from freight.core.spec.variants import BASE

MOST_NAMED = 24  # targets


def design(desk: Desk, variants: Mapping[str, SpecFile], seeds: Sequence[int]) -> list[str]:
    """A paragraph on the base's data, one on the backtest, and one for each variant."""
    base, default = variants[BASE], Model()
    seeded = f"The seeds are {listed(list(map(str, seeds)))}." if len(seeds) > 1 else f"The seed is {seeds[0]}."
    baselines = about_baselines(base.spec().backtest.rivals)
    fitting = _fitting(base.spec().backtest)
    lines = [_data(desk), f"{fitting} {seeded} {baselines} Settings that are not named have their defaults."]
    for name, variant in variants.items():
        spec = variant.spec()
        changed = {kind for kind, plugins in spec.model if plugins != getattr(default, kind)}
        stages = spec.model.model_dump(mode="json", include=changed, exclude_defaults=True)
        stages.setdefault("forecaster", {"use": spec.model.forecaster.use})
        said = "; ".join(f"{kind.removesuffix('s')} {words}" for kind, words in stages_in_words(stages))
        sentences = [f"The model {name} has {said}."]
        if spec.tuning:
            sentences.append(f"It tunes {listed(list(spec.tuning.grid))}.")
        if changes := _other_changes(variant, base):
            sentences.append(f"It also sets {listed(changes)}.")
        lines.append(" ".join(sentences))
    return lines


def _data(desk: Desk) -> str:
    """Files go by their names alone, since a paper is sent to others."""
    sentences = []
    for target in list(desk.targets.values())[:MOST_NAMED]:
        series, source = target.series, target.source
        name = source.label or (series.name if target.name == UNNAMED else target.name)
        unit = f", in {source.unit}," if source.unit else ""
        sentences.append(
            f"The series {name}{unit} has {len(series):,} {series.frequency} values, from {series.dates[0]} to "
            f"{series.dates[-1]}" + ("." if source.is_sum or name == source.path.name else f", in {source.path.name}.")
        )
    if len(desk.targets) > MOST_NAMED:
        sentences.append(f"The tables name all {len(desk.targets):,} series.")
    sources = [source for key, source in desk.spec.data.by_key().items() if not key.endswith(".view")]
    kinds = {NewsSource: "news is", CurveSource: "forward quotes are", CovariateSource: "covariates are"}
    for kind, words in kinds.items():
        if files := dict.fromkeys(source.path.name for source in sources if isinstance(source, kind)):
            sentences.append(f"The {words} from {listed(list(files))}.")
    return " ".join(sentences)


def _other_changes(variant: SpecFile, base: SpecFile) -> list[str]:
    """Those of the data and the backtest. A value that may be a path stays out, since a paper is sent to others."""
    changes = []
    for key, value in variant.settings.items():
        is_its_own = variant.changes[key] != base.changes.get(key)
        if is_its_own and key.startswith("backtest"):
            changes += written_settings({key: value})
        elif is_its_own and key.startswith("data"):
            has_path = any(mark in str(value) for mark in "/\\\n")  # A DataFrame takes several lines.
            changes += [key] if has_path else written_settings({key: value})
    return changes


def _fitting(backtest: Backtest) -> str:
    when = "once, at the first origin" if backtest.refit == "never" else f"anew every {backtest.refit:,} origins"
    periods = f"the newest {backtest.window:,}" if backtest.window else "all"
    fitting = f"Unless it says otherwise, a model is fitted {when}, on {periods} periods up to then."
    return f"{fitting} {skipped(backtest.skip)}".strip()
