"""HTTP for Google's registries: the endpoint, credentials, mutual TLS, and decoding replies."""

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
from skillsync.net.http import TLS_HINT, ConnectionFailure, Http, HttpStatusError, open_http_session
from skillsync.net.urls import is_secure_url
from skillsync.parallel import OneThread, PerProcess, in_a_thread
from skillsync.reporter import Reporter
from skillsync.sources.registry.replies import USER_PROJECT_DENIED, Json, read_error_reply

if TYPE_CHECKING:
    from google.auth.credentials import Credentials


_MTLS_HINT = (
    "check GOOGLE_API_CERTIFICATE_CONFIG and GOOGLE_API_USE_MTLS_ENDPOINT, "
    "or set GOOGLE_API_USE_CLIENT_CERTIFICATE=false"
)

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_QUOTA_PROJECT_HEADER = "x-goog-user-project"
_SIGN_IN_HINT = (
    "run `gcloud auth application-default login`, "
    "or point GOOGLE_APPLICATION_CREDENTIALS at a credentials file"
)

T = TypeVar("T")
Query: TypeAlias = Mapping[str, str | int]

_decoder = PerProcess(OneThread)


class Endpoint(NamedTuple):
    """Where a registry is reached, and whether credentials are sent there."""

    origin: str = ""  # empty for Google's own hosts
    signed_in: bool = True


