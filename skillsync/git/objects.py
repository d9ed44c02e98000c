"""Reads objects, one at a time, from a repository that may lack some of its blobs.

Nothing lists a whole commit: a few trees that name each other can spell 10^8 paths.
"""

import re
import stat
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import IO, NamedTuple, Self, TypeVar

from skillsync.errors import ContentError, SourceError
from skillsync.git.command import Git
from skillsync.limits import KIB, MIB

T = TypeVar("T")

FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "040000", "160000"

_MAX_TREE = 8 * MIB
_MAX_LINK = 4 * KIB
_KEPT_ENTRIES = 20_000  # of the trees that stay parsed, beside twice the widest one


class Node(NamedTuple):
    """An entry of a tree."""

    mode: str
    oid: str


class Commit(NamedTuple):
    id: str
    tree: str
    time: int


class Objects:
    """Keeps one git running until it is closed, and starts another if it is used again.

    `obtain` is called with blob ids before they are read, to fetch those that are absent.
    """

    def __init__(self, git: Git, obtain: Callable[[Collection[str]], None] = lambda _: None):
        self._git = git
        self._obtain = obtain
        self._reader = ExitStack()
        self._pipes: tuple[IO[bytes], IO[bytes]] | None = None
        self._trees: OrderedDict[str, Mapping[str, Node]] = OrderedDict()
        self._entries_kept = 0
        self._widest = 0
        self._link_targets: dict[str, str] = {}
        self._unread_links: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pipes = None
        self._reader.close()

    def commit(self, name: str) -> Commit | None:
        """The commit that a ref or an id leads to, if the repository has one."""
        found = self._read(f"{name}^{{commit}}", "commit", _MAX_TREE)
        if found is None:
            return None
        oid, data = found
        header = data.partition(b"\n\n")[0]
        time = re.search(rb"\ncommitter [^\n]*> *(\d{1,20})", header)
        tree = header.removeprefix(b"tree ")[: len(oid)].decode()
        return Commit(oid, tree, int(time[1]) if time else 0)

    def tree(self, oid: str) -> Mapping[str, Node]:
        if oid in self._trees:
            self._trees.move_to_end(oid)
            return self._trees[oid]
        entries = _parse_tree(self._require(oid, "tree", _MAX_TREE), len(oid) // 2)
        self._trees[oid] = entries
        self._entries_kept += len(entries)
        self._widest = max(self._widest, len(entries))
        while self._entries_kept > _KEPT_ENTRIES + 2 * self._widest:
            _, oldest = self._trees.popitem(last=False)
            self._entries_kept -= len(oldest)
        return entries

    def sizes(self, oids: Collection[str]) -> dict[str, int]:
        """The size of each blob, after one request for those that are absent."""
        if not oids:
            return {}
        self._obtain(oids)
        replies = self._git.run("cat-file", "--batch-check", "--buffer", stdin=lines(oids))
        sizes = {}
        for reply in replies.decode().splitlines():
            match reply.split():
                case [oid, "blob", size]:
                    sizes[oid] = int(size)
                case _:
                    raise _lacking("blob")
        return sizes

    def blob(self, oid: str) -> bytes:
        """A blob whose size the caller has seen and accepted."""
        return self._require(oid, "blob", None)

    def small_blobs(self, oids: Collection[str], most: int) -> Iterator[tuple[str, bytes]]:
        """The blobs among `oids` of at most `most` bytes."""
        for oid, size in self.sizes(oids).items():
            if size <= most:
                yield oid, self.blob(oid)

    def link_target(self, oid: str) -> str:
        """Only within `with_links`. Empty for a link that cannot be read, or has not been yet."""
        if oid not in self._link_targets:
            self._unread_links.add(oid)
        return self._link_targets.get(oid, "")

    def with_links(self, work: Callable[[], T]) -> T:
        """Repeat `work` until it meets no unread link. Each round's links cost one request."""
        while True:
            result = work()
            unread, self._unread_links = self._unread_links, set()
            if not unread:
                return result
            blobs = dict(self.small_blobs(unread, _MAX_LINK))
            for oid in unread:
                self._link_targets[oid] = blobs.get(oid, b"").decode(errors="surrogateescape")

    def _require(self, oid: str, kind: str, most: int | None) -> bytes:
        found = self._read(oid, kind, most)
        if found is None:
            raise _lacking(kind)
        return found[1]

    def _read(self, name: str, kind: str, most: int | None) -> tuple[str, bytes] | None:
        if self._pipes is None:
            self._pipes = self._reader.enter_context(self._git.converse("cat-file", "--batch"))
        requests, replies = self._pipes
        try:
            requests.write(lines([name]))
            requests.flush()
            match replies.readline().decode().split():
                case [_, "missing"]:
                    return None
                case [oid, found, size] if found == kind:
                    if most is not None and int(size) > most:
                        message = f"the {kind} {oid} is larger than {most // MIB} MiB"
                        raise ContentError(message, code="too-large")
                    data = replies.read(int(size))
                    if replies.read(1) == b"\n":
                        return oid, data
            raise _lacking(kind)
        except BaseException as error:
            self.close()  # the rest of the reply is still in the pipe
            if isinstance(error, OSError):  # git has ended
                raise _lacking(kind) from None
            raise


def lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def _parse_tree(data: bytes, id_size: int) -> dict[str, Node]:
    entry = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % id_size, re.DOTALL)
    entries: dict[str, Node] = {}
    at = 0
    while at < len(data):
        if not (found := entry.match(data, at)):
            raise ContentError("the commit holds a damaged tree", code="bad-archive")
        mode, raw_name, oid = found.groups()
        name = raw_name.decode(errors="surrogateescape")
        if name in entries:
            raise ContentError(f"`{name}` appears twice in the commit", code="duplicate-path")
        entries[name] = Node(_usual_mode(int(mode, 8) & 0o177777), oid.hex())
        at = found.end()
    return entries


def _usual_mode(mode: int) -> str:
    """As git reads it. Old repositories hold such modes as 100664."""
    if stat.S_ISDIR(mode):
        return FOLDER
    if stat.S_ISREG(mode):
        return EXECUTABLE if mode & stat.S_IXUSR else FILE
    return LINK if stat.S_ISLNK(mode) else SUBMODULE


def _lacking(kind: str) -> SourceError:
    return SourceError(f"git could not read a {kind} that a commit names")
