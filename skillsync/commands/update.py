"""`update`, and `outdated`, which is its preview."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from skillsync.commands.session import Session, find_declared, open_session
from skillsync.commands.sync import prepare, sync
from skillsync.errors import Failures, NotFoundError, count, raise_together, some
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LockFile
from skillsync.formats.names import SKILL, Named, ambiguous_name
from skillsync.install.installer import skip_other_obstacles
from skillsync.install.ownership import plan_changes
from skillsync.reporter import Reporter
from skillsync.resolve.declare import edit_patches, follow_moves, undeclare
from skillsync.resolve.draft import Gone, Scope
from skillsync.resolve.news import News, find_news
from skillsync.resolve.relock import Relocked, relock
from skillsync.resolve.waiting import Waiting, find_waiting
from skillsync.review.build import review_lock
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace

# JOINED commands.gone:
# What `update` and `outdated` say of skills that their sources no longer have.

_MOST_LINES = 8  # about single skills
_PRUNE = "`skillsync update --prune` undeclares what is gone"


def warn_of_gone(reporter: Reporter, gone: Sequence[Gone]) -> None:
    """A line each for a few, and then a line for all the rest of a source."""
    by_interest = sorted(gone, key=lambda x: (not x.is_collection, not x.likely, x.name))
    for each in by_interest[:_MOST_LINES]:
        reporter.warn(f"{each.name}: {_what_happened(each)}; it keeps its pin{_guess(each)}")
    rest: dict[str, list[str]] = {}
    for each in by_interest[_MOST_LINES:]:
        guess = f" (now `{_name_of_likely(each)}`?)" if each.likely else ""
        rest.setdefault(each.source.origin, []).append(each.name + guess)
    for origin, names in rest.items():
        more = count(len(names), "more skill")
        reporter.warn(f"{more} left their places in {origin}, and keep their pins: {some(names)}")
    if not all(each.is_ambiguous for each in gone):
        reporter.note(_PRUNE)


def as_error(gone: Gone) -> NotFoundError:
    hint = "" if gone.is_ambiguous else f"it keeps its pin; {_PRUNE}"
    return NotFoundError(_what_happened(gone) + _guess(gone), hint=hint).about(gone.name)


def _what_happened(gone: Gone) -> str:
    source = gone.source
    if gone.is_collection and gone.likely:
        folders = sorted({posixpath.dirname(member.path) or "." for member in gone.likely})
        return f"its skills have moved to {some(folders)}"
    if gone.is_collection:
        return f"the collection is gone from {source.origin}, or has no skill left"
    if gone.withdrawn_by:
        return f"the lock of {gone.withdrawn_by} no longer has it"
    if gone.is_ambiguous:
        paths = [member.path for member in gone.likely]
        return f"it has moved to {'one of ' if len(paths) > 1 else ''}{some(paths)}"
    return f"`{source.label}` is gone from {source.origin}"


def _guess(gone: Gone) -> str:
    if gone.is_ambiguous:
        return ". Say where in skills.toml"
    if not gone.likely:
        return ""
    name, path = _name_of_likely(gone), gone.likely[0].path
    return f". It may now be `{name}`{'' if path == name else f' ({path})'}"


def _name_of_likely(gone: Gone) -> str:
    return gone.likely[0].name or gone.likely[0].path


@dataclass(frozen=True)
class Request:
    names: Collection[str] = ()  # with none, every skill and collection
    exclude: Collection[str] = ()
    prune: bool = False


@dataclass(frozen=True)
class Moves:
    lock: LockFile
    review: Review
    considered: int  # skills
    gone: list[Gone]  # those that are still declared
    pruned: Sequence[Gone] = ()
    news: Sequence[News] = ()
    waiting: Sequence[Waiting] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # broken members, and why


def update(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    request: Request,
    failures: Failures,
    *,
    force: bool = False,
    dry_run: bool = False,
    diffs: bool = False,
) -> Moves:
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        project = load_project(workspace, flags)
        scope = _scope(project, request, is_preview=False)
        found = _relock(session, project, request, scope, failures)
        pruned = [x for x in found.gone if request.prune and _may_prune(project, x, scope)]
        warn_of_gone(reporter, _not_pruned(found.gone, pruned))
        waiting = _waiting(session, project, scope, found, failures)

        lock = found.lock.without(*_names_by_kind(pruned))
        concerned = _concerned(project, lock, request, scope)
        steps = skip_other_obstacles(
            plan_changes(project, lock.skills, settings, reporter), concerned, reporter
        )
        plan = prepare(session, project, lock, steps, "update", failures, force=force)

        review = review_lock(project, plan.lock, session.store, diffs=diffs)
        pruned = [x for x in pruned if not _is_locked(x, plan.lock)]
        project = _with_merged_patches(project, found, plan.lock, reporter)
        project = undeclare(follow_moves(project, plan.lock.skills), *_names_by_kind(pruned))
        sync(session, project, plan, dry_run=dry_run)
    gone = _not_pruned(found.gone, pruned)
    considered = len(concerned & plan.lock.skills.keys())
    return Moves(
        plan.lock, review, considered, gone, pruned, waiting=waiting, left_out=found.left_out
    )


def outdated(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    names: Collection[str],
    failures: Failures,
) -> Moves:
    with open_session(workspace, settings, reporter, writes=False) as session:
        project, request = load_project(workspace), Request(names)
        scope = _scope(project, request, is_preview=True)
        found = _relock(session, project, request, scope, failures)
        warn_of_gone(reporter, found.gone)
        review = review_lock(project, found.lock, session.store, diffs=False)
        answered = (scope.updated | scope.updated_collections) - failures.names
        news = find_news(session.store, reporter, project.lock_file, found.lock, answered)
        waiting = _waiting(session, project, scope, found, failures)
    return Moves(found.lock, review, len(found.lock.skills), found.gone, news=news, waiting=waiting)


def _scope(project: Project, request: Request, *, is_preview: bool) -> Scope:
    manifest, excluded = project.manifest, _excluded(project, request)
    asked = Named(manifest.skills.keys(), manifest.collections.keys())
    if request.names:
        asked = find_declared(project, request.names)
    # A member that is not locked yet can be held out too.
    held = {word.removeprefix(SKILL) for word in request.exclude}
    return Scope(
        updated=frozenset(asked.skills - held),
        updated_collections=frozenset(asked.collections - excluded.collections),
        held=frozenset(held),
        is_preview=is_preview,
    )


def _excluded(project: Project, request: Request) -> Named:
    return project.names.find(request.exclude)


def _relock(
    session: Session, project: Project, request: Request, scope: Scope, failures: Failures
) -> Relocked:
    """What is gone is an error only when nothing else was asked for."""
    store, reporter = session.store, session.reporter
    found = relock(project, store, session.settings, reporter, scope, failures)
    excluded = _excluded(project, request)
    unknown = [word for word in excluded.unknown if word.removeprefix(SKILL) not in found.held_out]
    find_declared(project, unknown)
    new_members = found.held_out.intersection(request.exclude) - excluded.skills
    if ambiguous := new_members & excluded.collections:
        raise ambiguous_name(min(ambiguous))
    asked, gone = scope.updated | scope.updated_collections, {each.name for each in found.gone}
    if request.names and not request.prune and asked <= gone:
        raise_together(map(as_error, found.gone))
    return found


def _waiting(
    session: Session, project: Project, scope: Scope, found: Relocked, failures: Failures
) -> list[Waiting]:
    store, settings, reporter = session.store, session.settings, session.reporter
    return find_waiting(project, store, settings, reporter, scope, found.lock, failures.names)


def _with_merged_patches(
    project: Project, found: Relocked, lock: LockFile, reporter: Reporter
) -> Project:
    """Not those of the skills that were held back."""
    edits = {
        name: edit
        for name, edit in found.patch_edits.items()
        if lock.skills.get(name) == found.lock.skills[name]
    }
    for name, (file, text) in edits.items():
        if text is None:
            reporter.note(f"{name}: upstream now has all that {file.label} did, so it is dropped")
    return edit_patches(project, lock.skills, edits)


def _concerned(project: Project, new: LockFile, request: Request, scope: Scope) -> set[str]:
    """The skills for which the user's files stop the run."""
    held_collections = _excluded(project, request).collections
    concerned = set()
    for name, entry in (*project.lock.items(), *new.skills.items()):
        is_held = name in scope.held or entry.collection in held_collections
        if not is_held and (not request.names or scope.moves(name, entry.collection)):
            concerned.add(name)
    return concerned


def _may_prune(project: Project, gone: Gone, scope: Scope) -> bool:
    if gone.is_ambiguous:  # it is not gone
        return False
    if not gone.is_collection:
        return True
    members = members_of(gone.name, project.lock)
    return gone.name in scope.updated_collections and scope.held.isdisjoint(members)


def _not_pruned(gone: Sequence[Gone], pruned: Sequence[Gone]) -> list[Gone]:
    taken = set(pruned)
    return [each for each in gone if each not in taken]


def _is_locked(gone: Gone, lock: LockFile) -> bool:
    return gone.name in (lock.collections if gone.is_collection else lock.skills)


def _names_by_kind(gone: Sequence[Gone]) -> tuple[list[str], list[str]]:
    """Of the skills, and of the collections."""
    return [x.name for x in gone if not x.is_collection], [x.name for x in gone if x.is_collection]
