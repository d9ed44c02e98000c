"""Tells whether a collection that offers no member is gone, has moved, or is a mistake."""

from dataclasses import replace

from skillsync.errors import NotFoundError, SkillsyncError, some, suggestion
from skillsync.resolve.draft import Gone
from skillsync.resolve.folders import listed_name
from skillsync.resolve.following.roster import Roster
from skillsync.resolve.following.tasks import Task
from skillsync.resolve.surroundings import find_members_elsewhere, is_deleted_folder
from skillsync.sources.client import Member
from skillsync.sources.plugins import NoSuchPluginError
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def is_gone(project: Project, task: Task, answer: Roster | SkillsyncError) -> bool:
    """A place that has lost every skill has more likely moved than been emptied on purpose."""
    locked = project.lock_file.collections.get(task.name)
    if not (locked and task.collection.follows_the_same(locked)) or locked.lock:
        return False
    if isinstance(answer, Roster):
        return bool(task.old) and (not answer.members or bool(_moved_out(task, answer)))
    return isinstance(answer, NoSuchPluginError) or is_deleted_folder(project.root, locked.source)


def as_gone(store: Store, task: Task, answer: Roster | SkillsyncError) -> Gone | SkillsyncError:
    """Its `path` is not rewritten: the new folder may hold skills that nobody asked for."""
    gone = Gone(task.name, task.collection.source, is_collection=True)
    if isinstance(answer, SkillsyncError):
        return gone
    moved = _moved_out(task, answer) or find_members_elsewhere(store, answer.collection, task.old)
    if isinstance(moved, SkillsyncError):
        return moved
    return replace(gone, likely=tuple(moved), is_ambiguous=bool(moved))


def _moved_out(task: Task, roster: Roster) -> list[Member]:
    """The members, if they have left the patterns' paths and nothing else matches those."""
    if any(task.collection.admits(listed_name(x), x.want.source) for x in roster.members):
        return []
    return [member for member in roster.members if member.name in task.old]


def error_if_empty(task: Task, roster: Roster, *, is_being_added: bool) -> NotFoundError | None:
    """A registry or a folder may be followed before it has a skill, but not by `add`."""
    collection = task.collection
    place = f"the plugin `{collection.plugin}`" if collection.plugin else collection.source.label
    if collection.lock and not (is_being_added and len(roster.members) == len(roster.entries)):
        return None
    if not roster.members:
        is_a_mistake = is_being_added or collection.plugin or collection.source.has_history
        error = NotFoundError(f"{place} has no skill", details=roster.remarks)
        return error if is_a_mistake else None
    admitted = (collection.admits(listed_name(x), x.want.source) for x in roster.members)
    if not is_being_added or any(admitted):
        return None
    names = sorted(map(listed_name, roster.members))
    close = (suggestion(pattern, names) for pattern in sorted(collection.patterns.include))
    hint = next(filter(None, close), f"it has {some(names, 10)}")
    return NotFoundError(f"the patterns leave no skill of {place}", hint=hint)
