"""The `propose` step: pushes an update's commit, and opens or refreshes its one pull request."""

import base64
import json
import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import requests

from skillsync.errors import SourceError
from skillsync.git.command import Git, GitFailed
from skillsync.reporter import Reporter
from skillsync.settings import Settings

from commit import AUTHOR, EMAIL, read_header
from github import Api, describe_failure, open_api
from runner import annotate, get_input, project_root, with_git_setting

NEEDS_PERMISSION = (
    "it takes `pull-requests: write`, and the repository's setting that lets Actions "
    "create pull requests"
)


class Proposal(NamedTuple):
    """What the `update` step hands to this one, as JSON."""

    base: str  # the branch to merge into
    branch: str
    commit: str | None  # None if nothing changed
    title: str
    body: str
    is_complete: bool  # no skill failed


class Commit(NamedTuple):
    id: str
    content: list[str]  # its tree and parents
    is_ours: bool


def propose() -> int:
    proposal = Proposal(**json.loads(Path(os.environ["PROPOSAL"]).read_bytes()))
    try:
        with open_api() as api:
            _propose(api, Git(project_root(), _authenticated_settings(), Reporter()), proposal)
    except requests.RequestException as error:
        reason = describe_failure(error, NEEDS_PERMISSION)
        raise SourceError(f"could not open or refresh the pull request ({reason})") from None
    except GitFailed as failure:
        message, hint = f"could not push {proposal.branch}", "a push takes `contents: write`"
        raise SourceError(message, details=failure.details, hint=hint) from None
    return 0


def _propose(api: Api, git: Git, proposal: Proposal) -> None:
    number = _find_open_pull_request(api, proposal)
    if proposal.commit is None and (number is None or not proposal.is_complete):
        print("There is nothing to propose.")
        return
    pushed = _pushed_commit(git, proposal.branch)
    if pushed and not _may_replace(api, proposal, pushed, is_open=number is not None):
        message = f"someone has pushed to {proposal.branch}, so it is left alone"
        annotate("warning", f"{message}; merge or close its pull request, or delete the branch")
        return
    if proposal.commit is None:
        api.send("PATCH", f"pulls/{number}", state="closed")
        print(f"Closed pull request {number}: {proposal.base} is up to date.")
        return

    if not (pushed and pushed.content == _read_commit(git, proposal.commit).content):
        ref = f"refs/heads/{proposal.branch}"
        lease = f"--force-with-lease={ref}:{pushed.id if pushed else ''}"
        git.run("push", "--quiet", "--no-follow-tags", lease, "origin", f"{proposal.commit}:{ref}")
    text = {"title": proposal.title, "body": proposal.body}
    if number is None:
        opened = api.send("POST", "pulls", head=proposal.branch, base=proposal.base, **text)
        print(f"Opened pull request {opened['number']}.")
    else:
        api.send("PATCH", f"pulls/{number}", **text)
        print(f"Refreshed pull request {number}.")


def _find_open_pull_request(api: Api, proposal: Proposal) -> int | None:
    pull = next(api.list_all(_pulls_query(proposal, "open")), None)
    return int(pull["number"]) if pull else None


def _may_replace(api: Api, proposal: Proposal, pushed: Commit, *, is_open: bool) -> bool:
    """Replace someone else's commit only if a closed pull request keeps it from being lost."""
    if pushed.is_ours:
        return True
    if is_open:
        return False
    closed = api.list_all(_pulls_query(proposal, "closed"))
    return any(pull["head"]["sha"] == pushed.id for pull in closed)


def _pulls_query(proposal: Proposal, state: str) -> str:
    """Include the owner, so that a fork's branch of the same name is not mistaken for ours."""
    owner = os.environ["GITHUB_REPOSITORY"].partition("/")[0]
    query = {"state": state, "head": f"{owner}:{proposal.branch}", "base": proposal.base}
    return f"pulls?{urlencode(query)}"


def _pushed_commit(git: Git, branch: str) -> Commit | None:
    ref = f"refs/heads/{branch}"
    rows = (line.split() for line in git.run("ls-remote", "origin", ref).decode().splitlines())
    if not any(name == ref for _, name in rows):
        return None
    is_shallow = git.run("rev-parse", "--is-shallow-repository").strip() == b"true"
    depth = ["--depth=1"] if is_shallow else []
    git.run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *depth, "origin", ref)
    return _read_commit(git, git.run("rev-parse", "FETCH_HEAD").decode().strip())


def _read_commit(git: Git, commit_id: str) -> Commit:
    lines = read_header(git, commit_id)
    content = [line for line in lines if line.startswith(("tree ", "parent "))]
    is_ours = any(line.startswith(f"committer {AUTHOR} <{EMAIL}>") for line in lines)
    return Commit(commit_id, content, is_ours)


def _authenticated_settings() -> Settings:
    """Make git send the token to GitHub's server only, with no copy in a file or command line."""
    secret = base64.b64encode(f"x-access-token:{get_input('token').strip()}".encode()).decode()
    key = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
    # An empty value clears the header that actions/checkout may have configured.
    variables = with_git_setting(os.environ, key, "")
    return Settings(with_git_setting(variables, key, f"Authorization: Basic {secret}"))
