"""Commits an update whole, and nothing else that lies in the checkout, such as a credential."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillsync.content.paths import RECEIPT_FILE
from skillsync.git.command import Git
from skillsync.git.paths import find_ignored, list_tracked
from skillsync.install.installer import ATTRIBUTES_FILE
from skillsync.workspace.project import Project

AUTHOR = "skillsync"
EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"


def commit_update(git: Git, before: Project, after: Project, message: str) -> str | None:
    """On top of HEAD, which stays where it is. None if nothing has changed."""
    git.run("read-tree", "HEAD")
    patches = (x.patch_file(name).path for x in (before, after) for name in x.manifest.patches)
    files = dict.fromkeys(
        [after.workspace.manifest_file, after.workspace.lock_file, *patches], False
    )
    files |= dict(_vendored(git, before, after))
    # Unlike `git add`, this passes over ignore rules, which may hide a part of a skill.
    _update_index(git, files, "--remove")
    _update_index(git, (path for path in files if files[path]), "--chmod=+x")

    tree = _ask(git, "write-tree")
    if tree == _ask(git, "rev-parse", "HEAD^{tree}"):
        return None
    return _ask(git, "commit-tree", "-p", "HEAD", "-m", message, tree)


def identity() -> dict[str, str]:
    fields = {"NAME": AUTHOR, "EMAIL": EMAIL}
    return {f"GIT_{who}_{key}": fields[key] for who in ("AUTHOR", "COMMITTER") for key in fields}


def _vendored(git: Git, before: Project, after: Project) -> Iterator[tuple[Path, bool]]:
    """The skills' files, old and new, in each target that git tracks; and which are executable."""
    installed = before.installed_folders | after.installed_folders
    for target in after.targets:
        label = target.path.relative_to(git.cwd).as_posix()
        tracked = list_tracked(git, label)
        if not tracked:
            continue
        for path in tracked:
            if target.path / path.partition("/")[0] in installed:
                yield target.path / path, False
        yield target.path / ATTRIBUTES_FILE, False

        names = {name for name, entry in after.lock.items() if target in after.targets_of(entry)}
        untracked = names - {path.partition("/")[0] for path in tracked}
        ignored = find_ignored(git, (f"{label}/{name}" for name in untracked))
        for name in (name for name in names if f"{label}/{name}" not in ignored):
            written = after.lock[name].written
            for path in (*written.files, RECEIPT_FILE):
                file = target.path / name / path
                yield file, path in written.executable and file.exists()


def _update_index(git: Git, files: Iterable[Path], flag: str) -> None:
    paths = b"".join(os.fsencode(file.relative_to(git.cwd).as_posix()) + b"\0" for file in files)
    git.run("update-index", "--add", "--replace", flag, "-z", "--stdin", stdin=paths)


def _ask(git: Git, *args: str) -> str:
    return git.run(*args).decode().strip()
