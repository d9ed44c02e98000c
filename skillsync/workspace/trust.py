"""What a cloned manifest may do only with the user's consent.

That is to write into a folder that is not for skills, and to lock content from elsewhere on this
machine. Consent is a real path, and covers what lies below it.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root, replace_file
from skillsync.content.paths import fold, way_from
from skillsync.errors import TrustError
from skillsync.escape import command_line
from skillsync.settings import Settings
from skillsync.sources.source import Source
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, home_folder

# JOINED workspace.state:
# What this machine remembers of a project. It lies where the repository cannot forge it.


def state_file(workspace: Workspace, settings: Settings, name: str) -> Path:
    project = hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:32]
    return settings.state_folder / "projects" / project / name


def read_lines(file: Path) -> list[str]:
    try:
        return os.fsdecode(file.read_bytes()).split("\n")[:-1]
    except (FileNotFoundError, NotADirectoryError):
        return []


def write_lines(file: Path, lines: list[str]) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file, os.fsencode("".join(f"{line}\n" for line in lines)))


_TRUST_FILE = "trusted"


class Trust(NamedTuple):
    workspace: Workspace
    paths: tuple[Path, ...]

    def check_target(self, target: Target) -> TrustError | None:
        if is_for_skills(target.path) or self._covers(target.path):
            return None
        real = way_from(self.workspace.root, target.path)
        what = f"`{real}`" if real == target.label else f"`{target.label}`, which is `{real}`,"
        return TrustError(
            f"the target {what} is not a folder for skills, and is not trusted",
            details=["what is installed there could be run as code"],
            hint=f"if you want skills there, run `{_trust_command(target.path)}`",
        )

    def check_source(self, source: Source) -> TrustError | None:
        place = source.location(self.workspace.root)
        if place is None or self._covers(real := Path(os.path.realpath(place))):
            return None
        if not real.is_relative_to(repository_of(self.workspace)):
            problem = "is outside this repository"
        elif source.may_read_elsewhere(self.workspace.root):
            problem = "may lead outside this repository"
        else:
            return None
        return TrustError(
            f"the source `{source.local_path or source.origin}` {problem}, and is not trusted",
            hint=f"if its skills may be copied into this project, run `{_trust_command(real)}`",
        )

    def _covers(self, real: Path) -> bool:
        return self.workspace.is_global or any(real.is_relative_to(path) for path in self.paths)


def load_trust(workspace: Workspace, settings: Settings, typed: Iterable[Path] = ()) -> Trust:
    given = [as_typed(workspace, path) for path in (*settings.trusted_paths, *typed)]
    return Trust(workspace, (*read_remembered(workspace, settings), *given))


def is_for_skills(target: Path) -> bool:
    return fold(target.name).endswith("skills")


def repository_of(workspace: Workspace) -> Path:
    """A repository of dotfiles that holds the whole home is not the project's."""
    top = checkout_root(workspace.root)
    return workspace.root if top is None or home_folder().is_relative_to(top) else top


def as_typed(workspace: Workspace, path: Path) -> Path:
    """The user's own links are followed. One that came with the repository passes on no consent."""
    path, top = Path(os.path.abspath(path)), repository_of(workspace)
    for start in (*reversed(path.parents), path):
        if (real := Path(os.path.realpath(start))).is_relative_to(top):
            return real / path.relative_to(start)
    return Path(os.path.realpath(path))


def read_remembered(workspace: Workspace, settings: Settings) -> list[Path]:
    lines = read_lines(state_file(workspace, settings, _TRUST_FILE))
    return [Path(line) for line in lines if os.path.isabs(line)]


def write_remembered(workspace: Workspace, settings: Settings, paths: Iterable[Path]) -> None:
    lines = sorted({str(path) for path in paths})
    if broken := [line for line in lines if "\n" in line]:  # it would read back as two paths
        raise TrustError(f"`{broken[0]}` has a line break in its name, and cannot be trusted")
    write_lines(state_file(workspace, settings, _TRUST_FILE), lines)


def _trust_command(real: Path) -> str:
    """The whole path, so that it says what it allows, and holds in any folder of the project."""
    return command_line("skillsync trust", real.as_posix())
