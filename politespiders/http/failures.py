"""Gives each exception and each bad answer its kind and reason."""

import errno
import logging
import socket
import ssl
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from scrapy import Request, exceptions
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.exceptions import Failed, Stopped, failure_in
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.policy.challenges import challenge_of
from politespiders.policy.failures import CERTIFICATE, Failure, status_failure

logger = logging.getLogger(__name__)
NETWORK_ERRORS = (
    exceptions.CannotResolveHostError,
    exceptions.DecompressionError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.ResponseDataLossError,
)
_REASONS: tuple[tuple[type[BaseException] | tuple[type[BaseException], ...], str], ...] = (
    (ssl.SSLError, "tls"),
    (exceptions.CannotResolveHostError, "dns"),
    ((exceptions.DownloadTimeoutError, TimeoutError), "timeout"),
    ((exceptions.ResponseDataLossError, exceptions.DecompressionError), "truncated"),
)
_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}
_FOR_ANOTHER_HOST = (62, 64)  # OpenSSL's codes for a certificate that lacks the name, or the address


def exception_failure(error: BaseException, network_errors: tuple[type[BaseException], ...] = ()) -> Failure | None:
    """None where nothing went wrong with the URL: the crawl is ending, or other code chose to drop the request.

    `network_errors` are further types that speak of the network here.
    """
    if failure := failure_in(error):
        return failure
    if isinstance(error, exceptions.IgnoreRequest | exceptions.StopDownload | exceptions.DownloadCancelledError):
        return None
    if isinstance(error, exceptions.UnsupportedURLSchemeError | exceptions.NotSupported):
        return Failure("invalid_url", str(error))
    if isinstance(error, NETWORK_ERRORS + network_errors):
        return _network_failure(list(_causes(error)))
    return component_failure(error)


def component_failure(error: BaseException) -> Failure:
    return Failure("component_error", f"{type(error).__name__}: {error}")


def _network_failure(causes: list[BaseException]) -> Failure:
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = getattr(cause, "verify_message", None) or str(cause)
            return Failure("tls", f"{CERTIFICATE}: {why}", getattr(cause, "verify_code", 0) in _FOR_ANOTHER_HOST)
    definite = any(map(_is_definite, causes))
    for types, reason in _REASONS:
        for cause in causes:
            if isinstance(cause, types):
                return Failure(reason, str(cause) or type(cause).__name__, definite)
    return Failure("connection", str(causes[0]) or type(causes[0]).__name__, definite)


def _is_definite(cause: BaseException) -> bool:
    """Whether the other side said no. Silence, a reset or a resolver that is away say nothing."""
    if isinstance(cause, socket.gaierror):
        return cause.errno in _NO_SUCH_NAME
    if isinstance(cause, ssl.SSLError):
        return type(cause) is ssl.SSLError  # an alert, or no TLS at all. The subclasses are for a broken connection
    # The errors of a host's several addresses come as one, in whose text they are listed.
    return isinstance(cause, ConnectionRefusedError) or f"[Errno {errno.ECONNREFUSED}]" in str(cause)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def response_failure(response: Response) -> Failure | None:
    body = b"" if getattr(response, "body_file", None) else response.body
    if vendor := challenge_of(response.status, partial(header, response), body):
        return Failure("challenge", f"a bot check by {vendor}")
    if is_redirect(response) and not redirect_target(response):
        return Failure("invalid_url", f"it redirects to {header(response, 'Location')}")
    return status_failure(response.status)


def tag(meta: dict[str, Any], failure: Failure | None) -> None:
    if failure:
        meta[keys.FAILURE_KIND], meta[keys.FAILURE_REASON] = failure.kind, failure.reason
        meta[keys.FAILURE_DETAIL] = failure.detail
    elif keys.FAILURE_KIND in meta:  # from the try before
        for name in (keys.FAILURE_KIND, keys.FAILURE_REASON, keys.FAILURE_DETAIL):
            meta.pop(name, None)


def tagged_failure(meta: Mapping[str, Any]) -> Failure | None:
    reason = meta.get(keys.FAILURE_REASON)
    return Failure(reason, meta.get(keys.FAILURE_DETAIL, "")) if reason else None


def named_failure(error: BaseException, url: str) -> Failure:
    """For our own requests, each of which must end with a reason even if some other component dropped it.

    Scrapy logs no error that reaches an errback, so a bug's traceback is logged here.
    """
    failure = exception_failure(error)
    if not failure:
        too_large = isinstance(error, exceptions.DownloadCancelledError) and "max size" in str(error)
        return Failure("too_large" if too_large else "client_error", str(error) or f"dropped by {type(error).__name__}")
    if failure.reason == "component_error" and not isinstance(error, Failed):
        logger.error("Error downloading %s", url, exc_info=error)
    return failure


def is_closing(crawler: Crawler) -> bool:
    return crawler.engine.state in (EngineState.SPIDER_CLOSING, EngineState.STOPPING, EngineState.STOPPED)


async def download(crawler: Crawler, request: Request, *, direct: bool = False) -> Response:
    """A request of ours outside the scheduler, with its retries. Raises only Failed, Stopped and CloseSpider.

    A `direct` one passes none of the project's own middlewares.
    """
    try:
        return await (_compat.download_directly(crawler, request) if direct else crawler.engine.download_async(request))
    except (Failed, Stopped, exceptions.CloseSpider):
        raise
    except Exception as error:
        turned_away = isinstance(error, RuntimeError | exceptions.DownloadCancelledError) and not failure_in(error)
        if turned_away and is_closing(crawler):
            raise Stopped from error
        raise Failed(named_failure(error, request.url)) from error
