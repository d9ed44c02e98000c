"""The `check` step, for `command: verify` and `install`. On a pull request, it also reviews."""

import subprocess
import sys
from pathlib import Path

from skillsync.cli.console import console
from skillsync.commands.reports import diff
from skillsync.errors import SkillsyncError, UsageError
from skillsync.git.command import Git
from skillsync.reporter import Reporter
from skillsync.review.model import LEVELS, Level, Review, passes
from skillsync.workspace.workspace import Workspace

from commit import read_header
from privacy import redact_private_skills
from publish import publish
from runner import (
    PullRequest,
    annotate,
    append_to,
    get_input,
    policy_file,
    project_root,
    pull_request,
    read_settings,
    report_error,
    set_file_output,
    set_output,
)

# The `fail-on` input. `prepare` has refused any other value.
FAIL_ON: dict[str, Level | None] = {"never": None, **{level: level for level in LEVELS}}

NO_REVIEW = "### Skills\n\n**The review could not be made.** The job's log says why.\n"
CHECK_FAILED = "\n**The skills did not pass the check.** The job's log says why.\n"


def check() -> int:
    """Review the pull request, then check the skills, even if the review failed.

    If both fail, the step exits with the check's code.
    """
    root, pull = project_root(), pull_request()
    if pull is None:
        return _check_skills(root, None)
    base, workspace, settings = None, Workspace(root), read_settings()
    try:
        base = _find_base(Git(root, settings, Reporter()), pull)
        # Review before `install` changes the checkout, so that only the pull request is shown.
        unresolved_folder = Path(get_input("working-directory")).absolute()
        review = diff(workspace, settings, console, base, base_folder=unresolved_folder)
        review = redact_private_skills(review, workspace, settings, base, "HEAD")
    except (SkillsyncError, OSError) as error:
        check_code = _check_skills(root, base)
        page = NO_REVIEW + (CHECK_FAILED if check_code else "")
        append_to("GITHUB_STEP_SUMMARY", page)
        _set_comment_outputs(page, is_worth_posting=True)
        review_code = report_error(error)
        return check_code or review_code
    check_code = _check_skills(root, base)
    published = publish(review, CHECK_FAILED if check_code else "")
    _set_comment_outputs(
        published.comment, is_worth_posting=bool(check_code) or not review.is_empty
    )
    review_code = _gate(review, is_cut=not published.is_complete)
    return check_code or review_code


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


def _gate(review: Review, *, is_cut: bool) -> int:
    """Return the exit code that the review's findings call for."""
    level = FAIL_ON[get_input("fail-on")]
    try:
        if passes(review, level, console, strict=get_input("strict") == "true", is_cut=is_cut):
            return 0
    except SkillsyncError as error:
        return report_error(error)
    annotate("error", f"a finding is {level} or above; see the job summary")
    return 1


def _find_base(git: Git, pull: PullRequest) -> str:
    """Return the commit that differs from the checkout by the pull request, and by nothing else."""
    header = read_header(git, "HEAD")
    parents = [line.removeprefix("parent ") for line in header if line.startswith("parent ")]
    if parents[1:] == [pull.head]:
        # HEAD is GitHub's test merge. Use its first parent, as the event's base may be older.
        base = parents[0]
        if git.try_run("cat-file", "-e", base) is None:
            git.try_run(
                "fetch", "--no-tags", "--no-recurse-submodules", "--depth=1", "origin", base
            )
        if git.try_run("cat-file", "-e", base) is None:
            raise UsageError(
                "the pull request's base is not in the checkout, and could not be fetched",
                hint="give actions/checkout `fetch-depth: 2`",
            )
        return base
    if git.try_run("merge-base", "--is-ancestor", pull.head, "HEAD") is None:
        # This happens under pull_request_target, where a review would find nothing and pass.
        raise UsageError(
            "the checkout does not hold the pull request's last commit",
            hint="run on `pull_request`, and leave the `ref` of actions/checkout unset",
        )
    if merge_base := git.try_run("merge-base", pull.base, "HEAD"):
        return merge_base.decode().strip()
    raise UsageError(
        "the checkout is too shallow to show where the pull request's branch began",
        hint="give actions/checkout `fetch-depth: 0`, or leave its `ref` unset",
    )


def _set_comment_outputs(page: str, *, is_worth_posting: bool) -> None:
    """The `comment` step always updates its old comment, but posts one only if it is worth it."""
    set_file_output("review", page)
    set_output("has-changes", "true" if is_worth_posting else "false")


def _run_skillsync(root: Path, *args: str) -> int:
    command = [sys.executable, "-I", "-X", "utf8", "-m", "skillsync", "-C", str(root), *args]
    if policy := policy_file():
        command += ["--policy", policy]
    return subprocess.call(command)
