"""The `update` step: updates what it can, and commits that. Only `propose` gets `token`."""

import json
import os
import re
from collections.abc import Iterator, Set
from dataclasses import replace
from pathlib import Path

from skillsync.cli.changes import show_changes
from skillsync.cli.console import console
from skillsync.commands import update as command
from skillsync.commands.warnings import missing_error
from skillsync.content.folder import checkout_root
from skillsync.errors import DeniedError, Failures, UsageError, most_severe, plural
from skillsync.formats.entry import LockEntry
from skillsync.git.command import Git
from skillsync.policy import in_minutes
from skillsync.review.markup import byte_size, code_span
from skillsync.review.model import Review
from skillsync.sources.registry.tables import NO_FLAGS
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace

from commit import commit_update, committer_variables
from privacy import redact_private_skills
from propose import MARKER_START, Proposal
from publish import publish
from runner import digest, project_root, read_change, read_settings, report_error, set_file_output

HELD_BACK_LIMIT = 15_000  # bytes
HELD_BACK_UNFOLDED = 3  # lines


def update() -> int:
    """Like `update --keep-going`, fail if any skill fails. The other skills are still proposed."""
    workspace, settings = Workspace(project_root()), read_settings()
    top = checkout_root(workspace.root) or workspace.root
    git = Git(top, settings._replace(variables={**os.environ, **committer_variables()}), console)
    base, folder = _base_branch(git), workspace.root.relative_to(top).as_posix()

    before, failures = load_project(workspace), Failures(keep_going=True)
    options = command.UpdateOptions()
    result = command.update(workspace, settings, console, NO_FLAGS, options, failures, diffs=True)
    exit_code = most_severe([report_error(error) for _, error in failures.saved])
    title = "Update skills" if folder == "." else f"Update skills in {folder}"
    denied = {name for name, error in failures.saved if isinstance(error, DeniedError)}
    commit = commit_update(git, before, load_project(workspace), failures.names, denied, title)

    review = replace(result.review, base=base)
    review = redact_private_skills(review, workspace, settings, "HEAD", commit or "HEAD")
    show_changes(review, in_full=False)
    branch = _branch_for(base, folder)
    marker = _marker(git, result.review, denied, commit)
    footer = _held_back_section(result, failures) + (f"\n{marker}\n" if commit else "")
    body = publish(review, footer, f"origin/{base}...").comment
    proposal = Proposal(base, branch, commit, title, body, marker, is_complete=not failures.saved)
    set_file_output("proposal", json.dumps(proposal._asdict()))
    return exit_code


def _base_branch(git: Git) -> str:
    ref = git.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    if not ref or read_change():
        raise UsageError(
            "`update` needs a checkout of the branch that its pull request is for",
            hint="run it on `schedule` or `workflow_dispatch`, after actions/checkout",
        )
    return ref.decode().strip().removeprefix("refs/heads/")


def _branch_for(base: str, folder: str) -> str:
    """Name the update's branch. Each base branch and project folder gets its own."""
    if folder == "." and re.fullmatch(r"[\w-]+", base, re.ASCII):
        return f"skillsync/update-{base}"
    readable = re.sub(r"[^A-Za-z0-9]+", "-", f"{base} {Path(folder).name}").strip("-")
    return f"skillsync/update-{readable[:60]}-{digest(f'{base}:{folder}')[:8]}"


def _marker(git: Git, review: Review, denied: Set[str], commit: str | None) -> str:
    """Identify a proposal by what agents would get, whichever commits it is from and based on."""
    proposed: list[object] = [*sorted(denied)]
    for skill in sorted(review.skills, key=lambda skill: skill.name):
        if _what_agents_get(skill.old) != _what_agents_get(skill.new):
            proposed.append([skill.name, _what_agents_get(skill.new)])
    if commit and not proposed:  # only our own files change, as when a lock's format does
        proposed.append(git.run("diff-tree", "-r", "--name-only", "-z", "HEAD", commit).hex())
    return f"{MARKER_START}{digest(json.dumps(proposed))[:32]} -->"


def _what_agents_get(entry: LockEntry | None) -> list[object]:
    if entry is None:
        return []
    files = entry.written
    state = [str(entry.source), entry.licence, entry.is_enabled]
    return [files.content, sorted(files.executable), *state]


def _held_back_section(result: command.Updated, failures: Failures) -> str:
    """Return Markdown that lists what was not updated and why, or "" if everything was."""
    lines = list(_held_back_lines(result, failures))
    text = ""
    for number, line in enumerate(lines):
        if byte_size(text) + byte_size(line) > HELD_BACK_LIMIT:
            text += f"- and {len(lines) - number:,} more, which the job's log names\n"
            break
        text += line
    if len(lines) > HELD_BACK_UNFOLDED:
        text = f"<details><summary>{plural(len(lines), 'skill')}</summary>\n\n{text}\n</details>\n"
    return f"\n### Held back\n\n{text}" if lines else ""


def _held_back_lines(result: command.Updated, failures: Failures) -> Iterator[str]:
    errors = [*failures.saved, *((gone.name, missing_error(gone)) for gone in result.gone)]
    for name, error in errors:
        text = "; ".join(filter(None, (error.message, *error.details[:3], error.hint)))
        yield f"- {code_span(name)}: {code_span(text, 700)}\n"
    for name, reason in result.left_out.items():
        yield f"- {code_span(name)}: {code_span(reason)}\n"
    for name in result.held:
        yield f"- {code_span(name)}: held\n"
    for waiting in result.waiting:
        until = in_minutes(waiting.until)
        revision = code_span(waiting.short_revision)
        yield f"- {code_span(waiting.name)}: {revision} waits for min-age until {until}\n"
