"""Which folder git reads for a `file://` URL."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote

from skillsync.content.links import is_link, walk

_POINTERS = (".git", "alternates", "commondir")


def folder_of(url: str) -> Path:
    """Git decodes the URL before it looks for the path. Only on Windows does a host count."""
    rest = unquote(url.removeprefix("file://"), errors="surrogateescape").partition("\0")[0]
    if sys.platform != "win32":
        return Path("/", rest.partition("/")[2])
    if re.match("/?[A-Za-z]:", rest):
        return Path(rest.removeprefix("/"))
    return Path(rest if rest.startswith("/") else f"//{rest}")


def is_self_contained(folder: Path) -> bool:
    """A commit can bring a bare repository, and point it at the objects of any other."""
    if os.path.lexists(folder / ".git"):  # which no commit can bring
        return True
    if not folder.is_dir() or os.path.lexists(f"{folder}.git"):  # git tries that name too
        return False
    for parent, folders, files in walk(folder):
        if any(name.lower() in _POINTERS or is_link(parent / name) for name in folders + files):
            return False
    return True
