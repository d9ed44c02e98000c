"""The changeset of a command that changes only the skills that it names, and asks no source."""

from collections.abc import Mapping

from skillsync.commands.changeset import Changeset, build_changeset
from skillsync.commands.session import Session
from skillsync.errors import Failures
from skillsync.formats.entry import Lock
from skillsync.formats.names import Named
from skillsync.install.ownership import plan_changes
from skillsync.install.plan import Step
from skillsync.resolve.model import Pinned, Scope
from skillsync.resolve.resolver import resolve
from skillsync.workspace.project import Project


def build_changeset_for(
    session: Session,
    project: Project,
    named: Named,
    pinned: Mapping[str, Pinned],
    *,
    command: str,
    force: bool,
) -> Changeset:
    """`pinned` has the entries that the command has chosen. A named skill with none is removed."""
    resolution = resolve(project, Scope(pinned=pinned, only=named), session.policy, session.store)

    def plan_steps(lock: Lock) -> list[Step]:
        steps = plan_changes(project, lock, session.settings, session.reporter)
        return [step for step in steps if step.name in named.skills]

    return build_changeset(
        session, resolution, plan_steps, Failures(), command=command, force=force
    )
