"""Edits a TOML file and leaves every other line as the user wrote it.

The text is split into statements, and `tomli` says what each one means. A TOML editing library
would attach a comment to the table above it, and offers no sorted insertion.

An edit inside a statement keeps its layout and comments. Regular expressions propose candidate
texts, and the first that parses to the intended value is used.
"""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import tomli

from skillsync.errors import UsageError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.toml_text import Value, quote, quote_key, quote_value

_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_ARRAY = rf"\[(?:[\s,]|#[^\n]*\n|{_STRING})*\]"
_SIMPLE_VALUE = rf"{_STRING}|{_ARRAY}|true|false"
_ITEM = re.compile(rf"#[^\n]*|(?P<string>{_STRING})(?P<comma>[ \t]*,)?")
_KEY_PART = r"""[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*"""
_KEY = re.compile(rf"[ \t]*(\[*)({_KEY_PART}(?:\.{_KEY_PART})*)")

Key: TypeAlias = tuple[str, ...]


class _Statement(NamedTuple):
    text: str
    table: Key
    key: Key = ()  # including the table's; empty for a comment or a blank line
    is_header: bool = False

    @property
    def is_comment(self) -> bool:
        return not self.key and bool(self.text.strip())


class Document:
    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        text = text.removeprefix("\ufeff")
        self._newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        self._lacks_final_newline = bool(text) and not text.endswith("\n")
        self._statements = _split(text + self._newline * self._lacks_final_newline)

    def text(self) -> str:
        text = "".join(statement.text for statement in self._statements)
        return self._bom + (text.removesuffix(self._newline) if self._lacks_final_newline else text)

    def inline_around(self, table: Key) -> Key | None:
        """Return the key of the inline table that is or contains `table`, if there is one.

        The entries of an inline table are not statements, so they cannot be edited one by one.
        """
        for statement in self._statements:
            key = statement.key
            if key and not statement.is_header and key == table[: len(key)]:
                return key
        return None

    def remove(self, table: Key, names: Collection[str]) -> None:
        """Remove entries from a table. Comments stay, except one at the end of a removed line."""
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

    def set(self, table: Key, values: Mapping[str, Value], *, ordered: bool) -> None:
        """Replace or add entries. With `ordered`, new ones are inserted alphabetically."""
        self._refuse_inline(table)
        values = dict(values)
        for index, old in enumerate(self._statements):
            name = _name_in(table, old)
            if name in values and old.key == (*table, name) and not old.is_header:
                line = self._line(old.table, old.key, values.pop(name), _comment_on(old.text))
                self._statements[index] = line
        if not values:
            return
        self.remove(table, values)  # those that were written as tables of their own

        table_lines = self._find_or_add_table(table)
        section = self._statements[table_lines[0]].table
        entries = [index for index in table_lines if not self._statements[index].is_header]
        names = sorted(values, key=str.casefold) if ordered else list(values)
        insertions: dict[int, list[_Statement]] = {}
        next_entry = 0 if ordered else len(entries)
        for name in names:
            while next_entry < len(entries):
                next_name = self._statements[entries[next_entry]].key[len(table)]
                if next_name.casefold() >= name.casefold():
                    break
                next_entry += 1
            if next_entry < len(entries):
                index = self._above_comments(entries[next_entry])
            else:
                index = table_lines[-1] + 1
            line = self._line(section, (*table, name), values[name])
            insertions.setdefault(index, []).append(line)
        for index in sorted(insertions, reverse=True):
            self._statements[index:index] = insertions[index]

    def set_fields(self, table: Key, entries: Mapping[str, Mapping[str, Value]]) -> None:
        """Set keys of existing entries, which may be inline tables or have a line for each key."""
        self._refuse_inline(table)
        missing = {name: dict(fields) for name, fields in entries.items()}
        last_statement = {}
        for index, old in enumerate(self._statements):
            name = _name_in(table, old)
            if name is None or name not in missing:
                continue
            last_statement[name] = index
            if old.key == (*table, name) and not old.is_header:
                for key, value in missing.pop(name).items():
                    self._statements[index] = self._with_field(self._statements[index], key, value)
            elif old.key[-1] in missing[name] and not old.is_header:
                self._statements[index] = self._with_value(old, missing[name].pop(old.key[-1]))
        for name in sorted(missing, key=last_statement.__getitem__, reverse=True):
            index = last_statement[name]
            section = self._statements[index].table
            lines = []
            for key, value in missing[name].items():
                lines.append(self._line(section, (*table, name, key), value))
            self._statements[index + 1 : index + 1] = lines

    def remove_field(self, table: Key, names: Collection[str], key: str) -> None:
        self._refuse_inline(table)
        kept = []
        for old in self._statements:
            name = _name_in(table, old)
            if name is None or name not in names or old.is_header:
                kept.append(old)
            elif old.key == (*table, name):
                rest = {other: value for other, value in _value_of(old).items() if other != key}
                kept.append(self._first_valid_edit(old, _without_key(old.text, key), rest))
            elif old.key[-1] != key:
                kept.append(old)
        self._statements = kept

    def append(self, table: Key, name: str, item: Mapping[str, str]) -> None:
        """Add to a list of tables, which may be an array, `[[tables]]`, or absent."""
        self._refuse_inline(table)
        key = (*table, name)
        own = [index for index, old in enumerate(self._statements) if old.key[: len(key)] == key]
        if not own:
            self.set(table, {name: [item]}, ordered=False)
            return
        first = self._statements[own[0]]
        if not first.is_header:
            candidates = _with_last_item(first.text, quote_value(item), self._newline)
            expected = [*_value_of(first), item]
            self._statements[own[0]] = self._first_valid_edit(first, candidates, expected)
            return
        header = f"[[{'.'.join(map(quote_key, key))}]]{self._newline}"
        lines = [_Statement(self._newline, key), _Statement(header, key, key, is_header=True)]
        lines += [self._line(key, (*key, field), value) for field, value in item.items()]
        self._statements[own[-1] + 1 : own[-1] + 1] = lines

    def take_comments(self, other: "Document", but: Container[str]) -> None:
        """Copy each comment that this text lacks, to above the key that it had in the other."""
        present, pending = comments_in(self.text()), []
        for statement in (*other._statements, _Statement("", ())):
            for comment in _comments_of(statement.text):
                if comment not in present and comment not in but:
                    pending.append(_Statement(comment + self._newline, statement.table))
            if pending and (statement.key or not statement.text):
                self._insert_above(statement.key[:2], pending)
                pending = []

    def _insert_above(self, key: Key, lines: list[_Statement]) -> None:
        """At the end, if no statement has that key."""
        position = len(self._statements)
        for index, statement in enumerate(self._statements):
            if key and statement.key[: len(key)] == key:
                position = index
                break
        self._statements[position:position] = lines

    def _with_field(self, old: _Statement, key: str, value: Value) -> _Statement:
        candidates = [
            *_with_other_value(old.text, key, value),
            *_with_new_key(old.text, key, value),
        ]
        return self._first_valid_edit(old, candidates, {**_value_of(old), key: _as_parsed(value)})

    def _with_value(self, old: _Statement, value: Value) -> _Statement:
        candidates = _with_other_value(old.text, old.key[-1], value)
        return self._first_valid_edit(old, candidates, _as_parsed(value))

    def _first_valid_edit(
        self, old: _Statement, candidates: Iterable[str], expected: Any
    ) -> _Statement:
        """Take the first candidate that parses to `expected`, or else write the line anew."""
        for text in candidates:
            edited = old._replace(text=text)
            if _parses(text) and _value_of(edited) == expected:
                return edited
        return self._line(old.table, old.key, expected, _comment_on(old.text))

    def _find_or_add_table(self, table: Key) -> list[int]:
        """Return the indexes of the table's header and lines. With neither, add a header."""
        indexes = []
        for index, statement in enumerate(self._statements):
            if statement.key[: len(table)] == table and len(statement.table) <= len(table):
                indexes.append(index)
        if indexes:
            return indexes

        # Other tables go above the skills, and [skills] above any [skills.name].
        position = len(self._statements)
        for index, statement in enumerate(self._statements):
            if statement.is_header and statement.key[0] == "skills":
                position = self._above_comments(index)
                break
        header = f"[{'.'.join(map(quote_key, table))}]{self._newline}"
        gap = [_Statement(self._newline, table)]
        above = gap if position and self._statements[position - 1].text.strip() else []
        below = gap if position < len(self._statements) else []
        inserted = [*above, _Statement(header, table, table, is_header=True), *below]
        self._statements[position:position] = inserted
        return [position + len(above)]

    def _above_comments(self, index: int) -> int:
        while index and self._statements[index - 1].is_comment:
            index -= 1
        return index

    def _line(self, section: Key, key: Key, value: Value, comment: str = "") -> _Statement:
        name = ".".join(map(quote_key, key[len(section) :]))
        text = f"{name} = {quote_value(value)}{comment}\n".replace("\n", self._newline)
        return _Statement(text, section, key)

    def _refuse_inline(self, table: Key) -> None:
        if key := self.inline_around(table):
            name = ".".join(key)
            raise UsageError(
                f"{MANIFEST_FILE}: cannot edit `{name}`, which is one inline table",
                hint=f"write it as a [{name}] table",
            )


