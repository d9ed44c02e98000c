"""Carries out a plan: stop at the user's files, check everything, stage, then swap."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from skillsync.content.installed import inspect
from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import CheckError, raise_together, some
from skillsync.formats.lockfile import Lock
from skillsync.formats.receipt import render_receipt
from skillsync.install.plan import Action, Step
from skillsync.install.transaction import Transaction
from skillsync.reporter import Reporter
from skillsync.resolve.resolver import Resolver
from skillsync.store.cache import Cache
from skillsync.workspace.project import Target

ATTRIBUTES_FILE = ".gitattributes"
# Without it, `core.autocrlf` or a filter would change the bytes of a committed copy.
ATTRIBUTES = b"* -text -filter -ident\n"


def refuse_obstacles(steps: Iterable[Step], command: str, *, force: bool) -> None:
    errors = []
    for step in steps:
        if step.action is Action.FOREIGN:
            message = f"{step.label} is in the way, and skillsync did not write it"
            hint = "move it away, or give the other skill another name (`add --name`)"
            errors.append(CheckError(message, hint=hint))
        elif step.action is Action.EDITED and not force:
            message = f"{step.label} has local edits that would be lost"
            hint = f"move them to a skill of your own, or run `skillsync {command} --force`"
            errors.append(CheckError(message, details=map(str, step.edits), hint=hint))
    raise_together(errors)


class Installer:
    def __init__(self, resolver: Resolver, cache: Cache, reporter: Reporter) -> None:
        self._resolver = resolver
        self._cache = cache
        self._reporter = reporter

    def check(self, steps: Sequence[Step], lock: Lock, targets: Collection[Target]) -> None:
        """Fetch and check everything that the steps need."""
        needed = _needed(steps, lock)
        raise_together(self._resolver.false_refs(needed).values())
        for _ in self._resolver.require(needed, targets):
            pass

    def apply(
        self,
        steps: Sequence[Step],
        lock: Lock,
        targets: Collection[Target],
        files: Mapping[Path, str],
        by: Literal["install", "pull"] = "install",
    ) -> None:
        """Carry out the steps, then write `files` in order. Edited folders are replaced."""
        by_name: dict[str, list[Step]] = {}
        for step in steps:
            by_name.setdefault(step.name, []).append(step)
        with Transaction() as change:
            for target in {step.target for step in steps if step.name in lock}:
                self._protect(target, change, lock, by)
            for step in steps:
                if step.name not in lock:
                    change.remove_folder(step.path)
            for name, tree in self._resolver.require(_needed(steps, lock), targets):
                receipt = render_receipt(name, lock[name], by)
                for step in by_name[name]:
                    if step.action is Action.ADOPT:
                        change.put_file(step.path / RECEIPT_FILE, receipt, step.target.path)
                    else:
                        change.put_folder(step.path, tree, receipt, replacing=bool(step.found))
            for file, text in files.items():
                change.put_file(file, text.encode())

            raise_together(_changed_meanwhile(step) for step in steps if _has_changed(step))
            not_ours = [s for s in steps if s.action in (Action.EDITED, Action.TAKE_OVER)]
            copies = [(step.label, self._cache.keep_edits(step.path)) for step in not_ours]
            change.commit()
        for label, copy in copies:
            self._reporter.warn(f"the old {label} is kept at {copy}")
        for step in steps:
            if step.action is Action.ADOPT and step.found and not step.found.receipt:
                self._reporter.note(f"{step.label} already had these files; skillsync now owns it")

    def _protect(self, target: Target, change: Transaction, lock: Lock, by: str) -> None:
        attributes = target.path / ATTRIBUTES_FILE
        # `pull` may be aimed at a folder whose other files are none of our business.
        if os.path.lexists(attributes if by == "install" else target.path):
            return
        change.put_file(attributes, ATTRIBUTES, target.path)
        if own := sorted({entry.name for entry in target.path.glob("[!.]*")} - lock.keys()):
            self._reporter.warn(
                f"the new {target.label}/.gitattributes turns git's filters (LFS, git-crypt) "
                f"off for your own {some(own)} too; add rules to it if they need them"
            )


def _needed(steps: Iterable[Step], lock: Lock) -> Lock:
    return {step.name: lock[step.name] for step in steps if step.name in lock}


def _has_changed(step: Step) -> bool:
    """Fetching takes time, in which someone may have edited the folder."""
    # A folder that has appeared needs no check: a rename never replaces one that holds files.
    return step.found is not None and inspect(step.path).listing != step.found.listing


def _changed_meanwhile(step: Step) -> CheckError:
    return CheckError(f"{step.label} changed while skillsync was working", hint="run it again")
