"""`list`: the state of every skill that a project declares, locks or has on disk.

It uses no network, and shows what it can of a project whose manifest or lock is broken.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillsync.commands.budgets import find_uses
from skillsync.commands.search_area import SearchArea, read_documents
from skillsync.content.folder import as_comparable, inspect, is_link, is_present
from skillsync.content.paths import IGNORE_FILE, RECEIPT_FILE
from skillsync.errors import DeniedError, MergeConflictError, SkillsyncError, short_list
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.receipt import is_damaged, parse_receipt, read_kept_paths, read_receipt
from skillsync.install.editable import is_sound_link, with_present_files
from skillsync.library.document import SkillDocument, own_licence
from skillsync.library.left_out import (
    NearestProject,
    find_denied_places,
    is_disabled,
    place_of,
    read_nearest_project,
)
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.workspace.budgets import Use
from skillsync.workspace.project import Project

if TYPE_CHECKING:
    from skillsync.store.cache import Cache

# A skill's state is the first of these that applies: what must not be used, what an install would
# stop at or change, and then what is in order.
STATES = (
    "denied",
    "disabled",
    "edited",
    "missing",
    "stale",
    "pulled",
    "local",
    "held",
    "editable",
    "locked",
)


class Copy(NamedTuple):
    """A place that has a skill, or should have it."""

    path: Path
    state: str  # locked, editable, edited, missing, stale, pulled or local
    denial: DeniedError | None = None

    @property
    def real_path(self) -> Path:
        """The folder that holds it is a real path already."""
        return self.path.resolve() if is_link(self.path) else self.path


class ListedSkill(NamedTuple):
    name: str
    origin: str  # its source; or "local" for the user's own, or "unknown"
    copies: list[Copy]
    document: SkillDocument | None  # of its first readable copy
    licence: str
    entry: LockEntry | None = None
    is_declared: bool = False
    is_held: bool = False
    is_disabled: bool = False
    pin_denial: DeniedError | None = None

    @property
    def on_disk(self) -> list[Copy]:
        return [copy for copy in self.copies if copy.state != "missing"]

    @property
    def denial(self) -> DeniedError | None:
        """Why its pin is denied, or else a copy, such as one of an earlier pin."""
        return self.pin_denial or next((copy.denial for copy in self.copies if copy.denial), None)

    @property
    def states(self) -> list[str]:
        """All that apply, in the order of `STATES`. `locked` is for when no other does."""
        found = {copy.state for copy in self.copies} - {"locked"}
        if self.denial:
            found.add("denied")
        if self.is_disabled:
            found.add("disabled")
        elif not (self.entry or self.copies):
            found.add("missing")
        if self.is_held:
            found.add("held")
        return [state for state in STATES if state in found] or ["locked"]


class LockState(NamedTuple):
    state: str  # fresh, stale, missing, conflicted or unreadable; empty without a project
    problems: tuple[str, ...] = ()


class ProjectList(NamedTuple):
    skills: list[ListedSkill]
    lock: LockState
    error: SkillsyncError | None  # why the manifest or the lock could not be read
    budgets: Sequence[Use] = ()


def list_skills(area: SearchArea, settings: Settings, reporter: Reporter) -> ProjectList:
    """For a folder inside a project, only the skills in that folder are listed."""
    nearest = read_nearest_project(area.workspace, settings)
    project = nearest.project
    documents: dict[Path, SkillDocument] = {}
    for found in read_documents(area, reporter):
        documents.setdefault(place_of(found), found)
    denied = find_denied_places(nearest, documents, settings, reporter)
    is_whole = not area.is_explicit or area.workspace.root == project.root
    cache = None
    if project.lock and not project.lock_file.records_licences:
        from skillsync.store.cache import Cache

        cache = Cache(settings.cache_folder, reporter)

    skills = []
    order = {place: number for number, place in enumerate(documents)}
    for name in {*project.skill_names, *project.lock}:
        copies = _find_copies(project, name, denied, settings, reporter)
        readable = [copy.real_path for copy in copies if copy.state != "missing"]
        readable = [place for place in readable if place in documents]
        document = documents[min(readable, key=order.__getitem__)] if readable else None
        if document or is_whole:
            skills.append(_project_skill(nearest, name, copies, document, cache))
    skills += _other_skills(project, documents, skills, denied)
    skills.sort(key=lambda skill: skill.name)
    lock = _check_lock(nearest, settings, reporter)
    return ProjectList(skills, lock, nearest.error, find_uses(area.workspace, settings))


def _project_skill(
    nearest: NearestProject,
    name: str,
    copies: list[Copy],
    document: SkillDocument | None,
    cache: "Cache | None",
) -> ListedSkill:
    project, manifest = nearest.project, nearest.project.manifest
    entry, request = project.lock.get(name), manifest.skills.get(name)
    if entry:
        origin, denial = str(entry.source), nearest.policy.check_denied(entry)
    elif request:
        origin, denial = request.source.label, nearest.policy.check_denied(request.source)
    else:
        origin, denial = manifest.collections[manifest.members[name]].source.label, None
    if entry is None and document:
        origin = "unknown"
    for copy in copies:
        if document and copy.state in ("local", "pulled") and copy.path == place_of(document):
            origin = _origin_of(copy)
    return ListedSkill(
        name,
        origin,
        copies,
        document,
        _licence(project, name, document, cache),
        entry,
        is_declared=name in manifest.overrides
        or bool(entry and entry.collection in manifest.collections),
        is_held=manifest.overrides_of(name).hold,
        is_disabled=is_disabled(project, name),
        pin_denial=denial,
    )


def _find_copies(
    project: Project,
    name: str,
    denied: Mapping[Path, DeniedError],
    settings: Settings,
    reporter: Reporter,
) -> list[Copy]:
    """A copy for each target that should have the skill, and each that still has it."""
    entry, wanted = project.lock.get(name), _wanted_targets(project, name)
    copies = []
    for target in project.targets:
        folder = target.path / name
        if entry and entry.is_editable and is_sound_link(folder, entry.linked_folder(project.root)):
            state = "editable" if folder.exists() else "missing"
            copies.append(Copy(folder, state, denied.get(folder.resolve())))
            continue
        is_folder = is_present(folder) and folder.is_dir() and not is_link(folder)
        if is_folder and entry and (target.path in wanted or folder in denied):
            is_its_copy = True
        else:
            receipt = read_receipt(folder) if is_folder else None
            is_its_copy = receipt is not None and receipt.by == "install"
        if entry and entry.is_editable and is_its_copy:
            with suppress(SkillsyncError):  # the state of the lock says what is wrong
                entry = with_present_files(project, name, entry, settings, reporter)
        state = _state_of(folder, entry) if is_its_copy else "missing"
        if state != "missing" or target.path in wanted:
            copies.append(Copy(folder, state, denied.get(folder) if is_its_copy else None))
    return copies


def _wanted_targets(project: Project, name: str) -> set[Path]:
    if is_disabled(project, name):
        return set()
    entry, manifest = project.lock.get(name), project.manifest
    collection = entry.collection if entry else manifest.members.get(name, "")
    if entry and name not in manifest.overrides and collection not in manifest.collections:
        return {target.path for target in project.targets_of(entry)}
    return {target.path for target in project.targets_named(manifest.targets_of(name, collection))}


def _other_skills(
    project: Project,
    documents: Mapping[Path, SkillDocument],
    listed: Iterable[ListedSkill],
    denied: Mapping[Path, DeniedError],
) -> list[ListedSkill]:
    """One for each distinct `SKILL.md` that the project lacks. A denied copy is never hidden."""
    places: set[Path] = set()
    for skill in listed:
        places.update(copy.real_path for copy in skill.on_disk)
    hashes = {documents[place].hash for place in places if place in documents}

    others: dict[tuple[str, bool], ListedSkill] = {}
    for place, document in documents.items():
        if place in places or (document.hash in hashes and place not in denied):
            continue
        copy = Copy(place, _state_of(place, None), denied.get(place))
        key = document.hash, place in denied
        if key not in others:
            licence = own_licence(document)
            others[key] = ListedSkill(document.name, _origin_of(copy), [copy], document, licence)
        elif copy.denial:
            others[key].copies.append(copy)
    return list(others.values())


def _state_of(folder: Path, entry: LockEntry | None) -> str:
    if entry:
        found = inspect(folder, entry.overrides.keep, entry.listing.files)
        if as_comparable(found.listing, entry.written, folder) == entry.written:
            return "editable" if entry.is_editable else "locked"
    elif is_present(folder / RECEIPT_FILE):
        found = inspect(folder, read_kept_paths(folder))
    else:
        return "local"
    if found.listing.files.keys() <= {IGNORE_FILE}:  # as a switch of branches can leave it
        return "missing"
    receipt = parse_receipt(found.receipt, folder.name)
    if receipt is None:
        return "edited" if entry and is_damaged(found) else "local"
    if as_comparable(found.listing, receipt.listing, folder) != receipt.listing:
        return "edited"
    return "pulled" if receipt.by == "pull" else "stale"


def _origin_of(copy: Copy) -> str:
    receipt = read_receipt(copy.path)
    if receipt is None:
        return "local"
    return receipt.source if receipt.by == "pull" else "unknown"


def _licence(
    project: Project, name: str, document: SkillDocument | None, cache: "Cache | None"
) -> str:
    """Return the lock's licence. Where it records none, try the cache, then the skill's files."""
    entry = project.lock.get(name)
    if entry and project.lock_file.records_licences:
        return entry.licence
    if entry and cache and (cached := cache.licences.get(entry)):
        return cached.licence
    return "" if document is None or (entry and entry.patch) else own_licence(document)


def _check_lock(nearest: NearestProject, settings: Settings, reporter: Reporter) -> LockState:
    """Warn if the lock does not say what the manifest asks for, and return its state."""
    project, _, error = nearest
    if isinstance(error, MergeConflictError):
        reporter.warn(f"ignoring the lock: {error.message}; `skillsync lock` merges them")
        return LockState("conflicted", (error.message,))
    if error:
        reporter.warn(f"ignoring the lock: {error.message}")
        return LockState("unreadable", (error.message,))
    if project.saved_manifest is None:
        if project.has_lock:
            reporter.warn(f"{LOCK_FILE} has no {MANIFEST_FILE} beside it")
        return LockState("")

    try:
        problems = [stale.message for stale in find_stale(project, settings, reporter)]
    except SkillsyncError as failure:  # such as a patch that is not a file
        reporter.warn(f"{LOCK_FILE} cannot be compared with {MANIFEST_FILE}: {failure.message}")
        return LockState("unreadable", (failure.message,))
    if problems:
        what = f"{LOCK_FILE} is stale" if project.has_lock else f"there is no {LOCK_FILE}"
        reporter.warn(f"{what}: {short_list(problems, 3)}; run `skillsync install`")
    if not project.has_lock:
        return LockState("missing", tuple(problems))
    return LockState("stale" if problems else "fresh", tuple(problems))
