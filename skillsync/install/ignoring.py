"""Which files of a skill the project does not want committed."""

import os
from collections.abc import Collection
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.content.paths import IGNORE_FILE, SKILL_FILE
from skillsync.git.command import Git
from skillsync.git.paths import find_ignored, list_tracked
from skillsync.git.scratch import Scratch
from skillsync.reporter import Reporter
from skillsync.settings import Settings


def ignored_in_skill(
    folder: Path,
    present: Collection[str],
    missing: Collection[str],
    settings: Settings,
    reporter: Reporter,
) -> set[str]:
    """The present files that git ignores, and the missing ones that it would not have brought.

    A rule against the whole skill says nothing of any one file, so it is set aside.
    """
    top = checkout_root(folder.parent)
    if not (top and (present or missing)):
        return set()
    git, place = Git(top, settings, reporter), folder.relative_to(top).as_posix()
    paths = {f"{place}/{path}": path for path in (SKILL_FILE, *present, *missing)}
    ignored = {paths[path] for path in find_ignored(git, paths)}
    if SKILL_FILE not in ignored:
        return ignored and ignored - set(list_tracked(git, place))

    asked = [f"{place}/{path}" for path in present]
    rules = _read_rules(git, asked, settings)
    found = Scratch(settings, reporter).find_ignored(rules, asked, sparing=f"{place}/{SKILL_FILE}")
    return {paths[path] for path in found}


def _read_rules(git: Git, paths: Collection[str], settings: Settings) -> dict[str, bytes]:
    """Each ignore file on the way to the paths. The user's and the clone's open the top one."""

    def ask(*args: str) -> str:
        return os.fsdecode(git.run(*args, ok=(0, 1))).removesuffix("\n")

    def read(path: str) -> bytes:
        file = git.cwd / path
        return file.read_bytes().removeprefix(b"\xef\xbb\xbf") if file.is_file() else b""

    names = {(folder / IGNORE_FILE).as_posix() for path in paths for folder in Path(path).parents}
    rules = {name: data for name in names if (data := read(name))}
    config_home = settings.variables.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    users = ask("config", "--path", "core.excludesFile") or f"{config_home}/git/ignore"
    clones = ask("rev-parse", "--git-path", "info/exclude")
    return rules | {IGNORE_FILE: b"\n".join(map(read, (users, clones, IGNORE_FILE)))}
