"""`import`: adopts what `npx skills` installed."""

import posixpath
from collections.abc import Collection, Mapping
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.commands.sync import prepare, sync
from skillsync.errors import Failures, UsageError, some
from skillsync.formats.npx_lock import NpxSkill, npx_folder_name, parse_npx_skill, read_npx_lock
from skillsync.install.obstacles import skip_other_obstacles
from skillsync.install.plan import Action, Outcome, Step
from skillsync.install.reach import relative_label
from skillsync.install.survey import plan_changes
from skillsync.reporter import Reporter
from skillsync.resolve.choice import Choice, choose, look
from skillsync.resolve.declare import declare, without_taken_names
from skillsync.resolve.draft import Scope
from skillsync.resolve.relock import relock
from skillsync.resolve.wants import resolve_wants
from skillsync.settings import Settings
from skillsync.sources.arguments import Place
from skillsync.sources.client import Client, require_all
from skillsync.sources.pool import Sources
from skillsync.sources.registry.tables import NO_FLAGS
from skillsync.sources.source import Want
from skillsync.workspace.project import Project, load_or_start
from skillsync.workspace.workspace import Workspace

_NPX_FOLDERS = (".agents/skills", ".claude/skills")


def import_npx(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    file: Path,
    *,
    dry_run: bool = False,
) -> Outcome:
    with open_session(workspace, settings, reporter, writes=True) as session:
        store = session.store
        listed = _read_skills(file, workspace, reporter)
        project = _load_project(workspace, file, listed, reporter)
        skills = resolve_wants(store, _locate(store.sources, listed))

        skills = without_taken_names(project, skills, Failures())
        project = declare(project, project.registries(NO_FLAGS, settings), skills, {})
        lock = relock(project, store, settings, reporter, Scope(ready=skills)).lock
        steps = _take_over(plan_changes(project, lock.skills), skills, reporter)
        steps = skip_other_obstacles(steps, (), reporter)
        plan = prepare(session, project, lock, steps, "import", Failures())
        return sync(session, project, plan, dry_run=dry_run)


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
    root = workspace.root
    home = file.parent if file.parent.resolve().is_relative_to(root) else root

    def holds_a_copy(folder: Path) -> bool:
        return any((folder / name).is_dir() and not (folder / name).is_symlink() for name in names)

    folders = [home / name for name in _NPX_FOLDERS]
    with_copies = [folder for folder in folders if holds_a_copy(folder)]
    labels = {folder: relative_label(root, str(folder)) for folder in with_copies or folders[:1]}
    project = load_or_start(workspace, list(labels.values()))
    for folder in with_copies:
        if all(folder.resolve() != target.path for target in project.targets):
            reporter.warn(
                f"the copies in {labels[folder]} are not adopted: "
                "add it to `targets`, then import again"
            )
    return project


def _locate(sources: Sources, skills: Mapping[str, NpxSkill]) -> dict[str, Want]:
    """Find by name each skill that has no path, or has since moved from it."""

    def find(client: Client, name: str) -> Want:
        skill = skills[name]
        if skill.is_exact:
            return skill.place
        if skill.path and (found := client.members_at(skill.place, [skill.path])):
            return found[skill.path].want
        place, choice = Place(skill.place, skill.place.source.label), Choice([name])
        members = choose(place, look(client, place, choice), choice, Failures())
        return min(members, key=lambda member: len(member.path)).want

    places = {name: skill.place for name, skill in skills.items()}
    return dict(require_all(sources.visit(places, find)))


def _take_over(steps: list[Step], imported: Collection[str], reporter: Reporter) -> list[Step]:
    """Replace the copies that equal their source, and leave the others alone."""
    kept = []
    for step in steps:
        if step.action is not Action.FOREIGN or step.name not in imported:
            kept.append(step)
        elif edits := _edits(step):
            reporter.warn(
                f"{step.label} differs from its source in {some(edits)}, and was left as it is; "
                "move it away, then run `skillsync install`"
            )
        else:
            kept.append(step._replace(action=Action.TAKE_OVER))
    return kept


def _edits(step: Step) -> list[str]:
    """`npx skills` also copies git's control files, and may lose modes. Neither is an edit."""
    assert step.entry and step.found
    return [
        path
        for kind, path in step.entry.listing.differences(step.found.listing)
        if kind != "mode" and posixpath.basename(path) not in (".gitignore", ".gitattributes")
    ]
