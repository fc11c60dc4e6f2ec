"""The names of contracts, as brokers and exchanges write them and as spreadsheets rewrite them."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from freight.core.contract.frequency import DAY, MONTH
from freight.core.contract.views import Days
from freight.core.history.contracts import BALTIC_CODES, GAP, MONTHS, UNIT_AND_NUMBER, Contract, tenor_in
from freight.core.sources import dates
from freight.core.sources.clocks import MONTH_NAMES

YEAR, LONG_YEAR = r"(?P<year>(?:19|20)?\d\d)", r"(?P<year>(?:19|20)\d\d)"
NUMBERED = r"(?P<month>0?[1-9]|1[012])"
SPELLINGS = (
    UNIT_AND_NUMBER,
    rf"(?P<word>{MONTH_NAMES}){GAP}{YEAR}",
    rf"{YEAR}{GAP}(?P<word>{MONTH_NAMES})",
    rf"{LONG_YEAR}(?:[\s_/年-]|{GAP}m|\.?(?=\d\d)){NUMBERED}月?",  # 2026.1 may be what a spreadsheet left of 2026.10.
    rf"m?{NUMBERED}[\s_./-]{LONG_YEAR}",
    rf"q(?P<quarter>[1-4]){GAP}{YEAR}",
    rf"(?P<quarter>[1-4])q{GAP}{YEAR}",
    rf"{YEAR}{GAP}q(?P<quarter>[1-4])",
    rf"(?:cal|calendar|cy|y|year){GAP}{YEAR}",
    rf"{LONG_YEAR}{GAP}(?:y|cal)",
)
# These are compiled on first use, which spares every command that reads no curve.
ALONE = [*BALTIC_CODES, *SPELLINGS, rf"{LONG_YEAR}(?:[.,]0+)?"]
WITH_PRODUCT = [
    rf"(?P<before>{before})(?:{form})(?P<after>[\s_]+[a-z($].*)?"
    for before, forms in ((".*?", BALTIC_CODES), (r"(?:\d*[^\W\d].*?[\W_])??", SPELLINGS))
    for form in forms
]
# An exchange's code is its product, a letter or two digits for the month, and the year: FEFZ26, COZ23 Comdty, i2501.
MONTH_LETTERS = "fghjkmnquvxz"
EXCHANGE_CODES = [
    rf"(?P<before>(?:[a-z]+[:.])?[a-z\d]{{0,4}}[a-z] ?){form}(?:[ .][a-z]+)*"
    for form in (
        rf"(?P<letter>[{MONTH_LETTERS}])(?P<year>(?:20)?[0-3]\d)",
        r"(?P<year>[0-3]\d)(?P<month>0[1-9]|1[012])",
    )
]
WITH_ONE_DIGIT = re.compile(rf"[a-z]+ ?[{MONTH_LETTERS}]\d(?: [a-z]+)?", re.IGNORECASE)
IN_ANOTHER_LANGUAGE = re.compile(rf"(?P<word>[^\W\d_]{{3,12}}){GAP}{YEAR}")
PERIOD = rf"(?<![a-z])(?:{MONTH_NAMES}|q[1-4]|[1-4]q|cal)(?![a-z])"
UNUSABLE = re.compile(
    rf"{PERIOD}.*{PERIOD}|q[1-4][+/&-]?[1-4]\W+\d\d|q[1-4][+/&][1-4]$|(?:cal\W?\d\d|20\d\d)(?:\d\d)?[+/&-](?:20)?[2-9]\d$"
    r"|(?<![a-z])(?:win|sum)(?:ter|mer)?\W?\d\d"
    r"|(?<![a-z])(?:h[12](?!\d\b)|[12]h|bal|balmo|balance|spot)(?![a-z])",
    re.IGNORECASE,
)


class ContractName(NamedTuple):
    months: int  # that the contract lasts; 0 for one that cannot be used, such as Q3+Q4
    place: int = 0  # its first month, counted from 1970; for a rolling code, how many contracts it lies ahead
    rolling: bool = False
    baltic: bool = False  # whether it is a rolling code in the Baltic's own spelling
    product: str = ""  # the rest of the cell, such as the ship

    def contract_at(self, origin: np.datetime64) -> Contract:
        month = int(origin.astype("datetime64[M]").astype(np.int64))
        first = (month // self.months + self.place) * self.months if self.rolling else self.place
        return Contract(np.datetime64(first, "M"), self.months)


def read_name(cell: str) -> ContractName | None:
    """The contract that the cell names by itself. Full dates are read together, by `read_names`."""
    if len(cell) > 100:
        return None
    text = normalize("NFKC", cell).strip()
    if found := _first_match(ALONE, text):
        return _name(found)
    if UNUSABLE.search(text):
        return ContractName(0)
    if found := _first_match(WITH_PRODUCT, text):
        return _name(found)
    if (found := IN_ANOTHER_LANGUAGE.fullmatch(text)) and dates.month_named(found["word"]):
        return _name(found)
    found = _first_match(EXCHANGE_CODES, text)
    return _name(found) if found and not _is_a_word(found) else None


def read_names(cells: Iterable[str], day_zero: str) -> dict[str, ContractName | None]:
    """By distinct cell. Full dates name their months only if all are first days, or all last days."""
    names = {cell: read_name(cell) for cell in dict.fromkeys(cells)}
    dated = [cell for cell, name in names.items() if name is None and is_full_date(cell)]
    readings = {
        tuple(days.astype("datetime64[M]").astype(int).tolist())
        for days in (dates.possible_days(dated, day_zero) if dated else ())
        if _are_first_days(days) or _are_first_days(days + DAY)
    }
    if len(readings) == 1:
        months = readings.pop()
        if len(months) == 1 or len({month % 3 for month in months}) > 1:  # Otherwise they may be quarters or years.
            names.update({cell: ContractName(1, month) for cell, month in zip(dated, months, strict=True)})
    return names


def is_full_date(cell: str) -> bool:
    return bool(dates.DAY_NUMBER.fullmatch(cell)) or dates.looks_like_day(cell)


def advice_on(cell: str) -> str:
    """Why a cell names no contract, and what to do."""
    if is_full_date(cell):
        return (
            f'cannot tell which contract the date "{cell:.40}" stands for. A spreadsheet may have turned a name such '
            "as Jun-26 into the 26th of June, and a date does not tell a month from a quarter. Save the contracts as "
            "text, such as 2026-06, 2026-Q3 or 2027."
        )
    if WITH_ONE_DIGIT.fullmatch(cell):
        return (
            f'"{cell:.40}" may be a contract whose year has one digit, or a generic such as the front month. '
            "Write the year with two digits, like FEFZ26, or a generic like M+1."
        )
    what = f'cannot read "{cell:.40}" as a contract' if cell else "the contract is missing"
    return f"{what}. Write it with its year, like Jun-26, Q3 26, Cal 27 or FEFZ26, or like M+1."


def _is_a_word(code: re.Match[str]) -> bool:
    """Whether a word stands before the year, so that its last letter names no month: C5JAN25, Wk25."""
    small_among_capitals = code.groupdict().get("letter", "").islower() and not code[0].islower()
    return small_among_capitals or bool(re.search(rf"(?:{MONTH_NAMES})\d", code[0], re.IGNORECASE))


def _are_first_days(days: Days) -> bool:
    return bool((days == days.astype("datetime64[M]")).all())


def _first_match(forms: list[str], text: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(form, text, re.IGNORECASE) for form in forms)), None)


def _name(found: re.Match[str]) -> ContractName:
    parts = found.groupdict("")
    product = " ".join(parts.get(side, "").strip(" _-:/") for side in ("before", "after")).strip()
    if parts.get("unit"):
        baltic = bool(re.search(r"(?i)cur(mon|q)|\+\d+(mon|q|cal)", found[0]))
        letter, ahead = tenor_in(found).split("+")
        return ContractName(MONTHS[letter], int(ahead), True, baltic, product)
    year = int(parts["year"])
    if year < 100:
        year += 2000 if 2000 + year <= dates.LAST_SHORT_YEAR else 1900
    month = dates.month_named(parts["word"]) if "word" in parts else int(parts.get("month", 0))
    if letter := parts.get("letter", ""):
        month = 1 + MONTH_LETTERS.index(letter.lower())
    months = 1 if month else 3 if "quarter" in parts else 12
    first = np.datetime64(str(year), "M") + months * (int(month or parts.get("quarter", 1)) - 1) * MONTH
    return ContractName(months, int(first.astype(int)), product=product)
