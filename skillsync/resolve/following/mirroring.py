"""Decides the members of a collection that follows a lock: exactly its pins, each proved."""

from collections.abc import Mapping, Set

from skillsync.content.paths import fold
from skillsync.errors import ContentError, NotFoundError, PolicyError, SkillsyncError, some
from skillsync.formats.entry import Entry
from skillsync.reporter import Reporter
from skillsync.resolve.ages import list_eligible
from skillsync.resolve.following.members import Claims
from skillsync.resolve.following.other_lock import is_offered_as, is_own_folder
from skillsync.resolve.following.roster import Roster
from skillsync.resolve.following.tasks import Task
from skillsync.sources.client import Fetched
from skillsync.sources.source import Pin, Version
from skillsync.store.store import Store, prove_pins


def mirror(
    store: Store, reporter: Reporter, task: Task, roster: Roster, *, is_preview: bool
) -> Claims:
    claims = Claims({name: entry for name, entry in task.old.items() if name in task.frozen})

    def hold_back(name: str, error: SkillsyncError | None = None) -> None:
        if error:
            claims.errors.append(error.about(name))
        if name in task.old:
            claims.entries[name] = task.old[name]
        else:
            claims.entries.pop(name, None)

    wanted = {}
    lost = set() if is_preview else _find_lost_commits(store, task, roster)
    for name, offered in roster.entries.items():
        old = task.old.get(name)
        if isinstance(offered, SkillsyncError):
            if task.is_free(name) and task.collection.patterns.admit(name):
                hold_back(name, offered)
        elif task.admits(name, offered.source) and (old or task.may_join(name, offered.source)):
            if old and name not in task.stale and _may_stay(old, offered, lost):
                claims.entries[name] = old
            else:
                wanted[name] = offered._replace(collection=task.name, listed_at=roster.listed_at)
                store.policies.introduce_member(name, task.name, offered.source)

    ready = {}
    for name, entry in {**wanted, **_date_own_folders(store, task, wanted)}.items():
        if isinstance(entry, SkillsyncError):
            hold_back(name, entry)
        elif store.policies.must_wait(entry.source, entry.published):
            store.policies.has_passed_over = True
            hold_back(name)
        else:
            ready[name] = entry
    claims.entries |= ready
    for error in prove_pins(store, ready, keep=True):
        hold_back(error.skills[0], _as_the_other_locks(error, task))

    if task.old_patterns is None and (own := [x for x in roster.entries if fold(x) in task.taken]):
        reporter.note(f"{task.name}: {some(own)}: the project's own entry wins over this lock's")
    return claims


def _find_lost_commits(store: Store, task: Task, roster: Roster) -> set[str]:
    """Those of the other project that members rest on, and that a force push has taken away."""
    source, requested = roster.collection.want
    own = (x.revision for x in task.old.values() if source.is_sibling(x.source))
    commits = {*own, *(x.listed_at for x in task.old.values())} - {"", roster.collection.revision}
    pins = {commit: Pin(source, requested, Version(commit)) for commit in commits}
    return {x.skills[0] for x in store.sources.prove(pins) if isinstance(x, ContentError)}


def _may_stay(old: Entry, offered: Entry, lost: Set[str]) -> bool:
    # The other project's own patch is the same at any of its commits.
    place = offered.patch_from
    if place and old.patch_from not in (place, place._replace(requested=old.listed_at)):
        return False
    return is_offered_as(old, offered) and not lost & {old.revision, old.listed_at}


def _date_own_folders(
    store: Store, task: Task, wanted: Mapping[str, Entry]
) -> dict[str, Entry | SkillsyncError]:
    """Under `min-age`, an older commit may have the same."""
    own = {name: entry for name, entry in wanted.items() if is_own_folder(entry)}
    dated: dict[str, Entry | SkillsyncError] = {}
    if own and (older := _newest_old_enough(store, task)):
        pins = {name: Pin(*entry.want, older) for name, entry in own.items()}
        for name, result in store.sources.fetch(pins):
            if isinstance(result, Fetched):
                entry = own[name]
                found = result.as_pinned(entry.upstream, entry.listing).tree.listing
                if found.content == entry.upstream:
                    dated[name] = entry.at(result.version)
    pins = {name: entry.pin_with_content for name, entry in own.items() if name not in dated}
    for name, result in store.sources.fetch(pins):
        dated[name] = own[name].at(result.version) if isinstance(result, Fetched) else result
    return dated


def _newest_old_enough(store: Store, task: Task) -> Version | None:
    """Of the other project's commits, if `min-age` binds it."""
    if not store.policies.age_limit(task.collection.source):
        return None
    [(_, versions)] = list_eligible(store, {task.name: task.collection.want})
    return None if isinstance(versions, SkillsyncError) or not versions else versions[0]


def _as_the_other_locks(error: SkillsyncError, task: Task) -> SkillsyncError:
    """The usual advice, to update, is for that project to take."""
    if isinstance(error, ContentError | NotFoundError):
        error.hint = f"that pin is in the lock of {task.name}: tell its owner, or `exclude` it"
    elif isinstance(error, PolicyError):
        error = error.about(*error.skills)
        error.add_hint("or `exclude` it")
    return error
