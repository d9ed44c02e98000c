"""Reads the YAML of front matter, which is typed by hand and often invalid. Scalars stay text.

Invalid YAML is read one top-level key at a time, to find what its author meant. Claude Code makes
one repair instead, which `_quote_values` follows. If the YAML is still invalid after that, Claude
Code reads none of it: the skill has no description there, and no setting applies.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import yaml

from skillsync.content.lint import Lint, LintKind
from skillsync.errors import ContentError
from skillsync.limits import KIB, MAX_FRONT_MATTER

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
Pairs: TypeAlias = list[tuple[str, Value]]

_TOP_LEVEL_KEY = re.compile(r"^(?=[^\s#-][^\n:]*:)", re.MULTILINE)
_MAX_NESTING = 32
STAND_IN = "\ufffd"  # for a control character

_ONE_LINE_VALUE = re.compile(r"^([A-Za-z_-]+):[ \t]+(\S.*)", re.MULTILINE)
_NEEDS_QUOTES = re.compile(r"[][{}*&#!|>%@`]|: |^,")
# libyaml lets a quoted value go on at the start of a line. YAML and Claude Code do not.
_UNINDENTED_TEXT = re.compile(r"^(?!\.\.\.)[^\s#\]{}?:-][^\n:]*$", re.MULTILINE)
# Claude Code takes these as text, and libyaml does not.
_CONTROL_CHARACTERS = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]"


class Mistake(NamedTuple):
    """A top-level key whose value is invalid YAML."""

    key: str
    written: str  # from the key to the end of its value
    line: int  # counted from 0 in the header
    is_repairable: bool  # by Claude Code


class Header(NamedTuple):
    """The parsed YAML of the front matter, with any repeated keys still in it."""

    text: str
    pairs: Pairs
    lints: list[Lint]
    unrepaired: Pairs | None = None  # only for invalid YAML: each bad value as plain text
    mistakes: tuple[Mistake, ...] = ()

    def unquoted(self, key: str) -> str:
        """Return a top-level value as written, with any comment, or "" if quoted or a block."""
        found = re.search(rf"(?m)^{key}:(.*(?:\n[ \t].*)*)", self.text)
        value = found[1].strip() if found else ""
        return "" if value.startswith(('"', "'", "|", ">")) else value

    def line_of(self, key: str) -> int:
        found = re.search(rf"(?m)^[\"']?{key}\b", self.text)
        return self.text.count("\n", 0, found.start()) if found else 0

    def as_claude_code_reads(self) -> Pairs | None:
        """Return None if it reads nothing."""
        if self.unrepaired is None and not self.mistakes:
            return self.pairs
        text = re.sub(_CONTROL_CHARACTERS, STAND_IN, self.text)
        for attempt in (text, _quote_values(text)):
            if _error_line(attempt) is None:
                return _parse(attempt)[0]
        return None


def read_header(text: str) -> Header:
    if len(text.encode()) > MAX_FRONT_MATTER:
        raise ContentError(
            f"the front matter is larger than {MAX_FRONT_MATTER // KIB} KiB",
            code="frontmatter-too-large",
        )
    text = re.sub(r"\r\n?", "\n", text)
    try:
        header = Header(text, *_parse(text))
    except yaml.YAMLError:
        return _read_key_by_key(text)
    if _UNINDENTED_TEXT.search(text):
        return header._replace(mistakes=tuple(_find_mistakes(text)))
    return header


def _read_key_by_key(text: str) -> Header:
    """Read invalid YAML one top-level key at a time, and repair the values that do not parse.

    Authors often write `description: Use when: ...`, or indent with tabs.
    """
    pairs: Pairs = []
    unrepaired: Pairs = []
    lints: list[Lint] = []
    errors: list[Lint] = []
    for block in _TOP_LEVEL_KEY.split(text):
        try:
            parsed, found = _parse(block)
        except yaml.YAMLError:
            written, colon, rest = block.partition(":")
            if colon:
                key = written.strip().strip("\"'")
                pairs.append((key, _repair_value(rest)))
                unrepaired.append((key, " ".join(rest.split())))
                errors.append(Lint(_classify_yaml_error(rest), key))
        else:
            pairs += parsed
            unrepaired += parsed
            lints += found
    lints += _repeated_keys(pairs)
    lints = [*(errors or [Lint(LintKind.INVALID_YAML)]), *lints]
    return Header(text, pairs, lints, unrepaired, tuple(_find_mistakes(text)))


def _find_mistakes(text: str) -> Iterator[Mistake]:
    first_line = 0
    for block in _TOP_LEVEL_KEY.split(text):
        line = _error_line(block)
        if line is not None:
            key = block.partition(":")[0].strip().strip("\"'")
            is_repairable = _error_line(_quote_values(block)) is None
            yield Mistake(key, block, first_line + line, is_repairable)
        first_line += block.count("\n")


def _error_line(text: str) -> int | None:
    """Return the line, from 0, at which Claude Code's parser would stop. None if it would not."""
    try:
        _parse(re.sub(_CONTROL_CHARACTERS, STAND_IN, text))
    except yaml.MarkedYAMLError as error:
        is_in_a_token = isinstance(error, yaml.scanner.ScannerError)
        mark = (is_in_a_token and error.context_mark) or error.problem_mark
        return min(mark.line, text.rstrip().count("\n")) if mark else 0
    except (yaml.YAMLError, ContentError):
        return 0
    unindented = _UNINDENTED_TEXT.search(text)
    return text.count("\n", 0, unindented.start()) if unindented else None


