"""`skills.lock`: exactly what a project gets.

The text is a function of the entries alone, sorted and with no line about the whole file, so
that git merges two updates to different skills.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from skillsync.content.limits import MIB
from skillsync.content.listing import Listing
from skillsync.content.paths import SKILL_FILE, check_listed, is_folder_name
from skillsync.errors import (
    ContentError,
    MergeConflictError,
    SkillsyncError,
    UsageError,
    raise_together,
)
from skillsync.formats import toml_text
from skillsync.formats.toml_text import quote, quote_key, quote_list
from skillsync.sources.spec import (
    HEAD,
    LATEST,
    Fetched,
    GitSource,
    PathSource,
    Pin,
    RegistrySource,
    Source,
    Want,
    check_id,
    check_ref,
    is_commit_id,
    may_be_commit_id,
    parse_source,
)

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter

LOCK_FILE = "skills.lock"
MAX_LOCK = 64 * MIB
VERSION = 1

_HEADER = "# Written by skillsync. Review it; change it with `skillsync update`."
_TEXT_KEYS = ("source", "requested", "revision", "published", "archive", "content", "description")
_KEYS = (*_TEXT_KEYS, "allowed-tools", "executable", "files")
_RESTORE = "restore the lock from version control; do not edit it by hand"
_HEX = re.compile(r"[0-9a-f]{64}")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)


@dataclass(frozen=True)
class Entry:
    source: Source
    requested: str
    revision: str
    published: str
    archive: str
    description: str
    allowed_tools: tuple[str, ...]
    listing: Listing

    @classmethod
    def of(cls, want: Want, fetched: Fetched) -> "Entry":
        tree, revision, published, archive = fetched
        front = tree.front
        return cls(
            *want,
            revision,
            published,
            archive,
            front.description,
            front.allowed_tools,
            tree.listing,
        )

    @property
    def pin(self) -> Pin:
        return Pin(self.source, self.revision, self.archive)

    @property
    def ref_in_doubt(self) -> bool:
        """Whether `requested`, read as an abbreviated commit id, is not the pinned commit.

        Only the repository can say whether it is instead a name, such as the tag `20260101`.
        """
        return (
            isinstance(self.source, GitSource)
            and may_be_commit_id(self.requested)
            and not self.revision.startswith(self.requested.lower())
        )

    @property
    def ref_misleads(self) -> bool:
        """Whether the ref in doubt is also one that any reviewer would take for a commit id."""
        mixes_digits_and_letters = not (self.requested.isdigit() or self.requested.isalpha())
        return self.ref_in_doubt and len(self.requested) >= 7 and mixes_digits_and_letters

    def answers(self, want: Want) -> bool:
        """Whether this entry was resolved for what the manifest asks now."""
        asked, locked = want.source, self.source
        if isinstance(asked, RegistrySource) and isinstance(locked, RegistrySource):
            same_source = asked.id == locked.id and asked.registry.admits(locked.registry)
        else:
            same_source = asked == locked
        return same_source and want.requested == self.requested

    def check(self, listing: Listing, front: "FrontMatter", archive: str = "") -> None:
        """Refuse content that this entry does not describe."""
        differences = self.listing.differences(listing)
        if any(difference.kind != "mode" for difference in differences):
            raise ContentError(
                "the source holds other content than the lock pins",
                details=map(str, differences[:20]),
                hint="find out why; `skillsync update` takes the new content for review",
                code="content-mismatch",
            )
        for key, locked, actual in (
            ("executable", sorted(self.listing.executable), sorted(listing.executable)),
            ("description", self.description, front.description),
            ("allowed-tools", list(self.allowed_tools), list(front.allowed_tools)),
            ("archive", self.archive, archive or self.archive),
        ):
            if locked != actual:
                raise false_field(key, locked, actual)


Lock: TypeAlias = Mapping[str, Entry]


def false_field(key: str, locked: object, actual: object) -> ContentError:
    return ContentError(
        f"`{key}` in the lock does not match the skill",
        details=[f"lock    {locked}", f"actual  {actual}"],
        hint="find out why; `skillsync update` writes the true value",
        code="false-field",
    )


def misleading_ref(entry: Entry) -> ContentError:
    return ContentError(
        f"the lock asks for the commit {entry.requested}, and pins {entry.revision[:12]}",
        hint="`skillsync update` writes the true pin; if that is the name of a tag or branch, "
        f"write refs/tags/{entry.requested} or refs/heads/{entry.requested} in skills.toml",
        code="false-field",
    )


def render_lock(lock: Lock) -> str:
    lines = [_HEADER, f"version = {VERSION}"]
    for name, entry in sorted(lock.items()):
        table, listing = f"skills.{quote_key(name)}", entry.listing
        texts = (
            *(str(entry.source), entry.requested, entry.revision, entry.published),
            *(entry.archive, listing.content, entry.description),
        )
        lists = {"allowed-tools": entry.allowed_tools, "executable": sorted(listing.executable)}
        lines += ["", f"[{table}]"]
        lines += [f"{key} = {quote(x)}" for key, x in zip(_TEXT_KEYS, texts, strict=True) if x]
        lines += [f"{key} = {quote_list(items)}" for key, items in lists.items() if items]
        lines += ["", f"[{table}.files]"]
        lines += [f'{quote(path)} = "{listing.files[path]}"' for path in sorted(listing.files)]
    return "\n".join(lines) + "\n"


@lru_cache(maxsize=1)  # an install reads the lock again once it has the project to itself
def parse_lock(text: str, filename: str = LOCK_FILE) -> Lock:
    foreign = UsageError(
        f"{filename} was not written by skillsync",
        hint="other tools use this name too; it was left as it is, so move it away to go on",
    )
    if not text.strip():
        raise UsageError(f"{filename} is empty", hint="restore it, or delete it to lock afresh")
    signed = _HEADER[:22] in text[:4096]
    try:
        data = toml_text.parse(text, filename, "run `skillsync lock` to merge the two sides")
    except MergeConflictError:
        raise
    except UsageError as error:
        raise UsageError(error.message, hint=_RESTORE) if signed else foreign from None

    version, skills = data.get("version"), data.get("skills", {})
    if not signed and not _has_our_shape(data):
        raise foreign
    if type(version) is int and version > VERSION:
        raise UsageError(
            f"{filename} has a newer format than version {VERSION}", hint="upgrade skillsync"
        )
    if type(version) is not int or version != VERSION:
        raise UsageError(f"{filename} has no valid `version`", hint=_RESTORE)
    toml_text.table(data, filename, ("version", "skills"))

    lock, errors = {}, []
    for name, value in toml_text.table(skills, f"{filename}: `skills`").items():
        try:
            lock[name] = _entry(name, value)
        except SkillsyncError as error:
            message = f"{filename}: {name}: {error.message}"
            errors.append(type(error)(message, hint=_RESTORE, code=error.code))
    raise_together(errors)
    return lock


def _has_our_shape(data: Mapping[str, Any]) -> bool:
    skills = data.get("skills", {})
    return (
        data.keys() - {"skills"} == {"version"}
        and isinstance(skills, dict)
        and all(isinstance(e, dict) and {"content", "files"} <= e.keys() for e in skills.values())
    )


def _entry(name: str, value: object) -> Entry:
    if not is_folder_name(name):
        raise UsageError("that is not a folder name")
    fields = toml_text.table(value, "the entry", _KEYS)
    texts = [fields.get(key, "") for key in _TEXT_KEYS]
    for key, text in zip(_TEXT_KEYS, texts, strict=True):
        if not isinstance(text, str):
            raise UsageError(f"`{key}` must be a string")
    written_source, requested, revision, published, archive, content, description = texts

    files = toml_text.table(fields.get("files"), "`files`")
    if not all(isinstance(digest, str) and _HEX.fullmatch(digest) for digest in files.values()):
        raise UsageError("`files` must map paths to SHA-256 hashes")
    # A line break in a path would let one row of `files` pass for two in the content hash.
    if SKILL_FILE not in files or any("\n" in path for path in files):
        raise UsageError(f"`files` must list {SKILL_FILE}, and one path in each row")
    check_listed(files)
    executable = frozenset(toml_text.strings(fields.get("executable", []), "`executable`"))
    listing = Listing(files, executable)
    if content != listing.content:
        raise ContentError("`content` is not the hash of `files`", code="false-field")
    if not executable <= files.keys():
        raise ContentError("`executable` names a path that `files` lacks", code="false-field")

    tools = toml_text.strings(fields.get("allowed-tools", []), "`allowed-tools`")
    source = parse_source(written_source)
    entry = Entry(source, requested, revision, published, archive, description, tools, listing)
    _check_pin(entry)
    return entry


def _check_pin(entry: Entry) -> None:
    requested, revision = entry.requested, entry.revision
    if entry.published and not _TIME.fullmatch(entry.published):
        raise UsageError("`published` is not a time in UTC")
    if isinstance(entry.source, PathSource):
        if requested or revision or entry.published or entry.archive:
            raise UsageError("a path source has no revision, time or archive")
        return
    if isinstance(entry.source, GitSource):
        if not is_commit_id(revision) or entry.archive:
            raise UsageError("a git source is pinned by a full commit id, and by no archive")
        exact = is_commit_id(check_ref(requested or HEAD))
    else:
        check_id(revision, "revision")
        if not _DIGEST.fullmatch(entry.archive):
            raise UsageError("`archive` is not a SHA-256 digest")
        exact = requested != LATEST
    if exact and requested != revision:
        raise ContentError("`revision` is not the one in `requested`", code="false-field")
