"""`update` and `outdated`."""

from typing import Annotated, Any, Literal

from typer import Argument, Context, Exit, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import declared_names, settings_of, workspace_of
from skillsync.cli.project import show_lock_changes
from skillsync.commands import lock as locking
from skillsync.commands import update as command
from skillsync.commands.update import Moves
from skillsync.errors import Failures, SkillsyncError, count, first_lines, some
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.resolve.draft import Gone
from skillsync.resolve.waiting import Waiting
from skillsync.review.as_json import collection_change_json, entry_json, finding_json, review_json
from skillsync.review.model import Review
from skillsync.review.text import long_form, short_forms
from skillsync.sources.registry.tables import RegistryFlags

# JOINED cli.changes:
# How `add` and `update` show what they changed, or would.


def show_changes(review: Review, *, in_full: bool) -> None:
    """The full review was asked for, so `-q` does not silence it."""
    if in_full:
        for line in long_form(review):
            console.result(*line)
    else:
        for line in short_forms(review.skills):
            console.status(*line)


# JOINED cli.update_json:
# The results of `update` and `outdated` as data. Scripts depend on these keys.


def update_json(moves: Moves, failures: Failures, *, with_review: bool) -> dict[str, Any]:
    skills = [
        {
            "name": change.name,
            "status": change.status,
            "old": entry_json(change.old),
            "new": entry_json(change.new),
            "findings": [finding_json(finding) for finding in change.findings],
        }
        for change in moves.review.skills
    ]
    return {
        **_shared_json(skills, moves, failures),
        "pruned": [_gone_json(gone) for gone in moves.pruned],
        "review": review_json(moves.review) if with_review else None,
    }


def outdated_json(moves: Moves, failures: Failures) -> dict[str, Any]:
    skills = [
        {
            "name": x.name,
            "status": x.status,
            "locked": entry_json(x.old),
            "available": entry_json(x.new),
        }
        for x in moves.review.skills
    ]
    notices = [
        {
            "kind": x.kind,
            "source": x.origin,
            "names": x.names,
            "tag": x.tag or None,
            "message": x.message,
        }
        for x in moves.news
    ]
    return {**_shared_json(skills, moves, failures), "notices": notices}


def _shared_json(skills: list[dict[str, Any]], moves: Moves, failures: Failures) -> dict[str, Any]:
    return {
        "count": len(skills),
        "skills": skills,
        "collections": [collection_change_json(change) for change in moves.review.collections],
        "gone": [_gone_json(gone) for gone in moves.gone],
        "waiting": [_waiting_json(waiting) for waiting in moves.waiting],
        "failed": [
            _failure_json(*failure) for failure in sorted(failures.saved, key=lambda x: x[0])
        ],
    }


def _gone_json(gone: Gone) -> dict[str, Any]:
    if gone.is_collection:
        kind = "collection"
    elif gone.is_ambiguous:
        kind = "ambiguous"
    else:
        kind = "skill"
    likely = [{"name": x.name or x.path, "source": str(x.want.source)} for x in gone.likely]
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


Names = Annotated[
    list[str] | None,
    Argument(metavar="[NAME]...", show_default=False, autocompletion=declared_names),
]


def update(
    context: Context,
    names: Names = None,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Hold a skill or collection back; repeatable.",
            autocompletion=declared_names,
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
    """Move pins to what the manifest asks for today, and install.

    A skill that has moved is followed. One that is gone keeps its pin. A collection gains and
    loses members.

    \b
    Examples:
      skillsync update
      skillsync update report-writer --dry-run --diff
      skillsync update --keep-going --exclude pdf
    """
    options.check_preview(dry_run=dry_run, diff=diff)
    failures = Failures(keep_going=keep_going, advice="`--keep-going` updates the rest")
    moves = command.update(
        workspace_of(context),
        settings_of(context, endpoint).with_policy(policy, ignores_age=ignore_age),
        console,
        RegistryFlags(project=project, location=location),
        command.Request(names or (), exclude or (), prune),
        failures,
        force=force,
        dry_run=dry_run,
        diffs=diff,
    )
    if as_json:
        console.json(update_json(moves, failures, with_review=diff))
    else:
        show_changes(moves.review, in_full=diff)
        for line in first_lines([waiting.message for waiting in moves.waiting], 8):
            console.note(line)
        console.status(_summary(moves, failures, dry_run=dry_run))
    failures.raise_saved()


def outdated(
    context: Context,
    names: Names = None,
    check: Annotated[bool, Option("--check", help="Exit 1 if a pin would move.")] = False,
    as_json: options.Json = False,
    policy: options.Policy = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Show what `update` would move, and what else is new upstream.

    \b
    Examples:
      skillsync outdated
      skillsync outdated --check --json
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint).with_policy(policy)
    failures = Failures(keep_going=True)
    moves = command.outdated(workspace, settings, console, names or (), failures)
    changes = moves.review.skills
    if as_json:
        console.json(outdated_json(moves, failures))
    else:
        for line in short_forms(changes):
            console.result(*line)
        for waiting in moves.waiting:
            console.result(f"  {waiting.message}")
        for news in moves.news:
            console.note(news.message)
        if changes:
            console.status(f"{count(len(changes), 'skill')} would move. Run `skillsync update`.")
        else:
            which = "other pin" if failures.saved or moves.gone or moves.waiting else "pin"
            console.status(f"Every {which} is up to date.")
    failures.raise_saved()
    if check and changes:
        raise Exit(1)


def _summary(moves: command.Moves, failures: Failures, *, dry_run: bool) -> str:
    changes = moves.review.skills
    if not (changes or moves.pruned):
        is_complete = not (failures.saved or moves.gone or moves.waiting)
        return (
            f"Up to date: {count(moves.considered, 'skill')}." if is_complete else "No pin moved."
        )
    removed = sum(change.new is None for change in changes)
    done = f"{len(changes) - removed:,} of {count(len(moves.lock.skills), 'skill')}"
    if removed:
        done += f", {'remove' if dry_run else 'removed'} {removed:,}"
    if collections := [gone.name for gone in moves.pruned if gone.is_collection]:
        done += f", no longer following {some(collections)}"
    return f"Would update {done}." if dry_run else f"Updated {done}. Review with `skillsync diff`."


# JOINED cli.lock:
# `lock`.


def lock(
    context: Context,
    check: Annotated[bool, Option("--check", help="Only exit 1 if the lock is stale.")] = False,
    keep: Annotated[
        Literal["ours", "theirs"] | None,
        Option(help="After a merge, the side to take where the two pin a skill differently."),
    ] = None,
    offline: options.Offline = False,
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Write the lock without installing; repair merge conflicts in it.

    \b
    Examples:
      skillsync lock
      skillsync lock --check
      skillsync lock --keep theirs
    """
    workspace = workspace_of(context)
    flags = RegistryFlags(project=project, location=location)
    settings = settings_of(context, endpoint, offline=offline)
    settings = settings.with_policy(policy, ignores_age=ignore_age)
    if check:
        locking.check_lock(workspace, settings, console, flags)
        console.status(f"{LOCK_FILE} is up to date.")
        return
    locked = locking.lock(workspace, settings, console, flags, keep)
    show_lock_changes(locked.before, locked.after)
    verb = "Merged both sides and locked" if locked.was_merged else "Locked"
    console.status(f"{verb} {count(len(locked.after), 'skill')}.")
