"""Commits an update whole, and nothing else that lies in the checkout, such as a credential."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path

from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE
from skillsync.git.command import Git
from skillsync.git.scratch import find_ignored, list_tracked
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.workspace.project import Project

AUTHOR = "skillsync"
EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"


def commit_update(
    git: Git, before: Project, after: Project, failed: Set[str], message: str
) -> str | None:
    """On top of HEAD, which stays where it is. None if nothing has changed."""
    git.run("read-tree", "HEAD")
    patches = (x.patch_file(name).path for x in (before, after) for name in x.manifest.patches)
    own = [after.workspace.manifest_file, after.workspace.lock_file, *patches]
    vendored = dict(_vendored(git, before, after, failed))
    # Unlike `git add`, this passes over ignore rules, which may hide a part of a skill.
    _update_index(git, [*own, *vendored], "--remove")
    _update_index(git, (path for path in vendored if vendored[path]), "--chmod=+x")
    _restore_line_ends(git, vendored, after)

    tree = _ask(git, "write-tree")
    if tree == _ask(git, "rev-parse", "HEAD^{tree}"):
        return None
    return _ask(git, "commit-tree", "-p", "HEAD", "-m", message, tree)


def read_header(git: Git, commit: str) -> list[str]:
    """A shallow clone hides a commit's parents from `rev-parse`, but the object names them."""
    text = git.run("cat-file", "commit", commit).decode(errors="replace")
    return text.partition("\n\n")[0].split("\n")


def identity() -> dict[str, str]:
    fields = {"NAME": AUTHOR, "EMAIL": EMAIL}
    return {f"GIT_{who}_{key}": fields[key] for who in ("AUTHOR", "COMMITTER") for key in fields}


def _vendored(
    git: Git, before: Project, after: Project, failed: Set[str]
) -> Iterator[tuple[Path, bool]]:
    """The skills' files, old and new, in each target that git tracks; and which are executable."""
    folders = before.installed_folders | after.installed_folders
    installed = {folder for folder in folders if folder.name not in failed}
    for target in {*before.targets, *after.targets}:
        label = target.path.relative_to(git.cwd).as_posix()
        tracked = list_tracked(git, label)
        if not tracked:
            continue
        for path in tracked:
            if target.path / path.partition("/")[0] in installed:
                yield target.path / path, False

        names = {x for x in after.lock.keys() - failed if target in after.targets_of(after.lock[x])}
        untracked = names - {path.partition("/")[0] for path in tracked}
        ignored = find_ignored(git, (f"{label}/{name}/{SKILL_FILE}" for name in untracked))
        for name in names:
            if f"{label}/{name}/{SKILL_FILE}" not in ignored:
                written = after.lock[name].written
                yield target.path / ATTRIBUTES_FILE, False
                for path in (*written.files, RECEIPT_FILE):
                    yield target.path / name / path, path in written.executable


def _restore_line_ends(git: Git, files: Mapping[Path, bool], project: Project) -> None:
    """A target's own .gitattributes may lack `-text`, and then git has changed the bytes."""
    targets = [f":(literal){x.path.relative_to(git.cwd).as_posix()}" for x in project.targets]
    for row in os.fsdecode(git.run("ls-files", "--eol", "-z", "--", *targets)).split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        is_converted = re.match(r"i/lf +w/(crlf|mixed) +attr/(?!-text)", facts)
        if is_converted and git.cwd / path in files:
            blob = _ask(git, "hash-object", "-w", "--no-filters", "--", path)
            mode = "100755" if files[git.cwd / path] else "100644"
            git.run("update-index", "--cacheinfo", f"{mode},{blob},{path}")


def _update_index(git: Git, files: Iterable[Path], flag: str) -> None:
    paths = b"".join(os.fsencode(file.relative_to(git.cwd).as_posix()) + b"\0" for file in files)
    git.run("update-index", "--add", "--replace", flag, "-z", "--stdin", stdin=paths)


def _ask(git: Git, *args: str) -> str:
    return git.run(*args).decode().strip()
