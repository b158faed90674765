"""Pages of an OAI-PMH 2.0 repository's ListRecords."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lxml import etree

from politespiders.policy.errors import InputError
from politespiders.policy.failures import Reason
from politespiders.policy.text import printable
from politespiders.readers.apis import oai_xml
from politespiders.readers.apis.pager import (
    Batch,
    Header,
    Pager,
    Record,
    checked_url,
    count,
    digest,
    failed,
    params_of,
    rejected,
    with_params,
)

_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken")
_DATESTAMP = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?")
_ATTRIBUTES: Any = etree.XPath("@*")  # items() takes time quadratic in their number
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"
_MOST_GROWTH = 20  # each record's XML repeats the namespaces that the page declares once


@dataclass
class _OaiPager:
    first_url: str
    key_param: str = ""
    key_header: str = ""
    key_prefix: str = ""
    key_env: str = ""

    def ranked(self) -> None:
        """The protocol has no order."""

    def read(self, url: str, status: int, header: Header, body: bytes) -> Batch:
        if 300 <= status < 400:
            return failed(Reason.INVALID_CONTENT, f"HTTP {status} names no Location to go on to")
        text = oai_xml.text_of(body)
        try:
            root = oai_xml.parse(text)
        except etree.XMLSyntaxError as error:
            if status >= 400:
                return rejected(status, "")
            if oai_xml.is_cut(text):
                return failed(Reason.TRUNCATED, "the XML lacks its end")
            return failed(Reason.INVALID_CONTENT, f"the answer is not OAI-PMH XML; is url the base URL? ({error.msg})")
        # Before any attribute is read, because that would expand an entity.
        if root.getroottree().docinfo.internalDTD is not None:
            return rejected(status, "it has a DOCTYPE, so it is not OAI-PMH XML; is url the base URL?")
        if errors := root.findall("{*}error"):
            return _error(errors, status, params_of(url))
        if status >= 400:
            return rejected(status, "")
        listing = root.find("{*}ListRecords")
        if listing is None:
            return failed(Reason.INVALID_CONTENT, "the answer holds no OAI-PMH ListRecords; is url the base URL?")
        return self._batch(listing, room=_MOST_GROWTH * len(text))

    def _batch(self, listing: etree._Element, room: int) -> Batch:
        records = []
        for element in listing.iterfind("{*}record"):
            record = _record(element)
            room -= len(record["xml"])
            if room < 0:
                return failed(Reason.TOO_LARGE, f"the records' XML is over {_MOST_GROWTH} times the size of the answer")
            records.append((record["identifier"] or digest(record), record))
        token = listing.find("{*}resumptionToken")
        if token is None:
            return Batch(records)
        # The token is an exclusive argument: only the verb goes with it.
        following = _request(self.first_url, {"resumptionToken": _text(token)}) if _text(token) else None
        return Batch(records, following, count(token.get("completeListSize")))


def oai_pager(url: str, prefix: str = "oai_dc", set: str = "", since: str = "", until: str = "") -> Pager:
    """A pager for the repository at `url`. Protocol arguments in the URL serve where none is given here."""
    url = checked_url(url)
    given = params_of(url)
    since, until = since.strip() or given.get("from", ""), until.strip() or given.get("until", "")
    _check_dates(since, until)
    if prefix.strip() in ("", "oai_dc"):
        prefix = given.get("metadataPrefix") or "oai_dc"
    chosen = {"metadataPrefix": prefix.strip(), "set": set.strip() or given.get("set", "")}
    return _OaiPager(_request(url, {**chosen, "from": since, "until": until}))


def _request(url: str, arguments: dict[str, str]) -> str:
    return with_params(url, {**dict.fromkeys(_ARGUMENTS, ""), "verb": "ListRecords", **arguments})


def _check_dates(since: str, until: str) -> None:
    for name, value in (("from", since), ("until", until)):
        if value and not _is_datestamp(value):
            raise InputError(f"{name}={printable(value)} is not a date: write 2024-01-31 or 2024-01-31T12:00:00Z")
    if since and until and len(since) != len(until):
        raise InputError("from and until must both be days, or both be times")
    if until and since > until:
        raise InputError(f"from={since} is later than until={until}: swap them")


def _is_datestamp(value: str) -> bool:
    try:
        datetime.fromisoformat(value)
    except ValueError:
        return False
    return bool(_DATESTAMP.fullmatch(value))


def _error(errors: list[etree._Element], status: int, asked: dict[str, str]) -> Batch:
    resumed = "resumptionToken" in asked
    codes = {error.get("code") for error in errors}
    if resumed and "badResumptionToken" in codes:
        return Batch([], expired=True)
    if codes == {"noRecordsMatch"}:
        return Batch([], total=None if resumed else 0)
    message = "; ".join(f"{error.get('code', '')} {_text(error)}".strip() for error in errors)
    if "badArgument" in codes and "T" in asked.get("from", "") + asked.get("until", ""):
        message = f"not every repository takes times, so try from and until as days; {message}"
    return rejected(status, message)._replace(ends_cursor=resumed)


def _record(element: etree._Element) -> Record:
    metadata: dict[str, list[str]] = {}
    for root in element.iterfind("{*}metadata/*"):
        _collect(root, metadata)
    return {
        "identifier": _text(element.find("{*}header/{*}identifier")),
        "datestamp": _text(element.find("{*}header/{*}datestamp")),
        "sets": [_text(spec) for spec in element.iterfind("{*}header/{*}setSpec")],
        "deleted": element.find("{*}header[@status='deleted']") is not None,
        "metadata": metadata,
        "xml": etree.tostring(element, encoding="unicode", with_tail=False),
    }


def _collect(element: etree._Element, fields: dict[str, list[str]]) -> None:
    """Add the texts and attribute values at any depth, each to a list under its name without the namespace."""
    for value in _ATTRIBUTES(element):
        if not value.attrname.startswith(_SCHEMA_HINT):
            fields.setdefault("@" + value.attrname.rpartition("}")[2], []).append(str(value))
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        fields.setdefault(element.tag.rpartition("}")[2], []).append(_text(element))
    else:
        for child in element.iterfind("*"):
            _collect(child, fields)


def _text(element: etree._Element | None) -> str:
    return "" if element is None else "".join(map(str, element.itertext())).strip()
