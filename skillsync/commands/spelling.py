"""How a skill is written on the command line of `add`, for the commands that messages suggest."""

import os
from pathlib import Path
from typing import NamedTuple

from skillsync.content.paths import relative_path
from skillsync.sources.git.arguments import GITHUB
from skillsync.sources.git.spec import HEAD, is_github_shorthand, range_in
from skillsync.sources.registry.spec import LATEST
from skillsync.sources.source import Request


class Spelling(NamedTuple):
    argument: str
    skill: str | None = None  # the value of --skill, and so on
    revision: str | None = None
    range: str | None = None


def spell(request: Request, root: Path, cwd: Path) -> Spelling:
    """For a command that is typed in `cwd`, in the project at `root`."""
    source, requested = request
    argument, skill = str(source), None
    if source.local_path is not None:
        argument = _path_argument(root / source.local_path, cwd)
    elif source.has_history:
        shorthand = source.origin.removeprefix(f"{GITHUB}/")
        is_clear = is_github_shorthand(shorthand) and not os.path.isdir(cwd / shorthand)
        argument = shorthand if is_clear else source.origin
        skill = (source.container and source.container.path_to(source)) or "."

    if range := range_in(requested):
        return Spelling(argument, skill, range=range)
    is_default = requested in ("", HEAD if source.has_history else LATEST)
    return Spelling(argument, skill, None if is_default else requested)


def _path_argument(location: Path, cwd: Path) -> str:
    """From `cwd`, unless the absolute path is shorter."""
    absolute = Path(os.path.normpath(location))
    relative = relative_path(cwd, absolute)
    if relative.partition("/")[0] not in (".", ".."):
        relative = f"./{relative}"
    return min(relative, absolute.as_posix(), key=len)
