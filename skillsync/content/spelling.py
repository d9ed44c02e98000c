"""Paths for a manifest or a message, which must read the same on every system."""

import os
from contextlib import suppress
from pathlib import Path, PurePath

from skillsync.content.paths import fold, usual_spelling


def way_from(folder: Path, place: Path) -> str:
    """With `/`. It is relative, unless the place is on another drive."""
    try:
        return PurePath(os.path.relpath(place, folder)).as_posix()
    except ValueError:
        return place.as_posix()


def spelt_as_on_disk(top: Path, path: str) -> str:
    """Windows and macOS find a relative path in any case, and Linux does not.

    What does not exist stays as it is written.
    """
    parts: list[str] = []
    for part in PurePath(path).parts:
        parts.append(_name_on_disk(top.joinpath(*parts), part))
    return "/".join(parts) or "."


def _name_on_disk(folder: Path, name: str) -> str:
    spellings = {name, name.swapcase()}
    if len(spellings) > 1 and all(os.path.lexists(folder / x) for x in spellings):
        with suppress(OSError):
            names = list(map(usual_spelling, os.listdir(folder)))
            if name not in names:
                return next((x for x in names if fold(x) == fold(name)), name)
    return name
