"""`skills.lock`: exactly what a project gets.

The text is a function of the entries alone, sorted and with no line about the whole file, so
that git merges two updates to different skills.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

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
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.toml_text import quote, quote_key, quote_list
from skillsync.sources.kinds import parse_source

LOCK_FILE = "skills.lock"
MAX_LOCK = 64 * MIB
VERSION = 1

_HEADER = "# Written by skillsync. Review it; change it with `skillsync update`."
_TEXT_KEYS = ("source", "requested", "revision", "published", "archive", "content", "description")
_KEYS = (*_TEXT_KEYS, "allowed-tools", "executable", "files")
_RESTORE = "restore the lock from version control; do not edit it by hand"
_HEX = re.compile(r"[0-9a-f]{64}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)


def render_lock(lock: Lock) -> str:
    lines = [_HEADER, f"version = {VERSION}"]
    for name, entry in sorted(lock.items()):
        lines += _render_entry(f"skills.{quote_key(name)}", entry)
    return "\n".join(lines) + "\n"


def _render_entry(table: str, entry: Entry) -> list[str]:
    listing = entry.listing
    texts = {
        "source": str(entry.source),
        "requested": entry.requested,
        "revision": entry.revision,
        "published": entry.published,
        "archive": entry.archive,
        "content": listing.content,
        "description": entry.description,
    }
    lists = {"allowed-tools": entry.allowed_tools, "executable": sorted(listing.executable)}
    lines = ["", f"[{table}]"]
    lines += [f"{key} = {quote(text)}" for key, text in texts.items() if text]
    lines += [f"{key} = {quote_list(items)}" for key, items in lists.items() if items]
    lines += ["", f"[{table}.files]"]
    lines += [f'{quote(path)} = "{listing.files[path]}"' for path in sorted(listing.files)]
    return lines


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
        if not signed:
            raise foreign from None
        raise UsageError(error.message, hint=_RESTORE) from None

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
    texts = {key: fields.get(key, "") for key in _TEXT_KEYS}
    for key, text in texts.items():
        if not isinstance(text, str):
            raise UsageError(f"`{key}` must be a string")
    listing = _listing(fields)
    entry = Entry(
        allowed_tools=toml_text.strings(fields.get("allowed-tools", []), "`allowed-tools`"),
        source=parse_source(texts["source"]),
        requested=texts["requested"],
        revision=texts["revision"],
        published=texts["published"],
        archive=texts["archive"],
        description=texts["description"],
        listing=listing,
    )
    if entry.published and not _TIME.fullmatch(entry.published):
        raise UsageError("`published` is not a time in UTC")
    entry.source.check_pin(entry.requested, entry.version)
    return entry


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
