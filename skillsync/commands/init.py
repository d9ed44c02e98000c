"""`init`, and the choice of targets for a new manifest, which `add` and `import` share."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.errors import CheckError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.formats.manifest_edit import new_manifest
from skillsync.formats.overrides import target_label
from skillsync.install.transaction import Rewrite, Transaction
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.tables import Registry, RegistryFlags
from skillsync.sources.source import Source
from skillsync.workspace.agents import portable_target, targets_for
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Project, blank_project
from skillsync.workspace.targets import detect_agent_folders, overlap, readers_of, resolve_targets
from skillsync.workspace.trust import is_for_skills, trust_typed_paths
from skillsync.workspace.workspace import Workspace, home_folder


class InitialTargets(NamedTuple):
    """The targets of a new manifest, and whether any agent reads them."""

    targets: tuple[str, ...]
    reaches_an_agent: bool


def initial_targets_of(project: Project) -> InitialTargets:
    labels = project.workspace.labels_here(project.manifest.targets)
    return InitialTargets(tuple(labels), bool(readers_of(project.workspace, project.targets)))


def likely_targets(project: Project) -> Sequence[str]:
    """Where `add` would put a skill, with or without a manifest."""
    workspace = project.workspace
    if project.saved_manifest is not None:
        return project.manifest.targets
    detected = [] if workspace.is_global else detect_agent_folders(workspace)
    return [*workspace.default_targets, *detected]


def mention_unreached_agents(project: Project, labels: Iterable[str], reporter: Reporter) -> None:
    """If no agent reads these targets, suggest the folders of the agents that the project uses."""
    workspace, targets = project.workspace, project.targets_named(labels)
    if workspace.is_global or not targets or readers_of(workspace, targets):
        return
    if folders := detect_agent_folders(workspace):
        reporter.note(f"to reach the agents in use here, add {', '.join(folders)} to `targets`")


def chosen_targets(
    workspace: Workspace, cwd: Path, agents: Sequence[str], folders: Sequence[str]
) -> list[str]:
    """Turn the values of `--agent` and `--target` into target labels.

    A relative folder starts at the project's root, or with `-g` at `cwd`.
    """
    if agents and workspace.root == home_folder():
        raise UsageError(
            "the agents' folders in your home are for all of your projects",
            hint="pass -g, or run this in a project",
        )

    def label(folder: str) -> str:
        if workspace.is_global:
            here = workspace.label_of(cwd / os.path.expanduser(folder))
            return here if here.startswith("~") else portable_target(here, workspace.moves)
        return workspace.label_of(Path(folder).resolve()) if os.path.isabs(folder) else folder

    agent_targets = targets_for(agents, is_global=workspace.is_global)
    return list(dict.fromkeys([*agent_targets, *map(label, folders)]))


def typed_targets(project: Project, labels: Iterable[str]) -> tuple[Path, ...]:
    """Return the targets that the user trusts by typing them.

    A folder for skills needs no trust, so typing one grants none to what it holds.
    """
    paths = (project.workspace.locate(target_label(label)) for label in labels)
    return tuple(path for path in paths if not is_for_skills(path))


def detect_targets(
    workspace: Workspace, reporter: Reporter, sources: Iterable[Source] = ()
) -> list[str]:
    """Return the default targets, plus each detected agent's folder that can be a target."""
    targets = list(workspace.default_targets)
    if workspace.is_global:
        return targets
    paths = filter(None, (source.local_path for source in sources))
    source_paths = [Path(os.path.realpath(workspace.root / path)) for path in paths]
    for folder in detect_agent_folders(workspace):
        try:
            manifest = parse_manifest(new_manifest(targets=[*targets, folder]))
            target = resolve_targets(workspace, manifest)[target_label(folder)]
        except UsageError as error:
            reporter.warn(f"{folder} is not made a target: {error.message}")
            continue
        if not is_for_skills(target.path):
            real = workspace.label_of(target.path)
            reporter.warn(f"{folder} is not made a target, as it leads to {real}")
        elif any(overlap(path, target.path) for path in source_paths):
            reporter.note(f"{folder} is not made a target, as it overlaps the source")
        else:
            targets.append(folder)
    return targets


def init(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    targets: Sequence[str] = (),
) -> InitialTargets:
    registry = _default_registry(flags, settings, reporter)
    chosen = targets or detect_targets(workspace, reporter)
    text = new_manifest(registry, chosen, is_global=workspace.is_global)
    project = blank_project(workspace).with_manifest(text)
    project = project._replace(typed=typed_targets(project, targets))
    with exclusive(workspace.root, settings, reporter), Transaction() as transaction:
        if workspace.has_manifest:
            raise CheckError(f"{MANIFEST_FILE} already exists", hint="edit it, or use `add`")
        transaction.rewrite(Rewrite(workspace.manifest_file, None, text.encode()))
        transaction.commit()
        trust_typed_paths(project, settings, reporter)
    return initial_targets_of(project)


def _default_registry(flags: RegistryFlags, settings: Settings, reporter: Reporter) -> Registry:
    flags = flags._replace(project=flags.project or settings.google_project)
    registry = flags.applied_to(Registry())
    if registry.location:
        return registry
    try:
        return Registry(registry.service, registry.project, settings.google_location)
    except UsageError as error:  # it is often set for another Google product
        reporter.warn(f"GOOGLE_CLOUD_LOCATION was not used: {error.message}")
        return registry
