"""How `add` and `update` show what they changed, or would."""

from skillsync.cli.console import console
from skillsync.review.model import Review
from skillsync.review.text import long_form, short_forms


def show_changes(review: Review, *, in_full: bool) -> None:
    """The full review was asked for, so `-q` does not silence it."""
    if in_full:
        for line in long_form(review):
            console.result(*line)
    else:
        for line in short_forms(review.skills):
            console.status(*line)
