"""The fonts of a PDF, which takes each letter from the first that has it."""

import atexit
import shutil
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

# The first two come with matplotlib, and STIX suits a journal's type. The others have Chinese, if they are installed.
FAMILIES = ("STIXGeneral", "DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")
USUAL, USUAL_LETTERS = "STIXGeneral, usual letters", "".join(map(chr, range(32, 127))) + "−×²…"


def pdf_fonts() -> list[str]:
    from matplotlib.font_manager import get_font_names

    _offer_usual_letters()
    return [name for name in (USUAL, *FAMILIES) if name in get_font_names()]


@cache
def _offer_usual_letters() -> None:
    """As a small font of their own, since reading a whole one takes a third of each PDF's time."""
    from fontTools import subset
    from matplotlib.font_manager import FontEntry, findfont, fontManager

    atexit.register(shutil.rmtree, folder := mkdtemp(), ignore_errors=True)
    options = subset.Options(legacy_kern=True, drop_tables=["FFTM"])
    with subset.load_font(findfont(FAMILIES[0]), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=USUAL_LETTERS)
        subsetter.subset(font)
        font.save(path := Path(folder, "usual.ttf"))
    fontManager.ttflist.append(FontEntry(fname=str(path), name=USUAL, weight=400))
