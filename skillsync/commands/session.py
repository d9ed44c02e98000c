"""What one run of a command holds open."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from skillsync.errors import UsageError, suggestion
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import Named, Names, bare_name
from skillsync.git.scratch import Scratch
from skillsync.install.recovery import finish_interrupted
from skillsync.policy.policies import Policies, load_policies
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.pool import Sources
from skillsync.store.cache import Cache
from skillsync.store.local import Patches
from skillsync.store.store import Store
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Project, load_if_any, read_manifest
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Session:
    settings: Settings
    reporter: Reporter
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
    """Load a project to change only inside the session: until then, another process may.

    A run that `writes` first finishes what a killed one began, unless it must not change the lock.
    """
    with ExitStack() as stack:
        if writes:
            stack.enter_context(exclusive(workspace.root, settings, reporter))
        if writes and recovers:
            finish_interrupted(workspace, settings, reporter)
        policies = _policies_of(workspace, settings)
        sources = stack.enter_context(Sources(workspace.root, settings, reporter, policies))
        cache = Cache(settings.cache_folder, reporter)
        store = Store(cache, sources, Patches(workspace), Scratch(settings, reporter), policies)
        yield Session(settings, reporter, store)


def _policies_of(workspace: Workspace, settings: Settings) -> Policies:
    manifest = read_manifest(workspace) if workspace.has_manifest else None
    policies = load_policies(manifest, settings, workspace.root)
    if manifest and any(policy.exceptions for policy in policies.all):
        project = load_if_any(workspace, Reporter())  # the command reports a broken lock
        policies.introduce_all(manifest, project.lock if project else {})
    return policies


# JOINED commands.names:
# What the names on a command line mean in a project.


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
