"""Gives each exception and each bad answer its kind and reason."""

import logging
import socket
import ssl
from collections.abc import Iterator
from functools import partial

from scrapy import exceptions
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector
from scrapy.utils.misc import load_object

from politespiders.exceptions import Failed, failure_in
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.policy.challenges import challenge_of
from politespiders.policy.failures import CERTIFICATE, Failure, Reason, status_failure

logger = logging.getLogger(__name__)
ErrorTypes = tuple[type[BaseException], ...]
NETWORK_ERRORS = (
    exceptions.CannotResolveHostError,
    exceptions.DecompressionError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.ResponseDataLossError,
)
_REASONS: dict[Reason, ErrorTypes] = {
    Reason.TLS: (ssl.SSLError,),
    Reason.DNS: (exceptions.CannotResolveHostError,),
    Reason.TIMEOUT: (exceptions.DownloadTimeoutError, TimeoutError),
    Reason.TRUNCATED: (exceptions.ResponseDataLossError, exceptions.DecompressionError),
}
_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}
_FOR_ANOTHER_HOST = (62, 64)  # OpenSSL's codes for a certificate that lacks the name, or the address


def retry_exceptions(settings: BaseSettings) -> ErrorTypes:
    """RETRY_EXCEPTIONS, without OSError: unless a download handler raised that, it is some component's own."""
    listed = map(load_object, settings.getlist("RETRY_EXCEPTIONS"))
    return tuple(error for error in listed if error is not OSError)


def exception_failure(error: BaseException, network_errors: ErrorTypes = ()) -> Failure | None:
    """None where nothing went wrong with the URL: the crawl is ending, or other code chose to drop the request.

    `network_errors` are further types that speak of the network here.
    """
    attached = failure_in(error)
    if attached:
        return attached
    if isinstance(error, exceptions.IgnoreRequest | exceptions.StopDownload | exceptions.DownloadCancelledError):
        return None
    if isinstance(error, exceptions.UnsupportedURLSchemeError | exceptions.NotSupported):
        return Failure(Reason.INVALID_URL, str(error))
    if isinstance(error, NETWORK_ERRORS + network_errors):
        return _network_failure(list(_causes(error)))
    return component_failure(error)


def component_failure(error: BaseException) -> Failure:
    return Failure(Reason.COMPONENT_ERROR, f"{type(error).__name__}: {error}")


def _network_failure(causes: list[BaseException]) -> Failure:
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = getattr(cause, "verify_message", None) or str(cause)
            for_another_host = getattr(cause, "verify_code", 0) in _FOR_ANOTHER_HOST
            return Failure(Reason.TLS, f"{CERTIFICATE}: {why}", definite=for_another_host)
    definite = any(map(_is_definite, causes))
    for reason, types in _REASONS.items():
        for cause in causes:
            if isinstance(cause, types):
                return Failure(reason, str(cause) or type(cause).__name__, definite)
    return Failure(Reason.CONNECTION, str(causes[0]) or type(causes[0]).__name__, definite)


def _is_definite(cause: BaseException) -> bool:
    """Whether the other side said no. Silence, a reset or a resolver that is away say nothing."""
    if isinstance(cause, socket.gaierror):
        return cause.errno in _NO_SUCH_NAME
    if isinstance(cause, ssl.SSLError):
        return type(cause) is ssl.SSLError  # an alert, or no TLS at all. The subclasses are for a broken connection
    return isinstance(cause, ConnectionRefusedError)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def response_failure(response: Response) -> Failure | None:
    body = b""
    if not getattr(response, "body_file", None):
        body = response.body
    vendor = challenge_of(response.status, partial(header, response), body)
    if vendor:
        return Failure(Reason.CHALLENGE, f"a bot check by {vendor}")
    if is_redirect(response) and not redirect_target(response):
        return Failure(Reason.INVALID_URL, f"it redirects to {header(response, 'Location')}")
    return status_failure(response.status)


def lacks_its_end(response: Response) -> bool:
    return "dataloss" in response.flags or "download_stopped" in response.flags


def named_failure(error: BaseException, url: str) -> Failure:
    """For our own requests, each of which must end with a reason even if some other component dropped it.

    Scrapy logs no error that reaches an errback, so a bug's traceback is logged here.
    """
    failure = exception_failure(error)
    if failure:
        if failure.reason is Reason.COMPONENT_ERROR and not isinstance(error, Failed):
            logger.error("Error downloading %s", url, exc_info=error)
        return failure
    if isinstance(error, exceptions.DownloadCancelledError) and "max size" in str(error):
        return Failure(Reason.TOO_LARGE, str(error))
    return Failure(Reason.CLIENT_ERROR, str(error) or f"dropped by {type(error).__name__}")


def count_failure(stats: StatsCollector, failure: Failure) -> None:
    stats.inc_value(f"polite/failure_kind/{failure.kind}")
    stats.inc_value(f"polite/failure_reason/{failure.reason}")
