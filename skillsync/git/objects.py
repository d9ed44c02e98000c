"""Reads objects from a repository that may lack some of its blobs."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from skillsync.errors import SourceError
from skillsync.git.command import Git

LINK, SUBMODULE, EXECUTABLE = "120000", "160000", "100755"


class Leaf(NamedTuple):
    mode: str
    oid: str


class Objects:
    """`obtain` is called with blob ids before they are read, to fetch those that are absent."""

    def __init__(self, git: Git, obtain: Callable[[Collection[str]], None] = lambda _: None):
        self.git = git
        self._obtain = obtain

    def leaves(self, commit: str) -> Iterator[tuple[str, Leaf]]:
        # Not `ls-tree -l`: sizes would make git fetch each missing blob on its own.
        listing = self.git.run("ls-tree", "-r", "-z", "--full-tree", commit)
        for line in listing.decode(errors="surrogateescape").split("\0")[:-1]:
            header, _, path = line.partition("\t")
            mode, _, oid = header.split()
            yield path, Leaf(mode, oid)

    def sizes(self, oids: Collection[str]) -> dict[str, int]:
        if not oids:
            return {}
        self._obtain(oids)
        replies = self.git.run("cat-file", "--batch-check", "--buffer", stdin=lines(oids))
        return dict(map(_header, replies.splitlines()))

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], bytes]]:
        """Yield a function that reads a blob, once `sizes` has vouched for it."""
        with self.git.converse("cat-file", "--batch") as (requests, replies):

            def read(oid: str) -> bytes:
                requests.write(lines([oid]))
                requests.flush()
                data = replies.read(_header(replies.readline())[1])
                if replies.read(1) != b"\n":
                    raise SourceError(f"git stopped while reading the blob {oid}")
                return data

            yield read

    def small_blobs(self, oids: Collection[str], most: int) -> Iterator[tuple[str, bytes]]:
        """The blobs among `oids` of at most `most` bytes."""
        if sizes := self.sizes(oids):
            with self.reader() as read:
                yield from ((oid, read(oid)) for oid, size in sizes.items() if size <= most)


def lines(oids: Collection[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()


def _header(line: bytes) -> tuple[str, int]:
    match line.decode().split():
        case [oid, "blob", size]:
            return oid, int(size)
    raise SourceError("the repository lacks a blob that its commit names")
