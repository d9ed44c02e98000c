"""Puts a review where people read it: the job summary, and the log if the summary is too small."""

import os
from typing import NamedTuple

from skillsync.cli.console import console
from skillsync.limits import MIB
from skillsync.review.excerpts import size
from skillsync.review.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, fits, render_markdown
from skillsync.review.model import Review
from skillsync.review.text import long_form

from runner import append

LOG_LIMIT = 32 * MIB  # characters
LOG_TITLE = "The whole review"


class Published(NamedTuple):
    short_page: str  # for a comment or a pull request's body
    is_whole: bool  # whether the summary or the log has all of the review


def publish(review: Review, footer: str) -> Published:
    """A page that is cut says where all of the review is."""
    summary_room, comment_room = SUMMARY_LIMIT - size(footer), COMMENT_LIMIT - size(footer)
    if fits(review, summary_room):
        whole_in = _link("the job summary")
    elif _log(review):
        whole_in = f'{_link("the job log")}, under "{LOG_TITLE}"'
    else:
        whole_in = ""
    append("GITHUB_STEP_SUMMARY", render_markdown(review, summary_room, whole_in=whole_in) + footer)
    short_page = render_markdown(review, comment_room, whole_in=whole_in) + footer
    return Published(short_page, is_whole=bool(whole_in))


def _log(review: Review) -> bool:
    """Print all of it, or nothing if it is too long even for the log."""
    if sum(len(line) for line, _ in long_form(review)) > LOG_LIMIT:
        return False
    print(f"::group::{LOG_TITLE}", flush=True)
    for line, _ in long_form(review):
        console.result(line)
    print("::endgroup::", flush=True)
    return True


def _link(words: str) -> str:
    if run := os.environ.get("GITHUB_RUN_ID"):
        repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
        return f"[{words}]({repository}/actions/runs/{run})"
    return words
