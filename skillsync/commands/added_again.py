"""What `add` says of skills and collections that were declared already."""

from collections.abc import Iterator
from dataclasses import replace

from skillsync.commands.arguments import AddOptions
from skillsync.commands.session import Session
from skillsync.commands.spelling import command_to_add
from skillsync.content.paths import SKILL_FILE
from skillsync.content.tree import digest
from skillsync.errors import SkillsyncError, short_list
from skillsync.escape import command_line
from skillsync.formats.entry import Lock, members_by_collection
from skillsync.formats.names import COLLECTION, SKILL, Names
from skillsync.formats.overrides import target_label
from skillsync.resolve.builds import Audience, choose_by_content, possible_builds
from skillsync.sources.client import Client, Results
from skillsync.sources.source import Request, Source
from skillsync.workspace.declare import Additions
from skillsync.workspace.project import Project
from skillsync.workspace.trust import load_trust


def find_other_builds(session: Session, additions: Additions, options: AddOptions) -> Iterator[str]:
    """A warning for each new target of a locked skill whose source has another build for it."""
    project = additions.project
    entries = {}
    for name, request in additions.skills.items():
        entry = project.lock.get(name)
        if additions.targets and entry and entry.source == request.source:
            entries[name] = entry

    for name, contents in _read_builds(session, project, entries):
        if isinstance(contents, SkillsyncError):
            yield f"{name}: could not look for its other builds: {contents.message}"
            continue
        entry = entries[name]
        if entry.source not in contents:
            continue
        for target in additions.targets:
            build = choose_by_content(contents, Audience([target], options.agents))
            is_new = target_label(target) not in project.manifest.targets_of(name, entry.collection)
            if is_new and build and contents[build] != contents[entry.source]:
                add = command_to_add(Request(build, entry.requested), project.root, options.cwd)
                add = replace(add, name=f"{name}-2", targets=(target,))
                yield (
                    f"{name}: {target} gets {entry.source.label}, though the source has a build "
                    f"for it; to use that build, take {target} out of its `targets` and run `{add}`"
                )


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
            yield f"{short_list(elsewhere)}: own `targets` are kept; `add NAME --agent` adds one"


def _read_builds(session: Session, project: Project, entries: Lock) -> Results[dict[Source, str]]:
    """For each skill, the hash of its own SKILL.md and of those in the agents' folders."""
    trust = load_trust(project.workspace, session.settings, project.typed)
    places, paths = {}, {}
    for name, entry in entries.items():
        found = possible_builds(entry.source)
        if found and not trust.check_source(found[0]):
            top, others = found
            places[name] = Request(top, entry.revision)
            paths[name] = [top.path_to(entry.source), *others]

    def read(client: Client, name: str) -> dict[Source, str]:
        files = {f"{path}/{SKILL_FILE}": str(path) for path in paths[name]}
        contents = {}
        for file, data in client.browse(places[name], files):
            if isinstance(data, bytes):
                contents[places[name].source.below(files[file])] = digest(data)
        return contents

    return session.store.sources.with_clients(places, read)
