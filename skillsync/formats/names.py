"""Resolves a name that the user gives to a skill or a collection.

If both have the name, `skill:NAME` or `collection:NAME` says which. No name contains a colon.
"""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from skillsync.errors import UsageError
from skillsync.escape import quote
from skillsync.formats import toml_text
from skillsync.formats.entry import Lock

SKILL, COLLECTION = "skill:", "collection:"


class Named(NamedTuple):
    """What a list of names refers to."""

    skills: Set[str] = frozenset()
    collections: Set[str] = frozenset()
    unknown: tuple[str, ...] = ()  # as they were written


class Names:
    """The skills and collections that can be named."""

    def __init__(self, owners: Mapping[str, str], collections: Iterable[str]) -> None:
        """`owners` maps each skill to its collection, or to "" if it is in none."""
        self.skills = owners.keys()
        self.collections = {*collections, *owners.values()} - {""}

        # A shared name is not ambiguous if the skill is the collection's only member.
        has_other_members = {owner for name, owner in owners.items() if owner != name}
        self.ambiguous: set[str] = set()
        for name, owner in owners.items():
            is_only_member = owner == name and name not in has_other_members
            if name in self.collections and not is_only_member:
                self.ambiguous.add(name)

    @classmethod
    def of(cls, *locks: Lock, collections: Iterable[str] = ()) -> "Names":
        owners = {}
        for lock in locks:
            for name, entry in lock.items():
                owners[name] = entry.collection
        return cls(owners, collections)

    def word_for(self, name: str, kind: str) -> str:
        """Return what the user must type for a name. `kind` is `SKILL` or `COLLECTION`."""
        return kind + name if name in self.ambiguous else name

    def find(self, words: Iterable[str]) -> Named:
        skills, collections, unknown = set(), set(), []
        for word in words:
            if word in self.ambiguous:
                raise ambiguous_name(word)
            is_skill = word.removeprefix(SKILL) in self.skills
            is_collection = word.removeprefix(COLLECTION) in self.collections
            if is_skill:
                skills.add(bare_name(word))
            if is_collection:
                collections.add(bare_name(word))
            if not (is_skill or is_collection):
                unknown.append(word)
        return Named(skills, collections, tuple(unknown))


def bare_name(word: str) -> str:
    return word.partition(":")[2] if word.startswith((SKILL, COLLECTION)) else word


def ambiguous_name(name: str) -> UsageError:
    skill, collection = quote(SKILL + name), quote(COLLECTION + name)
    return UsageError(
        f"`{name}` is both a skill and a collection",
        hint=f"in its place, write `{skill}` or `{collection}`",
    )


def ambiguous_exception(name: str) -> UsageError:
    """The error for an ambiguous name in a policy's `except` table."""
    skill, collection = toml_text.quote(SKILL + name), toml_text.quote(COLLECTION + name)
    return UsageError(
        f"`except` names `{name}`, which is both a skill and a collection",
        hint=f"as its key, write {skill} or {collection}",
    )
