"""Says which skills must reach no agent, and why: the denied ones and the disabled ones.

A copy stays on disk until somebody runs `install`, so a reader of folders has to ask too.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import hash_file, inspect
from skillsync.content.paths import IGNORE_FILE, SKILL_FILE, is_skill_file, normalize_disk_name
from skillsync.content.tree import Listing
from skillsync.errors import DeniedError, SkillsyncError, UsageError
from skillsync.formats.entry import LockEntry
from skillsync.formats.receipt import Receipt, read_receipt
from skillsync.library.document import SkillDocument
from skillsync.policy import Policy, load_policy
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.kinds import parse_source
from skillsync.sources.source import Source
from skillsync.workspace.project import (
    Project,
    blank_project,
    has_our_lock,
    load_or_start,
    load_without_lock,
)
from skillsync.workspace.workspace import Workspace


class NearestProject(NamedTuple):
    """The project that a folder is in, as far as it can be read, or else a blank one."""

    project: Project
    policy: Policy
    error: SkillsyncError | None  # why its manifest or its lock could not be read


def read_nearest_project(start: Workspace, settings: Settings) -> NearestProject:
    """A lock without a manifest counts as a project. Only an unreadable outer policy raises."""
    workspace = start if start.is_global else _find_workspace(start, settings)
    project, error = blank_project(workspace), None
    try:
        if workspace.has_manifest:
            project = load_without_lock(workspace)
        if workspace.has_manifest or has_our_lock(workspace.root):
            project = load_or_start(workspace)
    except SkillsyncError as failure:
        error = failure
    except OSError as failure:
        error = cannot_read(failure)
    try:
        return NearestProject(project, policy_of(project, settings), error)
    except OSError as failure:
        raise cannot_read(failure) from None


def policy_of(project: Project, settings: Settings) -> Policy:
    """The outer policies, the manifest's, and the deny rules of the locks that it follows."""
    policy = load_policy(project.manifest, settings, project.root)
    return policy.following(project.lock_file.collections)


def cannot_read(error: OSError) -> UsageError:
    return UsageError(f"cannot read {error.filename}: {error.strerror}")


def is_disabled(project: Project, name: str) -> bool:
    """Where the lock is behind the manifest, the manifest decides, as it will at `install`."""
    entry, manifest = project.lock.get(name), project.manifest
    if entry and entry.is_withdrawn:
        return True
    collection = entry.collection if entry else manifest.members.get(name, "")
    if name in manifest.skills or collection in manifest.collections:
        return manifest.overrides_of(name, collection).enabled is False
    return entry is not None and not entry.is_enabled


def why_disabled(project: Project, name: str) -> str:
    entry = project.lock.get(name)
    if entry and entry.is_withdrawn:
        return f"it is withdrawn by {entry.collection}"
    return "it is disabled"


def place_of(skill: SkillDocument) -> Path:
    """The real path of a skill's folder, or of a loose file."""
    file = Path(skill.path)
    return (file.parent if is_skill_file(file.name) else file).resolve()


def find_denied_places(
    nearest: NearestProject, places: Iterable[Path], settings: Settings, reporter: Reporter
) -> dict[Path, DeniedError]:
    """Find the copies that `install` would take out, and any denied skill among `places`."""
    project, policy, _ = nearest
    if not policy.has_deny_rules:
        return {}
    from skillsync.install.denied import find_denied_copies  # it needs git

    denied = {}
    try:
        for step in find_denied_copies(project, project.lock, policy, settings, reporter):
            denied[step.path] = DeniedError(step.denial)
    except (SkillsyncError, OSError) as error:
        cause = error if isinstance(error, SkillsyncError) else cannot_read(error)
        reporter.warn(f"a copy of an earlier pin may be denied: {cause.message}")

    for place in set(places) - denied.keys():
        try:
            for subject in _subjects_of(place, project):
                if refusal := policy.check_denied(subject):
                    denied[place] = refusal
                    break
        except OSError as error:
            reporter.warn(f"a skill may be denied: {cannot_read(error).message}")
    return denied


def find_left_out(
    start: Workspace, skills: list[SkillDocument], settings: Settings, reporter: Reporter
) -> dict[str, SkillsyncError]:
    """Why each of these skills on disk must not be served, by its path."""
    nearest = read_nearest_project(start, settings)
    project = nearest.project
    if nearest.error:
        reporter.warn(f"a denied or disabled skill may be served: {nearest.error.message}")
    places = {skill.path: place_of(skill) for skill in skills}
    denied = find_denied_places(nearest, places.values(), settings, reporter)

    left_out: dict[str, SkillsyncError] = {}
    for path, place in places.items():
        name = normalize_disk_name(place.name)
        if place in denied:
            left_out[path] = denied[place]
        elif is_disabled(project, name) and _is_installed(place, read_receipt(place), project):
            left_out[path] = UsageError(why_disabled(project, name))
    return left_out


def _subjects_of(place: Path, project: Project) -> Iterator[LockEntry | Source | Listing]:
    """Yield everything about a skill on disk that a `deny` rule can match, cheapest first."""
    if not place.is_dir():
        yield Listing({SKILL_FILE: hash_file(place)[0]})
        return
    receipt, entry = read_receipt(place), project.lock.get(normalize_disk_name(place.name))
    if entry and _is_installed(place, receipt, project):
        yield entry
    if receipt:
        yield receipt.listing.without([IGNORE_FILE])
    if receipt and receipt.by == "pull":
        with suppress(UsageError):
            yield parse_source(receipt.source)
    yield inspect(place, receipt.keep if receipt else ()).listing.without([IGNORE_FILE])


def _is_installed(folder: Path, receipt: Receipt | None, project: Project) -> bool:
    """Whether it is this project's copy. Without a manifest, the targets are not all known."""
    if receipt is None or receipt.by != "install":
        return False
    entry = project.lock.get(normalize_disk_name(folder.name))
    if entry and receipt.listing.files == entry.written.files:
        return True
    return any(folder.parent == target.path for target in project.targets)


def _find_workspace(start: Workspace, settings: Settings) -> Workspace:
    for folder in (start.root, *start.root.parents):
        workspace = Workspace(folder)
        with suppress(OSError):  # the search for skills reports an unreadable folder
            if workspace.has_manifest or has_our_lock(folder):
                is_users = folder == settings.global_folder.resolve()
                return Workspace.of_user(settings) if is_users else workspace
    return start
