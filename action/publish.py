"""Puts a review where people read it: the job summary, a page to upload, and a comment.

The upload comes in a later step, and may fail. So the log gets a review that is too long for the
summary, and the comment is rendered twice: as it is, and with a link to the page.
"""

import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillsync.cli.console import console
from skillsync.limits import MIB
from skillsync.review.markdown import COMMENT_LIMIT, SUMMARY_LIMIT, fits, render_markdown
from skillsync.review.markup import byte_size
from skillsync.review.model import Review
from skillsync.review.page import render_page
from skillsync.review.text import render_text

from runner import append_to, get_input, set_file_output

LOG_LIMIT = 32 * MIB  # characters
LOG_TITLE = "The whole review"

# Holds the place, and the bytes, of the page's URL. A review shows a skill's own NULs escaped.
_PAGE_URL = "\0" * 400


class Published(NamedTuple):
    comment: str  # for a comment or a pull request's body
    is_complete: bool  # whether the summary or the log has all of the review


def publish(review: Review, footer: str, since: str) -> Published:
    """Write the job summary and the page, and render a comment. What is cut links to the rest."""
    summary_limit = SUMMARY_LIMIT - byte_size(footer)
    if fits(review, summary_limit, since=since):
        link = _link_to_run("the job summary")
    elif _print_to_log(review):
        link = f'{_link_to_run("the job log")}, under "{LOG_TITLE}"'
    else:
        link = ""
    render = partial(_render, review, since)
    append_to("GITHUB_STEP_SUMMARY", render(SUMMARY_LIMIT, link, footer))
    if not review.is_empty:
        set_file_output("page", render_page(review, since=since), _page_prefix(), ".html")
        links = " and in ".join(filter(None, [f"[the review page]({_PAGE_URL})", link]))
        offer = f"\n[Open the whole review as a page]({_PAGE_URL})\n"
        set_file_output("linked-review", render(COMMENT_LIMIT, links, offer + footer))
    return Published(render(COMMENT_LIMIT, link, footer), is_complete=bool(link))


def with_page_link(comment: str) -> str:
    """In a later step, return the comment that links to the page, if that has been uploaded."""
    url, file = os.environ.get("PAGE_URL"), os.environ.get("LINKED_REVIEW")
    if not (url and file) or byte_size(url) > len(_PAGE_URL):
        return comment
    return Path(file).read_text("utf-8").replace(_PAGE_URL, url)


def _render(review: Review, since: str, limit: int, link: str, footer: str) -> str:
    limit -= byte_size(footer)
    return render_markdown(review, limit, full_review_link=link, since=since) + footer


def _page_prefix() -> str:
    """The file's name is the artifact's. Its random end keeps the jobs of one run apart."""
    words = re.findall(r"[A-Za-z0-9]+", Path(get_input("working-directory")).name[:40])
    return "-".join(["skills-review", *words, ""])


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
