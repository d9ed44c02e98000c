"""Requests to Google's registries: where they go, who signs them, and decoding the replies."""

import json
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from ssl import SSLContext
from typing import IO, TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar
from urllib.parse import unquote, urlencode, urlsplit

import requests

from skillsync.errors import UnavailableError, UsageError
from skillsync.escape import one_line
from skillsync.net.http import Broken, Http, Rejected
from skillsync.net.session import TLS_HINT, open_session
from skillsync.net.urls import is_private_channel
from skillsync.parallel import OneThread, PerProcess, in_a_thread
from skillsync.reporter import Reporter
from skillsync.sources.registry.replies import USER_PROJECT_DENIED, Json, read_refusal

if TYPE_CHECKING:
    from google.auth.credentials import Credentials


# JOINED sources.registry.certificate:
# Mutual TLS, as google-auth is configured for it.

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


# JOINED sources.registry.credentials:
# Application Default Credentials, looked up on first use and refreshed by one thread.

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


# JOINED sources.registry.endpoint:
# Which origin a registry is reached at, and whether credentials go there.


class Endpoint(NamedTuple):
    origin: str = ""  # empty for Google's own hosts
    signed_in: bool = True


def choose_endpoint(endpoint: str | None, emulator_host: str | None) -> Endpoint:
    if emulator_host:
        host = emulator_host.strip().removeprefix("http://")
        return Endpoint(_origin(f"http://{host}", "the emulator host", "host:port"), False)
    if not endpoint:
        return Endpoint()
    origin = _origin(endpoint.strip(), "the endpoint", "https://host or https://host:port")
    if not is_private_channel(origin):
        raise UsageError(
            "the endpoint must be HTTPS, or HTTP on loopback, because credentials are sent to it",
            hint="for an emulator, set SKILLSYNC_EMULATOR_HOST instead",
        )
    return Endpoint(origin)


def _origin(url: str, what: str, form: str) -> str:
    try:
        parts = urlsplit(url)
        extras = parts.path.strip("/") or parts.query or parts.fragment
        if parts.hostname and parts.port != 0 and not extras and not set("@\\ ") & set(url):
            return f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        pass
    raise UsageError(f"{what} must have the form {form}")


T = TypeVar("T")
Query: TypeAlias = Mapping[str, str | int]

_decoder = PerProcess(OneThread)


class Transport:
    """Thread-safe."""

    def __init__(
        self,
        endpoint: Endpoint,
        reporter: Reporter,
        timeout: float,
        credentials: "Credentials | None" = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.origin = endpoint.origin
        self._sign_in = sign_in = SignIn(credentials, timeout) if endpoint.signed_in else None
        self.reporter = reporter
        self._http = Http(
            reporter,
            timeout,
            authorize=sign_in.headers if sign_in else None,
            identify=sign_in.identify if sign_in else None,
            # Plain HTTP is loopback or an emulator: a proxy has no business seeing it.
            use_proxies=not self.origin.startswith("http:"),
            sleep=sleep,
        )
        self._uses_mtls_hosts: bool | None = None
        # One new reply queues at a time, so those already in memory are finished first.
        self._admission = threading.Lock()

    def close(self) -> None:
        self._http.close()

    def origin_of(self, host: str) -> str:
        """Where one of Google's hosts is reached."""
        if self.origin:
            return self.origin
        if self._uses_mtls_hosts is None:
            self._uses_mtls_hosts = uses_mtls_hosts()
        if self._uses_mtls_hosts and ".rep." not in host:  # a multi-region's has no such twin
            host = host.replace(".googleapis.", ".mtls.googleapis.")
        return f"https://{host}"

    def decode(self, work: Callable[[], T]) -> T:
        """Run work that needs several times a download's size in memory, one piece at a time.

        A lock would not do: the allocator keeps freed memory for each thread that used it.
        """
        return _decoder.get().run(work)

    def get_json(self, url: str, query: Query | None = None) -> Json:
        return self._get(f"{url}?{urlencode(query)}" if query else url, _parse_json)

    def post_json(self, url: str, query: Query) -> Json:
        """For a search, which changes nothing."""
        return self._get(url, _parse_json, posted=query)

    def get_media(self, url: str) -> bytes:
        return self._get(f"{url}?alt=media", lambda body: body.read(), redirects=5)

    def _get(
        self,
        url: str,
        parse: Callable[[IO[bytes]], T],
        *,
        posted: Query | None = None,
        redirects: int = 0,
    ) -> T:
        def parse_in_turn(body: IO[bytes]) -> T:
            with self._admission:
                return self.decode(lambda: parse(body))

        request = partial(self._http.get, url, parse_in_turn, posted=posted, redirects=redirects)
        try:
            return request()
        except Rejected as reply:
            # A viewer may not bill a project, and many reads need no quota project.
            is_denied = USER_PROJECT_DENIED in read_refusal(reply).reasons
            if not (is_denied and self._sign_in and self._sign_in.stop_billing(url)):
                raise
        return request()


def _parse_json(body: IO[bytes]) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.load(body), dict):
            return parsed
    raise Broken("the reply was cut off or is not a JSON object")
