import shutil

import numpy as np
import pytest

from freight.plugins.scorers import lexicon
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
        "Tonnage list shortens in the Pacific",
        "Tonnage tightens off Brazil",
        "Fewer ballasters head for the Atlantic",
        "Fresh enquiry emerges for supramaxes",
        "More fixtures reported in the Gulf",
        "Cargo volumes build",
        "Shortage of ships in the North Atlantic",
        "Congestion worsens at Chinese ports",
        "Suez Canal blocked by grounded ship",
        "Drought cuts Panama Canal transits",
        "Typhoon closes Ningbo port",
        "Port Hedland reopens after cyclone",
        "Cyclone-hit Dampier resumes loading",
        "Strike ends at Richards Bay",
        "Index ends five-day slide",
        "Index extends winning run",
        "Index pares losses",
        "Index up for ninth day",
        "Panamax rates firm",
        "Index climbs despite weak cargo and low activity",
        "Although demand is weak, rates rise",
        "Index rises but heads for weekly loss",
        "Rates on the Pacific route rise as demand falls",
        "Shipping shares fall as freight rates rise",
        "Capesizes slip, index gains",
        "BDI連19升",
        "BDI終止連跌",
        "BDI 連 3 紅",
        "BDI反彈結束連4黑",
        "BDI連8跌止步",
        "運價由跌轉漲",
        "BDI小漲 航運股重挫、鐵礦砂大跌",
        "鐵礦砂崩跌 BDI收紅",
        "BDI上漲1% BDI周線收黑",
        "雖然需求疲弱，運價仍上揚",
        "煤炭下跌但穀物上漲",
        "蘇伊士運河堵塞",
        "塞港惡化",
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
        "Tonnage list lengthens as ballasters build up",
        "Baltic index snaps winning streak",
        "Cyclone shuts Port Hedland",
        "index falls despite higher fixing",
        "Ample tonnage in the Pacific",
        "Enquiry dries up",
        "Lack of fresh cargo",
        "Shortage of cargoes in the Gulf",
        "Growing fleet weighs",
        "Congestion improves at Qingdao",
        "Port congestion ends",
        "Suez Canal reopens",
        "Panama Canal lifts restrictions",
        "Ships return to the Red Sea",
        "Heavy rain halts loading at Tubarao",
        "Index ends three-week rally",
        "Index winning streak comes to an end",
        "Index ends lower",
        "Index pares gains",
        "Index extends losses",
        "Stimulus fails to halt slide",
        "Index slips, still near two-year high",
        "Index dips amid strong demand, firmer capesizes",
        "Capesize gains offset by weak panamaxes",
        "Profit falls because fuel is up",
        "BDI連7黑",
        "BDI終結連9漲",
        "BDI連6紅止步",
        "BDI創3年低",
        "運價高檔回落",
        "BDI下跌2% 鐵礦砂大漲、航運股走高",
        "儘管貨量增加 運價走低",
        "運力增加拖累運價",
        "颶風迫使黑德蘭港關閉",
        "貨盤不足",
    ],
    0: [
        "Maersk sets up new unit",
        "Port names new chief",
        "Ship sinks off Java",
        "Capesizes rise while panamaxes fall",
        "",
        "航运论坛召开",
        "Index flat as capesize rates rise",
        "Yard builds capesize for Greek owner",
        "Freight firm hires new chief",
        "Canal authority names new head",
        "Owner closes deal for two ships",
        "Owner reviews its routes and routing",
        "黑海糧食協議簽署",
        "BDI持平 鐵礦砂上漲",
    ],
}


@pytest.mark.parametrize(("text", "sign"), [(text, sign) for sign, texts in HEADLINES.items() for text in texts])
def test_the_score_has_the_direction_of_rates(text, sign):
    assert np.sign(Lexicon().score({}, [text])) == [sign]


def test_a_score_never_saturates():
    assert 0.9 < Lexicon().score({}, ["rise " * 50])[0] < 1


@pytest.mark.parametrize(
    ("text", "score"), [("Freight rates rise", 2 / 3), ("Freight rates fall", -2 / 3), ("運價上漲", 2 / 3)]
)
def test_one_plain_move_scores_two_thirds(text, score):
    assert Lexicon().score({}, [text]) == [score]


def test_a_reason_against_the_move_weakens_it_but_does_not_make_it_neutral():
    texts = ["Rates rise on strong demand", "Rates rise", "Rates rise despite weak demand and less cargo"]
    supported, plain, opposed = Lexicon().score({}, texts)
    assert supported > plain > opposed > 1 / 3


@pytest.mark.parametrize(
    ("traditional", "simplified"),
    [
        ("運價連兩週走揚", "运价连两周走扬"),
        ("儘管貨盤減少，指數終結連跌", "尽管货盘减少，指数终结连跌"),
        ("颱風導致港口關閉", "台风导致港口关闭"),
        ("運力過剩 租金難以回溫", "运力过剩 租金难以回温"),
    ],
)
def test_both_chinese_scripts_score_alike(traditional, simplified):
    first, second = Lexicon().score({}, [traditional, simplified])
    assert first == second != 0


@pytest.mark.parametrize("name", ["__init__.py", "words.py", "statements.py", "english.toml", "traditional.toml"])
def test_the_revision_changes_with_any_rule_or_list(name, tmp_path, monkeypatch):
    before = Lexicon().revision()
    monkeypatch.setattr(lexicon, "FOLDER", shutil.copytree(lexicon.FOLDER, tmp_path / "copy"))
    assert Lexicon().revision() == before
    with (tmp_path / "copy" / name).open("a") as file:
        file.write("changed = 1\n")
    assert Lexicon().revision() != before
