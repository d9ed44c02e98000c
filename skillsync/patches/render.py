"""Writes the patch from one tree to another. Git is not run, so its settings have no say.

A patch is UTF-8 with no carriage return, so that converting its line ends can always be undone.
A file that has one is therefore written as binary data.
"""

import io
import re
from collections.abc import Iterator

from skillsync.content.linediff import unified_diff
from skillsync.content.tree import File, Tree
from skillsync.patches.binary import blob_id, render_literal
from skillsync.patches.model import EXECUTABLE_MODE, FILE_MODE

_NOT_TEXT = re.compile("[\0\r\udc80-\udcff]")
_NO_BLOB = "0" * 40


def render_patch(upstream: Tree, patched: Tree) -> bytes:
    old, new = upstream.by_path(), patched.by_path()
    paths = [path for _, path in upstream.listing.differences(patched.listing)]
    lines = (line for path in paths for line in _section(path, old.get(path), new.get(path)))
    return "".join(lines).encode()


def _section(path: str, old: File | None, new: File | None) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}\n"
    if old and new and old.executable != new.executable:
        yield f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"
    elif old and not new:
        yield f"deleted file mode {_mode(old)}\n"
    elif new and not old:
        yield f"new file mode {_mode(new)}\n"

    before, after = old.data if old else b"", new.data if new else b""
    if before == after:
        return
    if any(_NOT_TEXT.search(_decoded(data)) for data in (before, after)):
        ids = (blob_id(file.data) if file else _NO_BLOB for file in (old, new))
        yield f"index {'..'.join(ids)}\nGIT binary patch\n"
        yield from render_literal(after)
        yield from render_literal(before)
        return
    # With no `index` line, git can merge two people's changes to one patch.
    end = "\t\n" if " " in path else "\n"
    yield f"--- a/{path}{end}" if old else "--- /dev/null\n"
    yield f"+++ b/{path}{end}" if new else "+++ /dev/null\n"
    for line in unified_diff(_lines(before), _lines(after)):
        if line.startswith("@"):
            yield f"{line}\n"
        else:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _mode(file: File) -> str:
    return EXECUTABLE_MODE if file.executable else FILE_MODE


def _lines(data: bytes) -> list[str]:
    return io.StringIO(_decoded(data), newline="\n").readlines()


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
