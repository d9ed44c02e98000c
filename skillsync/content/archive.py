"""The rules and limits for an archive of any format, which a subclass lists and unpacks."""

import stat
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from skillsync.content import limits
from skillsync.content.paths import check_contained, is_clutter, is_dropped, is_ignore_file
from skillsync.content.tree import File, Unchecked
from skillsync.errors import ContentError


class Item(NamedTuple):
    """An entry, as the archive declares it."""

    number: int
    name: str
    size: int
    mode: int  # as in `stat`
    is_folder: bool


Placed: TypeAlias = Sequence[tuple[str, Item]]  # each with its path in the skill


class Archive(ABC):
    """Its paths are without the one folder that holds everything, if there is one."""

    def __init__(self, packed_size: int, items: Sequence[Item]) -> None:
        self._packed_size = packed_size
        try:
            placed = [(clean_name(item.name), item) for item in items]
        except ContentError as error:
            raise self._objection(items) or error from None
        files = [path for path, item in placed if not (is_dropped(path) or item.is_folder)]
        self.wrapper = find_wrapper([path for path in files if not is_clutter(path)])
        self.paths = sorted(path.removeprefix(self.wrapper) for path in files)
        self._items = [(path.removeprefix(self.wrapper), item) for path, item in placed]
        self._by_path = dict(self._items)
        self._size = sum(item.size for path, item in self._items if not is_dropped(path))

    @abstractmethod
    def _extract(self, items: Placed) -> list[bytes]:
        """Of exactly the declared sizes."""

    def _check_ratios(self, items: Placed) -> None:
        limits.check_ratio("the archive", self._packed_size, self._size)

    def _objection(self, items: Sequence[Item]) -> ContentError | None:
        """To a new pin of what holds these entries."""
        return None

    def _with_earlier_reading(self, found: Unchecked, items: Placed) -> Unchecked:
        return found

    def read(self, folder: str) -> Unchecked:
        """What lies below a folder of the archive. The other entries refuse nothing."""
        prefix = "" if folder == "." else f"{folder}/"
        kept, dropped, rules, folders = [], [], [], []
        for path, item in self._items:
            if not path.startswith(prefix):
                continue
            path = path.removeprefix(prefix)
            if is_dropped(path):
                dropped.append(path)
                if is_ignore_file(path, item.size):
                    rules.append((path, item))
            elif item.is_folder:
                folders.append(item)
            else:
                kept.append((path, item))

        files = self._unpack(kept)
        ignore_files = []
        for path, item in rules[: limits.MAX_IGNORE_FILES]:
            with suppress(ContentError):  # it is not installed, so its faults refuse nothing
                ignore_files.append(File(path, self._extract([(path, item)])[0]))
        objection = self._objection([*(item for _, item in kept), *folders])
        found = Unchecked(files, dropped, ignore_files, objection)
        return found if prefix else self._with_earlier_reading(found, kept)

    def read_file(self, path: str) -> bytes:
        """One of `paths`."""
        return self._unpack([(path, self._by_path[path])])[0].data

    def _unpack(self, items: Placed) -> list[File]:
        for path, item in items:
            _require_file(path, item)
        limits.check_totals(len(items), sum(item.size for _, item in items))
        self._check_ratios(items)
        return [
            File(path, data, bool(item.mode & stat.S_IXUSR))
            for (path, item), data in zip(items, self._extract(items), strict=True)
        ]


def clean_name(name: str) -> str:
    name = name.replace("\\", "/")
    # A control character refuses only the skill that holds it, when that is read.
    check_contained(name if name.isprintable() else ascii(name)[1:-1])
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def find_wrapper(paths: list[str]) -> str:
    """The one folder that holds everything, with its slash, or nothing."""
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""


def _require_file(path: str, item: Item) -> None:
    kind = stat.S_IFMT(item.mode)
    if kind == stat.S_IFLNK:
        raise ContentError(f"`{path}` is a symbolic link, or a hard one", code="link-in-archive")
    if kind not in (0, stat.S_IFREG):
        raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")
