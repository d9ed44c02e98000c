"""Applies a plan: stages every folder, checks that nothing changed meanwhile, then swaps.

A conflict is a folder with the user's own files or edits where a skill must go. Commands check for
conflicts before they apply a plan.
"""

import os
from collections.abc import Collection, Container, Iterable, Iterator, Sequence

from skillsync.content.paths import (
    IGNORE_FILE,
    RECEIPT_FILE,
    collapse_to_folders,
    find_kept_collisions,
    render_ignore_file,
    setup_prefix,
    spelt_as_on_disk,
)
from skillsync.content.tree import Difference, File
from skillsync.errors import CheckError, SkillsyncError, first_lines, raise_together, short_list
from skillsync.escape import command_line
from skillsync.formats.entry import Lock
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.receipt import Writer, parse_receipt, render_receipt
from skillsync.formats.toml_text import quote_list
from skillsync.install.plan import Action, Step, scan_skill_folder
from skillsync.install.tracking import ATTRIBUTES_FILE, read_attributes, render_attributes
from skillsync.install.transaction import Rewrite, Transaction, changed_meanwhile
from skillsync.reporter import Reporter
from skillsync.store.store import Store, find_false_requests
from skillsync.workspace.targets import Target


class Installer:
    """`targets` are searched for an existing copy of a skill, which saves a download."""

    def __init__(
        self, store: Store, targets: Collection[Target], reporter: Reporter, by: Writer = "install"
    ) -> None:
        self._store = store
        self._targets = targets
        self._reporter = reporter
        self._by = by

    def check(self, steps: Sequence[Step]) -> Iterator[SkillsyncError]:
        """Fetch and check everything that the steps need, and yield the errors."""
        needed = _entries_to_install(steps)
        false_requests = find_false_requests(self._store.sources, needed)
        yield from false_requests.values()
        others = {name: entry for name, entry in needed.items() if name not in false_requests}
        for name, result in self._store.obtain(others, self._targets):
            if isinstance(result, SkillsyncError):
                yield result.about(name)
            elif result.new_pin_error:
                self._reporter.warn(
                    f"{name} is locked with a fault: {result.new_pin_error.message}; "
                    "`skillsync update` takes the real files once the source can give them"
                )

    def apply(
        self,
        steps: Sequence[Step],
        targets: Iterable[Target],
        before: Iterable[Rewrite] = (),
        after: Iterable[Rewrite] = (),
    ) -> None:
        """Apply the `before` rewrites, the steps and the `after` rewrites as one transaction.

        Edited folders are backed up and replaced. The `.gitattributes` of `targets` are updated.
        """
        with Transaction() as transaction:
            for rewrite in before:
                transaction.rewrite(rewrite)
            for target in targets:
                self._stage_attributes(
                    transaction, target, [step for step in steps if step.target == target]
                )
            self._stage(transaction, steps)
            for rewrite in after:
                transaction.rewrite(rewrite)

            raise_together(changed_meanwhile(step.label) for step in steps if _has_changed(step))
            backups = {}
            for step in steps:
                if step.action in (Action.EDITED, Action.TAKE_OVER):
                    backups[step.label] = self._store.cache.back_up_edits(step.path, step.keep)
            transaction.commit()
        for label, backup in backups.items():
            self._reporter.warn(f"the old {label} is kept at {backup}")
        for step in steps:
            if step.action is Action.ADOPT and step.found and not step.found.receipt:
                self._reporter.note(f"{step.label} already had these files; skillsync now owns it")
            if reset := _reset_modes(step):
                self._reporter.warn(
                    f"{step.label}: the mode of {short_list(reset)} is as locked again"
                )

    def _stage(self, transaction: Transaction, steps: Sequence[Step]) -> None:
        by_name: dict[str, list[Step]] = {}
        for step in steps:
            if step.entry:
                by_name.setdefault(step.name, []).append(step)
            elif step.keep:
                transaction.put_folder(step.path, [], replacing=True, keep=step.keep)
            else:
                transaction.remove_folder(step.path)
        needed = _entries_to_install(steps)
        for name, tree in self._store.require(needed, self._targets):
            receipt = render_receipt(name, needed[name], self._by)
            files = [*tree.by_path().values(), File(RECEIPT_FILE, receipt)]
            if keep := needed[name].overrides.keep:
                files.append(File(IGNORE_FILE, render_ignore_file(keep)))
            for step in by_name[name]:
                if step.action is Action.ADOPT:
                    transaction.put_file(step.path / RECEIPT_FILE, receipt, step.target.path)
                else:
                    transaction.put_folder(
                        step.path, files, replacing=bool(step.found), keep=step.keep
                    )

    def _stage_attributes(
        self, transaction: Transaction, target: Target, steps: Sequence[Step]
    ) -> None:
        file, old = target.path / ATTRIBUTES_FILE, read_attributes(target.path)
        if old is None:
            # `pull` may write into any folder, so it adds the file only to one that it creates.
            is_taken = os.path.lexists(file if self._by == "install" else target.path)
            if is_taken or not any(step.entry for step in steps):
                return
        new = render_attributes(old or b"", target.path, steps)
        if new != old:
            transaction.rewrite(Rewrite(file, old, new, staged_with=target.path))


