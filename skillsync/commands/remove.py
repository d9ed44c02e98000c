"""`remove`. It touches no other skill, so it needs no source."""

from collections.abc import Mapping, Set

from skillsync.commands.session import open_session, undeclared
from skillsync.commands.sync import prepare, sync
from skillsync.errors import Failures, some
from skillsync.formats.collection import Collection, Patterns, literal_pattern
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LockFile
from skillsync.formats.names import Names, bare_name
from skillsync.install.ownership import plan_changes
from skillsync.install.plan import Outcome
from skillsync.reporter import Reporter
from skillsync.resolve.declare import exclude, undeclare
from skillsync.settings import Settings
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace


def remove(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    names: Set[str],
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """A member is excluded from its collection. A collection takes its members with it."""
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        before = load_project(workspace)
        skills, collections = _find_named(before, names, reporter)

        project = undeclare(before, skills, collections)
        excluded = _members_by_collection(before, project, skills)
        project = exclude(project, excluded)
        lock = _with_exclusions(before.lock_file.without(skills, collections), excluded)
        removed = skills | (before.lock.keys() - lock.skills.keys())
        _mention_returns(before, project, removed, reporter)
        steps = [
            step
            for step in plan_changes(project, lock.skills, settings, reporter)
            if step.name in removed
        ]
        plan = prepare(session, project, lock, steps, "remove", Failures(), force=force)
        outcome = sync(session, project, plan, dry_run=dry_run)
    return outcome._replace(undeclared=tuple(removed or collections))


def _find_named(project: Project, words: Set[str], reporter: Reporter) -> tuple[set[str], set[str]]:
    """The skills and the collections, among those that are declared or locked."""
    owners = {name: entry.collection for name, entry in project.lock.items()}
    owners |= project.manifest.owners(project.lock)
    names = Names(owners, {*project.manifest.collections, *project.lock_file.collections})
    skills, collections, unknown = names.find(sorted(words))
    for word in unknown:
        if not project.was_interrupted:  # a killed `remove` may have written both files
            raise undeclared(word, names)
        reporter.warn(undeclared(word, names).message)
    namesakes = {name for name in skills & collections if owners[name] == name}  # go with it
    return {*skills, *map(bare_name, unknown)} - namesakes, set(collections)


def _members_by_collection(
    before: Project, after: Project, skills: set[str]
) -> dict[str, list[str]]:
    """As patterns, for each collection that has a skill or would bring it back."""
    patterns: dict[str, list[str]] = {}
    for owner, collection in after.manifest.collections.items():
        for name in sorted(skills):
            entry = before.lock.get(name)
            is_member = owner in (before.manifest.members.get(name), entry and entry.collection)
            if is_member or (entry and _would_offer(collection, name, entry)):
                patterns.setdefault(owner, []).append(literal_pattern(name))
    return patterns


def _would_offer(collection: Collection, name: str, entry: Entry) -> bool:
    """Only its source could tell that of a plugin or a lock."""
    return not collection.is_listed and collection.covers(name, entry.source)


def _mention_returns(
    before: Project, after: Project, removed: set[str], reporter: Reporter
) -> None:
    locked = sorted(removed & before.lock.keys())
    for owner, collection in after.manifest.collections.items():
        if names := [x for x in locked if _would_offer(collection, x, before.lock[x])]:
            reporter.note(f"{owner} offers {some(names)} too, so `update` would bring them back")


def _with_exclusions(lock: LockFile, excluded: Mapping[str, list[str]]) -> LockFile:
    collections = dict(lock.collections)
    for name in excluded.keys() & collections.keys():
        include, exclude = collections[name].patterns
        patterns = Patterns(include, exclude.union(excluded[name]))
        collections[name] = collections[name]._replace(patterns=patterns)
    return lock._replace(collections=collections)
