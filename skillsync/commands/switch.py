"""`disable`, `enable` and `deny`. Switching off moves no pin, so it needs no source."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from skillsync.commands.changeset import apply_changeset, build_changeset
from skillsync.commands.only_named import build_changeset_for
from skillsync.commands.session import (
    Session,
    find_declared,
    find_locked,
    find_skills,
    open_session,
)
from skillsync.commands.warnings import warn_of_results
from skillsync.errors import (
    Failures,
    PolicyError,
    SkillsyncError,
    UsageError,
    raise_together,
    short_list,
)
from skillsync.escape import command_line
from skillsync.formats.deny import DenyList, DenyRule, address_to_deny
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.manifest_edit import add_deny_rule
from skillsync.formats.names import SKILL, Named
from skillsync.formats.policy import Deny
from skillsync.install.ownership import plan_changes
from skillsync.install.plan import Outcome, Step
from skillsync.policy import load_policy
from skillsync.reporter import Reporter
from skillsync.resolve.model import Requirement, Scope, Unchanged
from skillsync.resolve.resolver import resolve
from skillsync.settings import Settings
from skillsync.workspace.declare import switch
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace


class Denied(NamedTuple):
    outcome: Outcome
    rules: Sequence[DenyRule]  # those that it wrote


def disable(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    words: Sequence[str],
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """A collection's key holds for its future members too."""
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        before = load_project(workspace)
        project = switch(before, find_declared(before, words), enabled=False)
        skills = find_skills(before, words, before.lock)
        if unlocked := sorted(skills - before.lock.keys()):
            reporter.note(f"{short_list(unlocked)}: not locked yet; run `skillsync install`")
        return _keep_pins(session, project, skills, "disable", force=force, dry_run=dry_run)


def enable(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    words: Sequence[str],
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """It locks them as `install` would, since a folder or a patch may have changed meanwhile."""
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        before = load_project(workspace)
        named = find_declared(before, words)
        project = switch(before, named, enabled=True)
        _refuse_what_stays_off(session, project, words)
        resolution = resolve(project, Scope(), session.policy, session.store).only(named)
        warn_of_results(session, resolution, Failures())

        def plan_steps(lock: Lock) -> list[Step]:
            skills = find_skills(project, words, lock)
            steps = plan_changes(project, lock, settings, reporter)
            return [step for step in steps if step.name in skills]

        changeset = build_changeset(
            session, resolution, plan_steps, Failures(), command="enable", force=force
        )
        return apply_changeset(session, changeset, dry_run=dry_run)


def deny(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    word: str,
    reason: str,
    *,
    all_versions: bool = False,
    dry_run: bool = False,
) -> Denied:
    if not reason.strip():
        raise UsageError("--reason is empty", hint="say why: everyone who is stopped will read it")
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        before = load_project(workspace)
        entry = before.lock[find_locked(before, word, "deny")]
        rules = _rules_for(entry, reason.strip(), all_versions=all_versions)
        denied = DenyList(rules)
        covered = {name for name, other in before.lock.items() if denied.find(other)}

        own = before.manifest.policy.get(Deny) if before.manifest.policy else None
        rules = [rule for rule in rules if not (own and own.denied.covers(rule))]
        text = before.manifest.text
        for rule in rules:
            text = add_deny_rule(text, rule)
        covered &= before.skill_names
        project = switch(before.with_manifest(text), Named(covered), enabled=False)
        session = session._replace(policy=load_policy(project.manifest, settings, project.root))
        outcome = _keep_pins(session, project, covered, "deny", force=True, dry_run=dry_run)
    return Denied(outcome, rules)


def _rules_for(entry: LockEntry, reason: str, *, all_versions: bool) -> list[DenyRule]:
    """A folder's path means nothing in another project, so its content is denied as well."""
    rules = []
    if all_versions:
        rules.append(DenyRule(source=address_to_deny(entry.source), reason=reason))
    if not all_versions or entry.source.local_path is not None:
        rules.append(DenyRule(content=entry.upstream, reason=reason))
    return rules


def _refuse_what_stays_off(session: Session, project: Project, words: Sequence[str]) -> None:
    policy = session.policy.following(project.lock_file.collections)
    named, names = find_declared(project, words).skills, project.names
    errors: list[SkillsyncError] = []
    for name in sorted(find_skills(project, words, project.lock) & project.lock.keys()):
        entry = project.lock[name]
        if name not in named and project.stays_disabled(name):
            continue
        update = command_line("skillsync update", names.word_for(name, SKILL))
        if error := policy.check_denied(entry.source):
            error.hint = "no version from there can be enabled while that rule stands"
        elif error := policy.check_denied(entry):
            rollback = command_line("skillsync rollback", name)
            error.hint = f"first move its pin: `{update}` takes a fix, and `{rollback}` goes back"
        if error:
            errors.append(error.about(name))
        elif entry.is_withdrawn:
            message = f"the project that {entry.collection} follows has disabled it"
            hint = f"`{update}` brings it back once that project has enabled it"
            errors.append(PolicyError(message, hint=hint).about(name))
    raise_together(errors)


def _keep_pins(
    session: Session, project: Project, names: Set[str], command: str, *, force: bool, dry_run: bool
) -> Outcome:
    pinned = {}
    for name in names & project.lock.keys():
        entry = project.lock[name]
        pinned[name] = Unchanged(Requirement.of(name, entry), entry)
    changeset = build_changeset_for(
        session, project, Named(pinned.keys()), pinned, command=command, force=force
    )
    return apply_changeset(session, changeset, dry_run=dry_run)
