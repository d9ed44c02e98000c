"""The changes that commands make to a manifest's text."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import tomli

from skillsync.formats.deny import DenyRule
from skillsync.formats.manifest import DEFAULT_TARGETS
from skillsync.formats.overrides import OVERRIDE_KEYS
from skillsync.formats.toml_edit import Document
from skillsync.formats.toml_text import Value, quote_list
from skillsync.sources.registry.spec import LATEST
from skillsync.sources.registry.tables import DEFAULT_REGISTRY, VERTEX, Registry
from skillsync.sources.source import Declaration, Fields

Table: TypeAlias = Literal["skills", "collections"]


_FOR_A_PROJECT = (
    "# Agent skills for this project. Commit this file and skills.lock.\n"
    "# `skillsync add` declares a skill; `skillsync install` restores them all.\n\n"
    "# The folders that skills go into. Claude Code reads .claude/skills;\n"
    "# Codex, Gemini CLI, Cursor and Copilot read .agents/skills.\n"
)
_FOR_A_USER = (
    "# Your agent skills, in every project. Keep this file and skills.lock with your dotfiles.\n"
    "# `skillsync add -g` declares a skill; `skillsync install -g` restores them all.\n\n"
)


def new_manifest(
    registry: Registry | None = None, targets: Sequence[str] = (), *, is_global: bool = False
) -> str:
    text = _FOR_A_USER if is_global else _FOR_A_PROJECT
    text += f"targets = {quote_list(targets or DEFAULT_TARGETS)}\n\n[skills]\n"
    return set_registry(text, DEFAULT_REGISTRY, registry) if registry else text


def set_registry(text: str, name: str, registry: Registry) -> str:
    """Write the values that the registry's table does not have yet."""
    present = written_entries(text, "registries").get(name, {})
    service = "" if registry.service == VERTEX else registry.service
    wanted = {"service": service, "project": registry.project, "location": registry.location}
    missing = {key: value for key, value in wanted.items() if value and not present.get(key)}
    if not missing:
        return text
    document = Document(text)
    document.set(("registries", name), missing, ordered=False)
    return document.text()


def written_entries(text: str, table: str) -> Mapping[str, Any]:
    """A table's entries, in the user's own spelling and order."""
    return dict(tomli.loads(text.removeprefix("\ufeff")).get(table, {}))


def can_edit(text: str, table: Table) -> bool:
    return Document(text).inline_around((table,)) is None


def set_entries(text: str, table: Table, entries: Mapping[str, Value]) -> str:
    if not entries:
        return text
    document = Document(text)
    document.set((table,), entries, ordered=True)
    return document.text()


def set_fields(text: str, table: Table, entries: Mapping[str, Mapping[str, Value]]) -> str:
    """Change some keys of entries that are there, and leave the rest of each as it is written."""
    if not entries:
        return text
    document = Document(text)
    document.set_fields((table,), entries)
    return document.text()


def with_overrides_of(written: object, declaration: Declaration) -> Declaration:
    """An entry keeps its overrides when it gets a new source or revision."""
    fields = written if isinstance(written, dict) else {}
    overrides = {key: value for key, value in fields.items() if key in OVERRIDE_KEYS}
    return {**_as_fields(declaration), **overrides} if overrides else declaration


def set_override(text: str, key: str, value: Value, collections: Mapping[str, str]) -> str:
    """Set a key for some skills. Each comes with its collection, as a member may have no entry."""
    written = written_entries(text, "skills")
    tables = {name: {key: value} for name in collections if isinstance(written.get(name), dict)}
    others = {}
    for name in collections.keys() - tables.keys():
        is_member = name not in written
        origin = {"collection": collections[name]} if is_member else _as_fields(str(written[name]))
        others[name] = {**origin, key: value}
    return set_entries(set_fields(text, "skills", tables), "skills", others)


def remove_override(text: str, key: str, names: Collection[str]) -> str:
    """Undoes `set_override`, but a member's entry stays if it may choose between collections."""
    if not names:
        return text
    written, document = written_entries(text, "skills"), Document(text)
    has_one_collection = len(written_entries(text, "collections")) == 1
    shortened, emptied, edited = {}, set(), set()
    for name in names:
        rest = {other: value for other, value in written[name].items() if other != key}
        if rest.keys() <= {"revision"}:
            shortened[name] = rest.get("revision", LATEST)
        elif rest.keys() == {"collection"} and has_one_collection:
            emptied.add(name)
        else:
            edited.add(name)
    document.set(("skills",), shortened, ordered=True)
    document.remove(("skills",), emptied)
    document.remove_field(("skills",), edited, key)
    return document.text()


def remove_field(text: str, table: Table, key: str, names: Collection[str]) -> str:
    if not names:
        return text
    document = Document(text)
    document.remove_field((table,), names, key)
    return document.text()


def remove_entries(text: str, skills: Collection[str], collections: Collection[str] = ()) -> str:
    """The last collection takes the `[collections]` header with it."""
    if not (skills or collections):
        return text
    document = Document(text)
    if skills:
        document.remove(("skills",), skills)
    if collections:
        document.remove(("collections",), collections)
        if written_entries(text, "collections").keys() <= set(collections):
            document.remove((), ["collections"])
    return document.text()


def add_deny_rule(text: str, rule: DenyRule) -> str:
    document = Document(text)
    document.append(("policy",), "deny", rule.fields)
    return document.text()


def _as_fields(declaration: Declaration) -> Fields:
    return {"revision": declaration} if isinstance(declaration, str) else declaration
