"""`freight plugins new`: an installable package with a working plugin."""

import re
import tomllib
from pathlib import Path
from string import Template

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.registry import entries
from freight.core.contract.stages import KINDS
from freight.core.sources.simulated import simulate
from freight.core.store.csv_files import csv_text


def write_package(name: str, kind: str) -> Path:
    if kind not in KINDS:
        raise InputError(f'There is no kind "{kind}". {suggest(kind, KINDS)}')
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9]*([-_][a-zA-Z0-9]+)*", name):
        raise InputError(f'"{name}" cannot name a plugin. Use letters, digits and hyphens, as in my-trend.')
    if name == "forecast" or name in {entry.name for entry in entries()}:
        raise InputError(f'The name "{name}" is taken. Choose another.')
    templates = tomllib.loads(Path(__file__).with_name("templates.toml").read_text("utf-8"))
    template, words = templates[kind], re.split("[-_]", name.lower())
    values = {"name": name, "kind": kind, "summary": template["summary"], "package": "_".join(["freight", *words])}
    values["cls"] = "".join(word.capitalize() for word in (*words, kind))
    values["model"] = Template(template["model"]).substitute(values)
    files = {
        Template(path).substitute(values): Template(text).substitute(values)
        for path, text in {**templates["files"], "$package/__init__.py": template["code"]}.items()
    }
    files |= dict(zip(("prices.csv", "headlines.csv"), map(csv_text, simulate(400, 2)), strict=True))
    try:
        (folder := Path(name)).mkdir()
        (folder / values["package"]).mkdir()
        for path, text in files.items():
            (folder / path).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"Could not write the folder {name}: {error.strerror}.") from error
    return folder
