"""`command: verify` and `install`, with the review of a pull request."""

import subprocess
import sys
from pathlib import Path

from skillsync.cli.console import console
from skillsync.commands.reports import diff
from skillsync.errors import SkillsyncError, UsageError
from skillsync.git.command import Git
from skillsync.reporter import Reporter
from skillsync.review.model import Review, passes
from skillsync.workspace.workspace import Workspace

from commit import read_header
from privacy import fit_to_publish
from publish import publish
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
    base, workspace, settings = None, Workspace(root), read_settings()
    try:
        base = find_base(Git(root, settings, Reporter()), pull)
        # Before `install` changes the checkout: the review is of the pull request alone.
        as_given = Path(given("working-directory")).absolute()
        review = diff(workspace, settings, console, base, base_folder=as_given)
        review = fit_to_publish(review, workspace, settings, base, "HEAD")
    except (SkillsyncError, OSError) as error:
        failure = check_skills(root, base)
        page = NO_REVIEW + (CHECK_FAILED if failure else "")
        append("GITHUB_STEP_SUMMARY", page)
        offer_comment(page, has_news=True)
        code = report(error)
        return failure or code
    failure = check_skills(root, base)
    published = publish(review, CHECK_FAILED if failure else "")
    offer_comment(published.short_page, has_news=bool(failure) or not review.is_empty)
    code = gate(review, is_cut=not published.is_whole)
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


def gate(review: Review, *, is_cut: bool) -> int:
    level = None if given("fail-on") == "never" else given("fail-on")
    try:
        if passes(review, level, console, strict=given("strict") == "true", is_cut=is_cut):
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


def offer_comment(page: str, *, has_news: bool) -> None:
    output_file("review", page)
    output("has-news", "true" if has_news else "false")


def skillsync(root: Path, *args: str) -> list[str]:
    policy = ["--policy", file] if (file := policy_file()) else []
    return [sys.executable, "-I", "-X", "utf8", "-m", "skillsync", "-C", str(root), *args, *policy]
