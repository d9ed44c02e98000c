"""A skill as an agent sees it, the same whether it came from disk or from a registry."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillsync.content.folder import list_folder
from skillsync.content.frontmatter import (
    FrontMatter,
    parse_front_matter,
    read_skill_file,
    split_list,
)
from skillsync.content.licences import LicenceFiles, licence_files_among, stated_licence
from skillsync.content.paths import SKILL_FILE, is_skill_file
from skillsync.content.tree import File, Tree
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, SourceError, UsageError
from skillsync.escape import one_line
from skillsync.formats.entry import LockEntry
from skillsync.formats.receipt import read_kept_paths

if TYPE_CHECKING:
    from skillsync.sources.client import Fetched

_TRUNCATION_MARK = "\n[... cut to fit]"


@dataclass(frozen=True)
class SkillDocument:
    """One skill. `hash` is the SHA-256 of its `SKILL.md`; `id` is its name and that hash."""

    id: str
    name: str
    description: str
    body: str = field(repr=False)
    hash: str
    path: str
    last_modified: datetime | None
    revision: str | None
    version: str | None
    tags: tuple[str, ...]
    allowed_tools: tuple[str, ...]
    front_matter: Mapping[str, Any] = field(repr=False, hash=False)
    # The files in memory or, for a skill on disk, the path of its `SKILL.md` or loose file.
    _files: Mapping[str, bytes] | Path = field(repr=False, compare=False)
    _executable: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    _stated_licence: str = field(default="", repr=False, compare=False)

    def files(self) -> list[str]:
        """The paths of the skill's files, `SKILL.md` among them."""
        return sorted(self._contents())

    def read_file(self, path: str) -> bytes:
        """Read one of `files()`. No other path can be read, so a model may safely supply it."""
        content = self._contents().get(path)
        if content is None:
            raise NotFoundError(f"the skill `{self.name}` has no file `{path}`")
        return _read(content)

    def prompt_block(self, max_chars: int = 2000) -> str:
        """The instructions between `[skill:name]` and `[/skill]`, in at most `max_chars`."""
        name = re.sub(r"[\[\]]", "", one_line(self.name, 64))
        opening, closing = f"[skill:{name}]\n", "\n[/skill]"
        body = re.sub(r"\[(?=/skill\]|skill:)", r"[\\", self.body.strip(), flags=re.IGNORECASE)
        room = max_chars - len(opening) - len(closing)
        if len(body) > room:
            if room < len(_TRUNCATION_MARK):
                minimum = max_chars - room + len(_TRUNCATION_MARK)
                raise UsageError(f"max_chars must be at least {minimum} for this skill")
            body = body[: room - len(_TRUNCATION_MARK)] + _TRUNCATION_MARK
        return opening + body + closing

    def _contents(self) -> Mapping[str, bytes | Path]:
        """Map each path to its bytes or, for a skill on disk, to the file to read."""
        if not isinstance(self._files, Path):
            return self._files
        file = self._files
        if not is_skill_file(file.name):  # a loose file has no folder of its own
            return {SKILL_FILE: file}
        try:
            found = list_folder(file.parent, [], read_kept_paths(file.parent))
        except OSError as error:
            raise unreadable_file(error) from None
        contents = {}
        for path, location, _ in found:
            contents[SKILL_FILE if is_skill_file(path) else path] = Path(location)
        return contents


@dataclass(frozen=True)
class BrokenSkill:
    path: str
    message: str


def read_all_files(skill: SkillDocument) -> dict[str, bytes]:
    """Read every file. This lists the folder once, where `read_file` would for each file."""
    return {path: _read(content) for path, content in sorted(skill._contents().items())}


def files_or_folder(skill: SkillDocument) -> list[File] | Path:
    """Return the skill's folder if it has one on disk, and otherwise its files."""
    if isinstance(skill._files, Path) and is_skill_file(skill._files.name):
        return skill._files.parent
    files = read_all_files(skill)
    return [File(path, data, path in skill._executable) for path, data in files.items()]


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
        return LicenceFiles(skill._stated_licence, files).licence
    except (SkillsyncError, OSError):
        return ""


def local_document(file: Path) -> SkillDocument:
    data = read_skill_file(file)
    modified = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    front = parse_front_matter(data, file.name)
    if not (front.name or is_skill_file(file.name)):
        raise ContentError(f"{file.name} has no name in its front matter", code="missing-name")
    front = front._replace(name=front.name or file.parent.name)
    return replace(_document(front, data, str(file), file), last_modified=modified)


def registry_document(resource: str, fetched: "Fetched") -> SkillDocument:
    name = fetched.tree.front.name or resource.rpartition("/")[2]
    return _from_tree(fetched.tree, name, resource, fetched.version.revision)


def locked_document(name: str, entry: LockEntry, tree: Tree) -> SkillDocument:
    """Its `path` names the source, because a copy on disk may change after it was checked."""
    return _from_tree(tree, name, str(entry.source), entry.revision or None)


def unreadable_file(error: OSError, hint: str = "") -> SourceError:
    return SourceError(f"cannot read {error.filename}: {error.strerror}", hint=hint)


def _read(content: bytes | Path) -> bytes:
    try:
        return content if isinstance(content, bytes) else content.read_bytes()
    except OSError as error:
        raise unreadable_file(error) from None


def _from_tree(tree: Tree, name: str, source: str, revision: str | None) -> SkillDocument:
    front, path = tree.front._replace(name=name), f"{source}/{SKILL_FILE}"
    document = _document(front, tree.files[SKILL_FILE], path, tree.files)
    return replace(document, revision=revision, _executable=tree.listing.executable)


def _document(
    front: FrontMatter, data: bytes, path: str, files: Mapping[str, bytes] | Path
) -> SkillDocument:
    digest = hashlib.sha256(data).hexdigest()
    slug = re.sub(r"[\W_]+", "-", front.name.lower()).strip("-") or "skill"
    version = front.lookup("version")
    return SkillDocument(
        id=f"{slug}-{digest[:12]}",
        name=front.name,
        description=front.description,
        body=front.body,
        hash=digest,
        path=path,
        last_modified=None,
        revision=None,
        version=version if version and isinstance(version, str) else None,
        tags=tuple(split_list(front.lookup("tags"))),
        allowed_tools=front.allowed_tools,
        front_matter=front.fields,
        _files=files,
        _stated_licence=stated_licence(front),
    )
