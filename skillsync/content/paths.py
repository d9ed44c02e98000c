"""Paths inside a skill: which are allowed, which are dropped, and which are the user's own.

An allowed path is relative, uses `/`, and names the same single file on Linux, macOS and Windows.

Files that git, Finder and Python leave in a folder are dropped before hashing. So are git's
control files, which would change or hide files in a committed copy. Desktop clutter, such as
`Thumbs.db`, is dropped too, unless a lock lists it.

Kept paths (`keep` in the manifest) are the files and folders in an installed skill that belong to
the user. They are plain paths relative to the skill's folder. A final slash changes nothing.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Mapping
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
_CONTROL_CHAR = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\]|[. ]$|^git~\d$'  # git~1 is the short name of .git
    r"|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)",
    re.IGNORECASE,
)
_CLUTTER = (
    r"(?i)(thumbs|ehthumbs)\.db|desktop\.ini|\._.+|.*[:\uf03a]zone\.identifier"
    r"|icon\r|thumbs\.db:encryptable|.*:com\.(dropbox|apple)\.[\w.#-]+"
)
# Locks of version 2 left out the clutter above, and list this.
_LATER_CLUTTER = (
    r"(?i)icon\uf00d|\.(localized|lsoverride|apdisk|volumeicon\.icns|directory)"
    r"|ehthumbs_vista\.db|thumbs\.db\uf03aencryptable|.*\uf03acom\.(dropbox|apple)\.[\w.#-]+"
    r"|\.(fuse_hidden|nfs)[0-9a-f]{8,}|\.~lock\..+#|~\$.+\.(doc|xls|ppt)[xm]?"
)
_MAX_PATH_LENGTH = 8192  # nine names of 255 bytes, with every accent decomposed
_IGNORED_BY_HFS = dict.fromkeys([*range(0x200C, 0x2010), *range(0x206A, 0x2070), 0xFEFF])

Keep: TypeAlias = tuple[str, ...]

_SETUP_PATHS = (".env", ".env.local", ".venv/", "node_modules/", "venv/")  # made by set-up steps
_EXAMPLE_SUFFIXES = (".example", ".sample", ".template")
_EDITOR_FILE = r"(^|/)(\.[^/]*\.sw[a-p]|\.#[^/]*|[^/]*~)$"
_IGNORE_FILE_HEADER = "# Written by skillsync, from `keep` in skills.toml.\n"


def to_nfc(path: str) -> str:
    """Return the path in Unicode NFC.

    Normalising can take quadratic time, so a path too long to be allowed is returned unchanged.
    """
    return unicodedata.normalize("NFC", path) if len(path) <= _MAX_PATH_LENGTH else path


def fold(path: str) -> str:
    """Return a key that is equal for any two paths that some filesystem treats as one file."""
    if path.isascii():
        return path.lower()
    return to_nfc(path.translate(_IGNORED_BY_HFS).upper().casefold())


def is_skill_file(name: str) -> bool:
    return name.lower() == "skill.md"


def ends_in_skill_file(path: str) -> bool:
    """Whether a path is that of a `SKILL.md` at any depth."""
    return is_skill_file(path.rpartition("/")[2])


def is_dropped(path: str) -> bool:
    """Whether the path is, or is inside, something that is never part of a skill, like `.git`."""
    return not _DROPPED.isdisjoint(fold(path).split("/"))


def is_clutter(path: str) -> bool:
    """Whether a desktop or a file share leaves such a file. An old lock may still list one."""
    name = path.rpartition("/")[2]
    # The cheap test comes first, so that most runs never compile the patterns.
    could_be = name.startswith((".", "~")) or name.lower().endswith((".db", ".ini"))
    if not (could_be or ":" in name or not name.isprintable()):
        return False
    return re.fullmatch(_CLUTTER, name) is not None or is_later_clutter(name)


def is_later_clutter(path: str) -> bool:
    return re.fullmatch(_LATER_CLUTTER, path.rpartition("/")[2]) is not None


def is_ignore_file(path: str, size: int) -> bool:
    """Whether a dropped file is a `.gitignore` to read, to learn what upstream keeps out of git."""
    folder, _, name = path.rpartition("/")
    return name == IGNORE_FILE and not is_dropped(folder) and size <= MAX_IGNORE_FILE


def check_contained(path: str) -> None:
    """Refuse a path that could point outside the skill, or hide what it is."""
    if not path.isprintable() and re.search(_CONTROL_CHAR, path):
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
            raise _collision_error(files[key], path)
        files[key] = path
        folder = path.rpartition("/")[0]
        while folder:
            first = folders.setdefault(fold(folder), folder)
            if first != folder:
                raise _collision_error(first, folder)
            folder = folder.rpartition("/")[0]
    clashes = [key for key in files if key in folders]
    if clashes:
        path = files[min(clashes)]
        raise ContentError(f"`{path}` is both a file and a folder", code="file-as-folder")


def installed_path(path: str) -> str:
    """Return the path under which a file is installed and hashed.

    Finder zips decomposed accents and git on macOS composes them. Both must give the same hash.
    """
    return SKILL_FILE if is_skill_file(path) else to_nfc(path)


def check_listed(paths: Collection[str]) -> None:
    """Refuse a lock's list of files if no valid skill could have produced it."""
    check_totals(len(paths))
    check_layout(paths)
    for path in paths:
        if is_dropped(path) or path != installed_path(path):
            raise ContentError(
                f"`{path}` is not a path that skillsync installs", code="false-field"
            )


