"""What an update would take but for `min-age`, and when it will."""

from collections.abc import Container
from dataclasses import dataclass, replace

from skillsync.errors import Failures, SkillsyncError
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LockFile
from skillsync.policy.policies import in_minutes, old_enough_at, strictest
from skillsync.reporter import Reporter
from skillsync.resolve.ages import first_change, too_young_in
from skillsync.resolve.draft import Scope
from skillsync.resolve.relock import relock
from skillsync.settings import Settings
from skillsync.sources.source import Version, Want
from skillsync.store.store import Store
from skillsync.workspace.project import Project


@dataclass(frozen=True)
class Waiting:
    name: str
    version: Version  # the first that changes it
    short_revision: str
    until: str

    @property
    def message(self) -> str:
        until = in_minutes(self.until)
        return f"{self.name}: {self.short_revision} waits for min-age until {until}"


def find_waiting(
    project: Project,
    store: Store,
    settings: Settings,
    reporter: Reporter,
    scope: Scope,
    eligible: LockFile,
    failed: Container[str],
) -> list[Waiting]:
    """`eligible` is the lock that the update gives, and `failed` has the skills that it reports."""
    policies = store.policies
    if not policies.has_passed_over:
        return []
    failures, preview = Failures(keep_going=True), replace(scope, is_preview=True)
    with policies.ignoring_age():
        newest = relock(project, store, settings, Reporter(), preview, failures).lock

    waiting = []
    for name, entry in sorted(newest.skills.items()):
        now = eligible.skills.get(name)
        limit = strictest(policies.binding("min-age", name, entry))
        if limit is None or (now and now.upstream == entry.upstream):
            continue
        version = _awaited(store, name, entry, now, newest)
        short = version.tag or entry.source.short_revision(version.revision)
        if policies.is_too_young(limit, version.published):
            waiting.append(Waiting(name, version, short, old_enough_at(limit, version.published)))
    for name, error in failures.saved:
        if name not in failed:
            reporter.note(f"{name}: its newest version waits for min-age, and: {error.message}")
    return waiting


def _awaited(store: Store, name: str, newest: Entry, now: Entry | None, lock: LockFile) -> Version:
    collection = lock.collections.get(newest.collection)
    if collection and collection.lock:
        return newest.version
    if collection and newest.listed_at:  # it is the marketplace that must come of age
        young = _young_versions(store, collection.plugin, collection.want)
        return young[0] if young else newest.version
    release_name = (collection.plugin or newest.collection) if collection else name
    young = _young_versions(store, release_name, newest.want)
    content = now.upstream if now else None
    return first_change(store, name, newest.want, young, content) or newest.version


def _young_versions(store: Store, name: str, want: Want) -> list[Version]:
    [(_, timeline)] = store.sources.timelines({name: want})
    if isinstance(timeline, SkillsyncError):
        return []
    return too_young_in(store.policies, want.source, timeline)
