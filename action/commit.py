"""Commits all of an update, and nothing else in the checkout, which may hold credentials."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE
from skillsync.git.clones import find_ignored, list_tracked
from skillsync.git.command import Git
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.workspace.project import Project

AUTHOR = "skillsync"
EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"


def commit_update(
    git: Git, before: Project, after: Project, failed: Set[str], denied: Set[str], message: str
) -> str | None:
    """Create a commit on top of HEAD, without moving HEAD. Return None if nothing changed.

    The installed files of the `failed` skills are left as they were committed, unless they are
    `denied`.
    """
    git.run("read-tree", "HEAD")
    project_files = [after.workspace.manifest_file, after.workspace.lock_file]
    for project in (before, after):
        project_files += [project.patch_file(name).path for name in project.manifest.patches]
    after = after._replace(lock_file=after.lock_file.without(denied))
    editable = after.editable_folders.keys()  # an update changes nothing of theirs
    vendored = _vendored_files(git, before, after, (failed - denied) | editable)
    executables = [path for path, is_executable in vendored.items() if is_executable]
    # Unlike `git add`, `update-index` disregards ignore rules, which may match part of a skill.
    _update_index(git, [*project_files, *vendored], "--remove")
    _update_index(git, executables, "--chmod=+x")
    _restore_line_ends(git, vendored, after)

    tree = _git_output(git, "write-tree")
    if tree == _git_output(git, "rev-parse", "HEAD^{tree}"):
        return None
    return _git_output(git, "commit-tree", "-p", "HEAD", "-m", message, tree)


def read_header(git: Git, commit: str) -> list[str]:
    """Return a commit's header lines. They name its parents even in a shallow clone."""
    text = git.run("cat-file", "commit", commit).decode(errors="replace")
    return text.partition("\n\n")[0].split("\n")


def committer_variables() -> dict[str, str]:
    return {
        "GIT_AUTHOR_NAME": AUTHOR,
        "GIT_AUTHOR_EMAIL": EMAIL,
        "GIT_COMMITTER_NAME": AUTHOR,
        "GIT_COMMITTER_EMAIL": EMAIL,
    }


def _vendored_files(
    git: Git, before: Project, after: Project, skipped: Set[str]
) -> dict[Path, bool]:
    """Map the skills' old and new files, in each tracked target, to whether they are executable."""
    folders = before.installed_folders | after.installed_folders
    skill_folders = {folder for folder in folders if folder.name not in skipped}
    files = {}
    for target in {*before.targets, *after.targets}:
        label = target.path.relative_to(git.cwd).as_posix()
        tracked = list_tracked(git, label)
        if not tracked:
            continue
        tracked_names = set()
        for path in tracked:
            name = path.partition("/")[0]
            tracked_names.add(name)
            if target.path / name in skill_folders:
                files[target.path / path] = False

        names = []
        for name, entry in after.lock.items():
            if name not in skipped and target in after.targets_of(entry):
                names.append(name)
        # Leave out a skill that git ignores, unless it is committed already.
        untracked = [name for name in names if name not in tracked_names]
        ignored = find_ignored(git, [f"{label}/{name}/{SKILL_FILE}" for name in untracked])
        for name in names:
            if f"{label}/{name}/{SKILL_FILE}" in ignored:
                continue
            written = after.lock[name].written
            files[target.path / ATTRIBUTES_FILE] = False
            for path in (*written.files, RECEIPT_FILE):
                files[target.path / name / path] = path in written.executable
    return files


def _restore_line_ends(git: Git, files: Mapping[Path, bool], project: Project) -> None:
    """Stage the exact bytes of each file whose line ends git has converted.

    That happens when a target has a .gitattributes of the user's own, without `-text`.
    """
    labels = [target.path.relative_to(git.cwd).as_posix() for target in project.targets]
    pathspecs = [f":(literal){label}" for label in labels]
    for row in os.fsdecode(git.run("ls-files", "--eol", "-z", "--", *pathspecs)).split("\0")[:-1]:
        eol_info, _, path = row.partition("\t")
        is_converted = re.match(r"i/lf +w/(crlf|mixed) +attr/(?!-text)", eol_info)
        if is_converted and git.cwd / path in files:
            blob = _git_output(git, "hash-object", "-w", "--no-filters", "--", path)
            mode = "100755" if files[git.cwd / path] else "100644"
            git.run("update-index", "--cacheinfo", f"{mode},{blob},{path}")


def _update_index(git: Git, files: Iterable[Path], flag: str) -> None:
    paths = b"".join(os.fsencode(file.relative_to(git.cwd).as_posix()) + b"\0" for file in files)
    git.run("update-index", "--add", "--replace", flag, "-z", "--stdin", stdin=paths)


def _git_output(git: Git, *args: str) -> str:
    return git.run(*args).decode().strip()