def is_folder_name(name: str) -> bool:
    """Whether a skill can be installed under this name."""
    try:
        check_portable(name)
    except ContentError:
        return False
    return not ("/" in name or name.startswith((".", " ")) or is_dropped(name))


def normalize_disk_name(name: str) -> str:
    """Normalise a name read from disk. macOS may return its accents decomposed."""
    return unicodedata.normalize("NFC", name) if sys.platform == "darwin" else name


def relative_path(folder: Path, destination: Path) -> str:
    """Return the path from `folder` to `destination`, with `/` on every system.

    It is relative, unless the destination is on another drive.
    """
    try:
        return PurePath(os.path.relpath(destination, folder)).as_posix()
    except ValueError:
        return destination.as_posix()


def spelt_as_on_disk(top: Path, path: str) -> str:
    """Return a path below `top` in the case that it has on disk.

    Windows and macOS find a path in any case, but Linux does not, so a manifest needs the exact
    one. Parts that do not exist stay as they are written.
    """
    parts: list[str] = []
    for part in PurePath(path).parts:
        parts.append(_name_on_disk(top.joinpath(*parts), part))
    return "/".join(parts) or "."


def parse_keep(written: Iterable[str]) -> Keep:
    """Check and sort the paths of a `keep` list. A path inside another kept path is left out."""
    spellings = {}
    for text in written:
        path = to_nfc(text.replace("\\", "/").removeprefix("./"))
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
    keep = []
    for bare, path in spellings.items():
        if not any(folder in spellings for folder in parent_folders(bare)):
            keep.append(path)
    return tuple(sorted(keep))


def bare_paths(keep: Iterable[str]) -> frozenset[str]:
    """Return the kept paths without their final slashes."""
    return frozenset(path.removesuffix("/") for path in keep)


def find_kept_collisions(keep: Iterable[str], files: Iterable[str]) -> list[str]:
    """Return the files that collide with a kept path on some filesystem.

    Such a file is a kept path, is inside one, or has the name of a folder above one.
    """
    kept = {fold(path) for path in bare_paths(keep)}
    if not kept:
        return []
    reserved = set(kept)
    for path in kept:
        reserved.update(parent_folders(path))
    colliding = []
    for file in files:
        key = fold(file)
        if key in reserved or not kept.isdisjoint(parent_folders(key)):
            colliding.append(file)
    return sorted(colliding)


def render_ignore_file(keep: Keep) -> bytes:
    """Return the `.gitignore` for the kept paths.

    The rules have no final slash, so that they also match a link to a folder.
    """
    rules = (f"/{path}\n".replace("[", "\\[") for path in sorted(bare_paths(keep)))
    return "".join([_IGNORE_FILE_HEADER, *rules]).encode()


def setup_prefix(path: str) -> str:
    """Return a path up to its first set-up file or folder (`.env`, `venv/`), or else ""."""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        if _is_env_file(part):
            return "/".join(parts[:depth])
        if f"{part}/" in _SETUP_PATHS:
            return "/".join(parts[:depth]) + "/"
    return ""


def find_generated(added: Collection[str]) -> set[str]:
    """Return the added files that a set-up step or an editor made, which no skill should hold."""
    virtualenvs = {path.rpartition("/")[0] for path in added if path.endswith("/pyvenv.cfg")}
    generated = set()
    for path in added:
        in_virtualenv = not virtualenvs.isdisjoint(parent_folders(path))
        if in_virtualenv or setup_prefix(path) or is_dropped(path) or re.search(_EDITOR_FILE, path):
            generated.add(path)
    return generated


def collapse_to_folders(paths: Iterable[str], others: Iterable[str]) -> Keep:
    """Replace each path by the highest folder above it that holds none of the `others`, if any."""
    shared_folders: set[str] = set()
    for path in others:
        shared_folders.update(parent_folders(path))
    collapsed = set()
    for path in paths:
        unshared = [folder for folder in parent_folders(path) if folder not in shared_folders]
        collapsed.add(f"{unshared[0]}/" if unshared else path)
    return tuple(sorted(collapsed))


def suggest_keep(ignore_files: Mapping[str, bytes], files: Collection[str]) -> list[str]:
    """Return the set-up paths that a skill's own ignore files name, with or without a final `*`."""
    named: set[str] = set()
    for path, data in ignore_files.items():
        rules = {rule.strip("/*") for rule in data.decode("utf-8-sig", "replace").split()}
        folder = path.removesuffix(IGNORE_FILE)
        for setup_path in _SETUP_PATHS:
            if setup_path.removesuffix("/") in rules:
                named.add(folder + setup_path)
    return sorted(path for path in named if not find_kept_collisions([path], files))


def parent_folders(path: str) -> list[str]:
    """Return the folders above a path, outermost first: `a/b/c` gives `a` and `a/b`."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _collision_error(first: str, second: str) -> ContentError:
    if first == second:
        return ContentError(f"`{first}` appears twice", code="duplicate-path")
    return ContentError(
        f"`{first}` and `{second}` are one name on macOS or Windows", code="path-collision"
    )


def _name_on_disk(folder: Path, name: str) -> str:
    other_case = name.swapcase()
    if other_case == name:
        return name
    ignores_case = os.path.lexists(folder / name) and os.path.lexists(folder / other_case)
    if not ignores_case:
        return name
    try:
        names = [normalize_disk_name(found) for found in os.listdir(folder)]
    except OSError:
        return name
    if name not in names:
        for found in names:
            if fold(found) == fold(name):
                return found
    return name


def _is_env_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return f"{name}.".startswith(".env.") and not name.endswith(_EXAMPLE_SUFFIXES)
