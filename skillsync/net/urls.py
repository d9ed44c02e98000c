"""Which URLs may be trusted with a secret.

This is separate from `http.py` so that checking a manifest's URLs does not import `requests`.
"""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_secure_url(url: str) -> bool:
    """Whether a URL is HTTPS, or HTTP on loopback."""
    parts = urlsplit(url)
    if parts.scheme != "http":
        return parts.scheme == "https"
    try:
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def is_safe_redirect(start: str, url: str) -> bool:
    """Whether a redirect or link from `start` to `url` may be followed. None may leave HTTPS."""
    leaves_https = urlsplit(start).scheme == "https" and urlsplit(url).scheme != "https"
    return is_secure_url(url) and not leaves_https
