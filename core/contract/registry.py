"""Finds plugins by name, and imports one only when it is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from pydantic import BeforeValidator, ValidationInfo
from ruamel.yaml import YAML

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.events import hookimpl, listeners, manager_of, notice
from freight.core.contract.stages import KINDS, STAGES, Plugin

P = TypeVar("P", bound=Plugin)


@dataclass(frozen=True)
class Entry:
    """A plugin on offer."""

    kind: str
    name: str
    target: str  # module:Class
    summary: str
    package: str

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f'there is no kind "{self.kind}". {suggest(self.kind, KINDS)}')


class _Manifest:
    """Offers the plugins of one registry.yaml."""

    def __init__(self, path: Path, package: str) -> None:
        self.entries = [
            Entry(kind, str(name), entry["class"], entry["summary"], package)
            for kind, plugins in YAML(typ="safe").load(path).items()
            for name, entry in plugins.items()
        ]

    @hookimpl
    def freight_plugins(self) -> Sequence[Entry]:
        return self.entries


def _provider(point: EntryPoint) -> object:
    """The entry point's manifest, found without importing it, or else its own hook implementations."""
    module = find_spec(point.module)
    if module and module.submodule_search_locations and not point.attr:
        folder = Path(next(iter(module.submodule_search_locations)))
        return _Manifest(folder / "registry.yaml", point.dist.name if point.dist else point.module)
    return point.load()


@cache
def installed() -> tuple[list[object], list[str]]:
    """Every installed package's hook implementations, and a sentence for each package that is broken."""
    providers, problems = [], []
    for point in entry_points(group="freight"):
        try:
            manager_of([provider := _provider(point)])
            providers.append(provider)
        except Exception as error:  # Whatever is wrong with one package, the others must work.
            problems.append(f'The plugin package "{point.value}" is broken and was left out: {error!r}')
    return providers, problems


def entries() -> list[Entry]:
    """Every plugin on offer, in the order of the stages."""
    providers, problems = installed()
    for problem in problems:
        notice(problem)
    found: dict[str, Entry] = {}
    for offer in manager_of([*providers, *listeners()]).hook.freight_plugins.get_hookimpls():
        try:
            offered = [Entry(**vars(entry)) for entry in offer.function()]  # type: ignore[attr-defined]
        except Exception as error:
            notice(f'The plugin package "{offer.plugin_name}" is broken and was left out: {error!r}')
            continue
        for entry in offered:
            if (twin := found.setdefault(entry.name, entry)) is not entry:
                raise InputError(
                    f'Two plugins are called "{entry.name}": {twin.target} from {twin.package}, and '
                    f"{entry.target} from {entry.package}. Rename or uninstall one."
                )
    return sorted(found.values(), key=lambda entry: (KINDS.index(entry.kind), entry.name))


def stage_of(name: str) -> type[Plugin]:
    kinds = {entry.name: entry.kind for entry in entries()}
    if name not in kinds:
        raise InputError(f'There is no plugin "{name}". {suggest(name, kinds)}')
    return STAGES[KINDS.index(kinds[name])]


def find(stage: type[P], name: str) -> type[P]:
    """The class of the named plugin. Raises ValueError."""
    known = {entry.name: entry for entry in entries()}
    entry = known.get(name)
    if entry is None or entry.kind != stage.kind:
        other = f" (it is a plugin of kind {entry.kind})" if entry else ""
        fitting = [entry.name for entry in known.values() if entry.kind == stage.kind]
        raise ValueError(f'there is no {stage.kind} "{name}"{other}. {suggest(name, fitting)}')
    try:
        found = resolve_name(entry.target)
    except Exception as error:
        raise ValueError(f'"{name}" from {entry.package} could not be imported: {error}') from error
    if not (isinstance(found, type) and issubclass(found, stage)):
        raise ValueError(f"{entry.target} from {entry.package} is no subclass of {stage.__name__}")
    if missing := found.__abstractmethods__:
        raise ValueError(f"{entry.target} from {entry.package} lacks the method {', '.join(sorted(missing))}")
    return found


def create(stage: type[P], given: Any, context: Any = None) -> P:
    """A plugin from its name, or from a mapping of `use` and its settings."""
    if isinstance(given, stage):
        return given.model_copy(update={"use": _name_of(given)})
    settings = {"use": given} if isinstance(given, str) else given
    if not isinstance(settings, dict) or not isinstance(settings.get("use"), str):
        raise ValueError(f"name the {stage.kind}, alone or as {{use: NAME, ...}} with its settings")
    return find(stage, settings["use"]).model_validate(settings, context=context)


def _name_of(plugin: Plugin) -> str:
    """A saved model and the cache know a plugin by its registered name, so an object must have one."""
    own = type(plugin)
    for entry in sorted(entries(), key=lambda entry: entry.name != plugin.use):
        likely = entry.name == plugin.use or entry.target.endswith(f":{own.__qualname__}")
        if likely and find(stage_of(entry.name), entry.name) is own:
            return entry.name
    raise ValueError(
        f"the class {own.__qualname__} is not registered, so its results could not be saved or told from another's. "
        "Put it in a package with `freight plugins new`, and name it here"
    )


def named(stage: type[Plugin]) -> BeforeValidator:
    """For a setting that holds a plugin: `Annotated[SerializeAsAny[Forecaster], named(Forecaster)]`."""

    def validate(given: Any, info: ValidationInfo) -> Plugin:
        return create(stage, given, info.context)

    return BeforeValidator(validate)
