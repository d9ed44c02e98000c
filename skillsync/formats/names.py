"""A name that a user gives, which may be a skill's or a collection's.

`skill:NAME` and `collection:NAME` say which. No name can hold a colon itself.
"""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from skillsync.errors import UsageError
from skillsync.escape import quote
from skillsync.formats import toml_text
from skillsync.formats.entry import Lock

SKILL, COLLECTION = "skill:", "collection:"


class Named(NamedTuple):
    skills: Set[str] = frozenset()
    collections: Set[str] = frozenset()
    unknown: tuple[str, ...] = ()  # as they were written


class Names:
    """The skills and collections that can be named."""

    def __init__(self, owners: Mapping[str, str], collections: Iterable[str]) -> None:
        """`owners` has each skill's collection, or nothing for a skill that is in none."""
        self.skills = owners.keys()
        self.collections = {*collections, *owners.values()} - {""}
        with_others = {owner for name, owner in owners.items() if owner != name}
        # A collection whose only member has its name is one thing.
        self.ambiguous = {
            name
            for name in self.collections & owners.keys()
            if owners[name] != name or name in with_others
        }

    @classmethod
    def of(cls, *locks: Lock, collections: Iterable[str] = ()) -> "Names":
        owners = {name: entry.collection for lock in locks for name, entry in lock.items()}
        return cls(owners, collections)

    def word_for(self, name: str, kind: str) -> str:
        """What a user types for it. `kind` is one of the two prefixes."""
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
    skill, collection = toml_text.quote(SKILL + name), toml_text.quote(COLLECTION + name)
    return UsageError(
        f"`except` names `{name}`, which is both a skill and a collection",
        hint=f"as its key, write {skill} or {collection}",
    )
