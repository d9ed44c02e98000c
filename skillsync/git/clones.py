"""Asks git about local files: which are tracked, ignored or encrypted, and so which are private.

`Clones` asks the repository that a folder is in. `ScratchRepo` asks an empty temporary one, for
answers that must not depend on the user's configuration.

Folders are real paths, and no path leads through a link. Git always runs at the top of a working
tree: a folder further down could be a committed bare repository, which git before 2.38 would use
by mistake. Most runs have nothing to ask git, so `skillsync.git.command` is imported only when
it is needed.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.paths import IGNORE_FILE, SKILL_FILE
from skillsync.content.secrets import is_secret_file
from skillsync.errors import SourceError
from skillsync.escape import command_line
from skillsync.reporter import Reporter
from skillsync.settings import Settings

if TYPE_CHECKING:
    from skillsync.git.command import Git

_MERGE_LABELS = ("yours", "base", "upstream")
_PATTERN_ESCAPES = {
    **{ord(special): f"\\{special}" for special in "\\*?["},
    **dict.fromkeys(range(0x20), "?"),  # no pattern can hold a line break
}


class Clones:
    """Answers questions about skill folders, reading each repository's index only once.

    A rule that ignores or encrypts a whole skill says nothing about any one file in it, so such a
    rule is disregarded. `for_a_pin` says that the files will be checked against a lock.
    """

    def __init__(self, settings: Settings, reporter: Reporter, *, for_a_pin: bool = False) -> None:
        self._for_a_pin = for_a_pin
        self._settings = settings
        self._reporter = reporter
        self._modes: dict[Path, dict[str, bool]] = {}

    def handle_git_failure(self, error: SourceError) -> None:
        """Raise, or only warn if the files are read for a pin: the lock's hash then checks them."""
        problem = "could not ask git which files of a folder are private"
        if not self._for_a_pin:
            details = error.details or [error.message]
            raise SourceError(problem, details=details, hint=error.hint) from None
        self._reporter.warn(f"{problem}: {(*error.details, error.message)[0]}")

    def tracked_modes(self, top: Path) -> dict[str, bool]:
        """Return each tracked path, and whether a checkout makes it executable."""
        if top not in self._modes:
            self._modes[top] = _read_tracked_modes(self._git(top))
        return self._modes[top]

    def tracks(self, top: Path | None, location: Path) -> bool:
        """Whether the repository at `top` tracks a file, or anything in a folder."""
        if top is None or not location.is_relative_to(top):
            return False
        path, tracked = location.relative_to(top).as_posix(), self.tracked_modes(top)
        return path in tracked or any(file.startswith(f"{path}/") for file in tracked)

    def tracks_as_a_link(self, top: Path, path: str) -> bool:
        from skillsync.git.objects import LINK

        line = self._git(top).run("ls-files", "--stage", "--", f":(literal){path}")
        return os.fsdecode(line).startswith(LINK)

    def find_ignored(
        self, folder: Path, present: Collection[str], missing: Collection[str] = ()
    ) -> set[str]:
        """Return the untracked paths that git ignores, among `present` and `missing` files.

        If it ignores the whole skill, only present files that some other rule matches count.
        """
        top = checkout_root(folder)
        if top is None:
            return self.find_ignored_by(_read_rules(folder, present), present)
        prefix, tracked = _prefix_of(top, folder), self.tracked_modes(top)
        untracked = []
        for path in (*present, *missing):
            if prefix + path not in tracked:
                untracked.append(prefix + path)
        if not untracked:
            return set()

        skill_file = prefix + SKILL_FILE
        ignored = find_ignored(self._git(top), [skill_file, *untracked])
        if skill_file in ignored:
            candidates = ignored - {prefix + path for path in missing}
            rules = _read_rules(top, candidates)
            rules[IGNORE_FILE] = self._read_excludes(top) + rules.get(IGNORE_FILE, b"")
            ignored = self.find_ignored_by(rules, candidates, skill_file=skill_file)
        return {path.removeprefix(prefix) for path in ignored}

    def find_ignored_by(
        self, rules: Mapping[str, bytes], paths: Collection[str], skill_file: str = SKILL_FILE
    ) -> set[str]:
        """Return the paths that these ignore files match, apart from rules that match the skill."""
        if not rules or set(paths) <= {skill_file}:
            return set()
        scratch = ScratchRepo(self._settings, self._reporter)
        return scratch.find_ignored(rules, paths, never_ignore=skill_file)

    def find_encrypted(self, folder: Path, paths: Collection[str]) -> set[str]:
        """Return the paths that git-crypt or the like encrypts, with or without the key at hand."""
        top = checkout_root(folder)
        if top is None:
            return set()
        prefix = _prefix_of(top, folder)
        asked = [prefix + path for path in (SKILL_FILE, *paths)]
        rules = _read_rules(top, asked, ".gitattributes")
        if not any(b"crypt" in text for text in rules.values()):
            return set()
        encrypted = set()
        for path, attributes in read_attributes(self._git(top), asked, ["filter"]).items():
            if "crypt" in attributes["filter"]:
                encrypted.add(path.removeprefix(prefix))
        return set() if SKILL_FILE in encrypted else encrypted

    def _read_excludes(self, top: Path) -> bytes:
        """Return the user's and the clone's ignore rules, which any `.gitignore` overrides."""

        def ask(*args: str) -> str:
            return os.fsdecode(self._git(top).run(*args, ok=(0, 1))).removesuffix("\n")

        config = self._settings.variables.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        user_file = ask("config", "--path", "core.excludesFile") or f"{config}/git/ignore"
        clone_file = ask("rev-parse", "--git-path", "info/exclude")
        return _read_rule_file(top / user_file) + b"\n" + _read_rule_file(top / clone_file) + b"\n"

    def _git(self, top: Path) -> "Git":
        from skillsync.git.command import Git

        return Git(top, self._settings, self._reporter)


