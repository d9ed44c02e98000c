"""What this machine remembers of a project. It is kept where no commit can forge it."""

import hashlib
import os
from pathlib import Path

from skillsync.content.folder import replace_file
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace


def state_file(workspace: Workspace, settings: Settings, name: str) -> Path:
    """Return the path of one of the project's state files on this machine."""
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
