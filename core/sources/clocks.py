"""A time of day and its zone, wherever they stand in a stamp."""

import datetime as dt
import re
from zoneinfo import ZoneInfo

MONTH_NAMES = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?"
)
_CALENDAR_WORD = rf"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|{MONTH_NAMES}|on)\b"
CLOCK = re.compile(
    r"(?:(?<=\d)T|(?<![^\s,]))(?P<clock>"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?![\d:])"
    r"(?:\s*(?P<half>[ap])\.?m\b\.?)?"
    r"(?:\s*(?:UTC|GMT)?\s?(?P<offset>[+-](?:\d\d?:\d\d|\d{1,4}))(?![\d:]))?"
    rf"(?:\s*(?P<name>\([^()]{{1,50}}\)|\[[^]]{{1,50}}\]|(?!{_CALENDAR_WORD})[a-z]+(?:/[\w/+-]+)?\b))?)",
    re.IGNORECASE,
)
ISO_STAMP = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?Z?)")
# Hours ahead of UTC. Left out are those in wide use for several zones: AST, CST, GST and IST.
ABBREVIATIONS = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "MDT",
        -5: "EST CDT",
        -4: "EDT",
        -3: "ADT BRT",
        0: "Z UT UTC GMT WET",
        1: "BST WEST CET MEZ WAT",
        2: "CEST MESZ EET SAST",
        3: "EEST MSK EAT",
        7: "WIB",
        8: "SGT HKT MYT PHT AWST",
        9: "JST KST",
        9.5: "ACST",
        10: "AEST",
        10.5: "ACDT",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
# These follow daylight time.
REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}


def split_stamp(cell: str) -> tuple[str, str]:
    """The date, and the time with its zone. The time is empty if there is none."""
    if usual := ISO_STAMP.fullmatch(cell):  # Most stamps are so, and it is several times as quick to see.
        return usual[1], usual[2]
    colon = cell.find(":")
    found = CLOCK.search(cell, colon - len("T23")) if colon >= 0 else None
    if not found:
        return cell, ""
    return f"{cell[: found.start()].strip(', ')} {cell[found.end() :].strip(', ')}".strip(), found["clock"]


def zone_in(cell: str) -> str:
    """The offset or else the zone's name, as it is written after the time; or nothing."""
    found = CLOCK.search(cell)
    return (found["offset"] or found["name"] or "") if found else ""


def read_clock(clock: str, file_zone: str | None) -> tuple[dt.timedelta, str | None]:
    """The time since midnight, and the zone that it is in, if it names one. A fixed offset is taken off, to give UTC.

    `file_zone` is the zone that the spec gives for the file, which says what an abbreviation such as CST means.
    A ValueError says what to do.
    """
    found = CLOCK.fullmatch(clock)
    hour, minute = (int(found["hour"]), int(found["minute"])) if found else (0, 0)
    second = float((found["second"] or "0").replace(",", ".")) if found else 0
    if not found or hour > 23 or minute > 59 or second >= 61:
        raise ValueError("Write it as 14:30 or 14:30+08:00")
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    time = dt.timedelta(hours=hour, minutes=minute, seconds=second)
    if found["offset"]:
        return time - _offset(found["offset"]), "UTC"
    if not (name := (found["name"] or "").strip("()[]")):
        return time, None
    if offset := _offsets_of(file_zone).get(name.upper()):
        return time - offset, "UTC"
    if name.upper() in ABBREVIATIONS:
        return time - dt.timedelta(hours=ABBREVIATIONS[name.upper()]), "UTC"
    if re.fullmatch(r"(?:UTC|GMT)[+-](?:\d\d?:\d\d|\d{1,4})", name):
        return time - _offset(name[3:]), "UTC"
    try:
        return time, REGIONS.get(name.upper()) or ZoneInfo(name if "/" in name else "").key
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"The zone {name} is ambiguous or unknown. Set `timezone` to the place that calls its time so, such as "
            "Asia/Shanghai or America/Chicago for CST, or write an offset such as +08:00"
        ) from None


def _offset(written: str) -> dt.timedelta:
    digits = written[1:].replace(":", "")
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    if hours > 14 or minutes > 59:
        raise ValueError("Write its offset as +08:00")
    return dt.timedelta(hours=hours, minutes=minutes) * (-1 if written[0] == "-" else 1)


def _offsets_of(zone: str | None) -> dict[str | None, dt.timedelta | None]:
    """The zone's offsets from UTC, by its own abbreviations for winter and summer."""
    seasons = [dt.datetime(2024, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7)] if zone else []
    return {season.tzname(): season.utcoffset() for season in seasons}