def _quote_values(text: str) -> str:
    """Quote the rest of each top-level key's line, if it holds a sign, and indent with spaces.

    This also quotes values that were valid, so it keeps a `# comment` and breaks a `>` block.
    """

    def quote(line: re.Match[str]) -> str:
        key, value = line.groups()
        is_quoted = value[0] in "\"'" and value.endswith(value[0])
        is_whole = value[0] in "\"'[" and _error_line(line[0]) is None
        if is_quoted or is_whole or not _NEEDS_QUOTES.search(value):
            return line[0]
        return f"{key}: {json.dumps(value, ensure_ascii=False)}"

    return re.sub(r"(?m)^\t+", lambda tabs: tabs[0].expandtabs(2), _ONE_LINE_VALUE.sub(quote, text))


def _repair_value(written: str) -> Value:
    """Guess what the author meant by a value that YAML rejects."""
    with_spaces = re.sub(r"(?m)(?<=\n)[ \t]+", lambda indent: indent[0].expandtabs(2), written)
    try:
        [(_, value)], _ = _parse(f"key:{with_spaces}")
        return value
    except (yaml.YAMLError, ValueError, ContentError):
        pass
    first, *lines = (line.strip() for line in written.split("\n"))
    items = [line for line in lines if line and not line.startswith("#")]
    if items and not first and all(item.startswith(("- ", "-\t")) for item in items):
        return [item[2:].strip() for item in items]
    return " ".join(written.split())


def _classify_yaml_error(written: str) -> LintKind:
    """Say how a value is invalid, because agents tolerate some mistakes and not others."""
    value = written.strip()
    if "\n\t" in written or value.startswith(('"', "'", "*", "- ")):
        return LintKind.INVALID_YAML
    if value.startswith(("[", "{", "`", "@")):
        return LintKind.UNQUOTED_START
    return LintKind.UNQUOTED_COLON if re.search(r":(\s|$)", value) else LintKind.INVALID_YAML


def _repeated_keys(pairs: Pairs) -> Iterator[Lint]:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            yield Lint(LintKind.REPEATED_KEY, key)
        seen.add(key)


def _parse(text: str) -> tuple[Pairs, list[Lint]]:
    """Parse YAML from events, because a loader would expand aliases and recurse without limit."""
    events = iter(yaml.parse(text, Loader=yaml.CBaseLoader))
    anchors: set[str | None] = set()
    lints: list[Lint] = []

    def enter(event: yaml.NodeEvent) -> None:
        anchors.add(event.anchor)
        if event.anchor or getattr(event, "tag", None) or getattr(event, "flow_style", False):
            lints.append(Lint(LintKind.FANCY_YAML))

    def children(depth: int) -> Iterator[Value]:
        if depth > _MAX_NESTING:
            raise ContentError("the front matter is nested too deeply", code="yaml-too-deep")
        for event in events:
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise yaml.YAMLError  # not an alias, just text that starts with `*`
                raise ContentError("the front matter uses a YAML alias", code="yaml-alias")
            if not isinstance(event, yaml.NodeEvent):
                return
            enter(event)
            if isinstance(event, yaml.ScalarEvent):
                yield event.value
            elif isinstance(event, yaml.SequenceStartEvent):
                yield list(children(depth + 1))
            else:
                yield dict(pairs(depth + 1))

    def pairs(depth: int) -> Pairs:
        items = list(children(depth))
        found = list(zip(map(str, items[::2]), items[1::2], strict=True))
        lints.extend(_repeated_keys(found))
        return found

    found: Pairs = []
    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            enter(event)
            found += pairs(1)
        elif isinstance(event, yaml.NodeEvent):
            raise yaml.YAMLError
    return found, lints
