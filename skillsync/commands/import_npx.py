"""`import`: adopts what `npx skills` installed, from its project or user lock. Neither pins."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillsync.commands.additions import without_taken_names
from skillsync.commands.changeset import apply_changeset, build_changeset
from skillsync.commands.choice import Choice, choose, read_offer
from skillsync.commands.init import detect_targets
from skillsync.commands.npx_copies import Copy, find_edits, find_versions, has_hash
from skillsync.commands.session import Session, open_session
from skillsync.commands.warnings import resolve_and_warn
from skillsync.content.folder import is_link
from skillsync.content.paths import relative_path
from skillsync.errors import (
    ContentError,
    Failures,
    NotFoundError,
    SkillsyncError,
    TrustError,
    UsageError,
    short_list,
)
from skillsync.escape import command_line
from skillsync.formats.collection import original_first
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import MAX_LOCK
from skillsync.formats.manifest import DEFAULT_TARGETS, check_name
from skillsync.formats.toml_text import read_text
from skillsync.install.installer import skip_unrelated_conflicts
from skillsync.install.orphans import warn_of_dangling_links
from skillsync.install.ownership import plan_changes
from skillsync.install.plan import Action, Outcome, Step
from skillsync.reporter import Reporter
from skillsync.resolve.model import Failed, Requirement, Resolved, Scope
from skillsync.resolve.versions import read_skills
from skillsync.settings import Settings
from skillsync.sources.client import Client, Place, Results
from skillsync.sources.git.spec import HEAD, check_ref, git_source
from skillsync.sources.path.spec import path_source
from skillsync.sources.pool import Sources
from skillsync.sources.source import Request
from skillsync.sources.web.spec import Index, check_url
from skillsync.workspace.agents import SHARED_FOLDER, known_folders, portable_target
from skillsync.workspace.declare import Additions
from skillsync.workspace.project import Project, load_or_start
from skillsync.workspace.targets import overlap
from skillsync.workspace.workspace import Workspace

NPX_LOCK_FILE = "skills-lock.json"
_USER_LOCK_FILE = ".skill-lock.json"


@dataclass(frozen=True)
class NpxSkill:
    place: Request
    path: str | None = None  # where it was in the source, if the entry says
    hash: str = ""  # of its files when it was installed


def import_npx(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    file: Path,
    failures: Failures,
    *,
    dry_run: bool = False,
) -> Outcome:
    """A skill that its source has lost gets a warning. Any other fault goes to `failures`."""
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        listed = _read_skills(file, workspace, reporter)
        project = _load_project(workspace, file, listed, reporter)
        folders = [*(target.path for target in project.targets), *_npx_folders(workspace, file)]
        skills, untouched = _pin(session, project, listed, folders, failures)
        skills = without_taken_names(project, skills, failures)
        additions = Additions(project, {name: skills[name].entry.request for name in skills})
        project = additions.declare(settings)
        resolution = resolve_and_warn(session, project, Scope(pinned=skills), failures)
        hashes = {name: listed[name].hash for name in skills}

        def plan_steps(lock: Lock) -> list[Step]:
            steps = plan_changes(project, lock, settings, reporter)
            steps = _take_over(steps, hashes, untouched, reporter)
            return skip_unrelated_conflicts(steps, (), reporter)

        changeset = build_changeset(
            session, resolution, plan_steps, failures, command="import", additions=additions
        )
        needs_consent = any(isinstance(error, TrustError) for _, error in failures.saved)
        if needs_consent or not additions.only_locked(changeset.lock).skills:
            failures.raise_saved()
            raise UsageError("no skill can be imported")
        outcome = apply_changeset(session, changeset, dry_run=dry_run)
    warn_of_dangling_links(workspace, reporter)
    return outcome


def user_lock_file(settings: Settings, home: Path) -> Path:
    """Return the lock of `npx skills -g`."""
    if state_home := settings.variables.get("XDG_STATE_HOME"):
        file = Path(state_home, "skills", _USER_LOCK_FILE)
        if file.exists():
            return file
    return home / ".agents" / _USER_LOCK_FILE


def read_npx_lock(file: Path) -> Mapping[str, Any]:
    """Return the raw entries by name, for `parse_npx_skill`."""
    text = read_text(file, MAX_LOCK)
    if text is None:
        raise UsageError(f"there is no {file.name} in {file.parent}", hint="pass the file's path")
    try:
        data = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file.name} is not valid JSON: {error}") from None
    match data:
        case {"version": 1 | 3, "skills": dict(skills)}:
            return skills
    raise UsageError(f"{file.name} is not a lock of `npx skills`, of version 1 or 3")


def npx_folder_name(name: str) -> str:
    """Return the folder that `npx skills` installs a skill of this name into."""
    return check_name(re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-") or name)


def parse_npx_skill(fields: object, lock_folder: Path, root: Path) -> NpxSkill:
    def text(key: str) -> str:
        value = fields.get(key) if isinstance(fields, dict) else None
        return value if isinstance(value, str) else ""

    source_type, recorded = text("sourceType"), text("computedHash") or text("skillFolderHash")
    if source_type == "local" and text("source"):
        folder = lock_folder / text("source").replace("\\", "/")
        if "\0" in text("source") or not folder.exists():
            raise UsageError(f"its source `{text('source')}` is not on this machine")
        return NpxSkill(Request(path_source(relative_path(root, folder))), ".", recorded)
    if source_type == "well-known":
        site = text("sourceBaseUrl") or text("sourceUrl")
        return NpxSkill(
            Request(Index(check_url(site.partition("/.well-known/")[0]))), hash=recorded
        )
    if source_type not in ("github", "gitlab", "git"):
        raise UsageError(f"skillsync has no source of the type `{source_type}`")
    url = text("sourceUrl") or text("source")
    if source_type != "github" and ":" not in url:
        raise UsageError("the entry does not say which host it came from")
    skill_file = text("skillPath").replace("\\", "/")
    path = git_source(url, posixpath.dirname(skill_file)).path
    repository = Request(git_source(url), check_ref(text("ref") or HEAD))
    return NpxSkill(repository, path if skill_file else None, recorded)


def _read_skills(file: Path, workspace: Workspace, reporter: Reporter) -> dict[str, NpxSkill]:
    skills = {}
    for name, fields in read_npx_lock(file).items():
        try:
            skills[npx_folder_name(name)] = parse_npx_skill(fields, file.parent, workspace.root)
        except UsageError as error:
            reporter.warn(f"{name}: not imported: {error.message}")
    if not skills:
        raise UsageError(f"{file.name} has no skill that can be imported")
    return skills


def _load_project(
    workspace: Workspace, file: Path, names: Collection[str], reporter: Reporter
) -> Project:
    """A new manifest targets the real copies, so the links that `npx skills` made keep working."""
    folders = _npx_folders(workspace, file)
    with_copies = [folder for folder in folders if _holds_a_copy(folder, names)]
    if workspace.is_global:  # a new laptop has none of the links
        labels = list(workspace.default_targets)
        for folder in with_copies:
            labels.append(portable_target(workspace.label_of(folder), workspace.moves))
    elif with_copies:
        labels = list(map(workspace.label_of, with_copies))
    else:
        detected = detect_targets(workspace, reporter)
        in_use = [label for label in detected if label not in DEFAULT_TARGETS]
        labels = [workspace.label_of(folders[0]), *in_use]
    project = load_or_start(workspace, list(dict.fromkeys(labels)))
    _mention_other_folders(project, folders, names, reporter)
    return project


def _npx_folders(workspace: Workspace, file: Path) -> list[Path]:
    """Where `npx skills` may have installed. In a project, its own choice comes first."""
    if workspace.is_global:
        return [workspace.locate(label) for label in workspace.agent_folders]
    top = file.parent if file.parent.resolve().is_relative_to(workspace.root) else workspace.root
    labels = dict.fromkeys([SHARED_FOLDER, *known_folders(is_global=False)])
    return [top / label for label in labels if label not in DEFAULT_TARGETS]


def _holds_a_copy(folder: Path, names: Collection[str]) -> bool:
    return any((folder / name).is_dir() and not is_link(folder / name) for name in names)


def _mention_other_folders(
    project: Project, folders: list[Path], names: Collection[str], reporter: Reporter
) -> None:
    """Name the folders that hold some of the skills, and are not targets."""
    targets = {target.path for target in project.targets}
    others = {}
    for folder in folders:
        if folder.resolve() not in targets:
            others[project.workspace.label_of(folder)] = folder
    way = "add it to `targets`, then import again"
    linked = []
    for label, folder in others.items():
        if any(is_link(folder / name) for name in names):
            linked.append(label)
        if _holds_a_copy(folder, names):
            reporter.warn(f"the copies in {label} are not adopted: {way}")
    if linked:
        reporter.note(
            f"the links in {short_list(linked)} keep working, but a clone or a new skill "
            f"gets none. To have skillsync fill a folder, {way}"
        )


def _pin(
    session: Session,
    project: Project,
    listed: Mapping[str, NpxSkill],
    folders: Sequence[Path],
    failures: Failures,
) -> tuple[dict[str, Resolved], set[Path]]:
    """Pin each skill at the version of its untouched copy, or else at the current one.

    Also return the folders of those copies. If they differ, the first decides.
    """
    errors = {}
    requirements = []
    for name, request in _locate(session.store.sources, project, listed):
        if isinstance(request, SkillsyncError):
            errors[name] = request
        else:
            requirements.append(Requirement(name, request))
    current = {}
    for result in read_skills(requirements, session.policy, session.store):
        if isinstance(result, Resolved):
            current[result.name] = result
        elif isinstance(result, Failed):
            errors[result.name] = result.error

    copies = []
    for name, skill in listed.items():
        if name in current or isinstance(errors[name], NotFoundError | ContentError):
            copies += _find_copies(name, skill, current.get(name), folders)
    versions = find_versions(session, copies, current)
    skills = dict(current)
    for copy in reversed(copies):
        if copy.folder in versions:
            skills[copy.name] = versions[copy.folder]

    reporter = session.reporter
    if older := sorted(name for name in current if skills[name] is not current[name]):
        reporter.note(
            f"pinned at the earlier version that is installed: {short_list(older)}; "
            "`skillsync update` takes the current one"
        )
    for name, error in sorted(errors.items()):
        is_local = listed[name].place.source.local_path is not None
        if name in skills:
            reporter.warn(f"{name}: pinned at the version that is installed; now, {error.message}")
        elif isinstance(error, NotFoundError) and (skills or is_local):
            reporter.warn(f"{name}: not imported: {error.message}")
        else:
            failures.add([error.about(name)])
    return skills, set(versions)


def _find_copies(
    name: str, skill: NpxSkill, current: Resolved | None, folders: Sequence[Path]
) -> list[Copy]:
    current_path = skill.place.source.path_to(current.entry.source) if current else None
    paths = list(dict.fromkeys(filter(None, (skill.path, current_path))))
    places = dict.fromkeys(Path(os.path.realpath(folder / name)) for folder in folders)
    return [Copy(name, place, skill.place, paths) for place in places if place.is_dir()]


def _locate(sources: Sources, project: Project, skills: Mapping[str, NpxSkill]) -> Results[Request]:
    """Find by name each skill that has no path, or has since moved from it."""

    def is_a_source(request: Request) -> bool:
        """False for an installed copy, which a search of the project's own folder finds too."""
        path = request.source.local_path
        place = path and Path(os.path.realpath(project.root / path))
        return not (place and any(overlap(place, target.path) for target in project.targets))

    def find(client: Client, name: str) -> Request:
        skill = skills[name]
        if skill.path and (found := client.members_at(skill.place, [skill.path])):
            members = list(found.values())
        else:
            place, choice = Place(skill.place, skill.place.source.label), Choice([name])
            members = choose(place, read_offer(client, place, choice), choice, Failures())
        if not (requests := [member.request for member in members if is_a_source(member.request)]):
            raise NotFoundError(f"its source `{skill.place.source.label}` overlaps a target")
        return min(requests, key=lambda request: original_first(request.source))

    return sources.with_clients({name: skill.place for name, skill in skills.items()}, find)


