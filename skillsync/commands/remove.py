"""`remove`. It touches no other skill, so it needs no source."""

from collections.abc import Collection

from skillsync.commands.session import open_session
from skillsync.commands.sync import sync
from skillsync.errors import UsageError
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.manifest_edit import remove_skills
from skillsync.install.plan import Outcome
from skillsync.install.survey import plan_changes
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace


def remove(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    names: Collection[str],
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    with open_session(workspace, settings, reporter, writes=True) as session:
        project = load_project(workspace)
        try:
            project.require_declared(name for name in names if name not in project.lock)
        except UsageError as error:
            if not project.was_interrupted:  # a killed `remove` may have written the manifest
                raise
            reporter.warn(error.message)
        manifest = parse_manifest(remove_skills(project.manifest.text, names))
        project = project._replace(manifest=manifest)
        lock = {name: entry for name, entry in project.lock.items() if name not in names}
        steps = [step for step in plan_changes(project, lock) if step.name in names]
        return sync(session, project, lock, steps, "remove", force=force, dry_run=dry_run)
