"""Reads git objects, one at a time, from a repository that may lack some of its blobs.

Nothing lists a whole commit, because a few trees that refer to each other can make 10^8 paths.
"""

import re
import stat
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import IO, NamedTuple, Self, TypeVar

from skillsync.errors import ContentError, SourceError
from skillsync.git.command import Git
from skillsync.limits import KIB, MIB

T = TypeVar("T")

FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "040000", "160000"

_MAX_TREE = 8 * MIB
_MAX_LINK = 4 * KIB
_REQUESTS_AT_ONCE = 50  # they fit in a pipe of 4 KiB, so writing them never waits for git
_MAX_CACHED_ENTRIES = 20_000  # in all parsed trees, plus twice the size of the widest one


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

    `fetch_missing` is called with blob ids before they are read, to download any that are absent.
    """

    def __init__(self, git: Git, fetch_missing: Callable[[Collection[str]], None] = lambda _: None):
        self._git = git
        self._fetch_missing = fetch_missing
        self._reader = ExitStack()
        self._pipes: tuple[IO[bytes], IO[bytes]] | None = None
        self._trees: OrderedDict[str, Mapping[str, Node]] = OrderedDict()
        self._cached_entries = 0
        self._widest_tree = 0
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
        """Return the commit that a ref or an id points to, or None if the repository lacks it."""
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
        self._cached_entries += len(entries)
        self._widest_tree = max(self._widest_tree, len(entries))
        while self._cached_entries > _MAX_CACHED_ENTRIES + 2 * self._widest_tree:
            _, oldest = self._trees.popitem(last=False)
            self._cached_entries -= len(oldest)
        return entries

    def sizes(self, oids: Collection[str]) -> dict[str, int]:
        """Return the size of each blob, fetching the absent ones in a single request."""
        if not oids:
            return {}
        self._fetch_missing(oids)
        replies = self._git.run("cat-file", "--batch-check", "--buffer", stdin=encode_lines(oids))
        sizes = {}
        for reply in replies.decode().splitlines():
            match reply.split():
                case [oid, "blob", size]:
                    sizes[oid] = int(size)
                case _:
                    raise _unreadable_error("blob")
        return sizes

    def blob(self, oid: str) -> bytes:
        """Read a blob with no limit. The caller must have checked its size first."""
        return self._require(oid, "blob", None)

    def blobs(self, oids: Sequence[str]) -> list[bytes]:
        """Like `blob`, but git unpacks the next one while this one is read."""
        found = []
        for start in range(0, len(oids), _REQUESTS_AT_ONCE):
            batch = oids[start : start + _REQUESTS_AT_ONCE]
            for reply in self._read_all(batch, "blob", None):
                if reply is None:
                    raise _unreadable_error("blob")
                found.append(reply[1])
        return found

    def file(self, commit: str, path: str, max_size: int) -> bytes | None:
        """Read a commit's file, or return None if it has none at that path."""
        found = self._read(f"{commit}:{path}", "blob", max_size)
        return found[1] if found else None

    def small_blobs(self, oids: Collection[str], max_size: int) -> Iterator[tuple[str, bytes]]:
        """Yield the blobs among `oids` that have at most `max_size` bytes."""
        for oid, size in self.sizes(oids).items():
            if size <= max_size:
                yield oid, self.blob(oid)

    def link_target(self, oid: str) -> str:
        """Return a link's target, or "" if it is unreadable or not read yet.

        Call it only from within `with_links`, which reads the missing targets and tries again.
        """
        if oid not in self._link_targets:
            self._unread_links.add(oid)
        return self._link_targets.get(oid, "")

    def with_links(self, work: Callable[[], T]) -> T:
        """Repeat `work` until it meets no unread link. Each round fetches its links at once."""
        while True:
            result = work()
            unread, self._unread_links = self._unread_links, set()
            if not unread:
                return result
            blobs = dict(self.small_blobs(unread, _MAX_LINK))
            for oid in unread:
                self._link_targets[oid] = blobs.get(oid, b"").decode(errors="surrogateescape")

    def _require(self, oid: str, kind: str, max_size: int | None) -> bytes:
        found = self._read(oid, kind, max_size)
        if found is None:
            raise _unreadable_error(kind)
        return found[1]

    def _read(self, name: str, kind: str, max_size: int | None) -> tuple[str, bytes] | None:
        return self._read_all([name], kind, max_size)[0]

    def _read_all(
        self, names: Sequence[str], kind: str, max_size: int | None
    ) -> list[tuple[str, bytes] | None]:
        if self._pipes is None:
            self._pipes = self._reader.enter_context(self._git.open_pipes("cat-file", "--batch"))
        requests, replies = self._pipes
        try:
            requests.write(encode_lines(names))
            requests.flush()
            return [_read_reply(replies, kind, max_size) for _ in names]
        except BaseException as error:
            self.close()  # the rest of the reply is still in the pipe
            if isinstance(error, OSError):  # git has ended
                raise _unreadable_error(kind) from None
            raise


def encode_lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def _read_reply(replies: IO[bytes], kind: str, max_size: int | None) -> tuple[str, bytes] | None:
    """Return an object's id and content, or None if it is missing."""
    match replies.readline().decode().split():
        case [*_, "missing"]:
            return None
        case [oid, found, size] if found == kind:
            if max_size is not None and int(size) > max_size:
                message = f"the {kind} {oid} is larger than {max_size // MIB} MiB"
                raise ContentError(message, code="too-large")
            data = replies.read(int(size))
            if replies.read(1) == b"\n":
                return oid, data
    raise _unreadable_error(kind)


def _parse_tree(data: bytes, id_size: int) -> dict[str, Node]:
    entry = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % id_size, re.DOTALL)
    entries: dict[str, Node] = {}
    offset = 0
    while offset < len(data):
        found = entry.match(data, offset)
        if not found:
            raise ContentError("the commit holds a damaged tree", code="bad-archive")
        mode, raw_name, oid = found.groups()
        name = raw_name.decode(errors="surrogateescape")
        if name in entries:
            raise ContentError(f"`{name}` appears twice in the commit", code="duplicate-path")
        entries[name] = Node(_canonical_mode(int(mode, 8) & 0o177777), oid.hex())
        offset = found.end()
    return entries


def _canonical_mode(mode: int) -> str:
    """Normalise a mode as git does. Old repositories hold modes such as 100664."""
    if stat.S_ISDIR(mode):
        return FOLDER
    if stat.S_ISREG(mode):
        return EXECUTABLE if mode & stat.S_IXUSR else FILE
    return LINK if stat.S_ISLNK(mode) else SUBMODULE


def _unreadable_error(kind: str) -> SourceError:
    return SourceError(f"git could not read a {kind} that a commit names")
