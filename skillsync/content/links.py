"""What counts as a link: a symbolic link, or a junction, which Python takes for a plain folder."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT. Other tags, as OneDrive's, lead nowhere else


def is_link(place: str | Path | os.DirEntry[str]) -> bool:
    if isinstance(place, os.DirEntry) and place.is_file(follow_symlinks=False):
        return False  # known without a system call
    try:
        status = os.lstat(place)
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_junction(place: Path) -> bool:
    return is_link(place) and not os.path.islink(place)


def read_link(link: Path) -> str:
    """Without the prefix that Windows puts before a drive letter."""
    return re.sub(r"^\\\\\?\\(?=[A-Za-z]:)", "", os.readlink(link))


def walk(
    top: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`: a link to a folder is among the folders, and is not entered."""
    for parent, folders, files in os.walk(top, onerror=on_error):
        yield Path(parent), folders, files
        folders[:] = [name for name in folders if not is_link(os.path.join(parent, name))]
