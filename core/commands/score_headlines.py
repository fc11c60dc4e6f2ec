"""`freight text score`: each headline with the score that a run of the spec would give it."""

import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.engine.inputs import score_news
from freight.core.engine.task import backtest_origins
from freight.core.sources.read import read_data
from freight.core.spec.combination import check_scorer
from freight.core.spec.file import SpecFile


def score_headlines(file: SpecFile) -> pd.DataFrame:
    with file.locating():
        spec = file.spec()
        check_scorer(spec)
        if not (spec.model.scorer or (spec.data.news and spec.data.news.score)):
            raise InputError("there is nothing to score with. Set data.news and model.scorer.", "model")
        data = read_data(spec.sources)
        first = backtest_origins(spec.backtest, data).origins[0]
        scores = score_news(spec, data, data.target.closes[first]).scores
    assert data.news is not None
    return pd.DataFrame({"date": data.news["day"], "text": data.news["written"], "score": scores})
