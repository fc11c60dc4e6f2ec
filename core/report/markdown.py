"""A document's text and tables as Markdown."""

import re

from freight.core.report.document import Block, Chart, Document, Table, Text


def as_markdown(block: Block, level: int = 1) -> str:
    match block:
        case Document():
            title = f"{'#' * level} {_escaped(block.title)}\n" if block.title else ""
            inner = (as_markdown(inner, level + 1) for inner in (block.note, *block) if inner)
            return "\n".join(filter(None, [title, *inner]))
        case Table():
            head, *body = (f"| {' | '.join(map(_escaped, cells))} |" for cells in (block.header, *block.rows))
            sides = "|" + "".join(":--|" if column.text else "--:|" for column in block.columns)
            return "\n\n".join([_escaped(block.title), "\n".join([head, sides, *body]), _escaped(block.note)]) + "\n"
        case Chart():
            return ""
    return f"{_escaped(block)}\n"


def _escaped(text: str | Text) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(str(text).split()))
