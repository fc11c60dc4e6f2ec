"""Labelled texts, with the labels as people write them."""

import re
from collections.abc import Sequence

import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import CLASSES
from freight.core.history.cutoff import Cutoff
from freight.core.sources import dates
from freight.core.sources.news import TEXT_NAMES, read_texts
from freight.core.sources.table import FileTable, folded, read_table, under_names
from freight.core.sources.times import read_instants
from freight.core.spec.sources import LabelsSource

LABEL_NAMES = (
    *("label", "sentiment", "class", "direction"),
    *("labels", "sentiments", "classes", "directions", "标签", "情感"),
)
SPELLINGS = (  # in the order of CLASSES
    "-1 -1.0 -1,0 −1 negative neg bearish down fall 负面 负向 负 消极 利空 看跌 下跌 負面 負向 消極",
    "0 0.0 0,0 neutral neu none flat 中性 中立 中",
    "1 1.0 1,0 +1 positive pos bullish up rise 正面 正向 正 积极 利好 利多 看涨 上涨 積極 看漲 上漲",
)
MEANINGS = {word: place for place, words in enumerate(SPELLINGS) for word in words.split()}


def read_labels(source: LabelsSource, cutoff: Cutoff) -> tuple[pd.DataFrame, str]:
    """The columns text, class and, where the file has dates, known_at and day, oldest first; and the file's hash."""
    names = [source.text, source.label, source.date, *TEXT_NAMES, *LABEL_NAMES, *dates.USUAL_NAMES]
    table = read_table(source, under_names(names))
    texts = read_texts(table, table.require(source.text, TEXT_NAMES, "text"))
    (classes,) = _classes(table, [table.require(source.label, LABEL_NAMES, "label")], source)
    labels = pd.DataFrame({"text": texts, "class": classes})
    if (column := table.find(source.date, dates.USUAL_NAMES, "date")) is not None:
        known_at = read_instants(table, column, source.date_format, cutoff.zone, cutoff.zone)
        labels = labels.assign(known_at=known_at, day=cutoff.day_of(known_at)).sort_values("known_at", kind="stable")
    else:
        first = table.rows[0][1][: len(table.names)]
        table.need_names(
            column for column, cell in enumerate(first) if re.search(r"\d{4}", cell[:30]) or dates.looks_like_date(cell)
        )
    complete = (labels["text"] != "") & (labels["class"] >= 0)
    if not complete.all():
        notice(f"{source.path.name}: left out {(~complete).sum():,} rows with an empty text or label.")
    labels = labels[complete].reset_index(drop=True)
    if labels["class"].nunique() < 2:
        raise InputError(f"{source.path}: a scorer needs labels of at least two classes.")
    return labels, table.sha256


def read_label_pairs(source: LabelsSource, columns: Sequence[str]) -> pd.DataFrame:
    """The classes in two columns, of the rows that have both."""
    table = read_table(source, under_names([*columns, *TEXT_NAMES]))
    first, second = (table.require(name, (), "label") for name in columns)
    pairs = pd.DataFrame(_classes(table, [first, second], source)).T
    if first == second or (pairs := pairs[pairs.min(axis=1) >= 0]).empty:
        raise InputError(f"{source.path}: name two different columns, which both have a label in some rows.")
    return pairs


def _classes(table: FileTable, columns: Sequence[int], source: LabelsSource) -> list[list[int]]:
    """For each column, with -1 for an empty cell."""
    written = [[folded(cell).rstrip(".。") for cell in table.used_cells(column)] for column in columns]
    meanings = MEANINGS | {folded(label): CLASSES.index(meaning) for label, meaning in source.classes.items()}
    for row, label in (cell for labels in written for cell in enumerate(labels)):
        if label and label not in meanings:
            raise table.error(
                row,
                f'"{label:.40}" is not a label. Write negative, neutral or positive, or -1, 0 or 1, or set `classes`.',
            )
    if {label[:1] for labels in written for label in labels if label} == {"0", "1"} and not source.classes:
        notice(f"{source.path.name} has only the labels 0 and 1, which were read as negative and positive.")
        meanings = {label: 0 if place == 1 else place for label, place in meanings.items()}
    return [[meanings.get(label, -1) for label in labels] for labels in written]
