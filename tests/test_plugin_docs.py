"""docs/plugins.md lists everything that a plugin is handed or may define, as the source declares it."""

import ast
import inspect
import re

import pytest
from markets import ROOT

from freight.core import Entry, Examples, Fold, Labelled, Layout, News, Spread, TrackRecord, Window
from freight.core.contract.events import Hooks
from freight.core.contract.stages import KINDS, Classifier, Plugin
from freight.plugins.forecasters.neural import Shape

PAGE = (ROOT / "docs/plugins.md").read_text("utf-8")


def declared(cls):
    """Its own public attributes and properties as "name: type", and its methods' signatures."""
    for node in ast.parse(inspect.getsource(cls)).body[0].body:
        if isinstance(node, ast.AnnAssign):
            yield f"{node.target.id}: {ast.unparse(node.annotation)}"
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            arguments, result = ", ".join(map(ast.unparse, node.args.args[1:])), ast.unparse(node.returns)
            is_property = {"property", "cached_property"} & set(map(ast.unparse, node.decorator_list))
            yield f"{node.name}: {result}" if is_property else f"{node.name}({arguments}) -> {result}"


def plainly(text):
    return re.sub("['\"\\\\]", "", text)


@pytest.mark.parametrize(
    "cls",
    [
        Window,
        Examples,
        Fold,
        News,
        Labelled,
        Layout,
        TrackRecord,
        Spread,
        Shape,
        Entry,
        Hooks,
        Plugin,
        Classifier,
        *KINDS.values(),
    ],
)
def test_the_page_has_a_row_for_each_member_with_its_type_and_no_other(cls):
    section = PAGE.split(f"\n### {cls.__name__}\n")[1].split("\n#")[0]
    rows = re.findall(r"^\| `([^`]+)`", section, re.MULTILINE)
    assert sorted(map(plainly, rows)) == sorted(map(plainly, declared(cls)))
