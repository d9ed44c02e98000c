"""`diff` and `export`: reports on the lock."""

from dataclasses import replace
from typing import Annotated, Literal

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context, Exit
from skillsync.cli.options import declared_names, settings_of, workspace_of
from skillsync.cli.parser import Argument, Option
from skillsync.commands import reports as command
from skillsync.errors import UsageError, short_list
from skillsync.review.as_json import review_json
from skillsync.review.edits import CopyState
from skillsync.review.markdown import COMMENT_LIMIT, MIN_MARKDOWN_LIMIT, fits, render_markdown
from skillsync.review.model import Level, passes
from skillsync.review.summary import approve_command
from skillsync.review.text import render_text
from skillsync.workspace.project import load_project

_NO_EDITS = {
    "missing": "missing",
    "stale": "a copy of a version that the lock does not pin",
    "incomplete": "without files that git ignores",
    "unwanted": "disabled, or no longer locked for its target",
}


def diff(
    context: Context,
    base: Annotated[str | None, Argument(metavar="[BASE]")] = None,
    edits: Annotated[
        bool, Option("--edits", help="Show the hand edits in the installed copies instead.")
    ] = False,
    format: Annotated[
        Literal["text", "markdown", "json", "html", "sarif"], Option(help="How to print it.")
    ] = "text",
    fail_on: Annotated[
        Level | None, Option(help="Exit 1 on a finding of this level or above.")
    ] = None,
    strict: Annotated[
        bool,
        Option(
            "--strict",
            help="Exit 1 if a change cannot be read; apply --fail-on to unlocked skills too.",
        ),
    ] = False,
    stat: Annotated[bool, Option("--stat", help="Count changed lines; leave diffs out.")] = False,
    skill: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Only this skill or collection; repeatable.",
            complete=declared_names,
        ),
    ] = None,
    max_bytes: Annotated[
        int | None,
        Option(
            min=MIN_MARKDOWN_LIMIT,
            metavar="N",
            help="The most Markdown to print. The default is 65000.",
        ),
    ] = None,
    as_json: options.Json = False,
    offline: options.Offline = False,
    policy: options.Policy = None,
    endpoint: options.Endpoint = None,
) -> None:
    """It compares the lock with BASE, which is a git ref or another lock file, and by default HEAD.
    `BASE...` means the merge base of BASE and HEAD. Findings are prompts for a reviewer, not a
    malware verdict.

    With --edits it compares the installed copies with the lock, and needs no git repository.

    Examples:
      skillsync diff
      skillsync diff --stat
      skillsync diff --edits --skill pdf
      skillsync diff --format html > review.html
      skillsync diff origin/main... --format markdown --strict --fail-on high
    """
    if as_json:
        format = "json"
    if max_bytes is not None and format != "markdown":
        raise UsageError("--max-bytes goes with --format markdown")
    if edits and base is not None:
        raise UsageError("--edits compares with the lock, and takes no BASE", hint="drop one")
    workspace = workspace_of(context)
    settings = settings_of(context, endpoint, offline=offline).with_policy(policy)
    more_json, whole_review = {}, ""
    if edits:
        review, copies = command.diff_edits(workspace, settings, console, skill or ())
        _note_other_differences(copies)
        more_json["copies"] = [_copy_json(copy) for copy in copies]
        whole_review = console.for_this_project("the output of `skillsync diff --edits`")
    else:
        base = "HEAD" if base is None else base
        review = command.diff(workspace, settings, console, base, skill or ())

    review, is_cut = replace(review, project_flags=console.flags_for("approve")), False
    if format == "json":
        console.json(review_json(review, stat=stat) | more_json)
    elif format == "html":
        from skillsync.review.page import render_page

        console.markdown(render_page(review, stat=stat))
    elif format == "sarif":
        from skillsync.review.locations import Locations
        from skillsync.review.sarif import review_sarif

        locations = Locations(review, load_project(workspace), settings, console)
        console.json(review_sarif(review, locations))
    elif edits and review.is_empty:
        console.result("No installed skill is edited.")
    elif format == "markdown":
        limit = max_bytes or COMMENT_LIMIT
        console.markdown(render_markdown(review, limit, stat=stat, full_review_link=whole_review))
        is_cut = not fits(review, limit, stat=stat)
    else:
        for line in render_text(review, stat=stat):
            console.result(*line)
    if not passes(review, fail_on, console, strict=strict, is_cut=is_cut):
        blocking = review.blocking(fail_on, strict=strict) if fail_on else []
        # The console adds the project's flags to a hint.
        if approve := approve_command(replace(review, project_flags=""), blocking):
            console.to_stderr(f"hint: when you have read the change, run `{approve}`", "cyan")
        raise Exit(1)


def _note_other_differences(copies: list[CopyState]) -> None:
    for state, words in _NO_EDITS.items():
        if labels := [copy.label for copy in copies if copy.state == state]:
            console.note(f"{words}, so not an edit: {short_list(labels, 10)}")


def _copy_json(copy: CopyState) -> dict[str, str]:
    return {"skill": copy.skill, "path": copy.label, "state": copy.state}


def export(
    context: Context,
    format: Annotated[
        Literal["cyclonedx", "notices"],
        Option(help="A bill of materials, or each skill's licence text."),
    ],
    offline: options.Offline = False,
    endpoint: options.Endpoint = None,
) -> None:
    """Examples:
    skillsync export --format notices > THIRD-PARTY-SKILLS.txt
    skillsync export --format cyclonedx > skills.cdx.json
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint, offline=offline)
    if format == "cyclonedx":
        console.json(command.export_cyclonedx(workspace, settings, console))
        return
    for line in command.export_notices(workspace, settings, console):
        console.result(line)
