"""A commit does not hold the files of its submodules, so their skills are only pointed to."""

import re
from typing import NamedTuple
from urllib.parse import urljoin

from skillsync.shell import command_line
from skillsync.sources.client import Client
from skillsync.sources.source import Want
from skillsync.sources.values import path_from

_FILE = ".gitmodules"
_MOST = 5


class Submodule(NamedTuple):
    path: str
    url: str

    @property
    def remark(self) -> str:
        add = command_line("skillsync add", self.url)
        return f"`{self.path}` is a submodule: for its skills, run `{add}`"


def find_submodules(client: Client, place: Want) -> list[Submodule]:
    """A few of those that lie in the place or hold it, the likeliest to have skills first."""
    whole = place.source.surroundings
    if not (whole and place.source.has_history):
        return []
    here = whole.path_to(place.source) or "."
    found = []
    for _, data in client.browse(Want(whole, place.requested), [_FILE]):
        text = data.decode(errors="replace") if isinstance(data, bytes) else ""
        for section in text.split("[submodule"):
            keys = dict(re.findall(r'(?m)^[ \t]*(path|url)[ \t]*=[ \t]*"?([^"\r\n]*)', section))
            path, url = keys.get("path", "").strip(), keys.get("url", "").strip()
            if path and url and (path_from(here, path) or path_from(path, here)):
                found.append(Submodule(path, _address(url, whole.origin)))
    return sorted(found, key=lambda x: "skill" not in f"{x.path} {x.url}".lower())[:_MOST]


def _address(url: str, parent: str) -> str:
    if url.startswith(("./", "../")):
        host, path = re.split(r"(?<=[^:/][:/])(?!/)", parent, maxsplit=1)
        url = host + urljoin(f"/{path}/", url).lstrip("/")
    return url