def refuse_install_conflicts(steps: Iterable[Step], command: str, *, force: bool) -> None:
    raise_together(error for _, error in find_install_conflicts(steps, command, force=force))


def find_install_conflicts(
    steps: Iterable[Step], command: str, *, force: bool
) -> Iterator[tuple[str, CheckError]]:
    """Yield the skill's name and an error for each conflict. `force` allows replacing edits."""
    for step in steps:
        if step.action is Action.FOREIGN:
            name = spelt_as_on_disk(step.target.path, step.name)
            message = f"{step.target.label}/{name} is in the way, and skillsync did not write it"
            if step.entry and step.entry.collection:
                hint = f"move it away, or add it to the `exclude` of {step.entry.collection}"
            else:
                hint = (
                    "move it away, or give the other skill another name (`add --name`); "
                    "`skillsync import` adopts what `npx skills` installed"
                )
            yield step.name, CheckError(message, hint=hint)
        elif step.action is Action.EDITED and not force:
            yield step.name, _edits_error(step, command)


def skip_unrelated_conflicts(
    steps: Iterable[Step], names: Container[str], reporter: Reporter
) -> list[Step]:
    """Drop the conflicting steps of skills that are not in `names`, and warn of each."""
    remaining = []
    for step in steps:
        if step.name in names or step.action not in (Action.EDITED, Action.FOREIGN):
            remaining.append(step)
        elif step.action is Action.EDITED:
            reporter.warn(f"{step.label} has local edits, and was left as it is")
        else:
            reporter.warn(f"{step.label} was not written by skillsync, and was left as it is")
    return remaining


def _entries_to_install(steps: Iterable[Step]) -> Lock:
    return {step.name: step.entry for step in steps if step.entry}


def _reset_modes(step: Step) -> list[str]:
    """Return the files whose mode the user changed, and that this step resets.

    Archives and Windows lose modes, so a changed mode does not count as an edit. But it may have
    been deliberate, so it gets a warning.
    """
    if not (step.action is Action.WRITE and step.entry and step.found):
        return []
    receipt = parse_receipt(step.found.receipt, step.name)
    since_install = receipt.listing.differences(step.found.listing) if receipt else ()
    from_lock = step.entry.listing.differences(step.found.listing)
    return [path for kind, path in sorted(set(since_install) & set(from_lock)) if kind == "mode"]


def _has_changed(step: Step) -> bool:
    """Whether someone edited the folder after it was scanned, such as during a download."""
    if step.found is None:
        return False  # if a folder with files has appeared since, the rename onto it fails
    now = scan_skill_folder(step.target.path, step.name, step.entry, step.keep)
    return now.listing != step.found.listing


def _edits_error(step: Step, command: str) -> CheckError:
    receipt = parse_receipt(step.found.receipt, step.name) if step.found else None
    if receipt is None:
        return CheckError(
            f"{step.label} has a damaged {RECEIPT_FILE}, so it may hold edits that would be lost",
            details=first_lines(step.edits),
            hint=f"run `skillsync {command} --force`, which keeps a copy of the folder",
        )
    added = [path for kind, path in step.edits if kind == "added"]
    kept = set(find_kept_collisions(receipt.keep, added))
    lines = [f"{'kept':<9} {path}" for path in collapse_to_folders(kept, receipt.listing.files)]
    edit_lines = []
    for kind, path in step.edits:
        if path in kept:
            continue
        if kind == "added":  # show a folder of packages as one line
            path = setup_prefix(path) or path
        edit_lines.append(str(Difference(kind, path)))
    lines += dict.fromkeys(edit_lines)
    what = "kept files" if len(kept) == len(step.edits) else "local edits"
    remedy = "move them away"
    if step.entry and receipt.by != "pull":
        remedy = _how_to_keep_edits(step, added)
    return CheckError(
        f"{step.label} has {what} that would be lost",
        details=first_lines(lines),
        hint=f"{remedy}, or run `skillsync {command} --force`",
    )


def _how_to_keep_edits(step: Step, added: list[str]) -> str:
    patch = f"save them with `{command_line('skillsync patch', step.name)}`"
    if not added:
        return patch
    usually_kept = []
    for path in added:
        if part := setup_prefix(path):
            usually_kept.append(part)
    if not usually_kept:
        return f"{patch}, name private files in its `keep` in {MANIFEST_FILE}"
    keep = quote_list(sorted({*step.keep, *usually_kept}))
    declare = f"give its entry in {MANIFEST_FILE} keep = {keep}"
    return declare if len(usually_kept) == len(step.edits) else f"{declare} and {patch}"
