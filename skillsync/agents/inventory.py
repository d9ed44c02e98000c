"""Where each skill on disk came from, and what is wrong with it: for `list` and `validate`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillsync.agents.discovery import as_broken, skill_files
from skillsync.agents.document import SkillDocument
from skillsync.agents.index import BrokenSkill
from skillsync.content.folder import read_folder
from skillsync.content.frontmatter import Notice, read_front_matter
from skillsync.content.installed import as_comparable, inspect
from skillsync.content.paths import RECEIPT_FILE, is_skill_file
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Entry
from skillsync.formats.receipt import parse_receipt, read_kept_paths
from skillsync.workspace.project import Project

_WITHIN_THE_SPEC = ("files-dropped",)


class Provenance(NamedTuple):
    state: str
    origin: str
    patched: bool = False


class Validation(NamedTuple):
    total: int
    broken: list[BrokenSkill]
    departures: list[tuple[str, Notice]]


def distinct(skills: Iterable[SkillDocument], project: Project | None) -> list[SkillDocument]:
    """In order of name, with one for each set of equal copies, and for a locked skill's."""
    installed = {t.path / name for t in project.targets for name in project.lock} if project else ()
    listed = []
    texts: set[str] = set()
    keys: set[str] = set()
    for skill in skills:
        folder = Path(skill.path).parent.resolve()
        if folder in installed:
            is_new = folder.name not in keys
            keys.add(folder.name)
        else:
            is_new = True
        if is_new and skill.hash not in texts:
            listed.append(skill)
        texts.add(skill.hash)
    return sorted(listed, key=lambda skill: skill.name)


def provenance(skill: SkillDocument, project: Project | None) -> Provenance:
    """A locked skill counts as edited if its copy in any target is."""
    file = Path(skill.path)
    if not is_skill_file(file.name):
        return Provenance("local", "local")
    folder = file.parent.resolve()
    entry = project.lock.get(folder.name) if project else None
    own = _of_folder(folder, entry)
    if not project or own.state != "locked":
        return own
    copies = {target.path / folder.name for target in project.targets} - {folder}
    others = (_of_folder(copy, entry) for copy in copies if copy.is_dir())
    return next((other for other in others if other.state == "edited"), own)


def _of_folder(folder: Path, entry: Entry | None) -> Provenance:
    if not (entry or (folder / RECEIPT_FILE).exists()):
        return Provenance("local", "local")
    found = inspect(folder, entry.keep if entry else read_kept_paths(folder))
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


def validate(root: Path, extra_dirs: Iterable[Path]) -> Validation:
    """Hold every copy of every skill to the rules that an install applies."""
    broken: list[BrokenSkill] = []
    departures = []
    files = list(skill_files(root, extra_dirs, broken))
    for file in files:
        try:
            departures += [(str(file), notice) for notice in _departures(file)]
        except (SkillsyncError, OSError) as error:
            broken.append(as_broken(file, error))
    return Validation(len(files), broken, departures)


def _departures(file: Path) -> list[Notice]:
    if not is_skill_file(file.name):
        loose = Notice("loose-file", "the spec wants a folder that holds a SKILL.md")
        return [*read_front_matter(file).notices, loose]
    tree = Tree.check(read_folder(file.parent, read_kept_paths(file.parent)))
    notices = [notice for notice in tree.notices if notice.code not in _WITHIN_THE_SPEC]
    if tree.front.name != file.parent.name:
        message = f"the name `{tree.front.name}` is not the folder's, `{file.parent.name}`"
        notices.append(Notice("name-mismatch", message))
    return notices
