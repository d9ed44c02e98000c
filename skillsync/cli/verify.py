"""`verify`."""

from collections.abc import Callable
from typing import Annotated, Any

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.cli.recursive import each_project, finish
from skillsync.commands import verify as command
from skillsync.errors import (
    CheckError,
    ContentError,
    PolicyError,
    SkillsyncError,
    UsageError,
    plural,
    raise_together,
)
from skillsync.install.audit import Problem
from skillsync.install.copies import also_in, merge_lines
from skillsync.workspace.workspace import Workspace

_DEFAULT_HINT = "`skillsync install` fixes it, or says why it cannot"
_HINTS = {
    "unhashed": "delete them, then run `skillsync install`",
    "tracked": "untrack them with `git rm -r --cached`; a file to share belongs in a patch",
    "leftover": "delete it, or add its folder to `targets`",
    "shadow": "rename or delete it; if it is an old copy, add its folder to `targets`",
    "unread": "check it out in full, with its submodules; or `skillsync remove` what is gone",
    "unchecked": "replace a link or YAML alias with what it stands for, or move it elsewhere",
}


def verify(
    context: Context,
    remote: Annotated[
        bool, Option("--remote", help="Also check each pin against its source.")
    ] = False,
    since: Annotated[
        str | None, Option(metavar="REF", help="With --remote, only the pins changed since REF.")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Also fail on untracked files and missing sources.")
    ] = False,
    recursive: Annotated[
        bool, Option("--recursive", help="Every project at or below this folder.")
    ] = False,
    as_json: options.Json = False,
    policy: options.Policy = None,
    endpoint: options.Endpoint = None,
) -> None:
    """It changes nothing, and needs no network, credentials or cache unless --remote is given.

    Examples:
      skillsync verify
      skillsync verify --strict --remote --since origin/main...
      skillsync verify --recursive
    """
    if since is not None and not remote:
        raise UsageError("--since goes with --remote")
    settings = settings_of(context, endpoint).with_policy(policy)

    def check(workspace: Workspace) -> command.Verification:
        return command.verify(
            workspace, settings, console, strict=strict, remote=remote, since=since
        )

    if recursive:
        _verify_recursively(check, remote=remote, as_json=as_json)
        return
    verification = check(workspace_of(context))
    if as_json:
        console.json(_as_json(verification))
    _raise_failures(verification)
    if not as_json:
        console.status(f"Verified {_summary(verification, remote=remote)}.")


def _verify_recursively(
    check: Callable[[Workspace], command.Verification], *, remote: bool, as_json: bool
) -> None:
    """Verify every project at or below this folder. One that fails does not stop the rest."""
    if console.is_global:
        raise UsageError("-g and --recursive cannot be used together")
    projects, exit_codes = [], {}
    for path, workspace in each_project():
        try:
            verification = check(workspace)
        except SkillsyncError as error:
            verification = command.Verification(0, 0, [], [error, *error.others])
        projects.append({"path": path, **_as_json(verification)})
        try:
            _raise_failures(verification)
            if not as_json:
                console.status(f"{path}: {_summary(verification, remote=remote)}")
        except SkillsyncError as error:
            console.error(error)
            exit_codes[path] = error.exit_code
    finish(projects, exit_codes, "failed", as_json=as_json)
    if not as_json:
        console.status(f"Verified {plural(len(projects), 'project')}.")


def _raise_failures(verification: command.Verification) -> None:
    raise_together([*verification.errors, *_as_errors(verification.problems)])


def _summary(verification: command.Verification, *, remote: bool) -> str:
    pins = f", and {plural(verification.pins_proved, 'pin')} at the source" if remote else ""
    return plural(verification.skills, "skill") + pins


def _as_json(verification: command.Verification) -> dict[str, Any]:
    problems = [*verification.problems, *map(_as_problem, verification.errors)]
    listed = [problem._asdict() for problem in problems]
    return {"ok": not listed, "count": verification.skills, "problems": listed}


def _as_problem(error: SkillsyncError) -> Problem:
    if isinstance(error, PolicyError):
        kind = "policy"
    elif isinstance(error, ContentError):
        kind = "refused"
    else:
        kind = "unread"
    skill = error.skills[0] if error.skills else ""
    return Problem(kind, skill, message=error.message)


def _as_errors(problems: list[Problem]) -> list[SkillsyncError]:
    """Make one error of a message, for all of a skill's copies that it is given for.

    A hint goes only on the last error that it fits.
    """
    groups: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        predicate = problem.message.replace(problem.folder, "", 1)
        groups.setdefault((problem.skill, predicate), []).append(problem)

    errors: list[SkillsyncError] = []
    last_with_hint: dict[str, SkillsyncError] = {}
    for alike in groups.values():
        lines: dict[str, list[str]] = {problem.folder: [] for problem in alike}
        for problem in alike:
            if problem.path:
                lines[problem.folder].append(f"{problem.kind:<9} {problem.path}")
        errors.append(CheckError(alike[0].message + also_in(lines), details=merge_lines(lines)))
        last_with_hint[_hint_for(alike[0])] = errors[-1]
    for hint, error in last_with_hint.items():
        error.hint = hint
    return errors


def _hint_for(problem: Problem) -> str:
    if problem.kind not in ("added", "missing", "modified"):
        return _HINTS.get(problem.kind, _DEFAULT_HINT)
    return (
        "if that is an edit, `skillsync diff --edits` shows it, `skillsync patch NAME` keeps it, "
        "and `skillsync install NAME --force` discards it; otherwise run `skillsync install`"
    )
