import sys
from pathlib import Path

import pytest
from markets import call, made_once

PLUGIN = "import library\nfrom freight.core import Aggregator\nfrom . import helper\n"
PLUGIN += "class Mine(Aggregator):\n    def aggregate(self, news):\n        from desk import LIFT\n"
FILES = {
    "site/mine/__init__.py": "",
    "site/mine/models/plugin.py": PLUGIN,
    "site/mine/models/helper.py": "from ..parts import part",
    "site/mine/parts/part.py": "",
    "site/desk/__init__.py": "import os, limits as most",
    "site/limits.py": "",
    "site/unused.py": "",
    "site/library.py": "",
    "site/library-1.dist-info/METADATA": "Name: library\nVersion: 1\n",
}


def fingerprint():
    code = "import sys; sys.path.append('site')\nfrom mine.models.plugin import Mine\n"
    return call(
        sys.executable, "-B", "-c", code + "from freight.core.store.cache import fingerprint as f; print(f(Mine()))"
    )


@made_once
def write_package():
    for name, content in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    Path("before").write_text(fingerprint())


@pytest.mark.parametrize(
    ("file", "text", "changes"),
    [
        ("site/library-2.dist-info/METADATA", "Name: library\nVersion: 2\n", True),
        ("site/mine/models/helper.py", "x = 1", True),
        ("site/mine/parts/part.py", "x = 1", True),
        ("site/limits.py", "x = 1", True),
        ("site/unused.py", "x = 1", False),
        ("site/mine/notes.txt", "x = 1", False),
    ],
)
def test_a_cached_result_goes_with_its_packages_source_and_the_libraries(file, text, changes):
    write_package()
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(text)
    assert (fingerprint() != Path("before").read_text()) == changes
