"""Generated input gives a result or a clear error. FUZZ sets how many seeds to try."""

import copy
import io
import os
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import ROOT, series_in
from ruamel.yaml import YAML

from freight.core import InputError
from freight.core.history.cutoff import Cutoff
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import read_spec
from freight.core.spec.sources import LabelsSource, NewsSource
from freight.core.spec.variants import variants_of

SEEDS = pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ", "3"))))
BITS = [
    *',;\t"\n\r -:/.[]{}&*!#%\0',
    "",
    "\n\n",
    "9" * 30,
    "1e400",
    "Jan",
    "T25:61Z",
    " 23:00",
    "+99:00",
    "运",
    "٣",
    "0",
    "2024",
    "<<: ",
    "${",
]
VALUES = [
    None,
    True,
    -1,
    0,
    10**30,
    1e400,
    "",
    "x",
    "\0",
    "auto",
    "~nobody/x",
    "http://[",
    [],
    [[]],
    [None],
    {},
    {1: 2},
    {"use": 3},
    {"a.b": [{}]},
]
DAYS = pd.bdate_range("2024-01-08", periods=8)
TABLE = pd.DataFrame(
    {"date": DAYS, "value": np.arange(8) * 1000.5, "text": "Rates rise", "label": ["1", "-1"] * 4, "score": 0.5}
)


def mutated(content, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        bit = chance.choice([chance.choice(BITS).encode(), chance.choice(BITS).encode(), chance.randbytes(1)])
        content = content[:at] + bit + content[at + chance.choice([0, 0, 1, 5, 40]) :]
    return content


def table_file(chance):
    kind = chance.choice(["text"] * 6 + ["parquet", "workbook", "archive"])
    if kind == "text":
        form = chance.choice(
            ["%F", "%d.%m.%y", "%b %d %Y", "%FT%H:%M+08:00", "%Y%m%d", "%m/%d/%Y 11:30 PM", "9:05 ET %d %b %Y"]
        )
        return mutated(
            TABLE.to_csv(index=chance.random() < 0.2, sep=chance.choice(",;\t"), date_format=form).encode(), chance
        )
    if kind == "archive":
        TABLE.to_csv(packed := io.BytesIO(), compression=chance.choice([{"method": "gzip", "mtime": 0}, "zip"]))
        return mutated(packed.getvalue(), chance)
    if kind == "parquet":
        return mutated(TABLE.to_parquet(), chance)
    TABLE.to_excel(book := io.BytesIO(), index=False)
    with zipfile.ZipFile(book) as source, zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, mutated(source.read(name), chance) if chance.random() < 0.3 else source.read(name))
    return mutated(changed.getvalue(), chance) if chance.random() < 0.3 else changed.getvalue()


@SEEDS
def test_the_readers_give_finite_ordered_data_or_a_clear_error(seed):
    chance, read = random.Random(seed), 0
    for _ in range(60):
        Path("file").write_bytes(table_file(chance))
        with suppress(InputError):
            series = series_in(
                "file", timezone=chance.choice([None, "Asia/Tokyo"]), released=chance.choice([None, None, "date"])
            )
            assert np.isfinite(series.values).all()
            assert (np.diff(series.dates).astype(int) > 0).all()
            read += 1
        with suppress(InputError):
            assert read_news(NewsSource(path="file", score=chance.choice([None, "score"])), Cutoff())[0][
                "day"
            ].is_monotonic_increasing
        with suppress(InputError):
            assert read_labels(LabelsSource(path="file"), Cutoff())[0]["class"].isin([0, 1, 2]).all()
    assert 0 < read < 60


def replaced(node, chance):
    if isinstance(node, dict | list) and node and chance.random() < 0.8:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = replaced(node[key], chance)
        return node
    return copy.deepcopy(chance.choice(VALUES))


@SEEDS
def test_the_spec_loader_gives_a_spec_or_an_error_that_names_the_file(seed, monkeypatch):
    monkeypatch.setenv("FREIGHT_DATA", "data")
    chance, examples, errors = random.Random(seed), sorted((ROOT / "examples").glob("*.yaml")), []
    for _ in range(tries := 150):  # Only about one in twenty is still a spec.
        example = chance.choice(examples)
        if chance.random() < 0.5:
            Path("spec.yaml").write_bytes(mutated(example.read_bytes(), chance))
        else:
            YAML(typ="safe").dump(replaced(read_spec(example).raw, chance), Path("spec.yaml"))
        try:
            file = read_spec(Path("spec.yaml"))
            with file.locating():
                variants_of(file, checked_spec(file))
        except InputError as error:
            errors.append(str(error))
    assert 0 < len(errors) < tries
    assert all(error.startswith("spec.yaml") for error in errors)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)),
        "data: " + "[" * 5000,
        "#" * 300_000,
        "data: {target: a}\nablation: {grid: {" + ", ".join(f"k{n}: [1, 2, 3]" for n in range(40)) + "}}",
    ],
    ids=["aliases", "nesting", "size", "grid"],
)
def test_a_spec_past_a_limit_is_refused(text):
    Path("spec.yaml").write_text(text)
    with pytest.raises(InputError, match="limit"):
        read_spec(Path("spec.yaml")).spec()
