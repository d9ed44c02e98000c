"""Decides the members of one collection, from what it offers and what was locked. Pure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillsync.content.paths import fold
from skillsync.errors import (
    ContentError,
    DigestError,
    NotFoundError,
    SkillsyncError,
    TooYoungError,
    some,
)
from skillsync.formats.entry import Entry, Lock
from skillsync.resolve.folders import are_copies, folder_name, listed_name, plainness
from skillsync.resolve.following.roster import Roster
from skillsync.resolve.following.tasks import Task
from skillsync.resolve.wants import Resolved
from skillsync.sources.client import Member


@dataclass(frozen=True)
class Candidate:
    member: Member
    name: str
    old: Entry | None  # locked under that name, from this source
    needs_reading: bool


@dataclass
class Claims:
    """What a collection would put into the lock."""

    entries: dict[str, Entry] = field(default_factory=dict)
    fresh: dict[str, Resolved] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # why, by name
    errors: list[SkillsyncError] = field(default_factory=list)


class _Sound(NamedTuple):
    name: str
    entry: Entry
    resolved: Resolved | None = None  # None for an entry of the old lock


def with_adopted(task: Task, roster: Roster, unclaimed: Lock) -> Task:
    """Skills that were locked singly keep their pins when a collection takes them over."""
    adopted = {
        name: entry._replace(collection=task.name, listed_at=roster.listed_at)
        for member in roster.members
        if (entry := unclaimed.get(name := listed_name(member)))
        and entry.matches(member.want)
        and entry.source.local_path is None
        and task.admits(name, entry.source)
    }
    return replace(task, old={**adopted, **task.old})


def find_candidates(task: Task, roster: Roster) -> Iterator[Candidate]:
    locked_as = {entry.source: name for name, entry in task.old.items()}
    for member in roster.members:
        source, name = member.want.source, listed_name(member)
        was = locked_as.get(source)
        if was in task.frozen or (member.is_skipped and not was):
            continue
        if was and not member.name:  # only its content can give it another name
            name = was
        if not (task.admits(name, source) and (was or task.may_join(name, source))):
            continue
        old = task.old[name] if was == name else None
        stays = old is not None and old.matches(member.want) and name not in task.movable
        yield Candidate(member, name, old, needs_reading=not stays)


def settle(
    task: Task,
    roster: Roster,
    results: Iterable[tuple[Candidate, Resolved | SkillsyncError | None]],
) -> Claims:
    """A candidate with no result keeps its entry."""
    claims = Claims({name: entry for name, entry in task.old.items() if name in task.frozen})
    namesakes: dict[str, list[_Sound]] = {}
    failing, known = [], {*task.old, *task.declared}
    for candidate, result in results:
        outcome = _outcome(task, roster, candidate, result)
        if isinstance(outcome, TooYoungError) and candidate.name not in known:
            continue  # it is reported as waiting
        if isinstance(outcome, SkillsyncError):
            if not _is_left_out(task, candidate, outcome):
                claims.errors.append(outcome.about(candidate.name))
                failing.append(candidate)
                continue
            claims.left_out[candidate.name] = f"{candidate.member.path}: {outcome.message}"
            if candidate.name not in task.stale:
                failing.append(candidate)
        elif task.admits(outcome.name, outcome.entry.source):
            namesakes.setdefault(fold(outcome.name), []).append(outcome)

    # A member that is broken where it stands is not replaced by a namesake from elsewhere.
    claims.entries |= {x.name: x.old for x in failing if x.old}
    kept = set(map(fold, claims.entries))
    for key, copies in namesakes.items():
        if key not in kept:
            _choose(claims, task, copies)
    for candidate in failing:  # it may have broken as it moved
        if candidate.name in task.old and fold(candidate.name) not in namesakes:
            claims.entries[candidate.name] = task.old[candidate.name]
    return claims


def _outcome(
    task: Task, roster: Roster, candidate: Candidate, result: Resolved | SkillsyncError | None
) -> _Sound | SkillsyncError:
    old = candidate.old
    if result is None:
        assert old
        return _Sound(candidate.name, old)
    if isinstance(result, SkillsyncError):
        return result
    name = folder_name(result.own_name, result.entry.source)
    if not name:
        return ContentError(
            f"neither its name, `{result.own_name}`, nor its path can be a folder's"
        )
    entry = result.entry._replace(collection=task.name, listed_at=roster.listed_at)
    if old and name == candidate.name and old == entry._replace(listed_at=old.listed_at):
        return _Sound(name, old)
    return _Sound(name, entry, replace(result, entry=entry))


def _is_left_out(task: Task, candidate: Candidate, error: SkillsyncError) -> bool:
    """For a fault of the skill's own, unless the user asked for it alone or broke it themselves."""
    is_local = candidate.member.want.source.local_path is not None
    was_just_broken = is_local and candidate.name in task.stale
    is_asked_for = task.old_patterns is not None and candidate.name in task.movable
    if was_just_broken or is_asked_for:
        return False
    return isinstance(error, ContentError | NotFoundError) and not isinstance(error, DigestError)


def _choose(claims: Claims, task: Task, copies: list[_Sound]) -> None:
    """Equal copies count once. The one that is locked stays the one."""
    locked = [x for x in copies if x.name in task.old and task.old[x.name].source == x.entry.source]
    name, entry, resolved = min(locked or copies, key=lambda copy: plainness(copy.entry.source))
    if len(copies) > 1 and not are_copies(copy.entry for copy in copies):
        paths = some(sorted(copy.entry.source.label for copy in copies))
        claims.left_out[name] = (
            f"different skills have this name ({paths}); exclude all but one by path"
        )
        if name in task.old and name not in task.stale:
            claims.entries[name] = task.old[name]
            return
        if not (locked and entry.source.local_path is not None):  # a folder is its own pin
            return
    claims.entries[name] = entry
    if resolved:
        claims.fresh[name] = resolved
