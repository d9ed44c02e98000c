"""Applies a plan: stages every folder, checks that nothing changed meanwhile, then swaps.

A conflict is a folder with the user's own files or edits where a skill must go. Commands check for
conflicts before they apply a plan.
"""

import os
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from pathlib import Path

from skillsync.content.folder import NOT_A_FILE, is_link
from skillsync.content.paths import (
    IGNORE_FILE,
    RECEIPT_FILE,
    SKILL_FILE,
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
from skillsync.formats.names import SKILL, Names
from skillsync.formats.receipt import Receipt, Writer, parse_receipt, render_receipt
from skillsync.formats.toml_text import quote_list
from skillsync.install.attributes import ATTRIBUTES_FILE, plan_attributes
from skillsync.install.copies import also_in, merge_lines
from skillsync.install.plan import Action, Step, scan_skill_folder
from skillsync.install.transaction import Rewrite, Transaction, changed_meanwhile
from skillsync.reporter import Reporter
from skillsync.store.store import Store, find_false_requests
from skillsync.workspace.targets import Target


class Installer:
    """`targets` are all the project's, in order. A copy in one of them saves a download."""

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
                    f"{name} is locked with invalid content: {result.new_pin_error.message}; "
                    "`skillsync update` takes a fix once the source has one"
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
            self._stage_attributes(transaction, list(targets), steps)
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
        adopted = []
        for step in steps:
            if step.action is Action.ADOPT and step.found and not step.found.receipt:
                adopted.append(step)
        _say_once(self._reporter.note, adopted, " already had these files; skillsync now owns it")
        _say_once_with_paths(
            self._reporter.warn, steps, _reset_modes, ": restored the locked mode of {}"
        )

    def _stage(self, transaction: Transaction, steps: Sequence[Step]) -> None:
        root = self._store.sources.root
        by_name: dict[str, list[Step]] = {}
        for step in steps:
            if step.entry and step.is_link:
                folder = os.path.normpath(step.entry.linked_folder(root))
                transaction.put_link(step.path, Path(folder), replacing=bool(step.found))
            elif step.entry:
                by_name.setdefault(step.name, []).append(step)
            elif step.keep:
                transaction.put_folder(step.path, [], replacing=True, keep=step.keep)
            else:
                transaction.remove_folder(step.path)
        needed = _entries_to_install(steps)
        for name, tree in self._store.require(needed, self._targets):
            receipt = render_receipt(name, needed[name].with_listing(tree.listing), self._by)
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
        self, transaction: Transaction, targets: Collection[Target], steps: Sequence[Step]
    ) -> None:
        root, settings = self._store.sources.root, self._store.settings
        changes = plan_attributes(self._targets, targets, steps, root, settings, self._reporter)
        for target, old, new in changes:
            # `pull` may write into any folder, so it adds the file only to one that it creates.
            if old or self._by == "install" or not os.path.lexists(target.path):
                file = target.path / ATTRIBUTES_FILE
                transaction.rewrite(Rewrite(file, old, new, staged_with=target.path))


def refuse_install_conflicts(steps: Iterable[Step], command: str, *, force: bool) -> None:
    raise_together(error for _, error in find_install_conflicts(steps, command, force=force))


def find_install_conflicts(
    steps: Iterable[Step], command: str, *, force: bool, names: Names | None = None
) -> Iterator[tuple[str, CheckError]]:
    """Yield the skill's name and an error for each conflict. `force` allows replacing edits.

    With the project's `names`, a hint tells a skill from a collection of the same name.
    """
    foreign, damaged, edited = list[Step](), list[Step](), list[Step]()
    for step in steps:
        if step.action is Action.FOREIGN:
            foreign.append(step)
        elif step.action is Action.EDITED and not force:
            (edited if _receipt_of(step) else damaged).append(step)
    for copies in _by_skill(foreign):
        yield copies[0].name, _foreign_error(copies)
    for group, build_error in ((damaged, _damaged_error), (edited, _edits_error)):
        for copies in _by_skill(group):
            name = copies[0].name
            yield name, build_error(copies, command, names.word_for(name, SKILL) if names else name)


