"""`command: verify` and `install`, with the review of a pull request."""

import subprocess
import sys
from pathlib import Path

from skillsync.cli.console import console
from skillsync.commands.diff import diff
from skillsync.errors import SkillsyncError, UsageError
from skillsync.git.command import Git
from skillsync.reporter import Reporter
from skillsync.review.gate import passes
from skillsync.review.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, render_markdown
from skillsync.review.model import Review
from skillsync.workspace.workspace import Workspace

from commit import read_header
from runner import (
    PullRequest,
    annotate,
    append,
    given,
    output,
    output_file,
    policy_file,
    project_root,
    pull_request,
    read_settings,
    report,
)

NO_REVIEW = "### Skills\n\n**The review could not be made.** The job's log says why.\n"
CHECK_FAILED = "\n**The skills did not pass the check.** The job's log says why.\n"


def check() -> int:
    """Review, then check whatever the review found. A failed check's exit code is the step's."""
    root, pull = project_root(), pull_request()
    if pull is None:
        return check_skills(root, None)
    base, settings = None, read_settings()
    try:
        base = find_base(Git(root, settings, Reporter()), pull)
        # Before `install` changes the checkout: the review is of the pull request alone.
        review = diff(Workspace(root), settings, console, base)
    except (SkillsyncError, OSError) as error:
        failure = check_skills(root, base)
        publish(None, failed=bool(failure))
        code = report(error)
        return failure or code
    failure = check_skills(root, base)
    publish(review, failed=bool(failure))
    code = gate(review)
    return failure or code


def check_skills(root: Path, base: str | None) -> int:
    installs = given("command") == "install"
    if installs and (failure := subprocess.call(skillsync(root, "install", "--locked"))):
        return failure
    flags = ["--strict"] if given("strict") == "true" else []
    if given("remote") == "true":
        flags += ["--remote", *(["--since", base] if base else [])]
    if installs and not flags:
        return 0
    return subprocess.call(skillsync(root, "verify", *flags))


def gate(review: Review) -> int:
    level = None if given("fail-on") == "never" else given("fail-on")
    try:
        if passes(review, level, console, strict=given("strict") == "true"):
            return 0
    except SkillsyncError as error:
        return report(error)
    annotate("error", f"a finding is {level} or above; see the job summary")
    return 1


def find_base(git: Git, pull: PullRequest) -> str:
    """The commit that differs from the checkout by the pull request, and by nothing else."""
    header = read_header(git, "HEAD")
    parents = [line.removeprefix("parent ") for line in header if line.startswith("parent ")]
    if parents[1:] == [pull.head]:
        # GitHub's trial merge. The event's base can be older than what was merged into.
        base = parents[0]
        if git.attempt("cat-file", "-e", base) is None:
            git.attempt(
                "fetch", "--no-tags", "--no-recurse-submodules", "--depth=1", "origin", base
            )
        if git.attempt("cat-file", "-e", base) is None:
            raise UsageError(
                "the pull request's base is not in the checkout, and could not be fetched",
                hint="give actions/checkout `fetch-depth: 2`",
            )
        return base
    if git.attempt("merge-base", "--is-ancestor", pull.head, "HEAD") is None:
        # As under pull_request_target, where a review would find nothing and pass.
        raise UsageError(
            "the checkout does not hold the pull request's last commit",
            hint="run on `pull_request`, and leave the `ref` of actions/checkout unset",
        )
    if found := git.attempt("merge-base", pull.base, "HEAD"):
        return found.decode().strip()
    raise UsageError(
        "the checkout is too shallow to show where the pull request's branch began",
        hint="give actions/checkout `fetch-depth: 0`, or leave its `ref` unset",
    )


def publish(review: Review | None, *, failed: bool) -> None:
    def page(limit: int) -> str:
        text = render_markdown(review, limit) if review else NO_REVIEW
        return text + (CHECK_FAILED if failed else "")

    append("GITHUB_STEP_SUMMARY", page(SUMMARY_LIMIT))
    output_file("review", page(COMMENT_LIMIT))
    is_quiet = review is not None and review.is_empty and not failed
    output("has-news", "false" if is_quiet else "true")


def skillsync(root: Path, *args: str) -> list[str]:
    policy = ["--policy", file] if (file := policy_file()) else []
    return [sys.executable, "-I", "-X", "utf8", "-m", "skillsync", "-C", str(root), *args, *policy]
