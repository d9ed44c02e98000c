"""Turns the arguments of `add --follow` into named collections. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from skillsync.content.paths import fold, is_folder_name
from skillsync.errors import NotFoundError, UsageError, some
from skillsync.escape import command_line
from skillsync.formats.collection import Collection, Patterns, find_unmatched
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE, Manifest, check_name
from skillsync.formats.names import COLLECTION, Names
from skillsync.resolve.choice import Choice
from skillsync.sources.client import Place
from skillsync.sources.kinds import kind_of

_EVERY_SKILL = "*"


class Followed(NamedTuple):
    collection: Collection
    names_revision: bool
    takes_all: bool


def follow(place: Place, choice: Choice, plugin: str, *, from_lock: bool = False) -> Followed:
    source, requested = place.want
    for flag, key, is_given in (("--plugin", "plugin", plugin), ("--from-lock", "lock", from_lock)):
        if is_given and key not in kind_of(source).COLLECTION_KEYS:
            raise UsageError(f"{flag} needs a repository or a folder, and {place.label} is neither")
    lock = LOCK_FILE if from_lock else ""
    if from_lock and source.label.endswith(".lock"):  # the file itself is given
        source, lock = source.below(".."), source.usual_name
    include = frozenset({*choice.words, *place.skills, place.pattern} - {"", _EVERY_SKILL})
    collection = Collection(
        source, requested, plugin, Patterns(include, frozenset(choice.exclude)), lock=lock
    )
    takes_all = choice.takes_all or (not include and _EVERY_SKILL in (*choice.words, place.pattern))
    return Followed(collection, place.names_revision, takes_all)


def name_collections(
    manifest: Manifest, followed: Sequence[Followed], name: str | None
) -> dict[str, Collection]:
    """A source that is followed already keeps its collection, which gains the new patterns."""
    known = dict(manifest.collections)
    named = {}
    for each in followed:
        collection = each.collection
        same = [key for key, other in known.items() if _is_same_place(other, collection)]
        key = check_name(name) if name is not None else min(same, default="")
        if key in same:
            collection = _merged(known[key], each)
        elif not key:
            key = _free_name(collection, {*map(fold, (*known, *manifest.skills))})
        elif fold(key) in map(fold, known):
            raise UsageError(
                f"another collection is called `{key}`",
                hint=f"choose another --name, or take the old one out of {MANIFEST_FILE}",
            )
        known[key] = named[key] = collection
    return named


def find_unmet(
    followed: Sequence[Followed], collections: Mapping[str, Collection], lock: Lock
) -> Iterator[NotFoundError]:
    """An error for each pattern that was asked for, and matches nothing in the new lock."""
    for asked, *_ in followed:
        name = _name_of(asked, collections)
        locked = {x for key, entry in lock.items() for x in asked.names_of(key, entry.source)}
        word = Names.of(lock, collections=collections).word_for(name, COLLECTION)
        update = command_line("skillsync update", word)
        hint = f"check the spelling and its `exclude`; `{update}` finds new skills"
        for pattern in find_unmatched(asked.patterns.include, locked):
            yield NotFoundError(f"no member matches `{pattern}`", hint=hint).about(name)


def find_narrower(
    followed: Sequence[Followed], collections: Mapping[str, Collection]
) -> Iterator[str]:
    """A remark for each source that is given with no pattern, and keeps its earlier `include`."""
    for asked, *_ in followed:
        name = _name_of(asked, collections)
        include = collections[name].patterns.include
        if include and _EVERY_SKILL not in include and not asked.patterns.include:
            yield f"{name} includes only {some(sorted(include))}; --all takes every skill"


def _name_of(asked: Collection, collections: Mapping[str, Collection]) -> str:
    return next(name for name, other in collections.items() if _is_same_place(other, asked))


def _is_same_place(known: Collection, new: Collection) -> bool:
    is_same_source = known.source.matches(new.source) or known.source.is_respelt_as(new.source)
    return (known.plugin, known.lock) == (new.plugin, new.lock) and is_same_source


def _merged(old: Collection, followed: Followed) -> Collection:
    """What is asked for now is included, and what is turned down now is not."""
    new = followed.collection
    asked = {_EVERY_SKILL} if followed.takes_all else new.patterns.include
    include = old.patterns.include | asked if old.patterns.include else old.patterns.include
    exclude = (old.patterns.exclude - new.patterns.include) | new.patterns.exclude
    requested = new.requested if followed.names_revision else old.requested
    source = old.source if old.source.is_respelt_as(new.source) else new.source
    return new._replace(source=source, requested=requested, patterns=Patterns(include, exclude))


def _free_name(collection: Collection, taken: set[str]) -> str:
    usual = next(
        filter(is_folder_name, (collection.plugin, collection.source.collection_name, "skills"))
    )
    names = chain([usual], (f"{usual}-{number}" for number in count(2)))
    return next(name for name in names if fold(name) not in taken)
