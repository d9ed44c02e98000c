"""The text diff of each file that a change touches."""

import codecs
from collections.abc import Iterator, Mapping

from skillsync.content.limits import MIB
from skillsync.content.linediff import unified_diff
from skillsync.review.model import NOT_READ, PRIVATE, TOO_LARGE, FileChange
from skillsync.review.reading import as_text, is_text, text_in_binary
from skillsync.review.side import Edit, Side, read_edit

MAX_SHOWN = 8 * MIB


def file_changes(
    old: Side, new: Side, renames: Mapping[str, str], *, diffs: bool
) -> Iterator[FileChange]:
    """`renames` has the old path of each file that moved unchanged."""
    moved_to = {before: after for after, before in renames.items()}
    for kind, path in old.listing.differences(new.listing):
        notes = []
        is_executable = path in new.listing.executable
        if kind != "missing" and (path in old.listing.executable) != is_executable:
            notes.append("executable" if is_executable else "no longer executable")
        lines: tuple[str, ...] = ()
        if path in renames:
            notes.append(f"renamed from {renames[path]}")
        elif path in moved_to:
            notes.append(f"renamed to {moved_to[path]}")
        elif kind != "mode" and path in (old if kind == "missing" else new).private:
            notes.append(PRIVATE)
        elif diffs and kind != "mode":
            note, lines = _diff(path, read_edit(old, new, path))
            if note:
                notes.append(note)
        yield FileChange(path, "removed" if kind == "missing" else kind, ", ".join(notes), lines)


def _diff(path: str, edit: Edit) -> tuple[str, tuple[str, ...]]:
    old, new = edit.old, edit.new
    if new is None or (old is None and not new):
        return NOT_READ, ()
    if not is_text(path, new or old or b""):
        return _diff_of_binary(old, new)
    if old is not None and not is_text(path, old):
        old = None
    if len(old or b"") + len(new) > MAX_SHOWN:
        return TOO_LARGE, ()
    before, after = as_text(old or b""), as_text(new)
    hunks = tuple(unified_diff(_lines(before), _lines(after), edit.lines_before))
    if old is None:
        return "shown whole, as the old text could not be read", hunks
    if not (old and new):
        return "", hunks
    was, now = _form(old, before), _form(new, after)
    if changed := [aspect for aspect in was if was[aspect] != now[aspect]]:
        return f"{' and '.join(changed)} changed", hunks
    return ("", hunks) if hunks else ("encoding changed", ())


def _diff_of_binary(old: bytes | None, new: bytes) -> tuple[str, tuple[str, ...]]:
    """Of the text in it, which an agent that opens the file can read."""
    after = text_in_binary(new)
    if sum(map(len, after)) > MAX_SHOWN:
        return TOO_LARGE, ()
    before = text_in_binary(old) if old and after else []
    hunks = tuple(unified_diff(before, after, 0))
    return "binary, with this text" if hunks else "binary", hunks


def _form(data: bytes, text: str) -> dict[str, object]:
    """What the lines of a diff leave out."""
    return {
        "BOM": (data.startswith(codecs.BOM_UTF8), data.startswith(codecs.BOM_UTF16_LE)),
        "line ends": _is_crlf(text),
        "final newline": text.endswith("\n"),
    }


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _lines(text: str) -> list[str]:
    """Split at the file's own line ends. Any other separator stays in its line, to be spelt out."""
    end = "\r\n" if _is_crlf(text) else "\n"
    return text.removesuffix(end).split(end) if text else []
