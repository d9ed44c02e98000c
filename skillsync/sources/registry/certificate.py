"""Mutual TLS, as google-auth is configured for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from ssl import SSLContext

from skillsync.errors import UnavailableError
from skillsync.threads import in_a_thread
from skillsync.visible import one_line

_HINT = (
    "check GOOGLE_API_CERTIFICATE_CONFIG and GOOGLE_API_USE_MTLS_ENDPOINT, "
    "or set GOOGLE_API_USE_CLIENT_CERTIFICATE=false"
)


def uses_mtls_hosts() -> bool:
    from google.auth.transport import mtls

    with _explained():
        is_configured = mtls.should_use_client_cert() and mtls.has_default_client_cert_source()  # type: ignore[no-untyped-call]
        return bool(mtls.should_use_mtls_endpoint(is_configured))


def load_certificate(context: SSLContext, timeout: float) -> None:
    """If one is configured. That may run a program, for which google-auth has no deadline."""
    from google.auth.transport import mtls

    with _explained():
        in_a_thread(partial(mtls.load_default_client_cert, context)).result(timeout)


@contextmanager
def _explained() -> Iterator[None]:
    from google.auth.exceptions import GoogleAuthError

    try:
        yield
    except TimeoutError:
        raise UnavailableError("getting the client certificate timed out", hint=_HINT) from None
    except (GoogleAuthError, AttributeError, TypeError, ValueError) as error:  # JSON of any shape
        details = [one_line(str(error), 300)]
        raise UnavailableError("cannot set up mutual TLS", details=details, hint=_HINT) from None
