"""Explains a path that cannot be written because of a link on the way to it."""

import os
import re
from pathlib import Path

from skillsync.content.folder import checkout_root, is_link
from skillsync.errors import UsageError
from skillsync.escape import command_line
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.clones import how_to_restore_link
from skillsync.limits import KIB


def leads_outside(root: Path, written: str, what: str) -> UsageError:
    """The error for a path of the project at `root` whose real place is not in it."""
    message = f"{what} leads outside the project"
    link = _find_link_out(root, written)
    if link is None:
        return UsageError(message)
    label, real = link.relative_to(root).as_posix(), Path(os.path.realpath(link))
    if real.is_file():
        hint = "put a copy of that file in place of the link"
    else:
        remove = command_line("rm", link.as_posix())
        hint = f"run `{remove}`, which deletes only the link, to give this checkout its own folder"
    for folder in real.parents:
        if os.path.isfile(folder / MANIFEST_FILE) and os.path.lexists(folder / ".git"):
            hint += f"; or, to go on sharing it, run skillsync in {folder}"
            break
    return UsageError(f"{message}: `{label}` is a link to {real}", hint=hint)


def not_a_folder(file: Path, label: str, what: str) -> UsageError:
    """The error for a path that `file`, which messages call `label`, is in the way of."""
    checkout, destination = checkout_root(file.parent), _link_text(file)
    if not destination:
        kind = "a link that loops" if is_link(file) else "a file"
        return UsageError(f"{what} is not a folder: `{label}` is {kind}")
    hint = f"run `{command_line('rm', file.as_posix())}` to have a plain folder there"
    if checkout:
        restore = how_to_restore_link(checkout, file.relative_to(checkout).as_posix())
        hint = f"{restore}; or {hint}"
    return UsageError(
        f"{what} is not a folder: `{label}` reads as a link to {destination} "
        "that git checked out as a text file, as it does with core.symlinks=false",
        hint=hint,
    )


def _find_link_out(root: Path, written: str) -> Path | None:
    path = Path(os.path.normpath(root / written))
    for part in (*reversed(path.parents), path):
        is_a_link = root in part.parents and is_link(part)
        if is_a_link and not Path(os.path.realpath(part)).is_relative_to(root):
            return part
    return None


def _link_text(file: Path) -> str:
    """Return a file's text if it is what git writes for a link: a path, with no line break."""
    if not (file.is_file() and file.stat().st_size <= KIB):
        return ""
    text = os.fsdecode(file.read_bytes())
    if not (text and text.isprintable()):
        return ""
    is_a_path = re.fullmatch(r"\S*[./]\S*", text) or os.path.lexists(file.parent / text)
    return text if is_a_path else ""
