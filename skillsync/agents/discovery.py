"""Finds the skills on disk."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from skillsync.agents.document import SkillDocument, local_document
from skillsync.agents.index import BrokenSkill, SkillIndex
from skillsync.content.frontmatter import has_front_matter
from skillsync.content.limits import KIB, MAX_DEPTH
from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE, is_dropped, is_skill_file
from skillsync.errors import SkillsyncError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER, known_folders
from skillsync.workspace.project import load_without_lock
from skillsync.workspace.workspace import STAGING_PREFIX, Workspace

_USUAL_FOLDERS = (".skills", SHARED_FOLDER, CLAUDE_FOLDER)
_PARTS_OF_A_SKILL = ("references", "scripts", "assets")


def load_skill_index(
    root: str | os.PathLike[str] = ".", extra_dirs: Iterable[str | os.PathLike[str]] = ()
) -> SkillIndex:
    """The skills in a project's skill folders, then in `extra_dirs`, which are relative to it.

    Without `extra_dirs`, `root` may also be a folder of skills, or one skill. A skill that cannot
    be read is listed in the index's `broken`, and raises nothing.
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
    return SkillIndex(local_documents(folders, broken), broken)


def holds_skills_itself(folder: Path) -> bool:
    """Whether it is a skill, or else no project."""
    workspace = Workspace(folder)
    try:
        has_skill_folders = any(each.is_dir() for each in skill_folders(workspace, []))
        is_project = workspace.has_manifest or has_skill_folders
        return not is_project or any(map(is_skill_file, os.listdir(folder)))
    except OSError:  # searching it reports that
        return True


def local_documents(folders: Iterable[Path], broken: list[BrokenSkill]) -> list[SkillDocument]:
    """Every copy of every skill. Of those with one name, the first is the one to use."""
    skills = []
    for files in _files_by_folder(folders, broken):
        in_folder = []
        for file in files:
            try:
                in_folder.append(local_document(file))
            except (SkillsyncError, OSError) as error:
                broken.append(as_broken(file, error))
        skills += sorted(in_folder, key=_rank)
    return skills


def _rank(skill: SkillDocument) -> tuple[bool, bool]:
    """Within one folder of skills, an installed one comes first, then one under its own name."""
    file = Path(skill.path)
    has_own_name = is_skill_file(file.name) and file.parent.name == skill.name
    is_installed = is_skill_file(file.name) and os.path.lexists(file.parent / RECEIPT_FILE)
    return not is_installed, not has_own_name


def skill_files(folders: Iterable[Path], broken: list[BrokenSkill]) -> Iterator[Path]:
    """Each skill's `SKILL.md` or loose file, once. What cannot be searched goes to `broken`."""
    return chain.from_iterable(_files_by_folder(folders, broken))


def _files_by_folder(folders: Iterable[Path], broken: list[BrokenSkill]) -> Iterator[list[Path]]:
    seen: set[str] = set()

    def search(folder: Path, depth: int) -> Iterator[Path]:
        if (real := os.path.realpath(folder)) in seen or depth > MAX_DEPTH:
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
        for child in (folder / name for name in names if not _is_litter(name)):
            if os.path.isdir(child):
                if depth == 0 or child.name not in _PARTS_OF_A_SKILL or _is_skill(child):
                    yield from search(child, depth + 1)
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
            yield list(search(folder, 0))


def skill_folders(workspace: Workspace, broken: list[BrokenSkill]) -> list[Path]:
    usual = known_folders(is_global=True) if workspace.is_global else _USUAL_FOLDERS
    folders = [workspace.locate(label) for label in usual]
    if os.path.lexists(manifest := workspace.root / MANIFEST_FILE):
        try:
            folders += [target.path for target in load_without_lock(workspace).targets]
        except (SkillsyncError, OSError) as error:
            broken.append(as_broken(manifest, error))
    return folders


def as_broken(path: Path, error: SkillsyncError | OSError) -> BrokenSkill:
    message = error.message if isinstance(error, SkillsyncError) else error.strerror
    return BrokenSkill(str(path), message or "it cannot be read")


def _is_litter(name: str) -> bool:
    return is_dropped(name) or name.startswith(STAGING_PREFIX) or name == "node_modules"


def _is_skill(folder: Path) -> bool:
    return os.path.exists(folder / SKILL_FILE)


def _is_loose_skill(file: Path) -> bool:
    """A README has no front matter. A file that cannot be opened is reported when it is read."""
    try:
        if not file.is_file():
            return False
        with file.open("rb") as opened:
            return has_front_matter(opened.read(KIB))
    except OSError:
        return True
