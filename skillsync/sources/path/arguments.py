"""A folder, a SKILL.md or an archive on the command line."""

import os
import re
from pathlib import Path

from skillsync.content.paths import is_skill_file
from skillsync.errors import NotFoundError, UsageError
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.path.files import ARCHIVE_SUFFIXES
from skillsync.sources.path.spec import path_source
from skillsync.sources.source import Want
from skillsync.sources.values import refuse_credentials

# ./x, ../x, .hidden/x, /x, ~/x and C:\x
_PATH = re.compile(r"\.\.?([/\\]|$)|\.\w[^:]*[/\\]|[/\\~]|[A-Za-z]:[/\\]")


def parse_path(argument: Argument) -> Place | None:
    text = argument.text
    is_archive = ":" not in text and text.lower().endswith(ARCHIVE_SUFFIXES)
    if not (is_archive or _PATH.match(text)):
        return None
    refuse_credentials(text)
    given = Path(os.path.expanduser(text))
    if argument.revision is not None or argument.range is not None:
        raise UsageError(f"`{given}` is on disk, so it has no revision or ref")
    place = Path(os.path.abspath(argument.cwd / given))
    if is_skill_file(place.name):
        place = place.parent
    if not place.exists():
        raise NotFoundError(f"`{given}` does not exist")
    if argument.names_skills and not place.is_dir():
        raise UsageError(f"--skill does not apply to `{given}`: an archive holds one skill")
    if argument.follows and not place.is_dir():
        raise UsageError(f"`{given}` cannot be followed: an archive holds one skill")
    try:
        path = os.path.relpath(place, argument.root)
    except ValueError:
        raise UsageError(f"`{given}` is on another drive than the project") from None
    return Place(Want(path_source(path)), str(given))
