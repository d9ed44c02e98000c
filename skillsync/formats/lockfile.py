"""`skills.lock`: exactly what a project gets.

The text is sorted, and only its version is about the whole file, so that git can merge two
updates to different skills. Every version is read, and only the newest is written.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from skillsync.content.paths import (
    SKILL_FILE,
    check_listed,
    find_kept_collisions,
    is_folder_name,
)
from skillsync.content.tree import Listing
from skillsync.errors import (
    ContentError,
    MergeConflictError,
    SkillsyncError,
    UsageError,
    raise_together,
)
from skillsync.formats import toml_text
from skillsync.formats.approvals import Approval, read_followed_approvals, render_followed_approvals
from skillsync.formats.collection import Collection, read_lock_path, read_patterns
from skillsync.formats.deny import read_deny_rules, render_deny_rules
from skillsync.formats.entry import Content, Lock, LockEntry, locked_pin
from skillsync.formats.overrides import LOCKED_KEYS, read_overrides, values_set
from skillsync.formats.toml_text import quote, quote_key, quote_list
from skillsync.limits import MIB
from skillsync.sources.kinds import parse_collection_source, parse_source
from skillsync.sources.source import Request, Version, is_commit_id

LOCK_FILE = "skills.lock"
MAX_LOCK = 64 * MIB
NEWEST_VERSION = 3

T = TypeVar("T")

_SIGNATURE = "# Written by skillsync"
_HEADER = f"{_SIGNATURE}. Review it; change it with `skillsync update`."
_TEXT_KEYS = (
    *("collection", "listed-at", "source", "requested", "tag", "revision"),
    *("published", "archive", "upstream", "patch", "patch-from", "content"),
    *("description", "license"),
)
_KEYS = (*_TEXT_KEYS, "allowed-tools", "executable", *LOCKED_KEYS, "withdrawn", "files")
_EDITABLE_KEYS = ("source", "editable", "license", "targets", "enabled")
_COLLECTION_TEXT_KEYS = ("source", "plugin", "lock", "requested", "tag", "revision")
_COLLECTION_KEYS = (*_COLLECTION_TEXT_KEYS, "include", "exclude", "deny", "approvals")
_UPGRADE = "upgrade skillsync"
_RESTORE = "restore the lock from version control; do not edit it by hand"
_HEX = re.compile(r"[0-9a-f]{64}")
_HASH = re.compile(r"sha256:[0-9a-f]{64}")
_EXPRESSION = re.compile(r"[A-Za-z0-9 ().+-]{1,1000}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)


class LockFile(NamedTuple):
    skills: Lock
    collections: Mapping[str, Collection]
    version: int = NEWEST_VERSION

    @property
    def records_licences(self) -> bool:
        """Version 1 has no `license` field."""
        return self.version > 1

    def without_licences(self) -> "LockFile":
        skills = {name: entry.without_licence() for name, entry in self.skills.items()}
        return self._replace(skills=skills)

    def followed_approvals(self) -> dict[str, Approval]:
        """By member, the approval of its present content by the project whose lock is followed."""
        found = {}
        for owner, collection in self.collections.items():
            for approval in collection.approvals_of(owner, self.skills):
                found[approval.name] = approval
        return found

    def without_disabled(self) -> "LockFile":
        """Also without each collection whose members are all disabled."""
        disabled = {name for name, entry in self.skills.items() if not entry.is_enabled}
        if not disabled:
            return self
        in_use = {entry.collection for entry in self.skills.values() if entry.is_enabled}
        return self.without(
            disabled, {self.skills[name].collection for name in disabled} - {"", *in_use}
        )

    def without_editable(self) -> "LockFile":
        return self.without(name for name, entry in self.skills.items() if entry.is_editable)

    def without(self, skills: Iterable[str], collections: Iterable[str] = ()) -> "LockFile":
        """Take out some skills, and some collections with their members."""
        skills, collections = set(skills), set(collections)
        entries, records = {}, {}
        for name, entry in self.skills.items():
            if name not in skills and entry.collection not in collections:
                entries[name] = entry
        for name, record in self.collections.items():
            if name not in collections:
                records[name] = record
        return LockFile(entries, records, self.version)


NO_LOCK = LockFile({}, {})


def render_lock(lock: LockFile) -> str:
    lines = [_HEADER, f"version = {lock.version}"]
    for name, collection in sorted(lock.collections.items()):
        lines += _render_collection(f"collections.{quote_key(name)}", collection)
    for name, entry in sorted(lock.skills.items()):
        lines += _render_entry(f"skills.{quote_key(name)}", entry)
    return "\n".join(lines) + "\n"


def check_readable(entry: LockEntry) -> None:
    """Refuse an entry that would not read back from a lock as it was written."""
    try:
        text = "\n".join(_render_entry("entry", entry))
        read_back = _entry(toml_text.parse(text, "its entry", "")["entry"])
    except SkillsyncError as error:
        raise ContentError(f"it cannot be locked: {error.message}", code="unlockable") from None
    if read_back.source != entry.source:
        message = f"it cannot be locked: its source would be read as {read_back.source}"
        raise ContentError(message, code="unlockable")


def _render_collection(table: str, collection: Collection) -> list[str]:
    texts = {
        "source": str(collection.source),
        "plugin": collection.plugin,
        "lock": collection.lock,
        "requested": collection.requested,
        "tag": collection.tag,
        "revision": collection.revision,
    }
    lists = {key: sorted(patterns) for key, patterns in collection.patterns._asdict().items()}
    lines = _render_table(table, texts, lists)
    if collection.deny:
        lines.append(f"deny = {render_deny_rules(collection.deny)}")
    if collection.approvals:
        lines += render_followed_approvals(collection.approvals)
    return lines


def _render_entry(table: str, entry: LockEntry) -> list[str]:
    listing = entry.listing
    texts = {
        "collection": entry.collection,
        "listed-at": entry.listed_at,
        "source": str(entry.source),
        "requested": entry.requested,
        "tag": entry.version.tag,
        "revision": entry.revision,
        "published": entry.version.published,
        "archive": entry.version.archive,
        "upstream": entry.before_patch,
        "patch": entry.patch,
        "patch-from": _render_patch_from(entry.content.patch_from),
        "content": "" if entry.is_editable else listing.content,
        "description": entry.content.description,
        "license": entry.licence,
    }
    lists = {"allowed-tools": entry.content.allowed_tools, "executable": sorted(listing.executable)}
    lines = _render_table(table, texts, lists)
    for key, value in values_set(entry.overrides).items():
        lines.append(f"{key} = {toml_text.quote_value(value)}")
    if entry.is_withdrawn:
        lines.append("withdrawn = true")
    if entry.is_editable:
        return [*lines, "editable = true"]
    lines += ["", f"[{table}.files]"]
    lines += [f'{quote(path)} = "{listing.files[path]}"' for path in sorted(listing.files)]
    return lines


def _render_patch_from(place: Request | None) -> str:
    if place is None:
        return ""
    return f"{place.source}@{place.requested}" if place.requested else str(place.source)


def _render_table(
    table: str, texts: Mapping[str, str], lists: Mapping[str, Sequence[str]]
) -> list[str]:
    lines = ["", f"[{table}]"]
    lines += [f"{key} = {quote(text)}" for key, text in texts.items() if text]
    lines += [f"{key} = {quote_list(items)}" for key, items in lists.items() if items]
    return lines


@lru_cache(maxsize=1)  # an install reads the lock again once it has the project to itself
def parse_lock(text: str, filename: str = LOCK_FILE) -> LockFile:
    foreign = UsageError(
        f"{filename} was not written by skillsync",
        hint="other tools use this name too; it was left as it is, so move it away to go on",
    )
    if not text.strip():
        raise UsageError(f"{filename} is empty", hint="restore it, or delete it to lock afresh")
    signed = is_our_lock(text)
    try:
        data = toml_text.parse(text, filename, "run `skillsync lock` to merge the two sides")
    except MergeConflictError:
        raise
    except UsageError as error:
        if not signed:
            raise foreign from None
        raise UsageError(error.message, hint=_RESTORE) from None

    version = data.get("version")
    if not signed and not _has_our_shape(data):
        raise foreign
    if type(version) is int and version > NEWEST_VERSION:
        message = f"{filename} has a newer format than version {NEWEST_VERSION}"
        raise UsageError(message, hint=_UPGRADE)
    if type(version) is not int or version < 1:
        raise UsageError(f"{filename} has no valid `version`", hint=_RESTORE)
    toml_text.table(data, filename, ("version", "collections", "skills"))
    skills = _tables(data, "skills", _entry, filename)
    return LockFile(skills, _tables(data, "collections", _collection, filename), version)


def is_our_lock(text: str) -> bool:
    """Whether skillsync wrote this text. Other tools use the file's name too."""
    return _SIGNATURE in text[:4096]


