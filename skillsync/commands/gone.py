"""What `update` and `outdated` say of skills that their sources no longer have."""

import posixpath
from collections.abc import Sequence

from skillsync.errors import NotFoundError, count, some
from skillsync.reporter import Reporter
from skillsync.resolve.draft import Gone

_MOST_LINES = 8  # about single skills
_PRUNE = "`skillsync update --prune` undeclares what is gone"


def warn_of_gone(reporter: Reporter, gone: Sequence[Gone]) -> None:
    """A line each for a few, and then a line for all the rest of a source."""
    by_interest = sorted(gone, key=lambda x: (not x.is_collection, not x.likely, x.name))
    for each in by_interest[:_MOST_LINES]:
        reporter.warn(f"{each.name}: {_what_happened(each)}; it keeps its pin{_guess(each)}")
    rest: dict[str, list[str]] = {}
    for each in by_interest[_MOST_LINES:]:
        guess = f" (now `{_name_of_likely(each)}`?)" if each.likely else ""
        rest.setdefault(each.source.origin, []).append(each.name + guess)
    for origin, names in rest.items():
        more = count(len(names), "more skill")
        reporter.warn(f"{more} left their places in {origin}, and keep their pins: {some(names)}")
    if not all(each.is_ambiguous for each in gone):
        reporter.note(_PRUNE)


def as_error(gone: Gone) -> NotFoundError:
    hint = "" if gone.is_ambiguous else f"it keeps its pin; {_PRUNE}"
    return NotFoundError(_what_happened(gone) + _guess(gone), hint=hint).about(gone.name)


def _what_happened(gone: Gone) -> str:
    source = gone.source
    if gone.is_collection and gone.likely:
        folders = sorted({posixpath.dirname(member.path) or "." for member in gone.likely})
        return f"its skills have moved to {some(folders)}"
    if gone.is_collection:
        return f"the collection is gone from {source.origin}, or has no skill left"
    if gone.withdrawn_by:
        return f"the lock of {gone.withdrawn_by} no longer has it"
    if gone.is_ambiguous:
        paths = [member.path for member in gone.likely]
        return f"it has moved to {'one of ' if len(paths) > 1 else ''}{some(paths)}"
    return f"`{source.label}` is gone from {source.origin}"


def _guess(gone: Gone) -> str:
    if gone.is_ambiguous:
        return ". Say where in skills.toml"
    if not gone.likely:
        return ""
    name, path = _name_of_likely(gone), gone.likely[0].path
    return f". It may now be `{name}`{'' if path == name else f' ({path})'}"


def _name_of_likely(gone: Gone) -> str:
    return gone.likely[0].name or gone.likely[0].path
