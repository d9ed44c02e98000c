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
