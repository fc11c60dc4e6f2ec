"""How often a scorer has the sign of the BDI's move, on real titles that report it: python moves.py [SCORER]

The errors of `lexicon` were read only on the earlier two thirds of each set, so the last third is the fair test.
The Reuters titles of 2016 are stamped a day late (some on Saturdays), so many are set against the wrong day.
"""

import sys

from common import data, show

from freight.core import api
from freight.core.evaluation.moves import MoveCheck

TITLES = {
    'Reuters, "Baltic … index"': ("shipping", r"(?i)baltic.*index"),
    'cnyes, "BDI"': ("shipping_zh", "BDI"),
}


def rows(scorer: str) -> list[list[object]]:
    table: list[list[object]] = []
    for name, (file, pattern) in TITLES.items():
        sources = {
            "target": {"path": data("prices/bdi.csv"), "timezone": "Europe/London"},
            "news": {"path": data(f"news/{file}.csv"), "include": ["baltic", "BDI"]},
        }
        (whole,) = api.check_moves({"data": sources}, "13:00", api.parse_settings([f"model.scorer={scorer}"]))
        titles = whole.headlines[whole.headlines["text"].str.contains(pattern)]
        cut = len(titles) * 2 // 3
        for part, headlines in {"all": titles, "earlier two thirds": titles[:cut], "last third": titles[cut:]}.items():
            check = MoveCheck(whole.target, headlines)
            strict = check.shares["right"] * len(check.judged) / len(headlines)
            shares = [f"{share:.1%}" for share in (*check.shares.values(), strict)]
            table.append([f"{name}, {part}", len(headlines), len(check.judged), *shares])
    return table


if __name__ == "__main__":
    scorer = sys.argv[1] if sys.argv[1:] else "lexicon"
    header = ["titles", "count", "after a move", "right", "wrong", "silent", "commoner direction", "right, of all"]
    show(scorer, header, rows(scorer))
