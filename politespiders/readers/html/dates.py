"""Dates as pages write them, turned into ISO 8601."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime

_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_NAMED_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_FORMS = [
    re.compile(form, re.I | re.A)
    for form in (
        rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?!\d)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",  # with dots, the day comes first
        rf"(?:[a-z]+,? )?{_DAY}[ -]{_NAMED_MONTH},?[ -]{_YEAR}",
        rf"(?:[a-z]+,? )?{_NAMED_MONTH} {_DAY},? {_YEAR}",
    )
]
_EITHER_ORDER = re.compile(rf"(\d\d?)[-/](\d\d?)[-/]{_YEAR}", re.A)
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?", re.A)
_MAIL_TIME = re.compile(r"(?:\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d:\d\d (?:GMT|[-+]\d{4})", re.A)
_IN_PATH = re.compile(r"/((?:19|20)\d\d)([-/])(\d\d?)\2(\d\d?)(?:[/_.]|-[a-z]|$)", re.A)
_YEARS = range(1500, 2100)
_UNSET = {date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1)}  # how programs print a missing date


def iso_date(text: str) -> str | None:
    """With the time and its zone, where they are written in a standard way. None unless the day is beyond doubt."""
    text = " ".join(text[:200].split())
    day = _day(text)
    if day is None or day.year not in _YEARS or day in _UNSET:
        return None
    with suppress(ValueError):
        if found := _ISO_TIME.fullmatch(text):
            zone = (found[2] or "").replace("UTC", "Z").replace("GMT", "Z")
            return datetime.fromisoformat(found[1] + zone).isoformat()
        if _MAIL_TIME.fullmatch(text):
            return parsedate_to_datetime(text).isoformat()
    return day.isoformat()


def date_in_path(path: str) -> str | None:
    found = _IN_PATH.search(path)
    return iso_date(f"{found[1]}-{found[3]}-{found[4]}") if found else None


def is_local_form(other: str, utc: str) -> bool:
    """Whether `other` is the same moment in another zone, or the other day on which that moment falls somewhere."""
    moment = datetime.fromisoformat(utc)
    local = datetime.fromisoformat(other)
    if local.tzinfo:
        return local == moment and bool(local.utcoffset())
    days = {(moment + timedelta(hours=hours)).date() for hours in (-10, 12)}
    return local.date() in days - {moment.date()}


def _day(text: str) -> date | None:
    with suppress(ValueError):
        for form in _FORMS:
            if found := form.match(text):
                month = _MONTHS.get(found["month"].lower()) or int(found["month"])
                return date(int(found["year"]), month, int(found["day"]))
        if found := _EITHER_ORDER.match(text):
            month, day = sorted((int(found[1]), int(found[2])))
            if day > 12 or day == month:
                return date(int(found["year"]), month, day)
    return None
