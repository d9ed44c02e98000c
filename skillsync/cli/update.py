"""`update` and `outdated`. Scripts depend on the keys of their JSON."""

from typing import Annotated, Any

from skillsync.cli import options
from skillsync.cli.changes import show_changes
from skillsync.cli.console import console
from skillsync.cli.context import Context, Exit
from skillsync.cli.offer import offer_siblings
from skillsync.cli.options import declared_names, settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.cli.project import is_in_git
from skillsync.commands import update as command
from skillsync.commands.update import Updated
from skillsync.errors import Failures, SkillsyncError, first_lines, plural, short_list
from skillsync.escape import command_line
from skillsync.resolve.model import Missing, Waiting
from skillsync.review.as_json import collection_change_json, entry_json, finding_json, review_json
from skillsync.review.model import SkillChange
from skillsync.review.text import summary_lines
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.workspace import Workspace


def update(
    context: Context,
    names: options.Names = None,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Hold a skill or collection back; repeatable.",
            complete=declared_names,
        ),
    ] = None,
    prune: Annotated[bool, Option("--prune", help="Undeclare what is gone upstream.")] = False,
    keep_going: options.KeepGoing = False,
    dry_run: options.DryRun = False,
    diff: options.Diff = False,
    force: options.Force = False,
    as_json: options.Json = False,
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """A skill that has moved is followed. One that is gone keeps its pin. A collection gains and
    loses members. A held skill moves only if you name it, which ends the hold.

    Examples:
      skillsync update
      skillsync update report-writer --dry-run --diff
      skillsync update --keep-going --exclude pdf
    """
    options.check_preview(dry_run=dry_run, diff=diff)
    failures = Failures(keep_going=keep_going, final_hint="`--keep-going` updates the rest")
    workspace = workspace_of(context)
    settings = settings_of(context, endpoint).with_policy(policy, ignores_age=ignore_age)
    result = command.update(
        workspace,
        settings,
        console,
        RegistryFlags(project=project, location=location),
        command.UpdateOptions(names or (), exclude or (), prune),
        failures,
        force=force,
        dry_run=dry_run,
        diffs=diff,
    )
    if as_json:
        console.json(update_json(result, failures, with_review=diff))
    else:
        show_changes(result.review, in_full=diff)
        for line in first_lines([waiting.message for waiting in result.waiting], 8):
            console.note(line)
        if result.held:
            console.note(
                f"left {short_list(result.held)} on hold; `skillsync update NAME` ends the hold"
            )
        console.status(_summary(result, failures, workspace, dry_run=dry_run))
    failures.raise_saved()
    if not (as_json or dry_run):
        offer_siblings(workspace, settings, result.remedies)


def outdated(
    context: Context,
    names: options.Names = None,
    check: Annotated[bool, Option("--check", help="Exit 1 if a pin would move.")] = False,
    as_json: options.Json = False,
    policy: options.Policy = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Examples:
    skillsync outdated
    skillsync outdated --check --json
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint).with_policy(policy)
    failures = Failures(keep_going=True)
    result = command.outdated(workspace, settings, console, names or (), failures)
    changes = result.review.skills
    if as_json:
        console.json(outdated_json(result, failures))
    else:
        for line in summary_lines(changes):
            console.result(*line)
        for text, _ in summary_lines(result.missed):
            console.result(f"{text}  (held)")
        for waiting in result.waiting:
            console.result(f"  {waiting.message}")
        for notice in result.notices:
            console.note(notice.message)
        if changes:
            run = command_line("skillsync update", *(names or ()))
            console.status(f"{plural(len(changes), 'skill')} would move. Run `{run}`.")
        else:
            has_exceptions = failures.saved or result.gone or result.waiting or result.missed
            which = "other pin" if has_exceptions else "pin"
            console.status(f"Every {which} is up to date.")
    failures.raise_saved()
    if check and changes:
        raise Exit(1)


def update_json(result: Updated, failures: Failures, *, with_review: bool) -> dict[str, Any]:
    skills = [
        {
            "name": change.name,
            "status": change.status,
            "old": entry_json(change.old),
            "new": entry_json(change.new),
            "findings": [finding_json(finding) for finding in change.findings],
        }
        for change in result.review.skills
    ]
    return {
        **_shared_json(skills, result, failures),
        "pruned": [_gone_json(gone) for gone in result.pruned],
        "review": review_json(result.review) if with_review else None,
    }


def outdated_json(result: Updated, failures: Failures) -> dict[str, Any]:
    skills = [_outdated_json(change) for change in result.review.skills]
    notices = [
        {
            "kind": notice.kind,
            "source": notice.origin,
            "names": notice.names,
            "tag": notice.tag or None,
            "message": notice.message,
        }
        for notice in result.notices
    ]
    held = [_outdated_json(change) for change in result.missed]
    return {**_shared_json(skills, result, failures), "notices": notices, "held": held}


def _outdated_json(change: SkillChange) -> dict[str, Any]:
    return {
        "name": change.name,
        "status": change.status,
        "locked": entry_json(change.old),
        "available": entry_json(change.new),
    }


def _shared_json(
    skills: list[dict[str, Any]], result: Updated, failures: Failures
) -> dict[str, Any]:
    return {
        "count": len(skills),
        "skills": skills,
        "collections": [collection_change_json(change) for change in result.review.collections],
        "gone": [_gone_json(gone) for gone in result.gone],
        "waiting": [_waiting_json(waiting) for waiting in result.waiting],
        "failed": [
            _failure_json(*failure)
            for failure in sorted(failures.saved, key=lambda failure: failure[0])
        ],
    }


def _gone_json(gone: Missing) -> dict[str, Any]:
    if gone.is_collection:
        kind = "collection"
    elif gone.is_ambiguous:
        kind = "ambiguous"
    else:
        kind = "skill"
    likely = []
    for member in gone.likely:
        likely.append({"name": member.name or member.path, "source": str(member.request.source)})
    return {"name": gone.name, "kind": kind, "source": str(gone.source), "likely": likely}


def _waiting_json(waiting: Waiting) -> dict[str, Any]:
    version = waiting.version
    return {
        "name": waiting.name,
        "revision": version.revision,
        "tag": version.tag or None,
        "published": version.published,
        "until": waiting.until,
    }


def _failure_json(name: str, error: SkillsyncError) -> dict[str, Any]:
    return {"name": name, "message": error.message, "exitCode": error.exit_code}


def _summary(result: Updated, failures: Failures, workspace: Workspace, *, dry_run: bool) -> str:
    changes = result.review.skills
    if not (changes or result.pruned):
        is_complete = not (failures.saved or result.gone or result.waiting or result.held)
        return (
            f"Up to date: {plural(result.considered, 'skill')}." if is_complete else "No pin moved."
        )
    removed = sum(change.new is None for change in changes)
    done = f"{len(changes) - removed:,} of {plural(len(result.lock.skills), 'skill')}"
    if removed:
        done += f", {'remove' if dry_run else 'removed'} {removed:,}"
    if collections := [gone.name for gone in result.pruned if gone.is_collection]:
        done += f", no longer following {short_list(collections)}"
    if dry_run:
        return f"Would update {done}."
    if is_in_git(workspace):
        return f"Updated {done}. Review with `skillsync diff`."
    return f"Updated {done}. Next time, `skillsync update --dry-run --diff` reviews first."
