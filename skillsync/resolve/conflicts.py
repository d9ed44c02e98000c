"""Merges the two sides of a lock that git could not. Every pin comes from one side, unmoved."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from skillsync.errors import ContentError, SkillsyncError, UsageError, raise_together
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, Entry, Lock, parse_lock
from skillsync.formats.manifest import Manifest
from skillsync.formats.toml_text import decode
from skillsync.git.command import Git
from skillsync.git.process import GitFailed
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.spec import PathSource
from skillsync.workspace.checkout import checkout_root

_MARKER = re.compile(r"(<{7,}|\|{7,}|={7,}|>{7,})( |\r?$)")


class Sides(NamedTuple):
    base: Lock
    ours: Lock
    theirs: Lock


def merge_conflicted(
    root: Path,
    reporter: Reporter,
    manifest: Manifest,
    text: str,
    keep: Literal["ours", "theirs"] | None,
) -> dict[str, Entry]:
    try:
        sides = _from_git(root, reporter) or _from_markers(text)
    except GitFailed as failure:
        complaint = "; ".join(failure.details[:1]) or failure.message
        reporter.warn(f"going by the conflict markers alone ({complaint})")
        sides = _from_markers(text)
    merged, errors = {}, []
    for name, want in manifest.skills.items():
        ours, theirs = sides.ours.get(name), sides.theirs.get(name)
        pins = [entry for entry in (ours, theirs) if entry and entry.answers(want)]
        if len(pins) == 2 and (pins[0] == pins[1] or sides.base.get(name) in pins):
            pins = [pins[pins[0] == sides.base.get(name)]]  # only one side moved it
        # A path source is its own pin: the merged folder is locked afresh if it differs.
        if len(pins) == 2 and not keep and not isinstance(want.source, PathSource):
            errors.append(_dispute(*pins).about(name))
        elif pins:
            merged[name] = pins[-1 if keep == "theirs" else 0]
    raise_together(errors)
    return merged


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


def _from_git(root: Path, reporter: Reporter) -> Sides | None:
    """Git has all three versions whole. Markers can leave one skill's lines under another."""
    if not checkout_root(root):
        return None
    git = Git(root, Settings.from_environment(), reporter)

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
