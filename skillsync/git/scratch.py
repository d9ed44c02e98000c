"""Git as a tool for text: in an empty repository, where no configuration of the user's reaches."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from skillsync.git.command import Git
from skillsync.git.paths import find_ignored, find_rule, read_attributes
from skillsync.reporter import Reporter
from skillsync.settings import Settings

_LABELS = ("yours", "base", "upstream")


class Scratch:
    """Nothing is run or written until it is asked for something."""

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self._settings = settings
        self._reporter = reporter

    def merge_file(self, base: bytes, yours: bytes, theirs: bytes) -> tuple[bytes, bool]:
        """The merged text, with markers around any conflicts, and whether there are none."""
        with self._holding(dict(zip(_LABELS, (yours, base, theirs), strict=True))) as git:
            # It exits with the number of conflicts, up to 127.
            conflicts = git.exit_code("merge-file", "--quiet", *_LABELS, ok=tuple(range(128)))
            return (git.cwd / _LABELS[0]).read_bytes(), conflicts == 0

    def find_ignored(
        self, rules: Mapping[str, bytes], paths: Collection[str], *, sparing: str = ""
    ) -> set[str]:
        """`rules` has each `.gitignore` by its path. Those against `sparing` are set aside."""
        if not (rules and paths):
            return set()
        with self._holding(rules) as git:
            git.run("init", "--quiet", "--template=")
            while sparing and (rule := find_rule(git, sparing)):
                lines = (git.cwd / rule.file).read_bytes().split(b"\n")
                del lines[rule.line - 1]
                (git.cwd / rule.file).write_bytes(b"\n".join(lines))
            return find_ignored(git, paths)

    def read_attributes(
        self, rules: Mapping[str, bytes], paths: Collection[str], names: Collection[str]
    ) -> dict[str, dict[str, str]]:
        """By these rules alone. `rules` has each `.gitattributes` by its path."""
        if not (rules and paths):
            return {}
        with self._holding(rules) as git:
            git.run("init", "--quiet", "--template=")
            return read_attributes(git, paths, names)

    @contextmanager
    def _holding(self, files: Mapping[str, bytes]) -> Iterator[Git]:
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
