"""The saved spec, with what may change from one morning to the next."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.runs.model import LoadedModel
from freight.core.spec.file import SpecFile, read_spec
from freight.core.spec.keys import Spec
from freight.core.spec.sources import DATE_KEYS, CovariateSource, CurveSource, FileSource, TargetSource
from freight.core.store.folder import source_of

Source = TypeVar("Source", TargetSource, CovariateSource, CurveSource)

WORDS = ("label", "unit")


def todays_spec(run: Path, model: LoadedModel, file: SpecFile, changes: Mapping[str, Any]) -> Spec:
    """Its covariates keep the order of the fit. Keys that need no new fit follow the spec's file as it is today."""
    spec, saved, edited = file.spec(), model.file.spec(), _edited(run)
    if saved.model.aggregators and spec.data.news and (fitted := _news_in_words(saved)) != _news_in_words(spec):
        raise InputError(f"the model was fitted on {fitted}. Keep to that, or run the spec again.", "data.news")
    if spec.model_copy(update={"data": saved.data, "report": saved.report}) != saved:
        key = next((key for key in changes if not key.startswith(("data.", "report"))), "data.news.cutoff")
        raise InputError(f"--set {key}: only the keys of `data` and `report` can change without a new run.")
    if set(spec.signals) != set(saved.signals) or (spec.model.aggregators and not spec.data.news):
        raise InputError(f"the model was fitted on the signals {', '.join(saved.signals) or 'none'}.", "data")
    if set(spec.data.targets_by_key) != set(saved.data.targets_by_key):
        raise InputError(f"the model was fitted on the targets {', '.join(model.series):.200}.", "data")
    as_run, in_the_file = _by_key(saved), _by_key(edited) if edited else {}
    set_before = {setting.partition("=")[0] for setting in model.saved.settings} | set(changes)

    def in_both(key: str) -> bool:
        return key in in_the_file and in_the_file[key].path == as_run[key].path

    def joined(source: Source, key: str) -> Source:
        written: list[FileSource] = [in_the_file[key]] if in_both(key) else []
        dates = {}  # Those of the run, of its spec's file and of this morning all count.
        for name in type(source).model_fields.keys() & DATE_KEYS:
            entries = (entry for version in (as_run[key], *written, source) for entry in getattr(version, name))
            dates[name] = tuple({str(entry): entry for entry in entries}.values())
        words = {name: getattr(version, name) for version in written for name in WORDS if getattr(version, name, None)}
        return source.model_copy(
            update=dates | {name: word for name, word in words.items() if f"data.{key}.{name}" not in changes}
        )

    def target(key: str) -> TargetSource:
        source, earlier = spec.data.targets_by_key[key], saved.data.targets_by_key[key]
        if (source.tracks, source.is_sum, bool(source.curve)) != (earlier.tracks, earlier.is_sum, bool(earlier.curve)):
            raise InputError(
                "adding or removing a curve or a `path`, or changing `tracks`, takes a new run.", f"data.{key}"
            )
        view_is_set = any(_overlap(setting, f"data.{key}.view") for setting in set_before)
        view = edited.data.targets_by_key[key].view if edited and in_both(key) and not view_is_set else source.view
        curve = source.curve and joined(source.curve, f"{key}.curve")
        return joined(source, key).model_copy(update={"curve": curve, "view": view})

    sources = {
        "target": saved.data.target and target("target"),
        "targets": {name: target(f"targets.{name}") for name in saved.data.targets},
        "covariates": {
            name: joined(spec.data.covariates[name], f"covariates.{name}") for name in saved.data.covariates
        },
        "news": spec.data.news if spec.model.aggregators else None,
    }
    report = {
        key: value for key, value in (edited.report if edited else ()) if not {"report", f"report.{key}"} & set_before
    }
    return spec.model_copy(
        update={"data": spec.data.model_copy(update=sources), "report": spec.report.model_copy(update=report)}
    )


def _by_key(spec: Spec) -> dict[str, FileSource]:
    """With the sums, which have a label too."""
    return spec.data.by_key() | spec.data.targets_by_key


def _overlap(key: str, other: str) -> bool:
    """Whether one of the dotted keys is the other, or lies under it."""
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")


def _news_in_words(spec: Spec) -> str:
    """Its sources and their columns of scores, as far as the signals depend on their names."""
    named, sources = spec.model.named_scores, spec.data.news_by_key.values()
    if len(sources) == 1 and not any(plugin.its_sources for plugin in spec.model.aggregators) and not named:
        return "one source of news with one score"
    columns = {source.called: ", ".join(sorted(named.intersection(source.scores))) for source in sources}
    return "the news " + " and ".join(f"{name} with {scores}" if scores else name for name, scores in columns.items())


def _edited(run: Path) -> Spec | None:
    """The run's spec as its file has it now, if that is still there. Its model plays no part."""
    if not (path := source_of(run)):
        return None
    try:
        file = read_spec(path)
        return SpecFile(path, {key: file.raw.get(key) for key in ("data", "report")}).spec()
    except InputError as error:
        notice(f"{path.name} cannot be read, so nothing that was changed in it since the run counts today.", str(error))
        return None
