"""How a path is spelt on disk. Windows and macOS find it in any case, and Linux does not."""

import os
from contextlib import suppress
from pathlib import Path, PurePath

from skillsync.content.paths import fold, usual_spelling


def spelt_as_on_disk(top: Path, path: str) -> str:
    """A relative path, with `/`. What does not exist stays as it is written."""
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
