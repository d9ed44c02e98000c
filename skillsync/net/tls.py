"""Whom a TLS connection trusts, and who it says that we are."""

import os
from collections.abc import Callable
from ssl import SSLContext
from typing import TypeAlias

from urllib3.util import create_urllib3_context

Identify: TypeAlias = Callable[[SSLContext], None]  # loads a client certificate, if there is one

TLS_HINT = (
    "behind a company's proxy, set REQUESTS_CA_BUNDLE or SSL_CERT_FILE to the PEM file "
    "of its certificate authorities; the first beats the second"
)


def new_context(identify: Identify | None) -> SSLContext:
    """For one connection: urllib3 alters a context, and a client certificate may be rotated.

    requests then adds the bundle that its own variables name, or else the public authorities.
    """
    context = create_urllib3_context()
    if _is_set("SSL_CERT_FILE", "SSL_CERT_DIR") and not _is_set(
        "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"
    ):
        context.set_default_verify_paths()
    if identify:
        identify(context)
    return context


def _is_set(*names: str) -> bool:
    return any(map(os.environ.get, names))
