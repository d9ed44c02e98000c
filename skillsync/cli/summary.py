"""What a command that changed the project says of it."""

from skillsync.cli.console import console
from skillsync.errors import count, some
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.install.plan import Action, Outcome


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
