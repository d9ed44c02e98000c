"""Keeps the review in one comment on the pull request."""

import os
from pathlib import Path

import requests

from github import Api, open_api, why_not
from runner import annotate, digest, given, pull_request


def comment() -> int:
    """Never fails the job: the review is in the summary, and a fork's token cannot write."""
    pull = pull_request()
    assert pull
    # One comment for each project in the repository.
    project = Path(given("working-directory")).as_posix()
    marker = f"<!-- skillsync review {digest(project)[:12]} -->\n"
    try:
        with open_api() as api:
            post(api, pull.number, marker, Path(os.environ["REVIEW"]).read_text("utf-8"))
    except requests.RequestException as error:
        why = why_not(error, "it takes `pull-requests: write`, which a fork's token never has")
        annotate("warning", f"could not comment ({why}). The review is in the job summary.")
    return 0


def post(api: Api, number: int, marker: str, review: str) -> None:
    login = api.own_login()
    for old in api.pages(f"issues/{number}/comments?per_page=100"):
        # Anyone can paste the marker into a comment that they can edit afterwards.
        is_ours = old["user"] and old["user"]["login"] == login
        if is_ours and old["body"].startswith(marker.strip()):
            api.send("PATCH", f"issues/comments/{old['id']}", body=marker + review)
            return
    if os.environ["HAS_NEWS"] == "true":
        api.send("POST", f"issues/{number}/comments", body=marker + review)
