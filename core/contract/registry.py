"""Finds plugins by name, and imports one only when it is used."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from pluggy import HookImpl
from pydantic import BaseModel
from ruamel.yaml import YAML

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.events import hookimpl, implementations, manager_of, notice
from freight.core.contract.stages import KINDS, Aggregator, Metric, Plugin

BUILT_IN = "freight-forecast"  # the package of the built-in plugins
DISPLACED = "built-in-"  # goes before the name of a built-in whose own has been taken
P = TypeVar("P", bound=Plugin)

unpackaged: dict[str, type[Plugin]] = {}
"""By name, the classes that no package offers, such as a notebook's. Only this process knows them."""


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
            provider = _provider(point)
            manager_of([provider])  # pluggy refuses a hook that has the wrong arguments.
            providers.append(provider)
        except Exception as error:  # Whatever is wrong with one package, the others must work.
            problems.append(f'The plugin package "{point.value}" is broken and was left out: {error!r}')
    return providers, problems


@cache
def _installed_offers() -> list[HookImpl]:
    return manager_of(installed()[0]).hook.freight_plugins.get_hookimpls()


def entries() -> list[Entry]:
    """Every plugin on offer, in the order of the stages. A built-in may share its name with one of another kind."""
    for problem in installed()[1]:
        notice(problem)
    found: dict[tuple[bool, str], Entry] = {}  # by whether it is built in, and its name
    # During a command, the installed packages are among the listeners too.
    offers = {id(offer.plugin): offer for offer in (*_installed_offers(), *implementations("freight_plugins"))}
    for offer in offers.values():
        try:
            offered = [Entry(**vars(entry)) for entry in offer.function()]  # type: ignore[attr-defined]
        except Exception as error:
            notice(f'The plugin package "{offer.plugin_name}" is broken and was left out: {error!r}')
            continue
        for entry in offered:
            if (twin := found.setdefault((entry.package == BUILT_IN, entry.name), entry)) is not entry:
                raise InputError(
                    f'Two plugins are called "{entry.name}": {twin.target} from {twin.package}, and '
                    f"{entry.target} from {entry.package}. Rename or uninstall one."
                )
    # Or a new built-in would break the specs of those who had taken its name.
    for entry in [entry for (is_built_in, _), entry in found.items() if not is_built_in]:
        if (built_in := found.get((True, entry.name))) and built_in.kind == entry.kind:
            found[True, entry.name] = replace(built_in, name=DISPLACED + entry.name)
            notice(
                f'The {entry.kind} "{entry.name}" from {entry.package} takes the place of the built-in one, '
                f'which is now "{DISPLACED}{entry.name}".'
            )
    return sorted(found.values(), key=lambda entry: (list(KINDS).index(entry.kind), entry.name))


def built_in_name(name: str) -> str:
    """The name under which that built-in is on offer."""
    return DISPLACED + name if DISPLACED + name in _kinds() else name


def packages_of(value: Any) -> dict[str, str]:
    """By the name of each plugin in a model, the package that offers it."""
    offered = {(entry.kind, entry.name): entry.package for entry in entries()}
    return {plugin.use: offered.get((plugin.kind, plugin.use), "") for plugin in plugins_in(value)}


def _kinds() -> dict[str, str]:
    """The kind of every plugin that this process knows, by its name."""
    return {name: plugin_class.kind for name, plugin_class in unpackaged.items()} | {
        entry.name: entry.kind for entry in sorted(entries(), key=lambda entry: entry.package != BUILT_IN)
    }


def stage_of(name: str) -> type[Plugin]:
    kinds = _kinds()
    if name not in kinds:
        raise InputError(f'There is no plugin "{name}". {suggest(name, kinds)}')
    return KINDS[kinds[name]]


