"""Merges the two sides of a lock that git could not. Every pin comes from one side, unmoved."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from skillsync.errors import ContentError, SkillsyncError, UsageError, raise_together
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, parse_lock
from skillsync.formats.toml_text import decode
from skillsync.git.command import Git
from skillsync.git.process import GitFailed
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.source import Want
from skillsync.workspace.checkout import checkout_root
from skillsync.workspace.project import Project

Side: TypeAlias = Literal["ours", "theirs"]

_MARKER = re.compile(r"(<{7,}|\|{7,}|={7,}|>{7,})( |\r?$)")


class Sides(NamedTuple):
    base: Lock
    ours: Lock
    theirs: Lock


def merge_conflicted(
    project: Project, keep: Side | None, settings: Settings, reporter: Reporter
) -> dict[str, Entry]:
    sides = None
    if checkout_root(project.root):
        try:
            sides = _from_git(Git(project.root, settings, reporter))
        except GitFailed as failure:
            complaint = failure.details[0] if failure.details else failure.message
            reporter.warn(f"going by the conflict markers alone ({complaint})")
    sides = sides or _from_markers(project.saved_lock or "")

    merged, errors = {}, []
    for name, want in project.manifest.skills.items():
        try:
            if entry := _merge_entry(name, want, sides, keep):
                merged[name] = entry
        except UsageError as error:
            errors.append(error.about(name))
    raise_together(errors)
    return merged


def _merge_entry(name: str, want: Want, sides: Sides, keep: Side | None) -> Entry | None:
    def pin_of(lock: Lock) -> Entry | None:
        return lock[name] if name in lock and lock[name].matches(want) else None

    ours, theirs, base = pin_of(sides.ours), pin_of(sides.theirs), sides.base.get(name)
    if ours is None or theirs is None:
        return ours or theirs
    if ours == base:  # only they moved it
        return theirs
    if theirs in (base, ours):
        return ours
    if keep == "theirs":
        return theirs
    # A local source is its own pin: the merged folder is locked afresh if it differs.
    if keep == "ours" or want.source.local_path is not None:
        return ours
    raise _dispute(ours, theirs)


def _dispute(ours: Entry, theirs: Entry) -> UsageError:
    return UsageError(
        "the two sides of the merge pin it differently",
        details=[
            f"{side:<7} {entry.revision}  {entry.published}".rstrip()
            for side, entry in (("ours", ours), ("theirs", theirs))
        ],
        hint="choose with `skillsync lock --keep ours` or `--keep theirs`; "
        "that settles only the disputed skills (in a rebase, theirs is your own commit)",
    )


def _from_git(git: Git) -> Sides | None:
    """Git has all three versions whole. Markers can leave one skill's lines under another."""

    def words(*args: str) -> list[str]:
        return git.run(*args, ok=(0, 1)).decode(errors="replace").split()  # 1 is "none"

    def lock(blob: str) -> Lock:
        if not blob:
            return {}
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
        blobs = {n: blob_in(commit) for n, commit in zip("231", commits, strict=False)}
    if not {"2", "3"} <= blobs.keys():
        return None
    ours, theirs = lock(blobs["2"]), lock(blobs["3"])
    try:
        return Sides(lock(blobs.get("1", "")), ours, theirs)
    except (ContentError, UsageError):  # a base that is itself a merge can hold markers
        return Sides({}, ours, theirs)


def _from_markers(text: str) -> Sides:
    def side(mark: str) -> Iterator[str]:
        section = ">"
        for line in text.removeprefix("\ufeff").split("\n"):
            if _MARKER.match(line):
                section = line[0]
            elif section in (">", mark):
                yield line

    try:
        return Sides({}, parse_lock("\n".join(side("<"))), parse_lock("\n".join(side("="))))
    except SkillsyncError as error:
        raise UsageError(
            f"the two sides of the conflict in {LOCK_FILE} cannot be told apart",
            details=[error.message],
            hint=f"restore one with `git checkout BRANCH -- {LOCK_FILE}` and run `skillsync lock`; "
            "that pins the other side's skills afresh, so review them with `skillsync diff`",
        ) from None
