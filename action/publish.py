"""Puts a review where people read it: the job summary, and the log if the summary is too small."""

import os
from typing import NamedTuple

from skillsync.cli.console import console
from skillsync.limits import MIB
from skillsync.review.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, fits, render_markdown
from skillsync.review.markup import byte_size
from skillsync.review.model import Review
from skillsync.review.text import render_text

from runner import append_to

LOG_LIMIT = 32 * MIB  # characters
LOG_TITLE = "The whole review"


class Published(NamedTuple):
    comment: str  # for a comment or a pull request's body
    is_complete: bool  # whether the summary or the log has all of the review


def publish(review: Review, footer: str) -> Published:
    """Write the job summary, and render a comment. If either is cut, it links to the full text."""
    summary_limit = SUMMARY_LIMIT - byte_size(footer)
    comment_limit = COMMENT_LIMIT - byte_size(footer)
    if fits(review, summary_limit):
        link = _link_to_run("the job summary")
    elif _print_to_log(review):
        link = f'{_link_to_run("the job log")}, under "{LOG_TITLE}"'
    else:
        link = ""
    summary = render_markdown(review, summary_limit, full_review_link=link) + footer
    append_to("GITHUB_STEP_SUMMARY", summary)
    comment = render_markdown(review, comment_limit, full_review_link=link) + footer
    return Published(comment, is_complete=bool(link))


def _print_to_log(review: Review) -> bool:
    """Print the whole review, or return False if it is too long even for the log."""
    if sum(len(line) for line, _ in render_text(review)) > LOG_LIMIT:
        return False
    print(f"::group::{LOG_TITLE}", flush=True)
    for line, _ in render_text(review):
        console.result(line)
    print("::endgroup::", flush=True)
    return True


def _link_to_run(text: str) -> str:
    if run_id := os.environ.get("GITHUB_RUN_ID"):
        repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
        return f"[{text}]({repository}/actions/runs/{run_id})"
    return text