class _IgnoreRule(NamedTuple):
    file: str
    line: int


class ScratchRepo:
    """Runs git on given texts in a temporary folder, without any of the user's configuration.

    Creating one runs nothing and writes nothing.
    """

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self._settings = settings
        self._reporter = reporter

    def merge_file(self, base: bytes, yours: bytes, theirs: bytes) -> tuple[bytes, bool]:
        """Return the merged text, with markers around any conflicts, and whether it is clean."""
        files = dict(zip(_MERGE_LABELS, (yours, base, theirs), strict=True))
        with self._git_in_temporary_folder(files) as git:
            # It exits with the number of conflicts, up to 127.
            conflicts = git.exit_code("merge-file", "--quiet", *_MERGE_LABELS, ok=tuple(range(128)))
            return (git.cwd / _MERGE_LABELS[0]).read_bytes(), conflicts == 0

    def find_ignored(
        self, rules: Mapping[str, bytes], paths: Collection[str], *, never_ignore: str = ""
    ) -> set[str]:
        """Return the paths that `rules` ignore. `rules` holds each `.gitignore` by its path.

        Any rule that matches the path `never_ignore` is deleted first.
        """
        if not (rules and paths):
            return set()
        with self._git_in_temporary_folder(rules) as git:
            git.run("init", "--quiet", "--template=")
            while never_ignore:
                rule = _find_ignore_rule(git, never_ignore)
                if rule is None:
                    break
                lines = (git.cwd / rule.file).read_bytes().split(b"\n")
                del lines[rule.line - 1]
                (git.cwd / rule.file).write_bytes(b"\n".join(lines))
            return find_ignored(git, paths)

    def read_attributes(
        self, rules: Mapping[str, bytes], paths: Collection[str], names: Collection[str]
    ) -> dict[str, dict[str, str]]:
        """Return the attributes that `rules` set. `rules` holds each `.gitattributes` by path."""
        if not (rules and paths):
            return {}
        with self._git_in_temporary_folder(rules) as git:
            git.run("init", "--quiet", "--template=")
            return read_attributes(git, paths, names)

    @contextmanager
    def _git_in_temporary_folder(self, files: Mapping[str, bytes]) -> Iterator["Git"]:
        import tempfile

        from skillsync.git.command import Git

        with tempfile.TemporaryDirectory(prefix="skillsync-", ignore_cleanup_errors=True) as home:
            folder = Path(os.path.realpath(home), "work")
            for path, data in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)
            inherited = self._settings.variables.items()
            variables = {
                **{name: value for name, value in inherited if not name.startswith("GIT_")},
                "HOME": home,
                "XDG_CONFIG_HOME": home,
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_CEILING_DIRECTORIES": str(folder.parent),
            }
            yield Git(folder, self._settings._replace(variables=variables), self._reporter)


def how_to_restore_link(top: Path, path: str) -> str:
    """The hint for a link that git checked out as a text file."""
    git = command_line("git -C", top.as_posix())
    restore = command_line(f"{git} -c core.symlinks=true checkout --", f"./{path}")
    return f"run `{restore}`, which on Windows needs Developer Mode"


def literal_pattern(path: str) -> str:
    """Return the `.gitignore` pattern for exactly this path, relative to that file's folder."""
    escaped = path.translate(_PATTERN_ESCAPES)
    return f"/{escaped[:-1]}\\ " if escaped.endswith(" ") else f"/{escaped}"