def comments_in(text: str) -> set[str]:
    return set(_comments_of(text))


def _comments_of(text: str) -> list[str]:
    return [match[0].rstrip() for match in _ITEM.finditer(text) if not match["string"]]


def _with_other_value(text: str, key: str, value: Value) -> Iterator[str]:
    """Yield candidate texts in which `key` has this value."""
    for match in re.finditer(rf"""\b{key}["']?[ \t]*=[ \t]*({_SIMPLE_VALUE})""", text):
        before, old, after = text[: match.start(1)], match[1], text[match.end(1) :]
        if old.startswith("[") and isinstance(value, list | tuple):
            yield before + _edited_array(old, value) + after
        yield before + quote_value(value) + after


def _with_new_key(text: str, key: str, value: Value) -> Iterator[str]:
    """Yield candidate texts that add a key to an inline table: at its end, or else at its start."""
    pair = f"{key} = {quote_value(value)}"
    for end in re.finditer(r"(?<!\s)\s*\}", text):
        yield f"{text[: end.start()]}, {pair}{text[end.start() :]}"
    yield text.replace("{", f"{{ {pair},", 1)


def _with_last_item(text: str, item: str, newline: str) -> Iterator[str]:
    """Yield candidate texts that give an array a last line, if its bracket has one to itself."""
    for end in re.finditer(r"(?m)^[ \t]*\]", text):
        before, after = text[: end.start()], text[end.start() :]
        indent = re.findall(r"\n([ \t]*)", text)[0] or "  "
        line = f"{indent}{item},{newline}"
        yield before + line + after
        for brace in reversed(list(re.finditer("}", before))):  # the last item may lack its comma
            yield f"{before[: brace.end()]},{before[brace.end() :]}{line}{after}"


