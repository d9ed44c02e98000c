"""`remove`. It touches no other skill, so it needs no source."""

from collections.abc import Mapping, Set

from skillsync.commands.session import open_session
from skillsync.commands.sync import prepare, sync
from skillsync.errors import Failures, UsageError, some
from skillsync.formats.collection import Collection, Patterns, literal_pattern
from skillsync.formats.entry import Entry, members_of
from skillsync.formats.lockfile import LockFile
from skillsync.install.plan import Outcome
from skillsync.install.survey import plan_changes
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
    with open_session(workspace, settings, reporter, writes=True) as session:
        before = load_project(workspace)
        _require_known(before, names, reporter)
        collections = {name for name in names if _means_a_collection(before, name, reporter)}
        skills = set(names) - collections

        project = undeclare(before, skills, collections)
        excluded = _members_by_collection(before, project, skills)
        project = exclude(project, excluded)
        lock = _with_exclusions(before.lock_file.without(skills, collections), excluded)
        removed = skills | (before.lock.keys() - lock.skills.keys())
        _mention_returns(before, project, removed, reporter)
        steps = [step for step in plan_changes(project, lock.skills) if step.name in removed]
        plan = prepare(session, project, lock, steps, "remove", Failures(), force=force)
        outcome = sync(session, project, plan, dry_run=dry_run)
    return outcome._replace(undeclared=tuple(removed or collections))


def _require_known(project: Project, names: Set[str], reporter: Reporter) -> None:
    locked = {*project.lock, *project.lock_file.collections}
    try:
        project.require_declared(name for name in names if name not in locked)
    except UsageError as error:
        if not project.was_interrupted:  # a killed `remove` may have written both files
            raise
        reporter.warn(error.message)


def _means_a_collection(project: Project, name: str, reporter: Reporter) -> bool:
    """A name that is a skill's too means the skill, unless the collection has no other."""
    if name not in project.manifest.collections and name not in project.lock_file.collections:
        return False
    is_a_skill = name in project.skill_names or name in project.lock
    if is_a_skill and members_of(name, project.lock).keys() != {name}:
        reporter.note(f"`{name}` is a collection too; a second `remove` would take that")
        return False
    return True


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
