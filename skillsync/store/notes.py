"""Small facts in the cache, one file for each. A lost or damaged one reads as unknown."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any


class Notes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: object) -> Any:
        """None if it is not known."""
        try:
            checksum, _, data = self._file(key).read_bytes().partition(b"\n")
        except OSError:
            return None
        return json.loads(data) if checksum == _checksum(data) else None

    def put(self, key: object, value: object) -> None:
        data = json.dumps(value).encode()
        with suppress(OSError):
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
            self._file(key).write_bytes(_checksum(data) + b"\n" + data)

    def _file(self, key: object) -> Path:
        return self.folder / _checksum(ascii(key).encode()).decode()


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
