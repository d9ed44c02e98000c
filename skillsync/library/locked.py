"""Loads a lock's skills inside a running agent, without using the network.

It serves the skills that `install` would install, and refuses a lock that `install` would refuse.
Each skill is checked against the lock once, and then held in memory. A wheel or an image may lack
the file modes and the patch files, so the lock stands in for both.
"""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from skillsync.content.folder import inspect, is_link, is_present, read_folder
from skillsync.content.paths import IGNORE_FILE
from skillsync.content.tree import Tree
from skillsync.errors import (
    CheckError,
    ContentError,
    NotFoundError,
    SkillsyncError,
    UsageError,
    attempt,
    first_lines,
    raise_together,
)
from skillsync.escape import command_line
from skillsync.formats.entry import LockEntry, find_contradictions
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.formats.toml_text import read_text
from skillsync.git.clones import Clones
from skillsync.library.document import SkillDocument, locked_document, unreadable_file
from skillsync.library.index import SkillIndex
from skillsync.library.left_out import cannot_read, is_disabled, policy_of, why_disabled
from skillsync.library.log import LogReporter, log_left_out
from skillsync.policy import Policy, SourceGuard
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.sources.client import Results, require_all
from skillsync.sources.path.files import read_local
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore, Patches
from skillsync.store.store import Store, check_lock
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER
from skillsync.workspace.project import Project, read_manifest
from skillsync.workspace.targets import Target, editable_folder, resolve_targets
from skillsync.workspace.workspace import Workspace


class LockedSkills:
    """The installable skills of one lock file, read from the cache or the project's targets."""

    def __init__(self, file: Path, settings: Settings, *, allows_stale: bool = False) -> None:
        """With `allows_stale`, a lock that is behind its manifest only gets a warning."""
        reporter = LogReporter()
        try:
            project = _read_project(file, settings)
            self._project, self._targets = project, _targets_to_search(project)
            cache = Cache(settings.cache_folder, reporter)
            self.store = LocalStore(cache, Patches(project.workspace), checks_modes=False)
            policy = policy_of(project, settings)
            lock = _read_lock(project, settings, reporter, allows_stale=allows_stale)
            self._editable = dict(require_all(_read_editable(project, lock, settings, reporter)))
            self.left_out = _find_left_out(project, self._editable, policy)
            self.entries = {}
            for name, entry in lock.skills.items():
                if name not in self.left_out and _has_target(project, name):
                    self.entries[name] = entry
            raise_together(find_contradictions(self.entries).values())
            for name in policy.lacking_a_licence(self.entries):
                self.find(name)  # the policy then finds it in memory
            _check_policy(project, lock, policy, cache, settings, reporter)
        except OSError as error:
            raise cannot_read(error) from None

    def find(self, name: str) -> Tree | None:
        """Return the locked content, or None if neither the cache nor a target has it."""
        entry = self.entries[name]
        if entry.is_editable:
            return self._editable[name]
        try:
            return self.store.find(self._targets, name, entry)
        except CheckError:
            if entry.content.patch_from:  # another project's patch, which only an install fetches
                return None
            raise

    def require(self, name: str) -> SkillDocument:
        """Return the skill, or raise an error that says why no copy of it can be used."""
        tree = self.find(name)
        if tree is None:
            raise next(self._errors_of_installed_copies(name), self._not_installed())
        return locked_document(name, self.entries[name], tree)

    def _not_installed(self) -> NotFoundError:
        hint = "run `skillsync install --locked`"
        if self._project.saved_manifest is None:
            hint = f"put the project's {MANIFEST_FILE} beside the lock, and {hint}"
        return NotFoundError("it is neither installed nor in the cache", hint=hint)

    def _errors_of_installed_copies(self, name: str) -> Iterator[SkillsyncError]:
        """Yield, for each target that has the skill, why that copy does not match the lock."""
        entry = self.entries[name]
        for target in self._project.targets:
            folder, label = target.path / name, f"{target.label}/{name}"
            try:
                if not is_present(folder):
                    continue
                found = inspect(folder, entry.overrides.keep, entry.listing.files).listing
            except OSError as error:
                yield unreadable_file(error, "make it readable, or run `skillsync cache fill`")
                continue
            found = found.without([IGNORE_FILE]).with_modes_of(entry.listing)
            differences = entry.listing.differences(found)
            patch = command_line("skillsync patch", name)
            yield ContentError(
                f"{label} differs from the lock, and the cache has no copy",
                details=first_lines(differences),
                hint="run `skillsync install --locked`; if it finds edits, "
                f"`{patch}` keeps them, and `--force` replaces them",
                code="content-mismatch",
            )