def skip_unrelated_conflicts(
    steps: Iterable[Step], names: Container[str], reporter: Reporter
) -> list[Step]:
    """Drop the conflicting steps of skills that are not in `names`, and warn of each skill."""
    remaining, edited, foreign = list[Step](), list[Step](), list[Step]()
    for step in steps:
        if step.name in names or step.action not in (Action.EDITED, Action.FOREIGN):
            remaining.append(step)
        else:
            (edited if step.action is Action.EDITED else foreign).append(step)
    _say_once(reporter.warn, edited, " has local edits, and was left as it is")
    _say_once(reporter.warn, foreign, " was not written by skillsync, and was left as it is")
    return remaining


def warn_of_lost_edits(steps: Iterable[Step], reporter: Reporter) -> None:
    """For a dry run with `--force`."""

    def list_edited(step: Step) -> list[str]:
        return [edit.path for edit in step.edits]

    _say_once_with_paths(reporter.warn, steps, list_edited, " would lose its edits to {}")


def _by_skill(steps: Iterable[Step]) -> list[list[Step]]:
    groups: dict[str, list[Step]] = {}
    for step in steps:
        groups.setdefault(step.name, []).append(step)
    return list(groups.values())


def _say_once(say: Callable[[str], None], steps: Sequence[Step], predicate: str) -> None:
    for copies in _by_skill(steps):
        say(f"{copies[0].label}{predicate}{also_in(step.label for step in copies)}")


def _say_once_with_paths(
    say: Callable[[str], None],
    steps: Iterable[Step],
    list_paths: Callable[[Step], list[str]],
    predicate: str,
) -> None:
    """The paths take the place of `{}`. A step that has none is not mentioned."""
    concerned = [step for step in steps if list_paths(step)]
    for copies in _by_skill(concerned):
        paths = merge_lines({step.label: list_paths(step) for step in copies})
        _say_once(say, copies, predicate.format(short_list(paths)))


def _entries_to_install(steps: Iterable[Step]) -> Lock:
    return {step.name: step.entry for step in steps if step.entry and not step.is_link}


def _reset_modes(step: Step) -> list[str]:
    """Return the files whose mode the user changed, and that this step resets.

    Archives and Windows lose modes, so a changed mode does not count as an edit. But it may have
    been deliberate, so it gets a warning.
    """
    if not (step.action is Action.WRITE and step.entry and step.found) or step.is_link:
        return []
    receipt = _receipt_of(step)
    since_install = receipt.listing.differences(step.found.listing) if receipt else ()
    from_lock = step.entry.listing.differences(step.found.listing)
    return [path for kind, path in sorted(set(since_install) & set(from_lock)) if kind == "mode"]


def _has_changed(step: Step) -> bool:
    """Whether someone edited the folder after it was scanned, such as during a download."""
    if step.found is None:
        return False  # if a folder with files has appeared since, the rename onto it fails
    now = scan_skill_folder(step.target.path, step.name, step.entry, step.keep)
    return now.listing != step.found.listing


def _receipt_of(step: Step) -> Receipt | None:
    return parse_receipt(step.found.receipt, step.name) if step.found else None


def _foreign_error(copies: Sequence[Step]) -> CheckError:
    labels = [
        f"{step.target.label}/{spelt_as_on_disk(step.target.path, step.name)}" for step in copies
    ]
    entry = copies[0].entry
    if entry and entry.collection:
        hint = f"move it away, or add it to the `exclude` of {entry.collection}"
    else:
        hint = (
            "move it away, or give the other skill another name (`add --name`); "
            "`skillsync import` adopts what `npx skills` installed"
        )
    message = f"{labels[0]} is in the way, and skillsync did not write it{also_in(labels)}"
    if is_link(copies[0].path):
        message += f"; it is a link to {os.path.realpath(copies[0].path)}"
    return CheckError(message, hint=hint)


def _damaged_error(copies: Sequence[Step], command: str, word: str) -> CheckError:
    lines = {step.label: [str(edit) for edit in step.edits] for step in copies}
    return CheckError(
        f"{copies[0].label} has a damaged {RECEIPT_FILE}, so it may hold edits that would be lost"
        + also_in(lines),
        details=first_lines(merge_lines(lines)),
        hint=f"{_how_to_discard(command, word)}, which keeps a copy of the folder",
    )


