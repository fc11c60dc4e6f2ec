"""Writes the pages of docs/reference that are made from the code. `make docs` runs it."""

import ast
import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from typer.main import get_command

from freight import core
from freight.cli.app import app
from freight.core.commands.compare import sides
from freight.core.contract.events import Hooks
from freight.core.contract.registry import BUILT_IN
from freight.core.contract.settings import Settings
from freight.core.kit.reference import setting_rows
from freight.core.kit.schema import loadable
from freight.core.sources import asking, cells, download, feeds, fetch, news, numbers, table
from freight.core.sources.curves import layout
from freight.core.spec import combination, file, keys, scores, sources
from freight.plugins.forecasters import composite, neural, wmvfts

SECTIONS: dict[str, type[Settings]] = {
    "The top level": keys.Spec,
    "data": sources.Sources,
    "A target": sources.TargetSource,
    "A curve": sources.CurveSource,
    "A covariate": sources.CovariateSource,
    "News": sources.NewsSource,
    "Labels": sources.LabelsSource,
    "model": keys.Model,
    "backtest": keys.Backtest,
    "report": keys.NoteSettings,
    "tuning": keys.Tuning,
    "ablation": keys.AblationSettings,
}
HANDED = (core.Window, core.Examples, core.Stack, core.Fold, core.News, core.Labelled, core.Layout, core.TrackRecord)
RETURNED = (
    core.Prediction,
    core.Spread,
    core.distance_of,
    core.usual_distances,
    core.stated_distances,
    core.correlation_for,
)
BASES = (composite.Composite, composite.Answer, composite.Member, neural.Shape)
MB = 1_000_000
LIMITS: dict[str, float] = {
    "Megabytes in a file, or in a download unpacked": fetch.MAX_BYTES / MB,
    "Megabytes in a workbook, an archive or a Parquet file, unpacked": cells.MAX_UNPACKED / MB,
    "Rows in a file": cells.MAX_ROWS,
    "Cells in a file, or in the rectangle that a sheet's cells span": cells.MAX_CELLS,
    "Rows above the data, with the header": table.HEADER_ROWS,
    "Characters in a text": news.MAX_CHARACTERS,
    "A number": numbers.MAX_VALUE,
    "Seconds of silence in a download, which may take four times as long in all": download.TIMEOUT,
    "Megabytes in a feed": feeds.MAX_BYTES / MB,
    "Pages of a feed": asking.MOST_PAGES,
    "Seconds for a feed, which may be silent for a quarter of them": asking.SECONDS,
    "Targets, with each series of a long table": sources.MOST_TARGETS,
    "Quotes for one target": layout.MAX_QUOTES,
    "Periods to the horizon or to a contract's end": keys.LONGEST_HORIZON,
    "Those periods times the targets, whose paths take 8 kB each": combination.MOST_PATH_STEPS,
    "Parts of a sum": sources.MOST_PARTS,
    "Baselines": keys.MOST_BASELINES,
    "Metrics": keys.MOST_METRICS,
    "Sources of news": sources.MOST_NEWS,
    "Scorers": keys.MOST_SCORERS,
    "Named scores": scores.MOST_SCORES,
    "Signals from the news": scores.MOST_SIGNALS,
    "Signals for `wmvfts`": wmvfts.MOST_SIGNALS,
    "Levels of plugins inside one stage": combination.MOST_NESTED,
    "Plugins inside one stage": combination.MOST_MEMBERS,
    "Combinations in a grid": keys.MAX_GRID,
    "Models in one file of `freight compare`": sides.MOST_MODELS,
    "Bytes in a spec": file.MAX_BYTES,
    "Levels in a spec": file.MAX_DEPTH,
    "Values in a spec, with aliases expanded": file.MAX_VALUES,
}

Meanings = Mapping[tuple[str, str], str]  # from a setting's name and meaning to its default


