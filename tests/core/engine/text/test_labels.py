import pandas as pd

from freight.core.engine.text.labels import distinct, for_learning, hold_out


def test_the_split_is_80_10_10_in_each_class_with_no_text_on_two_sides():
    texts = [f"Text {row}" for row in range(300)]
    labels = pd.DataFrame(
        {"text": texts + [text.upper() + "!" for text in texts], "class": ([0] * 100 + [2] * 200) * 2}
    )
    rest, test = hold_out(distinct(labels), 0.1, seed=3)
    training, validation = for_learning(rest, seed=3)
    assert sorted([*training.texts, *validation.texts, *test["text"]]) == sorted(texts)
    assert [list(part).count(0) for part in (training.classes, validation.classes, test["class"])] == [80, 10, 10]
    assert [list(part).count(2) for part in (training.classes, validation.classes, test["class"])] == [160, 20, 20]
