"""From files, columns and curves to a spec's targets."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from freight.core.commands.init.names import (
    TAKEN,
    column_labels,
    file_labels,
    spec_name,
    stem_of,
    target_names,
    words_of,
)
from freight.core.contract.errors import InputError, suggest
from freight.core.contract.text import caseless
from freight.core.sources.curves.read import curve_table
from freight.core.sources.prices import price_table, wanted_rows
from freight.core.spec.file import validated
from freight.core.spec.location import Location
from freight.core.spec.sources import CurveSource, TargetSource
from freight.core.spec.template import Source, location_of


def as_list(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def named_targets(prices: Source, curve: Source) -> tuple[str, dict[str, Source]]:
    """The spec's name, and by name a target for each column of each file."""
    paths, columns = as_list(prices["path"]), as_list(prices.get("value"))
    files = [location_of(path) for path in paths]
    for given in (files, columns):
        if twice := [argument for place, argument in enumerate(given) if argument in given[:place]]:
            raise InputError(f"{twice[0]} is given twice. Give each file and each column once.")
    stems = file_labels(files) if len(files) > 1 else ["" if columns else stem_of(files[0])]
    dotted = [key for key in prices if "." in key]
    shared = {key: given for key, given in prices.items() if key not in dotted}
    labelled = [(stem, shared | {"path": path}) for path, stem in zip(paths, stems, strict=True)]
    if columns:
        labelled = [
            (f"{stem} {label}" if columns[1:] or not stem else stem, source | {"value": column})
            for (stem, source), (column, label) in product(labelled, zip(columns, column_labels(columns), strict=True))
        ]
    if prices.get("series"):
        labelled = _series_apart_if_needed(labelled, curve, {key.partition(".")[0] for key in dotted})
    targets = dict(zip(target_names([label for label, _ in labelled]), (entry for _, entry in labelled), strict=True))
    for name, path in _curves_by_target(curve, list(targets)).items():
        targets[name] = targets[name] | {"curve": curve | {"path": path}}
    for key in dotted:
        targets = _with_dotted_key(targets, key, prices[key])
    parts = stems if files[1:] else [Path(files[0].name).stem]
    parts = [*parts, str(prices["sheet"])] if prices.get("sheet") else parts
    return spec_name([*parts, *(column_labels(columns) if columns[1:] else columns)]), targets


def _with_dotted_key(targets: dict[str, Source], key: str, value: object) -> dict[str, Source]:
    """A key that begins with a target's name is that target's alone. Others, such as where.route, are for all."""

    def changed(source: Source, parts: list[str]) -> Source:
        inner = earlier if isinstance(earlier := source.get(parts[0]), dict) else {}
        if parts == ["curve"]:
            return source | {"curve": inner | (value if isinstance(value, dict) else {"path": value})}
        return source | {parts[0]: changed(inner, parts[1:]) if parts[1:] else value}

    first, *rest = key.split(".")
    if first in targets:
        return targets | {first: changed(targets[first], rest)}
    if first not in TargetSource.model_fields:
        raise InputError(f'--set {key}: there is no target "{first}". {suggest(first, targets)}')
    return {name: changed(source, [first, *rest]) for name, source in targets.items()}


def _series_apart_if_needed(
    labelled: list[tuple[str, Source]], curve: Source, singled_out: set[str]
) -> list[tuple[str, Source]]:
    """A long table stays one entry, unless its series need other names, or have curves or keys of their own."""
    apart = []
    for label, source in labelled:
        checked = validated(source, TargetSource.model_validate, "init")
        rest = {key: given for key, given in source.items() if key != "series"}
        for name in wanted_rows(price_table(checked), checked).split(source["series"]):
            where = checked.where | {source["series"]: name}
            apart.append((f"{name} {label}" if labelled[1:] else name, rest | {"where": where}))
    if labelled[1:] or any(name in TAKEN for name, _ in apart) or singled_out - set(TargetSource.model_fields):
        return apart
    return labelled if _curve_suits_long_table(curve, labelled[0][1]["series"]) else apart


def _curve_suits_long_table(curve: Source, column: str) -> bool:
    """Whether there is no curve, or one that names its rows' series too."""
    if not (paths := as_list(curve.get("path"))):
        return True
    if paths[1:] or _name_and_path(paths[0])[0]:
        return False
    source = validated(curve | {"path": paths[0]}, CurveSource.model_validate, "--curve")
    return bool(source.series or curve_table(source).matches(column))


def _curves_by_target(curve: Source, names: list[str]) -> dict[str, str]:
    """A curve is for the target that it is given to, or that its file is named after, or that stands in its place."""
    given = [_name_and_path(argument) for argument in as_list(curve.get("path"))]
    if curve and not given:
        raise InputError("There is a key for a curve, but no curve. Give its file with --curve.")
    if len(given) == 1 and not given[0][0] and (len(names) == 1 or curve.get("series")):
        return dict.fromkeys(names, given[0][1])
    owners = [_target_called(name, names) if name else _target_in(location_of(path), names) for name, path in given]
    if len(given) == len(names) and all(owner in (None, name) for owner, name in zip(owners, names, strict=True)):
        owners = list(names)
    curves: dict[str, str] = {}
    for owner, (_, path) in zip(owners, given, strict=True):
        location = location_of(path)
        if owner in curves or len(given) > len(names):
            other = f"{location_of(curves[owner])} and {location} are both for {owner}" if owner in curves else None
            raise InputError(
                f"{other or 'There are more curves than targets'}, and a target has only one curve. Give each as "
                f"--curve NAME=FILE, where NAME is one of: {', '.join(names):.300}."
            )
        if owner is None:
            shown = location if location.is_url else path
            raise InputError(
                f"Which target is {shown} the curve of? Write --curve NAME={shown}, where NAME is one of: "
                f"{', '.join(names):.300}."
            )
        curves[owner] = path
    return curves


def _name_and_path(given: str) -> tuple[str, str]:
    """The = in a URL or in a file's own name follows no target's name."""
    named = re.fullmatch(r"([^=/\\:?$]+)=(.+)", given)
    return (named[1], named[2]) if named and not Path(given).exists() else ("", given)


def _target_called(name: str, names: list[str]) -> str:
    if found := [target for target in names if words_of(caseless(target)) == words_of(caseless(name))]:
        return found[0]
    raise InputError(f'--curve {name}=...: there is no target "{name}". Choose from: {", ".join(names):.300}.')


def _target_in(location: Location, names: list[str]) -> str | None:
    """The one target whose name is in the file's, or else in its folder's. panamax_4tc goes before panamax."""
    words = {name: set(words_of(caseless(name))) for name in names}
    for text in (stem_of(location), f"{Path(str(location)).parent.name} {stem_of(location)}"):
        found = [name for name in names if words[name] <= set(words_of(caseless(text)))]
        if len(fullest := [name for name in found if not any(words[name] < words[other] for other in found)]) == 1:
            return fullest[0]
    return None
