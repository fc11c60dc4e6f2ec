"""The baseline for every trained scorer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from freight.core import Classifier, Floats, Labelled, State
from freight.plugins.scorers.tokens import with_pairs, words


class Tfidf(Classifier):
    """Logistic regression on the TF-IDF of words and word pairs. Measures whatever its labels do."""

    learns = True

    c: tuple[PositiveFloat, ...] = Field(
        (1, 3, 10, 30, 100), min_length=1, description="Inverse penalties; the validation loss picks one."
    )

    def fit(self, training: Labelled, validation: Labelled, seed: int) -> State:
        vectorizer = _vectorizer()
        seen, unseen = vectorizer.fit_transform(training.texts), vectorizer.transform(validation.texts)
        # A weight on every text is the same as C, which scikit-learn is giving another name.
        weights = (np.full(len(training.texts), c) for c in self.c)
        best = min(
            (LogisticRegression(max_iter=1000).fit(seen, training.classes, weight) for weight in weights),
            key=lambda model: log_loss(validation.classes, model.predict_proba(unseen), labels=model.classes_),
        )
        # With two classes scikit-learn keeps one row, which weighs the second against the first.
        first = ((len(best.classes_) - len(best.coef_), 0), (0, 0))
        return {
            "vocabulary": vectorizer.get_feature_names_out().tolist(),
            "idf": vectorizer.idf_,
            "classes": best.classes_,
            "weights": np.pad(best.coef_, first),
            "bias": np.pad(best.intercept_, first[0]),
            "training_loss": log_loss(training.classes, best.predict_proba(seen)),
        }

    def training_loss(self, state: State) -> float:
        return float(state["training_loss"])

    def classifier(self, state: State) -> Callable[[Sequence[str]], Floats]:
        vectorizer = _vectorizer(state["vocabulary"])
        vectorizer.idf_ = state["idf"]

        def classify(texts: Sequence[str]) -> Floats:
            logits = vectorizer.transform(texts) @ state["weights"].T + state["bias"]
            probabilities = np.zeros((len(texts), 3))
            probabilities[:, state["classes"]] = softmax(logits, axis=1)
            return probabilities

        return classify


def _vectorizer(vocabulary: list[str] | None = None) -> Any:
    return TfidfVectorizer(analyzer=lambda text: with_pairs(words(text)), sublinear_tf=True, vocabulary=vocabulary)
