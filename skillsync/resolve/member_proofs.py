"""Proves that a lock's members are those that their collections offer, for `verify --remote`."""

from collections.abc import Mapping
from dataclasses import replace

from skillsync.errors import ContentError, NotFoundError, SkillsyncError, short_list
from skillsync.formats.collection import Collection
from skillsync.formats.deny import DenyList
from skillsync.formats.entry import Lock, LockEntry
from skillsync.policy import NO_POLICY
from skillsync.resolve.member_lists import ListQuery, MemberList, read_member_lists
from skillsync.sources.source import Version
from skillsync.store.store import Store


def prove_members(
    collections: Mapping[str, Collection], members: Lock, store: Store
) -> tuple[list[SkillsyncError], dict[str, str]]:
    """Check that each member is offered at its collection's pin.

    One that was held back, or updated alone, may instead have been offered at its own revision of
    the collection. Either revision must be one that the collection's request leads to. Return the
    errors, and that other revision for each member that needed one.
    """
    at_pins = _read_proved(
        {name: ListQuery(name, record) for name, record in collections.items()}, store
    )
    errors: list[SkillsyncError] = []
    for name, answer in at_pins.items():
        if isinstance(answer, SkillsyncError):
            errors.append(answer.about(name))
        else:
            errors += _check_deny_rules(name, collections[name], answer.collection)
            errors += _prove_approvals(name, collections[name], answer, members, store)

    queries, keys = {}, {}
    for name, entry in members.items():
        listed = at_pins.get(entry.collection)
        if not isinstance(listed, MemberList) or listed.offers(name, entry):
            continue
        collection = collections[entry.collection]
        if revision := _own_revision(collection, entry):
            keys[name] = f"{entry.collection} {revision} {entry.revision}"
            earlier = collection.with_version(Version(revision))
            queries[keys[name]] = ListQuery(entry.collection, earlier, entry.revision)
        else:
            errors.append(_not_a_member(name, entry))

    at_own_revisions, revisions = _read_proved(queries, store), {}
    for name, key in keys.items():
        entry, answer = members[name], at_own_revisions[key]
        if isinstance(answer, ContentError):
            errors.append(_not_a_member(name, entry, answer.message))
        elif isinstance(answer, SkillsyncError):
            errors.append(answer.about(name))
        elif answer.offers(name, entry):
            revisions[name] = queries[key].collection.revision
        else:
            errors.append(_not_a_member(name, entry))
    return errors, revisions


def _read_proved(
    queries: Mapping[str, ListQuery], store: Store
) -> dict[str, MemberList | SkillsyncError]:
    """Read lists at their pins, past the cache. A pin that a source lacks is false."""
    proofs = {key: replace(query, is_proof=True) for key, query in queries.items()}
    answers = read_member_lists(proofs, NO_POLICY, store, cached=False)
    for key, answer in answers.items():
        if isinstance(answer, NotFoundError) and queries[key].collection.revision:
            answers[key] = ContentError(answer.message, hint="`skillsync update` moves the pin")
    return answers


def _check_deny_rules(name: str, record: Collection, offered: Collection) -> list[ContentError]:
    """A followed folder has no pin, so its rules may be newer than the lock."""
    locked = DenyList(record.deny)
    lacking = [rule.subject for rule in offered.deny if not locked.covers(rule)]
    if not (lacking and record.revision):
        return []
    message = f"the lock lacks deny rules that it has at its pin: {short_list(lacking)}"
    hint = "the lock was edited; `skillsync update` takes them again"
    return [ContentError(message, hint=hint, code="false-field").about(name)]


def _prove_approvals(
    name: str, record: Collection, at_pin: MemberList, members: Lock, store: Store
) -> list[SkillsyncError]:
    """Each must be at the collection's pin, or at its own commit, which the request leads to."""
    offered = {approval.statement for approval in at_pin.collection.approvals}
    claims = [each for each in record.approvals_of(name, members) if each.statement not in offered]
    queries = {}
    for commit in {claim.commit for claim in claims if claim.commit and record.revision}:
        queries[commit] = ListQuery(name, record.with_version(Version(commit)))
    for answer in _read_proved(queries, store).values():
        if isinstance(answer, SkillsyncError):
            return [answer.about(name)]
        offered.update(approval.statement for approval in answer.collection.approvals)

    false = [claim.name for claim in claims if claim.statement not in offered]
    if not false:
        return []
    message = f"the lock has approvals that the followed project does not: {short_list(false)}"
    hint = "the lock was edited, or they were withdrawn; `skillsync update` takes the true ones"
    return [ContentError(message, hint=hint, code="false-field").about(name)]


def _own_revision(collection: Collection, entry: LockEntry) -> str:
    if not collection.source.has_history:
        return ""
    return entry.listed_at or (entry.revision if collection.source.is_sibling(entry.source) else "")


def _not_a_member(name: str, entry: LockEntry, why: str = "") -> ContentError:
    return ContentError(
        f"the collection {entry.collection} does not offer this skill",
        details=filter(None, [str(entry.source), why]),
        hint="the lock was edited, or the source has changed; `skillsync update` finds its members",
        code="not-a-member",
    ).about(name)
