"""Renames. Windows refuses one while any program has the file, or a file in the folder, open."""

import os
import time
from pathlib import Path

from skillsync.content.links import is_link, walk

# Access denied, which is all that it says of a folder or a replaced file; and the two violations.
_DENIED, _HELD = 5, (32, 33)
# A virus scanner or an indexer lets go within these seconds.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)


def move(source: Path, destination: Path, *, replacing: bool = False) -> None:
    """Try again for two seconds if it may be in use."""
    rename = os.replace if replacing else os.rename
    for pause in _PAUSES:
        try:
            return rename(source, destination)
        except OSError as error:
            if not may_be_in_use(error):
                raise
        time.sleep(pause)
    return rename(source, destination)


def may_be_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in (_DENIED, *_HELD)


def find_held(place: Path) -> Path:
    """The open file that keeps a folder from moving, or else the place itself."""
    for parent, _, files in () if is_link(place) else walk(place):
        for file in (parent / name for name in sorted(files)):
            try:
                os.rename(file, file)
            except OSError as error:
                if getattr(error, "winerror", None) in _HELD:
                    return file
    return place
