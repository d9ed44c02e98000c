"""Edits a TOML file and leaves every other line as the user wrote it.

The text is cut into statements, and `tomli` says what each one means. A TOML editing library
would attach a comment to the table above it, and offers no sorted insertion.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import tomli

from skillsync.errors import UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.toml_text import Value, quote, quote_key, quote_value
from skillsync.sources.source import Declaration, Fields

# JOINED formats.drafts:
# Small edits to one TOML statement that keep its layout and comments.
#
# These go by the look of the text, so each is only a draft. The caller parses it to be sure.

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


Key: TypeAlias = tuple[str, ...]

_KEY_PART = r"""[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*"""
_KEY = re.compile(rf"[ \t]*(\[?)({_KEY_PART}(?:\.{_KEY_PART})*)")


class _Statement(NamedTuple):
    text: str
    table: Key
    key: Key = ()  # in full; empty for a comment or a blank line
    is_header: bool = False

    @property
    def is_comment(self) -> bool:
        return not self.key and bool(self.text.strip())


class Document:
    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        text = text.removeprefix("\ufeff")
        self._newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        self._unfinished = bool(text) and not text.endswith("\n")
        self._statements = _split(text + self._newline * self._unfinished)

    def text(self) -> str:
        text = "".join(statement.text for statement in self._statements)
        return self._bom + (text.removesuffix(self._newline) if self._unfinished else text)

    def inline_around(self, table: Key) -> Key | None:
        """The inline table that is this one or holds it. Its entries are no statements."""
        keys = (x.key for x in self._statements if x.key and not x.is_header)
        return next((key for key in keys if key == table[: len(key)]), None)

    def remove(self, table: Key, names: Collection[str]) -> None:
        """Comments stay, but for one on a removed line."""
        self._refuse_inline(table)
        kept: list[_Statement] = []
        after_removal = False
        for statement in self._statements:
            if _name_in(table, statement) in names:
                after_removal = True
                continue
            doubles_a_gap = kept and not kept[-1].text.strip() and not statement.text.strip()
            if not (after_removal and doubles_a_gap):
                kept.append(statement)
            after_removal = False
        while after_removal and kept and not kept[-1].text.strip():
            kept.pop()
        self._statements = kept

    def set(self, table: Key, values: Mapping[str, Declaration], *, ordered: bool) -> None:
        self._refuse_inline(table)
        values = dict(values)
        for at, old in enumerate(self._statements):
            name = _name_in(table, old)
            if name in values and old.key == (*table, name) and not old.is_header:
                line = self._line(old.table, old.key, values.pop(name), _comment_on(old.text))
                self._statements[at] = line
        if not values:
            return
        self.remove(table, values)  # those that were written as tables of their own

        members = self._members(table)
        home = self._statements[members[0]].table
        entries = [at for at in members if not self._statements[at].is_header]
        names = sorted(values, key=str.casefold) if ordered else list(values)
        before: dict[int, list[_Statement]] = {}
        next_entry = 0 if ordered else len(entries)
        for name in names:
            while next_entry < len(entries) and (
                self._statements[entries[next_entry]].key[len(table)].casefold() < name.casefold()
            ):
                next_entry += 1
            past_end = next_entry == len(entries)
            at = members[-1] + 1 if past_end else self._above_comments(entries[next_entry])
            before.setdefault(at, []).append(self._line(home, (*table, name), values[name]))
        for at in sorted(before, reverse=True):
            self._statements[at:at] = before[at]

    def set_fields(self, table: Key, entries: Mapping[str, Fields]) -> None:
        """An entry is an inline table, or has a statement for each of its keys."""
        self._refuse_inline(table)
        missing = {name: dict(fields) for name, fields in entries.items()}
        last_statement = {}
        for at, old in enumerate(self._statements):
            name = _name_in(table, old)
            if name is None or name not in missing:
                continue
            last_statement[name] = at
            if old.key == (*table, name) and not old.is_header:
                for key, value in missing.pop(name).items():
                    self._statements[at] = self._with_field(self._statements[at], key, value)
            elif old.key[-1] in missing[name] and not old.is_header:
                self._statements[at] = self._with_value(old, missing[name].pop(old.key[-1]))
        for name in sorted(missing, key=last_statement.__getitem__, reverse=True):
            at = last_statement[name]
            home = self._statements[at].table
            lines = [self._line(home, (*table, name, k), v) for k, v in missing[name].items()]
            self._statements[at + 1 : at + 1] = lines

    def remove_field(self, table: Key, names: Collection[str], key: str) -> None:
        self._refuse_inline(table)
        kept = []
        for old in self._statements:
            name = _name_in(table, old)
            if name is None or name not in names or old.is_header:
                kept.append(old)
            elif old.key == (*table, name):
                rest = {other: value for other, value in _value_of(old).items() if other != key}
                kept.append(self._first_to_mean(old, without_key(old.text, key), rest))
            elif old.key[-1] != key:
                kept.append(old)
        self._statements = kept

    def _with_field(self, old: _Statement, key: str, value: str | Sequence[str]) -> _Statement:
        drafts = [*with_other_value(old.text, key, value), *with_new_key(old.text, key, value)]
        return self._first_to_mean(old, drafts, {**_value_of(old), key: _plain(value)})

    def _with_value(self, old: _Statement, value: str | Sequence[str]) -> _Statement:
        drafts = with_other_value(old.text, old.key[-1], value)
        return self._first_to_mean(old, drafts, _plain(value))

    def _first_to_mean(self, old: _Statement, drafts: Iterable[str], meaning: Any) -> _Statement:
        """The statement is written afresh if no small edit gives it that meaning."""
        for text in drafts:
            if _parses(text) and _value_of(edited := old._replace(text=text)) == meaning:
                return edited
        return self._line(old.table, old.key, meaning, _comment_on(old.text))

    def _members(self, table: Key) -> list[int]:
        """Where the table's header and own lines are. A header is added if there is neither."""
        members = [
            at
            for at, statement in enumerate(self._statements)
            if statement.key[: len(table)] == table and len(statement.table) <= len(table)
        ]
        if members:
            return members
        # Other tables go above the skills, and [skills] above any [skills.name].
        later = (n for n, s in enumerate(self._statements) if s.is_header and s.key[0] == "skills")
        at = next(map(self._above_comments, later), len(self._statements))
        header = f"[{'.'.join(map(quote_key, table))}]{self._newline}"
        gap = [_Statement(self._newline, table)]
        above = gap if at and self._statements[at - 1].text.strip() else []
        below = gap if at < len(self._statements) else []
        self._statements[at:at] = [*above, _Statement(header, table, table, True), *below]
        return [at + len(above)]

    def _above_comments(self, at: int) -> int:
        while at and self._statements[at - 1].is_comment:
            at -= 1
        return at

    def _line(self, home: Key, key: Key, value: Value, comment: str = "") -> _Statement:
        name = ".".join(map(quote_key, key[len(home) :]))
        return _Statement(f"{name} = {quote_value(value)}{comment}{self._newline}", home, key)

    def _refuse_inline(self, table: Key) -> None:
        if key := self.inline_around(table):
            name = ".".join(key)
            raise UsageError(
                f"{MANIFEST_FILE}: cannot edit `{name}`, which is one inline table",
                hint=f"write it as a [{name}] table",
            )


def _plain(value: str | Sequence[str]) -> str | list[str]:
    """As the parser gives it."""
    return value if isinstance(value, str) else list(value)


def _value_of(statement: _Statement) -> Any:
    value = tomli.loads(statement.text)
    for part in statement.key[len(statement.table) :]:
        value = value[part]
    return value


def _name_in(table: Key, statement: _Statement) -> str | None:
    """Which of the table's keys the statement belongs to."""
    inside = len(statement.key) > len(table) and statement.key[: len(table)] == table
    return statement.key[len(table)] if inside else None


def _split(text: str) -> list[_Statement]:
    statements: list[_Statement] = []
    table: Key = ()
    pending = ""
    for line in text.split("\n")[:-1]:
        pending += f"{line}\n"
        if not _parses(pending):
            continue  # a value that goes on in the next line
        if not (start := _KEY.match(pending)):
            statements.append(_Statement(pending, table))
        elif start[1]:
            table = _parse_key(start[2])
            statements.append(_Statement(pending, table, table, True))
        else:
            statements.append(_Statement(pending, table, (*table, *_parse_key(start[2]))))
        pending = ""
    return statements


def _parses(text: str) -> bool:
    try:
        tomli.loads(text)
    except tomli.TOMLDecodeError:
        return False
    return True


def _parse_key(written: str) -> Key:
    key: list[str] = []
    node = tomli.loads(f"{written} = 0")
    while node:
        [(part, node)] = node.items()
        key.append(part)
    return tuple(key)


def _comment_on(text: str) -> str:
    """The comment that ends a statement, with the space before it."""
    for mark in re.finditer(r"[ \t]*#", text):
        if _parses(text[: mark.start()]):
            return text[mark.start() :].rstrip("\r\n")
    return ""
