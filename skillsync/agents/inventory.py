"""Where each skill on disk came from, and what is wrong with it: for `list` and `validate`."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillsync.agents.discovery import as_broken, skill_files
from skillsync.agents.document import SkillDocument, local_document
from skillsync.agents.index import BrokenSkill
from skillsync.content.folder import read_folder
from skillsync.content.frontmatter import read_front_matter, read_skill_file
from skillsync.content.installed import as_comparable, inspect
from skillsync.content.licences import Terms, licence_files_among, stated_in
from skillsync.content.notices import Notice, Oddity
from skillsync.content.paths import RECEIPT_FILE, is_skill_file
from skillsync.content.siblings import find_siblings
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Entry
from skillsync.formats.receipt import parse_receipt, read_kept_paths
from skillsync.workspace.project import Project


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
