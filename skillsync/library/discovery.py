"""Finds the skills on disk, and says what is wrong with each.

`load_skill_index` is the library's entry point. The rest also serves `list` and `validate`.
"""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import read_folder
from skillsync.content.frontmatter import has_front_matter, read_front_matter, read_skill_file
from skillsync.content.licences import LicenceFiles, licence_files_among, stated_licence
from skillsync.content.lint import Lint, LintKind
from skillsync.content.needs import Needs, find_needs
from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE, is_dropped, is_skill_file
from skillsync.content.tree import Tree
from skillsync.errors import DeniedError, SkillsyncError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.receipt import read_kept_paths
from skillsync.library import LogReporter, log_left_out
from skillsync.library.document import SkillDocument, local_document
from skillsync.library.index import BrokenSkill, SkillIndex
from skillsync.library.left_out import find_left_out
from skillsync.limits import KIB, MAX_DEPTH
from skillsync.settings import Settings
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER
from skillsync.workspace.project import load_without_lock
from skillsync.workspace.workspace import STAGING_PREFIX, Workspace

_DEFAULT_FOLDERS = (".skills", SHARED_FOLDER, CLAUDE_FOLDER)
_SKILL_SUBFOLDERS = ("references", "scripts", "assets")


class ValidatedSkill(NamedTuple):
    """A skill that passed validation, with its warnings."""

    file: Path
    own_name: str
    lints: list[Lint]
    needs: Needs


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
    for files in _files_by_folder(folders, broken):
        in_folder = []
        for file in files:
            try:
                in_folder.append(local_document(file))
            except (SkillsyncError, OSError) as error:
                broken.append(_as_broken(file, error))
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
            broken.append(_as_broken(manifest, error))
    return folders


def own_licence(skill: SkillDocument) -> str:
    """Return a skill's licence, judged only by its front matter and its own folder."""
    file = Path(skill.path)
    try:
        names = licence_files_among(os.listdir(file.parent)) if is_skill_file(file.name) else []
        files = {}
        for name in names:
            licence_file = file.with_name(name)
            if licence_file.is_file():
                files[name] = read_skill_file(licence_file)
        return LicenceFiles(stated_licence(read_front_matter(file)), files).licence
    except (SkillsyncError, OSError):
        return ""


def validate_skills(
    folders: Iterable[Path], broken: list[BrokenSkill]
) -> tuple[int, list[ValidatedSkill]]:
    """Check every copy of every skill by the rules of an install.

    Returns how many were found, and those that passed. The others are appended to `broken`.
    """
    files, valid = list(chain.from_iterable(_files_by_folder(folders, broken))), []
    for file in files:
        try:
            valid.append(_validate_skill(file))
        except (SkillsyncError, OSError) as error:
            broken.append(_as_broken(file, error))
    return len(files), valid


def _preference(skill: SkillDocument) -> tuple[bool, bool]:
    """Sort key within one folder of skills: installed first, then those under their own name."""
    file = Path(skill.path)
    has_own_name = is_skill_file(file.name) and file.parent.name == skill.name
    is_installed = is_skill_file(file.name) and os.path.lexists(file.parent / RECEIPT_FILE)
    return not is_installed, not has_own_name


def _files_by_folder(folders: Iterable[Path], broken: list[BrokenSkill]) -> Iterator[list[Path]]:
    """List each folder's `SKILL.md` and loose files, once. Unreadable folders go to `broken`."""
    seen: set[str] = set()

    def search(folder: Path, depth: int) -> Iterator[Path]:
        real = os.path.realpath(folder)
        if real in seen or depth > MAX_DEPTH:
            return
        seen.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            broken.append(_as_broken(folder, error))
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
                    yield from search(child, depth + 1)
            elif not os.path.exists(child):
                broken.append(BrokenSkill(str(child), "it is a link that points at nothing"))
            elif child.suffix.lower() == ".md" and _is_loose_skill(child):
                yield child

    for folder in folders:
        try:
            is_folder = folder.is_dir()
        except OSError as error:
            broken.append(_as_broken(folder, error))
            continue
        if is_folder:
            yield list(search(folder, 0))


def _as_broken(path: Path, error: SkillsyncError | OSError) -> BrokenSkill:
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


def _validate_skill(file: Path) -> ValidatedSkill:
    if not is_skill_file(file.name):
        lints = [*read_front_matter(file).lints, Lint(LintKind.LOOSE_FILE)]
        return ValidatedSkill(file, local_document(file).name, lints, {})
    folder = file.parent
    tree = Tree.check(read_folder(folder, read_kept_paths(folder)).without_clutter())
    if tree.front.new_pin_error and not os.path.lexists(folder / RECEIPT_FILE):
        raise tree.front.new_pin_error  # `add` would refuse it; an older lock may still pin it
    name = tree.front.name or folder.name
    lints = [lint for lint in tree.lints if lint.kind is not LintKind.FILES_DROPPED]
    if file.name == "skill.md":  # the spec allows this one
        lints.remove(Lint(LintKind.SKILL_FILE_CASE))
    if unicodedata.normalize("NFKC", name) != unicodedata.normalize("NFKC", folder.name):
        lints.append(Lint(LintKind.NAME_DIFFERS_FROM_FOLDER, name))
    return ValidatedSkill(file, name, lints, find_needs(tree.files))
