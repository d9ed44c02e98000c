"""Renders a whole review as one HTML page."""

import html

from skillsync.review.model import Review
from skillsync.review.text import render_text


def render_page(review: Review, *, stat: bool = False, since: str = "") -> str:
    """`since` is what the `approve` command calls the base."""
    text = "\n".join(line for line, _ in render_text(review, stat=stat))
    return f"<!doctype html><meta charset=utf-8><pre>{html.escape(text)}</pre>"
