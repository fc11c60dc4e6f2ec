import numpy as np
import pytest

from freight.plugins.scorers.lexicon import Lexicon

# Model-labelled.
HEADLINES = {
    1: [
        "Baltic index RISES for a third day",
        "Capesize rates rallied",
        "Freight rates won’t fall",
        "Index snaps losing streak",
        "Port congestion builds",
        "Miners cut output",
        "Glut eases",
        "Index rises from record low",
        "Ship hijacked off Somalia raises rates",
        "运价上涨",
        "运价不断走高",
        "运价止跌回升",
        "港口拥堵加剧",
        "运力减少",
    ],
    -1: [
        "Iron ore slumps, hits 5-month low",
        "Rates are not rising",
        "Rates unlikely to recover",
        "Rally fades",
        "Port congestion eases",
        "Fleet grows",
        "Glut weighs on freight rates",
        "Ship glut sinks rates",
        "Rates plunge due to oversupply",
        "Freight rates fall vessel glut",
        "Baltic index falls from record high",
        "运力过剩导致运价下跌",
        "Rising glut of ships",
        "运价大幅下跌",
        "运价难以上涨",
        "反弹乏力",
        "运力过剩",
    ],
    0: [
        "Maersk sets up new unit",
        "Port names new chief",
        "Ship sinks off Java",
        "Capesizes rise while panamaxes fall",
        "",
        "航运论坛召开",
    ],
}


@pytest.mark.parametrize(("text", "sign"), [(text, sign) for sign, texts in HEADLINES.items() for text in texts])
def test_the_score_has_the_direction_of_rates(text, sign):
    assert np.sign(Lexicon().score({}, [text])) == [sign]


def test_a_score_never_saturates():
    assert 0.9 < Lexicon().score({}, ["rise " * 50])[0] < 1
