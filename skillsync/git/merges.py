"""Finds the sides of a merge, rebase, cherry-pick or revert in the user's repository."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillsync.git.command import Git
from skillsync.git.objects import Objects
from skillsync.limits import MAX_PATCH

_BASE, _OURS, _THEIRS = "1", "2", "3"  # the stages of a conflict in git's index
_MARKER = re.compile(r"(<{7,}|\|{7,}|={7,}|>{7,})( |\r?$)")
_MAX_VERSIONS = 200  # of a file, in all branches
# What git has while it waits for a conflict to be resolved.
OTHER_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


class Commits(NamedTuple):
    base: str  # empty if the two sides have none
    ours: str
    theirs: str


class Versions(NamedTuple):
    """One file on each side. It is empty where a side lacks it."""

    base: bytes
    ours: bytes
    theirs: bytes


def find_merge_in_progress(git: Git) -> Commits | None:
    """Return None for `git stash pop` and `git merge --squash` too: they record no other side."""
    for head in OTHER_HEADS:
        other = find_commit(git, head)
        if not other or (head == "REBASE_HEAD" and not find_rebase_folder(git)):
            continue
        if head == "MERGE_HEAD":
            return Commits(_merge_base(git, "HEAD", other), "HEAD", other)
        parent = find_commit(git, f"{other}^")
        if head == "REVERT_HEAD":
            return Commits(other, "HEAD", parent)
        return Commits(parent, "HEAD", other)
    return None


def find_committed_merge(git: Git, path: str) -> Commits | None:
    """The sides of the last commit that changed a file, if that is a merge."""
    last = git.run("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--", _literal(path))
    parents = git.run("rev-parse", f"{last.decode().strip()}^@").decode().split() if last else []
    if len(parents) != 2:
        return None
    return Commits(_merge_base(git, *parents), parents[0], parents[1])


def read_versions(git: Git, path: str) -> Versions | None:
    """The sides of a file that is being merged, or that a merge was the last to change.

    They are whole, whereas conflict markers can leave one entry's lines under another.
    """
    for flag in ("--unmerged", "--resolve-undo"):  # the second is for after `git add`
        blobs = read_stages(git, path, flag)
        if {_OURS, _THEIRS} <= blobs.keys():
            return Versions(blobs.get(_BASE, b""), blobs[_OURS], blobs[_THEIRS])

    commits = find_merge_in_progress(git) or find_committed_merge(git, path)
    if commits is None:
        return None
    return Versions(*(_read_file(git, commit, path) or b"" for commit in commits))


def read_resolved_base(git: Git, path: str) -> bytes | None:
    """Return a file's base in a criss-cross merge, as people resolved it, or None.

    Git merges the several bases itself, and leaves markers where they conflict. If each branch has
    a merge of exactly those bases, and the two agree on the file, that is a base without markers.
    One such merge is not enough, because it may hold other changes too.
    """
    commits = find_merge_in_progress(git) or find_committed_merge(git, path)
    if commits is None:
        return None
    bases = set(git.run("merge-base", "--all", *commits[1:], ok=(0, 1)).decode().split())
    since = ("--merges", "--parents", *commits[1:], "--not", *bases, "--")
    resolved = []
    for row in git.run("rev-list", *since).decode().splitlines():
        merge, *parents = row.split()
        if set(parents) == bases:
            resolved.append(_read_file(git, merge, path))
    return resolved[0] if len(resolved) > 1 and len(set(resolved)) == 1 else None


def read_stages(git: Git, path: str, flag: str = "--unmerged") -> dict[str, bytes]:
    stages = {}
    for row in git.run("ls-files", "-z", flag, "--", _literal(path)).split(b"\0")[:-1]:
        _, blob, stage = row.partition(b"\t")[0].decode().split()
        stages[stage] = git.run("cat-file", "blob", blob)
    return stages


def _read_file(git: Git, commit: str, path: str) -> bytes | None:
    row = git.run("ls-tree", "-z", commit, "--", _literal(path)).split() if commit else []
    return git.run("cat-file", "blob", row[2].decode()) if row[1:2] == [b"blob"] else None


def read_recent_versions(git: Git, path: str) -> Iterator[bytes]:
    """What a file has held on any branch, the stash, or a side of the merge; the latest first."""
    heads = ("--all", "--ignore-missing", "HEAD", *OTHER_HEADS)
    options = ("--full-history", f"--max-count={_MAX_VERSIONS}")
    commits = git.run("rev-list", *options, *heads, "--", _literal(path)).decode().split()
    with Objects(git) as objects:
        for commit in (":2", ":3", ":1", *commits):  # first the stages of the index
            if data := objects.file(commit, path, MAX_PATCH):
                yield data


def side_in_markers(text: str, mark: str) -> str:
    """The text with only one side of each conflict: `<` for ours, and `=` for theirs."""
    lines, section = [], ">"
    for line in text.removeprefix("\ufeff").split("\n"):
        if _MARKER.match(line):
            section = line[0]
        elif section in (">", mark):
            lines.append(line)
    return "\ufeff" * text.startswith("\ufeff") + "\n".join(lines)


def list_files(git: Git, folder: str, *flags: str) -> set[str]:
    """The paths, from the top, that `git ls-files` has for these flags."""
    rows = os.fsdecode(git.run("ls-files", "-z", *flags, "--", _literal(folder))).split("\0")[:-1]
    return {row.partition("\t")[2] if "--unmerged" in flags else row for row in rows}


def find_rebase_folder(git: Git) -> Path | None:
    """Where git keeps the state of the rebase in progress. REBASE_HEAD can outlive that."""
    for state in ("rebase-merge", "rebase-apply"):
        folder = os.fsdecode(git.run("rev-parse", "--git-path", state)).removesuffix("\n")
        if (git.cwd / folder).is_dir():
            return git.cwd / folder
    return None


def find_commit(git: Git, name: str) -> str:
    """The id of the commit that a name leads to. Empty if there is none."""
    found = git.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1))
    return found.decode().strip()


def _merge_base(git: Git, *commits: str) -> str:
    return git.run("merge-base", *commits, ok=(0, 1)).decode().strip()


def _literal(path: str) -> str:
    return f":(literal){path}"
