"""Tells what git did to an installed skill from what a person did. Only the second is an edit."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from skillsync.content.folder import MAX_RECEIPT, checkout_root
from skillsync.content.paths import RECEIPT_FILE
from skillsync.content.tree import Listing
from skillsync.errors import SourceError
from skillsync.formats.receipt import has_conflict, parse_receipt
from skillsync.git.clones import Clones
from skillsync.git.command import Git
from skillsync.git.merges import (
    Commits,
    find_committed_merge,
    find_merge_in_progress,
    list_files,
    read_stages,
)
from skillsync.git.objects import Objects
from skillsync.install.plan import Action, Step
from skillsync.limits import MAX_UNPACKED
from skillsync.reporter import Reporter
from skillsync.settings import Settings


def without_gits_changes(
    steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> list[Step]:
    """Discount the files that no clone has because git ignores them, and those it merged."""
    clones, merges = Clones(settings, reporter), cache(partial(_Merge, settings, reporter))
    revised = []
    for step in steps:
        missing = [path for kind, path in step.edits if kind == "missing"]
        ignored = clones.find_ignored(step.path, (), missing) if missing else None
        if ignored:
            edits = tuple(edit for edit in step.edits if edit.path not in ignored)
            step = step._replace(edits=edits, action=Action.EDITED if edits else Action.WRITE)
        repository = checkout_root(step.target.path) if step.action is Action.EDITED else None
        with suppress(SourceError):  # if git cannot say, every difference counts as an edit
            step = merges(repository).revise(step) if repository else step
        revised.append(step)
    return revised


class _Merge:
    """The merge, if any, that has written into a repository's committed targets."""

    def __init__(self, settings: Settings, reporter: Reporter, repository: Path) -> None:
        self._git = Git(repository, settings, reporter)

    def revise(self, step: Step) -> Step:
        """If git made every difference, the folder is backed up and replaced.

        That also saves a conflict that a person has resolved there, which looks no different.
        """
        assert step.found
        folder = step.path.relative_to(self._git.cwd).as_posix()
        has_markers = has_conflict(step.found.receipt)
        if not (has_markers or self._unmerged or self._commits):
            return step
        if not list_files(self._git, folder, "--cached"):
            return step
        differences = step.edits
        if not differences:  # its receipt is unreadable, and the skill is not wanted
            differences = tuple(Listing({}).differences(step.found.listing))

        # Git has written what is in the index, and the files that it could not merge.
        not_gits = list_files(self._git, folder, "--modified", "--others") - self._unmerged
        for path in self._unmerged if not has_markers else ():
            if path.startswith(f"{folder}/") and not self._is_as_git_left_it(path):
                not_gits.add(path)
        not_gits |= self._find_committed_edits(folder, step.name, [path for _, path in differences])
        edits = tuple(edit for edit in differences if f"{folder}/{edit.path}" in not_gits)
        return step._replace(edits=edits, action=Action.EDITED if edits else Action.TAKE_OVER)

    def _is_as_git_left_it(self, path: str) -> bool:
        """For a file that stays unmerged in the index until `git add`, also after an install."""
        file = self._git.cwd / path
        if not file.is_file():
            return False
        data = file.read_bytes()
        return (
            bool(re.search(rb"(?m)^<{7,} ", data)) or data in read_stages(self._git, path).values()
        )

    def _find_committed_edits(self, folder: str, name: str, paths: Iterable[str]) -> set[str]:
        """The paths at which a side had already departed from its own receipt."""
        edited = set()
        commits = self._commits or find_committed_merge(self._git, f"{folder}/{RECEIPT_FILE}")
        with Objects(self._git) as objects:
            for commit in commits[1:] if commits else ["HEAD"]:
                data = objects.file(commit, f"{folder}/{RECEIPT_FILE}", MAX_RECEIPT)
                receipt = parse_receipt(data or b"", name)
                if receipt and receipt.is_conflicted:
                    continue
                for path in paths:
                    data = objects.file(commit, f"{folder}/{path}", MAX_UNPACKED)
                    actual = None if data is None else hashlib.sha256(data).hexdigest()
                    if actual != (receipt.listing.files.get(path) if receipt else None):
                        edited.add(f"{folder}/{path}")
        return edited

    @cached_property
    def _unmerged(self) -> set[str]:
        return list_files(self._git, ".", "--unmerged")

    @cached_property
    def _commits(self) -> Commits | None:
        return find_merge_in_progress(self._git)
