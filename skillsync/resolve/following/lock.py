"""Locks the collections and their members."""

from collections.abc import Container, Iterable, Iterator, Mapping

from skillsync.content.paths import fold
from skillsync.errors import NotFoundError, SkillsyncError, UsageError, count, some
from skillsync.formats.collection import Collection, find_unmatched
from skillsync.formats.entry import Entry, members_of
from skillsync.reporter import Reporter
from skillsync.resolve.draft import Draft, Gone, Scope
from skillsync.resolve.folders import listed_name
from skillsync.resolve.following.absence import as_gone, error_if_empty, is_gone
from skillsync.resolve.following.members import Claims, find_candidates, settle, with_adopted
from skillsync.resolve.following.mirroring import mirror
from skillsync.resolve.following.roster import Question, Roster, read_rosters
from skillsync.resolve.following.sharing import share_out
from skillsync.resolve.following.tasks import Task, plan_task, unclaimed_entries
from skillsync.resolve.wants import try_wants
from skillsync.settings import Settings
from skillsync.sources.source import Version
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust

_MOST_WARNINGS = 10  # about one collection's members


def lock_collections(
    draft: Draft,
    project: Project,
    store: Store,
    settings: Settings,
    reporter: Reporter,
    scope: Scope,
    stale: Container[str],
    trust: Trust,
) -> None:
    tasks, questions = _plan_tasks(draft, project, store, settings, scope, stale)
    claims, rosters = {}, {}
    untrusted = _find_untrusted(project, questions, trust)
    trusted = {name: question for name, question in questions.items() if name not in untrusted}
    answers = read_rosters(store, trusted, cached=True) | untrusted
    for name, task in tasks.items():
        answer: Roster | Gone | SkillsyncError | None = answers.get(name)
        if name in answers and is_gone(project, task, answers[name]):
            answer = as_gone(store, task, answers[name])
        if answer is None:
            draft.collections[name], claims[name] = task.collection, Claims(dict(task.old))
        elif isinstance(answer, Gone):
            draft.gone.append(answer)
            pin = project.lock_file.collections[name].version
            draft.collections[name], claims[name] = task.collection.at(pin), Claims(dict(task.old))
        elif isinstance(answer, SkillsyncError):
            claims[name] = _keep_as_locked(draft, project, task, answer)
        elif empty := error_if_empty(task, answer, is_being_added=name in scope.added_collections):
            claims[name] = _keep_as_locked(draft, project, task, empty)
        else:
            rosters[name] = answer
            draft.collections[name] = (
                answer.collection if task.old_patterns is None else task.collection
            )
            draft.held_out |= scope.held.intersection(map(listed_name, answer.members))

    locks = {name: roster for name, roster in rosters.items() if roster.collection.lock}
    others = {name: roster for name, roster in rosters.items() if name not in locks}
    mirrored = [
        (name, mirror(store, reporter, tasks[name], roster, is_preview=scope.is_preview))
        for name, roster in locks.items()
    ]
    for name, settled in (*_read_members(project, store, scope, tasks, others), *mirrored):
        claims[name] = settled
        _require_declared_members(draft, tasks[name], settled)
        draft.left_out |= settled.left_out
        _report(reporter, tasks[name], rosters[name], settled)
    share_out(draft, project.lock, claims)


def _plan_tasks(
    draft: Draft,
    project: Project,
    store: Store,
    settings: Settings,
    scope: Scope,
    stale: Container[str],
) -> tuple[dict[str, Task], dict[str, Question]]:
    """Each collection's task, and a question for those whose source must be asked."""
    tasks, questions = {}, {}
    for name, declared in sorted(project.manifest.collections.items()):
        locked = project.lock_file.collections.get(name)
        try:
            source = declared.source.complete(locked.source if locked else None, settings)
        except UsageError as error:
            draft.errors.append(error.about(name))
            continue
        tasks[name], to_read = plan_task(
            project, name, declared._replace(source=source), scope, stale
        )
        if to_read:
            questions[name] = Question(
                name, to_read, pinned=_current_pin(store, tasks[name], locked)
            )
    return tasks, questions


def _find_untrusted(
    project: Project, names: Iterable[str], trust: Trust
) -> dict[str, Roster | SkillsyncError]:
    """A place that is new to the lock is not even searched."""
    refused: dict[str, Roster | SkillsyncError] = {}
    for name in names:
        source = project.manifest.collections[name].source
        locked = project.lock_file.collections.get(name)
        if not (locked and locked.source == source) and (error := trust.check_source(source)):
            refused[name] = error
    return refused


