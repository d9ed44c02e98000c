"""Merges two sides of a manifest by entry and by key, and keeps both sides' comments.

The values are merged first. The text that git wrote is then edited until it has those values.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

import tomli

from skillsync.errors import UsageError, raise_together
from skillsync.escape import one_line
from skillsync.formats import toml_text
from skillsync.formats.collection import Patterns, read_patterns
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.formats.manifest_edit import remove_entries
from skillsync.formats.overrides import OVERRIDE_KEYS
from skillsync.formats.toml_edit import Document, Key, comments_in
from skillsync.formats.toml_text import quote_value

Side: TypeAlias = Literal["ours", "theirs"]
Data: TypeAlias = Mapping[str, Any]

KEEP_HINT = (
    "choose with `skillsync lock --keep ours` or `--keep theirs`; "
    "that settles only what is disputed (in a rebase, theirs is your own commit)"
)
_TABLES_OF_ENTRIES = ("skills", "collections")
_EMPTY_IF_ABSENT = ("exclude", "keep", "deny")  # any other absent list has a meaning of its own
_NOT_OF_THE_SOURCE = (*OVERRIDE_KEYS, *Patterns._fields)


class Texts(NamedTuple):
    base: str
    ours: str
    theirs: str


def merge_manifests(sides: Texts, marked: tuple[str, str], keep: Side | None) -> str:
    """`marked` is the file as it is now, with our side of each conflict and then with theirs.

    What those two agree on is outside the markers: git or a person has settled it.
    """
    base = _read(sides.base) or {}
    ours, theirs = (
        toml_text.parse(text, MANIFEST_FILE, "resolve them by hand") for text in sides[1:]
    )
    with_ours, with_theirs = map(_read, marked)

    merged, errors = {}, []
    for key in dict.fromkeys((*_keys(ours), *_keys(theirs), *_keys(with_ours or {}))):
        if with_ours and with_theirs and _get(with_ours, key) == _get(with_theirs, key):
            merged[key] = _get(with_ours, key)
            continue
        values = _get(base, key), _get(ours, key), _get(theirs, key)
        try:
            is_entry = key[0] in _TABLES_OF_ENTRIES
            merged[key] = (
                _merge_entry(*values, keep) if is_entry else _merge(key[-1], *values, keep)
            )
        except UsageError as error:
            errors.append(error.about(key[-1]))
    raise_together(errors)

    document = Document(sides.ours if with_ours is None else marked[0])
    for key, value in merged.items():
        _write(document, key, _get(ours if with_ours is None else with_ours, key), value)
    for side, other in ((sides.ours, sides.theirs), (sides.theirs, sides.ours)):
        # A comment that the other side deleted stays deleted.
        document.take_comments(Document(side), but=comments_in(sides.base) - comments_in(other))
    return document.text()


def without_lost_members(text: str) -> str:
    """Drop the entry of each member that one side of a merge removed, or whose collection."""
    data, lost = _read(text) or {}, []
    for key in _keys(data):
        owner = _get(data, (*key, "collection"))
        if key[0] == "skills" and isinstance(owner, str):
            collection = _get(data, ("collections", owner))
            exclude = read_patterns(collection).exclude if isinstance(collection, dict) else None
            if exclude is None or not Patterns(exclude=exclude).admit(key[-1]):
                lost.append(key[-1])
    return remove_entries(text, lost)


def find_lost_overrides(
    sides: Texts, merged: Manifest, owners: Mapping[str, str]
) -> Iterator[tuple[str, str, Data]]:
    """Yield the side, name and new overrides of each skill whose entry the other side took away."""
    base = _read(sides.base)
    for side, text in (("our side", sides.ours), ("their side", sides.theirs)):
        for name, entry in (_get(_read(text), ("skills",)) or {}).items():
            new = {}
            for key in OVERRIDE_KEYS:
                if _get(entry, (key,)) not in (None, _get(base, ("skills", name, key))):
                    new[key] = entry[key]
            # If it is still a member of the same collection, a person deleted the line.
            is_deleted_by_hand = name in owners and owners[name] == _get(entry, ("collection",))
            if new and name not in merged.overrides and not is_deleted_by_hand:
                yield side, name, new


def _merge_entry(base: Any, ours: Any, theirs: Any, keep: Side | None) -> Any:
    """The keys of a source go together, as half of each side's would be a third source."""
    if not _both_changed(base, ours, theirs):
        return _choose("it", base, ours, theirs, keep=keep)
    sides = [
        {"revision": side} if isinstance(side, str | int) else side for side in (base, ours, theirs)
    ]
    # A member needs no entry, so to have none is to have no overrides.
    for side in list(sides):
        if isinstance(side, dict) and "collection" in side:
            sides = [other or {"collection": side["collection"]} for other in sides]
    if sides[1] is None or sides[2] is None:
        return None  # what one side removed stays removed, whatever the other changed of it
    base, ours, theirs = (toml_text.table(side or {}, "its entry") for side in sides)

    def source_of(entry: Data) -> Data:
        return {key: value for key, value in entry.items() if key not in _NOT_OF_THE_SOURCE}

    merged = dict(_choose("its source", *map(source_of, (base, ours, theirs)), keep=keep))
    for key in _NOT_OF_THE_SOURCE:
        value = _merge(key, base.get(key), ours.get(key), theirs.get(key), keep)
        if value is not None:
            merged[key] = value
    return merged