def pages() -> dict[str, str]:
    made = {
        "keys": ("Keys of a spec", "Defaults are in brackets.", keys_page()),
        "built-ins": (
            "Built-in plugins",
            "Defaults are in brackets. [Methods](methods.md) has the equations.",
            built_ins(),
        ),
        "commands": ("Commands", "`--help` prints the same.", commands_page()),
        "plugin-api": ("The plugin API", "Signatures leave out `self`. [Further rules](plugins.md) apply.", api_page()),
        "limits": (
            "Sizes",
            "Input past these limits, or a [key's](keys.md), is refused before any training.",
            limits(),
        ),
    }
    return {
        f"{name}.md": "\n\n".join([f"# {title}", f"Made by `make docs`. {lead}", *filter(None, parts)]) + "\n"
        for name, (title, lead, parts) in made.items()
    }


def keys_page() -> Iterator[str]:
    own, shared = split_shared({title: meanings_of(settings) for title, settings in SECTIONS.items()})
    for title, lines in own.items():
        yield f"## {title}\n\n{bullets(lines)}"
    for titles, lines in shared.items():
        yield f"## {listed(titles).capitalize()}\n\n{bullets(lines)}"


def built_ins() -> Iterator[str]:
    built_in = (pair for pair in loadable() if pair[0].package == BUILT_IN)
    for kind, pairs in groupby(built_in, lambda pair: pair[0].kind):
        plugins = {f"`{entry.name}`": (entry.summary, plugin) for entry, plugin in pairs}
        own, shared = split_shared({name: meanings_of(plugin) for name, (_, plugin) in plugins.items()})
        yield f"## {kind.capitalize()}s"
        for name, (summary, _) in plugins.items():
            yield from (f"**{name}**: {summary}", bullets(own[name]))
        for names, lines in shared.items():
            yield f"Settings of {f'every {kind}' if len(names) == len(plugins) else listed(names)}:\n\n{bullets(lines)}"


def meanings_of(settings: type[Settings]) -> Meanings:
    fields = {field.alias or name: field for name, field in settings.model_fields.items()}
    meanings = {}
    for name, default, meaning in setting_rows(settings):
        bounds = (getattr(rule, key, None) for rule in fields[name].metadata for key in ("le", "max_length"))
        if most := next(filter(None, bounds), None):
            unit = " characters" if fields[name].annotation in (str, str | None) else ""
            meaning = f"{meaning} At most {most:,}{unit}."
        meanings[name, meaning] = default
    return meanings


def split_shared(holders: Mapping[str, Meanings]) -> tuple[dict[str, list[str]], dict[tuple[str, ...], list[str]]]:
    """A line for each setting: under its only holder, or once under all who share it."""
    defaults: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for holder, meanings in holders.items():
        for setting, default in meanings.items():
            defaults[setting][holder] = default
    own: dict[str, list[str]] = {holder: [] for holder in holders}
    shared: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (name, meaning), by_holder in defaults.items():
        usual, *others = (default for default, _ in Counter(by_holder.values()).most_common())
        exceptions = (f"{other} for {listed(key for key in by_holder if by_holder[key] == other)}" for other in others)
        shown = "; ".join(filter(None, [usual, *exceptions]))
        lines = shared[tuple(by_holder)] if len(by_holder) > 1 else own[next(iter(by_holder))]
        lines.append(f"`{name}`{shown and f' ({shown})'}: {meaning}")
    return own, dict(sorted(shared.items(), key=lambda item: -len(item[0])))


def commands_page() -> Iterator[str]:
    commands = dict(commands_in(get_command(app), "freight"))
    options = {name: list(filter(None, map(option_of, command.params))) for name, command in commands.items()}
    uses = Counter(option for described in options.values() for option in described)
    # Where one spelling has several meanings, the commonest comes last, and so is the one that stays.
    shared = dict(option for option, count in reversed(uses.most_common()) if count > 1)
    for name, command in commands.items():
        arguments = [each.metavar or each.name.upper() for each in command.params if each.param_type_name == "argument"]
        common = [f"[{spelling}]" for spelling, meaning in options[name] if shared.get(spelling) == meaning]
        yield f"**`{' '.join([name, *arguments, *common])}`**: {one_line(command.help)}"
        yield bullets(
            f"`{spelling}`: {meaning}" for spelling, meaning in options[name] if shared.get(spelling) != meaning
        )
    yield "## Shared options"
    yield bullets(f"`{spelling}`: {meaning}" for spelling, meaning in shared.items())