def _has_our_shape(data: Mapping[str, Any]) -> bool:
    skills = data.get("skills", {})
    if data.keys() - {"skills", "collections"} != {"version"} or not isinstance(skills, dict):
        return False
    for table in skills.values():
        keys = set(table) if isinstance(table, dict) else set()
        if not (keys >= {"content", "files"} or keys >= {"source", "editable"}):
            return False
    return True


def _tables(
    data: Mapping[str, Any], key: str, read: Callable[[object], T], filename: str
) -> dict[str, T]:
    values, errors = {}, []
    for name, value in toml_text.table(data.get(key, {}), f"{filename}: `{key}`").items():
        try:
            if not is_folder_name(name):
                raise UsageError("that is not a folder name")
            values[name] = read(value)
        except SkillsyncError as error:
            message = f"{filename}: {name}: {error.message}"
            errors.append(type(error)(message, hint=_RESTORE, code=error.code))
    raise_together(errors)
    return values


def _texts(fields: Mapping[str, Any], keys: Iterable[str]) -> dict[str, str]:
    texts = {key: fields.get(key, "") for key in keys}
    for key, text in texts.items():
        if not isinstance(text, str):
            raise UsageError(f"`{key}` must be a string")
    return texts


def _collection(value: object) -> Collection:
    fields = toml_text.table(value, "the collection", _COLLECTION_KEYS)
    texts = _texts(fields, _COLLECTION_TEXT_KEYS)
    collection = Collection(
        source=parse_collection_source(texts["source"]),
        requested=texts["requested"],
        plugin=texts["plugin"],
        patterns=read_patterns(fields),
        revision=texts["revision"],
        tag=texts["tag"],
        lock=texts["lock"] and read_lock_path(texts["lock"]),
        deny=read_deny_rules(fields["deny"]) if "deny" in fields else (),
        approvals=read_followed_approvals(fields["approvals"]) if "approvals" in fields else (),
    )
    if collection.approvals and not collection.lock:
        raise UsageError("`approvals` needs `lock`")
    if any(each.commit and not is_commit_id(each.commit) for each in collection.approvals):
        raise UsageError("an approval's `commit` must be a full commit id")
    collection.source.check_pin(collection.requested, collection.version)
    return collection


