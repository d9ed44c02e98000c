"""Which addresses may be trusted with a secret."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_private_channel(url: str) -> bool:
    """HTTPS, or HTTP on loopback."""
    parts = urlsplit(url)
    if parts.scheme != "http":
        return parts.scheme == "https"
    try:
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def is_safe_step(start: str, url: str) -> bool:
    """Whether a reply from one URL may send us on to another. Nothing leads out of HTTPS."""
    leaves_https = urlsplit(start).scheme == "https" and urlsplit(url).scheme != "https"
    return is_private_channel(url) and not leaves_https
