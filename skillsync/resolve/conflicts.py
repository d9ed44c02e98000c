"""Recovers the two sides of a lock that git could not merge."""

import re
from collections.abc import Iterator

from skillsync.content.folder import checkout_root
from skillsync.errors import ContentError, SkillsyncError, UsageError
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.toml_text import decode
from skillsync.git.command import Git, GitFailed
from skillsync.reporter import Reporter
from skillsync.resolve.merge import Side, Sides, merge_locks
from skillsync.settings import Settings
from skillsync.workspace.project import Project

_BASE, _OURS, _THEIRS = "1", "2", "3"  # the stages of a conflict in git's index
_MARKER = re.compile(r"(<{7,}|\|{7,}|={7,}|>{7,})( |\r?$)")


def merge_conflicted(
    project: Project, keep: Side | None, settings: Settings, reporter: Reporter
) -> LockFile:
    sides = None
    if checkout_root(project.root):
        try:
            sides = _from_git(Git(project.root, settings, reporter))
        except GitFailed as failure:
            complaint = failure.details[0] if failure.details else failure.message
            reporter.warn(f"going by the conflict markers alone ({complaint})")
    return merge_locks(project.manifest, sides or _from_markers(project.saved_lock or ""), keep)


def _from_git(git: Git) -> Sides | None:
    """Git has all three versions whole. Markers can leave one skill's lines under another."""

    def words(*args: str) -> list[str]:
        return git.run(*args, ok=(0, 1)).decode(errors="replace").split()  # 1 is "none"

    def lock(blob: str) -> LockFile:
        if not blob:
            return NO_LOCK
        return parse_lock(decode(git.run("cat-file", "blob", blob), LOCK_FILE, MAX_LOCK))

    def blob_in(commit: str) -> str:
        row = words("ls-tree", commit, "--", LOCK_FILE)
        return row[2] if row else ""

    # Rows of mode, blob, stage and path: still in conflict, or since staged with `git add`.
    listings = (words("ls-files", flag, "--", LOCK_FILE) for flag in ("-u", "--resolve-undo"))
    rows = next(filter(None, listings), [])
    blobs = dict(zip(rows[2::4], rows[1::4], strict=False))
    if not blobs and len(parents := words("log", "-1", "--format=%P", "--", LOCK_FILE)) == 2:
        commits = [*parents, *words("merge-base", *parents)]  # the markers were committed
        blobs = dict(zip((_OURS, _THEIRS, _BASE), map(blob_in, commits), strict=False))
    if not {_OURS, _THEIRS} <= blobs.keys():
        return None
    ours, theirs = lock(blobs[_OURS]), lock(blobs[_THEIRS])
    try:
        return Sides(lock(blobs.get(_BASE, "")), ours, theirs)
    except (ContentError, UsageError):  # a base that is itself a merge can hold markers
        return Sides(NO_LOCK, ours, theirs)


def _from_markers(text: str) -> Sides:
    def side(mark: str) -> Iterator[str]:
        section = ">"
        for line in text.removeprefix("\ufeff").split("\n"):
            if _MARKER.match(line):
                section = line[0]
            elif section in (">", mark):
                yield line

    try:
        return Sides(NO_LOCK, parse_lock("\n".join(side("<"))), parse_lock("\n".join(side("="))))
    except SkillsyncError as error:
        raise UsageError(
            f"the two sides of the conflict in {LOCK_FILE} cannot be told apart",
            details=[error.message],
            hint=f"restore one with `git checkout BRANCH -- {LOCK_FILE}` and run `skillsync lock`; "
            "that pins the other side's skills afresh, so review them with `skillsync diff`",
        ) from None
