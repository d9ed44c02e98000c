"""How `verify` and `lock --check` hold a lock to its policies. With none, this loads nothing."""

from skillsync.errors import SkillsyncError, SourceError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project


def check_policies(
    project: Project, settings: Settings, reporter: Reporter, *, remote: bool
) -> list[SkillsyncError]:
    """Only with `remote` is a source asked for a licence that the lock does not record."""
    if not (project.manifest.policy or settings.policy_files):
        return []
    from skillsync.commands.session import open_session
    from skillsync.policy.policies import (
        describe_youth,
        find_breaches,
        find_young_pins,
        lacking_a_licence,
        unrecorded_licence,
    )
    from skillsync.store.store import find_licences

    settings = settings._replace(offline=not remote)
    with open_session(project.workspace, settings, reporter, writes=False) as session:
        policies, lock = session.store.policies, project.lock
        # Version 2 is believed, so that no cache can change the answer.
        lacking = lacking_a_licence(policies, lock) if project.lock_file.version == 1 else {}
        licences = dict(find_licences(session.store, lacking, project.targets))
    for name, entry in lacking.items():
        if not remote and isinstance(licences[name], SourceError):
            policy = policies.binding("allow-licenses", name, entry)[0]
            licences[name] = unrecorded_licence(policy)
    for name, policy in find_young_pins(policies, lock):
        reporter.warn(f"{name}: {describe_youth(policy, lock[name].published)}")
    return list(find_breaches(policies, project.lock_file, licences))
