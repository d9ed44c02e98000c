"""Where a server sent a git that was told not to follow."""

import re
from pathlib import Path
from urllib.parse import urljoin

from skillsync.git.origins import origin_of

_DISCOVERY = "/info/refs"


def tracing_to(file: Path) -> dict[str, str]:
    """Git writes the headers there."""
    return {"GIT_TRACE_CURL": str(file), "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}


def last_location(trace: Path) -> str:
    """Empty if no reply had that header."""
    if not trace.exists():
        return ""
    locations = re.findall(rb"(?im)<= Recv header: location: *([!-~]+)\r?$", trace.read_bytes())
    return locations[-1].decode() if locations else ""


def repository_at(location: str, url: str) -> str | None:
    """The repository to which a `Location` leads from the one at `url`."""
    try:
        there = urljoin(url + _DISCOVERY, location).partition("?")[0]
        is_on_the_web = origin_of(there).startswith(("https://", "http://"))
    except ValueError:
        return None
    return there.removesuffix(_DISCOVERY) if is_on_the_web and there.endswith(_DISCOVERY) else None
