"""Application Default Credentials, looked up on first use and refreshed by one thread."""

import threading
import warnings
from collections.abc import Callable
from functools import partial
from ssl import SSLContext
from typing import TYPE_CHECKING
from urllib.parse import unquote

import requests

from skillsync.errors import UnavailableError
from skillsync.net.session import open_session
from skillsync.net.tls import TLS_HINT
from skillsync.sources.registry.certificate import load_certificate
from skillsync.visible import one_line

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_QUOTA_PROJECT = "x-goog-user-project"
_SIGN_IN = (
    "run `gcloud auth application-default login`, "
    "or point GOOGLE_APPLICATION_CREDENTIALS at a credentials file"
)


class SignIn:
    def __init__(self, credentials: "Credentials | None", timeout: float) -> None:
        self._credentials = credentials
        self._timeout = timeout
        self._request: Callable[..., object] | None = None
        self._not_billable: set[str] = set()
        self._lock = threading.Lock()  # google-auth has none: each thread would get its own token

    def identify(self, context: SSLContext) -> None:
        load_certificate(context, self._timeout)

    def stop_billing(self, url: str) -> bool:
        """After a quota project was denied. True if it was our choice, so a retry may succeed."""
        self._not_billable.add(_project_of(url))
        return self._lacks_a_quota_project()

    def headers(self, url: str, rejected: str = "") -> dict[str, str]:
        """The headers for a request. `rejected` is an `authorization` that just got a 401."""
        import google.auth
        from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
        from google.auth.transport.requests import Request

        headers: dict[str, str] = {}
        with self._lock:
            if self._request is None:
                self._request = partial(Request(open_session(self.identify)), timeout=self._timeout)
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
        if self._lacks_a_quota_project() and _project_of(url) not in self._not_billable:
            headers[_QUOTA_PROJECT] = _project_of(url)
        return headers

    def _lacks_a_quota_project(self) -> bool:
        """Only a person's credentials need one. A service account is billed to its own project."""
        from google.auth import external_account_authorized_user as workforce
        from google.oauth2.credentials import Credentials, UserAccessTokenCredentials

        of_people = Credentials, UserAccessTokenCredentials, workforce.Credentials
        return isinstance(self._credentials, of_people) and not self._credentials.quota_project_id


def _project_of(url: str) -> str:
    return unquote(url.partition("/projects/")[2].partition("/")[0])


def _failed(message: str, error: Exception) -> UnavailableError:
    cause = one_line(str(error.args[0] if error.args else error), 300)
    is_tls = isinstance(error.__cause__, requests.exceptions.SSLError)
    return UnavailableError(message, details=[cause], hint=TLS_HINT if is_tls else _SIGN_IN)
