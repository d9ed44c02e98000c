"""`update`, and `outdated`, which is its preview and also says what no update would take."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from skillsync.commands.changeset import (
    Changeset,
    apply_changeset,
    build_changeset,
    build_lock,
    find_kept,
)
from skillsync.commands.denied import fail_without_denied
from skillsync.commands.remedies import Remedy
from skillsync.commands.session import Session, find_declared, open_session
from skillsync.commands.upstream_notices import UpstreamNotice, find_notices
from skillsync.commands.warnings import (
    missing_error,
    warn_of_missing,
    warn_of_results,
)
from skillsync.errors import (
    Failures,
    SkillsyncError,
    TooYoungError,
    raise_together,
)
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LockFile
from skillsync.formats.names import SKILL, Named, ambiguous_name
from skillsync.install.installer import skip_unrelated_conflicts
from skillsync.install.ownership import plan_changes
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.resolve.model import Failed, Missing, Resolution, Scope, Waiting, pinned_entries
from skillsync.resolve.resolver import resolve
from skillsync.review.build import review_lock
from skillsync.review.model import Review, SkillChange
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace, find_unfinished_merges


@dataclass(frozen=True)
class UpdateOptions:
    names: Sequence[str] = ()  # with none, every skill and collection
    exclude: Sequence[str] = ()
    prune: bool = False


@dataclass(frozen=True)
class Updated:
    """What an update did, or would do."""

    lock: LockFile
    review: Review
    considered: int  # skills
    gone: Sequence[Missing]  # those that are still declared
    waiting: Sequence[Waiting]
    pruned: Sequence[Missing] = ()
    notices: Sequence[UpstreamNotice] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # broken members, and why
    held: Sequence[str] = ()  # the skills that it leaves for their `hold`
    missed: Sequence[SkillChange] = ()  # what those would get; only `outdated` looks
    remedies: Sequence[Remedy] = ()  # for the siblings that are now lacking


def update(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    options: UpdateOptions,
    failures: Failures,
    *,
    force: bool = False,
    dry_run: bool = False,
    diffs: bool = False,
) -> Updated:
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        project = load_project(workspace, flags)
        scope, held = _scope_of(project, options, is_preview=False)
        resolution = resolve(project, scope, session.policy, session.store)
        concerned = _concerned(resolution, options)

        def plan_steps(lock: Lock) -> list[Step]:
            steps = plan_changes(project, lock, settings, reporter)
            return skip_unrelated_conflicts(steps, concerned, reporter)

        try:
            raise_together(find_unfinished_merges(workspace))
            _report(session, resolution, options, failures)
            changeset = build_changeset(
                session, resolution, plan_steps, failures, command="update", force=force
            )
        except SkillsyncError as error:
            fail_without_denied(error, session, project, resolution.records, dry_run=dry_run)
        _note_dropped_overrides(project, changeset, reporter)
        _note_still_denied(session, changeset.lock, resolution.scope.released)
        review = review_lock(project, changeset.lock, session.store, diffs=diffs)
        apply_changeset(session, changeset, dry_run=dry_run)

    pruned = set(changeset.pruned)
    gone = resolution.missing + [missing for missing in resolution.pruned if missing not in pruned]
    considered = len(concerned & changeset.lock.skills.keys())
    left_out: dict[str, str] = {}
    for collection in resolution.collections.values():
        left_out |= collection.left_out
    return Updated(
        changeset.lock,
        review,
        considered,
        gone,
        resolution.waiting,
        changeset.pruned,
        left_out=left_out,
        held=[name for name in held if name in changeset.lock.skills],
        remedies=changeset.remedies,
    )


def outdated(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    names: Sequence[str],
    failures: Failures,
) -> Updated:
    with open_session(workspace, settings, reporter, writes=False) as session:
        project, options = load_project(workspace), UpdateOptions(names)
        scope, held = _scope_of(project, options, is_preview=True)
        resolution = resolve(project, scope, session.policy, session.store)
        _report(session, resolution, options, failures)
        lock = build_lock(resolution, find_kept(resolution))
        review = review_lock(project, lock, session.store, diffs=False)
        answered = (scope.updated | scope.updated_collections) - failures.names
        notices = find_notices(session, project.lock_file, lock, answered)
        held = [name for name in held if name in lock.skills]
        missed = _find_missed(session, project, held) if held else []
        failures.save(session.policy.following(lock.collections).find_denied(lock.skills).items())

    for _, error in failures.saved:
        if isinstance(error, TooYoungError):
            error.hint = "wait, or for an urgent fix run `skillsync update --ignore-age`"
    return Updated(
        lock,
        review,
        len(lock.skills),
        resolution.missing,
        resolution.waiting,
        notices=notices,
        held=held,
        missed=missed,
    )


def _scope_of(
    project: Project, options: UpdateOptions, *, is_preview: bool
) -> tuple[Scope, list[str]]:
    """Also return the skills that are asked for, and stay for their `hold`."""
    manifest, excluded = project.manifest, project.names.find(options.exclude)
    asked = Named(manifest.skills.keys(), manifest.collections.keys())
    if options.names:
        asked = find_declared(project, options.names)
    left = {word.removeprefix(SKILL) for word in options.exclude}
    scope = Scope(
        updated=asked.skills - left,
        updated_collections=asked.collections - excluded.collections,
        held=left,
        released=asked.skills - left if options.names and not is_preview else set(),
        prunes=options.prune,
        is_preview=is_preview,
    )
    held = set()
    for name, entry in project.lock.items():
        has_hold = manifest.overrides_of(name).hold and name not in scope.released
        if has_hold and scope.may_move(name, entry.collection):
            held.add(name)
    return scope._replace(updated=scope.updated - held, held=left | held), sorted(held)


def _note_still_denied(session: Session, lock: LockFile, named: Set[str]) -> None:
    """A disabled skill fails nothing, but whoever names it is waiting for a fix."""
    policy = session.policy.following(lock.collections)
    for name in sorted(named & lock.skills.keys()):
        if not lock.skills[name].is_enabled and policy.check_denied(lock.skills[name]):
            session.reporter.note(f"{name} is still denied: there is no allowed version to take")


def _report(
    session: Session, resolution: Resolution, options: UpdateOptions, failures: Failures
) -> None:
    project, scope = resolution.project, resolution.scope
    warn_of_results(session, resolution, failures)

    # `--exclude` can also name a member that is not locked yet, which is known only now.
    held_out, excluded = resolution.held_out, project.names.find(options.exclude)
    find_declared(
        project, [word for word in excluded.unknown if word.removeprefix(SKILL) not in held_out]
    )
    for name in sorted(options.exclude):
        if name in held_out and name in excluded.collections and name not in excluded.skills:
            raise ambiguous_name(name)

    # What is gone is an error only when nothing else was asked for.
    gone = {missing.name for missing in resolution.missing}
    if options.names and not options.prune and scope.updated | scope.updated_collections <= gone:
        raise_together(map(missing_error, resolution.missing))
    warn_of_missing(resolution.missing, session.reporter)


def _find_missed(session: Session, project: Project, held: Sequence[str]) -> list[SkillChange]:
    """What `update NAME` would bring each held skill. None of it fails the run."""
    scope = Scope(updated=set(held), is_preview=True)
    resolution = resolve(project, scope, session.policy, session.store)
    for result in resolution.results:
        if isinstance(result, Failed) and result.name in held:
            session.reporter.warn(
                f"{result.name} is held, and updating it would fail: {result.error.message}"
            )
    warn_of_missing([gone for gone in resolution.missing if gone.name in held], session.reporter)
    lock = build_lock(resolution, find_kept(resolution))
    review = review_lock(project, lock, session.store, diffs=False)
    return [change for change in review.skills if change.name in held]


def _concerned(resolution: Resolution, options: UpdateOptions) -> set[str]:
    """The skills that the update is about. A local edit to any other gets only a warning."""
    project, scope = resolution.project, resolution.scope
    held_collections = project.names.find(options.exclude).collections
    concerned = set()
    for name, entry in (*project.lock.items(), *pinned_entries(resolution.results).items()):
        is_held = name in scope.held or entry.collection in held_collections
        if not is_held and (not options.names or scope.may_move(name, entry.collection)):
            concerned.add(name)
    return concerned


def _note_dropped_overrides(before: Project, changeset: Changeset, reporter: Reporter) -> None:
    after = changeset.project.manifest
    for missing in changeset.pruned:
        if missing.withdrawn_by:
            reporter.note(f"{missing.name}: the lock of {missing.withdrawn_by} no longer has it")
    for name, overrides in before.manifest.overrides.items():
        if name not in changeset.lock.skills:
            continue
        if overrides.patch and name not in after.patches:
            reporter.note(
                f"{name}: upstream now has all that {overrides.patch} did, so it is dropped"
            )
        if overrides.hold and not after.overrides_of(name).hold:
            reporter.note(f"{name} is no longer held")
