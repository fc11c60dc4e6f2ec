import io
from pathlib import Path

import pandas as pd
import pytest
from markets import walk, write_prices, write_spec
from sklearn.metrics import cohen_kappa_score
from tiny import labelled


def test_score_prints_each_headline_with_its_score(freight):
    write_prices(walk())
    Path("news.csv").write_text("date,text\n2020-01-02,=Rates rise\n2020-01-01,运价下跌\n")
    scored = pd.read_csv(io.StringIO(freight("text", "score", write_spec({"scorer": "lexicon"})).stdout))
    assert list(scored["text"]) == ["运价下跌", "'=Rates rise"]
    assert list(scored["score"]) == pytest.approx([-2 / 3, 2 / 3])


def test_compare_gives_scores_that_can_be_summed_by_hand(freight):
    labelled()
    with Path("labels.csv").open("a") as file:
        file.write("a rise,positive,2021-01-01\nb rise,positive,2021-01-01\nc rise,negative,2021-01-01\n")
        file.write("d fall,negative,2021-01-01\ne reviewed,neutral,2021-01-01\n")
        file.write("ORE rates rise in China!,negative,2021-01-01\n")  # It repeats a training text.
    result = freight(
        "text", "compare", "labels.csv", "--scorer", "lexicon", "tfidf", "--test-from", "2021-01-01", "--out", "out"
    )
    assert "90 texts for training and validation, and 5 from 2021-01-01 on" in result.stdout
    scorers = pd.read_csv("out/scorers.csv", index_col="scorer")
    assert list(scorers.loc["lexicon"][:3]) == pytest.approx(
        [(2 * 0.8 + 2 * 2 / 3 + 1) / 5, (0.8 + 2 / 3 + 1) / 3, 0.8]
    )
    assert list(scorers["training_loss"].isna()[["lexicon", "tfidf"]]) == [True, False]
    assert "lexicon,negative,1,0,1" in Path("out/confusion.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scorer", "tfdif"], 'Did you mean "tfidf"?'),
        (["--scorer", "{use: textcnn, filter: 3}"], 'Did you mean "filters"?'),
        (["--scorer", "tfidf", "--test-from", "2020-01-01"], "no column of dates"),
        (["--scorer", "topics"], "gives several scores"),
        (["--kappa", "label", "label"], "two different columns"),
        (["--kappa", "label", "second"], "second"),
    ],
)
def test_compare_refuses_mistakes(freight, arguments, message):
    labelled(dated=False)
    result = freight("text", "compare", "labels.csv", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_kappa_is_of_the_rows_that_have_both_labels_however_they_are_spelled(freight):
    first, second = [1, 1, 1, 0, 0, -1, -1, 1, 0], [1, 1, 0, 0, -1, -1, -1, 1, 1]
    words = [{1: "Positive", 0: "中性", -1: "neg"}[label] for label in second]
    pd.DataFrame({"text": "Rates", "Ann": [*first, 1], "Bo": [*words, ""]}).to_csv("labels.csv", index=False)
    row = freight("text", "compare", "labels.csv", "--kappa", "ann", "bo").stdout.split()[-4:]
    assert row == ["9", "66.7%", f"{(16 + 6 + 6) / 81:.1%}", f"{cohen_kappa_score(first, second):.3f}"]
