"""`load_skill_index`: an index of the skills in folders on disk."""

import os
from collections.abc import Iterable
from pathlib import Path

from skillsync.errors import DeniedError, UsageError
from skillsync.library.discovery import holds_skills_itself, local_documents, skill_folders
from skillsync.library.document import BrokenSkill
from skillsync.library.index import SkillIndex
from skillsync.library.left_out import find_left_out
from skillsync.library.log import LogReporter, log_left_out
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace


def load_skill_index(
    root: str | os.PathLike[str] = ".", extra_dirs: Iterable[str | os.PathLike[str]] = ()
) -> SkillIndex:
    """Load the skills in a project's skill folders, then those in `extra_dirs` (relative to it).

    Without `extra_dirs`, `root` may also be a folder of skills, or one skill. A skill that cannot
    be read is listed in the index's `broken`, and raises nothing. So is a denied one. The copy
    of a disabled skill is left out too, and the log says why.
    """
    broken: list[BrokenSkill] = []
    base = Path(os.path.realpath(root))
    if not base.is_dir():
        raise UsageError(f"`{os.fspath(root)}` is not a folder")
    extras = [extra_dirs] if isinstance(extra_dirs, str | os.PathLike) else list(extra_dirs or ())
    folders = skill_folders(Workspace(base), broken)
    folders += [base / os.path.expanduser(extra) for extra in extras]
    if not extras and holds_skills_itself(base):
        folders.append(base)
    skills = local_documents(folders, broken)

    left_out = find_left_out(Workspace(base), skills, Settings.from_environment(), LogReporter())
    for path, error in left_out.items():
        log_left_out(path, error)
        if isinstance(error, DeniedError):
            broken.append(BrokenSkill(path, error.message))
    return SkillIndex((skill for skill in skills if skill.path not in left_out), broken)