def _without_key(text: str, key: str) -> Iterator[str]:
    """Yield candidate texts that remove a key from an inline table."""
    pair = rf"""["']?{key}["']?[ \t]*=[ \t]*(?:{_SIMPLE_VALUE})"""
    for pattern in (rf",\s*{pair}", rf"{pair}[ \t]*,?[ \t]*"):
        for match in re.finditer(pattern, text):
            yield text[: match.start()] + text[match.end() :]


def _edited_array(array: str, items: Sequence[str]) -> str:
    """Edit an array's text to hold `items`. Remaining items stay in place, and new ones go last."""
    wanted = set(items)
    for item in reversed(_items_of(array)):
        if _text_of(item) not in wanted:
            array = _without_item(array, item)
    kept = _items_of(array)
    new = [quote(item) for item in items[len(kept) :]]
    if not new:
        return array

    last_line = array.rfind("\n") + 1
    if array[last_line:].strip() != "]":
        index = kept[-1].end("string") if kept else 1
        return array[:index] + (", " if kept else "") + ", ".join(new) + array[index:]
    newline = "\r\n" if "\r\n" in array else "\n"
    indent = re.findall(r"\n([ \t]*)", array)[0] or "  "
    new_lines = "".join(f"{indent}{item},{newline}" for item in new)
    array = array[:last_line] + new_lines + array[last_line:]
    if kept and not kept[-1]["comma"]:
        array = f"{array[: kept[-1].end()]},{array[kept[-1].end() :]}"
    return array


def _without_item(array: str, item: re.Match[str]) -> str:
    """Remove an item. If it has a line to itself, remove that line and its comment too."""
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


def _as_parsed(value: Value) -> Value:
    """Return the value as `tomli` would, for comparison."""
    return list(value) if isinstance(value, tuple) else value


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
        start = _KEY.match(pending)
        if not start:
            statements.append(_Statement(pending, table))
        elif start[1]:
            table = _parse_key(start[2])
            statements.append(_Statement(pending, table, table, is_header=True))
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
