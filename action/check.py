"""The `check` step, for `command: verify` and `install`. Given a change, it also reviews that."""

import subprocess
import sys
from pathlib import Path

from skillsync.cli.console import console
from skillsync.commands.reports import diff
from skillsync.errors import SkillsyncError, SourceError, UsageError
from skillsync.formats.approvals import APPROVALS_FILE
from skillsync.review.markup import code_span
from skillsync.review.model import LEVELS, Level, passes
from skillsync.review.summary import approve_command
from skillsync.workspace.workspace import Workspace

from commit import read_header
from origin import Origin
from privacy import redact_private_skills
from publish import publish
from retries import Retries
from runner import (
    Change,
    annotate,
    append_to,
    get_input,
    policy_file,
    project_root,
    read_change,
    read_settings,
    report_error,
    set_file_output,
    set_output,
)

# The `fail-on` input. `prepare` has refused any other value.
FAIL_ON: dict[str, Level | None] = {"never": None, **{level: level for level in LEVELS}}

NO_REVIEW = "### Skills\n\n**The review could not be made.** The job's log says why.\n"
CHECK_FAILED = "\n**The skills did not pass the check.** The job's log says why.\n"

_MAX_COMMAND = 6_000  # characters


def check() -> int:
    """Review the pull request, then check the skills, even if the review failed.

    If both fail, the step exits with the check's code.
    """
    root, change = project_root(), read_change()
    if change is None:
        return _check_skills(root, None)
    base, workspace, settings = None, Workspace(root), read_settings()
    try:
        origin = Origin(root, settings, Retries(), "the token needs `contents: read`")
        base = _find_base(origin, change)
        # Review before `install` changes the checkout, so that only the pull request is shown.
        unresolved_folder = Path(get_input("working-directory")).absolute()
        whole = diff(workspace, settings, console, base, base_folder=unresolved_folder)
        review = redact_private_skills(whole, workspace, settings, base, "HEAD")
    except (SkillsyncError, OSError) as error:
        check_code = _check_skills(root, base)
        page = NO_REVIEW + (CHECK_FAILED if check_code else "")
        append_to("GITHUB_STEP_SUMMARY", page)
        _set_comment_outputs(page, is_worth_posting=True)
        review_code = report_error(error)
        return check_code or review_code
    check_code = _check_skills(root, base)
    # Text that is withheld from a public page needs an approval like any other.
    level, strict = FAIL_ON[get_input("fail-on")], get_input("strict") == "true"
    blocking = whole.blocking(level, strict=strict) if level else []
    command = approve_command(whole, blocking, change.since)
    footer = f"\n**Not approved:** {_ask_for_approval(command)}.\n" if command else ""
    published = publish(review, footer + (CHECK_FAILED if check_code else ""), change.since)
    is_worth_posting = bool(check_code) or not review.is_empty
    _set_comment_outputs(published.comment, is_worth_posting=is_worth_posting)

    try:
        is_passed = passes(review, level, console, strict=strict, is_cut=not published.is_complete)
    except SkillsyncError as error:
        review_code = report_error(error)
        return check_code or review_code
    if is_passed and not blocking:
        return check_code
    unapprovable = f"a finding is {level} or above; see the job summary"
    annotate("error", _ask_for_approval(command) if command else unapprovable)
    return check_code or 1


def _check_skills(root: Path, base: str | None) -> int:
    """Run `install --locked`, `verify` or both, as the inputs ask. Return the exit code."""
    installs = get_input("command") == "install"
    if installs:
        exit_code = _run_skillsync(root, "install", "--locked")
        if exit_code:
            return exit_code
    flags = ["--strict"] if get_input("strict") == "true" else []
    if get_input("remote") == "true":
        flags.append("--remote")
        if base:
            flags += ["--since", base]
    if installs and not flags:
        return 0
    return _run_skillsync(root, "verify", *flags)


def _ask_for_approval(command: str) -> str:
    folder = Path(get_input("working-directory")).as_posix()
    place = "" if folder == "." else f" in {code_span(folder)}"
    return (
        f"a finding is {get_input('fail-on')} or above. Once you have read the review, "
        f"run {code_span(command, _MAX_COMMAND)}{place} on the pull request's branch, "
        f"and push {APPROVALS_FILE}"
    )


def _find_base(git: Origin, change: Change) -> str:
    """Return the commit that differs from the checkout by the change, and by nothing else."""
    header = read_header(git, "HEAD")
    parents = [line.removeprefix("parent ") for line in header if line.startswith("parent ")]
    if change.number is None:
        if git.try_run("merge-base", "--is-ancestor", change.head, "HEAD") is None:
            raise UsageError(
                "the checkout does not hold the merge group's commit",
                hint="leave the `ref` of actions/checkout unset",
            )
        return _fetched(git, change.base, depth=0)
    if parents[1:] == [change.head]:
        # HEAD is GitHub's test merge. Use its first parent, as the event's base may be older.
        return _fetched(git, parents[0], depth=2)
    if git.try_run("merge-base", "--is-ancestor", change.head, "HEAD") is None:
        # This happens under pull_request_target, where a review would find nothing and pass.
        raise UsageError(
            "the checkout does not hold the pull request's last commit",
            hint="run on `pull_request`, and leave the `ref` of actions/checkout unset",
        )
    if merge_base := git.try_run("merge-base", change.base, "HEAD"):
        return merge_base.decode().strip()
    raise UsageError(
        "the checkout is too shallow to show where the pull request's branch began",
        hint="give actions/checkout `fetch-depth: 0`, or leave its `ref` unset",
    )


def _fetched(git: Origin, base: str, *, depth: int) -> str:
    """Fetch the base if it is missing. A checkout of that `depth` would have had it."""
    if git.try_run("cat-file", "-e", base) is None:
        try:
            git.contact(
                "fetch", "--no-tags", "--no-recurse-submodules", "--depth=1", "origin", base
            )
        except SourceError as error:
            raise UsageError(
                "the change's base is not in the checkout, and could not be fetched",
                details=[*error.details, *filter(None, [error.hint])],
                hint=f"give actions/checkout `fetch-depth: {depth}`",
            ) from None
    return base


def _set_comment_outputs(page: str, *, is_worth_posting: bool) -> None:
    """The `comment` step always updates its old comment, but posts one only if it is worth it."""
    set_file_output("review", page)
    set_output("has-changes", "true" if is_worth_posting else "false")


def _run_skillsync(root: Path, *args: str) -> int:
    command = [sys.executable, "-I", "-X", "utf8", "-m", "skillsync", "-C", str(root), *args]
    if policy := policy_file():
        command += ["--policy", policy]
    return subprocess.call(command)
