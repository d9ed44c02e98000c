"""Lists the subjects of the commits that changed a folder. It fetches trees, and no files."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import NamedTuple

from skillsync.errors import NotFoundError, SkillsyncError, SourceError, attempt
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import encode_lines
from skillsync.sources.client import Results
from skillsync.sources.git.connection import FETCH_LISTED, Connection

_DEPTHS = (200, 2_000)  # most updates need only the first
_MAX_COMMITS = 2_000
_MAX_SUBJECT = 200  # characters


class Span(NamedTuple):
    old: str
    new: str
    paths: tuple[str, ...]


def list_subjects(connection: Connection, spans: Mapping[str, Span]) -> Results[list[str]]:
    pending = dict(spans)
    for depth in _DEPTHS:
        mirror = attempt(partial(_fetch, connection, pending, depth))
        descends = cache(_descends)  # the skills of an update mostly share their two commits
        for name, span in list(pending.items()):
            subjects = (
                mirror
                if isinstance(mirror, SkillsyncError)
                else attempt(partial(_read, mirror, span, descends))
            )
            if subjects is not None:
                yield name, subjects
                del pending[name]
        if not pending:
            return
    error = NotFoundError(f"the old pin is not among the {depth:,} commits before the new one")
    yield from ((name, error) for name in pending)


def _fetch(connection: Connection, spans: Mapping[str, Span], depth: int) -> Mirror:
    """The history of the old pins tells which commits are not new, but a force push can end it."""
    mirror = connection.mirror(f"trees to depth {depth}")
    new = {span.new for span in spans.values()}
    for commits in (new.union(span.old for span in spans.values()), new):
        fetch = (*FETCH_LISTED, f"--depth={depth}", REMOTE)
        if connection.attempt(mirror, *fetch, stdin=encode_lines(sorted(commits))):
            return mirror
    raise SourceError(f"{connection.url} did not send them")


def _descends(mirror: Mirror, old: str, new: str) -> bool:
    has_old = mirror.exit_code("cat-file", "-e", old, ok=(0, 1)) == 0
    return has_old and mirror.exit_code("merge-base", "--is-ancestor", old, new, ok=(0, 1)) == 0


def _read(
    mirror: Mirror, span: Span, descends: Callable[[Mirror, str, str], bool]
) -> list[str] | None:
    """Return None unless the old commit is among the new one's fetched ancestors."""
    if not descends(mirror, span.old, span.new):
        return None
    # A commit with no parent is where the fetch stopped, and seems to add every file.
    options = ("--min-parents=1", "--no-merges", f"--max-count={_MAX_COMMITS}", "--encoding=UTF-8")
    subject = f"--format=%x00%<({_MAX_SUBJECT},trunc)%s%x00"
    paths = [] if "." in span.paths else [f":(literal){path}" for path in span.paths]
    listing = mirror.run("rev-list", *options, subject, f"{span.old}..{span.new}", "--", *paths)
    return [text.strip() for text in listing.decode(errors="replace").split("\0")[1::2]]