def _current_pin(store: Store, task: Task, locked: Collection | None) -> Version | None:
    """The collection's pin. It has no time of its own, but is no older than its members."""
    if not (locked and task.collection.source.matches(locked.source)):
        return None
    if not task.collection.follows_the_same(locked):
        return locked.version
    times = (x.published for x in task.old.values() if not x.listed_at)
    aged = (time for time in times if not store.policies.must_wait(locked.source, time))
    return locked.version._replace(published=max(aged, default=""))


def _keep_as_locked(draft: Draft, project: Project, task: Task, error: SkillsyncError) -> Claims:
    draft.errors.append(error.about(task.name))
    if locked := project.lock_file.collections.get(task.name):
        draft.collections[task.name] = locked
    members = members_of(task.name, project.lock)
    return Claims({name: x for name, x in members.items() if fold(name) not in task.taken})


def _read_members(
    project: Project,
    store: Store,
    scope: Scope,
    tasks: Mapping[str, Task],
    rosters: Mapping[str, Roster],
) -> Iterator[tuple[str, Claims]]:
    """Of all the collections in one batch, so that their sources are read side by side."""
    unclaimed = unclaimed_entries(project)
    adopting = {name: with_adopted(tasks[name], rosters[name], unclaimed) for name in rosters}
    candidates = {
        name: {f"{name}/{x.member.path}": x for x in find_candidates(adopting[name], roster)}
        for name, roster in rosters.items()
    }
    wants, old, chosen = {}, {}, {}
    for name, roster in rosters.items():
        for key, candidate in candidates[name].items():
            store.policies.introduce_member(candidate.name, name, candidate.member.want.source)
            if candidate.needs_reading:
                wants[key] = candidate.member.want
            if candidate.old:
                old[key] = candidate.old
            if roster.version.revision:
                chosen[key] = roster.version
    results = try_wants(store, wants, old, chosen=chosen, is_preview=scope.is_preview)
    for name, roster in rosters.items():
        answered = ((candidate, results.get(key)) for key, candidate in candidates[name].items())
        claims = settle(adopting[name], roster, answered)
        claims.entries = dict(_younger_members(store, tasks[name], roster)) | claims.entries
        yield name, claims


def _younger_members(store: Store, task: Task, roster: Roster) -> Iterator[tuple[str, Entry]]:
    """The members that are younger than what `min-age` had read, which may lack them."""
    read_at = roster.version.published
    for name, entry in task.old.items():
        is_young = store.policies.must_wait(entry.source, entry.published)
        if is_young and name not in task.stale and read_at and read_at < entry.published:
            yield name, entry


def _require_declared_members(draft: Draft, task: Task, claims: Claims) -> None:
    """A member with an entry of its own is not taken away, as a skill with a source is not."""
    failed = {name for error in claims.errors for name in error.skills}
    for name in sorted(task.declared - claims.entries.keys() - failed):
        if name in task.old and name not in task.stale:
            claims.entries[name] = task.old[name]
            withdrawn_by = task.name if task.collection.lock else ""
            draft.gone.append(Gone(name, task.old[name].source, withdrawn_by=withdrawn_by))
        else:
            error = NotFoundError(
                f"the collection {task.name} has no such member",
                details=filter(None, [claims.left_out.pop(name, "")]),
                hint="check its name and the patterns; `skillsync update` finds new members",
            )
            claims.errors.append(error.about(name))
            if name in task.old:
                claims.entries[name] = task.old[name]


def _report(reporter: Reporter, task: Task, roster: Roster, claims: Claims) -> None:
    for remark in roster.remarks:
        reporter.note(f"{task.name}: {remark}")
    names = [task.collection.names_of(listed_name(x), x.want.source) for x in roster.members]
    offered = {name for each in names for name in each}
    # An excluded name may simply be gone. An excluded path may have moved, and come in again.
    include, exclude = task.collection.patterns
    for key, patterns in (("include", include), ("exclude", {x for x in exclude if "/" in x})):
        if idle := find_unmatched(patterns, offered):
            reporter.warn(f"{task.name}: no skill matches {some(idle)} of its `{key}`")

    left_out = sorted(claims.left_out)
    for name in left_out[:_MOST_WARNINGS]:
        fate = "keeps its pin" if name in claims.entries else "is left out"
        reporter.warn(f"{task.name}: {name} {fate}: {claims.left_out[name]}")
    if more := left_out[_MOST_WARNINGS:]:
        reporter.warn(f"{task.name}: so too {count(len(more), 'more skill')}: {some(more)}")
        for name in more:
            reporter.trace(f"{task.name}: {name}: {claims.left_out[name]}")
