"""The `propose` step: pushes an update's commit, and opens or refreshes its one pull request."""

import json
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from skillsync.errors import SourceError
from skillsync.git.command import Git

from commit import AUTHOR, EMAIL, read_header
from credentials import settings_for_pushing
from github import Api, JsonObject, field, open_api
from origin import Origin
from publish import with_page_link
from runner import annotate, get_input, project_root

MARKER_START = "<!-- skillsync proposal "
NEEDS_PERMISSION = (
    "the token needs `pull-requests: write`, and the repository's setting that lets Actions "
    "create pull requests"
)


class Proposal(NamedTuple):
    """What the `update` step hands to this one, as JSON."""

    base: str  # the branch to merge into
    branch: str
    commit: str | None  # None if nothing changed
    title: str
    body: str
    marker: str  # a line of the body, which is the same for as long as the same is proposed
    is_complete: bool  # no skill failed


class Commit(NamedTuple):
    id: str
    content: list[str]  # its tree and parents
    is_ours: bool


def propose() -> int:
    proposal = Proposal(**json.loads(Path(os.environ["PROPOSAL"]).read_bytes()))
    try:
        with open_api(get_input("token"), NEEDS_PERMISSION) as api:
            hint = "to push, the token needs `contents: write`"
            git = Origin(project_root(), settings_for_pushing(), api.retries, hint)
            _propose(api, git, proposal)
    except SourceError as error:
        message = f"could not open or refresh the pull request from {proposal.branch}"
        raise SourceError(
            f"{message} ({error.message})", details=error.details, hint=error.hint
        ) from None
    return 0


def _propose(api: Api, git: Origin, proposal: Proposal) -> None:
    find_open = partial(_find_open_pull_request, api, proposal)
    pull = find_open()
    if proposal.commit is None and (pull is None or not proposal.is_complete):
        print("There is nothing to propose.")
        return
    closed = [] if pull else list(api.list_all(_pulls_query(proposal, "closed")))
    for earlier in closed:
        if not earlier.get("merged_at") and proposal.marker in _body_lines(earlier):
            number = field(earlier, int, "number")
            print(f"Pull request {number} proposed the same and was closed. Reopen it to take it.")
            return
    pushed = _pushed_commit(git, proposal.branch)
    if pushed and not _may_replace(pushed, closed):
        message = f"someone has pushed to {proposal.branch}, so it is left alone"
        annotate("warning", f"{message}; merge or close its pull request, or delete the branch")
        return
    if proposal.commit is None:
        assert pull
        _withdraw(api, pull, proposal.base)
        return

    if not (pushed and pushed.content == _read_commit(git, proposal.commit).content):
        ref = f"refs/heads/{proposal.branch}"
        lease = f"--force-with-lease={ref}:{pushed.id if pushed else ''}"
        refspec = f"{proposal.commit}:{ref}"
        git.contact("push", "--quiet", "--no-follow-tags", lease, "origin", refspec)
    text = {"title": proposal.title, "body": with_page_link(proposal.body)}
    if pull is None:
        pull = api.create("pulls", find_open, head=proposal.branch, base=proposal.base, **text)
        print(f"Opened pull request {field(pull, int, 'number')}.")
    else:
        number = field(pull, int, "number")
        api.edit(f"pulls/{number}", **text)
        print(f"Refreshed pull request {number}.")


def _withdraw(api: Api, pull: JsonObject, base: str) -> None:
    """Close a pull request and take its marker away, so that it does not count as refused."""
    number = field(pull, int, "number")
    lines = [line for line in _body_lines(pull) if not line.startswith(MARKER_START)]
    api.edit(f"pulls/{number}", state="closed", body="\n".join(lines))
    print(f"Closed pull request {number}: {base} is up to date.")


def _body_lines(pull: JsonObject) -> list[str]:
    """A skill cannot forge a whole line here: its text always follows a sign or a backtick."""
    return str(pull.get("body") or "").replace("\r\n", "\n").split("\n")


def _find_open_pull_request(api: Api, proposal: Proposal) -> JsonObject | None:
    return next(api.list_all(_pulls_query(proposal, "open")), None)


def _may_replace(pushed: Commit, closed: list[JsonObject]) -> bool:
    """Replace someone else's commit only if a closed pull request keeps it from being lost."""
    heads = (field(pull, dict, "head").get("sha") for pull in closed)
    return pushed.is_ours or pushed.id in heads


def _pulls_query(proposal: Proposal, state: str) -> str:
    """Include the owner, so that a fork's branch of the same name is not mistaken for ours."""
    owner = os.environ["GITHUB_REPOSITORY"].partition("/")[0]
    query = {"state": state, "head": f"{owner}:{proposal.branch}", "base": proposal.base}
    return f"pulls?{urlencode(query)}&per_page=100"


def _pushed_commit(git: Origin, branch: str) -> Commit | None:
    ref = f"refs/heads/{branch}"
    rows = (line.split() for line in git.contact("ls-remote", "origin", ref).decode().splitlines())
    if not any(name == ref for _, name in rows):
        return None
    is_shallow = git.run("rev-parse", "--is-shallow-repository").strip() == b"true"
    depth = ["--depth=1"] if is_shallow else []
    git.contact("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *depth, "origin", ref)
    return _read_commit(git, git.run("rev-parse", "FETCH_HEAD").decode().strip())


def _read_commit(git: Git, commit_id: str) -> Commit:
    lines = read_header(git, commit_id)
    content = [line for line in lines if line.startswith(("tree ", "parent "))]
    is_ours = any(line.startswith(f"committer {AUTHOR} <{EMAIL}>") for line in lines)
    return Commit(commit_id, content, is_ours)
