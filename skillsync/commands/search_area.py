"""Where `list`, `match` and `validate` look for skills."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.paths import is_skill_file
from skillsync.errors import UsageError
from skillsync.library.discovery import (
    holds_skills_itself,
    local_documents,
    skill_folders,
)
from skillsync.library.document import BrokenSkill, SkillDocument
from skillsync.reporter import Reporter
from skillsync.workspace.workspace import Workspace


class SearchArea(NamedTuple):
    """Where to look: a project's skill folders, and perhaps the root itself."""

    workspace: Workspace
    cwd: Path
    is_explicit: bool = False  # given with --path
    includes_root: bool = False

    @classmethod
    def from_path(cls, cwd: Path, path: str) -> Self:
        folder = (cwd / os.path.expanduser(path)).resolve()
        if is_skill_file(folder.name) and folder.exists():
            folder = folder.parent
        if not folder.is_dir():
            raise UsageError(f"`{path}` is not a folder")
        return cls(
            Workspace(folder), cwd, is_explicit=True, includes_root=holds_skills_itself(folder)
        )

    def folders(self, broken: list[BrokenSkill]) -> list[Path]:
        root = [self.workspace.root] if self.includes_root else []
        return [*skill_folders(self.workspace, broken), *root]

    def display_path(self, path: str) -> str:
        """Return a skill's folder for a message, relative to the current folder if it is inside."""
        parent, name = os.path.split(path)
        folder = parent if is_skill_file(name) else path
        if self.workspace.is_global:
            return self.workspace.label_of(Path(folder))
        if folder == str(self.cwd):
            return "."
        return folder.removeprefix(os.path.join(self.cwd, "")).replace(os.sep, "/")


def read_documents(area: SearchArea, reporter: Reporter) -> list[SkillDocument]:
    broken: list[BrokenSkill] = []
    skills = local_documents(area.folders(broken), broken)
    for skipped in broken:
        reporter.warn(f"skipped {area.display_path(skipped.path)}: {skipped.message}")
    return skills