def attribute_pattern(path: str) -> str:
    """Like `literal_pattern`, for `.gitattributes`, where a space ends an unquoted pattern."""
    pattern = literal_pattern(path)
    if " " not in pattern:
        return pattern
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", pattern) + '"'


def find_ignored_in_folders(
    paths: Mapping[Path, Collection[str]], settings: Settings, reporter: Reporter
) -> dict[Path, set[str]]:
    """Return, for each folder, which of the paths inside it are ignored by its repository.

    Git runs once for each repository.
    """
    # For each repository: a path from its top -> the folder, and the path from that folder.
    by_checkout: dict[Path, dict[str, tuple[Path, str]]] = {}
    for folder, inner_paths in paths.items():
        top = checkout_root(folder) if inner_paths else None
        if top is None:
            continue
        prefix = _prefix_of(top, folder)
        asked = by_checkout.setdefault(top, {})
        for path in inner_paths:
            asked[prefix + path] = (folder, path)

    ignored: dict[Path, set[str]] = {folder: set() for folder in paths}
    for top, asked in by_checkout.items():
        from skillsync.git.command import Git

        for found in find_ignored(Git(top, settings, reporter), asked):
            folder, path = asked[found]
            ignored[folder].add(path)
    return ignored


def find_private(clones: Clones, folder: Path, paths: Collection[str]) -> set[str]:
    """Return the private files among `paths`. This is the one definition of a private file.

    A file is private if it has the usual name or header of a secret, if git ignores or encrypts
    it, or if upstream's `.gitignore` names it. Its name may be shown, but its content is never
    copied, saved in a patch or printed.

    An installed copy lacks upstream's ignore files, so also pass those to `find_ignored_by`.
    """
    private = {path for path in paths if is_secret_file(folder, path)}
    others = [path for path in paths if path not in private]
    if not others:
        return private
    try:
        private |= clones.find_ignored(folder, others)
        private |= clones.find_encrypted(folder, others)
    except SourceError as error:
        clones.handle_git_failure(error)
    return private


def find_ignored(git: "Git", paths: Iterable[str]) -> set[str]:
    """Return the paths that the ignore rules match, even those that are absent or tracked."""
    return {path.removeprefix("./") for path in _check_ignore(git, paths)}


def list_tracked(git: "Git", folder: str) -> list[str]:
    """Return the tracked paths in a folder, relative to it. The folder's case does not matter."""
    paths = _split_at_nul(git.run("ls-files", "-z", "--", f":(literal,icase){folder}"))
    return paths if folder == "." else [path[len(folder) + 1 :] for path in paths]


def read_attributes(
    git: "Git", paths: Iterable[str], names: Iterable[str]
) -> dict[str, dict[str, str]]:
    """Return the git attributes among `names` that are set, by path and then by name."""
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    fields = _split_at_nul(git.run("check-attr", "-z", "--stdin", *names, stdin=asked))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value not in ("unspecified", "unset"):
            found.setdefault(path.removeprefix("./"), {})[name] = value
    return found


def _prefix_of(top: Path, folder: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)


def _read_rules(top: Path, paths: Iterable[str], name: str = IGNORE_FILE) -> dict[str, bytes]:
    """Read each file called `name` in the folders above the paths. Like git, skip links."""
    parents = {path.rpartition("/")[0] for path in paths}
    folders: set[Path] = set()
    for parent in parents:
        folders.add(Path(parent))
        folders.update(Path(parent).parents)
    rules = {}
    for folder in folders:
        file = top / folder / name
        if file.is_symlink():
            continue
        text = _read_rule_file(file)
        if text:
            rules[(folder / name).as_posix()] = text
    return rules


def _read_rule_file(file: Path) -> bytes:
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf") if file.is_file() else b""


def _find_ignore_rule(git: "Git", path: str) -> _IgnoreRule | None:
    """Return the rule that makes git ignore a path, if there is one."""
    match _check_ignore(git, [path], "--verbose"):
        case [file, line, pattern, _] if not pattern.startswith("!"):
            return _IgnoreRule(file, int(line))
    return None


def _read_tracked_modes(git: "Git") -> dict[str, bool]:
    from skillsync.git.objects import EXECUTABLE

    lines = _split_at_nul(git.run("ls-files", "-z", "--stage"))
    return {line.partition("\t")[2]: line.startswith(EXECUTABLE) for line in lines}


def _check_ignore(git: "Git", paths: Iterable[str], *flags: str) -> list[str]:
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    command = ("check-ignore", "--no-index", "-z", "--stdin", *flags)
    return _split_at_nul(git.run(*command, stdin=asked, ok=(0, 1)))


def _split_at_nul(reply: bytes) -> list[str]:
    return os.fsdecode(reply).split("\0")[:-1]
