"""One call of a user's parser in another process: the response goes there, and the items and its output come back."""

import json
import logging
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from io import StringIO
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response
from scrapy.utils.response import response_from_dict

from politespiders.crawling.parsers import Parsed, load_parser, parse
from politespiders.crawling.response_fields import fields_of, with_its_encoding


class LogLine(NamedTuple):
    logger: str
    level: int
    message: str


class ParserReply(NamedTuple):
    pickled_items: bytes
    lines: list[str]
    error: str
    printed: str
    printed_as_error: str
    logged: list[LogLine]

    def repeat_output(self) -> None:
        """As if the parser had run in this process, where the log masks secrets."""
        for text, stream in ((self.printed, sys.stdout), (self.printed_as_error, sys.stderr)):
            if text and stream:
                with suppress(OSError):  # the terminal may have been closed
                    stream.write(text)
        for line in self.logged:
            logging.getLogger(line.logger).log(line.level, "%s", line.message)

    def parsed(self) -> Parsed:
        """Dates and the like stay what they are. Items that pickle cannot carry come as their JSON."""
        try:
            items = pickle.loads(self.pickled_items)
        except Exception:
            items = list(map(json.loads, self.lines))
        return Parsed(items, self.lines, self.error)


class ParserJob(NamedTuple):
    parser: str
    response: dict[str, Any]
    certificate: Any
    request_headers: dict[bytes, list[bytes]]
    pickled_meta: dict[str, bytes]
    log_level: int

    @classmethod
    def of(cls, parser: str, response: Response, meta: dict[str, Any], log_level: int) -> "ParserJob":
        """What pickle cannot carry is left out of `meta`."""
        assert response.request
        return cls(
            parser=parser,
            response=fields_of(response),
            certificate=response.certificate if isinstance(response.certificate, bytes) else None,
            request_headers=dict(response.request.headers.items()),
            pickled_meta={name: _pickled(value) for name, value in meta.items()},
            log_level=log_level,
        )

    def run(self) -> ParserReply:
        with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err, _logged(self.log_level) as logged:
            parsed = parse(self.parser, self._rebuilt_response())
        return ParserReply(_pickled(parsed.items), parsed.lines, parsed.error, out.getvalue(), err.getvalue(), logged)

    def _rebuilt_response(self) -> Response:
        meta = {}
        for name, pickled in self.pickled_meta.items():
            with suppress(Exception):
                meta[name] = pickle.loads(pickled)
        response = with_its_encoding(response_from_dict(self.response))
        response.request = Request(response.url, headers=self.request_headers, meta=meta)
        response.certificate = self.certificate
        return response


def set_up(parser: str) -> None:
    load_parser(parser)


def _pickled(value: object) -> bytes:
    """Empty if it cannot be."""
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        raise
    except Exception:
        return b""


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[LogLine] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(LogLine(record.name, record.levelno, self.format(record)))


@contextmanager
def _logged(level: int) -> Iterator[list[LogLine]]:
    collector = _Collector()
    logging.root.setLevel(level)
    logging.root.addHandler(collector)
    try:
        yield collector.lines
    finally:
        logging.root.removeHandler(collector)
