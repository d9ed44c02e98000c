"""The part of a URL that decides who gets a credential. Each function raises `ValueError`."""

from urllib.parse import urlsplit

_USUAL_PORTS = {"https": 443, "http": 80}


def origin_of(url: str) -> str:
    """`scheme://host:port` in one spelling, without a user."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = "" if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def without_secrets(url: str) -> str:
    """Without a user, a password or a query."""
    return origin_of(url) + urlsplit(url).path
