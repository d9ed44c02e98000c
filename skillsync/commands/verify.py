"""`verify`. Without `remote`, it loads no client and needs no cache."""

from collections.abc import Iterator
from dataclasses import dataclass

from skillsync.commands.policy import check_policies
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import find_contradictions
from skillsync.formats.lockfile import NO_LOCK, LockFile
from skillsync.install.audit import Problem, verify_disk
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Verification:
    skills: int
    pins_proved: int
    problems: list[Problem]  # differences
    errors: list[SkillsyncError]  # false or forbidden pins, and pins that could not be proved


def verify(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    *,
    strict: bool = False,
    remote: bool = False,
    since: str | None = None,
) -> Verification:
    project = load_project(workspace)
    found = list(verify_disk(project, settings, reporter, strict=strict))
    found += check_policies(project, settings, reporter, remote=remote)
    to_prove = NO_LOCK
    if remote:
        to_prove = _changed_since(project, since, settings, reporter)
        found += _prove(project, to_prove, settings, reporter)
    else:
        found += find_contradictions(project.lock).values()

    problems = [item for item in found if isinstance(item, Problem)]
    # The copy in each target, and the source, can all show the same fault.
    errors = {str(item): item for item in found if isinstance(item, SkillsyncError)}
    in_order = sorted(errors.values(), key=lambda error: error.skills)
    return Verification(len(project.lock), len(to_prove.skills), problems, in_order)


def _changed_since(
    project: Project, since: str | None, settings: Settings, reporter: Reporter
) -> LockFile:
    from skillsync.review.base import read_base

    lock = project.lock_file
    if since is None:
        return lock
    old = read_base(project.workspace, since, settings, reporter).lock_file
    return lock._replace(
        skills={name: x for name, x in lock.skills.items() if old.skills.get(name) != x},
        collections={n: x for n, x in lock.collections.items() if old.collections.get(n) != x},
    )


def _prove(
    project: Project, changed: LockFile, settings: Settings, reporter: Reporter
) -> Iterator[SkillsyncError]:
    from skillsync.commands.session import open_session
    from skillsync.resolve.following.proof import prove_members
    from skillsync.store.store import find_false_requests, prove_pins

    members = {
        name: entry
        for name, entry in project.lock.items()
        if entry.collection and (name in changed.skills or entry.collection in changed.collections)
    }
    owners = {*changed.collections, *(entry.collection for entry in members.values())}
    collections = {name: x for name, x in project.lock_file.collections.items() if name in owners}
    with open_session(project.workspace, settings, reporter, writes=False) as session:
        sources = session.store.sources
        yield from prove_pins(session.store, changed.skills)
        others = project.lock_file.without(changed.skills).skills
        yield from find_false_requests(sources, others).values()
        yield from prove_members(session.store, reporter, collections, members)
