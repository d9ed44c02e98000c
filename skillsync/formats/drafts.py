"""Small edits to one TOML statement that keep its layout and comments.

These go by the look of the text, so each is only a draft. The caller parses it to be sure.
"""

import re
from collections.abc import Iterator, Sequence

import tomli

from skillsync.formats.toml_text import quote, quote_value

_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_ARRAY = rf"\[(?:[\s,]|#[^\n]*\n|{_STRING})*\]"
_ITEM = re.compile(rf"#[^\n]*|(?P<string>{_STRING})(?P<comma>[ \t]*,)?")


def with_other_value(text: str, key: str, value: str | Sequence[str]) -> Iterator[str]:
    for match in re.finditer(rf"""\b{key}["']?[ \t]*=[ \t]*({_STRING}|{_ARRAY})""", text):
        before, old, after = text[: match.start(1)], match[1], text[match.end(1) :]
        if old.startswith("[") and not isinstance(value, str):
            yield before + _edited_array(old, value) + after
        yield before + quote_value(value) + after


def with_new_key(text: str, key: str, value: str | Sequence[str]) -> Iterator[str]:
    """In an inline table: last, or else first."""
    pair = f"{key} = {quote_value(value)}"
    for end in re.finditer(r"(?<!\s)\s*\}", text):
        yield f"{text[: end.start()]}, {pair}{text[end.start() :]}"
    yield text.replace("{", f"{{ {pair},", 1)


def without_key(text: str, key: str) -> Iterator[str]:
    """In an inline table."""
    pair = rf"""["']?{key}["']?[ \t]*=[ \t]*(?:{_STRING}|{_ARRAY})"""
    for pattern in (rf",\s*{pair}", rf"{pair}[ \t]*,?[ \t]*"):
        for match in re.finditer(pattern, text):
            yield text[: match.start()] + text[match.end() :]


def _edited_array(array: str, items: Sequence[str]) -> str:
    """The items that stay keep their places, and new ones go last."""
    wanted = set(items)
    for item in reversed(_items_of(array)):
        if _text_of(item) not in wanted:
            array = _without(array, item)
    kept = _items_of(array)
    new = [quote(item) for item in items[len(kept) :]]
    if not new:
        return array

    last_line = array.rfind("\n") + 1
    if array[last_line:].strip() != "]":
        at = kept[-1].end("string") if kept else 1
        return array[:at] + (", " if kept else "") + ", ".join(new) + array[at:]
    newline = "\r\n" if "\r\n" in array else "\n"
    indent = re.findall(r"\n([ \t]*)", array)[0] or "  "
    array = array[:last_line] + "".join(f"{indent}{x},{newline}" for x in new) + array[last_line:]
    if kept and not kept[-1]["comma"]:
        array = f"{array[: kept[-1].end()]},{array[kept[-1].end() :]}"
    return array


def _without(array: str, item: re.Match[str]) -> str:
    """An item that has a line to itself takes the line along, with its comment."""
    before, after = array[: item.start()], array[item.end() :]
    rest_of_line = re.match(r"[ \t]*(#[^\n]*|\r)?\n", after)
    if rest_of_line and before.rstrip(" \t").endswith("\n"):
        return before.rstrip(" \t") + after[rest_of_line.end() :]
    if item["comma"]:
        return before + after.lstrip(" \t")
    return before.rstrip(" \t").removesuffix(",") + after


def _items_of(array: str) -> list[re.Match[str]]:
    return [match for match in _ITEM.finditer(array) if match["string"]]


def _text_of(item: re.Match[str]) -> str | None:
    try:
        return str(tomli.loads(f"text = {item['string']}")["text"])
    except tomli.TOMLDecodeError:  # it only looked like an array
        return None