def _entry(value: object) -> LockEntry:
    if isinstance(value, dict) and "editable" in value:
        return _editable_entry(value)
    fields = toml_text.table(value, "the entry", _KEYS)
    texts = _texts(fields, _TEXT_KEYS)
    listing = _listing(fields)
    allowed_tools = toml_text.strings(fields.get("allowed-tools", []), "`allowed-tools`")
    request = Request(parse_source(texts["source"]), texts["requested"])
    version = Version(texts["revision"], texts["published"], texts["archive"], tag=texts["tag"])
    patch, patch_from = texts["patch"], _patch_from(texts["patch-from"])
    entry = LockEntry(
        pin=locked_pin(request, version),
        upstream=texts["upstream"] or texts["content"],
        content=Content(listing, texts["description"], allowed_tools, patch, patch_from),
        overrides=read_overrides(fields, LOCKED_KEYS),
        licence=_licence(texts["license"]),
        collection=texts["collection"],
        listed_at=texts["listed-at"],
        is_withdrawn=toml_text.boolean(fields.get("withdrawn", False), "`withdrawn`"),
    )
    hashes = patch, texts["upstream"]
    if any(hashes) and not all(map(_HASH.fullmatch, hashes)):
        raise UsageError("`upstream` and `patch` must both be SHA-256 hashes")
    if entry.content.patch_from and not (entry.patch and entry.collection):
        raise UsageError("`patch-from` needs `patch` and `collection`")
    if entry.is_withdrawn and not entry.collection:
        raise UsageError("`withdrawn` needs `collection`")
    if covered := find_kept_collisions(entry.overrides.keep, listing.files):
        raise ContentError(f"`keep` covers the locked `{covered[0]}`", code="false-field")
    if entry.version.published and not _TIME.fullmatch(entry.version.published):
        raise UsageError("`published` is not a time in UTC")
    if entry.listed_at and not (entry.collection and is_commit_id(entry.listed_at)):
        raise UsageError("`listed-at` must be a full commit id of the entry's `collection`")
    entry.source.check_pin(entry.requested, entry.version)
    return entry


def _editable_entry(value: object) -> LockEntry:
    fields = toml_text.table(value, "an editable entry", _EDITABLE_KEYS)
    texts = _texts(fields, ("source", "license"))
    source = parse_source(texts["source"])
    if fields["editable"] is not True or source.local_path is None:
        raise UsageError("`editable` must be true, and needs a folder as the `source`")
    overrides = read_overrides(fields, LOCKED_KEYS)
    return LockEntry.editable(source, overrides, _licence(texts["license"]))


def _licence(text: str) -> str:
    if text and not _EXPRESSION.fullmatch(text):
        raise UsageError("`license` is not an SPDX expression")
    return text


def _patch_from(text: str) -> Request | None:
    if not text:
        return None
    source, _, commit = text.rpartition("@")
    place = (
        Request(parse_source(source), commit)
        if is_commit_id(commit)
        else Request(parse_source(text))
    )
    place.source.check_pin(place.requested, Version(place.requested))
    return place


def _listing(fields: Mapping[str, Any]) -> Listing:
    files = toml_text.table(fields.get("files"), "`files`")
    if not all(isinstance(digest, str) and _HEX.fullmatch(digest) for digest in files.values()):
        raise UsageError("`files` must map paths to SHA-256 hashes")
    # A line break in a path would let one row of `files` pass for two in the content hash.
    if SKILL_FILE not in files or any("\n" in path for path in files):
        raise UsageError(f"`files` must list {SKILL_FILE}, and one path in each row")
    check_listed(files)
    executable = frozenset(toml_text.strings(fields.get("executable", []), "`executable`"))
    listing = Listing(files, executable)
    if fields.get("content") != listing.content:
        raise ContentError("`content` is not the hash of `files`", code="false-field")
    if not executable <= files.keys():
        raise ContentError("`executable` names a path that `files` lacks", code="false-field")
    return listing
