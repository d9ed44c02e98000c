"""Finds the skills in a local folder or archive, and their names, without loading YAML."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from skillsync.content.paths import SKILL_FILE, is_folder_name
from skillsync.errors import ContentError
from skillsync.limits import KIB
from skillsync.sources.path.files import ArchiveFolder, require_local, skill_folders

_HEAD_SIZE = 16 * KIB
_PLAIN_NAME = r"""name: +(["']?)([a-z][a-z0-9]*(?:-[a-z0-9]+)*)\1 *"""
_NOT_TEXT = ("null", "true", "false", "yes", "no", "on", "off")  # to YAML
_LONGEST_NAME = 64


def find_skills(
    root: Path, path: str, is_searched: Callable[[str], bool]
) -> Iterator[tuple[str, Callable[[], str]]]:
    """Yield each skill's path from `path`, and a function that returns its `plain_name`."""
    location = require_local(root, path)
    if isinstance(location, ArchiveFolder):
        for folder, file in location.skill_files().items():
            yield folder, partial(_read_name, partial(location.archive.read_file, file))
    else:
        for folder in skill_folders(root, location, is_searched):
            yield folder, partial(_read_name, partial(_read_head, location / folder / SKILL_FILE))


def plain_name(skill_file: bytes) -> str:
    """The name in the front matter, if it is valid and written in the usual way. Else empty."""
    text = skill_file[:_HEAD_SIZE].decode("utf-8-sig", "replace").replace("\r\n", "\n")
    front, end, _ = text.partition("\n---")
    lines = [line for line in front.split("\n") if line.strip()]
    positions = [position for position, line in enumerate(lines) if line.startswith("name")]
    if not (end and len(positions) == 1 and lines[0] == "---"):
        return ""
    line, following, *_ = *lines[positions[0] :], ""
    match = re.fullmatch(_PLAIN_NAME, line)
    if match is None or following.startswith((" ", "\t")):
        return ""
    name = match[2]
    is_valid = len(name) <= _LONGEST_NAME and name not in _NOT_TEXT and is_folder_name(name)
    return name if is_valid else ""


def _read_name(read: Callable[[], bytes]) -> str:
    with suppress(ContentError, OSError):  # reading the whole skill gives the reason
        return plain_name(read())
    return ""


def _read_head(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(_HEAD_SIZE)
