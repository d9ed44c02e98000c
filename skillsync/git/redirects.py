"""Where a server sent a git that was told not to follow."""

import re
from pathlib import Path
from urllib.parse import urljoin

_DISCOVERY = "/info/refs"


def tracing_to(file: Path) -> dict[str, str]:
    """Git writes the headers there, with its credentials blanked."""
    return {"GIT_TRACE_CURL": str(file), "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}


def find_redirect(trace: Path, url: str) -> str | None:
    """The repository that `url` redirects to. The trace is used up."""
    if not trace.exists():
        return None
    locations = re.findall(rb"(?im)<= Recv header: location: *(\S+)", trace.read_bytes())
    trace.unlink()
    if not locations:
        return None
    try:
        there = urljoin(url + _DISCOVERY, locations[-1].decode()).partition("?")[0]
    except ValueError:
        return None
    is_a_repository = there.startswith(("https://", "http://")) and there.endswith(_DISCOVERY)
    return there.removesuffix(_DISCOVERY) if is_a_repository else None
