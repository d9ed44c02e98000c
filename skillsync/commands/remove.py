"""`remove`. It moves no pin and writes no other skill, so it works when a source does not."""

from collections.abc import Set

from skillsync.commands.changeset import apply_changeset
from skillsync.commands.only_named import build_changeset_for
from skillsync.commands.session import Session, open_session, undeclared
from skillsync.errors import short_list
from skillsync.formats.collection import Collection
from skillsync.formats.entry import LockEntry
from skillsync.formats.names import SKILL, Named, Names, bare_name
from skillsync.formats.pattern_syntax import pattern_for_name
from skillsync.install.plan import Outcome
from skillsync.reporter import Reporter
from skillsync.resolve.folder_changes import NO_CHANGE, find_folder_changes
from skillsync.settings import Settings
from skillsync.workspace.declare import exclude, undeclare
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
        excluded = _exclusions(before, project, skills)
        project = exclude(project, excluded)
        removed = set(skills)
        for name, entry in before.lock.items():
            if entry.collection in collections:
                removed.add(name)
        _mention_returns(before, project, removed, session)

        named = Named(removed, {*collections, *excluded})
        changeset = build_changeset_for(session, project, named, {}, command="remove", force=force)
        outcome = apply_changeset(session, changeset, dry_run=dry_run)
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
    namesakes = {name for name in skills & collections if owners[name] == name}  # they go with it
    return {*skills, *map(bare_name, unknown)} - namesakes, set(collections)


def _exclusions(before: Project, after: Project, skills: Set[str]) -> dict[str, list[str]]:
    """The patterns for each collection that has one of the skills, or would bring it back."""
    patterns: dict[str, list[str]] = {}
    for owner, collection in after.manifest.collections.items():
        leaving = []
        for name in sorted(skills):
            entry = before.lock.get(name)
            is_declared = before.manifest.members.get(name) == owner
            if is_declared or (entry and _has_or_offers(owner, collection, name, entry)):
                leaving.append(name)
        if not leaving:
            continue

        staying: set[str] = set()  # the names and paths of its other skills
        for name, entry in before.lock.items():
            if name not in skills and _has_or_offers(owner, collection, name, entry):
                staying.update(collection.names_of(name, entry.source))
        patterns[owner] = [
            SKILL + name if name in staying else pattern_for_name(name) for name in leaving
        ]
    return patterns


def _has_or_offers(owner: str, collection: Collection, name: str, entry: LockEntry) -> bool:
    return entry.collection == owner or _would_offer(collection, name, entry)


def _would_offer(collection: Collection, name: str, entry: LockEntry) -> bool:
    """False for a plugin or a followed lock: only its source knows what it lists."""
    return not collection.is_listed and collection.covers(name, entry.source)


def _mention_returns(before: Project, after: Project, removed: Set[str], session: Session) -> None:
    locked = sorted(removed & before.lock.keys())
    unlocked = after._replace(lock_file=after.lock_file.without(removed))
    changes = find_folder_changes(unlocked, session.settings, session.store.clones, (), ())
    for owner, collection in after.manifest.collections.items():
        gained = {name for name, _ in changes.get(owner, NO_CHANGE).gained}
        names, command = sorted(gained & removed), "install"
        if not names:
            names = [name for name in locked if _would_offer(collection, name, before.lock[name])]
            command = "update"
        if names:
            session.reporter.note(
                f"{owner} offers {short_list(names)} too, so `{command}` would bring them back"
            )