def load_locked_skills(root: str | os.PathLike[str] = ".") -> SkillIndex:
    """Load the skills that `install` would install from the `skills.lock` in `root`.

    Each is read from the cache or a target, checked against the lock, and served from memory under
    its name in the lock. A denied or disabled skill is left out, and the log says why. Raises
    unless every other skill is available and allowed by the policies.
    """
    locked = LockedSkills(Path(os.path.expanduser(root), LOCK_FILE), Settings.from_environment())
    results = ((name, attempt(partial(locked.require, name))) for name in locked.entries)
    return SkillIndex(skill for _, skill in require_all(results))


def _read_project(lock_file: Path, settings: Settings) -> Project:
    """Read the project around a lock. The manifest is optional, but must be valid if present."""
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


def _targets_to_search(project: Project) -> list[Target]:
    """Without a manifest to name the targets, the usual ones are tried too."""
    targets = list(project.targets)
    if project.saved_manifest is None:
        for label in (SHARED_FOLDER, CLAUDE_FOLDER, "skills"):
            targets.append(Target(label, project.root / label))
    return targets


def _read_editable(
    project: Project, lock: LockFile, settings: Settings, reporter: Reporter
) -> Results[Tree]:
    """Read each editable skill from its folder, without the private files.

    A lock that is shipped without its project has a copy in a target instead.
    """

    def read(name: str, entry: LockEntry) -> Tree:
        if project.saved_manifest is None and not is_present(entry.linked_folder(project.root)):
            for copy in (target.path / name for target in project.targets):
                if copy.is_dir() and not is_link(copy):
                    return Tree.check(read_folder(copy).without_clutter())
        editable_folder(project.workspace, entry.source)
        return Tree.check(read_local(project.root, entry.source.label, Clones(settings, reporter)))

    for name, entry in lock.skills.items():
        if entry.is_editable and _has_target(project, name):
            yield name, attempt(partial(read, name, entry))


def _find_left_out(
    project: Project, editable: Mapping[str, Tree], policy: Policy
) -> dict[str, SkillsyncError]:
    """Log each denied or disabled skill, and return the error for whoever asks for it."""
    left_out: dict[str, SkillsyncError] = {}
    for name, entry in sorted(project.lock.items()):
        if name in editable:
            entry = entry.with_content(editable[name])
        if error := policy.check_denied(entry):
            left_out[name] = error
        elif is_disabled(project, name):
            left_out[name] = NotFoundError(why_disabled(project, name))
        if name in left_out:
            log_left_out(name, left_out[name])
    return left_out


def _read_lock(
    project: Project, settings: Settings, reporter: Reporter, *, allows_stale: bool
) -> LockFile:
    """Return the declared part of the lock. Raises if `install` would have to change a pin."""
    if project.saved_manifest is None:
        return project.lock_file
    lock = project.lock_file.without(
        project.lock.keys() - project.skill_names,
        project.lock_file.collections.keys() - project.manifest.collections.keys(),
    )
    try:
        _require_up_to_date(project._replace(lock_file=lock), settings, reporter)
    except UsageError as error:
        if not allows_stale:
            raise
        reporter.warn(f"using the lock's pins, although {error.message}")
    return lock


def _check_policy(
    project: Project,
    lock: LockFile,
    policy: Policy,
    cache: Cache,
    settings: Settings,
    reporter: Reporter,
) -> None:
    """Raise if `install` would refuse the lock. A denied skill stops no other."""
    guard = SourceGuard(policy)
    guard.expect_project(policy, project.manifest, lock.skills)
    store = Store(project.workspace, settings._replace(offline=True), reporter, guard, cache)
    with store.sources:
        refusals = check_lock(store, policy, lock, project.targets)
    raise_together(refusals._replace(denied={}).errors)


def _has_target(project: Project, name: str) -> bool:
    entry = project.lock.get(name)
    if project.saved_manifest is None:
        return entry is not None and entry.targets != ()
    if is_disabled(project, name):
        return False
    return bool(project.manifest.targets_of(name, entry.collection if entry else ""))


def _require_up_to_date(project: Project, settings: Settings, reporter: Reporter) -> None:
    """Raise if the lock is out of date. A skill with no target is not served, so is exempt."""
    details = []
    for stale in find_stale(project, settings, reporter, is_shipped=True):
        is_collection = stale.name in project.manifest.collections
        if stale.hides_content and (is_collection or _has_target(project, stale.name)):
            details.append(stale.message)
    if details:
        message = f"the lock does not match {MANIFEST_FILE}"
        raise UsageError(message, details=details, hint="run `skillsync install`")