def find(stage: type[P], name: str) -> type[P]:
    """The class of the named plugin. Raises ValueError."""
    offered = {entry.name: entry for entry in entries() if entry.kind == stage.kind}
    if not (entry := offered.get(name)):
        if (plugin_class := unpackaged.get(name)) and issubclass(plugin_class, stage):
            return plugin_class
        other = f" (it is a plugin of kind {kind})" if (kind := _kinds().get(name)) else ""
        raise ValueError(f'there is no {stage.kind} "{name}"{other}. {suggest(name, offered)}')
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
    """A plugin from its name, from a mapping of `use` and its settings, or from an object."""
    given = as_in_a_spec(given) if isinstance(given, Plugin) else given
    settings = {"use": given} if isinstance(given, str) else given
    if isinstance(settings, dict) and not (settings.get("use") or stage.__abstractmethods__ or stage in KINDS.values()):
        settings = settings | {"use": name_of(stage)}  # A setting that takes one class only need not name it.
    if not isinstance(settings, dict) or not isinstance(settings.get("use"), str):
        raise ValueError(f"name the {stage.kind}, alone or as {{use: NAME, ...}} with its settings")
    if (context or {}).get("saved") and settings["use"] not in _kinds():
        raise ValueError(
            f'the run was saved with the {stage.kind} "{settings["use"]}", which is not installed here. Install its '
            "package. If it was defined in a notebook or a script, only the process that made the run knows it: put "
            "it in a package with `freight plugins new`, and run the spec again"
        )
    return find(stage, settings["use"]).model_validate(settings, context=context)


def as_in_a_spec(plugin: Plugin) -> str | dict[str, Any]:
    """An object as a spec would name it. Raises ValueError unless the same plugin can be made from that."""
    plugin_class = type(plugin)
    try:
        settings = plugin.model_dump(mode="json", exclude_unset=True, exclude={"use"})
        remade = plugin_class.model_validate(settings)
    except ValueError as error:
        raise ValueError(
            f"the settings of {plugin_class.__name__} cannot be written in a spec, so its run could not be saved. "
            "Give it only numbers, texts, lists and other plugins as settings, and build anything else in `fit`. "
            f"({error})"
        ) from error
    for key in (*plugin.model_fields_set - {"use"}, *(plugin.__pydantic_private__ or ())):
        value, again = getattr(plugin, key), getattr(remade, key, None)
        if (value is None) != (again is None) or (isinstance(value, int | float | str) and again != value):
            raise ValueError(f"{plugin_class.__name__}.{key} would be lost in a saved run. Make it an ordinary setting")
    name = name_of(plugin_class, plugin.use)
    if isinstance(plugin, Aggregator | Metric) and not plugin.name and unpackaged.get(name) is plugin_class:
        # Its signal or its column keeps this name when the class is defined again.
        settings["name"] = plugin.use or plugin_class.__name__
    return {"use": name, **settings} if settings else name


def name_of(plugin_class: type[Plugin], wanted: str = "") -> str:
    """The name under which a package offers the class, or else a new one that lasts as long as this process.

    A name never passes to another class, so an earlier run goes on with the code that fitted it: a class that is
    defined again becomes Drift-2.
    """
    offered = entries()
    for entry in sorted(offered, key=lambda entry: entry.name != wanted):
        if entry.name == wanted or entry.target.endswith(f":{plugin_class.__qualname__}"):
            with suppress(ValueError):  # Another package's class of the same name may be broken.
                if find(stage_of(entry.name), entry.name) is plugin_class:
                    return entry.name
    if missing := plugin_class.__abstractmethods__:
        raise ValueError(f"{plugin_class.__name__} lacks the method {', '.join(sorted(missing))}")
    stem, taken = wanted or plugin_class.__name__, {entry.name for entry in offered}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(
        name for name in names if name not in taken and unpackaged.setdefault(name, plugin_class) is plugin_class
    )


def is_unpackaged(plugin: Plugin) -> bool:
    return unpackaged.get(plugin.use) is type(plugin)


def plugins_by_key(value: Any, *keys: object) -> Iterator[tuple[str, Plugin]]:
    """The outermost plugins in a model or a setting, each after its dotted key."""
    if isinstance(value, Plugin):
        yield ".".join(map(str, keys)), value
    elif isinstance(value, BaseModel | Mapping | list | tuple):
        for key, item in enumerate(value) if isinstance(value, list | tuple) else dict(value).items():
            yield from plugins_by_key(item, *keys, key)


def plugins_in(value: Any) -> Iterator[Plugin]:
    """Every plugin in a model or a setting, each before its own members."""
    for _, plugin in plugins_by_key(value):
        yield from (plugin, *plugins_in(dict(plugin)))
