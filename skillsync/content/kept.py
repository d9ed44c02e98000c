"""Kept paths: the files and folders in an installed skill that are the user's.

They are plain paths from the skill's folder. A final slash is allowed, and changes nothing.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from skillsync.content.limits import check_depth
from skillsync.content.paths import IGNORE_FILE, check_portable, composed, fold, is_dropped
from skillsync.errors import ContentError, UsageError

Keep: TypeAlias = tuple[str, ...]

_USUAL = (".env", ".env.local", ".venv/", "node_modules/", "venv/")  # what a set-up makes
_EXAMPLES = (".example", ".sample", ".template")
_EDITORS_FILE = r"(^|/)(\.[^/]*\.sw[a-p]|\.#[^/]*|[^/]*~)$"
_HEADER = "# Written by skillsync, from `keep` in skills.toml.\n"


def parse_keep(written: Iterable[str]) -> Keep:
    """Sorted, and without a path that lies in another."""
    spellings = {}
    for text in written:
        path = composed(text.replace("\\", "/").removeprefix("./"))
        bare = path.removesuffix("/")
        if re.search(r"[*?]", path):
            raise UsageError(f"`keep` takes paths, and `{text}` is a pattern")
        try:
            check_portable(bare)
            check_depth(bare)
        except ContentError as error:
            hint = 'write a path from the skill\'s folder, such as "scripts/.env"'
            raise UsageError(f"in `keep`, {error.message}", hint=hint) from None
        if is_dropped(bare):
            raise UsageError(f"`{text}` cannot be kept: skillsync writes or drops that name")
        spellings[bare] = path
    outer = (bare for bare in spellings if spellings.keys().isdisjoint(folders_of(bare)))
    return tuple(sorted(spellings[bare] for bare in outer))


def bare_paths(keep: Iterable[str]) -> frozenset[str]:
    return frozenset(path.removesuffix("/") for path in keep)


def find_covered(keep: Iterable[str], files: Iterable[str]) -> list[str]:
    """The files that are, lie in or stand in the way of a kept path, on some filesystem."""
    kept = set(map(fold, bare_paths(keep)))
    taken = kept.union(*map(folders_of, kept))
    return sorted(
        file
        for file in (files if kept else ())
        if fold(file) in taken or not kept.isdisjoint(folders_of(fold(file)))
    )


def render_ignore_file(keep: Keep) -> bytes:
    """With no final slash, a rule also hides a link that stands for a folder."""
    rules = (f"/{path}\n".replace("[", "\\[") for path in sorted(bare_paths(keep)))
    return "".join([_HEADER, *rules]).encode()


def _is_env_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return f"{name}.".startswith(".env.") and not name.endswith(_EXAMPLES)


def usual_part(path: str) -> str:
    """The start of a path, up to a folder or file that a set-up usually makes, if it has one."""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        if f"{part}/" in _USUAL or _is_env_file(part):
            return "/".join(parts[:depth]) + ("" if _is_env_file(part) else "/")
    return ""


def find_litter(added: Collection[str]) -> set[str]:
    """The new files that a set-up or an editor made, and that are no part of a skill."""
    environments = {path.rpartition("/")[0] for path in added if path.endswith("/pyvenv.cfg")}
    return {
        path
        for path in added
        if usual_part(path)
        or is_dropped(path)
        or re.search(_EDITORS_FILE, path)
        or not environments.isdisjoint(folders_of(path))
    }


def outermost(paths: Iterable[str], others: Iterable[str]) -> Keep:
    """The same files in few words: a folder stands for them if it holds none of the `others`."""
    shared = {folder for path in others for folder in folders_of(path)}
    shortest = (
        next((f"{folder}/" for folder in folders_of(path) if folder not in shared), path)
        for path in paths
    )
    return tuple(sorted(set(shortest)))


def suggest_keep(ignore_files: Mapping[str, bytes], files: Collection[str]) -> list[str]:
    """The usual paths that a skill's own ignore files name, with or without a final `*`."""
    named: set[str] = set()
    for path, data in ignore_files.items():
        rules = {rule.strip("/*") for rule in data.decode("utf-8-sig", "replace").split()}
        folder = path.removesuffix(IGNORE_FILE)
        named.update(folder + usual for usual in _USUAL if usual.removesuffix("/") in rules)
    return sorted(path for path in named if not find_covered([path], files))


def folders_of(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]
