"""Application Default Credentials, looked up on first use and refreshed by one thread."""

import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from skillsync.errors import UnavailableError
from skillsync.net.session import open_session
from skillsync.visible import one_line

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_SIGN_IN = (
    "run `gcloud auth application-default login`, "
    "or point GOOGLE_APPLICATION_CREDENTIALS at a credentials file"
)


class SignIn:
    def __init__(self, credentials: "Credentials | None", timeout: float) -> None:
        self._credentials = credentials
        self._timeout = timeout
        self._request: Callable[..., object] | None = None
        self._lock = threading.Lock()  # google-auth has none: each thread would get its own token

    def headers(self, url: str, rejected: str = "") -> dict[str, str]:
        """The headers for a request. `rejected` is an `authorization` that just got a 401."""
        import google.auth
        from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
        from google.auth.transport.requests import Request

        headers: dict[str, str] = {}
        with self._lock:
            if self._request is None:
                self._request = partial(Request(open_session()), timeout=self._timeout)
            try:
                if self._credentials is None:
                    with warnings.catch_warnings(action="ignore"):
                        self._credentials, _ = google.auth.default(scopes=[_SCOPE])
                credentials = self._credentials
                if rejected == f"Bearer {credentials.token}":
                    credentials.refresh(self._request)  # type: ignore[no-untyped-call]
                # Unlike reading `.token`, this also sets the quota project's header.
                credentials.before_request(self._request, "GET", url, headers)  # type: ignore[no-untyped-call]
            except (DefaultCredentialsError, AttributeError) as error:  # JSON of another shape
                raise _failed("found no usable Google credentials", error) from None
            except (GoogleAuthError, ValueError, OSError) as error:
                raise _failed("could not get a Google access token", error) from None
        return headers


def _failed(message: str, error: Exception) -> UnavailableError:
    cause = one_line(str(error.args[0] if error.args else error), 300)
    return UnavailableError(message, details=[cause], hint=_SIGN_IN)
