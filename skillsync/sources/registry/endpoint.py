"""Which origin a registry is reached at, and whether credentials go there."""

from typing import NamedTuple
from urllib.parse import urlsplit

from skillsync.errors import UsageError
from skillsync.net.urls import is_private_channel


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
