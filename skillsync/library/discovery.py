"""Finds the skills on disk, whoever put them there."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillsync.content.folder import is_link
from skillsync.content.frontmatter import has_front_matter
from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE, is_dropped, is_skill_file
from skillsync.errors import SkillsyncError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.library.document import BrokenSkill, SkillDocument, local_document
from skillsync.limits import KIB, MAX_DEPTH
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER
from skillsync.workspace.project import load_without_lock
from skillsync.workspace.workspace import STAGING_PREFIX, Workspace

_DEFAULT_FOLDERS = (".skills", SHARED_FOLDER, CLAUDE_FOLDER)
_SKILL_SUBFOLDERS = ("references", "scripts", "assets")


def holds_skills_itself(folder: Path) -> bool:
    """Whether to search the folder itself: it is either a skill, or not a project."""
    workspace = Workspace(folder)
    try:
        has_skill_folders = any(path.is_dir() for path in skill_folders(workspace, []))
        is_project = workspace.has_manifest or has_skill_folders
        return not is_project or any(map(is_skill_file, os.listdir(folder)))
    except OSError:  # the search will report the error
        return True


def local_documents(folders: Iterable[Path], broken: list[BrokenSkill]) -> list[SkillDocument]:
    """Load every copy of every skill. Among those with one name, the one to use comes first."""
    skills = []
    for files in files_by_folder(folders, broken):
        in_folder = []
        for file in files:
            try:
                in_folder.append(local_document(file))
            except (SkillsyncError, OSError) as error:
                broken.append(as_broken(file, error))
        skills += sorted(in_folder, key=_preference)
    return skills


def skill_folders(workspace: Workspace, broken: list[BrokenSkill]) -> list[Path]:
    """Return the folders to search: the default ones, then the manifest's targets."""
    usual = workspace.agent_folders if workspace.is_global else _DEFAULT_FOLDERS
    folders = [workspace.locate(label) for label in usual]
    manifest = workspace.root / MANIFEST_FILE
    if os.path.lexists(manifest):
        try:
            folders += [target.path for target in load_without_lock(workspace).targets]
        except (SkillsyncError, OSError) as error:
            broken.append(as_broken(manifest, error))
    return folders


def _preference(skill: SkillDocument) -> tuple[bool, bool]:
    """Sort key within one folder of skills: installed first, then those under their own name."""
    folder, name = os.path.split(skill.path)
    has_own_name = is_skill_file(name) and os.path.basename(folder) == skill.name
    is_installed = is_skill_file(name) and os.path.lexists(os.path.join(folder, RECEIPT_FILE))
    return not is_installed, not has_own_name


def files_by_folder(folders: Iterable[Path], broken: list[BrokenSkill]) -> Iterator[list[Path]]:
    """List each folder's `SKILL.md` and loose files, once. Unreadable folders go to `broken`."""
    seen: set[str] = set()

    def search(folder: Path, real: str, depth: int) -> Iterator[Path]:
        if depth == 0 or is_link(folder):
            real = os.path.realpath(folder)
        if real in seen or depth > MAX_DEPTH:
            return
        seen.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            broken.append(as_broken(folder, error))
            return
        if RECEIPT_FILE in names or any(map(is_skill_file, names)):
            yield folder / next(filter(is_skill_file, names), SKILL_FILE)
            return
        for name in names:
            if _is_skipped(name):
                continue
            child = folder / name
            if os.path.isdir(child):
                if depth == 0 or child.name not in _SKILL_SUBFOLDERS or _is_skill(child):
                    yield from search(child, os.path.join(real, name), depth + 1)
            elif not os.path.exists(child):
                broken.append(BrokenSkill(str(child), "it is a link that points at nothing"))
            elif child.suffix.lower() == ".md" and _is_loose_skill(child):
                yield child

    for folder in folders:
        try:
            is_folder = folder.is_dir()
        except OSError as error:
            broken.append(as_broken(folder, error))
            continue
        if is_folder:
            yield list(search(folder, "", 0))


def as_broken(path: Path, error: SkillsyncError | OSError) -> BrokenSkill:
    message = error.message if isinstance(error, SkillsyncError) else error.strerror
    return BrokenSkill(str(path), message or "it cannot be read")


def _is_skipped(name: str) -> bool:
    return is_dropped(name) or name.startswith(STAGING_PREFIX) or name == "node_modules"


def _is_skill(folder: Path) -> bool:
    return os.path.exists(folder / SKILL_FILE)


def _is_loose_skill(file: Path) -> bool:
    """Whether a Markdown file has front matter, which a README does not.

    A file that cannot be opened counts, so that loading it reports the error.
    """
    try:
        if not file.is_file():
            return False
        with file.open("rb") as opened:
            return has_front_matter(opened.read(KIB))
    except OSError:
        return True
