"""A folder, a SKILL.md or an archive on the command line."""

import os
import re
from pathlib import Path

from skillsync.content.paths import is_skill_file, spelt_as_on_disk, way_from
from skillsync.errors import NotFoundError, UsageError
from skillsync.escape import command_line
from skillsync.sources.client import Argument, Place
from skillsync.sources.path.files import ARCHIVE_SUFFIXES, find_in_archive
from skillsync.sources.path.spec import path_source
from skillsync.sources.source import Want, refuse_credentials

# ./x, ../x, .hidden/x, /x, ~/x and C:\x
_PATH = re.compile(r"\.\.?([/\\]|$)|\.\w[^:]*[/\\]|[/\\~]|[A-Za-z]:[/\\]")


def parse_path(argument: Argument) -> Place | None:
    text = argument.text
    if not (_is_archive(text, argument.cwd) or _PATH.match(text)):
        _refuse_backslashes(text)
        return None
    refuse_credentials(text)
    given = Path(os.path.expanduser(text))
    refuse_revision(argument)
    place = Path(os.path.abspath(argument.cwd / given))
    if is_skill_file(place.name):
        place = place.parent
    if not (place.exists() or find_in_archive(place)):
        raise NotFoundError(f"`{given}` does not exist")
    path = _way_to(place, argument.root)
    if os.path.isabs(path):
        raise UsageError(f"`{given}` is on another drive than the project")
    return Place(Want(path_source(spelt_as_on_disk(argument.root, path))), str(given))


def _refuse_backslashes(text: str) -> None:
    """No other kind of source has them."""
    if "\\" in text and ":" not in text:
        add = command_line("skillsync add", "./" + text.replace("\\", "/"))
        raise UsageError(
            f"`{text}` is no repository, path or declared skill",
            hint=f"for the folder, run `{add}`",
        )


def _way_to(place: Path, root: Path) -> str:
    """The root has its links resolved. A way round by one of them would hold only here."""
    ways = (way_from(root, x) for x in (place, place.parent.resolve() / place.name))
    return min(ways, key=lambda way: (os.path.isabs(way), way.split("/").count("..")))


def refuse_revision(argument: Argument) -> None:
    if argument.revision is not None or argument.range is not None:
        raise UsageError(f"`{argument.text}` is on disk, so it has no revision or ref")


def _is_archive(text: str, cwd: Path) -> bool:
    """`owner/name.skill` can be a repository, and `host/file.zip` a page."""
    if ":" in text or not text.lower().endswith(ARCHIVE_SUFFIXES):
        return False
    first, slash, _ = text.partition("/")
    return not slash or (cwd / first).is_dir()