def _edits_error(copies: Sequence[Step], command: str, word: str) -> CheckError:
    """`word` is what names the skill on a command line."""
    lines, has_kept_files, has_edits = {}, False, False
    for step in copies:
        kept, edits = _describe_edits(step)
        lines[step.label] = kept + edits
        has_kept_files |= bool(kept)
        has_edits |= bool(edits)

    # `install` leaves the kept files of a skill that is still declared.
    leaves_the_project = command != "install" and not any(step.entry for step in copies)
    discard = _how_to_discard(command, word, is_repeated=has_kept_files and leaves_the_project)
    remedy = "move them away" if has_kept_files else _how_to_keep_edits(copies, command)
    hint = f"{remedy}, or {discard} to discard them"
    if has_edits and not _is_pull(command):
        hint = f"`skillsync diff --edits` shows them; {hint}"
    what = "local edits" if has_edits else "kept files"
    return CheckError(
        f"{copies[0].label} has {what} that would be lost{also_in(lines)}",
        details=first_lines(merge_lines(lines)),
        hint=hint,
    )


def _describe_edits(step: Step) -> tuple[list[str], list[str]]:
    """Return the lines for a folder's kept files, and those for its edits."""
    receipt = _receipt_of(step)
    assert receipt
    added = [path for kind, path in step.edits if kind == "added"]
    kept = set(find_kept_collisions(receipt.keep, added))
    edit_lines = []
    for kind, path in step.edits:
        if path in kept:
            continue
        if kind == "added":  # show a folder of packages as one line
            path = setup_prefix(path) or path
        edit_lines.append(str(Difference(kind, path)))
    kept_paths = collapse_to_folders(kept, receipt.listing.files)
    return [f"{'kept':<9} {path}" for path in kept_paths], edit_lines


def _is_pull(command: str) -> bool:
    return command.partition(" ")[0] == "pull"


def _how_to_discard(command: str, word: str, *, is_repeated: bool = False) -> str:
    if is_repeated or _is_pull(command):
        return "repeat this command with `--force`"
    return f"run `{command_line('skillsync install', word, options='--force')}`"


def _how_to_keep_edits(copies: Sequence[Step], command: str) -> str:
    step = copies[0]
    receipts = filter(None, map(_receipt_of, copies))
    is_pulled = _is_pull(command) or any(receipt.by == "pull" for receipt in receipts)
    if is_pulled or not all(copy.entry for copy in copies):
        return "move them away"

    edits = {edit for copy in copies for edit in copy.edits}
    added = [path for kind, path in edits if kind == "added"]
    usually_kept = list(filter(None, map(setup_prefix, added)))
    save = _how_to_save_edits(copies)
    if not added:
        return save
    if not usually_kept:
        return f"{save}, name private files in its `keep` in {MANIFEST_FILE}"
    keep = quote_list(sorted({*step.keep, *usually_kept}))
    declare = f"give its entry in {MANIFEST_FILE} keep = {keep}"
    return declare if len(usually_kept) == len(edits) else f"{declare} and {save}"


def _how_to_save_edits(copies: Sequence[Step]) -> str:
    name, entry = copies[0].name, copies[0].entry
    assert entry
    if entry.inherited_patch:  # a skill has one patch at most
        return f"make them in the project that {entry.collection} follows, which patches it"
    if (source := entry.source.local_path) and not entry.patch:
        from skillsync.sources.path.files import ARCHIVE_SUFFIXES

        if not any(part.lower().endswith(ARCHIVE_SUFFIXES) for part in source.split("/")):
            return f"make them in its source, {source}"

    results = set()
    for step in copies:
        assert step.found
        files = step.found.listing.files
        edited = {(path, files.get(path)) for _, path in step.edits if not setup_prefix(path)}
        if SKILL_FILE not in files or any(digest == NOT_A_FILE for _, digest in edited):
            return "move them away"  # no patch can hold that
        results.add(frozenset(edited))
    patch = f"save them with `{command_line('skillsync patch', name)}`"
    return patch if len(results - {frozenset()}) <= 1 else f"make the copies agree and {patch}"
