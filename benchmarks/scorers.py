"""Every scorer on three public labelled sets. Trained scorers are cached, so it resumes."""

import datetime as dt
import sys

from common import OUT, data, show

from freight.core.api import compare_scorers

FROM_2018 = {"test_from": dt.date(2018, 1, 1)}
LIGHT = ["tfidf", "word2vec-mlp", "fasttext", "textcnn", "bilstm"]
TONE = "{use: transformer, model: distilbert/distilbert-base-uncased-finetuned-sst-2-english}"
ZERO_SHOT = "{use: zero-shot, positive: The gold price rises., negative: The gold price falls.}"
ASKED = '{{use: prompted, model: {}, question: "Does this headline mean a higher or lower gold price?"}}'
PROMPTED = [ASKED.format(model) for model in ("google/flan-t5-base", "HuggingFaceTB/SmolLM2-360M-Instruct")]
CHINESE = "{use: bert, model: google-bert/bert-base-chinese}"
CONTESTS = [
    ("gold_en", FROM_2018, ["lexicon", TONE, *LIGHT, "roberta"]),
    ("gold_en", FROM_2018 | {"train_rows": 2000}, ["tfidf", "bert"]),
    ("gold_en", FROM_2018 | {"test_rows": 200}, ["tfidf", "lexicon", ZERO_SHOT, *PROMPTED]),
    ("sentfin_en", {}, LIGHT),
    ("sentfin_en", {"train_rows": 2000}, ["tfidf", "bert", "roberta"]),
    ("wind_zh", {}, LIGHT),
    ("wind_zh", {"train_rows": 2000}, ["tfidf", CHINESE]),
]

if __name__ == "__main__":
    for place, (name, split, scorers) in enumerate(CONTESTS):
        if "--no-encoders" in sys.argv:
            scorers = [scorer for scorer in scorers if scorer not in ("bert", "roberta", CHINESE)]
        result = compare_scorers(str(data(f"labelled/{name}.csv")), scorers, OUT / f"scorers {place}", **split)
        table = result.scorers.set_index("scorer").iloc[:, :4].map("{:.3f}".format)
        show(f"{name}: {result.split}", ["scorer", *table], table.itertuples())
