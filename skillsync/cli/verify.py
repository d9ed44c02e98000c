"""`verify`."""

from itertools import groupby
from typing import Annotated

from typer import Context, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of, workspace_of
from skillsync.commands import verify as command
from skillsync.errors import CheckError, ContentError, SkillsyncError, count, raise_together
from skillsync.install.audit import Problem

_INSTALL = "`skillsync install` puts it right, or says what is in the way"
_HINTS = {
    "unhashed": "delete them, then run `skillsync install`",
    "tracked": "untrack them with `git rm -r --cached`; a file to share belongs in a patch",
    "leftover": "delete it, or add its folder to `targets`",
    "shadow": "rename or delete it; if it is an old copy, add its folder to `targets`",
    "unchecked": "replace a link or YAML alias with what it stands for, or move it elsewhere",
}


def verify(
    context: Context,
    remote: Annotated[
        bool, Option("--remote", help="Also prove each pin at its source, past the cache.")
    ] = False,
    since: Annotated[
        str | None, Option(metavar="REF", help="With --remote, only the pins changed since REF.")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Also fail on what could reach an agent unhashed.")
    ] = False,
    as_json: options.Json = False,
    endpoint: options.Endpoint = None,
) -> None:
    """Check that the manifest, the lock and the installed files agree.

    It changes nothing, and needs no network, credentials or cache unless --remote is given.

    \b
    Examples:
      skillsync verify
      skillsync verify --strict --remote --since origin/main...
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint)
    found = command.verify(workspace, settings, console, strict=strict, remote=remote, since=since)
    if as_json:
        listed = [x._asdict() for x in (*found.problems, *map(_as_problem, found.errors))]
        console.json({"ok": not listed, "count": found.skills, "problems": listed})
    raise_together([*found.errors, *_as_errors(found.problems)])
    if not as_json:
        pins = f", and {count(found.pins_proved, 'pin')} at the source" if remote else ""
        console.status(f"Verified {count(found.skills, 'skill')}{pins}.")


def _as_problem(error: SkillsyncError) -> Problem:
    kind = "refused" if isinstance(error, ContentError) else "unread"
    return Problem(kind, error.skills[0], message=error.message)


def _as_errors(problems: list[Problem]) -> list[SkillsyncError]:
    errors: list[SkillsyncError] = []
    last_with_hint: dict[str, SkillsyncError] = {}
    for message, group in groupby(problems, lambda problem: problem.message):
        alike = list(group)
        errors.append(
            CheckError(message, details=[f"{x.kind:<9} {x.path}" for x in alike if x.path])
        )
        last_with_hint[_HINTS.get(alike[0].kind, _INSTALL)] = errors[-1]
    for hint, error in last_with_hint.items():
        error.hint = hint
    return errors
