"""What a command says of a resolution, beside its errors. None of it stops a run."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from skillsync.commands.changeset import note_unknown_licences
from skillsync.commands.session import Session
from skillsync.content.frontmatter import read_front_matter
from skillsync.content.lint import LintKind
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import ContentError, Failures, NotFoundError, plural, short_list
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Lock, members_by_collection
from skillsync.reporter import Reporter
from skillsync.resolve.model import (
    Download,
    Gone,
    Missing,
    Pinned,
    Resolution,
    Resolved,
    Scope,
    Unchanged,
    pinned_entries,
)
from skillsync.resolve.resolver import resolve
from skillsync.resolve.stale import newly_left_out, warn_of_absent_folders
from skillsync.store.store import Store
from skillsync.workspace.compatibility import Arrival, agents_of, warn_of_incompatibility
from skillsync.workspace.project import Project

_MOST_GONE = 8  # lines about single skills
_MOST_LEFT_OUT = 10  # lines about one collection's members
_MOST_KEEP_HINTS = 3
_PRUNE = "`skillsync update --prune` undeclares what is gone"


def resolve_and_warn(
    session: Session, project: Project, scope: Scope, failures: Failures
) -> Resolution:
    resolution = resolve(project, scope, session.policy, session.store)
    warn_of_results(session, resolution, failures)
    return resolution


def warn_of_results(session: Session, resolution: Resolution, failures: Failures) -> None:
    """Unless the run keeps going, errors raise."""
    project, reporter = resolution.project, session.reporter
    absent = {}  # an update says itself what became of a folder
    for name, error in resolution.absent_folders.items():
        if not resolution.scope.may_move(name, project.lock[name].collection):
            absent[name] = error
    if absent or not resolution.absent_folders:
        warn_of_absent_folders(absent, reporter, once=True)
    _warn_of_collections(resolution, reporter)
    note_unknown_licences(resolution.unknown_licences, reporter)
    failures.add(resolution.errors)

    for result in resolution.results:
        if isinstance(result, Unchanged) and result.because:
            reporter.warn(f"{result.name} keeps its pin: {result.because.message}")
    _warn_of_possible_renames(resolution, reporter)
    _warn_of_new_content(resolution, session)
    for name, error in sorted(resolution.too_young_errors.items()):
        if name not in failures.names:
            reporter.note(
                f"{name}: its newest version waits for min-age, and would fail: {error.message}"
            )


def warn_of_missing(missing: Sequence[Missing], reporter: Reporter) -> None:
    """A line each for a few, and then one line for all the rest of a source."""
    by_interest = sorted(
        missing, key=lambda item: (not item.is_collection, not item.likely, item.name)
    )
    for item in by_interest[:_MOST_GONE]:
        reporter.warn(f"{item.name}: {_what_happened(item)}; it keeps its pin{_guess(item)}")

    rest: dict[str, list[str]] = {}
    for item in by_interest[_MOST_GONE:]:
        guess = f" (now `{_likely_name(item)}`?)" if item.likely else ""
        rest.setdefault(item.source.origin, []).append(item.name + guess)
    for origin, names in rest.items():
        more = plural(len(names), "more skill")
        reporter.warn(
            f"{more} moved or went missing in {origin}; each keeps its pin: {short_list(names)}"
        )
    if not all(item.is_ambiguous for item in missing):
        reporter.note(_PRUNE)


def missing_error(missing: Missing) -> NotFoundError:
    hint = "" if missing.is_ambiguous else f"it keeps its pin; {_PRUNE}"
    return NotFoundError(_what_happened(missing) + _guess(missing), hint=hint).about(missing.name)


def _what_happened(missing: Missing) -> str:
    source = missing.source
    if missing.is_collection and missing.likely:
        folders = sorted({posixpath.dirname(member.path) or "." for member in missing.likely})
        return f"its skills have moved to {short_list(folders)}"
    if missing.is_collection:
        return f"the collection is gone from {source.origin}, or has no skill left"
    if missing.is_ambiguous:
        paths = [member.path for member in missing.likely]
        return f"it has moved to {'one of ' if len(paths) > 1 else ''}{short_list(paths)}"
    return f"`{source.label}` is gone from {source.origin}"


def _guess(missing: Missing) -> str:
    if missing.is_ambiguous:
        return ". Set its `path` in skills.toml"
    if not missing.likely:
        return ""
    name, path = _likely_name(missing), missing.likely[0].path
    return f". It may now be `{name}`{'' if path == name else f' ({path})'}"


def _likely_name(missing: Missing) -> str:
    return missing.likely[0].name or missing.likely[0].path


def _warn_of_collections(resolution: Resolution, reporter: Reporter) -> None:
    pinned = members_by_collection(pinned_entries(resolution.results))
    for owner, result in resolution.collections.items():
        notices = result.notices
        if notices and result.record and result.record.plugin:  # these last as long as it does
            notices = reporter.only_new(f"the plugin of {owner}", notices)
        for notice in notices:
            reporter.note(f"{owner}: {notice}")
        old = resolution.project.lock_file.collections.get(owner)
        if old and result.record and (rules := set(result.record.deny) - set(old.deny)):
            subjects = short_list(sorted(rule.subject for rule in rules), 3)
            reporter.note(f"{owner} now denies {subjects}")
        if old and result.record and result.record.lock:
            _note_approvals(owner, old, result.record, resolution.project.lock, reporter)
        for key, patterns in result.unmatched.items():
            is_new = reporter.only_new(f"unmatched in {key} of {owner}", patterns)
            if patterns and (is_new or not old):
                reporter.warn(f"{owner}: no skill matches {short_list(patterns)} of its `{key}`")
        _warn_of_left_out(owner, result.left_out, pinned[owner], reporter, is_new=not old)


def _warn_of_left_out(
    owner: str, reasons: Mapping[str, str], members: Lock, reporter: Reporter, *, is_new: bool
) -> None:
    """A skill that stays out is named once. A member that cannot move is named each time."""
    unsaid = set(newly_left_out(owner, reasons, reporter))
    names = [name for name in sorted(reasons) if is_new or name in unsaid or name in members]
    for name in names[:_MOST_LEFT_OUT]:
        outcome = "keeps its pin" if name in members else "is left out"
        reporter.warn(f"{owner}: {name} {outcome}: {reasons[name]}")
    if more := names[_MOST_LEFT_OUT:]:
        count = plural(len(more), "more skill")
        reporter.warn(f"{owner}: the same goes for {count}: {short_list(more)}")
        for name in more:
            reporter.trace(f"{owner}: {name}: {reasons[name]}")


def _note_approvals(
    owner: str, old: Collection, new: Collection, lock: Lock, reporter: Reporter
) -> None:
    """These change the lock though no member's pin moves."""
    before = {approval.name for approval in old.approvals_of(owner, lock)}
    after = {approval.name for approval in new.approvals_of(owner, lock)}
    if after - before:
        reporter.note(f"{owner} now approves {short_list(sorted(after - before))}")
    if before - after:
        reporter.note(f"{owner} no longer approves {short_list(sorted(before - after))}")


