"""`update` and `outdated`."""

from typing import Annotated

from typer import Argument, Context, Exit, Option

from skillsync.cli import options
from skillsync.cli.changes import show_changes
from skillsync.cli.completion import declared_names
from skillsync.cli.console import console
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.update_json import outdated_json, update_json
from skillsync.commands import update as command
from skillsync.errors import Failures, count, first_lines, some
from skillsync.review.text import short_forms
from skillsync.sources.registry.tables import RegistryFlags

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
