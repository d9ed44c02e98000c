"""What `add` says of skills and collections that were declared already."""

from collections.abc import Iterator

from skillsync.errors import short_list
from skillsync.escape import command_line
from skillsync.formats.entry import Lock, members_by_collection
from skillsync.formats.names import COLLECTION, SKILL, Names
from skillsync.formats.overrides import target_label
from skillsync.workspace.declare import Additions
from skillsync.workspace.project import Project


def find_unexpected(additions: Additions, project: Project, lock: Lock) -> Iterator[str]:
    """A notice for each thing that stays off or held, or that leaves its collection.

    `project` and `lock` are the new ones.
    """
    manifest, old = project.manifest, additions.project.lock
    names = Names(manifest.owners(lock), manifest.collections)
    owners = additions.project.manifest.owners(old)

    def command(verb: str, name: str, kind: str = SKILL) -> str:
        return command_line(f"skillsync {verb}", names.word_for(name, kind))

    for name in sorted(additions.skills.keys() & owners.keys()):
        entry = lock[name]
        overrides = manifest.overrides_of(name, entry.collection)
        if owners[name] and not entry.collection:
            yield f"{name} gets an entry of its own, and no longer follows {owners[name]}"
        if entry.is_withdrawn:
            yield f"{name} is withdrawn by {entry.collection}, so it is not installed"
        elif overrides.enabled is False:
            yield f"{name} stays disabled; `{command('enable', name)}` installs it"
        elif overrides.targets == ():
            yield f"{name} has no target; --agent or --target gives it one"
        if overrides.hold:
            at = entry.short_revision
            yield f"{name} stays held, at {at}; `{command('update', name)}` releases it"

    given, members = set(map(target_label, additions.targets)), members_by_collection(lock)
    for owner in sorted(additions.collections):
        if manifest.collection_overrides[owner].enabled is False:
            yield f"{owner} stays disabled; `{command('enable', owner, COLLECTION)}` installs it"
        moved, elsewhere = [], []
        for name, entry in members[owner].items():
            own = manifest.overrides_of(name)
            if own.hold and name in old and old[name].revision != entry.revision:
                moved.append(name)
            if own.targets is not None and not given.issubset(own.targets):
                elsewhere.append(name)
        if moved:
            yield f"{short_list(moved)}: held, but moved to the new revision of {owner}"
        if elsewhere:
            yield f"{short_list(elsewhere)}: own `targets` stay; `add NAME` takes --agent too"
