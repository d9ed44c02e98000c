"""Decides whether a review lets a change through."""

from skillsync.errors import CheckError, ContentError
from skillsync.reporter import Reporter
from skillsync.review.model import FALSE_PIN, Level, Review


def passes(
    review: Review, fail_on: Level | None, reporter: Reporter, *, strict: bool, is_cut: bool = False
) -> bool:
    """False for a finding at `fail_on` or above. Raises for a false pin or unread content.

    A review `is_cut` if its reader is given no place that has all of it.
    """
    if false := [finding.skill for finding in review.findings if finding.kind == FALSE_PIN]:
        raise ContentError("the lock does not describe the content that it pins").about(*false)
    if strict and not review.is_complete:
        raise CheckError(
            "the review could not read all that changed",
            hint="its lines marked `unread` say what and why",
        )
    if strict and is_cut:
        raise CheckError(
            "the review was cut to fit, so the rest of it is unread",
            hint="split the change, or run `skillsync diff` as text or with a higher --max-bytes",
        )
    if fail_on is None:
        return True
    if review.reaches(fail_on, strict=strict):
        return False
    if review.reaches(fail_on, strict=True):
        reporter.note("findings outside the lock fail a review only when it is strict")
    return True
