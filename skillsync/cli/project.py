"""Finds the project that a command works on, and prints what the command changed in it."""

import os
from pathlib import Path

from skillsync.cli.console import console
from skillsync.content.folder import checkout_root
from skillsync.errors import UsageError, plural, short_list
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.install.plan import Action, Outcome
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace


def find_workspace(settings: Settings, *, or_new: bool = False) -> Workspace:
    """Return the nearest project, or with `-g` the user's own. `or_new` allows one to be absent."""
    if console.is_global:
        workspace = Workspace.of_user(settings)
        if not (or_new or workspace.has_manifest):
            raise UsageError(
                f"there is no {manifest_label(workspace)}",
                hint="run `skillsync add`, or set SKILLSYNC_GLOBAL_DIR to where yours is",
            )
        return workspace
    cwd = Path.cwd().resolve()
    workspace = Workspace.find_or_new(cwd) if or_new else Workspace.require(cwd)
    repository = checkout_root(cwd) if workspace.root != cwd else None
    if repository and not workspace.root.is_relative_to(repository):
        console.warn(
            f"using {manifest_label(workspace)}, which is outside this repository; "
            "`skillsync init` starts a project here"
        )
    return workspace


def manifest_label(workspace: Workspace) -> str:
    file = workspace.root / MANIFEST_FILE
    if workspace.is_global:
        return workspace.label_of(file)
    return Path(os.path.relpath(file, Path.cwd().resolve())).as_posix()


def show_steps(outcome: Outcome, *, dry_run: bool, is_complete: bool = True) -> None:
    after = outcome.after.skills
    written, replaced = set(), set()
    removed = {name for name in outcome.undeclared if name not in after}
    removed_from_a_target = set()  # but still locked
    for step in outcome.steps:
        if step.found:
            replaced.add(step.name)
        if (
            step.entry is None
            and step.name in after
            and after[step.name].is_enabled
            and not step.denial
        ):
            removed_from_a_target.add(step.name)
        elif step.entry is None:
            removed.add(step.name)
        elif step.action is not Action.ADOPT:
            written.add(step.name)
    for name in sorted(written | removed):
        if name in removed:
            console.status(f"- {name}", "red")
        elif name in replaced:
            console.status(f"~ {name}  {after[name].short_revision}", "yellow")
        else:
            console.status(f"+ {name}  {after[name].short_revision}", "green")

    phrases = []
    if written:
        phrases.append(f"{'install' if dry_run else 'installed'} {plural(len(written), 'skill')}")
    if removed:
        phrases.append(f"{'remove' if dry_run else 'removed'} {plural(len(removed), 'skill')}")
    if removed_from_a_target:
        names = short_list(sorted(removed_from_a_target))
        phrases.append(f"{'take' if dry_run else 'took'} {names} out of a target")
    if outcome.before != outcome.after:
        phrases.append(f"{'write' if dry_run else 'wrote'} {LOCK_FILE}")
    sentence = ", ".join(phrases)
    if not phrases:
        summary = f"Up to date: {plural(len(after), 'skill')}."
        console.status(summary if is_complete else "Nothing changed.")
    elif dry_run:
        console.status(f"Would {sentence}.")
    else:
        console.status(f"{sentence[0].upper()}{sentence[1:]}.")


def show_lock_changes(before: Lock, after: Lock) -> None:
    for name in sorted(before.keys() | after.keys()):
        if name not in after:
            console.status(f"- {name}", "red")
        elif name not in before:
            console.status(f"+ {name}  {after[name].short_revision}", "green")
        elif before[name].without_licence() != after[name].without_licence():
            old, new = before[name].short_revision, after[name].short_revision
            move = new if old == new else f"{old} -> {new}"
            console.status(f"~ {name}  {move}", "yellow")


def is_in_git(workspace: Workspace) -> bool:
    """The user's own lock may be a link into a repository of dotfiles."""
    folder = workspace.lock_file.parent if workspace.is_global else workspace.root
    return checkout_root(folder) is not None
