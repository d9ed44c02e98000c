"""`update`, and `outdated`, which is its preview."""

from collections.abc import Collection
from dataclasses import dataclass

from skillsync.commands.session import Session, open_session
from skillsync.commands.sync import sync
from skillsync.formats.entry import Lock
from skillsync.install.obstacles import skip_other_obstacles
from skillsync.install.survey import plan_changes
from skillsync.reporter import Reporter
from skillsync.resolve.relock import relock
from skillsync.review.compare import compare
from skillsync.review.model import SkillChange
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Moves:
    lock: Lock
    changes: list[SkillChange]


def update(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    names: Collection[str] = (),
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Moves:
    """With no `names`, every skill."""
    with open_session(workspace, settings, reporter, writes=True) as session:
        project = load_project(workspace, flags)
        moves = _find_moves(session, project, names, is_preview=False)
        concerned = set(names) or {*moves.lock, *project.lock}
        steps = skip_other_obstacles(plan_changes(project, moves.lock), concerned, reporter)
        sync(session, project, moves.lock, steps, "update", force=force, dry_run=dry_run)
    return moves


def outdated(
    workspace: Workspace, settings: Settings, reporter: Reporter, names: Collection[str] = ()
) -> Moves:
    with open_session(workspace, settings, reporter, writes=False) as session:
        return _find_moves(session, load_project(workspace), names, is_preview=True)


def _find_moves(
    session: Session, project: Project, names: Collection[str], *, is_preview: bool
) -> Moves:
    """Compared before anything is installed, while the targets still hold the old content."""
    project.require_declared(names)
    lock = relock(
        project,
        session.store,
        session.settings,
        session.reporter,
        update=names or project.manifest.skills,
        is_preview=is_preview,
    )
    return Moves(
        lock, list(compare(project.lock, lock, session.store, project.targets, diffs=False))
    )
