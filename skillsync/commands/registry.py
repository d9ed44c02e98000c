"""`pull` and `emulator`: the commands for a registry, which need no manifest."""

import os
from dataclasses import dataclass
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.content.paths import fold, is_folder_name
from skillsync.emulator import Emulator
from skillsync.errors import CheckError, UsageError, raise_together
from skillsync.escape import command_line
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import DEFAULT_TARGETS
from skillsync.formats.names import SKILL
from skillsync.install.git_edits import without_gits_changes
from skillsync.install.installer import Installer, refuse_install_conflicts
from skillsync.install.plan import Action, plan_target, scan_skill_folder
from skillsync.reporter import Reporter
from skillsync.resolve.check import find_failed_scans
from skillsync.resolve.versions import require_skills
from skillsync.settings import Settings
from skillsync.sources.registry.spec import LATEST, parse_skill
from skillsync.sources.registry.tables import Registries, RegistryFlags
from skillsync.sources.source import Request
from skillsync.store.store import check_lock
from skillsync.workspace.compatibility import Arrival, agents_of, warn_of_incompatibility
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import load_if_any, load_project, load_without_lock
from skillsync.workspace.targets import Target
from skillsync.workspace.trust import load_trust
from skillsync.workspace.workspace import Workspace


def nearby_registries(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> Registries:
    project = load_if_any(workspace, reporter)
    return project.registries(flags, settings) if project else Registries({}, flags, settings)


@dataclass(frozen=True)
class PullOptions:
    skill: str
    revision: str | None
    flags: RegistryFlags
    cwd: Path
    folder: str | None  # from `cwd`; by default, the workspace's usual target


@dataclass(frozen=True)
class Pulled:
    label: str
    revision: str
    was_up_to_date: bool


def pull(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    options: PullOptions,
    *,
    force: bool = False,
) -> Pulled:
    """Put one registry skill into a folder, with no manifest and no lock."""
    registries = nearby_registries(workspace, settings, reporter, options.flags)
    source, revision = parse_skill(options.skill, options.revision, registries)
    name = source.id
    if not is_folder_name(name):
        raise UsageError(f"`{name}` cannot be a folder name", hint="use `skillsync add --name`")
    if options.folder:
        target = _target(workspace, options.cwd, options.folder)
    else:
        target = _target(workspace, workspace.root, DEFAULT_TARGETS[0])
    typed = [options.cwd / os.path.expanduser(options.folder)] if options.folder else []
    if error := load_trust(workspace, settings, typed).check_target(target):
        raise error
    owner = Workspace.find(target.path)
    if owner:
        _refuse_managed(owner, target.path / name)

    settings = settings._replace(ignores_age=True)  # it locks nothing, and has no --ignore-age
    with open_session(workspace, settings, reporter, writes=False) as session:
        policy, store = session.policy, session.store
        skill = require_skills({name: Request(source, revision or LATEST)}, policy, store)[name]
        raise_together(check_lock(store, policy, LockFile({name: skill.entry}, {}), ()).errors)
        raise_together(find_failed_scans({name: skill.entry}, policy, store).values())
        if skill.download:
            own_name, lints = skill.download.own_name, skill.download.lints
            arrival = Arrival(name, own_name, lints, agents_of(workspace, [target]))
            warn_of_incompatibility([arrival], reporter)
        target.path.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(owner.root if owner else target.path.parent, settings, reporter):
            on_disk = {}
            if os.path.lexists(target.path / name):
                on_disk[name] = scan_skill_folder(target.path, name, skill.entry)
            steps = plan_target(target, {name: skill.entry}, on_disk, "pull")
            [step] = without_gits_changes(steps, settings, reporter)
            refuse_install_conflicts([step], f"pull {name}", force=force)
            if step.action is not Action.KEEP:
                Installer(session.store, [target], reporter, "pull").apply([step], [target])
    return Pulled(step.label, skill.entry.revision, step.action is Action.KEEP)


def _target(workspace: Workspace, start: Path, folder: str) -> Target:
    written = Path(os.path.abspath(start / os.path.expanduser(folder)))
    if written != start and written.is_relative_to(start):
        # The user named a folder in here; a link that came with a repository may not redirect it.
        written = workspace.writable_path(str(written), f"`{folder}`")
    if written.exists() and not written.is_dir():
        raise UsageError(f"`{folder}` is not a folder")
    return Target(folder.rstrip("/\\"), Path(os.path.realpath(written)))


def _refuse_managed(owner: Workspace, place: Path) -> None:
    project = load_without_lock(owner)
    if project.manifest.collections:  # only the lock knows their members
        project = load_project(owner)
    managed = {fold(name): name for name in project.skill_names}
    for target in project.targets:
        if place != target.path and place.is_relative_to(target.path):
            name = place.relative_to(target.path).parts[0]
            if fold(name) in managed:
                word = project.names.word_for(managed[fold(name)], SKILL)
                update = command_line("skillsync update", word)
                raise CheckError(
                    f"{target.label}/{name} is managed by skills.toml",
                    hint=f"run `{update}`, or pull into another --dir",
                )


def open_emulator(reporter: Reporter, folder: str, port: int) -> Emulator:
    """A server that listens already, and is yet to be run."""
    if not Path(folder).is_dir():
        raise UsageError(f"`{folder}` is not a folder")
    try:
        return Emulator(Path(folder).resolve(), port, reporter)
    except OSError as error:
        hint = "choose another with --port; 0 takes a free one"
        raise UsageError(f"cannot listen on port {port}: {error.strerror}", hint=hint) from None
