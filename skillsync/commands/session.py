"""What one run of a command holds open, and what the names on its command line mean."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NamedTuple

from skillsync.errors import CheckError, UsageError, suggestion
from skillsync.escape import command_line
from skillsync.formats.entry import Lock, members_by_collection
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.formats.names import SKILL, Named, Names, bare_name
from skillsync.install.transaction import finish_interrupted
from skillsync.policy import Policy, SourceGuard, load_policy
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.store.store import Store
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Project, load_if_any, read_manifest
from skillsync.workspace.workspace import Workspace


class Session(NamedTuple):
    settings: Settings
    reporter: Reporter
    policy: Policy
    store: Store


@contextmanager
def open_session(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    *,
    writes: bool,
    recovers: bool = True,
    merged: Project | None = None,
) -> Iterator[Session]:
    """A run that `writes` locks the project, so load the project only inside the session.

    If it `recovers`, it first finishes what a killed run began, which may change the lock.
    `merged` stands in for a project whose files have conflicts.
    """
    with ExitStack() as stack:
        if writes:
            stack.enter_context(exclusive(workspace.root, settings, reporter))
        if writes and recovers:
            finish_interrupted(workspace, settings, reporter)
        policy, guard = _load_policy(workspace, settings, merged)
        cache = Cache(settings.cache_folder, reporter)
        manifest = merged.manifest if merged else None
        store = Store(workspace, settings, reporter, guard, cache, manifest)
        stack.enter_context(store.sources)
        yield Session(settings, reporter, policy, store)


def open_to_look(
    workspace: Workspace, settings: Settings, reporter: Reporter
) -> AbstractContextManager[Session]:
    """Open a session that changes nothing. `min-age` limits what is installed, not what is shown.

    Paths start at the project's folder. Before the first `add -g`, it exists only while locked.
    """
    settings, is_missing = settings._replace(ignores_age=True), not workspace.root.is_dir()
    return open_session(workspace, settings, reporter, writes=is_missing, recovers=False)


def find_declared(project: Project, words: Iterable[str]) -> Named:
    names = project.names
    named = names.find(words)
    if named.unknown:
        raise undeclared(named.unknown[0], names)
    return named


def find_skills(project: Project, words: Iterable[str], lock: Lock) -> set[str]:
    """The skills that are named, and the members that the named collections have in either lock."""
    named = find_declared(project, words)
    skills = set(named.skills)
    old, new = members_by_collection(project.lock), members_by_collection(lock)
    for collection in named.collections:
        skills.update(old[collection], new[collection])
    return skills


def find_locked(project: Project, word: str, verb: str) -> str:
    """The name of one locked skill. `verb` says what is done to it, and not to a collection."""
    name = word.removeprefix(SKILL)
    if not (name in project.manifest.skills or project.collection_of(name)):
        if bare_name(word) not in project.names.collections:
            raise undeclared(word, project.names)
        hint = f"{verb} its members by name; `skillsync list` shows them"
        raise UsageError(f"`{bare_name(word)}` is a collection", hint=hint)
    if name not in project.lock:
        raise CheckError("it is not locked yet", hint="run `skillsync install`").about(name)
    if project.lock[name].is_editable:
        disable = command_line("skillsync disable", project.names.word_for(name, SKILL))
        raise UsageError(
            f"it is editable, so there is no pin to {verb}",
            hint=f"change {project.lock[name].source.local_path} itself, or run `{disable}`",
        ).about(name)
    return name


def undeclared(word: str, names: Names) -> UsageError:
    hint = suggestion(bare_name(word), {*names.skills, *names.collections})
    return UsageError(
        f"`{word}` is not declared in {MANIFEST_FILE}", hint=hint or "see `skillsync list`"
    )


def _load_policy(
    workspace: Workspace, settings: Settings, merged: Project | None
) -> tuple[Policy, SourceGuard]:
    if merged:
        manifest: Manifest | None = merged.manifest
    else:
        manifest = read_manifest(workspace) if workspace.has_manifest else None
    policy = load_policy(manifest, settings, workspace.root)
    guard = SourceGuard(policy)
    if manifest and any(file.exceptions for file in policy.files):
        project = merged or load_if_any(workspace, Reporter())  # the command reports a broken lock
        guard.expect_project(policy, manifest, project.lock if project else {})
    return policy, guard
