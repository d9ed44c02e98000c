"""`lock --check`: whether the lock is up to date, and the policy allows it."""

from skillsync.errors import PolicyError, SkillsyncError, SourceError, raise_together
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace, find_unfinished_merges


def check_lock_is_fresh(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> None:
    project = load_project(workspace, flags)
    raise_together(find_unfinished_merges(workspace))
    require_fresh(project, settings, reporter)
    raise_together(check_project_policy(project, settings, reporter, remote=False))


def check_project_policy(
    project: Project, settings: Settings, reporter: Reporter, *, remote: bool
) -> list[SkillsyncError]:
    """Hold the lock to the policy. Only with `remote` is a source asked for a licence."""
    if not (project.has_rules or settings.policy_files):
        return []
    from skillsync.commands.session import open_session
    from skillsync.formats.policy import AllowLicences
    from skillsync.store.store import find_licences

    settings = settings._replace(offline=not remote)
    with open_session(project.workspace, settings, reporter, writes=False) as session:
        policy = session.policy
        # A lock that records licences is believed, so that no cache can change the answer.
        lacking = (
            {} if project.lock_file.records_licences else policy.lacking_a_licence(project.lock)
        )
        licences = dict(find_licences(session.store, lacking, project.targets))

    for name, entry in lacking.items():
        if not remote and isinstance(licences[name], SourceError):
            file = policy.binding(AllowLicences.KEY, entry.source, name, entry.collection)[0]
            licences[name] = PolicyError(
                f"the lock has no licence for it, which {file.cite(AllowLicences.KEY)} needs",
                hint=f"with a [policy] table in {MANIFEST_FILE}, even an empty one, "
                "`skillsync lock` records each licence that can be found; "
                "`verify --remote` looks it up",
            )
    for name, why in policy.find_young_pins(project.lock).items():
        reporter.warn(f"{name}: {why}")
    return policy.check_lock(project.lock_file, licences).errors