def _take_over(
    steps: list[Step], hashes: Mapping[str, str], untouched: Container[Path], reporter: Reporter
) -> list[Step]:
    """Replace the untouched copies, and the links to them. Leave the others alone.

    `hashes` has what the old lock records for each imported skill.
    """
    kept = []
    for step in steps:
        if step.action is not Action.FOREIGN or step.name not in hashes:
            kept.append(step)
            continue
        assert step.entry
        folder = Path(os.path.realpath(step.path))
        edits = find_edits(folder, step.entry.listing) if folder.exists() else []
        if edits and not (folder in untouched or has_hash(folder, hashes[step.name])):
            reporter.warn(
                f"{step.label} differs from its source in {short_list(edits)}, "
                "and was left as it is; "
                "move it away and run `skillsync install`; to keep your edits, then put them back "
                f"and run `{command_line('skillsync patch', step.name)}`"
            )
        elif is_link(step.path):
            what = "a link" if step.path.exists() else "a link that points at nothing"
            reporter.note(f"{step.label} is {what}, and gives way to a copy")
            kept.append(step._replace(action=Action.WRITE))
        elif _only_lacks_files(step):
            kept.append(step._replace(action=Action.WRITE))
        else:
            if edits:
                reporter.note(f"{step.label} has no edits, and gives way to the pinned version")
            kept.append(step._replace(action=Action.TAKE_OVER))
    return kept


def _only_lacks_files(step: Step) -> bool:
    """Whether the copy has nothing that its source lacks, and so needs no backup."""
    assert step.entry and step.found
    return all(kind == "missing" for kind, _ in step.entry.listing.differences(step.found.listing))
