"""Which paths a skill may hold.

A path is relative, uses `/`, and names the same single file on Linux, macOS and Windows.
Litter from git, Finder and Python is dropped before hashing. So are git's control files,
which would change or hide files in a committed copy. A desktop's clutter is dropped too, unless a
lock lists it.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TypeAlias

from skillsync.errors import ContentError, UsageError
from skillsync.limits import MAX_IGNORE_FILE, check_depth, check_totals

SKILL_FILE = "SKILL.md"
RECEIPT_FILE = ".skillsync.json"
IGNORE_FILE = ".gitignore"

_DROPPED = frozenset(
    {".git", IGNORE_FILE, ".gitattributes", "__macosx", ".ds_store", "__pycache__", RECEIPT_FILE}
)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\]|[. ]$|^git~\d$'  # git~1 is the short name of .git
    r"|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)",
    re.IGNORECASE,
)
_CLUTTER = r"(?i)(thumbs|ehthumbs)\.db|desktop\.ini|\._.+|.*[:\uf03a]zone\.identifier"
_LONGEST_PATH = 8192  # nine names of 255 bytes, with every accent apart
_IGNORED_BY_HFS = dict.fromkeys([*range(0x200C, 0x2010), *range(0x206A, 0x2070), 0xFEFF])


def composed(path: str) -> str:
    """Form NFC, which takes quadratic time. A path too long to be allowed is left as it is."""
    return unicodedata.normalize("NFC", path) if len(path) <= _LONGEST_PATH else path


def fold(path: str) -> str:
    """The form in which two spellings of one file are equal on some filesystem."""
    if path.isascii():
        return path.lower()
    return composed(path.translate(_IGNORED_BY_HFS).upper().casefold())


def is_skill_file(name: str) -> bool:
    return name.lower() == "skill.md"


def ends_in_skill_file(path: str) -> bool:
    """Whether a path is that of a `SKILL.md` at any depth."""
    return is_skill_file(path.rpartition("/")[2])


def is_dropped(path: str) -> bool:
    return not _DROPPED.isdisjoint(fold(path).split("/"))


def is_clutter(path: str) -> bool:
    """Whether Explorer, WSL or macOS leaves such a file. Locks of the first release list them."""
    name = path.rpartition("/")[2]
    could_be = name.startswith("._") or name.lower().endswith((".db", ".ini", ".identifier"))
    return could_be and re.fullmatch(_CLUTTER, name) is not None  # most runs never compile it


def is_ignore_file(path: str, size: int) -> bool:
    """Whether a dropped file is worth reading, for what upstream does not want committed."""
    folder, _, name = path.rpartition("/")
    return name == IGNORE_FILE and not is_dropped(folder) and size <= MAX_IGNORE_FILE


def check_contained(path: str) -> None:
    """Refuse a path that could point outside the skill, or hide what it is."""
    if _CONTROL.search(path):
        raise ContentError(f"`{path}` has a control character in its name", code="control-char")
    if path.startswith("/"):
        raise ContentError(f"`{path}` is an absolute path", code="absolute-path")
    if path[1:2] == ":" and path[0].isalpha():
        raise ContentError(f"`{path}` starts with a drive letter", code="drive-path")
    if ".." in path.split("/"):
        raise ContentError(f"`{path}` climbs out of its folder with `..`", code="parent-path")


@lru_cache(maxsize=1024)  # a lock repeats the same few paths
def check_portable(path: str) -> None:
    """Refuse a path that some system cannot create."""
    check_contained(path)
    for part in path.split("/"):
        try:
            size = len(part.encode())
        except UnicodeEncodeError:
            raise ContentError(f"the name `{path}` is not UTF-8", code="unportable-path") from None
        if not 0 < size <= 255:
            raise ContentError(f"`{path}` has an empty or overlong name", code="unportable-path")
        if _NOT_ON_WINDOWS.search(part):
            raise ContentError(f"`{path}` cannot be created on Windows", code="unportable-path")


def check_layout(paths: Iterable[str]) -> None:
    """Refuse a set of file paths that would not unpack to the same tree everywhere."""
    files: dict[str, str] = {}
    folders: dict[str, str] = {}
    for path in paths:
        check_portable(path)
        check_depth(path)
        key = fold(path)
        if key in files:
            raise _collision(files[key], path)
        files[key] = folder = path
        while folder := folder.rpartition("/")[0]:
            first = folders.setdefault(fold(folder), folder)
            if first != folder:
                raise _collision(first, folder)
    if both := files.keys() & folders.keys():
        raise ContentError(
            f"`{files[min(both)]}` is both a file and a folder", code="file-as-folder"
        )


def installed_path(path: str) -> str:
    # Finder zips decomposed accents and git on macOS composes them: one spelling, one hash.
    return SKILL_FILE if is_skill_file(path) else composed(path)


def check_listed(paths: Collection[str]) -> None:
    """Refuse a lock's list of files if no checked skill could have given it."""
    check_totals(len(paths))
    check_layout(paths)
    for path in paths:
        if is_dropped(path) or path != installed_path(path):
            raise ContentError(
                f"`{path}` is not a path that skillsync installs", code="false-field"
            )


def _collision(first: str, second: str) -> ContentError:
    if first == second:
        return ContentError(f"`{first}` appears twice", code="duplicate-path")
    return ContentError(
        f"`{first}` and `{second}` are one name on macOS or Windows", code="path-collision"
    )


def is_folder_name(name: str) -> bool:
    """Whether a skill can be installed under this name."""
    try:
        check_portable(name)
    except ContentError:
        return False
    return not ("/" in name or name.startswith((".", " ")) or is_dropped(name))


def usual_spelling(name: str) -> str:
    """Of a name on disk."""
    return unicodedata.normalize("NFC", name) if sys.platform == "darwin" else name


# JOINED content.spelling:
# Paths for a manifest or a message, which must read the same on every system.


def way_from(folder: Path, place: Path) -> str:
    """With `/`. It is relative, unless the place is on another drive."""
    try:
        return PurePath(os.path.relpath(place, folder)).as_posix()
    except ValueError:
        return place.as_posix()


def spelt_as_on_disk(top: Path, path: str) -> str:
    """Windows and macOS find a relative path in any case, and Linux does not.

    What does not exist stays as it is written.
    """
    parts: list[str] = []
    for part in PurePath(path).parts:
        parts.append(_name_on_disk(top.joinpath(*parts), part))
    return "/".join(parts) or "."


def _name_on_disk(folder: Path, name: str) -> str:
    spellings = {name, name.swapcase()}
    if len(spellings) > 1 and all(os.path.lexists(folder / x) for x in spellings):
        with suppress(OSError):
            names = list(map(usual_spelling, os.listdir(folder)))
            if name not in names:
                return next((x for x in names if fold(x) == fold(name)), name)
    return name


# JOINED content.kept:
# Kept paths: the files and folders in an installed skill that are the user's.
#
# They are plain paths from the skill's folder. A final slash is allowed, and changes nothing.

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
