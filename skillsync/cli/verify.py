"""`verify`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.errors import CheckError, SkillsyncError, UsageError, count, raise_together
from skillsync.formats.lockfile import Lock
from skillsync.install.audit import Problem, verify_disk, verify_refs
from skillsync.workspace.project import Project, load_project, require_root

_INSTALL = "`skillsync install` puts it right, or says what is in the way"
_HINTS = {
    "unhashed": "delete them, then run `skillsync install`",
    "shadow": "rename or delete it; if it is an old copy, add its folder to `targets`",
    "unchecked": "replace a link or YAML alias with what it stands for, or move it elsewhere",
}


def verify(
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
    if since is not None and not remote:
        raise UsageError("--since goes with --remote")
    project = load_project(require_root(Path.cwd()))
    found = list(verify_disk(project, console, strict=strict))
    proved: Lock = {}
    if remote:
        from skillsync.commands.session import Options, open_session

        proved = _changed_since(project, since)
        with open_session(project.root, console, Options(endpoint=endpoint), writes=False) as run:
            found += run.resolver.disprove(proved)
            others = {name: entry for name, entry in project.lock.items() if name not in proved}
            found += run.resolver.false_refs(others).values()
    else:
        found += verify_refs(project)

    problems = [item for item in found if isinstance(item, Problem)]
    errors = [item for item in found if isinstance(item, SkillsyncError)]
    if as_json:
        listed = [*problems, *map(_as_problem, errors)]
        report = {"ok": not found, "count": len(project.lock)}
        console.json({**report, "problems": [problem._asdict() for problem in listed]})
    raise_together([*errors, *_as_errors(problems)])
    if not as_json:
        pins = f", and {count(len(proved), 'pin')} at the source" if remote else ""
        console.status(f"Verified {count(len(project.lock), 'skill')}{pins}.")


def _changed_since(project: Project, since: str | None) -> Lock:
    from skillsync.review.base import read_base

    old = {} if since is None else read_base(project.root, since, console).lock
    return {name: entry for name, entry in project.lock.items() if old.get(name) != entry}


def _as_problem(error: SkillsyncError) -> Problem:
    kind = "refused" if error.exit_code == 3 else "unread"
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
