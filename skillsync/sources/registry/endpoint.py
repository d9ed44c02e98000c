"""Which origin a registry is reached at, and whether credentials go there."""

import os
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from skillsync.errors import UsageError

DEFAULT_TIMEOUT = 30.0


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


def endpoint_settings(flag: str | None = None) -> tuple[str | None, str | None]:
    """The arguments for `choose_endpoint`: a flag beats both variables."""
    if flag:
        return flag, None
    return os.environ.get("SKILLSYNC_ENDPOINT"), os.environ.get("SKILLSYNC_EMULATOR_HOST")


def timeout_setting() -> float:
    try:
        return check_timeout(float(os.environ.get("SKILLSYNC_TIMEOUT") or DEFAULT_TIMEOUT))
    except (ValueError, UsageError):
        raise UsageError("SKILLSYNC_TIMEOUT must be a number of seconds, up to 3600") from None


def check_timeout(seconds: float) -> float:
    if not isinstance(seconds, int | float) or not 0 < seconds <= 3600:
        raise UsageError("the timeout must be a number of seconds, up to 3600")
    return seconds


def is_private_channel(url: str) -> bool:
    parts = urlsplit(url)
    if parts.scheme != "http":
        return parts.scheme == "https"
    try:
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def _origin(url: str, what: str, form: str) -> str:
    try:
        parts = urlsplit(url)
        extras = parts.path.strip("/") or parts.query or parts.fragment
        if parts.hostname and parts.port != 0 and not extras and not set("@\\ ") & set(url):
            return f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        pass
    raise UsageError(f"{what} must have the form {form}")