def commands_in(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    inner = getattr(command, "commands", {})
    if command.params or not inner:
        yield name, command
    for word, each in inner.items():
        yield from commands_in(each, f"{name} {word}")


def option_of(parameter: Any) -> tuple[str, str] | None:
    if parameter.param_type_name != "option":
        return None
    spelling = " ".join(filter(None, ["/".join(parameter.opts + parameter.secondary_opts), parameter.metavar]))
    has_default = parameter.default is not None and not parameter.is_flag
    return spelling, " ".join(filter(None, [parameter.help, has_default and f"By default {parameter.default}."]))


def api_page() -> Iterator[str]:
    groups = {
        "The kinds": (core.Plugin, *core.KINDS.values(), core.Classifier),
        "What a plugin is handed": HANDED,
        "Uncertainty": RETURNED,
        "In `freight.plugins.forecasters`": BASES,
        "Offering plugins": (Hooks, core.Entry),
    }
    for title, declared in groups.items():
        yield f"## {title}"
        for each in declared:
            source = inspect.getsource(each)
            (node,) = ast.parse(source).body
            if isinstance(node, ast.ClassDef):
                yield from (
                    f"### {node.name}",
                    one_line(each.__doc__),
                    bullets(members(each, node, source.split("\n"))),
                )
            else:
                yield f"`{signature(node)}`: {one_line(each.__doc__)}"


def members(cls: type, node: ast.ClassDef, lines: list[str]) -> Iterator[str]:
    """Its public attributes and methods. Settings are with the built-ins, and a bare override says nothing new."""
    for member, following in pairwise([*node.body, None]):
        if isinstance(member, ast.FunctionDef):
            name, words = member.name, ast.get_docstring(member) or ""
            if not words and any(hasattr(parent, name) for parent in cls.__bases__):
                continue
            required = "abstractmethod" in map(ast.unparse, member.decorator_list)
            shown = f"`{signature(member)}`{' (**required**)' if required else default_of(member.body[-1])}"
        elif isinstance(member, ast.AnnAssign) and not (issubclass(cls, Settings) and is_setting(member)):
            name, words = ast.unparse(member.target), comment_on(member, following, lines)
            default = default_of(member) if issubclass(cls, Settings) else ""
            shown = f"`{name}: {unquoted(member.annotation)}`{default}"
        else:
            continue
        if not name.startswith("_"):
            yield f"{shown}: {one_line(words)}" if words else shown


def is_setting(member: ast.AnnAssign) -> bool:
    return not ast.unparse(member.annotation).startswith("ClassVar")


def signature(function: ast.FunctionDef) -> str:
    result = unquoted(function.returns)
    if {"property", "cached_property"} & set(map(ast.unparse, function.decorator_list)):
        return f"{function.name}: {result}"
    arguments = re.sub("^self(, )?", "", unquoted(function.args))
    return f"{function.name}({arguments}) -> {result}"


def unquoted(node: ast.AST) -> str:
    return ast.unparse(node).replace("'", "")


def default_of(statement: ast.stmt) -> str:
    """A constant that it assigns or returns."""
    value = statement.value if isinstance(statement, ast.AnnAssign | ast.Return) else None
    return f" ({value.value})" if isinstance(value, ast.Constant) and isinstance(value.value, int) else ""


def comment_on(attribute: ast.AnnAssign, following: ast.stmt | None, lines: list[str]) -> str:
    """The string below it, or the comments above and beside it."""
    if isinstance(following, ast.Expr):
        return ast.literal_eval(following.value)
    first = attribute.lineno - 1
    while lines[first - 1].lstrip().startswith("#"):
        first -= 1
    return " ".join(line.partition("# ")[2] for line in lines[first : attribute.lineno])


def limits() -> Iterator[str]:
    rows = (f"| {what} | {most:,.0f} |" for what, most in LIMITS.items())
    yield "\n".join(["| What | At most |", "|---|--:|", *rows])


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / "reference" / name).write_text(text, "utf-8", newline="\n")
