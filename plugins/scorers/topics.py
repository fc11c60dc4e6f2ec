"""Topics without labels, by non-negative matrix factorisation."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field
from scipy.optimize import nnls
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from freight.core import Floats, InputError, Scorer, State
from freight.plugins.scorers.tokens import words

MOST_TOPICS = 50
WORDS_SHOWN = 8


class Topics(Scorer):
    """Factorises the TF-IDF of the headlines known at the first origin. The largest topic is the first.

    A headline's shares add up to 1, or are all 0 if it has no word of any topic.
    """

    learns_from_headlines = True

    count: int = Field(4, ge=2, le=MOST_TOPICS, description="The number of topics, and so of scores.")
    vocabulary: int = Field(5000, ge=2, le=100_000, description="The most words that it keeps, commonest first.")

    @property
    def score_parts(self) -> tuple[str, ...]:
        return tuple(str(number) for number in range(1, self.count + 1))

    def fit_headlines(self, texts: Sequence[str], seed: int) -> State:
        distinct = list(dict.fromkeys(texts))
        terms = list(map(_terms, distinct))
        found = set().union(*terms)
        if min(len(distinct), len(found), self.vocabulary) < self.count:
            raise InputError(
                f"{self.count} topics cannot be learned from {len(distinct):,} different headlines with "
                f"{min(len(found), self.vocabulary):,} words. Ask for fewer, or start the backtest later."
            )
        vectorizer = TfidfVectorizer(analyzer=list, binary=True, max_features=self.vocabulary)
        model = NMF(self.count, init="nndsvda", max_iter=1000, tol=1e-3, random_state=seed)
        with np.errstate(invalid="ignore"):  # A perfect fit's squared error may round below 0.
            amounts = model.fit_transform(vectorizer.fit_transform(terms))
        lengths = np.linalg.norm(model.components_, axis=1)
        sizes = amounts.sum(axis=0) * lengths
        order = np.argsort(-sizes, kind="stable")
        return {
            "vocabulary": vectorizer.get_feature_names_out().tolist(),
            "idf": vectorizer.idf_,
            "topics": (model.components_ / lengths.clip(min=1e-12)[:, np.newaxis])[order],  # (topics, words)
            "sizes": sizes[order] / sizes.sum(),
        }

    def bind(self, state: State) -> Callable[[Sequence[str]], Floats]:
        vectorizer = TfidfVectorizer(analyzer=_terms, binary=True, vocabulary=state["vocabulary"])
        vectorizer.idf_ = state["idf"]
        basis, triangle = np.linalg.qr(state["topics"].T)

        def shares(texts: Sequence[str]) -> Floats:
            # Each on its own: NMF's transform stops by the error of all the texts together.
            amounts = np.array([nnls(triangle, row)[0] for row in vectorizer.transform(texts) @ basis])
            amounts[amounts < 1e-9] = 0  # or rounding alone would give shares to a text that has no topic
            result: Floats = amounts / amounts.sum(axis=1, keepdims=True).clip(min=1e-9)
            return result

        return shares

    def score(self, state: State, texts: Sequence[str]) -> Floats:
        return self.bind(state)(texts)

    def describe(self, state: State) -> str:
        lines = []
        for name, size, topic in zip(self.score_names, state["sizes"], state["topics"], strict=True):
            heaviest = [word for word in np.argsort(-topic, kind="stable")[:WORDS_SHOWN] if topic[word] > 1e-3]
            lines.append(f"{name} ({size:.0%}): {', '.join(state['vocabulary'][word] for word in heaviest)}")
        return "\n".join(lines)


def _terms(text: str) -> list[str]:
    """Words that can name a subject. In Chinese, which has a character for a word here, pairs of neighbours."""
    found = words(text)
    terms = [word for word in found if len(word) > 1 and word not in ENGLISH_STOP_WORDS]
    if text.isascii():
        return terms
    is_chinese = ["\u3400" <= word <= "\u9fff" for word in found]
    return terms + [found[at] + found[at + 1] for at in range(len(found) - 1) if is_chinese[at] and is_chinese[at + 1]]
