"""The steps of action.yml. They run on the skillsync of this checkout, so may use its internals."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import requests

from skillsync.cli.console import console
from skillsync.commands.diff import diff
from skillsync.content.folder import is_present
from skillsync.errors import SkillsyncError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.command import Git
from skillsync.net.session import open_session
from skillsync.reporter import Reporter
from skillsync.review.gate import passes
from skillsync.review.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, render_markdown
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.visible import inert
from skillsync.workspace.project import read_lock_text
from skillsync.workspace.workspace import Workspace

CHOICES = {
    "command": ("verify", "install"),
    "fail-on": ("high", "medium", "low", "never"),
    "remote": ("true", "false"),
    "strict": ("true", "false"),
    "comment": ("true", "false"),
    "cache": ("true", "false"),
}
NO_REVIEW = "### Skills\n\n**The review could not be made.** The job's log says why.\n"
CHECK_FAILED = "\n**The skills did not pass the check.** The job's log says why.\n"
TIMEOUT = 30


class PullRequest(NamedTuple):
    number: int
    base: str
    head: str


def prepare() -> int:
    for name, allowed in CHOICES.items():
        if given(name) not in allowed:
            raise UsageError(f"`{name}` is `{given(name)}`", hint=f"use {' or '.join(allowed)}")
    lock = digest(read_lock_text(Workspace(project_root())) or "")
    default = Path(os.environ["RUNNER_TEMP"], "skillsync-cache")
    cache = Path(os.environ.get("SKILLSYNC_CACHE_DIR") or default).expanduser().absolute()
    cache.mkdir(parents=True, exist_ok=True)
    output("cache", str(cache))
    # A key is written once, and `verify` downloads too little to fill the one `install` needs.
    output("key", f"skillsync-{os.environ['RUNNER_OS']}-{given('command')}-{lock}")
    return 0


def check() -> int:
    """Review, then check whatever the review found. A failed check's exit code is the step's."""
    root, pull = project_root(), pull_request()
    if pull is None:
        return check_skills(root, None)
    base, settings = None, Settings.from_environment()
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
    # A shallow clone hides a commit's parents from `rev-parse`, but the object still names them.
    header = git.run("cat-file", "commit", "HEAD").partition(b"\n\n")[0]
    parents = [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]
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
    handle, path = tempfile.mkstemp(".md", "skillsync-review-", os.environ["RUNNER_TEMP"])
    with open(handle, "wb") as file:
        file.write(page(COMMENT_LIMIT).encode())
    output("review", path)
    is_quiet = review is not None and review.is_empty and not failed
    output("has-news", "false" if is_quiet else "true")


def comment() -> int:
    """Never fails the job: the review is in the summary, and a fork's token cannot write."""
    pull = pull_request()
    assert pull
    # One comment for each project in the repository.
    project = Path(given("working-directory")).as_posix()
    marker = f"<!-- skillsync review {digest(project)[:12]} -->\n"
    try:
        with open_session() as api:
            api.headers["Authorization"] = f"Bearer {given('token').strip()}"
            post(api, pull.number, marker, Path(os.environ["REVIEW"]).read_text("utf-8"))
    except requests.RequestException as error:
        status = None if error.response is None else error.response.status_code
        why = f"HTTP {status}" if status else type(error).__name__
        if status in (403, 404):
            why += "; it takes `pull-requests: write`, which a fork's token never has"
        annotate("warning", f"could not comment ({why}). The review is in the job summary.")
    return 0


def post(api: requests.Session, number: int, marker: str, review: str) -> None:
    issues = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    # REST's /user refuses a workflow's token; GraphQL answers for any kind.
    who = call(api, "POST", os.environ["GITHUB_GRAPHQL_URL"], query="{ viewer { login } }").json()
    if not who.get("data"):
        raise requests.RequestException
    for old in pages(api, f"{issues}/{number}/comments?per_page=100"):
        # Anyone can paste the marker into a comment that they can edit afterwards.
        ours = old["user"] and old["user"]["login"] == who["data"]["viewer"]["login"]
        if ours and old["body"].startswith(marker.strip()):
            call(api, "PATCH", f"{issues}/comments/{old['id']}", body=marker + review)
            return
    if os.environ["HAS_NEWS"] == "true":
        call(api, "POST", f"{issues}/{number}/comments", body=marker + review)


def pages(api: requests.Session, url: str | None) -> Iterator[Any]:
    while url:
        reply = call(api, "GET", url)
        yield from reply.json()
        url = reply.links.get("next", {}).get("url")


def call(api: requests.Session, method: str, url: str, **fields: str) -> requests.Response:
    reply = api.request(method, url, json=fields or None, timeout=TIMEOUT)
    reply.raise_for_status()
    return reply


def skillsync(root: Path, *args: str) -> list[str]:
    return [sys.executable, "-I", "-X", "utf8", "-m", "skillsync", "-C", str(root), *args]


def project_root() -> Path:
    folder = Path(given("working-directory"))
    # Never the project above it, which a misspelt folder or a deleted manifest would lead to.
    if not is_present(folder / MANIFEST_FILE):
        raise UsageError(f"there is no {MANIFEST_FILE} in the working-directory `{folder}`")
    return folder.resolve()


def pull_request() -> PullRequest | None:
    pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")
    return PullRequest(pull["number"], pull["base"]["sha"], pull["head"]["sha"]) if pull else None


def given(name: str) -> str:
    return os.environ[f"INPUTS_{name.upper().replace('-', '_')}"]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def output(name: str, value: str) -> None:
    append("GITHUB_OUTPUT", f"{name}={value}\n")


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "ab") as file:
        file.write(text.encode())


def annotate(level: str, message: str) -> None:
    text = inert(message).replace("%", "%25")
    print(f"::{level} title=skillsync::{text}", flush=True)


def report(error: SkillsyncError | OSError) -> int:
    if isinstance(error, OSError):
        annotate("error", f"{error.strerror}: {error.filename}")
        return 1
    annotate("error", "; ".join(filter(None, [error.headline, *error.details, error.hint])))
    return error.exit_code


def main(step: str) -> int:
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # on Windows, not the checkout's git.exe
    try:
        return {"prepare": prepare, "check": check, "comment": comment}[step]()
    except (SkillsyncError, OSError) as error:
        return report(error)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
