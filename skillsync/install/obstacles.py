"""What happens when the user's own files are where a skill should go."""

from collections.abc import Container, Iterable

from skillsync.errors import CheckError, raise_together
from skillsync.install.plan import Action, Step
from skillsync.reporter import Reporter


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


def skip_other_obstacles(
    steps: Iterable[Step], names: Container[str], reporter: Reporter
) -> list[Step]:
    """Let the user's files stop a run only for the named skills. The others get a warning."""
    kept = []
    for step in steps:
        if step.name in names or step.action not in (Action.EDITED, Action.FOREIGN):
            kept.append(step)
        elif step.action is Action.EDITED:
            reporter.warn(f"{step.label} has local edits, and was left as it is")
        else:
            reporter.warn(f"{step.label} was not written by skillsync, and was left as it is")
    return kept
