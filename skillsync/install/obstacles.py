"""What happens when the user's own files are where a skill should go."""

from collections.abc import Container, Iterable, Iterator

from skillsync.content.kept import find_covered, outermost, usual_part
from skillsync.content.listing import Difference
from skillsync.content.paths import RECEIPT_FILE
from skillsync.content.spelling import spelt_as_on_disk
from skillsync.errors import CheckError, first_lines, raise_together
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.receipt import parse_receipt
from skillsync.formats.toml_text import quote_list
from skillsync.install.plan import Action, Step
from skillsync.reporter import Reporter
from skillsync.shell import command_line


def refuse_obstacles(steps: Iterable[Step], command: str, *, force: bool) -> None:
    raise_together(error for _, error in find_obstacles(steps, command, force=force))


def find_obstacles(
    steps: Iterable[Step], command: str, *, force: bool
) -> Iterator[tuple[str, CheckError]]:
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
            yield step.name, _edited(step, command)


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


def _edited(step: Step, command: str) -> CheckError:
    receipt = parse_receipt(step.found.receipt, step.name) if step.found else None
    if receipt is None:
        return CheckError(
            f"{step.label} has a damaged {RECEIPT_FILE}, so it may hold edits that would be lost",
            details=first_lines(step.edits),
            hint=f"run `skillsync {command} --force`, which keeps a copy of the folder",
        )
    added = [path for kind, path in step.edits if kind == "added"]
    kept = set(find_covered(receipt.keep, added))
    lines = [f"{'kept':<9} {path}" for path in outermost(kept, receipt.listing.files)]
    lines += dict.fromkeys(  # a folder of packages is one line
        str(Difference(kind, usual_part(path) or path if kind == "added" else path))
        for kind, path in step.edits
        if path not in kept
    )
    what = "kept files" if len(kept) == len(step.edits) else "local edits"
    ways = _ways_to_keep(step, added) if step.entry and receipt.by != "pull" else "move them away"
    return CheckError(
        f"{step.label} has {what} that would be lost",
        details=first_lines(lines),
        hint=f"{ways}, or run `skillsync {command} --force`",
    )


def _ways_to_keep(step: Step, added: list[str]) -> str:
    patch = f"save them with `{command_line('skillsync patch', step.name)}`"
    if not added:
        return patch
    usual = [part for path in added if (part := usual_part(path))]
    if not usual:
        return f"{patch}, name private files in its `keep` in {MANIFEST_FILE}"
    keep = quote_list(sorted({*step.keep, *usual}))
    declare = f"give its entry in {MANIFEST_FILE} keep = {keep}"
    return declare if len(usual) == len(step.edits) else f"{declare} and {patch}"
