"""What one run of a command holds open, and what the names on its command line mean."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from skillsync.errors import UsageError, suggestion
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import Named, Names, bare_name
from skillsync.install.transaction import finish_interrupted
from skillsync.policy import Policy, SourceGuard, load_policy
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.store.store import Store
from skillsync.workspace.project import Project, load_if_any, read_manifest
from skillsync.workspace.workspace import Workspace, exclusive


@dataclass(frozen=True)
class Session:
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
) -> Iterator[Session]:
    """A run that `writes` locks the project, so load the project only inside the session.

    If it `recovers`, it first finishes what a killed run began, which may change the lock.
    """
    with ExitStack() as stack:
        if writes:
            stack.enter_context(exclusive(workspace.root, settings, reporter))
        if writes and recovers:
            finish_interrupted(workspace, settings, reporter)
        policy, guard = _load_policy(workspace, settings)
        store = Store(workspace, settings, reporter, guard, Cache(settings.cache_folder, reporter))
        stack.enter_context(store.sources)
        yield Session(settings, reporter, policy, store)


def find_declared(project: Project, words: Iterable[str]) -> Named:
    names = project.names
    named = names.find(words)
    if named.unknown:
        raise undeclared(named.unknown[0], names)
    return named


def undeclared(word: str, names: Names) -> UsageError:
    hint = suggestion(bare_name(word), {*names.skills, *names.collections})
    return UsageError(
        f"`{word}` is not declared in {MANIFEST_FILE}", hint=hint or "see `skillsync list`"
    )


def _load_policy(workspace: Workspace, settings: Settings) -> tuple[Policy, SourceGuard]:
    manifest = read_manifest(workspace) if workspace.has_manifest else None
    policy = load_policy(manifest, settings, workspace.root)
    guard = SourceGuard(policy)
    if manifest and any(file.exceptions for file in policy.files):
        project = load_if_any(workspace, Reporter())  # the command reports a broken lock
        guard.expect_project(policy, manifest, project.lock if project else {})
    return policy, guard
