"""The `comment` step: keeps the review in one comment on the pull request."""

import os
from pathlib import Path

import requests

from github import Api, describe_failure, open_api
from runner import annotate, digest, get_input, pull_request


def comment() -> int:
    """Only warn on failure: a fork's token cannot write, and the summary has the review anyway."""
    pull = pull_request()
    assert pull
    # One comment for each project in the repository.
    project = Path(get_input("working-directory")).as_posix()
    marker = f"<!-- skillsync review {digest(project)[:12]} -->\n"
    try:
        with open_api() as api:
            _update_or_post(api, pull.number, marker, Path(os.environ["REVIEW"]).read_text("utf-8"))
    except requests.RequestException as error:
        reason = describe_failure(
            error, "it takes `pull-requests: write`, which a fork's token never has"
        )
        annotate("warning", f"could not comment ({reason}). The review is in the job summary.")
    return 0


def _update_or_post(api: Api, number: int, marker: str, review: str) -> None:
    login = api.own_login()
    for existing in api.list_all(f"issues/{number}/comments?per_page=100"):
        # Check the author: anyone could paste the marker into a comment, and edit that later.
        is_ours = existing["user"] and existing["user"]["login"] == login
        if is_ours and existing["body"].startswith(marker.strip()):
            api.send("PATCH", f"issues/comments/{existing['id']}", body=marker + review)
            return
    if os.environ["HAS_CHANGES"] == "true":
        api.send("POST", f"issues/{number}/comments", body=marker + review)
