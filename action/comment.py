"""The `comment` step: keeps the review in one comment on the pull request."""

import os
from functools import partial
from pathlib import Path

from skillsync.errors import SkillsyncError

from github import Api, JsonObject, field, open_api
from publish import with_page_link
from runner import annotate, digest, get_input, read_change

NEEDS_PERMISSION = "the token needs `pull-requests: write`, which a fork's never has"


def comment() -> int:
    """Only warn on failure: a fork's token cannot write, and the summary has the review anyway."""
    change = read_change()
    if change is None or change.number is None:
        return 0
    # One comment for each project in the repository.
    project = Path(get_input("working-directory")).as_posix()
    marker = f"<!-- skillsync review {digest(project)[:12]} -->"
    review = with_page_link(Path(os.environ["REVIEW"]).read_text("utf-8"))
    try:
        with open_api(get_input("token"), NEEDS_PERMISSION) as api:
            _update_or_post(api, change.number, marker, f"{marker}\n{review}")
    except SkillsyncError as error:
        reason = "; ".join(filter(None, [error.message, error.hint]))
        annotate("warning", f"could not comment ({reason}). The review is in the job summary.")
    return 0


def _update_or_post(api: Api, number: int, marker: str, body: str) -> None:
    path = f"issues/{number}/comments"
    find = partial(_find_comment, api, path, api.own_login(), marker)
    if existing := find():
        api.edit(f"issues/comments/{field(existing, int, 'id')}", body=body)
    elif os.environ["HAS_CHANGES"] == "true":
        api.create(path, find, body=body)


def _find_comment(api: Api, path: str, login: str, marker: str) -> JsonObject | None:
    for existing in api.list_all(f"{path}?per_page=100"):
        # Check the author: anyone could paste the marker into a comment, and edit that later.
        is_ours = existing.get("user") and field(existing, str, "user", "login") == login
        if is_ours and field(existing, str, "body").startswith(marker):
            return existing
    return None
