"""Whose certificates are trusted: as in pip, the system's authorities and certifi's."""

import ssl
import sys

import certifi
from scrapy.settings import BaseSettings

from politespiders import _compat

# Elsewhere the system's store is OpenSSL's own, and truststore would only read it again for each connection.
_HAS_OWN_STORE = sys.platform in ("darwin", "win32")


def ssl_context(settings: BaseSettings) -> ssl.SSLContext:
    """With Scrapy's TLS settings."""
    context = _compat.ssl_context(settings)
    if context.verify_mode == ssl.CERT_NONE:
        return context
    if _HAS_OWN_STORE:
        context = _with_system_store(context, settings["DOWNLOADER_CLIENT_TLS_CIPHERS"])
    context.load_verify_locations(certifi.where())
    return context


def _with_system_store(plain: ssl.SSLContext, ciphers: str | None) -> ssl.SSLContext:
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()  # SSL_CERT_FILE
    context.minimum_version = plain.minimum_version
    context.maximum_version = plain.maximum_version
    if ciphers:
        context.set_ciphers(ciphers)
    if plain.keylog_filename:
        context.keylog_filename = plain.keylog_filename
    return context
