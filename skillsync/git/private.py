"""The one definition of a private file. It is named, and never copied, saved in a patch or printed.

A file of a skill is private if it has the usual name or header of a secret, if git ignores or
encrypts it, or if upstream's `.gitignore` names it.
"""

from collections.abc import Collection
from pathlib import Path

from skillsync.content.secrets import is_secret_file
from skillsync.errors import SourceError
from skillsync.git.clones import Clones


def find_private(clones: Clones, folder: Path, paths: Collection[str]) -> set[str]:
    """An installed copy lacks upstream's ignore files: give those to `Clones.find_named`."""
    private = {path for path in paths if is_secret_file(folder, path)}
    try:
        if others := [path for path in paths if path not in private]:
            private |= clones.find_ignored(folder, others)
            private |= clones.find_encrypted(folder, others)
    except SourceError as error:
        clones.cannot_answer(error)
    return private