def _merge(key: str, base: Any, ours: Any, theirs: Any, keep: Side | None) -> Any:
    """None is an absent key. Lists are merged as sets, and tables by key."""
    if not _both_changed(base, ours, theirs):
        return _choose(key, base, ours, theirs, keep=keep)
    if key in _EMPTY_IF_ABSENT:
        ours, theirs = ours or [], theirs or []
    if isinstance(ours, list) and isinstance(theirs, list):
        base = base if isinstance(base, list) else []
        items = [item for item in ours if item in theirs or item not in base]
        items += [item for item in theirs if item not in ours and item not in base]
        return None if key in _EMPTY_IF_ABSENT and not items else items
    if isinstance(ours, dict) and isinstance(theirs, dict):
        base, table = base if isinstance(base, dict) else {}, {}
        for name in dict.fromkeys((*ours, *theirs)):
            table[name] = _merge(name, base.get(name), ours.get(name), theirs.get(name), keep)
        return {name: value for name, value in table.items() if value is not None}
    return _choose(f"`{key}`", base, ours, theirs, keep=keep)


def _choose(what: str, base: Any, ours: Any, theirs: Any, *, keep: Side | None) -> Any:
    if not _both_changed(base, ours, theirs):
        return theirs if ours == base else ours
    if keep:
        return ours if keep == "ours" else theirs
    shown = ["absent" if side is None else one_line(quote_value(side)) for side in (ours, theirs)]
    raise UsageError(
        f"the two sides of the merge change {what} differently in {MANIFEST_FILE}",
        details=[f"ours    {shown[0]}", f"theirs  {shown[1]}"],
        hint=KEEP_HINT,
    )


def _both_changed(base: Any, ours: Any, theirs: Any) -> bool:
    return base not in (ours, theirs) and ours != theirs


def _write(document: Document, key: Key, old: Any, new: Any) -> None:
    """Change as little as gives the key its new value."""
    table, name = key[:-1], key[-1]
    if new == old:
        return
    if new is None:
        document.remove(table, [name])
    elif isinstance(old, dict) and isinstance(new, dict):
        changed = {field: value for field, value in new.items() if old.get(field) != value}
        document.set_fields(table, {name: changed})
        for field in old.keys() - new.keys():
            document.remove_field(table, [name], field)
    elif name == "deny" and old and new[: len(old)] == old:
        for rule in new[len(old) :]:
            document.append(table, name, rule)
    else:
        document.set(table, {name: new}, ordered=table == ("skills",))


def _read(text: str) -> Data | None:
    try:
        return tomli.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def _keys(data: Data) -> list[Key]:
    """The units of a merge: each key of a top-level table, and each other top-level key."""
    keys: list[Key] = []
    for name, value in data.items():
        keys += [(name, inner) for inner in value] if isinstance(value, dict) else [(name,)]
    return keys


def _get(data: Any, key: Key) -> Any:
    for part in key:
        data = data.get(part) if isinstance(data, dict) else None
    return data
