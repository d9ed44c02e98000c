"""Which manifest a command works on: the nearest project's, or with `-g` the user's own."""

import os
from pathlib import Path

from skillsync.cli.console import console
from skillsync.content.folder import checkout_root
from skillsync.errors import UsageError, count, some
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.install.plan import Action, Outcome
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace


def find_workspace(settings: Settings, *, or_new: bool = False) -> Workspace:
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
    top = checkout_root(cwd) if workspace.root != cwd else None
    if top and not workspace.root.is_relative_to(top):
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


# JOINED cli.summary:
# What a command that changed the project says of it.


def show_steps(outcome: Outcome, *, dry_run: bool, is_complete: bool = True) -> None:
    after = outcome.after.skills
    written = {x.name for x in outcome.steps if x.entry and x.action is not Action.ADOPT}
    replaced = {step.name for step in outcome.steps if step.found}
    emptied = {step.name for step in outcome.steps if step.entry is None}
    removed = {*emptied, *outcome.undeclared} - after.keys()
    for name in sorted(written | removed):
        if name in removed:
            console.status(f"- {name}", "red")
        elif name in replaced:
            console.status(f"~ {name}  {after[name].short_revision}", "yellow")
        else:
            console.status(f"+ {name}  {after[name].short_revision}", "green")

    deeds = []
    if written:
        deeds.append(f"{'install' if dry_run else 'installed'} {count(len(written), 'skill')}")
    if removed:
        deeds.append(f"{'remove' if dry_run else 'removed'} {count(len(removed), 'skill')}")
    if copies := emptied - removed:
        deeds.append(f"{'take' if dry_run else 'took'} {some(sorted(copies))} out of a target")
    if outcome.before != outcome.after:
        deeds.append(f"{'write' if dry_run else 'wrote'} {LOCK_FILE}")
    sentence = ", ".join(deeds)
    if not deeds:
        summary = f"Up to date: {count(len(after), 'skill')}."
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
            move = " -> ".join(dict.fromkeys(x[name].short_revision for x in (before, after)))
            console.status(f"~ {name}  {move}", "yellow")
