"""Finds the skills on disk."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import as_comparable, inspect, read_folder
from skillsync.content.frontmatter import has_front_matter, read_front_matter, read_skill_file
from skillsync.content.licences import Terms, licence_files_among, stated_in
from skillsync.content.notices import Notice, Oddity, find_siblings
from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE, is_dropped, is_skill_file
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError, UsageError
from skillsync.formats.entry import Entry
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.receipt import parse_receipt, read_kept_paths
from skillsync.library.document import SkillDocument, local_document
from skillsync.library.index import BrokenSkill, SkillIndex
from skillsync.limits import KIB, MAX_DEPTH
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER, known_folders
from skillsync.workspace.project import Project, load_without_lock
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


# JOINED agents.inventory:
# Where each skill on disk came from, and what is wrong with it: for `list` and `validate`.


class Provenance(NamedTuple):
    state: str
    origin: str
    patched: bool = False


class Examined(NamedTuple):
    file: Path
    own_name: str
    notices: list[Notice]
    missing_siblings: list[str]


def distinct(
    skills: Iterable[SkillDocument], project: Project | None
) -> list[tuple[str, SkillDocument]]:
    """One for each locked skill, with its key, and one for each other set of equal copies."""
    installed = project.installed_folders if project else ()
    locked: dict[str, SkillDocument] = {}
    others: dict[str, SkillDocument] = {}
    texts = set()
    for skill in skills:
        if (folder := Path(skill.path).parent.resolve()) in installed:
            locked.setdefault(folder.name, skill)
            texts.add(skill.hash)
        else:
            others.setdefault(skill.hash, skill)
    listed = [
        *locked.items(),
        *(("", skill) for skill in others.values() if skill.hash not in texts),
    ]
    return sorted(listed, key=lambda row: row[0] or row[1].name)


def provenance(skill: SkillDocument, project: Project | None) -> tuple[Provenance, str]:
    """With the path that it is true of: a locked skill is edited if its copy in any target is."""
    file = Path(skill.path)
    if not is_skill_file(file.name):
        return Provenance("local", "local"), skill.path
    folder = file.parent.resolve()
    entry = project.lock.get(folder.name) if project else None
    own = _of_folder(folder, entry)
    if not (project and entry) or own.state != "locked":
        return own, skill.path
    for target in project.targets_of(entry):
        copy = target.path / folder.name
        if copy != folder and copy.is_dir():
            other = _of_folder(copy, entry)
            if other.state == "edited":
                return other, str(copy / file.name)
    return own, skill.path


def _of_folder(folder: Path, entry: Entry | None) -> Provenance:
    if not (entry or (folder / RECEIPT_FILE).exists()):
        return Provenance("local", "local")
    if entry:
        found = inspect(folder, entry.keep, entry.listing.files)
    else:
        found = inspect(folder, read_kept_paths(folder))
    is_patched = bool(entry and entry.patch)
    if entry and as_comparable(found.listing, entry.written, folder) == entry.written:
        return Provenance("locked", str(entry.source), is_patched)
    receipt = parse_receipt(found.receipt, folder.name)
    if receipt is None:
        return Provenance("local", "local")
    origin = receipt.source if receipt.by == "pull" else str(entry.source) if entry else "unknown"
    if as_comparable(found.listing, receipt.listing, folder) != receipt.listing:
        return Provenance("edited", origin, is_patched)
    return Provenance("pulled" if receipt.by == "pull" else "stale", origin, is_patched)


def own_licence(skill: SkillDocument) -> str:
    """By its front matter and its own folder."""
    file = Path(skill.path)
    try:
        names = licence_files_among(os.listdir(file.parent)) if is_skill_file(file.name) else []
        places = (file.with_name(name) for name in names)
        files = {x.name: read_skill_file(x) for x in places if x.is_file()}
        return Terms(stated_in(read_front_matter(file)), files).licence
    except (SkillsyncError, OSError):
        return ""


def examine(folders: Iterable[Path], broken: list[BrokenSkill]) -> tuple[int, list[Examined]]:
    """Hold every copy of every skill to the rules that an install applies, and count them."""
    files, sound = list(skill_files(folders, broken)), []
    for file in files:
        try:
            sound.append(_examine(file))
        except (SkillsyncError, OSError) as error:
            broken.append(as_broken(file, error))
    return len(files), sound


def _examine(file: Path) -> Examined:
    if not is_skill_file(file.name):
        notices = [*read_front_matter(file).notices, Notice(Oddity.LOOSE_FILE)]
        return Examined(file, local_document(file).name, notices, [])
    folder = file.parent
    tree = Tree.check(read_folder(folder, read_kept_paths(folder)).without_clutter())
    name = tree.front.name or folder.name
    notices = [notice for notice in tree.notices if notice.kind is not Oddity.FILES_DROPPED]
    if file.name == "skill.md":  # the spec allows this one
        notices.remove(Notice(Oddity.MARKER_RENAMED))
    if unicodedata.normalize("NFKC", name) != unicodedata.normalize("NFKC", folder.name):
        notices.append(Notice(Oddity.OTHER_FOLDER, name))
    missing = [x for x in find_siblings(tree.files) if not (folder.parent / x).exists()]
    return Examined(file, name, notices, missing)
