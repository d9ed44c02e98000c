"""A skill before or after a change. Its files stay where they are until one is needed."""

import codecs
import io
import os
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from skillsync.content.limits import KIB, MIB
from skillsync.content.listing import Listing
from skillsync.content.paths import is_skill_file
from skillsync.formats.entry import Entry

Blob: TypeAlias = bytes | Path

_MARGIN = 64 * KIB


@dataclass(frozen=True)
class Side:
    listing: Listing
    blobs: Mapping[str, Blob]  # lacks the files that could not be read
    entry: Entry | None = None  # None outside the lock
    private: frozenset[str] = frozenset()  # `blobs` lacks these too

    def withholding(self, private: Set[str]) -> "Side":
        private = self.listing.files.keys() & private
        if not private:
            return self
        blobs = {path: blob for path, blob in self.blobs.items() if path not in private}
        return replace(self, blobs=blobs, private=self.private.union(private))

    def read(self, path: str, most: int = -1) -> bytes | None:
        """Nothing for a file that this side lacks, and None for one that could not be read."""
        if path not in self.listing.files:
            return b""
        if path not in self.blobs:
            return None
        with _open(self.blobs[path]) as file:
            return file.read(most)

    def head(self, path: str) -> bytes | None:
        return self.read(path, 80)

    def pieces(self, path: str) -> Iterator[bytes]:
        """A readable file, about a MiB of whole lines at a time."""
        with _open(self.blobs[path]) as file:
            while piece := file.read(MIB) + file.readline(MIB):
                yield piece


NOTHING = Side(Listing({}), {})


class Edit(NamedTuple):
    """Two versions of a file, as `Side.read` gives them. Of a large one, the part that differs."""

    old: bytes | None
    new: bytes | None
    lines_before: int = 0


def read_edit(old: Side, new: Side, path: str) -> Edit:
    # Front matter and fences give a SKILL.md's start a say in what its end means.
    if path in old.blobs and path in new.blobs and not is_skill_file(path):
        with _open(old.blobs[path]) as before, _open(new.blobs[path]) as after:
            is_large = min(_size(before), _size(after)) > MIB
            if is_large and after.read(2) != codecs.BOM_UTF16_LE:
                return _differing_part(before, after)
    return Edit(old.read(path), new.read(path))


def _differing_part(old: BinaryIO, new: BinaryIO) -> Edit:
    """Leave out what both start and end with, but for a margin. Neither is held whole."""
    old_size, new_size = _size(old), _size(new)
    shorter = min(old_size, new_size)

    start = lines = 0
    while start + 2 * _MARGIN <= shorter:
        ahead = _read_at(old, start, 2 * _MARGIN)
        if ahead != _read_at(new, start, 2 * _MARGIN):
            break
        step = ahead.rfind(b"\n", _MARGIN // 2, _MARGIN) + 1 or _MARGIN
        lines += ahead.count(b"\n", 0, step)
        start += step

    tail = 0
    while start + tail + 2 * _MARGIN <= shorter:
        behind = _read_at(old, old_size - tail - 2 * _MARGIN, 2 * _MARGIN)
        if behind != _read_at(new, new_size - tail - 2 * _MARGIN, 2 * _MARGIN):
            break
        kept = behind.find(b"\n", _MARGIN, _MARGIN * 3 // 2) + 1 or _MARGIN
        tail += len(behind) - kept

    return Edit(
        _read_at(old, start, old_size - tail - start),
        _read_at(new, start, new_size - tail - start),
        lines,
    )


def _open(blob: Blob) -> BinaryIO:
    return io.BytesIO(blob) if isinstance(blob, bytes) else blob.open("rb")


def _size(file: BinaryIO) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def _read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
