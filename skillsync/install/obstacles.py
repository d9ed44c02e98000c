"""What happens when the user's own files are where a skill should go."""

from collections.abc import Container, Iterable, Iterator

from skillsync.errors import CheckError, raise_together
from skillsync.install.plan import Action, Step
from skillsync.reporter import Reporter


def refuse_obstacles(steps: Iterable[Step], command: str, *, force: bool) -> None:
    raise_together(error for _, error in find_obstacles(steps, command, force=force))


def find_obstacles(
    steps: Iterable[Step], command: str, *, force: bool
) -> Iterator[tuple[str, CheckError]]:
    for step in steps:
        if step.action is Action.FOREIGN:
            message = f"{step.label} is in the way, and skillsync did not write it"
            if step.entry and step.entry.collection:
                hint = f"move it away, or add it to the `exclude` of {step.entry.collection}"
            else:
                hint = "move it away, or give the other skill another name (`add --name`)"
            yield step.name, CheckError(message, hint=hint)
        elif step.action is Action.EDITED and not force:
            message = f"{step.label} has local edits that would be lost"
            hint = f"move them to a skill of your own, or run `skillsync {command} --force`"
            yield step.name, CheckError(message, details=map(str, step.edits), hint=hint)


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