class Transport:
    """Sends requests to the registries and decodes their replies. Thread-safe."""

    def __init__(
        self,
        endpoint: Endpoint,
        reporter: Reporter,
        timeout: float,
        credentials: "Credentials | None" = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.origin = endpoint.origin
        sign_in = SignIn(credentials, timeout) if endpoint.signed_in else None
        self._sign_in = sign_in
        self.reporter = reporter
        self._http = Http(
            reporter,
            timeout,
            authorize=sign_in.headers if sign_in else None,
            identify=sign_in.identify if sign_in else None,
            # Plain HTTP goes only to loopback or an emulator, and a proxy must not see it.
            use_proxies=not self.origin.startswith("http:"),
            sleep=sleep,
        )
        self._uses_mtls_hosts: bool | None = None
        # Only one new reply waits for the decoder, so those already in memory are finished first.
        self._decode_queue = threading.Lock()

    def close(self) -> None:
        self._http.close()

    def origin_of(self, host: str) -> str:
        """Return the origin to use for one of Google's hosts, given any endpoint or mutual TLS."""
        if self.origin:
            return self.origin
        if self._uses_mtls_hosts is None:
            self._uses_mtls_hosts = uses_mtls_hosts()
        if self._uses_mtls_hosts and ".rep." not in host:  # multi-region hosts have no mTLS form
            host = host.replace(".googleapis.", ".mtls.googleapis.")
        return f"https://{host}"

    def decode(self, work: Callable[[], T]) -> T:
        """Run work that needs several times a download's size in memory, on one shared thread.

        A lock would not be enough: the allocator keeps freed memory for each thread that used it.
        """
        return _decoder.get().run(work)

    def get_json(self, url: str, query: Query | None = None) -> Json:
        return self._get(f"{url}?{urlencode(query)}" if query else url, _parse_json)

    def post_json(self, url: str, query: Query) -> Json:
        """POST a search. It changes nothing, so it is retried like a GET."""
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
            with self._decode_queue:
                return self.decode(lambda: parse(body))

        request = partial(self._http.get, url, parse_in_turn, posted=posted, redirects=redirects)
        try:
            return request()
        except HttpStatusError as reply:
            # A viewer may not bill the project. Many reads need no quota project, so try without.
            is_denied = USER_PROJECT_DENIED in read_error_reply(reply).reasons
            if not (is_denied and self._sign_in and self._sign_in.stop_billing(url)):
                raise
        return request()


class SignIn:
    """Application Default Credentials, looked up on first use and refreshed by one thread."""

    def __init__(self, credentials: "Credentials | None", timeout: float) -> None:
        self._credentials = credentials
        self._timeout = timeout
        self._request: Callable[..., object] | None = None
        self._not_billable: set[str] = set()
        self._lock = threading.Lock()  # without it, each thread would fetch its own token

    def identify(self, context: SSLContext) -> None:
        load_certificate(context, self._timeout)

    def stop_billing(self, url: str) -> bool:
        """Stop sending this URL's project as the quota project, after it was denied.

        Returns True if skillsync chose that project, not the credentials, so that a retry may
        succeed.
        """
        self._not_billable.add(_project_of(url))
        return self._lacks_a_quota_project()

    def headers(self, url: str, rejected: str = "") -> dict[str, str]:
        """Return a request's headers. `rejected` is an `authorization` that just got a 401."""
        import google.auth
        from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
        from google.auth.transport.requests import Request

        headers: dict[str, str] = {}
        with self._lock:
            if self._request is None:
                self._request = partial(
                    Request(open_http_session(self.identify)), timeout=self._timeout
                )
            try:
                if self._credentials is None:
                    with warnings.catch_warnings(action="ignore"):
                        self._credentials, _ = google.auth.default(scopes=[_SCOPE])
                credentials = self._credentials
                if rejected == f"Bearer {credentials.token}":
                    credentials.refresh(self._request)  # type: ignore[no-untyped-call]
                # Unlike reading `.token`, this also sets the quota project's header.
                credentials.before_request(self._request, "GET", url, headers)  # type: ignore[no-untyped-call]
            except (DefaultCredentialsError, AttributeError) as error:  # JSON of the wrong shape
                raise _credentials_error("found no usable Google credentials", error) from None
            except (GoogleAuthError, ValueError, OSError) as error:
                raise _credentials_error("could not get a Google access token", error) from None
        if self._lacks_a_quota_project() and _project_of(url) not in self._not_billable:
            headers[_QUOTA_PROJECT_HEADER] = _project_of(url)
        return headers

    def _lacks_a_quota_project(self) -> bool:
        """Whether these are a user's credentials with no quota project.

        A service account needs none, as it is billed to its own project.
        """
        from google.auth import external_account_authorized_user as workforce
        from google.oauth2.credentials import Credentials, UserAccessTokenCredentials

        user_types = Credentials, UserAccessTokenCredentials, workforce.Credentials
        return isinstance(self._credentials, user_types) and not self._credentials.quota_project_id


def uses_mtls_hosts() -> bool:
    """Whether google-auth is configured to use Google's mutual-TLS hosts."""
    from google.auth.transport import mtls

    with _explain_mtls_errors():
        is_configured = mtls.should_use_client_cert() and mtls.has_default_client_cert_source()  # type: ignore[no-untyped-call]
        return bool(mtls.should_use_mtls_endpoint(is_configured))


def load_certificate(context: SSLContext, timeout: float) -> None:
    """Load the client certificate, if one is configured.

    That may run a program, for which google-auth has no timeout, so it runs in a thread.
    """
    from google.auth.transport import mtls

    with _explain_mtls_errors():
        in_a_thread(partial(mtls.load_default_client_cert, context)).result(timeout)


def choose_endpoint(endpoint: str | None, emulator_host: str | None) -> Endpoint:
    if emulator_host:
        host = emulator_host.strip().removeprefix("http://")
        return Endpoint(_parse_origin(f"http://{host}", "the emulator host", "host:port"), False)
    if not endpoint:
        return Endpoint()
    origin = _parse_origin(endpoint.strip(), "the endpoint", "https://host or https://host:port")
    if not is_secure_url(origin):
        raise UsageError(
            "the endpoint must be HTTPS, or HTTP on loopback, because credentials are sent to it",
            hint="for an emulator, set SKILLSYNC_EMULATOR_HOST instead",
        )
    return Endpoint(origin)


@contextmanager
def _explain_mtls_errors() -> Iterator[None]:
    from google.auth.exceptions import GoogleAuthError

    try:
        yield
    except TimeoutError:
        raise UnavailableError(
            "getting the client certificate timed out", hint=_MTLS_HINT
        ) from None
    except (GoogleAuthError, AttributeError, TypeError, ValueError) as error:  # malformed JSON too
        details = [one_line(str(error), 300)]
        raise UnavailableError(
            "cannot set up mutual TLS", details=details, hint=_MTLS_HINT
        ) from None


def _project_of(url: str) -> str:
    return unquote(url.partition("/projects/")[2].partition("/")[0])


def _credentials_error(message: str, error: Exception) -> UnavailableError:
    cause = one_line(str(error.args[0] if error.args else error), 300)
    is_tls = isinstance(error.__cause__, requests.exceptions.SSLError)
    return UnavailableError(message, details=[cause], hint=TLS_HINT if is_tls else _SIGN_IN_HINT)


def _parse_origin(url: str, what: str, form: str) -> str:
    try:
        parts = urlsplit(url)
        extras = parts.path.strip("/") or parts.query or parts.fragment
        has_bad_character = any(character in url for character in "@\\ ")
        if parts.hostname and parts.port != 0 and not extras and not has_bad_character:
            return f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        pass
    raise UsageError(f"{what} must have the form {form}")


def _parse_json(body: IO[bytes]) -> Json:
    with suppress(ValueError, RecursionError):
        parsed = json.load(body)
        if isinstance(parsed, dict):
            return parsed
    raise ConnectionFailure("the reply was cut off or is not a JSON object")
