"""Asks a collection's source whether the lock's members are its own."""

from collections.abc import Iterator, Mapping

from skillsync.errors import ContentError, NotFoundError, SkillsyncError
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry, Lock
from skillsync.reporter import Reporter
from skillsync.resolve.following.roster import Question, Roster, read_rosters
from skillsync.sources.source import Version
from skillsync.store.store import Store


def prove_members(
    store: Store, reporter: Reporter, collections: Mapping[str, Collection], members: Lock
) -> Iterator[SkillsyncError]:
    """Each member must be offered at its collection's pin.

    One that was held back, or updated alone, may instead have been offered at its own revision of
    the collection. Either revision must be one that the collection's request leads to.
    """
    at_pins = {name: Question(name, collection) for name, collection in collections.items()}
    offers = _ask(store, at_pins)
    yield from (x.about(name) for name, x in offers.items() if isinstance(x, SkillsyncError))

    doubts: dict[str, Question] = {}
    keys = {}
    for name, entry in members.items():
        offered = offers.get(entry.collection)
        if not isinstance(offered, Roster) or offered.offers(name, entry):
            continue
        collection = collections[entry.collection]
        if revision := _own_revision(collection, entry):
            keys[name] = f"{entry.collection} {revision} {entry.revision}"
            doubts[keys[name]] = Question(
                entry.collection, collection.at(Version(revision)), entry.revision
            )
        else:
            yield _not_a_member(name, entry)

    earlier = _ask(store, doubts)
    for name, key in keys.items():
        entry, offered = members[name], earlier[key]
        if isinstance(offered, ContentError):
            yield _not_a_member(name, entry, offered.message)
        elif isinstance(offered, SkillsyncError):
            yield offered.about(name)
        elif not offered.offers(name, entry):
            yield _not_a_member(name, entry)
        else:
            revision = entry.source.short_revision(doubts[key].collection.revision)
            reporter.warn(f"{name}: {entry.collection} offers it at {revision}, but not at its pin")


def _own_revision(collection: Collection, entry: Entry) -> str:
    if not collection.source.has_history:
        return ""
    return entry.listed_at or (entry.revision if collection.source.is_sibling(entry.source) else "")


def _ask(store: Store, questions: Mapping[str, Question]) -> dict[str, Roster | SkillsyncError]:
    """What is on offer, at pins that have been proved."""
    with store.policies.ignoring_age():
        answers = read_rosters(store, questions, cached=False)
    return {key: _as_proof(answer, questions[key].collection) for key, answer in answers.items()}


def _as_proof(answer: Roster | SkillsyncError, collection: Collection) -> Roster | SkillsyncError:
    if isinstance(answer, NotFoundError) and collection.revision:  # the source did answer
        return ContentError(answer.message, hint="`skillsync update` moves the pin")
    return answer


def _not_a_member(name: str, entry: Entry, why: str = "") -> ContentError:
    return ContentError(
        f"the collection {entry.collection} does not offer this skill",
        details=filter(None, [str(entry.source), why]),
        hint="the lock was edited, or the source has changed; `skillsync update` finds its members",
        code="not-a-member",
    ).about(name)
