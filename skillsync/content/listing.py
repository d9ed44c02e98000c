"""A skill's files by hash: what a lock, a receipt and a folder on disk have in common."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple


class Difference(NamedTuple):
    kind: Literal["added", "missing", "modified", "mode"]
    path: str

    def __str__(self) -> str:
        return f"{self.kind:<9} {self.path}"


class Listing(NamedTuple):
    files: Mapping[str, str]  # path -> hex SHA-256
    executable: frozenset[str] = frozenset()

    @property
    def content(self) -> str:
        """The hash of what `sha256sum` prints for the files, in UTF-8 byte order."""
        # Code point order, which `sorted` uses, is the same as UTF-8 byte order.
        lines = "".join(f"{self.files[path]}  {path}\n" for path in sorted(self.files))
        return digest(lines.encode(errors="surrogateescape"))

    def differences(self, actual: "Listing") -> list[Difference]:
        """How `actual` departs from this listing."""
        found = []
        for path in sorted(self.files.keys() | actual.files.keys()):
            if path not in actual.files:
                found.append(Difference("missing", path))
            elif path not in self.files:
                found.append(Difference("added", path))
            elif self.files[path] != actual.files[path]:
                found.append(Difference("modified", path))
            elif (path in self.executable) != (path in actual.executable):
                found.append(Difference("mode", path))
        return found

    def without(self, paths: Iterable[str]) -> "Listing":
        gone = frozenset(paths)
        files = {path: digest for path, digest in self.files.items() if path not in gone}
        return Listing(files, self.executable - gone)

    def with_modes_of(self, other: "Listing") -> "Listing":
        """For files from a filesystem that has no executable bit."""
        return Listing(self.files, other.executable.intersection(self.files))


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
