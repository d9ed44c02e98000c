"""Reads and quotes TOML for the manifest and the lock, which are untrusted input."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import tomli

from skillsync.content.folder import is_present
from skillsync.errors import MergeConflictError, UsageError, suggestion
from skillsync.limits import MIB

Value: TypeAlias = "str | int | Sequence[Value] | Mapping[str, Value]"

_CONFLICT = re.compile(r"^(<{7,}|>{7,})( |\r?$)", re.MULTILINE)
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_NEEDS_NO_ESCAPE = re.compile(r"[ !#-\[\]-~]*")


def read_text(path: Path, max_bytes: int) -> str | None:
    """Return a file's text with any BOM and CRLF intact, or None if there is no such file."""
    if not is_present(path):
        return None
    if not path.is_file():
        raise UsageError(f"{path.name} is not a file")
    with path.open("rb") as file:
        data = file.read(min(path.stat().st_size, max_bytes) + 1)
    return decode(data, path.name, max_bytes)


def decode(data: bytes, name: str, max_bytes: int) -> str:
    if len(data) > max_bytes:
        raise UsageError(f"{name} is larger than {max_bytes // MIB} MiB")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name} is not UTF-8 (line {line})", hint="save it as UTF-8") from None


def parse(text: str, name: str, conflict_hint: str) -> dict[str, Any]:
    try:
        return tomli.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        if marker := _CONFLICT.search(text):
            line = text.count("\n", 0, marker.start()) + 1
            message = f"{name} has merge conflict markers (line {line})"
            raise MergeConflictError(message, hint=conflict_hint) from None
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise UsageError(f"{name} is not valid TOML: {cause}", code="not-toml") from None


def table(value: object, what: str, known: Iterable[str] | None = None) -> Mapping[str, Any]:
    """Return `value` if it is a table with only `known` keys, and raise otherwise."""
    if not isinstance(value, dict):
        raise UsageError(f"{what} must be a table")
    if known is not None and (unknown := sorted(value.keys() - known)):
        hint = suggestion(unknown[0], known) or f"the keys are {', '.join(known)}"
        raise UsageError(f"{what} has an unknown key `{unknown[0]}`", hint=hint)
    return value


def strings(value: object, what: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise UsageError(f"{what} must be a list of strings")
    return tuple(value)


def boolean(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{what} must be true or false", hint="write it without quotes")
    return value


def quote(text: str) -> str:
    """Return a one-line TOML string, with invisible characters escaped for reviewers."""
    if _NEEDS_NO_ESCAPE.fullmatch(text):
        return f'"{text}"'
    if any("\ud800" <= char <= "\udfff" for char in text):  # TOML has no escape for those
        raise UsageError(f"`{text}` is not UTF-8")
    import tomli_w

    from skillsync.escape import escape_invisible

    return escape_invisible(
        tomli_w.dumps({"k": text}).removeprefix("k = ")[:-1], spelling="\\U{:08X}"
    )


def quote_key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else quote(key)


def quote_list(items: Iterable[str]) -> str:
    return f"[{', '.join(map(quote, items))}]"


def quote_value(value: Value) -> str:
    """One line, except that a list of tables has a line for each."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int):
        return quote(str(value))
    if isinstance(value, Mapping):
        pairs = [f"{quote_key(key)} = {quote_value(item)}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    if any(isinstance(item, Mapping) for item in value):
        return "[\n" + "".join(f"  {quote_value(item)},\n" for item in value) + "]"
    return f"[{', '.join(map(quote_value, value))}]"
