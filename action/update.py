"""`command: update`: updates what it can, and commits that. This step has no token."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillsync.cli.console import console
from skillsync.cli.update import show_changes
from skillsync.commands import update as command
from skillsync.commands.update import as_error
from skillsync.content.folder import checkout_root
from skillsync.errors import Failures, UsageError, gravest
from skillsync.git.command import Git
from skillsync.policy.policies import in_minutes
from skillsync.review.excerpts import code, size
from skillsync.sources.registry.tables import NO_FLAGS
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace

from commit import commit_update, identity
from privacy import fit_to_publish
from propose import Proposal
from publish import publish
from runner import digest, output_file, project_root, pull_request, read_settings, report

ROOM_FOR_HELD_BACK = 15_000  # bytes


def update() -> int:
    """As `update --keep-going`, it fails if a skill does. What it could do is still proposed."""
    workspace, settings = Workspace(project_root()), read_settings()
    top = checkout_root(workspace.root) or workspace.root
    git = Git(top, settings._replace(variables={**os.environ, **identity()}), console)
    base, folder = _base_branch(git), workspace.root.relative_to(top).as_posix()

    before, failures = load_project(workspace), Failures(keep_going=True)
    request = command.Request()
    moves = command.update(workspace, settings, console, NO_FLAGS, request, failures, diffs=True)
    exit_code = gravest([report(error) for _, error in failures.saved])
    title = "Update skills" if folder == "." else f"Update skills in {folder}"
    commit = commit_update(git, before, load_project(workspace), failures.names, title)

    review = replace(moves.review, base=base)
    review = fit_to_publish(review, workspace, settings, "HEAD", commit or "HEAD")
    show_changes(review, in_full=False)
    branch = _branch_for(base, folder)
    body = publish(review, _held_back(moves, failures)).short_page
    proposal = Proposal(base, branch, commit, title, body, is_complete=not failures.saved)
    output_file("proposal", json.dumps(proposal._asdict()))
    return exit_code


def _base_branch(git: Git) -> str:
    ref = git.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    if not ref or pull_request():
        raise UsageError(
            "`update` needs a checkout of the branch that its pull request is for",
            hint="run it on `schedule` or `workflow_dispatch`, after actions/checkout",
        )
    return ref.decode().strip().removeprefix("refs/heads/")


def _branch_for(base: str, folder: str) -> str:
    """One for each base and project."""
    if folder == "." and re.fullmatch(r"[\w-]+", base, re.ASCII):
        return f"skillsync/update-{base}"
    readable = re.sub(r"[^A-Za-z0-9]+", "-", f"{base} {Path(folder).name}").strip("-")
    return f"skillsync/update-{readable[:60]}-{digest(f'{base}:{folder}')[:8]}"


def _held_back(moves: command.Moves, failures: Failures) -> str:
    lines, text = list(_reasons(moves, failures)), "\n### Held back\n\n"
    for number, line in enumerate(lines):
        if size(text) + size(line) > ROOM_FOR_HELD_BACK:
            return f"{text}- and {len(lines) - number:,} more, which the job's log names\n"
        text += line
    return text if lines else ""


def _reasons(moves: command.Moves, failures: Failures) -> Iterator[str]:
    errors = [*failures.saved, *((gone.name, as_error(gone)) for gone in moves.gone)]
    for name, error in errors:
        words = "; ".join(filter(None, (error.message, *error.details[:3], error.hint)))
        yield f"- {code(name)}: {code(words, 700)}\n"
    for name, why in moves.left_out.items():
        yield f"- {code(name)}: {code(why)}\n"
    for each in moves.waiting:
        until = in_minutes(each.until)
        yield f"- {code(each.name)}: {code(each.short_revision)} waits for min-age until {until}\n"
