"""Makes the targets that git ignores follow the branch, after git has changed the working tree.

It installs only what the lock says, and only where git does not look, so it leaves no change for
git to trip over. pre-commit describes the event in `PRE_COMMIT_*` variables.
"""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from skillsync.commands.install import install
from skillsync.content.folder import checkout_root
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import Failures
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.clones import find_ignored_in_folders
from skillsync.git.command import Git
from skillsync.git.merges import find_commit, find_rebase_folder
from skillsync.install.plan import Outcome, Step
from skillsync.install.tracking import tracked_in
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import load_without_lock
from skillsync.workspace.workspace import Workspace


def follow_branch(
    folder: Path, settings: Settings, reporter: Reporter, failures: Failures
) -> Outcome | None:
    """Return None if the event calls for no install. No parent of `folder` is searched."""
    workspace = Workspace(Path(os.path.realpath(folder)))
    variables = settings.variables
    is_for_files = variables.get("PRE_COMMIT_CHECKOUT_TYPE") == "0"
    if is_for_files or variables.get("PRE_COMMIT_REWRITE_COMMAND") == "amend":
        return None
    if not workspace.has_manifest:
        reporter.note(f"this branch has no {MANIFEST_FILE}, so the installed skills stay")
        return None

    repository = checkout_root(workspace.root)
    if repository and not _is_due(Git(repository, settings, reporter), workspace, variables):
        return None
    ignored = partial(_keep_ignored, settings=settings, reporter=reporter)
    return install(
        workspace, settings, reporter, locked=True, choose_steps=ignored, failures=failures
    )


def _is_due(git: Git, workspace: Workspace, variables: Mapping[str, str]) -> bool:
    """pre-commit hides unstaged changes from a hook, and so does git's autostash.

    To install after every event would therefore undo an `add` or `update` that is not committed.
    """
    if "PRE_COMMIT_CHECKOUT_TYPE" in variables:
        before = variables.get("PRE_COMMIT_FROM_REF", "")
        return not _will_replay(git) and _has_changed(git, workspace, before)
    if "PRE_COMMIT_IS_SQUASH_MERGE" in variables:
        is_staged = variables["PRE_COMMIT_IS_SQUASH_MERGE"] == "1"
        return _has_changed(git, workspace, "HEAD" if is_staged else "ORIG_HEAD", staged=is_staged)
    if "PRE_COMMIT_REWRITE_COMMAND" in variables and _read_rebase_state(git, "autostash"):
        return _has_changed(git, workspace, _read_rebase_state(git, "orig-head"))
    return True


def _has_changed(git: Git, workspace: Workspace, before: str, *, staged: bool = False) -> bool:
    """Whether the manifest, the lock or a target differs between a commit and HEAD or the index."""
    commit = find_commit(git, before)
    if not commit:  # a new worktree or clone
        return True
    paths = [workspace.root / MANIFEST_FILE, workspace.root / LOCK_FILE]
    paths += [workspace.manifest_file, workspace.lock_file]  # they may be links
    paths += [target.path for target in load_without_lock(workspace).targets]
    pathspecs = [f":(literal){path.relative_to(git.cwd).as_posix()}" for path in paths]
    diff = ("diff-index", "--cached", commit) if staged else ("diff-tree", "-r", commit, "HEAD")
    return bool(git.run(*diff, "--", *pathspecs))


def _will_replay(git: Git) -> bool:
    """Whether a rebase has checked out its new base, and has commits to put on top.

    It then ends in `post-rewrite`, or is aborted with no hook at all.
    """
    branch = _read_rebase_state(git, "orig-head")
    unique = ("--cherry-pick", "--right-only", "--no-merges", f"HEAD...{branch}")
    return bool(branch and git.run("rev-list", "--max-count=1", *unique, "--"))


def _read_rebase_state(git: Git, name: str) -> str:
    """Return a value of the rebase in progress, or "" if there is none."""
    folder = find_rebase_folder(git)
    if folder and (folder / name).is_file():
        return (folder / name).read_text("ascii", "replace").strip()
    return ""


def _keep_ignored(steps: Sequence[Step], settings: Settings, reporter: Reporter) -> list[Step]:
    """Return the steps for folders that git ignores, and tracks nothing in."""
    skill_files: dict[Path, list[str]] = {}
    for step in steps:
        skill_files.setdefault(step.target.path, []).append(f"{step.name}/{SKILL_FILE}")
    ignored = find_ignored_in_folders(skill_files, settings, reporter)
    tracked = {}
    for target in skill_files:
        tracked[target] = {path.split("/")[0] for path in tracked_in(target, settings, reporter)}
    remaining = []
    for step in steps:
        is_ignored = f"{step.name}/{SKILL_FILE}" in ignored[step.target.path]
        if is_ignored and step.name not in tracked[step.target.path]:
            remaining.append(step)
    return remaining
