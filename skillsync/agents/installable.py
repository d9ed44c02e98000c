"""Which of a lock's skills `install` would install, decided with no network."""

from pathlib import Path

from skillsync.errors import UsageError, raise_together
from skillsync.formats.entry import Lock, find_contradictions
from skillsync.formats.lockfile import MAX_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.formats.toml_text import read_text
from skillsync.git.scratch import Scratch
from skillsync.policy.policies import load_policies
from skillsync.reporter import Reporter
from skillsync.resolve.enforce import find_refused
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.sources.pool import Sources
from skillsync.store.local import LocalStore
from skillsync.store.store import Store
from skillsync.workspace.project import Project, read_manifest
from skillsync.workspace.targets import resolve_targets
from skillsync.workspace.workspace import Workspace


def read_project(lock_file: Path, settings: Settings) -> Project:
    """An agent can be shipped with no manifest. One that is there must be sound."""
    text = read_text(lock_file, MAX_LOCK)
    if text is None:
        hint = "give the project's root, and run `skillsync install` there if it has no lock yet"
        raise UsageError(f"there is no lock at {lock_file}", hint=hint)
    lock = parse_lock(text, lock_file.name)
    workspace = Workspace(lock_file.parent.resolve())
    if workspace.root == settings.global_folder.resolve():
        workspace = Workspace.of_user(settings)
    if workspace.has_manifest:
        manifest = read_manifest(workspace)
    else:
        manifest = parse_manifest("", default_targets=workspace.default_targets)
    targets = resolve_targets(workspace, manifest, lock.skills)
    saved_manifest = manifest.text if workspace.has_manifest else None
    return Project(workspace, manifest, targets, lock, saved_manifest, text, has_lock=True)


def find_installable(
    project: Project, local: LocalStore, settings: Settings, reporter: Reporter
) -> Lock:
    """Raises where `install` would refuse the lock, or would first have to move a pin."""
    if project.saved_manifest is None:
        lock = project.lock_file
        entries = {name: entry for name, entry in lock.skills.items() if entry.targets != ()}
    else:
        lock = _still_declared(project)
        entries = {name: entry for name, entry in lock.skills.items() if _has_target(project, name)}
        _require_fresh(project._replace(lock_file=lock), reporter)
    raise_together(find_contradictions(entries).values())

    settings = settings._replace(offline=True)
    policies = load_policies(project.manifest, settings, project.root)
    with Sources(project.root, settings, reporter, policies) as sources:
        store = Store(local.cache, sources, local.patches, Scratch(settings, reporter), policies)
        policies.introduce_all(project.manifest, lock.skills)
        raise_together(find_refused(store, lock, project.targets))
    return entries


def _still_declared(project: Project) -> LockFile:
    lock = project.lock_file
    return lock.without(
        lock.skills.keys() - project.skill_names,
        lock.collections.keys() - project.manifest.collections.keys(),
    )


def _has_target(project: Project, name: str) -> bool:
    entry = project.lock.get(name)
    own = project.manifest.own_targets(name, entry.collection if entry else "")
    return bool(project.manifest.targets if own is None else own)


def _require_fresh(project: Project, reporter: Reporter) -> None:
    """A skill that has no target is not served, whatever its pin."""
    details = []
    for stale in find_stale(project, reporter):
        is_collection = stale.name in project.manifest.collections
        if stale.hides_content and (is_collection or _has_target(project, stale.name)):
            details.append(stale.message)
    if details:
        message = f"the lock does not match {MANIFEST_FILE}"
        raise UsageError(message, details=details, hint="run `skillsync install`")
