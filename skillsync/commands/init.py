"""`init`."""

from collections.abc import Sequence

from skillsync.commands.targets import Start, start_of, starting_targets, typed_targets
from skillsync.commands.trust import remember_typed
from skillsync.errors import CheckError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.manifest_edit import new_manifest
from skillsync.install.transaction import Rewrite, Transaction
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.tables import Registry, RegistryFlags
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import blank_project
from skillsync.workspace.workspace import Workspace


def init(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    targets: Sequence[str] = (),
) -> Start:
    registry = _default_registry(flags, settings, reporter)
    chosen = targets or starting_targets(workspace, reporter)
    text = new_manifest(registry, chosen, is_global=workspace.is_global)
    project = blank_project(workspace).with_manifest(text)
    project = project._replace(typed=typed_targets(project, targets))
    with exclusive(workspace.root, settings, reporter), Transaction() as change:
        if workspace.has_manifest:
            raise CheckError(f"{MANIFEST_FILE} already exists", hint="edit it, or use `add`")
        change.rewrite(Rewrite(workspace.manifest_file, None, text.encode()))
        change.commit()
        remember_typed(project, settings, reporter)
    return start_of(project)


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