def _warn_of_possible_renames(resolution: Resolution, reporter: Reporter) -> None:
    """Under another name, a disabled member would come back as a new one."""
    members = members_by_collection(pinned_entries(resolution.results))
    for gone in resolution.results:
        if not (isinstance(gone, Gone) and gone.entry.collection and not gone.entry.is_enabled):
            continue
        if new := sorted(members[gone.entry.collection].keys() - resolution.project.lock.keys()):
            reporter.warn(
                f"{gone.name} is disabled, and gone; see that it is not back as {short_list(new)}"
            )


def _warn_of_new_content(resolution: Resolution, session: Session) -> None:
    """For the skills that have new content or new targets."""
    project, reporter = resolution.project, session.reporter
    lock = pinned_entries(resolution.results)
    skills = {}
    for result in sorted(resolution.results, key=lambda result: result.name):
        old = project.lock.get(result.name)
        if not (isinstance(result, Pinned) and result.entry.is_enabled):
            continue
        if old and old.listing == result.entry.listing and old.targets == result.entry.targets:
            continue
        if download := _as_installed(result, session.store):
            skills[result.name] = download
    if not skills:
        return

    agents = cache(lambda targets: agents_of(project.workspace, targets))
    arrivals = []
    for name, skill in skills.items():
        targets = tuple(project.targets_of(lock[name]))
        arrivals.append(Arrival(name, skill.own_name, skill.lints, agents(targets)))
    warn_of_incompatibility(arrivals, reporter)
    _warn_of_shared_names(skills, lock, project, reporter)
    _suggest_keep(skills, project, reporter)


def _as_installed(result: Pinned, store: Store) -> Download | None:
    """What a skill shows after any patch. None if the cache lacks it."""
    download = result.download if isinstance(result, Resolved) else None
    if download and not result.entry.patch:
        return download
    try:
        tree = store.cache.get(result.entry.listing)
    except ContentError:  # installing it reports that
        return None
    if tree is None:
        return None
    download = download or Download(result.name)
    private = [lint for lint in download.lints if lint.kind is LintKind.PRIVATE_FILES]
    own_name = tree.front.name or result.name
    return Download(own_name, (*tree.lints, *private), download.ignored_paths)


def _warn_of_shared_names(
    skills: Mapping[str, Download], lock: Lock, project: Project, reporter: Reporter
) -> None:
    folders: dict[str, list[str]] = {}  # by the name in the front matter
    for name in sorted(lock):
        own_name = skills[name].own_name if name in skills else _installed_name(project, name, lock)
        folders.setdefault(own_name, []).append(name)
    groups = []
    for own_name, names in folders.items():
        if len(names) > 1 and any(name in skills for name in names):
            groups.append(f"{' and '.join(names)} are named `{own_name}`")
    if groups:
        reporter.warn(f"in their front matter, {short_list(groups, 3)}; some agents keep only one")


def _installed_name(project: Project, name: str, lock: Lock) -> str:
    for target in project.targets_of(lock[name]):
        with suppress(ContentError, OSError):  # it is not installed there
            return read_front_matter(target.path / name / SKILL_FILE).name or name
    return name


def _suggest_keep(skills: Mapping[str, Download], project: Project, reporter: Reporter) -> None:
    names = []
    for name, skill in skills.items():
        is_new = name not in project.lock and not project.manifest.overrides_of(name).keep
        if is_new and skill.ignored_paths:
            names.append(name)
    for name in names[:_MOST_KEEP_HINTS]:
        paths = skills[name].ignored_paths
        reporter.note(
            f"{name}: upstream keeps {short_list(paths)} out of git; if your set-up "
            f"makes them, add keep = {toml_text.quote_list(paths)} to its entry"
        )
    if more := names[_MOST_KEEP_HINTS:]:
        reporter.note(f"the same goes for {short_list(more)}")
