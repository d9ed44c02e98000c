"""What a command that changed the project says of it."""

from skillsync.cli.console import console
from skillsync.commands.session import Outcome
from skillsync.errors import count
from skillsync.formats.lockfile import LOCK_FILE, Lock
from skillsync.install.plan import Action
from skillsync.review.model import short_revision


def show_steps(outcome: Outcome, *, dry_run: bool) -> None:
    written = {
        s.name for s in outcome.steps if s.name in outcome.after and s.action != Action.ADOPT
    }
    replaced = {step.name for step in outcome.steps if step.found}
    removed = {step.name for step in outcome.steps if step.name not in outcome.after}
    for name in sorted(written | removed):
        if name in removed:
            console.status(f"- {name}", "red")
        else:
            sign, colour = ("~", "yellow") if name in replaced else ("+", "green")
            console.status(f"{sign} {name}  {short_revision(outcome.after[name])}", colour)
    deeds = (
        (written, "install", "installed", count(len(written), "skill")),
        (removed, "remove", "removed", count(len(removed), "skill")),
        (outcome.before != outcome.after, "write", "wrote", LOCK_FILE),
    )
    done = ", ".join(f"{will if dry_run else did} {what}" for so, will, did, what in deeds if so)
    sentence = f"would {done}" if dry_run else done
    settled = f"Up to date: {count(len(outcome.after), 'skill')}."
    console.status(f"{sentence[0].upper()}{sentence[1:]}." if done else settled)


def show_lock_changes(before: Lock, after: Lock) -> None:
    for name in sorted(before.keys() | after.keys()):
        if name not in after:
            console.status(f"- {name}", "red")
        elif name not in before:
            console.status(f"+ {name}  {short_revision(after[name])}", "green")
        elif before[name] != after[name]:
            move = f"{short_revision(before[name])} -> {short_revision(after[name])}"
            console.status(f"~ {name}  {move}", "yellow")
