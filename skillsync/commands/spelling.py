"""Writes the `add` commands that messages suggest."""

import os
from dataclasses import dataclass
from pathlib import Path

from skillsync.content.paths import relative_path
from skillsync.escape import command_line, quote
from skillsync.sources.git.arguments import GITHUB
from skillsync.sources.git.spec import HEAD, is_github_shorthand, range_in
from skillsync.sources.registry.spec import LATEST
from skillsync.sources.source import Request


@dataclass(frozen=True)
class AddCommand:
    """The arguments of one `add`."""

    sources: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    revision: str | None = None
    range: str | None = None
    name: str | None = None
    follows: bool = False
    plugin: str | None = None
    from_lock: bool = False
    editable: bool = False
    targets: tuple[str, ...] = ()
    endpoint: str | None = None

    def __str__(self) -> str:
        words = [
            "--follow" if self.follows and not (self.plugin or self.from_lock) else "",
            "--from-lock" if self.from_lock else "",
            "--editable" if self.editable else "",
            option("--plugin", self.plugin),
            option("--skill", *self.skills),
            option("--ref", self.revision),
            option("--range", self.range),
            option("--endpoint", self.endpoint),
            option("--name", self.name),
            option("--target", *self.targets),
        ]
        return command_line("skillsync add", *self.sources, options=" ".join(filter(None, words)))


def option(flag: str, *values: str | None) -> str:
    """The flag with each value that is set, quoted for a shell."""
    words = []
    for value in filter(None, values):
        words.append(f"{flag}{'=' if value.startswith('-') else ' '}{quote(value)}")
    return " ".join(words)


def command_to_add(request: Request, root: Path, cwd: Path) -> AddCommand:
    """The command that adds one skill when it is typed in `cwd`, in the project at `root`."""
    source, requested = request
    argument, skills = str(source), tuple[str, ...]()
    if source.local_path is not None:
        argument = _path_argument(root / source.local_path, cwd)
    elif source.has_history:
        shorthand = source.origin.removeprefix(f"{GITHUB}/")
        is_clear = is_github_shorthand(shorthand) and not os.path.isdir(cwd / shorthand)
        argument = shorthand if is_clear else source.origin
        skills = ((source.container and source.container.path_to(source)) or ".",)

    if range := range_in(requested):
        return AddCommand((argument,), skills, range=range)
    is_default = requested in ("", HEAD if source.has_history else LATEST)
    return AddCommand((argument,), skills, None if is_default else requested)


def _path_argument(location: Path, cwd: Path) -> str:
    """From `cwd`, unless the absolute path is shorter."""
    absolute = Path(os.path.normpath(location))
    relative = relative_path(cwd, absolute)
    if relative.partition("/")[0] not in (".", ".."):
        relative = f"./{relative}"
    return min(relative, absolute.as_posix(), key=len)
