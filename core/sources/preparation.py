"""Screens and cleans headlines before they are scored. What happens to one never depends on later ones."""

import re
from collections.abc import Sequence

import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.text import caseless
from freight.core.history.keywords import mentions
from freight.core.spec.sources import Cleaning, NewsSource

# Model-written. The usual lists also hold "up", "down", "not" and "above", which carry a headline's direction.
STOPWORDS = (
    "a an the and or of in on at by for from to with into about as is are was were be been being am do does did "
    "has have had it its this that these those he she they them his her their we our you your i who whom which "
    "what there here s so then also"
)
REMOVALS = {  # in the order in which they apply
    "links": r"(?:https?://|www\.)[!-~]+",
    "numbers": r"\d+(?:[.,]\d+)*",
    "special": r"[^\w\s'’]|_|['’](?!t\b)",  # but for the apostrophe of "isn't"
    "stopwords": rf"\b(?:{'|'.join(STOPWORDS.split())})\b|[的吗呢吧啊]",
}


def prepare_news(news: pd.DataFrame, source: NewsSource) -> pd.DataFrame:
    """Apply the spec's text settings, and say what each one removed."""

    def keep(rows: "pd.Series[bool]", setting: str, remark: str = "") -> pd.DataFrame:
        notice(f"{source.path.name}: {setting} {remark}removed {(~rows).sum():,} of {len(rows):,} rows.")
        return news[rows]

    news = news.assign(written=news["text"])
    if source.include:
        news = keep(mentions(news["text"], source.include), "include")
    if source.exclude:
        news = keep(~mentions(news["text"], source.exclude), "exclude")
    if source.drop_repeats:
        wordings = news.assign(text=news["text"].map(_gist))
        repeated = wordings.duplicated(["day", "text"] if source.drop_repeats == "same-day" else ["text"])
        news = keep(~repeated | (news["text"] == ""), "drop_repeats")
    for removal in REMOVALS:
        if removal in source.clean:
            texts = _cleaned(news["text"], removal)
            remark = f"changed {(texts != news['text']).sum():,} texts and "
            news = news.assign(text=texts)
            news = keep((texts != "") | bool(source.score), f"clean: {removal}", remark)
    if news.empty:
        raise InputError(f"{source.path}: no headline is left. Check the text column, include and exclude.")
    return news.reset_index(drop=True)


def prepare_labels(labels: pd.DataFrame, cleaning: Sequence[Cleaning]) -> pd.DataFrame:
    """A scorer must learn from texts that were cleaned like those it will read."""
    for removal in REMOVALS:
        if removal in cleaning:
            labels = labels.assign(text=_cleaned(labels["text"], removal))
    return labels[labels["text"] != ""]


def _gist(text: str) -> str:
    """The text without case and punctuation, but for a number's sign and decimal mark."""
    return " ".join(re.findall(r"[-+−]?\d+(?:[.,]\d+)*|[^\W\d]+", caseless(text)))


def _cleaned(texts: "pd.Series[str]", removal: str) -> "pd.Series[str]":
    pattern = re.compile(REMOVALS[removal], re.IGNORECASE)
    return texts.map(lambda text: " ".join(pattern.sub(" ", text).split()))
