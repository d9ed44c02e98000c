"""A patch as a file of the project."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import is_present
from skillsync.content.limits import MAX_PATCH, MIB
from skillsync.content.listing import digest
from skillsync.errors import ContentError, UsageError
from skillsync.workspace.workspace import Workspace

_FIRST_HEADER = re.compile(rb"^(?:diff --git|\+\+\+) .*", re.MULTILINE)


class PatchFile(NamedTuple):
    label: str  # as the manifest has it
    path: Path
    saved: bytes | None  # None if there is no such file

    @property
    def text(self) -> bytes:
        return as_written(self.saved or b"")

    @property
    def hash(self) -> str:
        return digest(self.text)


class PatchEdit(NamedTuple):
    file: PatchFile
    text: bytes | None  # None to drop the patch


def as_written(saved: bytes) -> bytes:
    """Without what an editor or `core.autocrlf` did to the whole file."""
    data = saved.removeprefix(codecs.BOM_UTF8)
    header = _FIRST_HEADER.search(data)
    return data.replace(b"\r\n", b"\n") if header and header[0].endswith(b"\r") else data


def usual_patch_label(name: str) -> str:
    return f"patches/{name}.patch"


def patch_path(workspace: Workspace, label: str) -> Path:
    return workspace.inside(label, f"the patch `{label}`")


def read_patch_file(workspace: Workspace, label: str) -> PatchFile:
    path = patch_path(workspace, label)
    if not is_present(path):
        return PatchFile(label, path, None)
    if not path.is_file():
        raise UsageError(f"the patch `{label}` is not a file")
    check_patch_size(label, path.stat().st_size)
    return PatchFile(label, path, path.read_bytes())


def check_patch_size(label: str, size: int) -> None:
    if size > MAX_PATCH:
        raise ContentError(f"{label} is larger than {MAX_PATCH // MIB} MiB", code="too-large")
