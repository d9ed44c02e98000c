"""`verify`. Without `remote` or a policy, it loads no client and needs no cache."""

from collections.abc import Iterator
from typing import NamedTuple

from skillsync.commands.lock_check import check_project_policy
from skillsync.errors import DeniedError, PolicyError, SkillsyncError, short_list
from skillsync.formats.entry import find_contradictions
from skillsync.formats.lockfile import NO_LOCK, LockFile
from skillsync.install.audit import Problem, verify_disk
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace, find_unfinished_merges


class Verification(NamedTuple):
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
    on_disk = list(verify_disk(project, settings, reporter, strict=strict))
    refusals = check_project_policy(project, settings, reporter, remote=remote)
    refusals += _check_copies_and_approvals(project, settings, reporter)
    denied = {error.skills[0] for error in refusals if isinstance(error, DeniedError)}
    found = [item for item in on_disk if not (isinstance(item, Problem) and item.skill in denied)]
    found += refusals
    found += find_unfinished_merges(workspace)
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


def _check_copies_and_approvals(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[PolicyError]:
    """Find the denied skills that are still installed, and the skills that need an approval."""
    if not (project.has_rules or settings.policy_files):
        return
    from skillsync.commands.unapproved import find_unapproved
    from skillsync.install.denied import find_denied, find_denied_copies
    from skillsync.policy import load_policy

    policy = load_policy(project.manifest, settings, project.root)
    policy = policy.following(project.lock_file.collections)
    yield from find_unapproved(project, policy, settings, reporter)
    if not policy.has_deny_rules:
        return
    editable = {name: project.lock[name] for name in project.editable_folders}
    yield from find_denied(project, editable, policy, settings, reporter).values()
    labels: dict[tuple[str, str], list[str]] = {}
    for step in find_denied_copies(project, project.lock, policy, settings, reporter):
        labels.setdefault((step.name, step.denial), []).append(step.label)
    for (name, denial), copies in labels.items():
        message = f"it is still installed at {short_list(copies)}, and {denial}"
        yield DeniedError(message, hint="`skillsync install` takes it out").about(name)


def _changed_since(
    project: Project, since: str | None, settings: Settings, reporter: Reporter
) -> LockFile:
    from skillsync.review.base import read_base

    # A disabled pin may be gone from its source for good reason. Enabling it changes its entry.
    lock = project.lock_file.without_disabled().without_editable()
    if since is None:
        return lock
    old = read_base(project.workspace, since, settings, reporter).lock_file
    skills = {name: entry for name, entry in lock.skills.items() if old.skills.get(name) != entry}
    collections = {}
    for name, record in lock.collections.items():
        if old.collections.get(name) != record:
            collections[name] = record
    return LockFile(skills, collections, lock.version)


def _prove(
    project: Project, changed: LockFile, settings: Settings, reporter: Reporter
) -> Iterator[SkillsyncError]:
    """Ask the sources about the changed pins, and about the members of changed collections."""
    from skillsync.commands.session import open_session
    from skillsync.resolve.member_proofs import prove_members
    from skillsync.store.store import find_false_requests, prove_pins

    members, collections = {}, dict(changed.collections)
    for name, entry in project.lock.items():
        has_changed = name in changed.skills or entry.collection in changed.collections
        if entry.collection and entry.is_enabled and has_changed:
            members[name] = entry
            if entry.collection in project.lock_file.collections:
                collections[entry.collection] = project.lock_file.collections[entry.collection]

    with open_session(project.workspace, settings, reporter, writes=False) as session:
        yield from prove_pins(session.store, changed.skills)
        others = project.lock_file.without(changed.skills).skills
        yield from find_false_requests(session.store.sources, others).values()
        errors, own_revisions = prove_members(collections, members, session.store)
        yield from errors
    for name, revision in own_revisions.items():
        owner, revision = members[name].collection, members[name].source.short_revision(revision)
        reporter.warn(f"{name}: {owner} offers it at {revision}, but not at its pin")
